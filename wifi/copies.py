"""Find the recordings that repeat others by their BFMs, so that name, link and format play no part."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fpnet.wifi.bfm import Bfms

_TOLERANCE = 1e-5  # a hundred times the rounding of single precision, and far below any receiver's noise
_MARKS = 8


def find_copies(recordings: Sequence[Bfms]) -> dict[int, int]:
    """For each recording that is all or a stretch of another, that other. Of two equals, the first stands."""
    marks = [_marks(v) for v in recordings]
    lengths = np.array([len(v) for v in recordings])
    owner, ends, every = np.repeat(np.arange(len(lengths)), lengths), lengths.cumsum(), np.concatenate(marks)
    order = np.argsort(every[:, 0])
    ascending = every[order, 0]
    originals = np.zeros(len(lengths), bool)
    copies = {}
    for number in np.argsort(-lengths, kind="stable").tolist():
        own = marks[number]
        low, high = np.searchsorted(ascending, own[0, 0] + np.array([-_TOLERANCE, _TOLERANCE]))
        starts = np.sort(order[low:high])
        starts = starts[originals[owner[starts]] & (starts + len(own) <= ends[owner[starts]])]
        # A still room may repeat one frame throughout, so the frame least like the first is compared next.
        for frame in (0, np.abs(own - own[0]).sum(axis=1).argmax()):
            starts = starts[np.abs(every[starts + frame] - own[frame]).max(axis=1) < _TOLERANCE]
        same = (start for start in starts if np.abs(every[start : start + len(own)] - own).max() < _TOLERANCE)
        if (start := next(same, None)) is None:
            originals[number] = True
        else:
            copies[number] = int(owner[start])
    return copies


def _marks(v: Bfms) -> NDArray[np.float32]:
    """[frames, marks]: a few fixed random projections of each frame, of about unit size."""
    flat = np.ascontiguousarray(v).reshape(len(v), -1).view(np.float32)
    directions = np.random.default_rng(0).standard_normal((flat.shape[1], _MARKS), np.float32)
    return flat @ (directions / np.float32(np.sqrt(flat.shape[1])))
