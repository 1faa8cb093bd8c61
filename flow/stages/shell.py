"""The stage that simulates the cores in their shells, through the driver."""

from pathlib import Path

from fpnet.base.files import user_cache
from fpnet.flow.run.folder import Outcome, Run
from fpnet.flow.stages.vectors import expected, judged
from fpnet.hw.design import Design
from fpnet.hw.sim.compare import mismatches
from fpnet.hw.sim.shell_sim import run_through_shell

_SHELL_FRAMES = 16


def make(run: Run, folder: Path) -> Outcome:
    design = Design.load(run.path / "rtl")
    wanted = expected(run, design, _SHELL_FRAMES)
    frames, cycles = run_through_shell(design, wanted.bfm_in, user_cache(), run.settings.seed)
    wrong, failure = judged(mismatches(design, wanted, frames), "The board shell")
    return Outcome({"shell": {"frames": _SHELL_FRAMES, "mismatches": wrong, **cycles}}, failure)
