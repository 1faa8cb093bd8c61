"""The long regression: its cases, and what is left behind when one fails."""

import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpnet.base.errors import FpnetError
from fpnet.hls_export.frontend.runtime import run_ap, run_reference
from fpnet.hw.design import Core, Design, Frames
from fpnet.hw.regress.corners import corners
from fpnet.hw.regress.diagnosis import first_difference, write_waveform
from fpnet.hw.sim import core_sim, shell_sim
from fpnet.hw.sim.compare import expected_frames, mismatches, wrong_frames

Inputs = NDArray[np.int8]

_MISMATCHES_SHOWN = 5
_POWER_UPS = 4
_SHELL_FRAMES = 8
_GOLDEN_FRAMES = 256  # real and random, beside the STA's corners


@dataclass(frozen=True)
class Subject:
    design: Design
    exported: Path  # holds the references
    real: Inputs  # BFMs
    frames: int  # of the real, random and back-to-back cases together
    cache: Path
    waveforms: Path
    golden: tuple[Frames, int] | None = None  # saved vectors, and their threshold


@dataclass
class Case:
    """One case on one core. The AP is fed codewords directly, so it also meets those that no STA sends."""

    name: str
    core: Core
    subject: Subject
    seed: int
    frames: int = 0  # checked so far
    reached: dict[str, str] = field(default_factory=dict)
    failure: str | None = None
    seconds: float = 0

    def __post_init__(self) -> None:
        self.chance = np.random.default_rng([self.seed, zlib.crc32(self.name.encode())])
        self.waveform = self.subject.waveforms / f"{self.core}-{self.name}.vcd"

    def run(self, on_progress: Callable[[int], None] = lambda frames: None) -> "Case":
        self.on_progress, started = on_progress, time.monotonic()
        self.waveform.unlink(missing_ok=True)
        try:
            CASES[self.name](self)
        except FpnetError as error:
            self.failure = str(error)
        self.seconds = time.monotonic() - started
        return self

    @property
    def limits(self) -> NDArray[np.int64]:
        """Each value of a frame runs from -limit to limit - 1."""
        design = self.subject.design
        if self.core == "sta":
            return np.full((design.tones, design.lanes), 128)
        return 2 ** (np.array(design.code_bits) - 1)

    def share(self, fraction: float) -> int:
        return max(16, round(self.subject.frames * fraction))

    def real(self, count: int) -> Inputs:
        real = self.subject.real
        bfm = real[np.resize(self.chance.permutation(len(real)), count)]
        return bfm if self.core == "sta" else run_reference(self.subject.exported, bfm).code

    def random(self, count: int) -> Inputs:
        return self.chance.integers(-self.limits, self.limits, (count, *self.limits.shape), np.int8)

    def mixed(self, count: int) -> Inputs:
        return self.chance.permutation(
            np.concatenate([self.real(count // 2), self.random(count - count // 2)])
        )

    def expected(self, inputs: Inputs, design: Design) -> Frames:
        if self.core == "sta":
            return expected_frames(design, inputs, run_reference(self.subject.exported, inputs))
        blank = design.blank_frames(len(inputs))
        return expected_frames(design, blank.bfm_in, run_ap(self.subject.exported, inputs))

    def check(self, inputs: Inputs, threshold: int | None = None, **traffic: Any) -> None:
        design = self.subject.design
        design = design if threshold is None else replace(design, threshold=threshold)
        self.check_frames(design, self.expected(inputs, design), **traffic)

    def check_frames(self, design: Design, expected: Frames, **traffic: Any) -> None:
        core, subject, seed = self.core, self.subject, int(self.chance.integers(2**30))
        job = core_sim.make_job(design, core, expected, **traffic)
        before = self.frames
        record = core_sim.run_job(
            design, core, job, subject.cache, seed, lambda n: self.on_progress(before + n)
        )
        try:
            actual = core_sim.with_outputs(expected, core, job, record)
            lines = list(islice(mismatches(design, expected, actual), _MISMATCHES_SHOWN))
            wrong = wrong_frames(expected, actual)
        except FpnetError as error:
            lines, wrong = [str(error)], [min(len(record.ends), len(job.frames) - 1)]
        if not lines:
            self.frames += len(job.frames)
            return
        # The same seed gives the same power-up state and stalls, so the frame fails again while it is traced.
        trace = core_sim.run_job(design, core, replace(job, traced=wrong[0]), subject.cache, seed).trace
        assert trace
        inputs = expected.bfm_in if core == "sta" else design.unpack_code(expected.code).astype(np.int8)
        layer = first_difference(design, core, trace, subject.exported / f"{core}.onnx", inputs[wrong[0]])
        write_waveform(core, trace, self.waveform)
        raise FpnetError("\n".join([*lines, layer, f"Waveform of frame {wrong[0]}: {self.waveform}"]))


def _full_scale(case: Case) -> None:
    """All zero, all at either limit, and every value at one limit or the other."""
    limits = case.limits
    levels = [0 * limits, limits - 1, -limits, 1 - limits, 0 * limits + 1, 0 * limits - 1]
    either = np.where(case.random(case.share(0.002)) < 0, -limits, limits - 1)
    case.check(np.concatenate([levels, either]).astype(np.int8))


def _corners(case: Case) -> None:
    reference = case.subject.exported / f"{case.core}.onnx"
    inputs, case.reached = corners(reference, case.mixed(256), case.limits, case.chance)
    case.check(inputs)


def _threshold(case: Case) -> None:
    """At a frame's own score, just below it, and at both ends of the port's range."""
    inputs = case.mixed(8)
    score = int(np.sort(run_ap(case.subject.exported, inputs).score)[len(inputs) // 2])
    for threshold in (score, max(0, score - 1), 0, 2**32 - 1):
        case.check(inputs, threshold)


def _power_up(case: Case) -> None:
    """Every simulation starts from a random state, and these are further draws of it."""
    for _ in range(_POWER_UPS):
        case.check(case.mixed(4))


def _malformed(case: Case) -> None:
    """Through the driver and the shell: batches cut anywhere, each followed by a whole one."""
    design = case.subject.design
    expected = case.expected(case.mixed(_SHELL_FRAMES), design)
    seed = int(case.chance.integers(2**30))
    shell_sim.run_task(
        design, case.core, partial(shell_sim.survive_cuts, expected, seed), case.subject.cache, seed
    )
    case.frames += _SHELL_FRAMES


def _golden(case: Case) -> None:
    assert case.subject.golden
    frames, threshold = case.subject.golden
    case.check_frames(replace(case.subject.design, threshold=threshold), frames)


CASES: dict[str, Callable[[Case], None]] = {
    "full-scale": _full_scale,
    "corners": _corners,
    "threshold": _threshold,
    "power-up": _power_up,
    "reset": lambda case: case.check(case.mixed(case.share(0.02)), reset_every=3),
    "long-stalls": lambda case: case.check(case.mixed(case.share(0.005)), patience=20),
    "malformed": _malformed,
    "back-to-back": lambda case: case.check(case.mixed(case.share(0.2)), unstalled=case.share(0.2)),
    "random": lambda case: case.check(case.random(case.share(0.4))),
    "real": lambda case: case.check(case.real(case.share(0.4))),
    "golden": _golden,
}


def applies(name: str, core: Core, subject: Subject) -> bool:
    return {"threshold": core == "ap", "golden": subject.golden is not None}.get(name, True)


def golden_frames(subject: Subject, seed: int) -> Frames:
    """Vectors to save, from the reference: each frame runs through both cores."""
    case = Case("golden", "sta", subject, seed)
    mixed = case.mixed(_GOLDEN_FRAMES)
    built, _ = corners(subject.exported / "sta.onnx", mixed, case.limits, case.chance)
    return case.expected(np.concatenate([mixed, built]), subject.design)
