"""The long regression of a run's RTL, with JUnit XML."""

import os
import secrets
import shlex
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from math import log10
from pathlib import Path

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.base.files import user_cache, writing_into
from fpnet.base.progress import progress, say
from fpnet.flow.deployed import SECOND_MODELS, HeldOut, outside_input
from fpnet.flow.junit import TestCase, write_junit
from fpnet.flow.run.build import update
from fpnet.flow.run.folder import Run
from fpnet.flow.settings import FEWEST_FRAMES, MOST_FRAMES
from fpnet.hw import driver, tools
from fpnet.hw.build import folder as build_folder
from fpnet.hw.design import CORES, Design, Frames
from fpnet.hw.regress.case import Case, Compiled, Subject
from fpnet.hw.regress.cases import CASES, cases_for, golden_frames
from fpnet.hw.sim.checks import checked_simulator

_CYCLES = 10**7  # the default number of frames is the power of ten below this over a frame's latency


@dataclass(frozen=True)
class Regression:
    seed: int
    cases: list[Case]  # a failure ends with the command that repeats it
    junit: Path

    @property
    def passed(self) -> bool:
        return not any(case.failure for case in self.cases)


def regress(
    folder: Path | str,
    frames: int | None = None,
    seed: int | None = None,
    only: Sequence[str] = (),
    golden: Path | str | None = None,
    save_golden: Path | str | None = None,
) -> Regression:
    """Without a `seed`, each call draws a new one. `golden` is a folder that `save_golden` once wrote."""
    if unknown := [name for name in only if name not in CASES]:
        raise FpnetError(f"--only is '{unknown[0]}'; choose from {', '.join(CASES)}")
    if frames is not None and not FEWEST_FRAMES <= frames <= MOST_FRAMES:
        raise FpnetError(f"--frames is {frames}; it must be from {FEWEST_FRAMES} to {MOST_FRAMES:,}")
    if seed is not None and seed < 0:
        raise FpnetError(f"--seed is {seed}; it must not be negative")
    if "golden" in only and not golden:
        raise FpnetError("The golden case needs --golden, a folder of saved vectors.")
    if save_golden and Path(save_golden).exists():
        raise FpnetError(f"{save_golden}: it exists already. Choose a new folder for the golden vectors.")
    tools.find("verilator")
    seed = secrets.randbelow(10**6) if seed is None else seed
    with Run.locked(folder) as run:
        update(run, ["reload" if run.settings.loadable else "rtl"])
        subject = _subject(run, frames, Path(golden) if golden else None)
        say(f"Seed {seed}")
        if not (cases := cases_for(subject, seed, only or CASES)):
            raise FpnetError(f"The case {only[0]} does not apply to the cores of {run.path}.")
        _run_all(cases)
        for case in (case for case in cases if case.failure):
            options = ["--seed", seed, "--frames", subject.frames, "--only", case.name]
            words = ["fpnet", "regress", run.path, *options, *(["--golden", golden] if golden else [])]
            case.failure = f"{case.failure}\nTo repeat it: {shlex.join(map(str, words))}"
        result = Regression(seed, cases, subject.waveforms / "junit.xml")
        about = {"seed": seed, "model": subject.design.digest, "target": subject.design.target}
        tests = [
            TestCase(c.core, c.name, c.failure, {"frames": c.frames, **c.reached}, c.seconds) for c in cases
        ]
        write_junit(result.junit, "fpnet", about, tests)
        if save_golden:
            with writing_into(Path(save_golden)) as draft:
                build_folder.write(subject.design, golden_frames(subject, seed), {"seed": seed}, draft)
    return result


def _subject(run: Run, frames: int | None, golden: Path | None) -> Subject:
    design, held_out = Design.load(run.path / "rtl"), HeldOut.read(run.path / "train")
    real = np.concatenate([held_out.test_input, outside_input(run)])
    frames = frames or max(
        100, 10 ** int(log10(_CYCLES / sum(core.cycles for core in design.cores.values())))
    )
    saved = _read_golden(golden, design) if golden else None
    (run.path / "regress").mkdir(exist_ok=True)
    second = [run.path / "reload" / name for name in SECOND_MODELS if design.loadable]
    others = [Compiled(Design.load(folder / "rtl"), folder / "export") for folder in second]
    return Subject(
        design, run.path / "export", real, frames, user_cache(), run.path / "regress", saved, others
    )


def _read_golden(folder: Path, design: Design) -> tuple[Frames, int]:
    try:
        model, frames = driver.read_model(folder), driver.read_golden(folder)
    except driver.DriverError as error:
        raise FpnetError(str(error)) from error
    saved, own = ((x.tones, x.lanes, x.code_bytes) for x in (model, design))
    if saved != own:
        raise FpnetError(
            f"{folder}: its tones, lanes and codeword bytes are {saved}, but the run's are {own}"
        )
    if any(model.ports(core) != design.model.ports(core) for core in CORES):
        raise FpnetError(f"{folder}: it was saved from cores with other ports than the run's")
    if model.digest != design.digest:
        say(f"{folder}: saved from model {model.digest}; the run's is {design.digest}")
    return frames, model.threshold


def _run_all(cases: list[Case]) -> None:
    subject = cases[0].subject
    say("Building the simulators...")
    for core, in_shell in dict.fromkeys((case.core, case.recipe.in_shell) for case in cases):
        checked_simulator(subject.design, core, subject.cache, in_shell)
    counts = [0] * len(cases)
    total = len(CORES) * subject.frames
    with progress("Regression, frames through a core", total) as show:

        def work(index: int) -> None:
            def count(frames: int) -> None:
                counts[index] = frames
                show(min(sum(counts), total))

            cases[index].run(count)

        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            list(pool.map(work, range(len(cases))))
        finally:
            pool.shutdown(cancel_futures=True)
