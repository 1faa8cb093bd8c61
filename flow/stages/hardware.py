"""The stages from the integer reference on: RTL, its simulation and synthesis, and the Vivado folder."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from fpnet.base.files import user_cache
from fpnet.flow.deployed import HeldOut, Model
from fpnet.flow.run.folder import Outcome, Run
from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.hw.boards import board
from fpnet.hw.design import CLOCK_MHZ, Design, Frames
from fpnet.hw.sim import core_sim
from fpnet.hw.sim.compare import expected_frames, mismatches
from fpnet.hw.sim.shell_sim import run_through_shell
from fpnet.hw.vivado import folder as vivado_folder
from fpnet.hw.yosys import synth
from fpnet.model.lanes import LANE_EXPONENT, to_port
from fpnet.wifi.bfm import Bfms

_VERIFIED_CYCLES = 200_000  # the default number of frames, times a frame's latency
_VERIFIED_FRAMES = (128, 2048)  # and its bounds
_SHELL_FRAMES = 16
_GOLDEN_FRAMES = 32
_MISMATCHES_SHOWN = 10


def compile_rtl(run: Run, folder: Path) -> Outcome:
    from fpnet.hw.stitch import compile_cores  # FINN takes seconds to load, and only this stage needs it

    model, target = Model.of(run), board(run.settings.target)
    design = compile_cores(run.path / "export", model.code_bits, model.threshold, target, folder)
    predicted = {f"{core}_cycles": cycles for core, cycles in design.cycles.items()}
    predicted["interval_cycles"] = design.interval
    return Outcome({"compile": {"target": target.name, "digest": design.digest, "predicted": predicted}})


def _expected(run: Run, design: Design, count: int, outside: bool = True) -> Frames:
    """Frames from all over the test split. To raise the flag, every eighth is from outside the zones.

    Where there are no such captures, or they are not to be used, it is a test frame with its tones shuffled.
    """
    held_out = HeldOut.of(run)

    def spread(v: Bfms, frames: int) -> Bfms:
        return v[np.arange(frames) * len(v) // frames]

    v = spread(held_out.test, count)
    if outside and len(held_out.outside):
        v[7::8] = spread(held_out.outside, count // 8)
    else:
        v[7::8] = np.random.default_rng(run.settings.seed).permuted(v[7::8], axis=1)
    bfm = to_port(v)
    return expected_frames(design, bfm, run_reference(run.path / "export", bfm))


def _judged(differences: Iterator[str], subject: str) -> tuple[int, str | None]:
    shown = list(islice(differences, _MISMATCHES_SHOWN))
    count = len(shown) + sum(1 for _ in differences)
    message = "\n  ".join([f"{subject} and ONNX Runtime differ in {count:,} value(s). The first:", *shown])
    return count, message if count else None


def verify(run: Run, folder: Path) -> Outcome:
    design = Design.load(run.path / "rtl")
    count = run.settings.frames or int(np.clip(_VERIFIED_CYCLES // design.cycles["ap"], *_VERIFIED_FRAMES))
    expected = _expected(run, design, count)
    simulation = core_sim.simulate(design, expected.bfm_in, user_cache(), run.settings.seed)
    wrong, failure = _judged(mismatches(design, expected, simulation.frames), "The RTL")
    latency = {
        "clock_mhz": CLOCK_MHZ,
        **core_sim.latency(simulation),
        "timeline": core_sim.timeline(design, simulation),
    }
    return Outcome({"latency": latency, "verify": {"frames": count, "mismatches": wrong}}, failure)


def verify_shell(run: Run, folder: Path) -> Outcome:
    design = Design.load(run.path / "rtl")
    expected = _expected(run, design, _SHELL_FRAMES)
    frames, cycles = run_through_shell(design, expected.bfm_in, user_cache(), run.settings.seed)
    wrong, failure = _judged(mismatches(design, expected, frames), "The board shell")
    return Outcome({"shell": {"frames": _SHELL_FRAMES, "mismatches": wrong, **cycles}}, failure)


def synthesise(run: Run, folder: Path) -> Outcome:
    design = Design.load(run.path / "rtl")
    resources = synth.synthesise(design, folder)
    return Outcome({"resources": resources}, "\n".join(synth.violations(resources, design.target)) or None)


def write_project(run: Run, folder: Path) -> Outcome:
    design, trained = Design.load(run.path / "rtl"), run.record("train")
    assert trained
    data = run.settings.data
    origin = {
        "preset": run.settings.preset,
        "data": Path(data).name if data else "simulated office",
        "data_digest": trained.inputs.get("captures"),
        "zones": Model.of(run).zones,
        "input_scale": 2.0**LANE_EXPONENT,
    }
    golden = _expected(run, design, _GOLDEN_FRAMES, outside=False)  # a new --outside must cost no bitstream
    vivado_folder.write_project(design, golden, origin, folder)
    return Outcome()
