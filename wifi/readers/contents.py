"""What every reader returns: a file's frames, sorted into series but not yet decoded."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from fpnet.wifi.bfm import Indices, Matrices
from fpnet.wifi.channel import Shape
from fpnet.wifi.readers.axes import Axes

CUT_SHORT = "cut short"
DAMAGED = "damaged"
OTHER_TRAFFIC = "of other traffic"

_CTS_AND_ACK = (b"\xc4", b"\xd4")  # by their first byte; they name no transmitter


@dataclass(frozen=True)
class Reading:
    """What a reader is told, besides the bytes."""

    axes: Axes | None = None  # of an array
    # Whether the values are examined for dead cores, narrow frames, guard bands and what an array holds.
    # A run of format 1 was trained on captures that were not, and must go on seeing them that way.
    screened: bool = True


@dataclass(frozen=True)
class Series:
    """What the frames of one link and one shape have in common. The last four are those of `Channel`."""

    shape: Shape  # CSI: (tones, receive antennas, transmit antennas); BFMs: (tones, antennas, columns)
    layout: str = ""  # whatever else must agree for frames to be comparable, in words
    station: str | None = None  # the sender's MAC address
    peer: str | None = None  # the addressee of a report, which is the beamformer
    mhz: int | None = None
    plan: str | None = None
    band: str | None = None
    ports: str | None = None


class FrameIndex:
    """A row of integers a frame, in file order: its position, then where its reader finds it again."""

    def __init__(self) -> None:
        self._values = array("q")
        self._width = 1

    def __len__(self) -> int:
        return len(self._values) // self._width

    def add(self, *row: int) -> None:
        self._width = len(row)
        self._values.extend(row)

    def extend(self, rows: Indices) -> None:
        self._width = rows.shape[1]
        self._values.frombytes(rows.astype(np.int64).tobytes())

    def rows(self) -> Indices:
        return np.frombuffer(self._values, np.int64).reshape(-1, self._width)


@dataclass(frozen=True)
class Contents:
    """A reader fills the last three. It raises FpnetError with the cause alone, not the path."""

    format: str
    decode: Callable[[Series, Indices], Matrices]  # rows of a series, less the positions, to [rows, *shape]
    holds_bfms: bool = False  # as against CSI
    square_beamformer: str = "rx"  # the side that "auto" takes when both have equally many antennas
    converted_from: tuple[tuple[int, int] | None, str | None] = (None, None)  # `Channel.csi` and its side
    frames: defaultdict[Series, FrameIndex] = field(default_factory=lambda: defaultdict(FrameIndex))
    left_out: Counter[str] = field(default_factory=Counter)  # packets, by reason
    notes: list[str] = field(default_factory=list)  # what the user should know of how the file was read


def sender_of(frame: bytes) -> str | None:
    """The transmitter address of an 802.11 frame."""
    return frame[10:16].hex(":") if len(frame) >= 16 and not frame.startswith(_CTS_AND_ACK) else None


def band_of(carrier_mhz: int) -> str | None:
    """None for a frequency in no Wi-Fi band, such as the zero of a tool that does not know it."""
    if 2400 <= carrier_mhz <= 2500:
        return "2.4 GHz"
    if 4900 <= carrier_mhz <= 7125:
        return "5 GHz" if carrier_mhz <= 5925 else "6 GHz"
    return None
