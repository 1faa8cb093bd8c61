"""The stage that compiles the exported graphs to RTL."""

from pathlib import Path

from fpnet.flow.deployed import Model
from fpnet.flow.run.folder import Outcome, Run
from fpnet.hw.boards import board
from fpnet.hw.stitch import compile_cores


def make(run: Run, folder: Path) -> Outcome:
    model, target = Model.of(run), board(run.settings.target)
    design = compile_cores(run.path / "export", model.code_bits, model.threshold, target, folder)
    predicted = {f"{core}_cycles": cycles for core, cycles in design.cycles.items()}
    predicted["interval_cycles"] = design.interval
    return Outcome({"compile": {"target": target.name, "digest": design.digest, "predicted": predicted}})
