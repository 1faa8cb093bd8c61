"""The stage that simulates the bare cores against ONNX Runtime, and times them."""

from pathlib import Path

import numpy as np

from fpnet.base.files import user_cache
from fpnet.flow.run.folder import Outcome, Run
from fpnet.flow.stages.vectors import expected, judged
from fpnet.hw.design import CLOCK_MHZ, Design
from fpnet.hw.sim import core_sim
from fpnet.hw.sim.compare import mismatches

_VERIFIED_CYCLES = 200_000  # the default number of frames, times a frame's latency
_VERIFIED_FRAMES = (128, 2048)  # and its bounds


def make(run: Run, folder: Path) -> Outcome:
    design = Design.load(run.path / "rtl")
    count = run.settings.frames or int(np.clip(_VERIFIED_CYCLES // design.cycles["ap"], *_VERIFIED_FRAMES))
    wanted = expected(run, design, count)
    simulation = core_sim.simulate(design, wanted.bfm_in, user_cache(), run.settings.seed)
    wrong, failure = judged(mismatches(design, wanted, simulation.frames), "The RTL")
    latency = {
        "clock_mhz": CLOCK_MHZ,
        **core_sim.latency(simulation),
        "timeline": core_sim.timeline(design, simulation),
    }
    return Outcome({"latency": latency, "verify": {"frames": count, "mismatches": wrong}}, failure)
