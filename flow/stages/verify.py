"""The stage that simulates the bare cores against ONNX Runtime, and times them."""

from pathlib import Path

import numpy as np

from fpnet.base.files import user_cache
from fpnet.flow.run.folder import Outcome, Run
from fpnet.flow.stages.vectors import expected, judged, stimulus
from fpnet.hw.design import Design
from fpnet.hw.sim import core_sim
from fpnet.hw.sim.compare import mismatches

_CYCLES = 200_000  # the default number of frames, times a frame's latency
_FRAMES = (128, 2048)  # and its bounds


def make(run: Run, folder: Path) -> Outcome:
    design = Design.load(run.path / "rtl")
    slowest = max(core.cycles for core in design.cores.values())
    frames = stimulus(run, run.settings.frames or int(np.clip(_CYCLES // slowest, *_FRAMES)))
    simulation = core_sim.simulate(design, frames, user_cache(), run.settings.seed)
    wanted = expected(design, run.path / "export", frames)
    wrong, failure = judged(mismatches(design, wanted, simulation.frames), "The RTL")
    latency = {
        "clock_mhz": design.clock_mhz,
        **core_sim.latency(design, simulation).report(),
        "timeline": core_sim.timeline(design, simulation),
        "roles": {
            name: {instance: operator.role for instance, operator in core.operators.items()}
            for name, core in design.cores.items()
        },
    }
    return Outcome({"latency": latency, "verify": {"frames": len(frames), "mismatches": wrong}}, failure)
