"""One case of the long regression on one core: its inputs, its check, and what it leaves when it fails."""

import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpnet.base.errors import FpnetError
from fpnet.hls_export.frontend.runtime import run_ap, run_reference
from fpnet.hw.design import Design, Frames
from fpnet.hw.driver.ports import Port
from fpnet.hw.regress.diagnosis import first_difference, write_waveform
from fpnet.hw.sim import core_sim
from fpnet.hw.sim.compare import expected_frames, mismatches, wrong_frames

Inputs = NDArray[np.signedinteger[Any]]  # frames as a core's reference takes them

MISMATCHES_SHOWN = 5
_SIMULATION_VALUES = 5_000_000  # of the BFMs in one simulation, which bounds memory


@dataclass(frozen=True)
class Compiled:
    """A model's RTL, and the folder that holds its references."""

    design: Design
    exported: Path


@dataclass(frozen=True)
class Subject(Compiled):
    real: Inputs  # of the STA
    frames: int  # of the real, random and back-to-back cases together
    cache: Path
    waveforms: Path
    golden: tuple[Frames, int] | None = None  # saved vectors, and their threshold
    others: Sequence[Compiled] = ()  # further models of a loadable design's architecture


@dataclass(frozen=True)
class Recipe:
    run: Callable[[Case], None]
    applies: Callable[[Subject, str], bool] = lambda subject, core: True
    in_shell: bool = False


@dataclass
class Case:
    """The AP is fed codewords directly, so it also meets those that no STA sends."""

    name: str
    core: str
    subject: Subject
    seed: int
    recipe: Recipe
    frames: int = 0  # checked so far
    reached: dict[str, str] = field(default_factory=dict)
    failure: str | None = None
    seconds: float = 0

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng([self.seed, zlib.crc32(self.name.encode())])
        self.waveform = self.subject.waveforms / f"{self.core}-{self.name}.vcd"

    def run(self, on_progress: Callable[[int], None] = lambda frames: None) -> Case:
        self.on_progress, started = on_progress, time.monotonic()
        self.waveform.unlink(missing_ok=True)
        try:
            self.recipe.run(self)
        except FpnetError as error:
            self.failure = str(error)
        self.seconds = time.monotonic() - started
        return self

    # ---- Inputs

    @property
    def source(self) -> Port:
        return self.subject.design.cores[self.core].source

    @property
    def input_type(self) -> np.dtype[Any]:
        return self.source.lane_type if self.source.carries_tones else np.dtype(np.int8)

    @property
    def limits(self) -> NDArray[np.int64]:
        """Each value of a frame runs from -limit to limit - 1."""
        if self.source.carries_tones:
            return np.full(self.source.shape, -np.iinfo(self.input_type).min)
        return 2 ** (np.array(self.subject.design.code_bits) - 1)

    def next_seed(self) -> int:
        return int(self.rng.integers(2**30))

    def share(self, fraction: float) -> int:
        return max(16, round(self.subject.frames * fraction))

    def real(self, count: int) -> Inputs:
        real = self.subject.real
        tones = real[np.resize(self.rng.permutation(len(real)), count)]
        return tones if self.source.carries_tones else run_reference(self.subject.exported, tones).code

    def random(self, count: int) -> Inputs:
        """Uniform. Channel estimates come at every level too."""
        frames: Inputs = self.rng.integers(
            -self.limits, self.limits, (count, *self.limits.shape), self.input_type
        )
        if self.source.payload == "csi_in":
            frames >>= self.rng.integers(15, size=(count, 1, 1), dtype=np.int16)
        return frames

    def mixed(self, count: int) -> Inputs:
        return self.rng.permutation(np.concatenate([self.real(count // 2), self.random(count - count // 2)]))

    # ---- Checks

    def expected(self, inputs: Inputs, model: Compiled | None = None) -> Frames:
        model = model or self.subject
        if self.source.carries_tones:
            return expected_frames(model.design, inputs, run_reference(model.exported, inputs))
        return expected_frames(model.design, None, run_ap(model.exported, inputs))

    def check_many(self, draw: Callable[[int], Inputs], fraction: float, **traffic: Any) -> None:
        design, count = self.subject.design, self.share(fraction)
        step = max(16, _SIMULATION_VALUES // (design.tones * design.lanes))
        for first in range(0, count, step):
            self.check(draw(min(step, count - first)), **traffic)

    def check(self, inputs: Inputs, threshold: int | None = None, **traffic: Any) -> None:
        design = self.subject.design
        design = design if threshold is None else replace(design, threshold=threshold)
        self.check_frames(design, self.expected(inputs, Compiled(design, self.subject.exported)), **traffic)

    def check_frames(self, design: Design, expected: Frames, **traffic: Any) -> None:
        core, subject, seed, before = design.cores[self.core], self.subject, self.next_seed(), self.frames
        job = core_sim.make_job(design, self.core, expected, timed=False, **traffic)
        record = core_sim.run_job(
            design, self.core, job, subject.cache, seed, lambda n: self.on_progress(before + n)
        )
        try:
            actual = expected | core_sim.outputs(core, job, record)
            lines = list(islice(mismatches(design, expected, actual), MISMATCHES_SHOWN))
            wrong = wrong_frames(expected, actual)
        except FpnetError as error:
            lines, wrong = [str(error)], [min(len(record.ends), len(job.frames) - 1)]
        if not lines:
            self.frames += len(job.frames)
            return
        # The same seed gives the same power-up state and stalls, so the frame fails again while it is traced.
        trace = core_sim.run_job(design, self.core, replace(job, traced=wrong[0]), subject.cache, seed).trace
        assert trace
        frame = expected[core.source.payload][wrong[0]][None]
        frame = frame if core.source.carries_tones else design.unpack_code(frame).astype(np.int8)
        layer = first_difference(core, trace, subject.exported / f"{self.core}.onnx", frame)
        write_waveform(core, trace, self.waveform)
        raise FpnetError("\n".join([*lines, layer, f"Waveform of frame {wrong[0]}: {self.waveform}"]))
