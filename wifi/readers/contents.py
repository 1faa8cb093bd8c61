"""What every reader returns: a file's frames, sorted into series but not yet decoded."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from fpnet.wifi.bfm import Matrices

Shape = tuple[int, int, int]

CUT_SHORT = "cut short"
DAMAGED = "damaged"
OTHER_TRAFFIC = "of other traffic"

_CTS_AND_ACK = (b"\xc4", b"\xd4")  # by their first byte; they name no transmitter


@dataclass(frozen=True)
class Series:
    """What the frames of one link and one shape have in common."""

    shape: Shape  # CSI: (tones, receive antennas, transmit antennas); BFMs: (tones, antennas, columns)
    layout: str = ""  # whatever else must agree for frames to be comparable, in words
    station: str | None = None  # the sender's MAC address
    peer: str | None = None  # the addressee of a report, which is the beamformer


@dataclass(frozen=True)
class Contents:
    """A reader fills `frames` and `left_out`. It raises FpnetError with the cause alone, not the path."""

    format: str
    decode: Callable[[Series, Sequence[Any]], Matrices]  # some items of a series to [items, *series.shape]
    holds_bfms: bool = False  # as against CSI
    square_beamformer: str = "rx"  # the side that "auto" takes when both have equally many antennas
    # (position in the file, the item that `decode` needs), in file order
    frames: defaultdict[Series, list[tuple[int, Any]]] = field(default_factory=lambda: defaultdict(list))
    left_out: Counter[str] = field(default_factory=Counter)  # packets, by reason


def sender_of(frame: bytes) -> str | None:
    """The transmitter address of an 802.11 frame."""
    return frame[10:16].hex(":") if len(frame) >= 16 and not frame.startswith(_CTS_AND_ACK) else None


def shape_text(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape))


def counts_text(counts: dict[str, int]) -> str:
    return "; ".join(f"{count:,} {reason}" for reason, count in Counter(counts).most_common())
