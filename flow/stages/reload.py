"""The stage that loads a second model into running loadable cores, and checks every bit before and after.

The run's own cores get shuffled weights, and weights at their formats' extremes. For an adapted run, the
cores of the model that it came from also get the run's weights, as they will in the field.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from fpnet.base.files import user_cache
from fpnet.flow.deployed import SECOND_MODELS, Exported, HeldOut
from fpnet.flow.run.folder import Outcome, Report, Run
from fpnet.flow.stages.export import export
from fpnet.flow.stages.rtl import compile_exported
from fpnet.flow.stages.vectors import expected, judged, spread, stimulus
from fpnet.hw.design import Design, Frames
from fpnet.hw.sim.compare import mismatches
from fpnet.hw.sim.shell_sim import Reload, run_with_reload
from fpnet.model.network import Network
from fpnet.model.training.threads import one_thread
from fpnet.quant import training

_FRAMES = 16
_SCORED_CYCLES = 40_000  # the default number of frames to score, times a frame's interval
_SCORED_FRAMES = (32, 512)  # and its bounds


@dataclass(frozen=True)
class _Compiled:
    """A folder with a model's export/ and rtl/."""

    folder: Path

    @property
    def design(self) -> Design:
        return Design.load(self.folder / "rtl")

    def differences(self, frames: NDArray[Any], found: Frames) -> Iterator[str]:
        return mismatches(self.design, expected(self.design, self.folder / "export", frames), found)

    def zones(self, found: Frames) -> NDArray[np.str_]:
        return np.array(Exported.read(self.folder / "export").zones)[found["result"]["zone"]]


@one_thread()
def make(run: Run, folder: Path) -> Outcome:
    network, own = training.load(run.path / "train"), _Compiled(run.path)
    mild, extreme = (folder / name for name in SECOND_MODELS)
    _shuffle(network, run.settings.seed)
    second = _compile(run, run.path / "train", network, mild)
    training.randomise(network, run.settings.seed)
    differences = []
    for other in (second, _compile(run, run.path / "train", network, extreme)):
        reload, found = _swap(run, own, other, stimulus(run, _FRAMES))
        differences += found
    report: Report = {"frames": _FRAMES, "load_cycles": reload.load_cycles}
    if run.settings.base and (base := run.path / run.settings.base).joinpath("frames.npz").exists():
        with TemporaryDirectory() as work:
            report["adapted"], more = _from_base(run, _compile(run, base, training.load(base), Path(work)))
        differences += more
    report["mismatches"], failure = judged(iter(differences), "With a second model loaded, the RTL")
    return Outcome({"reload": report}, failure)


def _shuffle(network: Network, seed: int) -> None:
    """Each layer keeps its values, in another order: unlike extreme weights, few results then saturate."""
    rng = torch.Generator().manual_seed(seed)
    for parameter in network.parameters():
        order = torch.randperm(parameter.numel(), generator=rng)
        parameter.data = parameter.data.flatten()[order].view_as(parameter)


def _compile(run: Run, source: Path, network: Network, folder: Path) -> _Compiled:
    for name in ("export", "rtl"):
        (folder / name).mkdir(parents=True)
    export(source, network, folder / "export")
    compile_exported(folder / "export", run.settings, folder / "rtl")
    return _Compiled(folder)


def _swap(run: Run, built: _Compiled, loaded: _Compiled, frames: NDArray[Any]) -> tuple[Reload, list[str]]:
    reload = run_with_reload(built.design, loaded.design, frames, frames, user_cache(), run.settings.seed)
    before, after = built.differences(frames, reload.before), loaded.differences(frames, reload.after)
    return reload, list(chain(before, after))


def _from_base(run: Run, base: _Compiled) -> tuple[Report, list[str]]:
    own, held_out = _Compiled(run.path), HeldOut.read(run.path / "train")
    slowest = max(core.interval for core in own.design.cores.values())
    count = run.settings.frames or int(np.clip(_SCORED_CYCLES // slowest, *_SCORED_FRAMES))
    reload, differences = _swap(run, base, own, spread(held_out.test_input, count))
    report: Report = {"frames": count}
    if own.design.has_result:
        truth = np.array(Exported.read(run.path / "export").zones)[spread(held_out.zone, count)]
        report["accuracy_before"] = float(np.mean(base.zones(reload.before) == truth))
        report["accuracy_after"] = float(np.mean(own.zones(reload.after) == truth))
    return report, differences
