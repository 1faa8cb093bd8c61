"""From a board's oscillator to the design's clock, and from that to the UART's bit rate."""

from dataclasses import dataclass
from math import ceil

from fpnet.base.errors import FpnetError
from fpnet.hw.boards import Pins

_MOST_CLOCK_ERROR = 0.02
_MOST_BAUD_ERROR = 0.02
_LEAST_CYCLES_A_BIT = 8
_DIVIDERS = range(2, 129)


@dataclass(frozen=True)
class _Limits:
    """In MHz, for the slowest speed grade."""

    detector: tuple[float, float]
    vco: tuple[float, float]


_LIMITS = {"ultrascale+": _Limits((10, 450), (800, 1600)), "ecp5": _Limits((10, 400), (400, 800))}


@dataclass(frozen=True)
class Pll:
    divide_in: int
    multiply: int
    divide_out: int
    mhz: float


def choose_pll(family: str, oscillator_mhz: float, clock_mhz: float) -> Pll:
    """The nearest frequency that is not above `clock_mhz`, with the fastest detector and then VCO."""
    limits, settings = _LIMITS[family], []
    for divide_in in range(1, int(oscillator_mhz / limits.detector[0]) + 1):
        detector = oscillator_mhz / divide_in
        for multiply in _DIVIDERS:
            vco = detector * multiply
            divide_out = max(_DIVIDERS[0], ceil(round(vco / clock_mhz, 6)))
            if (
                detector <= limits.detector[1]
                and limits.vco[0] <= vco <= limits.vco[1]
                and divide_out in _DIVIDERS
            ):
                settings.append(Pll(divide_in, multiply, divide_out, round(vco / divide_out, 6)))
    best = max(settings, key=lambda pll: (pll.mhz, -pll.divide_in, pll.multiply), default=None)
    if not best or best.mhz < clock_mhz * (1 - _MOST_CLOCK_ERROR):
        remedy = f" CLOCK={best.mhz:.9g} is the nearest below." if best else ""
        raise FpnetError(f"No PLL setting makes {clock_mhz:g} MHz from {oscillator_mhz:g} MHz.{remedy}")
    return best


def uart_divider(pins: Pins, clock_mhz: float) -> int:
    exact = clock_mhz * 1e6 / pins.baud
    if exact < _LEAST_CYCLES_A_BIT or abs(round(exact) / exact - 1) > _MOST_BAUD_ERROR:
        raise FpnetError(
            f"{clock_mhz:g} MHz cannot give {pins.baud} baud. Set a lower `pins.baud` in a board file."
        )
    return round(exact)
