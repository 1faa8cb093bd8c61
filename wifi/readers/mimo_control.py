"""The MIMO Control field, which says how to read a VHT or HE compressed beamforming report."""

from dataclasses import dataclass

from fpnet.wifi.angles import MULTI_USER, SINGLE_USER, Codebook, angle_widths
from fpnet.wifi.channel import Shape
from fpnet.wifi.tones import VHT_REPORT_TONES, he_report_tones, plan_name

VHT_REPORT, HE_REPORT = b"\x15\x00", b"\x1e\x00"  # category and action
_HE_CQI = 2  # a feedback type


@dataclass(frozen=True)
class Control:
    """What all segments of a report share. A report is one SNR byte a column, the angles, and a tail."""

    shape: Shape  # (tones, Nr, Nc)
    layout: str
    mhz: int
    plan: str
    codebook: Codebook
    tail_bytes: int  # the per-tone SNRs of a multi-user report
    token: int

    @property
    def angle_bytes(self) -> int:
        tones, rows, columns = self.shape
        return _bytes(tones * sum(angle_widths(rows, columns, self.codebook)))


@dataclass(frozen=True)
class Segment:
    control: Control
    first: bool
    remaining: int
    payload: bytes


def parse_segment(body: bytes) -> Segment | str:
    """The segment in the body of a VHT or HE report frame, or the reason why there is none."""
    he = body.startswith(HE_REPORT)
    end = 7 if he else 5
    field = int.from_bytes(body[2:end], "little")

    def bits(lowest: int, count: int = 1) -> int:
        return field >> lowest & (1 << count) - 1

    columns, rows, mhz = bits(0, 3) + 1, bits(3, 3) + 1, 20 << bits(6, 2)
    remaining, first = bits(12, 3), bool(bits(15))
    if len(body) <= end or (remaining == 7 and not first) or (he and bits(10, 2) == _HE_CQI):
        return "reports without a matrix"
    if he:
        grouping, fine, feedback, token = 16 if bits(8) else 4, bits(9), bits(10, 2), bits(30, 6)
        tones = snr_tones = he_report_tones(mhz, grouping, bits(16, 7), bits(23, 7))
        chosen = f"grouping {grouping}, RU {bits(16, 7)}-{bits(23, 7)}"
        layout, plan = f"HE {mhz} MHz, {chosen}", f"HE tones at {chosen}"
    else:
        step, fine, feedback, token = bits(8, 2), bits(10), bits(11), bits(18, 6)
        tones, snr_tones = VHT_REPORT_TONES[mhz][step : step + 2] if step < 3 else (0, 0)
        layout = f"VHT {mhz} MHz, grouping {1 << step}"
        plan = f"VHT tones at grouping {1 << step}" if step else plan_name("VHT")
    if not tones or rows < max(columns, 2) or feedback > 1:
        return "reports with an invalid MIMO Control field"
    codebook = (MULTI_USER if feedback else SINGLE_USER)[fine]
    tail_bytes = _bytes(4 * snr_tones * columns) if feedback else 0
    control = Control((tones, rows, columns), layout, mhz, plan, codebook, tail_bytes, token)
    return Segment(control, first, remaining, body[end:])


def _bytes(bits: int) -> int:
    return (bits + 7) // 8
