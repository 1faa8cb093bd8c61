"""Clustered indoor channels, for a codec that must work in any room.

H[f] = sum over taps and rays of g exp(-j 2 pi f delay) a_STA(arrival) a_AP(departure)^T, plus noise.
A ray's gain g is Rayleigh, and its angles are Laplacian about those of its cluster. A cluster's angles are
uniform and new for each frame: TGn's own are fixed, which a learned codec would learn.
"""

import math
import re
from dataclasses import dataclass, replace

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.wifi.bfm import Matrices, bfm_from_csi
from fpnet.wifi.channel import Channel, Shape
from fpnet.wifi.dataset import Dataset
from fpnet.wifi.limits import check_limits
from fpnet.wifi.rays import Points, complex_normal, phasor, steering

TONE_SPACING_HZ = 312.5e3  # that of 802.11ac's tones, and of an 802.11ax report's at a grouping of 4
SNR_DB = 30.0
STATION_ANTENNAS = 2

_TONES_IN_20_MHZ = 64
_BATCH_TONES = 16384  # made at a time, which keeps the working arrays in cache


@dataclass(frozen=True)
class Cluster:
    delays_ns: tuple[int, ...]
    powers_db: tuple[float, ...]
    departure_spread: float  # radians: the Laplace scale, which is the standard deviation / sqrt(2)
    arrival_spread: float


@dataclass(frozen=True)
class ChannelModel:
    clusters: tuple[Cluster, ...]
    rays: int  # of each tap


def _tgn(
    delays_ns: tuple[int, ...], powers_db: tuple[float, ...], departure: float, arrival: float
) -> Cluster:
    """From the standard's angular spreads, which are standard deviations in degrees."""
    return Cluster(
        delays_ns, powers_db, *(math.radians(spread) / math.sqrt(2) for spread in (departure, arrival))
    )


# IEEE 802.11-03/940r4, without the line of sight
_B = (
    _tgn((0, 10, 20, 30, 40), (0, -5.4, -10.8, -16.2, -21.7), 14.4, 14.4),
    _tgn((20, 30, 40, 50, 60, 70, 80), (-3.2, -6.3, -9.4, -12.5, -15.6, -18.7, -21.8), 25.4, 25.2),
)
_D = (
    _tgn(
        (0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 110, 140, 170, 200, 240, 290),
        (0, -0.9, -1.7, -2.6, -3.5, -4.3, -5.2, -6.1, -6.9, -7.8, -9, -11.1, -13.7, -16.3, -19.3, -23.2),
        27.4,
        27.7,
    ),
    _tgn((110, 140, 170, 200, 240, 290, 340), (-6.6, -9.5, -12.1, -14.7, -17.4, -21.9, -25.5), 32.1, 31.4),
    _tgn((240, 290, 340, 390), (-18.8, -23.2, -25.2, -26.7), 36.8, 37.4),
)
_WIDE = tuple(replace(cluster, departure_spread=0.25, arrival_spread=0.35) for cluster in _B)

CHANNEL_MODELS = {
    "wide": ChannelModel(_WIDE, rays=6),
    "tgn-b": ChannelModel(_B, rays=20),
    "tgn-d": ChannelModel(_D, rays=20),
}


def simulate_channel(
    name: str, shape: Shape | str, seed: int = 0, frames: int = 10_000, csi: bool = False
) -> Dataset:
    """Independent frames of BFMs of `shape`, as one recording without zones. `csi` keeps the CSI too."""
    if name not in CHANNEL_MODELS:
        raise FpnetError(f"--channel is '{name}'; choose from {', '.join(CHANNEL_MODELS)}")
    tones, antennas, streams = shape = model_shape(shape)
    rng, step = np.random.default_rng(seed), _BATCH_TONES // tones
    v = np.empty((frames, *shape), np.complex64)
    h = np.empty((frames, tones, STATION_ANTENNAS, antennas), np.complex64) if csi else None
    for first in range(0, frames, step):
        batch = _response(CHANNEL_MODELS[name], min(step, frames - first), tones, antennas, rng)
        v[first : first + step] = bfm_from_csi(batch, streams)
        if h is not None:
            h[first : first + step] = batch
    mhz = 20 << math.ceil(math.log2(max(1, tones / _TONES_IN_20_MHZ)))
    channel = Channel(shape, mhz, station_antennas=STATION_ANTENNAS if csi else None)
    zeros = np.zeros(frames, np.int64)
    return Dataset(v, zone=zeros, recording=zeros, zones=(), simulated=True, channel=channel, h=h)


def model_shape(shape: Shape | str) -> Shape:
    """(tones, antennas, streams) from a text such as "250x4x2", checked against the limits."""
    if isinstance(shape, str):
        if not re.fullmatch(r"\d+( ?[xX] ?\d+){2}", shape.strip()):
            raise FpnetError(
                f"--shape is '{shape}'; --channel needs tones x antennas x streams, like 250x4x2"
            )
        tones, antennas, streams = map(int, re.findall(r"\d+", shape))
    else:
        tones, antennas, streams = shape
    check_limits("--shape", tones=tones, antennas=antennas, streams=streams)
    return tones, antennas, streams


def _response(
    model: ChannelModel, frames: int, tones: int, antennas: int, rng: np.random.Generator
) -> Matrices:
    """H[frames, tones, station antennas, AP antennas], of unit mean power before the noise."""
    taps = np.concatenate(
        [_taps(cluster, model.rays, frames, antennas, rng) for cluster in model.clusters], 1
    )
    power = 10 ** (np.concatenate([cluster.powers_db for cluster in model.clusters]) / 10)
    delays = 1e-9 * np.concatenate([cluster.delays_ns for cluster in model.clusters])
    frequencies = TONE_SPACING_HZ * (np.arange(tones) - (tones - 1) / 2)
    to_tones = phasor(-np.outer(frequencies, delays)) * np.sqrt(power / power.sum())
    h = (to_tones @ taps.reshape(frames, len(delays), -1)).reshape(frames, tones, STATION_ANTENNAS, antennas)
    return (h + 10 ** (-SNR_DB / 20) * complex_normal(rng, *h.shape)).astype(np.complex64)


def _taps(cluster: Cluster, rays: int, frames: int, antennas: int, rng: np.random.Generator) -> Matrices:
    """[frames, taps, station antennas, AP antennas], each of unit mean power."""
    shape = frames, len(cluster.delays_ns), rays

    def responses(spread: float, count: int) -> Points:
        angles = rng.uniform(0, 2 * np.pi, (frames, 1, 1)) + rng.laplace(0, spread, shape)
        return steering(phasor(angles / (2 * np.pi)), 1 + 0j, count)

    gains = complex_normal(rng, *shape, 1) / math.sqrt(rays)
    station = gains * responses(cluster.arrival_spread, STATION_ANTENNAS)
    return station.swapaxes(-1, -2) @ responses(cluster.departure_spread, antennas)
