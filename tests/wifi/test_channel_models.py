from functools import cache

import numpy as np
import pytest
from scipy.special import j0, jv

from fpnet.base.errors import FpnetError
from fpnet.wifi.channel_models import CHANNEL_MODELS, TONE_SPACING_HZ, simulate_channel
from fpnet.wifi.splits import default_split, split
from tests.wifi.checks import assert_bfms_of


@cache
def csi(name):
    return simulate_channel(name, (64, 3, 1), frames=3000, csi=True).h


def profile(name):
    """Each cluster's delays in seconds, and its taps' shares of the whole power."""
    clusters = CHANNEL_MODELS[name].clusters
    powers = [10 ** (np.array(cluster.powers_db) / 10) for cluster in clusters]
    total = sum(map(np.sum, powers))
    return [1e-9 * np.array(cluster.delays_ns) for cluster in clusters], [power / total for power in powers]


@pytest.mark.parametrize(("name", "published_ns"), [("tgn-b", 15), ("tgn-d", 50)])
def test_the_tables_have_the_standards_delay_spread(name, published_ns):
    delays, powers = map(np.concatenate, profile(name))
    assert 1e9 * np.sqrt(powers @ delays**2 - (powers @ delays) ** 2) == pytest.approx(published_ns, abs=0.7)


@pytest.mark.parametrize("name", CHANNEL_MODELS)
def test_correlation_along_tones_is_the_transform_of_the_delay_profile(name):
    h, (delays, powers) = csi(name), map(np.concatenate, profile(name))
    for lag in (0, 4, 16, 48):
        expected = powers @ np.exp(-2j * np.pi * lag * TONE_SPACING_HZ * delays)
        assert np.mean(h[:, lag] * h[:, 0].conj()) == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("name", CHANNEL_MODELS)
def test_entries_are_rayleigh_and_antennas_correlate_as_under_uniform_angles(name):
    h = csi(name)
    assert np.mean(np.abs(h) ** 2 < 0.1) == pytest.approx(1 - np.exp(-0.1), abs=0.01)
    assert np.mean(h[:, :, 0] * h[:, :, 1].conj()) == pytest.approx(j0(np.pi), abs=0.03)
    assert np.mean(h[..., 0] * h[..., 2].conj()) == pytest.approx(j0(2 * np.pi), abs=0.03)


@pytest.mark.parametrize("name", ["wide", "tgn-b"])
def test_the_angular_spread_sets_how_well_a_frames_taps_agree_in_direction(name):
    """A cluster correlates neighbours by sum_n J_n(pi) j^n exp(j n angle) / (1 + (n spread)^2)."""
    h = simulate_channel(name, (320, 2, 1), frames=1500, csi=True).h
    taps = np.fft.ifft(h, axis=1)  # 100 MHz, so 10 ns apart; taps 0 and 1 are the first cluster's alone
    first, second = (taps[:, tap] / np.sqrt(np.mean(np.abs(taps[:, tap]) ** 2)) for tap in (0, 1))
    measured = np.mean(first[..., 0] * first[..., 1].conj() * second[..., 0].conj() * second[..., 1])
    order, spread = np.arange(-12, 13), CHANNEL_MODELS[name].clusters[0].departure_spread
    assert measured == pytest.approx(np.sum((jv(order, np.pi) / (1 + (order * spread) ** 2)) ** 2), abs=0.1)
    assert np.mean(np.abs(taps[:, 20:]) ** 2) * 320 == pytest.approx(1e-3, rel=0.02)  # the noise


def test_a_model_gives_a_seeded_data_set_without_zones():
    dataset = simulate_channel("wide", "250x4x2", seed=3, frames=100, csi=True)
    assert_bfms_of(dataset.v, dataset.h, "tx")
    assert (dataset.zones, dataset.channel.shape, dataset.channel.mhz) == ((), (250, 4, 2), 80)
    assert len(split(dataset, default_split(dataset), 0).train) == 80
    np.testing.assert_array_equal(simulate_channel("wide", (250, 4, 2), 3, 100).v, dataset.v)
    assert not np.allclose(simulate_channel("wide", (250, 4, 2), 4, 100).v, dataset.v)


@pytest.mark.parametrize(
    ("name", "shape", "cause"),
    [("tgn-z", "64x2x1", "choose from wide"), ("wide", "4x2", "like 250x4x2"), ("wide", "64x9x1", "is 9")],
)
def test_a_bad_name_or_shape_is_refused(name, shape, cause):
    with pytest.raises(FpnetError, match=cause):
        simulate_channel(name, shape)
