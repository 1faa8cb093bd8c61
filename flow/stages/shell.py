"""The stage that simulates the cores in their shells, through the driver."""

from pathlib import Path

from fpnet.base.files import user_cache
from fpnet.flow.run.folder import Outcome, Run
from fpnet.flow.stages.vectors import expected, judged, stimulus
from fpnet.hw.design import Design
from fpnet.hw.sim.compare import mismatches
from fpnet.hw.sim.shell_sim import run_through_shell

_FRAMES = 16


def make(run: Run, folder: Path) -> Outcome:
    design, frames = Design.load(run.path / "rtl"), stimulus(run, _FRAMES)
    found, cycles = run_through_shell(design, frames, user_cache(), run.settings.seed)
    wanted = expected(design, run.path / "export", frames)
    wrong, failure = judged(mismatches(design, wanted, found), "The board shell")
    return Outcome({"shell": {"frames": _FRAMES, "mismatches": wrong, **cycles}}, failure)
