"""Inputs for the fixed-function steps, as [frames, tones, lanes] of whole numbers."""

import numpy as np

from fpnet.model.lanes import to_port
from fpnet.wifi.bfm import bfm_from_csi


def gaussian(rng, *shape):
    return rng.normal(size=(*shape, 2)).view(complex)[..., 0]


def smooth_csi(rng, frames, tones, receivers, antennas):
    """Four paths, the last of which turns twice across the band."""
    delays = np.exp(-2j * np.pi * np.outer(np.arange(tones) / tones, [0, 0.5, 1, 2])) * [1, 0.7, 0.5, 0.2]
    return np.einsum("tp,fpra->ftra", delays, gaussian(rng, frames, 4, receivers, antennas))


def smooth_bfms(rng, frames, tones, antennas, streams):
    return to_port(bfm_from_csi(smooth_csi(rng, frames, tones, 2, antennas), streams))


def awkward(rng, frames, tones, lanes, bits=8):
    """Zeros, full scale, equal pairs of entries, extremes at random, and noise at every level."""
    low, high = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
    x = rng.integers(low, high + 1, (frames, tones, lanes)) >> rng.integers(bits, size=(frames, tones, 1))
    x[0], x[1], x[2] = 0, low, high
    x[3] = rng.choice([low, -1, 0, high], x[3].shape)
    x[4] = np.repeat(x[4].reshape(tones, -1, 2), 2, axis=1).reshape(tones, -1)[:, :lanes]
    x[5] = rng.integers(low, high + 1, x[5].shape)
    return x


def as_complex(lanes, columns):
    return np.ascontiguousarray(lanes, float).view(complex).reshape(*lanes.shape[:2], -1, columns)


def awkward_csi(rng, frames, tones, receivers, antennas):
    """Also channels of rank one, with equal singular values, and with a dead receiver or last antenna."""
    x = awkward(rng, frames, tones, 2 * receivers * antennas, bits=16)
    h = x.reshape(frames, tones, receivers, antennas, 2)
    h[6, :, -1] = h[6, :, 0] // 2
    h[7, :, :, 2:] = 0
    h[7, :, -1, :2] = (h[7, :, 0, 1::-1] * [[-1, 1], [1, -1]]).clip(max=2**15 - 1)
    h[8, :, 0] = 0
    h[9, :, :, -1] = 0
    return x
