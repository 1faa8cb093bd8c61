"""What --axes says of an array: which axis is which."""

import re
from dataclasses import dataclass

from fpnet.base.errors import FpnetError
from fpnet.wifi.limits import LIMITS

FRAMES, TONES, FFT_TONES = "frames", "tones", "tones-fft"
CSI_SIDES, BFM_SIDES = ("rx", "tx"), ("antennas", "streams")
REAL_FIRST, IMAGINARY_FIRST = "re-im", "im-re"

_NAMES = (FRAMES, TONES, FFT_TONES, *CSI_SIDES, *BFM_SIDES, REAL_FIRST, IMAGINARY_FIRST)


@dataclass(frozen=True)
class Axes:
    names: tuple[str, ...]  # one an axis; "frames" may stand several times
    array: str | None = None  # which of a file's arrays

    def __str__(self) -> str:
        return ",".join(self.names)

    def where(self, *names: str) -> list[int]:
        return [axis for axis, name in enumerate(self.names) if name in names]


def parse_axes(text: str) -> Axes:
    """From "frames,rx,tx,tones", or "NAME:frames,rx,tx,tones" to pick an array."""
    array, _, listed = text.rpartition(":")
    axes = Axes(tuple(re.findall(r"[^\s,\[\]()]+", listed.lower())), array.strip() or None)
    unknown = [name for name in axes.names if name not in _NAMES]
    once = ((TONES, FFT_TONES), ("rx", "antennas"), ("tx", "streams"), (REAL_FIRST, IMAGINARY_FIRST))
    if unknown:
        cause = f"there is no axis '{unknown[0]}'; choose from {', '.join(_NAMES)}"
    elif not axes.where(TONES, FFT_TONES):
        cause = "one axis must be the tones"
    elif axes.where(*CSI_SIDES) and axes.where(*BFM_SIDES):
        cause = "CSI has rx and tx, and BFMs have antennas and streams"
    elif any(len(axes.where(*names)) > 1 for names in once):
        cause = "only 'frames' may name several axes"
    else:
        return axes
    raise FpnetError(f"--axes is '{text}': {cause}")


def likely_axes(shape: tuple[int, ...], is_complex: bool) -> Axes:
    """A guess from the lengths alone, for advice: the tones are the last axis that can be."""
    fewest, most = LIMITS["tones"]
    names = [FRAMES] * len(shape)
    long = [axis for axis, length in enumerate(shape) if fewest <= length <= most]
    short = [axis for axis, length in enumerate(shape) if length <= LIMITS["antennas"][1]]
    pairs = [axis for axis in short if shape[axis] == 2]
    if not is_complex and pairs:
        names[pairs[-1]] = REAL_FIRST
        short.remove(pairs[-1])
    if len(short) + 1 + names.count(REAL_FIRST) == len(shape):  # a few frames
        short = short[1:]
    for axis, name in [*zip(long[-1:], [TONES], strict=False), *zip(short[-2:], CSI_SIDES, strict=False)]:
        names[axis] = name
    return Axes(tuple(names))
