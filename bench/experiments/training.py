"""The jobs that train a codec. Each returns the network, packed."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from torch import Tensor
from torch.nn.functional import mse_loss

from fpnet.bench.experiments.data import SEED, Data, Frames
from fpnet.bench.experiments.networks import build, pack, unpack
from fpnet.bench.experiments.results import Trained
from fpnet.bench.experiments.schedules import Budget
from fpnet.model.network import Examples
from fpnet.model.paper import adblock, recipe
from fpnet.model.paper.network import Paper
from fpnet.model.paper.recipe import ALPHA, JOINT, JOINT_LINEAR, POSITIONING
from fpnet.model.spec import Spec
from fpnet.model.training.trainer import Phase, Trainer
from fpnet.quant import training

# S-FPNet and EFNet spend on reconstruction alone as many steps of each kind as FPNet takes in all.
_CODEC_LINEAR = replace(
    JOINT_LINEAR, name="Codec, without blocks", steps=POSITIONING.steps + JOINT_LINEAR.steps
)
_CODEC = replace(JOINT, name="Codec", published=POSITIONING.published)
FINE_TUNING = Phase("Fine-tuning", 6000, 1e-2, published=(100, 1e-4))
_WITH_BLOCKS = (JOINT, _CODEC, FINE_TUNING)
_WITHOUT_BLOCKS = (POSITIONING, JOINT_LINEAR, _CODEC_LINEAR)


class BudgetTrainer(Trainer):
    """Runs a recipe as it is written, but cuts the phases of the paper's networks to a budget's shares."""

    def __init__(self, data: Data, budget: Budget, checkpoints: Path) -> None:
        super().__init__(examples(data.train), examples(data.validation), SEED, budget.trainer, checkpoints)
        self.shares = dict.fromkeys(_WITH_BLOCKS, budget.with_blocks)
        self.shares |= dict.fromkeys(_WITHOUT_BLOCKS, budget.without_blocks)

    def plan(self, phase: Phase) -> tuple[int, Callable[[int], float]]:
        return super().plan(replace(phase, steps=math.ceil(phase.steps * self.shares.get(phase, 1))))


@contextmanager
def trainer_for(data: Data, budget: Budget) -> Iterator[BudgetTrainer]:
    """Its checkpoints are thrown away: a sweep resumes job by job."""
    with TemporaryDirectory() as folder:
        yield BudgetTrainer(data, budget, Path(folder))


def examples(frames: Frames) -> Examples:
    return Examples.of(frames.v, frames.zone, frames.recording)


def spec_for(preset: str, data: Data, bits: int) -> Spec:
    return Spec(preset, *data.shape, len(data.zones), bits)


def compact(data: Data, bits: int, schedule: str) -> Trained:
    """The very model that `fpnet train` makes."""
    with trainer_for(data, Budget(schedule)) as trainer:
        return pack(training.train(spec_for("compact", data, bits), trainer)[1])


def fpnet(data: Data, bits: int, alpha: int, budget: Budget) -> Trained:
    """Algorithm 1. A frame of NO_ZONE counts in the reconstruction loss only."""
    with trainer_for(data, budget) as trainer:
        network = build(spec_for("paper", data, bits)).to(trainer.train.bfm.device)
        assert isinstance(network, Paper)
        # Adam ignores the scale of a loss, so L_pos + alpha L_bfm trains as the recipe's loss does with the
        # gradient of L_pos multiplied by ALPHA / alpha.
        network.head.register_full_backward_pre_hook(lambda _, gradient: (gradient[0] * (ALPHA / alpha),))
        recipe.train_fpnet(network, trainer)
    return pack(network)


def detector(model: Trained, data: Data, budget: Budget, decoys: bool) -> Trained:
    """ADBlock, on a trained FPNet. Without `decoys`, it is step 2 of Algorithm 2."""
    with trainer_for(data, budget) as trainer:
        network = unpack(model, trainer.train.bfm.device)
        assert isinstance(network, Paper)
        adblock.train(network, trainer, decoys)
    return pack(network)


def autoencoder(name: str, data: Data, bits: int, budget: Budget) -> Trained:
    """S-FPNet or EFNet, on the squared error alone."""
    with trainer_for(data, budget) as trainer:
        bfm = trainer.train.bfm
        network = build(spec_for(name, data, bits)).to(bfm.device)
        assert isinstance(network, Paper)
        for phase in _CODEC_LINEAR, _CODEC:

            def loss(batch: Tensor, skip_blocks: bool = phase is _CODEC_LINEAR) -> Tensor:
                return mse_loss(network.decoder(network.encode(bfm[batch]), skip_blocks), bfm[batch])

            trainer.fit(phase, network, [network.encoder, network.decoder], loss)
    return pack(network)
