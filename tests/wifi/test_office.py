import numpy as np
import pytest
from scipy.special import j0

from fpnet.base.errors import FpnetError
from fpnet.wifi import rays
from fpnet.wifi.bfm import bfm_from_csi
from fpnet.wifi.office import ROOM, ZONE_SIDE, simulate_office, simulate_rooms, zone_spots
from fpnet.wifi.splits import default_split, split
from tests.wifi.checks import assert_bfms_of, assert_standard, sgcs

AP, STATION = 6 + 7j, np.array([2 + 4j])


def test_line_of_sight_follows_friis_and_gives_the_steering_vector():
    h = rays.frequency_response(rays.wall_rays(AP, STATION, ROOM, 0, 0), 16, 1 + 0j, 4, 1j, 2)
    frequencies = rays.CARRIER_HZ + rays.tone_frequencies(16)
    np.testing.assert_allclose(
        h[0, :, 0, 0], np.exp(-2j * np.pi * frequencies * 5 / 299_792_458) / 5, atol=1e-6
    )
    steering = np.exp(1j * np.pi * np.arange(4) * -4 / 5) / 2
    np.testing.assert_allclose(sgcs(bfm_from_csi(h, 1), steering.conj()[:, None]), 1, atol=1e-5)


def test_a_reflection_obeys_the_mirror_law():
    paths = rays.wall_rays(AP, STATION, ROOM, -0.5, 1)
    off_left_wall = np.isclose(paths.length, abs(8 + 3j))
    assert paths.length.shape == (1, 5)
    np.testing.assert_allclose(paths.gain[off_left_wall], [-0.5 / abs(8 + 3j)])
    np.testing.assert_allclose(paths.departure[off_left_wall], [np.sign(-8 - 3j)])
    np.testing.assert_allclose(paths.arrival[off_left_wall], [np.sign(-8 + 3j)])


def test_steering_agrees_with_moving_an_antenna():
    def response(ap, station):
        paths = rays.wall_rays(ap, station, ROOM, -0.6, 2)
        return rays.frequency_response(paths, 17, 1j, 2, 1 + 0j, 2)[0, 8]

    step = rays.WAVELENGTH / 2
    np.testing.assert_allclose(
        response(AP + 1j * step, STATION)[0, 0], response(AP, STATION)[0, 1], atol=0.01
    )
    np.testing.assert_allclose(response(AP, STATION + step)[0, 0], response(AP, STATION)[1, 0], atol=0.01)


def test_a_ring_of_scatterers_gives_clarkes_correlation():
    rng = np.random.default_rng(0)
    ring = 50 * np.exp(2j * np.pi * rng.random((4000, 30)))
    paths = rays.scattered_rays(
        1e4 + 0j, np.zeros(4000, complex), ring, np.exp(2j * np.pi * rng.random(ring.shape))
    )
    h = rays.frequency_response(paths, 1, 1j, 1, 1 + 0j, 4)[:, 0, :, 0]
    power = np.mean(np.abs(h) ** 2)
    np.testing.assert_allclose(power, 30 / (1e4 * 50) ** 2, rtol=0.05)
    np.testing.assert_allclose(
        (h * h[:, :1].conj()).mean(axis=0) / power, j0(np.pi * np.arange(4)), atol=0.05
    )


def test_zones_are_the_papers_grid_merged_or_halved():
    spots = {zones: zone_spots(zones, np.random.default_rng(0)) for zones in (5, 10, 20, 40)}
    cells = {zones: (each - ROOM / 2) / ZONE_SIDE + (2 + 2.5j) for zones, each in spots.items()}
    numbers = {
        zones: (4 * np.floor(each.imag) + np.floor(each.real)).tolist() for zones, each in cells.items()
    }
    for zones in (5, 10, 20):
        assert numbers[zones] == np.arange(20).reshape(zones, -1).tolist()
    assert numbers[40] == [[number // 2] for number in range(40)]


def nearest_neighbour(dataset, parts, v):
    """The zone of the nearest training frame, and the mean cosine to it."""
    known, asked = (each.reshape(len(each), -1).view(np.float32) for each in (dataset.v[parts.train], v))
    similarity = asked @ known.T / v.shape[1]
    return dataset.zone[parts.train][similarity.argmax(axis=1)], similarity.max(axis=1).mean()


def test_zones_are_learnable_and_the_corridor_and_moving_people_differ():
    dataset, outside = simulate_office(frames_per_zone=200)
    parts = split(dataset, default_split(dataset), 0)
    zone, still = nearest_neighbour(dataset, parts, dataset.v[parts.test])
    assert default_split(dataset) == "recording"
    assert (zone == dataset.zone[parts.test]).mean() > 0.95
    busy, _ = simulate_office(frames_per_zone=200, moving_people=4)
    _, disturbed = nearest_neighbour(dataset, parts, busy.v[parts.test])
    assert nearest_neighbour(dataset, parts, outside)[1] < disturbed < still


@pytest.mark.parametrize(("zones", "shape"), [(2, (512, 8, 2)), (7, (16, 2, 2)), (256, (16, 2, 1))])
def test_any_size(zones, shape):
    tones, antennas, streams = shape
    dataset, outside = simulate_office(
        zones=zones, frames_per_zone=5, tones=tones, antennas=antennas, streams=streams
    )
    assert (dataset.v.shape, outside.shape) == ((5 * zones, *shape), (10, *shape))
    assert_standard(dataset.v)
    assert list(dataset.zones) == sorted(set(dataset.zones))
    assert (dataset.simulated, len(dataset.zones), default_split(dataset)) == (True, zones, "recording")


def test_the_seed_decides_everything():
    first, again, other = (simulate_office(seed, zones=2, frames_per_zone=5)[0].v for seed in (3, 3, 4))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize("size", [{"zones": 1}, {"zones": 257}, {"antennas": 9}, {"frames_per_zone": 4}])
def test_sizes_beyond_the_limits_are_refused(size):
    with pytest.raises(FpnetError, match="simulated office"):
        simulate_office(**size)


def test_office_and_corridor_give_the_csi_behind_their_bfms():
    for room in simulate_rooms(zones=2, frames_per_zone=10, csi=True):
        assert_bfms_of(room.v, room.h, "tx")
