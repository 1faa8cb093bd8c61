"""The stage that counts resources and logic depth with Yosys."""

from dataclasses import asdict
from pathlib import Path

from fpnet.flow.run.folder import Outcome, Run
from fpnet.hw.design import Design
from fpnet.hw.yosys import synth


def make(run: Run, folder: Path) -> Outcome:
    design = Design.load(run.path / "rtl")
    results = synth.synthesise(design, folder)
    return Outcome(
        {"resources": {name: asdict(result) for name, result in results.items()}},
        "\n".join(synth.violations(results, design)) or None,
    )
