"""The stage that compiles the exported graphs to RTL."""

from pathlib import Path

from fpnet.flow.deployed import Exported
from fpnet.flow.run.folder import Outcome, Run
from fpnet.flow.settings import Settings
from fpnet.hw.design import Design
from fpnet.hw.stitch import compile_cores


def make(run: Run, folder: Path) -> Outcome:
    settings, sizing = run.settings, run.settings.sizing()
    design = compile_exported(run.path / "export", settings, folder)
    predicted = {f"{name}_cycles": core.cycles for name, core in design.cores.items()}
    predicted["interval_cycles"] = max(core.interval for core in design.cores.values())
    compiled = {
        "target": design.target,
        "digest": design.digest,
        "clock_mhz": design.clock_mhz,
        "deadline": sizing.deadline or None,
        "budget": settings.budget,
        "weights": settings.weights,
        "predicted": predicted,
        "estimated": {name: core.estimate for name, core in design.cores.items()},
    }
    if design.loadable:
        compiled["architecture"] = "".join(core.architecture for core in design.cores.values())
    return Outcome({"compile": compiled})


def compile_exported(exported: Path, settings: Settings, folder: Path) -> Design:
    model, board = Exported.read(exported), settings.board()
    return compile_cores(
        exported, model.code_bits, model.threshold, board, folder, settings.sizing(), settings.prefix
    )
