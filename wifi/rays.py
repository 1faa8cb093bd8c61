"""A geometric multipath channel in the plane. Points and directions are complex numbers x + jy, in metres."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from fpnet.wifi.bfm import Matrices

Points = NDArray[np.complexfloating]

LIGHT_SPEED = 299_792_458.0
CARRIER_HZ = 2.437e9
BANDWIDTH_HZ = 40e6
WAVELENGTH = LIGHT_SPEED / CARRIER_HZ
_NEAREST = 0.3  # metres; closer than this, the far-field law 1 / distance no longer holds


@dataclass(frozen=True)
class Rays:
    """Paths from the AP to a station. The fields are [frames, paths]."""

    gain: Points  # amplitude, relative to one metre of free space
    length: NDArray[np.floating]
    departure: Points  # unit direction in which the path leaves the AP
    arrival: Points  # unit direction from the station back along the path


def wall_rays(ap: complex, station: Points, room: complex, reflection: float, bounces: int) -> Rays:
    """The direct path, then each with up to `bounces` reflections, by the method of images.

    The room spans 0 to `room`. A station beyond the wall at x = 0 is reached through that wall.
    """
    orders = sorted(product(range(-bounces, bounces + 1), repeat=2), key=lambda o: abs(o[0]) + abs(o[1]))
    across, along = np.array([order for order in orders if abs(order[0]) + abs(order[1]) <= bounces]).T
    image = _mirrored(ap.real, room.real, across) + 1j * _mirrored(ap.imag, room.imag, along)
    length, arrival = _towards(station[:, None], image)
    departure = -arrival.real * (-1.0) ** across - 1j * arrival.imag * (-1.0) ** along
    exists = (station.real[:, None] >= 0) | (across >= 0)
    gain = exists * complex(reflection) ** (abs(across) + abs(along)) / length
    return Rays(gain, length, departure, arrival)


def scattered_rays(ap: complex, station: Points, scatterers: Points, strength: Points) -> Rays:
    """One bounce off each of `scatterers`, [paths] or [frames, paths].

    By the bistatic radar equation, |strength| is sqrt(cross-section / 4 pi).
    """
    second, arrival = _towards(station[:, None], scatterers)
    first, departure = _towards(np.full_like(arrival, ap), scatterers)
    return Rays(strength / (first * second), first + second, departure, arrival)


def tone_frequencies(tones: int) -> NDArray[np.floating]:
    """Hertz from the carrier, spread evenly over the occupied 90% of the band."""
    return np.linspace(-0.45, 0.45, tones) * BANDWIDTH_HZ


def frequency_response(
    rays: Rays, tones: int, ap_axis: complex, ap_antennas: int, station_axis: complex, station_antennas: int
) -> Matrices:
    """H[frames, tones, station antennas, AP antennas] = sum of gain exp(-j 2 pi f length / c) a_STA a_AP^T.

    Both ends are linear arrays, half a wavelength apart along their unit axes.
    """
    cycles = rays.length[:, None, :] * (tone_frequencies(tones) / LIGHT_SPEED)[:, None]
    weights = rays.gain * np.exp(-2j * np.pi * rays.length / WAVELENGTH)
    station = steering(rays.arrival, station_axis, station_antennas) * weights[..., None]
    pairs = station[..., :, None] * steering(rays.departure, ap_axis, ap_antennas)[..., None, :]
    flat = pairs.reshape(*weights.shape, station_antennas * ap_antennas).astype(np.complex64)
    return (phasor(-cycles) @ flat).reshape(len(weights), tones, station_antennas, ap_antennas)


def steering(direction: Points, axis: complex, antennas: int) -> Points:
    """[..., antennas]: the response of a linear array along `axis`, half a wavelength apart."""
    return phasor((direction * axis.conjugate()).real[..., None] * np.arange(antennas) / 2)


def phasor(cycles: NDArray[np.floating]) -> Points:
    """exp(j 2 pi cycles), by single-precision sine and cosine: ten times as fast as the exponential."""
    angle = (2 * np.pi * cycles).astype(np.float32)
    return np.cos(angle) + 1j * np.sin(angle)


def complex_normal(rng: np.random.Generator, *shape: int) -> Points:
    """Circular Gaussian values of unit power."""
    real, imaginary = rng.standard_normal((2, *shape)) / math.sqrt(2)
    return real + 1j * imaginary


def _towards(origin: Points, target: Points) -> tuple[NDArray[np.floating], Points]:
    """Distance and unit direction."""
    return np.maximum(np.abs(target - origin), _NEAREST), np.sign(target - origin)


def _mirrored(position: float, width: float, order: NDArray[np.int64]) -> NDArray[np.floating]:
    return order * width + np.where(order % 2, width - position, position)
