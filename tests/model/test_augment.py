"""Made-up channels, and pools of them."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from fpnet.model.compact.losses import NO_ZONE
from fpnet.model.compact.network import Compact
from fpnet.model.compact.pool import Kind, pool
from fpnet.model.fixed.svd import svd
from fpnet.model.lanes import from_lanes
from fpnet.model.layers import Layers
from fpnet.model.training import augment
from fpnet.model.training.augment import blended, drifted, foreign, reflected, spliced, warped
from fpnet.wifi.bfm import sgcs
from tests.model.support import channels, compact_spec


def made(change, bfm, streams=1):
    return augment.to_bfm(change(augment.to_columns(bfm, streams)))


def likeness(a, b, streams=1):
    return sgcs(from_lanes(a.numpy(), streams), from_lanes(b.numpy(), streams))


@pytest.mark.parametrize(("antennas", "streams"), [(2, 1), (2, 2), (4, 2)])
def test_made_up_channels_are_valid_bfms(antennas, streams):
    bfm = channels(50, antennas, streams).bfm
    for change in partial(drifted, echo=0.3, phase=0.2), foreign, spliced, blended, warped, reflected:
        v = from_lanes(made(change, bfm, streams).numpy(), streams)
        assert len(v) == 50
        assert np.abs(v.conj().swapaxes(2, 3) @ v - np.eye(streams)).max() < 1e-3
        np.testing.assert_allclose(v[:, :, -1], np.abs(v[:, :, -1]), atol=1e-5)


def test_drifted_channels_stay_near_and_foreign_ones_do_not():
    bfm = channels(200).bfm
    assert 0.9 < likeness(bfm, made(partial(drifted, echo=0.15, phase=0.1), bfm)) < 0.999
    assert likeness(bfm, made(foreign, bfm)) < 0.5


def test_a_warp_slides_a_fade_along_the_band():
    bfm = torch.tensor([0.6, 0, 0.8, 0]).repeat(2000, 100, 1)
    bfm[:, 49:52] = torch.tensor([0.0, 0, 1, 0])
    fade = made(warped, bfm)[..., :2].norm(dim=2).argmin(1).float()
    assert (fade.mean().item(), fade.std().item()) == pytest.approx((50, 14), abs=1.5)


@pytest.mark.parametrize("change", [spliced, blended])
def test_spliced_and_blended_channels_are_like_neither_parent(change):
    bfm = channels(200).bfm
    for parent in bfm, bfm.roll(1, 0):
        assert 0.3 < likeness(parent, made(change, bfm)) < 0.9


def test_csi_keeps_its_bfm_on_the_way_through_columns():
    examples = channels(40, 4, 2, csi=True)
    again = svd(augment.to_csi(augment.csi_to_columns(examples.csi, 2)), 2, 2)
    assert likeness(examples.bfm, again, 2) > 0.999


def test_a_pool_labels_each_kind_and_favours_rare_zones():
    examples = replace(channels(100), zone=(torch.arange(100) == 0).long())
    mix = Kind(0.5), Kind(0.3, (0.4, 0.3), normal=False), Kind(0.2, change=foreign, zoned=False, normal=False)
    frames, zone, normal = pool(Compact(compact_spec(), Layers()), examples, mix, 4000, lambda bfm, _: bfm)
    shares = [mask.float().mean().item() for mask in (normal, zone == NO_ZONE, zone[normal] == 1)]
    assert shares == pytest.approx([0.5, 0.2, 1 / (1 + 99**0.5)], abs=0.02)
    assert (frames[normal & (zone == 1)] - examples.bfm[0]).abs().max() < 1e-5
