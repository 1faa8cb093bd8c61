"""How compact is designed from the data, and how it trains."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from fpnet.model.choices import NetworkChoices, PartChoices
from fpnet.model.compact import recipe
from fpnet.model.compact.network import Compact
from fpnet.model.compact.start import start_from_klt
from fpnet.model.fixed.quadrants import rotate
from fpnet.model.layers import Layers
from fpnet.model.metrics import alarm_threshold
from fpnet.model.network import Examples
from fpnet.model.spec import Spec
from fpnet.model.training import trainer as trainer_module
from fpnet.model.training.trainer import Trainer, codec_sgcs, evaluate
from fpnet.quant.training import design, train
from fpnet.wifi import classical
from fpnet.wifi.bfm import sgcs
from fpnet.wifi.channel_models import simulate_channel
from tests.model.support import ZONES, channels, shorten


def with_jumps(examples, entries):
    return replace(examples, bfm=rotate(examples.bfm, torch.randint(-2, 2, (len(examples), entries))))


def spec(antennas=3, streams=1, bits=100):
    return Spec("compact", 16, antennas, streams, ZONES, bits)


def anywhere(shape, frames):
    """Training and validation frames of a channel model: as BFMs, and as examples."""
    parts = np.split(simulate_channel("wide", shape, frames=frames + 300).v, [frames])
    return parts, [Examples.of(v, *np.zeros((2, len(v)), int)) for v in parts]


def test_quadrant_step_is_taken_only_for_data_with_jumps():
    assert design(spec(), channels(200)).architecture.turned == 0
    assert design(spec(), with_jumps(channels(200), 2)).architecture.turned == 2


def test_quadrant_step_is_dropped_when_it_would_eat_the_budget():
    examples = with_jumps(channels(200, 4, 2), 6)
    assert design(spec(4, 2, bits=30), examples).architecture.turned == 0
    assert design(spec(4, 2, bits=40), examples).architecture.turned == 6


def test_a_wide_band_is_aligned_and_factored_and_stronger_components_get_more_bits():
    _, (examples, _) = anywhere((122, 3, 1), 500)
    few, many = (design(Spec("compact", 122, 3, 1, 0, bits), examples).architecture for bits in (40, 400))
    assert few.aligned and many.aligned
    assert 0 < few.taps < many.taps <= 61
    assert (sum(few.code_bits), sum(many.code_bits)) == (40, 400)
    assert list(many.value_bits) == sorted(many.value_bits, reverse=True)
    assert many.value_bits[0] > many.value_bits[-1]


def test_a_factored_codec_beats_the_aligned_klt_on_two_streams(tmp_path, monkeypatch):
    shorten(monkeypatch, recipe, steps=5, batch=32)
    (v, held_out), examples = anywhere((96, 4, 2), 1500)
    _, network = train(Spec("compact", 96, 4, 2, 0, 100), Trainer(*examples, 0, "default", tmp_path))
    assert network.architecture.taps
    assert evaluate(network, examples[1])["sgcs"] > sgcs(
        held_out, classical.fit_klt(v, 100).reconstruct(held_out)
    )


@pytest.mark.parametrize("widths", [(40,), (50, 30)])
def test_hidden_layers_start_by_passing_the_klt_on(widths):
    _, (examples, _) = anywhere((16, 3, 1), 500)

    def start(widths):
        choices = NetworkChoices(decoder=PartChoices(widths))
        network = Compact(design(spec(bits=40), examples, choices), Layers())
        torch.manual_seed(1)
        start_from_klt(network, examples.bfm)
        return codec_sgcs(network, examples.bfm)

    assert start(widths) == pytest.approx(start(()), abs=2e-4)
    assert start(()) > 0.98


def test_a_phase_that_validates_worse_is_undone(tmp_path, monkeypatch):
    shorten(monkeypatch, recipe, steps=5, batch=32)
    monkeypatch.setattr(recipe, "CODEC", replace(recipe.CODEC, rate=3.0))
    examples = channels(200)
    network, _ = train(replace(spec(), zones=0), Trainer(examples, examples, 0, "default", tmp_path))
    assert evaluate(network, examples)["sgcs"] > 0.99


def test_training_learns_all_three_jobs(tmp_path, monkeypatch):
    shorten(monkeypatch, recipe, steps=5, batch=64, CODEC=50, HEAD=300)
    training, validation = (with_jumps(channels(400, seed=seed), 2) for seed in (0, 1))
    _, network = train(spec(), Trainer(training, validation, 0, "default", tmp_path))
    quality = evaluate(network, validation)
    assert quality["sgcs"] > 0.97
    assert quality["accuracy"] > 0.99
    normal, outside = (
        network(x.bfm)[3].detach().numpy() for x in (validation, channels(200, places=range(9, 29)))
    )
    assert np.mean(outside > alarm_threshold(normal)) > 0.9


def test_an_interrupted_training_goes_on_to_the_same_weights(tmp_path, monkeypatch):
    shorten(monkeypatch, recipe, steps=4, batch=16)
    monkeypatch.setattr(trainer_module, "_CHECKPOINT_SECONDS", -1)
    examples, head_loss, steps = channels(60), recipe.head_loss, []

    def run(folder, stop_at=None):
        def counted(*arguments):
            steps.append(folder)
            if steps.count(folder) == stop_at:
                raise KeyboardInterrupt
            return head_loss(*arguments)

        monkeypatch.setattr(recipe, "head_loss", counted)
        return train(spec(), Trainer(examples, examples, 0, "default", tmp_path / folder))[1].state_dict()

    with pytest.raises(KeyboardInterrupt):
        run("broken", stop_at=3)
    torch.testing.assert_close(run("broken"), run("whole"), rtol=0, atol=0)
    assert steps.count("broken") == steps.count("whole") + 1


def test_amplitudes_are_in_the_code_whatever_the_gain(tmp_path, monkeypatch):
    shorten(monkeypatch, recipe, steps=3, batch=32)
    examples = channels(200, csi=True)
    _, network = train(replace(spec(), receivers=2), Trainer(examples, examples, 0, "default", tmp_path))
    quiet = (examples.csi / 64).round()
    fields = network.encode_levels(quiet)
    assert sum(network.code_bits) == 100
    assert len(fields.unique(dim=0)) >= ZONES
    assert torch.equal(network.feedback(quiet)[:, network.values : network.sensed], fields)
    assert (network.encode_levels(quiet * 64) == fields).float().mean() > 0.97
    assert not network.encoder_levels.op.weight.sum(1).any()
