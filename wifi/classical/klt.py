"""The Karhunen-Loeve transform: a BFM's principal components, in fields of unequal widths.

A wide BFM has up to 16,000 real values, too many for one covariance matrix. So its tones first go to their
own principal components, the taps, of which enough are kept to leave about as many values as there are bits.
"""

import heapq
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from fpnet.wifi.bfm import Bfms, Indices, Matrices, align_phases, evenly_spaced, standard_form

Values = NDArray[np.float32]

_QUADRANT_BITS = 2
_WIDEST_FIELD = 8
_GAIN_OF_A_BIT = 3.3  # by which it divides a Lloyd quantiser's error, at the few bits that most fields have
_LLOYD_STEPS = 30
_FEWEST_VALUES = 1024  # that the taps keep
_TRAINING_FRAMES = 20_000
_TAP_COLUMNS = 16_000  # entries of BFMs, each along its tones, from which the taps are found
_BATCH_VALUES = 2**19


@dataclass(frozen=True)
class Klt:
    aligned: bool  # whether each column's phase is first made to follow the tone before
    quadrants: bool  # whether each entry's multiple of 90 degrees is taken out and sent apart
    taps: Matrices  # [tones, taps], orthonormal
    mean: Values  # [values]
    axes: Values  # [values, fields], orthonormal
    levels: tuple[Values, ...]  # of each field, ascending
    bits: int

    @property
    def name(self) -> str:
        return "aligned " * self.aligned + "KLT" + " with quadrants" * self.quadrants

    def reconstruct(self, v: Bfms) -> Bfms:
        """What the AP makes of the feedback for `v`."""
        values, turns = _values(v, self.taps, self.aligned, self.quadrants)
        fields = self.axes.T @ (values - self.mean).T
        for field, levels in zip(fields, self.levels, strict=True):
            field[:] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, field)]
        taps = (fields.T @ self.axes.T + self.mean).view(np.complex64).reshape(-1, self.taps.shape[1])
        entries = (taps @ self.taps.T).reshape(len(v), *v.shape[2:], -1)
        return standard_form(np.moveaxis(entries, -1, 1) * turns)


def fit_klt(train: Bfms, bits: int, aligned: bool = True, quadrants: bool = False) -> Klt:
    """`bits` counts the quadrants too, and must leave some for the fields."""
    v = evenly_spaced(train, _TRAINING_FRAMES)
    _, tones, antennas, streams = v.shape
    side_bits = quadrant_bits(antennas, streams) * quadrants
    count = min(tones, max(_FEWEST_VALUES, bits) // (2 * antennas * streams))
    sample, _ = _prepared(evenly_spaced(v, _TAP_COLUMNS // (antennas * streams)), aligned, quadrants)
    _, taps = _principal_axes(sample.T @ sample.conj(), count)
    values, _ = _values(v, taps, aligned, quadrants)
    mean = values.mean(axis=0)
    values -= mean
    variances, axes = _principal_axes(values.T @ values / len(v), min(bits, len(mean)))
    widths = allocate(variances, bits - side_bits)
    axes = axes[:, widths > 0]
    levels = tuple(map(lloyd_levels, axes.T @ values.T, widths[widths > 0], strict=True))
    return Klt(aligned, quadrants, taps, mean, axes, levels, int(widths.sum()) + side_bits)


def quadrant_bits(antennas: int, streams: int) -> int:
    return _QUADRANT_BITS * (antennas - 1) * streams


def allocate(variances: NDArray[np.floating], bits: int) -> Indices:
    """Field widths: each next bit goes to the component with the largest error left."""
    widths = np.zeros(len(variances), np.int64)
    errors = sorted((-variance, field) for field, variance in enumerate(variances.tolist()))
    for _ in range(min(bits, _WIDEST_FIELD * len(variances))):
        error, field = heapq.heappop(errors)
        widths[field] += 1
        if widths[field] < _WIDEST_FIELD:
            heapq.heappush(errors, (error / _GAIN_OF_A_BIT, field))
    return widths


def lloyd_levels(samples: Values, width: int) -> Values:
    """The 2^width levels of least squared error. They start spaced by the cube root of the density."""
    ascending = np.sort(samples).astype(np.float64)
    knots = ascending[
        np.linspace(0, len(ascending) - 1, 65).astype(int)
    ]  # equally many samples between each two
    share = np.r_[0, np.cumsum(np.diff(knots) ** (2 / 3))]
    levels = np.interp((np.arange(2**width) + 0.5) / 2**width * share[-1], share, knots)
    sums = np.r_[0, ascending.cumsum()]
    cuts = np.r_[np.zeros(2**width, np.int64), len(ascending)]
    for _ in range(_LLOYD_STEPS):
        cuts[1:-1] = ascending.searchsorted((levels[1:] + levels[:-1]) / 2)
        counts = cuts[1:] - cuts[:-1]
        np.divide(sums[cuts[1:]] - sums[cuts[:-1]], counts, out=levels, where=counts > 0)
    return np.asarray(levels, np.float32)


def _prepared(v: Bfms, aligned: bool, quadrants: bool) -> tuple[Matrices, Matrices]:
    """Each entry along its tones, [entries, tones]; and its turn, [frames, 1, antennas, streams]."""
    turned = align_phases(v) if aligned else v
    turns = np.ones((len(v), 1, *v.shape[2:]), np.complex64)
    if quadrants:
        nearest = np.rint(np.angle(turned[:, :, :-1].sum(axis=1, keepdims=True)) / (np.pi / 2))
        turns[:, :, :-1] = 1j**nearest
        turned = turned * turns.conj()
    return np.moveaxis(turned, 1, -1).reshape(-1, v.shape[1]), turns


def _values(v: Bfms, taps: Matrices, aligned: bool, quadrants: bool) -> tuple[Values, Matrices]:
    """The real and imaginary parts of every entry's taps, [frames, values]; and the turns."""
    values, turns, step = [], [], _BATCH_VALUES // v[0].size
    for first in range(0, len(v), step):
        entries, turn = _prepared(v[first : first + step], aligned, quadrants)
        values.append((entries @ taps.conj()).reshape(len(turn), -1).view(np.float32))
        turns.append(turn)
    return np.concatenate(values), np.concatenate(turns)


def _principal_axes(covariance: NDArray[Any], count: int) -> tuple[Values, NDArray[Any]]:
    """The largest variances, descending, and their axes as columns."""
    variances, axes = eigh(covariance, driver="evd")
    return variances[::-1][:count], np.ascontiguousarray(axes[:, ::-1][:, :count])
