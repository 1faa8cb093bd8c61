"""The job that fine-tunes a model on a changed room, and watches the test frames while it does."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from torch import Tensor, nn

from fpnet.bench.experiments.data import Data
from fpnet.bench.experiments.networks import unpack
from fpnet.bench.experiments.results import Curves, FineTuned, Quality, Trained
from fpnet.bench.experiments.schedules import Budget
from fpnet.bench.experiments.training import FINE_TUNING, BudgetTrainer, examples
from fpnet.model.network import Network
from fpnet.model.paper.network import Paper
from fpnet.model.paper.recipe import fit_joint
from fpnet.model.training.trainer import Phase, evaluate
from fpnet.quant.training import adapt

_LOOKS = 8  # in each phase
_WATCHED_FRAMES = 1000


class _Watcher(BudgetTrainer):
    """What it sees goes into the plot and decides nothing."""

    def __init__(self, data: Data, budget: Budget, checkpoints: Path) -> None:
        super().__init__(data, budget, checkpoints)
        self.watched = examples(data.test.sample(_WATCHED_FRAMES))
        self.step, self.seen = 0, Curves()

    def fit(
        self, phase: Phase, network: Network, parts: Iterable[nn.Module], loss: Callable[[Tensor], Tensor]
    ) -> None:
        first, every = self.step, max(1, self.plan(phase)[0] // _LOOKS)

        def watched_loss(batch: Tensor) -> Tensor:
            if (self.step - first) % every == 0:
                self.look(network)
            self.step += 1
            return loss(batch)

        super().fit(phase, network, parts, watched_loss)
        if losses := self.curves.get(phase.name):
            self.seen.losses[phase.name] = np.linspace(first, self.step, len(losses)).tolist(), losses

    def look(self, network: Network) -> None:
        modes = {module: module.training for module in network.modules()}
        quality = Quality(**evaluate(network, self.watched))
        self.seen.step.append(self.step)
        self.seen.sgcs.append(quality.sgcs)
        self.seen.accuracy.append(quality.accuracy)
        for module, training in modes.items():
            module.training = training


def fine_tune(model: Trained, later: Data, samples: int, budget: Budget) -> FineTuned:
    """On `samples` of the training frames: `compact` as `fpnet adapt` does it, FPNet on its joint loss."""
    with TemporaryDirectory() as folder:
        trainer = _Watcher(replace(later, train=later.train.sample(samples)), budget, Path(folder))
        network = unpack(model, trainer.train.bfm.device)
        if isinstance(network, Paper):
            fit_joint(network, trainer, FINE_TUNING, [network.encoder, network.head, network.decoder])
        else:
            adapt(network, trainer, freeze_encoder=False)
    trainer.look(network)
    return FineTuned(Quality(**evaluate(network, examples(later.test))), trainer.seen)
