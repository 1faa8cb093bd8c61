"""CSI to BFM: the leading right singular vectors, with 802.11's phase convention."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

Bfms = NDArray[np.complex64]  # [frames, tones, antennas, streams]
Matrices = NDArray[np.complexfloating]
Indices = NDArray[np.int64]

_MAX_SWEEPS = 30  # convergence is quadratic: 8 x 8 takes about 7
_ORTHOGONAL = 1e-13  # inner product of two rows, for a matrix of unit norm
_NO_SIGNAL = 1e-12  # squared singular value, for a matrix of unit norm


def bfm_from_csi(h: Matrices, streams: int) -> Bfms:
    """V[..., antennas, streams] of H[..., beamformee antennas, antennas] = U S V^H, strongest stream first.

    A column that H does not determine, because its singular value is zero, comes back as zeros.
    """
    rows = _orthogonal_rows(np.moveaxis(h, (-2, -1), (0, 1)).astype(np.complex128, order="C"))
    power = _power(rows, axis=1)
    strongest = np.argsort(-power, axis=0, kind="stable")[:streams, None]
    columns = np.take_along_axis(rows * (power > _NO_SIGNAL)[:, None], strongest, axis=0).conj()
    return standard_form(np.moveaxis(columns, (0, 1), (-1, -2)))


def standard_form(v: Matrices) -> Bfms:
    """Scale and turn each column of V[..., antennas, streams] to unit norm and a real last row >= 0."""
    last = v[..., -1:, :]
    size = np.abs(last)
    turn = np.divide(last.conj(), size, out=np.ones_like(last), where=size > 0)
    gain = _inverse_root(_power(v, axis=-2))[..., None, :]
    result = (v * (turn * gain)).astype(np.complex64, order="C")
    result[..., -1:, :] = size * gain
    return result


def align_phases(v: Matrices) -> Matrices:
    """Turn each column of V[..., tones, antennas, streams] to follow the tone before it.

    802.11's phase jumps wherever the last antenna fades. This one is smooth, and SGCS is the same for both.
    """
    steps = np.angle(np.einsum("...as,...as->...s", v[..., :-1, :, :], v[..., 1:, :, :].conj()))
    turn = steps.cumsum(axis=-2)[..., None, :]
    aligned = v.copy()
    aligned[..., 1:, :, :] *= np.cos(turn) + 1j * np.sin(turn)
    return aligned


def sgcs(v: Matrices, estimate: Matrices) -> float:
    """The mean over frames, tones and streams of |estimate^H v|^2 / (|estimate|^2 |v|^2).

    Both are [frames, tones, antennas, streams]. An all-zero column scores 0.
    """
    inner = np.abs((estimate.conj() * v).sum(axis=2)) ** 2
    energy = (np.abs(estimate) ** 2).sum(axis=2) * (np.abs(v) ** 2).sum(axis=2)
    return float(np.mean(inner / np.maximum(energy, 1e-20), dtype=np.float64))


def evenly_spaced(v: Bfms, most: int) -> Bfms:
    """At most `most` frames, from all over `v`."""
    return v if len(v) <= most else v[np.arange(most) * len(v) // most]


def _orthogonal_rows(rows: Matrices) -> Matrices:
    """Turn H[rows, antennas, ...] into S V^H / |H| in place, by one-sided Jacobi rotations.

    LAPACK takes microseconds for each tiny matrix, and a million packets hold 28 million of them. This works
    on all at once, and two rows need one rotation. No matrix's result depends on the others in the batch.
    """
    rows *= _inverse_root(_power(rows, axis=(0, 1)))
    for _ in range(_MAX_SWEEPS):
        turned = [_rotate(rows[i], rows[j]) for i, j in combinations(range(len(rows)), 2)]
        if not any(turned):
            break
    return rows


def _rotate(first: Matrices, second: Matrices) -> bool:
    """Make two rows [antennas, ...] orthogonal in place. False if they all were already."""
    inner = (first * second.conj()).sum(axis=0)
    size = np.abs(inner)
    skew = size > _ORTHOGONAL
    if not skew.any():
        return False
    gap = (_power(first, axis=0) - _power(second, axis=0)) / 2
    reach = gap + np.copysign(np.sqrt(gap**2 + size**2), gap)
    slope = np.divide(1, reach, out=np.zeros_like(reach), where=skew)
    cosine = 1 / np.sqrt(1 + (size * slope) ** 2)
    sine = inner * (slope * cosine)
    first[...], second[...] = cosine * first + sine * second, cosine * second - sine.conj() * first
    return True


def _power(values: Matrices, axis: int | tuple[int, ...]) -> NDArray[np.floating]:
    return (values.real**2 + values.imag**2).sum(axis=axis)


def _inverse_root(power: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.divide(1, np.sqrt(power), out=np.zeros_like(power), where=power > 0)
