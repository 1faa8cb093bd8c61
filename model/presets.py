"""The presets: each is a network and its training recipe."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from fpnet.model.choices import NetworkChoices
from fpnet.model.compact import design as compact_design
from fpnet.model.compact import network as compact
from fpnet.model.compact import recipe as compact_recipe
from fpnet.model.layers import Layers
from fpnet.model.network import Examples, Network
from fpnet.model.paper import adapt as paper_adapt
from fpnet.model.paper import network as paper
from fpnet.model.paper import recipe as paper_recipe
from fpnet.model.spec import Spec
from fpnet.model.training.trainer import Trainer


@dataclass(frozen=True)
class Preset:
    build: Callable[[Spec, Layers], Network]
    train: Callable[[Any, Trainer], None]  # trains the float network
    tune: Callable[[Any, Trainer], None]  # trains it on, quantised and calibrated
    adapt: Callable[[Any, Trainer, bool], None]  # on new captures, with the encoder frozen or not
    design: Callable[[Spec, Examples, NetworkChoices], Spec]  # gives a spec its architecture


def _design_paper(spec: Spec, train: Examples, choices: NetworkChoices) -> Spec:
    return replace(spec, architecture=paper.published(spec.bits, choices))


PRESETS = {
    "compact": Preset(
        compact.Compact,
        compact_recipe.train,
        compact_recipe.tune,
        compact_recipe.adapt,
        compact_design.design,
    ),
    "paper": Preset(paper.Paper, paper_recipe.train, paper_recipe.tune, paper_adapt.adapt, _design_paper),
}
