from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from fpnet.base.errors import FpnetError
from fpnet.base.files import read_json, write_json
from fpnet.bench.peers import finn_folding as peers_finn_folding
from fpnet.bench.peers import finn_rtl as peers_finn_rtl
from fpnet.bench.peers import finn_timing as peers_finn_timing
from fpnet.bench.peers import measure as peers
from fpnet.bench.peers import sim as peers_sim
from fpnet.bench.peers import trace as peers_trace
from fpnet.bench.peers.finn_nodes import thresholds
from fpnet.bench.peers.finn_patches import patched
from fpnet.bench.peers.finn_timing import Fold
from fpnet.bench.peers.parts import Activation, Layer, Part, Range
from fpnet.flow.run.folder import RECORD, Run
from fpnet.flow.settings import Settings
from fpnet.hw.boards import board
from fpnet.model.layers import Layers
from fpnet.model.network import Spec
from fpnet.model.presets import PRESETS
from fpnet.quant import training
from fpnet.quant.calibrate import quantise

BYTE, PORT, HIDDEN = Range(-128, 127), Range(-127, 127), Range(0, 255)
BOARD = board("zcu102")


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


def layer(name, source, shape, activation, **more):
    chance = np.random.default_rng(shape)
    weights, bias = chance.integers(-127, 128, shape), chance.integers(-999, 999, shape[0])
    return Layer(name, source, weights, bias, activation, **more)


def frames(count, values):
    return np.random.default_rng(0).integers(-127, 128, (count, values))


def dense_part():
    layers = [
        layer("a", PORT, (4, 6), Activation(6, HIDDEN)),
        layer("b", HIDDEN, (4, 4), Activation(7, PORT)),
    ]
    return Part("dense", layers, 2, 2, frames(200, 6))


def residual_part():
    leaky, shape = Activation(8, BYTE, 1 / 8), {"image": (4, 3), "kernel": (3, 3)}
    layers = [
        layer("a", PORT, (24, 2), Activation(7, BYTE)),
        layer("b", BYTE, (3, 18), leaky, opens_block=True, **shape),
        layer("c", BYTE, (2, 27), leaky, closes_block=True, **shape),
    ]
    return Part("residual", layers, 2, 6, frames(4, 2))


def untrained(preset, **options):
    torch.manual_seed(0)
    network = PRESETS[preset].build(Spec(preset, 4, 2, 1, 3, 22, options), Layers())
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    return quantise(network, torch.rand(64, 4, 4) * 2 - 1)


def test_finn_gives_our_values_in_the_modelled_cycles(cache, monkeypatch):
    part = dense_part()
    figures = peers.measure_finn(part, BOARD, cache)
    assert (figures["frames"], figures["mismatches"]) == (200, 0)
    assert figures["cycles"] == figures["modelled_cycles"]
    assert [fold["requant"] for fold in figures["folding"].values()] == [True, False]
    assert (part.outputs(ties_up=["a"]) != part.outputs()).any(), "the frames must meet a tie"

    monkeypatch.delattr(peers_finn_rtl, "generate")
    assert peers.measure_finn(dense_part(), BOARD, cache) == figures
    with pytest.raises(AttributeError, match="generate"):
        peers.measure_finn(replace(part, layers=part.layers[:1]), BOARD, cache)


@pytest.mark.parametrize(
    "rewrite", [lambda part: part, pytest.param(peers_trace.with_columns_folded, marks=pytest.mark.regress)]
)
def test_finn_runs_a_residual_block(rewrite, tmp_path):
    part = rewrite(residual_part())
    built = peers_finn_rtl.generate(part, [Fold(2, 1), Fold(3, 2), Fold(1, 9)], BOARD, tmp_path)
    np.testing.assert_array_equal(built.expected, residual_part().outputs())
    built.expected[1, 5] += 1
    assert peers_sim.simulate(part, built) == {"cycles": built.cycles, "frames": 4, "mismatches": 1}


@pytest.mark.parametrize("budget", [3, 7, 20, 1000])
def test_the_search_finds_the_best_folding(budget):
    layers = [
        layer("a", PORT, (6, 8), Activation(6, HIDDEN)),
        layer("b", HIDDEN, (4, 6), Activation(7, HIDDEN)),
        layer("c", HIDDEN, (3, 4), None),
    ]
    part = Part("chain", layers, 4, None, frames(1, 8))

    def cost(folds):
        dsps = sum(map(peers_finn_timing.dsps, layers, folds))
        return (peers_finn_timing.latency(part, folds), dsps) if dsps <= budget else (np.inf, dsps)

    best = min(map(cost, product(*map(peers_finn_folding.options, layers))))
    assert cost(peers_finn_folding.search(part, budget)) == best


def test_too_few_dsps_are_refused():
    with pytest.raises(FpnetError, match="a DSP for each"):
        peers_finn_folding.search(dense_part(), 1)


@pytest.mark.parametrize(
    "activation", [Activation(3, BYTE, 1 / 8), Activation(2, HIDDEN), Activation(0, PORT)]
)
def test_thresholds_count_to_the_activation(activation):
    sums, bias = np.arange(-9000, 1000), np.array([0, 37, -500])
    table = thresholds(activation, bias, Range(-9000, 1000))
    counted = (sums[:, None, None] >= table).sum(2) + activation.range.low
    np.testing.assert_array_equal(counted, activation(sums[:, None] + bias))


def test_another_finn_is_refused(tmp_path):
    (tmp_path / "fifo.sv").write_text("module fifo; endmodule")
    with pytest.raises(FpnetError, match="needs finn-plus"):
        patched(tmp_path / "fifo.sv")


def test_alkaid_gives_our_values_within_six_levels(cache):
    pytest.importorskip("alkaid")
    figures = peers.measure_alkaid(dense_part(), BOARD, cache)
    assert (figures["frames"], figures["mismatches"]) == (200, 0)
    assert figures["cycles"] == 3 + figures["stages"] + 2 - 1
    assert 4 <= figures["logic_levels"] <= 6
    assert figures["lut"] > 100 and figures["dsp"] == 0 and figures["fits"]

    result = {"preset": "compact", "quadrant_step": False, "target": "zcu102", "most_levels": 3}
    parts = {"dense": {"ours": {}, "finn": {}, "alkaid": figures}}
    text = " ".join(peers.render(result | {"versions": {}, "no_alkaid": None, "parts": parts}).split())
    assert f"alkaid {figures['cycles']} {figures['lut']:,}" in text
    assert "could not be pipelined to 3 levels" in text


def test_our_decoder_counts_its_shared_block():
    sizes = {"decoder": 1, "block": 20, "head": 300}
    networks = {name: dict.fromkeys(("lut", "ff", "dsp", "bram36"), size) for name, size in sizes.items()}
    report = {"resources": {"ap": {"networks": networks, "logic_levels": 5}}}
    assert [peers.ours(report, part)["dsp"] for part in ("decoder", "head")] == [21, 300]


def test_the_papers_parts_are_read_off_the_network():
    bfm = frames(5, 16).reshape(5, 4, 4).astype(np.int8)
    encoder, decoder, head = peers_trace.parts(untrained("paper"), bfm)
    np.testing.assert_array_equal(encoder.outputs(), decoder.frames)
    assert [(part.lanes_in, part.lanes_out) for part in (encoder, decoder, head)] == [
        (4, 4),
        (4, 4),
        (4, None),
    ]
    assert [each.activation.slope for each in encoder.layers] == [1 / 8, 1]
    assert [i for i, each in enumerate(decoder.layers) if each.opens_block] == [1, 5, 9, 13]
    assert [i for i, each in enumerate(decoder.layers) if each.closes_block] == [4, 8, 12, 16]
    assert head.layers[0].activation is None


def test_a_run_is_compared_without_alkaid(tmp_path, monkeypatch):
    with pytest.raises(FpnetError, match="not a run folder"):
        peers.compare(tmp_path)
    Run(tmp_path, Settings()).save()
    with pytest.raises(FpnetError, match="no trained model"):
        peers.compare(tmp_path)

    (train := tmp_path / "train").mkdir()
    training.save(untrained("compact", value_bits=4, turned=1), train)
    np.savez(train / "frames.npz", test=np.exp(1j * frames(9, 8).reshape(9, 4, 2, 1)) / 2)
    write_json(train / RECORD, {"inputs": {}, "sources": "", "tools": {}, "report": {}, "failure": None})
    timeline = {"ap": {"head_dense0": [0, 5], "head_dense1": [6, 20], "head_largest": [21, 25]}}
    latency = {"sta_cycles": 11, "decoder_cycles": 17, "timeline": timeline}
    write_json(tmp_path / "report.json", {"latency": latency})
    monkeypatch.setattr(peers.util, "find_spec", lambda name: None)
    monkeypatch.setattr(peers, "measure_finn", lambda part, *_: {"cycles": 1000 + len(part.layers)})

    result = peers.compare(tmp_path)
    assert read_json(tmp_path / "peers/peers.json") == result
    assert [row["ours"] for row in result["parts"].values()] == [{"cycles": n} for n in (11, 17, 21)]
    text = " ".join(peers.render(result).split())
    assert "encoder fpnet 11 - - - - - - stock FINN 1,001" in text
    assert "pip install alkaid" in text and "no quadrant step" in text and "fpnet synth" in text
