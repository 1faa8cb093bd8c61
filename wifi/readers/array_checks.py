"""What an array's values say of it. The functions take some frames, [frames, tones, rows, columns]."""

import numpy as np
from numpy.typing import NDArray

from fpnet.wifi.bfm import Matrices

Mask = NDArray[np.bool_]

_UNIT = 0.02  # how far a BFM's column may be from unit norm: eight-bit values pass
_CLIFF = 10  # a guard band has under a tenth of the power of the tones beside it, which no fade does
_NARROWEST_GUARD = 3
_ROUGH, _SMOOTH = 0.5, 0.8  # correlation of neighbours: real channels have 0.9 or more along their tones


def has_unit_columns(values: Matrices) -> Mask:
    """By frame. A column of zeros stands for a stream that the frame lacks."""
    norms = _column_norms(values)
    return np.all((np.abs(norms - 1) < _UNIT) | (norms == 0), axis=(1, 2)) & (values.shape[2] > 1)


def are_standard(values: Matrices, tolerance: float) -> bool:
    """Whether these are all BFMs in 802.11's form."""
    last = values[:, :, -1]
    real = np.all((np.abs(last.imag) <= tolerance) & (last.real >= -tolerance))
    return bool(values.shape[2] > 1 and real and np.all(np.abs(_column_norms(values) - 1) < tolerance))


def noise_tones(csi: Matrices) -> Mask:
    """The guard bands, where they hold noise and not zeros, and then the carrier's own tone too."""
    power = np.median((np.abs(csi.astype(np.complex128)) ** 2).sum(axis=(2, 3)), axis=0)
    noise = _beyond_cliffs(power) & (power > 0)
    if noise[0] and noise[-1]:
        carrier = np.arange(len(power)) == len(power) // 2  # it often holds a spike
        noise |= carrier | _beyond_cliffs(power * ~carrier)
    return noise


def null_band_in_middle(null: Mask) -> bool:
    """Whether the guard bands meet in the middle, as in FFT order. A tone plan's own gap is narrower."""
    tones, middle = len(null), len(null) // 2
    inside = int(null[middle - 6 : middle + 6].sum())
    at_edges = int(null[:6].sum() + null[-6:].sum())
    return inside >= 5 and inside > at_edges and (tones.bit_count() == 1 or inside >= tones / 25)


def smooth_along_frames_only(values: Matrices) -> bool:
    """Whether neighbouring frames, and not neighbouring tones, vary as a channel's tones do.

    The frames of a still room are alike too, but as much from afar as from nearby.
    """
    if len(values) < 16:
        return False
    values = values.astype(np.complex128)
    near, far = (_correlation(values.swapaxes(0, 1), lag) for lag in (1, len(values) // 3))
    return _correlation(values, 1) < _ROUGH and near > _SMOOTH and 1 - far > 3 * (1 - near) + 0.01


def _column_norms(values: Matrices) -> NDArray[np.floating]:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(np.linalg.norm(values, axis=2))


def _correlation(values: Matrices, lag: int) -> float:
    """Along the second axis, from 0 to 1. A phase slope, which each packet has of its own, does not count."""
    first, second = values[:, lag:], values[:, :-lag]
    power = (np.abs(first) ** 2 + np.abs(second) ** 2).sum() / 2
    return float(np.abs((first * second.conj()).sum(axis=(1, 2, 3))).sum() / power) if power else 0.0


def _beyond_cliffs(power: NDArray[np.floating]) -> Mask:
    """Runs of weak tones that end abruptly. The lower levels find those beside a weak part of the channel."""
    found = np.zeros(len(power), bool)
    bounded = np.r_[np.inf, power, np.inf]
    for level in np.median(power) / _CLIFF ** np.arange(1, 4):
        edges = np.flatnonzero(np.diff(np.r_[False, power < level, False]))
        for start, end in edges.reshape(-1, 2):
            beside = min(bounded[start], bounded[end + 1])
            if end - start >= _NARROWEST_GUARD and _CLIFF * power[start:end].max() < beside:
                found[start:end] = True
    return found
