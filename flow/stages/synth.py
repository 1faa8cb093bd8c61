"""The stage that counts resources and logic depth with Yosys."""

from dataclasses import asdict
from pathlib import Path

from fpnet.flow.run.folder import Outcome, Run
from fpnet.hls_export.request import parse_budget
from fpnet.hw.design import Design
from fpnet.hw.yosys import synth


def make(run: Run, folder: Path) -> Outcome:
    design = Design.load(run.path / "rtl")
    results = synth.synthesise(design, folder)
    faults = synth.violations(results, design) + [
        f"The {core.upper()} needs {used:,g} {kind.upper()}, but its budget is {most:,g}."
        for core, budget in parse_budget(run.settings.budget or "").items()
        for kind, most in budget.items()
        if (used := getattr(results[core], kind)) > most
    ]
    return Outcome(
        {"resources": {name: asdict(result) for name, result in results.items()}},
        "\n".join(faults) or None,
    )
