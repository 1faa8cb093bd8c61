import numpy as np
import pytest

from fpnet.wifi import angles, classical
from fpnet.wifi.bfm import align_phases, sgcs, standard_form
from fpnet.wifi.channel_models import simulate_channel
from fpnet.wifi.classical.klt import allocate, lloyd_levels
from tests.wifi.writers import random_bfms, random_csi

TRAIN, VALIDATION, TEST = np.split(simulate_channel("wide", (64, 3, 1), frames=1200).v, [800, 1000])


def test_alignment_leaves_no_phase_between_neighbours_and_changes_no_direction():
    v = random_bfms(4, 20, 3, 2)
    aligned = align_phases(v)
    inner = (aligned[:, :-1].conj() * aligned[:, 1:]).sum(axis=2)
    np.testing.assert_allclose(inner, np.abs(inner), atol=1e-5)
    np.testing.assert_array_equal(aligned[:, 0], v[:, 0])
    assert sgcs(v, aligned) == pytest.approx(1)


@pytest.mark.parametrize(("width", "error"), [(1, 0.3634), (2, 0.1175), (4, 0.009497)])
def test_lloyd_levels_reach_the_published_error_for_a_gaussian(width, error):
    """Max, "Quantizing for minimum distortion", table I."""
    samples = np.random.default_rng(0).standard_normal(100_000, np.float32)
    squared = (samples[:, None] - lloyd_levels(samples, width)) ** 2
    assert squared.min(axis=1).mean() == pytest.approx(error, rel=0.03)


def test_bits_go_to_the_largest_error_left():
    assert allocate(np.array([40.0, 10.0, 1.0, 0.1]), 7).tolist() == [4, 2, 1, 0]
    assert allocate(np.array([1e9, 1.0]), 99).tolist() == [8, 8]


def test_a_klt_spends_its_bits_and_gains_by_alignment_and_by_more():
    plain, aligned, longer = (classical.fit_klt(TRAIN, *each) for each in ((40, False), (40,), (80,)))
    assert aligned.bits == sum(np.log2(len(levels)) for levels in aligned.levels) == 40
    scores = [classical.score(codec, TEST).sgcs for codec in (plain, aligned, longer)]
    assert 0.8 < scores[0] < scores[1] < scores[2]


def test_few_taps_lose_nothing_on_a_wide_smooth_channel(monkeypatch):
    full = classical.score(classical.fit_klt(TRAIN, 60), TEST).sgcs
    monkeypatch.setattr(classical.klt, "_FEWEST_VALUES", 100)
    codec = classical.fit_klt(TRAIN, 60)
    assert codec.taps.shape == (64, 16)
    assert classical.score(codec, TEST).sgcs == pytest.approx(full, abs=0.002)


def test_quadrants_are_chosen_for_a_card_that_turns_its_antennas():
    turns = 1j ** np.random.default_rng(0).integers(4, size=(600, 1, 3, 1))
    v = standard_form(turns * (TRAIN[:1] + random_csi((600, 64, 3, 1)) / 3000))
    codec = classical.best_codec(v[:500], v[500:], 6)
    assert (codec.quadrants, codec.bits) == (True, 6)
    assert classical.score(codec, v).sgcs > 0.999


def test_few_tones_interpolate_within_the_budget():
    codec = classical.few_tones(VALIDATION, 100)
    assert codec.bits <= 100 and len(codec.sent) > 2
    assert classical.score(codec, TEST).sgcs > 0.97
    assert classical.few_tones(VALIDATION, 4).bits == 12  # one tone is the least


def test_the_standard_report_has_the_standards_size():
    assert classical.standard_report((250, 4, 2)).bits == 12_500
    assert classical.grouped((28, 3, 1), angles.MULTI_USER[0], 1).bits == 672
    assert classical.grouped((28, 3, 1), angles.MULTI_USER[0], 8).sent == (4, 12, 20, 27)


def test_the_baseline_is_the_best_within_the_bits():
    found = classical.baselines(TRAIN, VALIDATION, TEST, 60)
    rivals = classical.fit_klt(TRAIN, 60, aligned=False), classical.few_tones(VALIDATION, 60)
    assert found.best.bits <= 60 and found.best.name.startswith("aligned KLT")
    assert max(classical.score(codec, TEST).sgcs for codec in rivals) < found.best.sgcs < found.standard.sgcs
    assert found.best.sum_rate < found.standard.sum_rate


def test_angles_win_where_too_few_frames_teach_a_klt_anything():
    assert classical.best_codec(TRAIN[:2], VALIDATION, 100).name.startswith("802.11 angles")
