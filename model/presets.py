"""The presets: each is a network and its training recipe."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fpnet.model.compact import code as compact_code
from fpnet.model.compact import network as compact
from fpnet.model.compact import recipe as compact_recipe
from fpnet.model.layers import Layers
from fpnet.model.network import Examples, Network, Spec
from fpnet.model.paper import network as paper
from fpnet.model.paper import recipe as paper_recipe
from fpnet.model.training.trainer import Trainer


@dataclass(frozen=True)
class Preset:
    build: Callable[[Spec, Layers], Network]
    train: Callable[[Any, Trainer], None]  # trains the float network
    tune: Callable[[Any, Trainer], None]  # trains it on, quantised and calibrated
    options: Callable[[Spec, Examples], dict[str, int]] = lambda spec, train: {}


PRESETS = {
    "compact": Preset(compact.Compact, compact_recipe.train, compact_recipe.tune, compact_code.options),
    "paper": Preset(paper.Paper, paper_recipe.train, paper_recipe.tune),
}
