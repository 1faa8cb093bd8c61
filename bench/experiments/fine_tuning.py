"""The job that fine-tunes a model on a changed room, and watches the test frames while it does."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from torch import Tensor, nn

from fpnet.bench.experiments.data import Data
from fpnet.bench.experiments.jobs import Result
from fpnet.bench.experiments.networks import unpack
from fpnet.bench.experiments.schedules import Budget
from fpnet.bench.experiments.training import ADBLOCK_PHASES, FPNET_PHASES, BudgetTrainer, examples
from fpnet.model.compact import recipe as compact_recipe
from fpnet.model.compact.network import Compact
from fpnet.model.network import Network
from fpnet.model.paper import recipe as paper_recipe
from fpnet.model.paper.network import Paper
from fpnet.model.training.trainer import Phase, evaluate

FINE_TUNING = Phase("Fine-tuning", 6000, 1e-2, published=(100, 1e-4))

_LOOKS = 8  # in each phase
_WATCHED_FRAMES = 1000


class _Watcher(BudgetTrainer):
    """What it sees goes into the plot and decides nothing."""

    def __init__(self, data: Data, budget: Budget, checkpoints: Path) -> None:
        super().__init__(data, budget, checkpoints)
        self.watched = examples(data.test.sample(_WATCHED_FRAMES))
        self.step = 0
        self.seen: Result = {"step": [], "sgcs": [], "accuracy": [], "losses": {}}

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
            self.seen["losses"][phase.name] = np.linspace(first, self.step, len(losses)).tolist(), losses

    def look(self, network: Network) -> None:
        modes = {module: module.training for module in network.modules()}
        for key, value in {"step": self.step, **evaluate(network, self.watched)}.items():
            self.seen[key].append(value)
        for module, training in modes.items():
            module.training = training


def fine_tune(model: Result, later: Data, samples: int, budget: Budget) -> Result:
    """On `samples` of the training frames: `compact` as `fpnet adapt` does it, FPNet on its joint loss."""
    with TemporaryDirectory() as folder:
        trainer = _Watcher(replace(later, train=later.train.sample(samples)), budget, Path(folder))
        network = unpack(model, trainer.train.bfm.device)
        if isinstance(network, Compact):
            compact_recipe.adapt(network, trainer, freeze_encoder=False)
        else:
            assert isinstance(network, Paper)
            trainer.instead = dict.fromkeys(FPNET_PHASES + ADBLOCK_PHASES) | {paper_recipe.JOINT: FINE_TUNING}
            paper_recipe.train(network, trainer)
    trainer.look(network)
    return evaluate(network, examples(later.test)) | {"curves": trainer.seen}
