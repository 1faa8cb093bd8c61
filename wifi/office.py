"""A seeded stand-in for the paper's office: 8.2 x 9.3 m, the AP in a corner, a corridor behind one wall."""

import math
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpnet.base.errors import FpnetError
from fpnet.wifi.bfm import Bfms, Matrices, bfm_from_csi
from fpnet.wifi.channel import Channel
from fpnet.wifi.dataset import Dataset
from fpnet.wifi.limits import check_limits
from fpnet.wifi.rays import Points, complex_normal, frequency_response, scattered_rays, wall_rays

# Points are x + jy in metres.
ROOM = 8.2 + 9.3j
ZONE_SIDE = 1.3
_COLUMNS, _ROWS = 4, 5
_FLOOR = ZONE_SIDE * complex(_COLUMNS, _ROWS)  # the zoned area, in the middle of the room
_AP = ROOM - (0.4 + 0.4j)
_AP_AXIS = (1 - 1j) / math.sqrt(2)  # broadside to the room
_STATION_ANTENNAS = 2
_CORRIDOR_X = -1.0

_WALL_REFLECTION, _BOUNCES = -0.6, 2
_THROUGH_WALL = 0.5  # amplitude
_FURNITURE, _FURNITURE_STRENGTH = 24, 0.6
_PERSON_STRENGTH, _PERSON_STEP = 0.5, 0.012  # a step in metres a frame: 1 m/s at 5,000 frames a minute
_REFERENCE_DISTANCE = 5.0  # metres of free space at which the SNR holds

_RECORDINGS = 10  # at each spot
_PLACEMENT = 0.012  # metres, standard deviation: the station is put down anew for each recording...
_SWAY = 0.008  # ...and moves this much during one


@dataclass(frozen=True)
class _Scene:
    furniture: Points
    strength: Points
    tones: int
    antennas: int
    moving_people: int
    snr_db: float


def simulate_office(seed: int = 0, **options: Any) -> tuple[Dataset, Bfms]:
    """The office's data set, and the BFMs from the corridor. The options are those of `simulate_rooms`."""
    office, corridor = simulate_rooms(seed, **options)
    return office, corridor.v


def simulate_rooms(
    seed: int = 0,
    *,
    zones: int = 20,
    frames_per_zone: int = 1000,
    tones: int = 28,
    antennas: int = 3,
    streams: int = 1,
    moving_people: int = 0,
    snr_db: float = 25.0,
    csi: bool = False,
) -> tuple[Dataset, Dataset]:
    """The office, and twice `frames_per_zone` frames from the corridor. `csi` keeps the CSI too.

    A seed fixes the furniture and the spots, so that `moving_people` and `snr_db` vary one and the same room.
    """
    check_limits("the simulated office", zones=zones, tones=tones, antennas=antennas, streams=streams)
    if frames_per_zone < 5:
        raise FpnetError(f"the simulated office needs five or more frames a zone, not {frames_per_zone}")
    room, motion, air = np.random.default_rng(seed).spawn(3)
    furniture = _uniform(room, ROOM, _FURNITURE)
    strength = _FURNITURE_STRENGTH * complex_normal(room, _FURNITURE)
    scene = _Scene(furniture, strength, tones, antennas, moving_people, snr_db)

    spots = zone_spots(zones, room)
    recordings = min(_RECORDINGS * spots.shape[1], frames_per_zone)
    lengths = [len(part) for part in np.array_split(np.arange(frames_per_zone), recordings)]
    visits = [visit for zone in spots for visit in zip(cycle(zone), lengths)]
    corridor = _CORRIDOR_X - 0.5 + _uniform(room, complex(1, ROOM.imag), 2 * len(lengths))
    visits += zip(corridor, 2 * lengths, strict=True)
    recorded = [_record(scene, _track(spot, frames, motion), air) for spot, frames in visits]
    channel = Channel((tones, antennas, streams), station_antennas=_STATION_ANTENNAS if csi else None)
    names = tuple(f"zone-{number:0{len(str(zones))}}" for number in range(1, zones + 1))
    inside = zones * len(lengths)
    return _dataset(recorded[:inside], names, channel), _dataset(recorded[inside:], (), channel)


def zone_spots(zones: int, rng: np.random.Generator) -> Points:
    """[zones, spots]: where the station sits, one spot near the middle of each cell of a grid.

    As in the paper's Table IV, 5 and 10 zones merge neighbours among the 20, and 40 halve them.
    """
    cells = _COLUMNS * _ROWS if zones in (5, 10) else zones
    rows = _ROWS if cells == 40 else math.ceil(math.sqrt(cells * _ROWS / _COLUMNS))
    columns = math.ceil(cells / rows)
    row, column = np.divmod(np.arange(cells), columns)
    place = column + 1j * row + (0.3 + 0.3j) + _uniform(rng, 0.4 + 0.4j, cells)
    spots = (ROOM - _FLOOR) / 2 + place.real * _FLOOR.real / columns + 1j * place.imag * _FLOOR.imag / rows
    return spots.reshape(zones, -1)


def _dataset(recorded: list[Matrices], zones: tuple[str, ...], channel: Channel) -> Dataset:
    """From each recording's CSI. The zones have equally many recordings each."""
    recording = np.repeat(np.arange(len(recorded)), [len(h) for h in recorded])
    return Dataset(
        v=np.concatenate([bfm_from_csi(h, channel.shape[2]) for h in recorded]),
        zone=recording * len(zones) // len(recorded),
        recording=recording,
        zones=zones,
        simulated=True,
        channel=channel,
        h=np.concatenate(recorded, dtype=np.complex64) if channel.station_antennas else None,
    )


def _track(spot: complex, frames: int, rng: np.random.Generator) -> Points:
    """The station's place in each frame of one recording: a few slow sways about where it was put."""
    cycles = rng.uniform(-4, 4, size=4) * np.linspace(0, 1, frames)[:, None]
    sway = np.exp(2j * np.pi * cycles) @ complex_normal(rng, 4) / 2
    return spot + _PLACEMENT * complex_normal(rng, 1) + _SWAY * sway


def _record(scene: _Scene, station: Points, rng: np.random.Generator) -> Matrices:
    people = _walks(scene.moving_people, len(station), rng)
    paths = (
        wall_rays(_AP, station, ROOM, _WALL_REFLECTION, _BOUNCES),
        scattered_rays(_AP, station, scene.furniture, scene.strength),
        scattered_rays(_AP, station, people, np.array(complex(_PERSON_STRENGTH))),
    )
    arrays = (_AP_AXIS, scene.antennas, 1 + 0j, _STATION_ANTENNAS)
    h: Matrices = np.sum([frequency_response(rays, scene.tones, *arrays) for rays in paths], axis=0)
    loss = np.where(station.real < 0, _THROUGH_WALL, 1)[:, None, None, None]
    noise = 10 ** (-scene.snr_db / 20) / _REFERENCE_DISTANCE * complex_normal(rng, *h.shape)
    return loss * h + noise


def _walks(people: int, frames: int, rng: np.random.Generator) -> Points:
    """[frames, people]: straight walks that turn back at the walls."""
    heading = np.sign(complex_normal(rng, people))
    free = _uniform(rng, ROOM, people) + np.outer(np.arange(frames), _PERSON_STEP * heading)
    return _folded(free.real, ROOM.real) + 1j * _folded(free.imag, ROOM.imag)


def _folded(along: NDArray[np.floating], side: float) -> NDArray[np.floating]:
    return side - np.abs(along % (2 * side) - side)


def _uniform(rng: np.random.Generator, corner: complex, count: int) -> Points:
    return rng.uniform(0, corner.real, count) + 1j * rng.uniform(0, corner.imag, count)
