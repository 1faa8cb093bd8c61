"""The stage that counts resources and logic depth with Yosys."""

from pathlib import Path

from fpnet.flow.run.folder import Outcome, Run
from fpnet.hw.design import Design
from fpnet.hw.yosys import synth


def make(run: Run, folder: Path) -> Outcome:
    design = Design.load(run.path / "rtl")
    resources = synth.synthesise(design, folder)
    return Outcome({"resources": resources}, "\n".join(synth.violations(resources, design.target)) or None)
