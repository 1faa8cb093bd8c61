"""How compact trains: what it reads from the data, its made-up channels, its loss and its optimiser."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy, pad

from fpnet.model.compact import recipe as compact_recipe
from fpnet.model.compact.code import options
from fpnet.model.compact.network import Compact
from fpnet.model.compact.pool import NO_ZONE, Kind, pool
from fpnet.model.fixed.quadrants import turn
from fpnet.model.lanes import from_lanes, to_lanes
from fpnet.model.layers import Layers
from fpnet.model.metrics import alarm_threshold, sgcs
from fpnet.model.network import Spec
from fpnet.model.training.augment import blended, drifted, foreign, spliced, warped
from fpnet.model.training.muon import Muon, orthogonalise
from fpnet.model.training.trainer import Trainer, evaluate
from fpnet.quant.training import train
from tests.model.support import ZONES, channels, shorten


def with_jumps(examples, entries):
    return replace(examples, bfm=turn(examples.bfm, torch.randint(4, (len(examples), entries))))


def spec(antennas=3, streams=1, bits=100):
    return Spec("compact", 16, antennas, streams, ZONES, bits)


def test_quadrant_step_is_taken_only_for_data_with_jumps():
    assert options(spec(), channels(200))["turned"] == 0
    assert options(spec(), with_jumps(channels(200), 2))["turned"] == 2


def test_quadrant_step_is_dropped_when_it_would_eat_the_budget():
    examples = with_jumps(channels(200, 8, 2), 14)
    assert options(spec(8, 2, bits=40), examples)["turned"] == 0
    assert options(spec(8, 2, bits=200), examples)["turned"] == 14


def test_more_bits_buy_wider_values():
    narrow, wide = (options(spec(bits=bits), channels(200))["value_bits"] for bits in (40, 400))
    assert narrow < wide


@pytest.mark.parametrize(("antennas", "streams"), [(2, 1), (2, 2), (4, 2)])
def test_made_up_channels_are_valid_bfms(antennas, streams):
    bfm = channels(50, antennas, streams).bfm
    moved = [move(bfm, streams) for move in (foreign, spliced, blended, warped)]
    for made in drifted(bfm, streams, 0.3, 0.2), *moved:
        v = from_lanes(made.numpy(), streams)
        assert np.abs(v.conj().swapaxes(2, 3) @ v - np.eye(streams)).max() < 1e-3
        np.testing.assert_allclose(v[:, :, -1], np.abs(v[:, :, -1]), atol=1e-5)


def test_drifted_channels_stay_near_and_foreign_ones_do_not():
    bfm = channels(200).bfm
    v, near, far = (from_lanes(x.numpy(), 1) for x in (bfm, drifted(bfm, 1, 0.15, 0.1), foreign(bfm, 1)))
    assert 0.9 < sgcs(v, near) < 0.999
    assert sgcs(v, far) < 0.5


def test_a_warp_slides_a_fade_along_the_band():
    bfm = torch.tensor([0.6, 0, 0.8, 0]).repeat(2000, 100, 1)
    bfm[:, 49:52] = torch.tensor([0.0, 0, 1, 0])
    fade = warped(bfm, 1)[..., :2].norm(dim=2).argmin(1).float()
    assert (fade.mean().item(), fade.std().item()) == pytest.approx((50, 14), abs=1.5)


def test_spliced_and_blended_channels_are_like_neither_parent():
    bfm = channels(200).bfm
    for made in spliced(bfm, 1), blended(bfm, 1):
        for parent in bfm, bfm.roll(1, 0):
            assert 0.3 < sgcs(from_lanes(parent.numpy(), 1), from_lanes(made.numpy(), 1)) < 0.9


def test_a_pool_labels_each_kind_and_favours_rare_zones():
    examples = replace(channels(100), zone=(torch.arange(100) == 0).long())
    network = Compact(replace(spec(), options={"turned": 0, "value_bits": 4}), Layers())
    mix = Kind(0.5), Kind(0.3, (0.4, 0.3), normal=False), Kind(0.2, change=foreign, zoned=False, normal=False)
    frames, zone, normal = pool(network, examples, mix, 4000)
    shares = [mask.float().mean().item() for mask in (normal, zone == NO_ZONE, zone[normal] == 1)]
    assert shares == pytest.approx([0.5, 0.2, 1 / (1 + 99**0.5)], abs=0.02)
    assert (frames[normal & (zone == 1)] == examples.bfm[0]).all()


def test_head_loss_is_cross_entropy_with_a_class_for_anomalies():
    logits, zone = torch.randn(50, ZONES), torch.randint(NO_ZONE, ZONES, (50,))
    expected = cross_entropy(pad(logits, (0, 1)), zone % (ZONES + 1))
    torch.testing.assert_close(compact_recipe.head_loss(logits, zone, zone != NO_ZONE), expected)


def test_an_anomalous_frame_with_a_zone_lowers_the_logits_but_keeps_its_own_on_top():
    logits = torch.zeros(1, ZONES, requires_grad=True)
    compact_recipe.head_loss(logits, torch.tensor([2]), torch.tensor([False])).backward()
    assert logits.grad.sum() > 0
    assert logits.grad.argmin() == 2


def test_loss_is_one_less_sgcs_whatever_the_phase():
    bfm = channels(20, 4, 2).bfm
    v, estimate = (from_lanes(x.numpy(), 2) for x in (bfm, drifted(bfm, 2, 0.5, 0.3)))
    loss = compact_recipe.beam_loss(torch.from_numpy(to_lanes(estimate * np.exp(1j))), bfm, 2)
    assert loss.item() == pytest.approx(1 - sgcs(v, estimate), abs=1e-5)


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_orthogonalise_evens_out_singular_values(shape):
    singular = torch.linalg.svdvals(orthogonalise(torch.randn(shape) * torch.logspace(0, -1.5, shape[1])))
    assert 0.6 < singular.min() <= singular.max() < 1.3


@pytest.mark.parametrize("scale", [1e-3, 10])
def test_muon_moves_a_matrix_in_proportion_to_its_size(scale):
    first = scale * torch.randn(8, 40)
    weight = torch.nn.Parameter(first.clone())
    weight.grad = torch.randn(8, 40)
    optimiser = Muon([weight])
    optimiser.param_groups[0]["lr"] = 0.01
    optimiser.step()
    assert ((weight - first).norm() / first.norm()).item() == pytest.approx(0.01, rel=0.3)
    assert ((weight - first) * weight.grad).sum() < 0


def test_training_learns_all_three_jobs_and_resumes_to_the_same_weights(tmp_path, monkeypatch):
    shorten(monkeypatch, compact_recipe, steps=5, batch=64, CODEC=200, HEAD=200)
    training, validation = (with_jumps(channels(400, seed=seed), 2) for seed in (0, 1))
    network, resumed = (train(spec(), Trainer(training, validation, 0, "default", tmp_path))[1] for _ in "ab")

    quality = evaluate(network, validation)
    assert quality["sgcs"] > 0.97
    assert quality["accuracy"] > 0.99
    normal, outside = (
        network(x.bfm)[3].detach().numpy() for x in (validation, channels(200, places=range(9, 29)))
    )
    assert np.mean(outside > alarm_threshold(normal)) > 0.9
    torch.testing.assert_close(resumed.state_dict(), network.state_dict(), rtol=0, atol=0)
