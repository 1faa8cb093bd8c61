"""Whole trainings of both presets, and saving their result."""

from copy import deepcopy

import numpy as np
import pytest
import torch

from fpnet.base.errors import FpnetError
from fpnet.model.choices import PRESET_NAMES
from fpnet.model.compact import recipe as compact_recipe
from fpnet.model.network import Examples, Spec
from fpnet.model.paper import recipe as paper_recipe
from fpnet.model.training.trainer import Trainer, evaluate
from fpnet.quant.training import load, save, train
from tests.model.support import ZONES, channels, shorten


@pytest.fixture(autouse=True)
def short(monkeypatch):
    for recipe in compact_recipe, paper_recipe:
        shorten(monkeypatch, recipe, steps=2, batch=8)


def trained(preset, examples, folder, antennas=3, streams=1, zones=ZONES, bits=100):
    spec = Spec(preset, examples.bfm.shape[1], antennas, streams, zones, bits)
    return train(spec, Trainer(examples, examples, 0, "default", folder))


def test_paper_learns_and_quantisation_costs_little(tmp_path, monkeypatch):
    shorten(monkeypatch, paper_recipe, steps=2, batch=16, POSITIONING=50, JOINT_LINEAR=400)
    unquantised, quantised = (
        evaluate(network, channels(200, seed=1)) for network in trained("paper", channels(400), tmp_path)
    )
    assert quantised["sgcs"] > max(0.95, unquantised["sgcs"] - 0.003)
    assert quantised["accuracy"] > 0.99


@pytest.mark.parametrize("preset", PRESET_NAMES)
def test_a_loaded_network_equals_the_saved_one(tmp_path, preset):
    examples = channels(40)
    _, network = trained(preset, examples, tmp_path / "checkpoints")
    save(network, tmp_path)
    loaded = load(tmp_path)
    assert loaded.spec == network.spec
    torch.testing.assert_close(loaded(examples.bfm), network(examples.bfm), rtol=0, atol=0)


def test_loading_refuses_pickled_arrays(tmp_path):
    save(trained("compact", channels(40), tmp_path / "checkpoints")[1], tmp_path)
    np.savez(tmp_path / "weights.npz", **{"encoder.op.weight": np.array([print], object)})
    with pytest.raises(FpnetError, match="allow_pickle"):
        load(tmp_path)


@pytest.mark.parametrize("preset", PRESET_NAMES)
@pytest.mark.parametrize(
    ("tones", "antennas", "streams", "zones", "bits"),
    [(16, 2, 1, 2, 400), (16, 8, 2, 256, 40), (512, 2, 2, 2, 40)],
)
def test_extreme_shapes_train(tmp_path, preset, tones, antennas, streams, zones, bits):
    """Every zone but the first has a single frame."""
    zone = torch.arange(-20, zones).clamp(min=0)
    examples = Examples(channels(len(zone), antennas, streams, tones=tones).bfm, zone, zone)
    _, network = trained(preset, examples, tmp_path, antennas, streams, zones, bits)
    _, decoded, logits, score = network(examples.bfm[:4])
    assert bits - 8 < sum(network.code_bits) <= bits
    assert (decoded.shape, logits.shape) == (examples.bfm[:4].shape, (4, zones))
    assert ((score >= 0) & (score < 2**32) & (score == score.round())).all()


@pytest.mark.parametrize("freeze_encoder", [True, False])
def test_adapting_changes_the_encoder_only_if_allowed(tmp_path, freeze_encoder):
    _, network = trained("compact", channels(40), tmp_path / "first")
    before, later = deepcopy(network), channels(40, places=range(5, 5 + ZONES))
    compact_recipe.adapt(network, Trainer(later, later, 0, "default", tmp_path / "second"), freeze_encoder)
    assert torch.equal(network.encoder.op.weight, before.encoder.op.weight) == freeze_encoder
    for chain, earlier in (network.decoder, before.decoder), (network.head, before.head):
        assert not torch.equal(chain.last.op.weight, earlier.last.op.weight)
