"""The training loop: seeds, schedules, interrupts."""

from dataclasses import replace
from itertools import count

import pytest
import torch
from torch.nn.functional import cross_entropy

from fpnet.base.errors import FpnetError
from fpnet.model.layers import Layers
from fpnet.model.paper.network import Paper
from fpnet.model.spec import Spec
from fpnet.model.training import trainer as trainer_module
from fpnet.model.training.muon import Muon
from fpnet.model.training.trainer import Phase, Trainer
from tests.model.support import ZONES, channels

PHASE = Phase("first", 10, 1e-2, 16)
EXAMPLES = channels(100)


def start(folder, seed=0, schedule="default"):
    trainer = Trainer(EXAMPLES, EXAMPLES, seed, schedule, folder)
    return trainer, Paper(Spec("paper", 16, 3, 1, ZONES, 40), Layers())


def run(folder, seed=0, interrupt_at=None):
    """Two phases with a random loss, one for each optimiser. Gives the weights, curves and steps taken."""
    trainer, network = start(folder, seed)
    steps = count()

    def loss(batch):
        if next(steps) == interrupt_at:
            raise KeyboardInterrupt
        bfm = EXAMPLES.bfm[batch]
        return cross_entropy(
            network.locate(network.encode(bfm + torch.randn_like(bfm))), EXAMPLES.zone[batch]
        )

    trainer.fit(PHASE, network, [network.encoder, network.head], loss)
    trainer.fit(replace(PHASE, name="second", optimiser=Muon), network, [network.head], loss)
    return network.state_dict(), trainer.curves, next(steps)


def test_the_seed_alone_decides_the_weights(tmp_path):
    first, again, other = (run(tmp_path / name, seed)[0] for name, seed in zip("abc", (1, 1, 2), strict=True))
    torch.testing.assert_close(again, first, rtol=0, atol=0)
    assert not torch.equal(other["head.op.weight"], first["head.op.weight"])


@pytest.mark.parametrize("step", [4, 10, 17])
def test_resuming_equals_the_uninterrupted_run(tmp_path, monkeypatch, step):
    weights, curves, steps = run(tmp_path / "whole")
    monkeypatch.setattr(trainer_module, "_CHECKPOINT_SECONDS", -1)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "broken", interrupt_at=step)
    resumed, resumed_curves, steps_left = run(tmp_path / "broken")
    torch.testing.assert_close(resumed, weights, rtol=0, atol=0)
    assert resumed_curves == curves
    assert steps_left == steps - step


def test_only_the_named_parts_change(tmp_path):
    trainer, network = start(tmp_path)
    before = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    trainer.fit(PHASE, network, [network.head], lambda batch: network(EXAMPLES.bfm[batch])[2].square().mean())
    changed = {name for name, tensor in network.state_dict().items() if not torch.equal(tensor, before[name])}
    assert changed == {"head.op.weight", "head.op.bias"}


def test_divergence_is_reported(tmp_path):
    trainer, network = start(tmp_path)
    with pytest.raises(FpnetError, match="diverged in 'first' at step 0"):
        trainer.fit(PHASE, network, [network.head], lambda batch: network.head.op.bias.sum() * torch.nan)


def test_schedules(tmp_path):
    phase = Phase("any", 1000, 0.1, batch=32, published=(5, 0.002))
    default, quick, paper = (
        Trainer(EXAMPLES, EXAMPLES, 0, name, tmp_path).plan(phase) for name in ("default", "quick", "paper")
    )
    assert (default[0], quick[0], paper[0]) == (1000, 10, 5 * 4)
    assert [default[1](step) for step in (0, 30, 500, 999)] == pytest.approx([0, 0.1, 0.05, 0], abs=0.004)
    assert paper[1](0) == paper[1](19) == 0.002
