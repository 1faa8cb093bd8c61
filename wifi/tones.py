"""802.11's tone plans. A tone is numbered by its distance from the carrier, and lists ascend."""

from functools import cache

import numpy as np

from fpnet.wifi.bfm import Indices

# By (standard, MHz): the lowest and highest tone above the carrier, and the pilots among them.
_PLANS = {
    ("legacy", 20): (1, 26, (7, 21)),
    ("VHT", 20): (1, 28, (7, 21)),
    ("VHT", 40): (2, 58, (11, 25, 53)),
    ("VHT", 80): (2, 122, (11, 39, 75, 103)),
    ("HE", 20): (2, 122, (22, 48, 90, 116)),
    ("HE", 40): (3, 244, (10, 36, 78, 104, 144, 170, 212, 238)),
    ("HE", 80): (3, 500, (24, 92, 158, 226, 266, 334, 400, 468)),
}
_HALF_OF_160 = {"VHT": 128, "HE": 512}  # 160 MHz is two 80 MHz plans, this many tones either side

# Tones in a VHT report, by MHz, at a grouping of 1, 2, 4 and 8. Only the SNRs of a multi-user report use 8.
VHT_REPORT_TONES = {
    20: (52, 30, 16, 10),
    40: (108, 58, 30, 16),
    80: (234, 122, 62, 32),
    160: (468, 244, 124, 64),
}

# The lowest tone of each 26-tone resource unit below the carrier
_UNITS_20 = (-121, -95, -68, -42)
_UNITS_40 = (-243, -217, -189, -163, -136, -109, -83, -55, -29)
_UNITS_80 = (*(tone - 256 for tone in _UNITS_40), -257, -231, -203, -177, -150, -123, -97, -69, -43)


@cache
def tone_plan(standard: str, mhz: int) -> tuple[Indices, Indices] | None:
    """The occupied tones and the data tones, which lack the pilots. HT shares VHT's plans."""
    doubled = mhz == 160 and standard in _HALF_OF_160
    plan = _PLANS.get((standard, 80 if doubled else mhz))
    if plan is None:
        return None
    lowest, highest, pilots = plan
    upper = np.arange(lowest, highest + 1)
    occupied, data = _mirror(upper), _mirror(np.setdiff1d(upper, pilots))
    if doubled:
        return _mirror(occupied + _HALF_OF_160[standard]), _mirror(data + _HALF_OF_160[standard])
    return occupied, data


def plan_name(standard: str, step: int = 1) -> str:
    """For `Channel.plan`: the data tones of a standard, or every `step`-th of them."""
    return f"{standard} data tones" + (f", one in {step}" if step > 1 else "")


@cache
def he_report_tones(mhz: int, grouping: int, first_unit: int, last_unit: int) -> int:
    """How many tones an HE report holds for a run of 26-tone resource units; 0 if there is no such run.

    They are the points of the grouping's grid that just cover the run.
    """
    grid, units = _he_grid(mhz, grouping), _he_units(mhz)
    if not first_unit <= last_unit < len(units):
        return 0
    lowest, highest = units[first_unit], -units[-1 - last_unit]
    return int(np.searchsorted(grid, highest) - np.searchsorted(grid, lowest, side="right")) + 2


def _he_grid(mhz: int, grouping: int) -> Indices:
    if mhz == 160:
        return _mirror(_he_grid(80, grouping) + _HALF_OF_160["HE"])
    highest = _PLANS["HE", mhz][1]
    upper = np.arange(4, highest + 1, grouping)
    return _mirror(np.r_[2, upper, highest] if mhz == 20 else upper)


def _he_units(mhz: int) -> Indices:
    """The lowest tone of every unit. By symmetry, the highest are these negated and reversed."""
    if mhz == 160:
        return np.r_[_he_units(80) - _HALF_OF_160["HE"], _he_units(80) + _HALF_OF_160["HE"]]
    below = np.array({20: _UNITS_20, 40: _UNITS_40, 80: _UNITS_80}[mhz])
    straddling = np.array([] if mhz == 40 else [-16], np.int64)
    return np.r_[below, straddling, -(below[::-1] + 25)]


def _mirror(upper: Indices) -> Indices:
    return np.r_[-upper[::-1], upper]
