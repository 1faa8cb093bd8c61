"""Whole trainings of both presets, and saving their result."""

import json
from copy import deepcopy

import numpy as np
import pytest
import torch

from fpnet.base.errors import FpnetError
from fpnet.model.choices import PRESET_NAMES, NetworkChoices, PartChoices
from fpnet.model.compact import recipe as compact_recipe
from fpnet.model.layers import Weighted
from fpnet.model.network import Examples
from fpnet.model.paper import adapt as paper_adapt
from fpnet.model.paper import adblock
from fpnet.model.paper import recipe as paper_recipe
from fpnet.model.spec import Spec, read_spec
from fpnet.model.training.trainer import Trainer, evaluate
from fpnet.quant.training import adapt, design, load, randomise, save, train, untrained
from tests.model.support import ZONES, channels, shorten


@pytest.fixture(autouse=True)
def short(monkeypatch):
    for recipe in compact_recipe, paper_recipe, paper_adapt, adblock:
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


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"tones": -1}, "spec.json: damaged.*tones"), ({"zones": 5}, "weights.npz: damaged")],
)
def test_a_damaged_spec_is_named(tmp_path, change, cause):
    save(untrained(design(Spec("compact", 16, 3, 1, ZONES, 40), channels(40))), tmp_path)
    path = tmp_path / "spec.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(FpnetError, match=cause):
        load(tmp_path)


@pytest.mark.parametrize("preset", PRESET_NAMES)
def test_a_chosen_network_is_rebuilt_from_its_spec(tmp_path, preset):
    choices = NetworkChoices(PartChoices(weight_bits=5), PartChoices((7, 3), 4, 6))
    spec = design(Spec(preset, 16, 3, 1, ZONES, 40), channels(40), choices)
    save(
        train(spec, Trainer(channels(40), channels(40), 0, "default", tmp_path / "checkpoints"))[1], tmp_path
    )
    layers = {name: x for name, x in load(tmp_path).named_modules() if isinstance(x, Weighted)}
    decoder = [layer for name, layer in layers.items() if name.startswith("decoder")]
    assert {layer.weights.bits for name, layer in layers.items() if name.startswith("encoder")} == {5}
    assert {(layer.weights.bits, layer.sources[0].bits) for layer in decoder[1:]} == {(4, 6)}
    assert {7, 3} <= {len(layer.op.weight) for layer in decoder}
    assert read_spec(tmp_path).architecture == spec.architecture


@pytest.mark.parametrize("preset", PRESET_NAMES)
@pytest.mark.parametrize("freeze_encoder", [True, False])
def test_adapting_keeps_the_formats_and_no_spare_zone_wins(tmp_path, preset, freeze_encoder):
    _, network = trained(preset, channels(40), tmp_path / "first")
    before, later = deepcopy(network), channels(40, places=range(5, 7))
    adapt(network, Trainer(later, later, 0, "default", tmp_path / "second"), freeze_encoder)
    save(network, tmp_path)
    assert read_spec(tmp_path) == before.spec
    assert not torch.equal(network.logit_layer.op.weight, before.logit_layer.op.weight)
    if freeze_encoder:
        torch.testing.assert_close(network.encoder.state_dict(), before.encoder.state_dict(), rtol=0, atol=0)
    any_code = network.code(torch.randn(500, len(network.code_bits)) * 2)
    assert network.locate(any_code).argmax(1).max() < 2


@pytest.mark.parametrize("preset", PRESET_NAMES)
def test_adapting_learns_another_room(tmp_path, monkeypatch, preset):
    _, network = trained(preset, channels(40), tmp_path / "first")
    shorten(monkeypatch, compact_recipe, steps=100, batch=32)
    shorten(monkeypatch, paper_adapt, steps=1, batch=8, JOINT=25, HEAD=100)
    later = channels(200, places=range(5, 5 + ZONES))
    before = evaluate(network, later)
    adapt(network, Trainer(later, later, 0, "default", tmp_path / "second"), freeze_encoder=False)
    after = evaluate(network, later)
    assert after["sgcs"] > before["sgcs"] + 0.05
    assert after["accuracy"] > 0.95 > before["accuracy"]


def test_adapting_refuses_more_zones_than_were_built(tmp_path):
    network, later = untrained(Spec("paper", 16, 3, 1, ZONES, 40)), channels(40, places=range(5))
    with pytest.raises(FpnetError, match="5 zones, but the model was built for 4"):
        adapt(network, Trainer(later, later, 0, "default", tmp_path), freeze_encoder=False)


def test_random_weights_reach_the_limits_of_their_formats():
    network = untrained(design(Spec("compact", 16, 3, 1, ZONES, 40), channels(40)))
    randomise(network, seed=1)
    for layer in (x for x in network.modules() if isinstance(x, Weighted)):
        sums, limit = (layer.op.weight / layer.weights.scale).sum(1), 127 * layer.op.in_features
        assert (sums.min(), sums.max()) == (-limit, limit)
        biases, half = layer.op.bias / layer.scale, 2 ** (layer.bias_bits - 1)
        assert (biases.min(), biases.max()) == (-half, half - 1)
