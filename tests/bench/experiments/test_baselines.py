from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from fpnet.bench.experiments import classical, fingerprints, scoring, training
from fpnet.bench.experiments.data import NO_ZONE, hold_out, split_data
from fpnet.bench.experiments.latency import multiplies
from fpnet.bench.experiments.networks import Attended, build, pack
from fpnet.bench.experiments.schedules import SCHEDULES, Budget
from fpnet.bench.experiments.scores import Scores
from fpnet.bench.experiments.throughput import fitted_evm_db
from fpnet.model.paper import recipe as paper_recipe
from fpnet.wifi.angles import MULTI_USER, SINGLE_USER
from fpnet.wifi.bfm import sgcs, standard_form
from fpnet.wifi.office import simulate_office

TINY = Budget("quick", without_blocks=0.2, with_blocks=0.1)


def fidelity(codec, data):
    return sgcs(data.test.v, codec.reconstruct(data.test.v))


def with_bfms(data, change):
    parts = {name: getattr(data, name) for name in ("train", "validation", "test")}
    return replace(data, **{name: replace(frames, v=change(frames.v)) for name, frames in parts.items()})


def weights(model, part):
    return np.concatenate([x.ravel() for name, x in model.weights.items() if name.startswith(part)])


@pytest.mark.parametrize(
    ("codebook", "grouping", "bits"),
    [(MULTI_USER[0], 1, 672), (MULTI_USER[1], 1, 896), (MULTI_USER[0], 2, 336), (SINGLE_USER[0], 4, 84)],
)
def test_the_standard_spends_its_bits(office, codebook, grouping, bits):
    codec = classical.grouped(office, codebook, grouping)
    assert codec.bits == bits
    assert fidelity(codec, office) > (0.999 if grouping == 1 else 0.95)


@pytest.mark.parametrize("fit", [partial(classical.klt, aligned=True), classical.few_tones])
def test_classical_codecs_keep_their_budget_and_gain_from_more(office, fit):
    office = replace(office, validation=office.train, test=office.train)  # the other parts are tiny
    small, large = fit(office, 60), fit(office, 100)
    assert small.bits <= 60 < large.bits <= 100
    assert 0.9 < fidelity(small, office) < fidelity(large, office)


def test_the_klt_takes_the_quadrant_step_where_it_pays(office):
    rng = np.random.default_rng(0)

    def turned(v):
        quadrant = rng.integers(4, size=(len(v), 1, 3, 1)) * np.array([1, 1, 0])[:, None]
        return standard_form(v * 1j**quadrant)

    assert classical.klt(with_bfms(office, turned), 60, aligned=False).quadrants


def test_fpnet_trains_exactly_as_the_paper_preset(office):
    with training.trainer_for(office, TINY) as trainer:
        network = build(training.spec_for("paper", office, 100))
        paper_recipe.train(network, trainer)
    ours = training.detector(training.fpnet(office, 100, paper_recipe.ALPHA, TINY), office, TINY, decoys=True)
    np.testing.assert_array_equal(weights(ours, ""), weights(pack(network), ""))


def test_alpha_acts_as_in_the_recipes_loss(office, monkeypatch):
    """Powers of two apart, so that only Adam's epsilon tells the two ways apart."""
    low, usual = (weights(training.fpnet(office, 100, alpha, TINY), "head") for alpha in (70 / 64, 70))
    monkeypatch.setattr(paper_recipe, "ALPHA", 70 / 64)
    direct = weights(training.fpnet(office, 100, 70, TINY), "head")
    assert np.abs(low - direct).max() < np.abs(usual - direct).max() / 10


def test_a_frame_without_a_zone_trains_no_head():
    logits = torch.randn(2, 4, requires_grad=True)
    paper_recipe.cross_entropy(logits, torch.tensor([1, NO_ZONE])).backward()
    assert logits.grad[0].any() and not logits.grad[1].any()


def test_the_autoencoders_get_as_many_steps_as_fpnet(office):
    with training.trainer_for(office, SCHEDULES["short"].budget) as trainer:
        phases = paper_recipe.POSITIONING, paper_recipe.JOINT_LINEAR, paper_recipe.JOINT
        first, linear, blocks = (trainer.plan(phase)[0] for phase in phases)
        assert trainer.plan(training._CODEC_LINEAR)[0] == first + linear
        assert trainer.plan(training._CODEC)[0] == blocks


def test_efnet_trains_its_attention(office):
    network = build(training.spec_for("EFNet", office, 100))
    gates = [name for name, module in network.named_modules() if isinstance(module, Attended)]
    model = training.autoencoder("EFNet", office, 100, TINY)
    assert len(gates) == 5
    assert all(weights(model, f"{gate}.excite").any() for gate in gates)


def test_lenet_and_the_classifiers_learn_the_zones(office):
    assert scoring.lenet(None, office, "quick").accuracy > 0.9
    for name in fingerprints.CLASSIFIERS:
        result = fingerprints.classifier(name, office, 100, 200)
        assert result.accuracy > 0.9 and result.frames == 200


def test_every_fifth_zone_is_held_out():
    data = split_data(simulate_office(zones=10, frames_per_zone=20)[0], "random")
    inside, outside = hold_out(data)
    assert outside.zones == (data.zones[4], data.zones[9]) and len(inside.zones) == 8
    np.testing.assert_array_equal(inside.train.v[inside.train.zone == 4], data.train.v[data.train.zone == 5])
    np.testing.assert_array_equal(outside.test.v, data.test.v[data.test.zone % 5 == 4])


def test_multiplies_are_those_of_table_ii(office):
    network = build(training.spec_for("paper", office, 100)).eval()
    sta, code = multiplies(network, network.encode, torch.zeros(1, 28, 6))
    assert sta == 84 * 36 + 168 * 20
    assert multiplies(network, network.decode, code)[0] == 20 * 168 + 84 * (4 * 25 * 720 + 36)


def test_the_cross_check_passes_through_the_papers_points():
    assert fitted_evm_db(0.9982) == pytest.approx(-20.61, abs=0.4)
    assert fitted_evm_db(0.9585) == pytest.approx(-16.28, abs=0.4)


def test_the_best_f1_is_the_best_of_all_thresholds():
    rng = np.random.default_rng(0)
    scores = Scores(rng.integers(0, 60, 300), rng.integers(40, 100, 50))
    assert scores.rates(scores.best_f1_threshold())["f1"] == max(
        scores.rates(t)["f1"] for t in range(-1, 100)
    )
    assert Scores(np.array([1, 2, 5]), np.array([2, 6])).rates(2) == {"tpr": 1 / 2, "fpr": 1 / 3, "f1": 1 / 2}
