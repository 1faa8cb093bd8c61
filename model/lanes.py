"""A BFM as networks and ports hold it: each tone is a row of lanes, [antenna, stream, (real, imaginary)]."""

import numpy as np
from numpy.typing import NDArray

LANE_BITS = 8
LANE_EXPONENT = 1 - LANE_BITS  # the entries of a unit column lie within +-1
CSI_PEAK = 2**14  # where a frame's largest part is put; the STA takes any level
_LARGEST = 2 ** (LANE_BITS - 1) - 1


def to_lanes(v: NDArray[np.complex64]) -> NDArray[np.float32]:
    """[frames, tones, antennas, streams] to [frames, tones, lanes]."""
    return np.ascontiguousarray(v, np.complex64).view(np.float32).reshape(*v.shape[:2], -1)


def from_lanes(lanes: NDArray[np.floating], streams: int) -> NDArray[np.complex64]:
    return np.ascontiguousarray(lanes, np.float32).view(np.complex64).reshape(*lanes.shape[:2], -1, streams)


def to_port(v: NDArray[np.complex64]) -> NDArray[np.int8]:
    """The integers that the STA's port takes."""
    return np.rint(to_lanes(v) * 2.0**-LANE_EXPONENT).clip(-_LARGEST, _LARGEST).astype(np.int8)


def to_csi_port(h: NDArray[np.complex64]) -> NDArray[np.int16]:
    """[frames, tones, receivers, antennas] at any level to the STA's [frames, tones, lanes] of 16 bits."""
    lanes = to_lanes(h)
    peak = np.abs(lanes).max(axis=(1, 2), keepdims=True)
    return np.rint(lanes / np.where(peak > 0, peak, 1) * CSI_PEAK).astype(np.int16)


def from_port(lanes: NDArray[np.int8], streams: int) -> NDArray[np.complex64]:
    return from_lanes(lanes * np.float32(2.0**LANE_EXPONENT), streams)
