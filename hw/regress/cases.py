"""The cases of the long regression. docs/verification.md lists them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from fpnet.hls_export.frontend.runtime import run_ap
from fpnet.hw import driver
from fpnet.hw.design import Frames
from fpnet.hw.regress import loading
from fpnet.hw.regress.case import Case, Recipe, Subject
from fpnet.hw.regress.corners import corners
from fpnet.hw.sim import shell_sim
from fpnet.hw.sim.shell_sim import SimulatedBoard

_POWER_UPS = 4
_SHELL_FRAMES = 8
_GOLDEN_FRAMES = 256  # real and random, beside the STA's corners


def _full_scale(case: Case) -> None:
    """All zero, all at either limit, and every value at one limit or the other."""
    limits = case.limits
    levels = [0 * limits, limits - 1, -limits, 1 - limits, 0 * limits + 1, 0 * limits - 1]
    either = np.where(case.random(case.share(0.002)) < 0, -limits, limits - 1)
    frames = np.concatenate([levels, either]).clip(max=limits - 1)  # a field of one bit holds no +1
    case.check(frames.astype(case.input_type))


def _corners(case: Case) -> None:
    reference = case.subject.exported / f"{case.core}.onnx"
    inputs, case.reached = corners(reference, case.mixed(256), case.limits, case.rng)
    case.check(inputs)


def _singular(case: Case) -> None:
    """For two receivers, whose rows are a tone's halves: rank one, a dead receiver, equal singular values."""
    csi = case.random(case.share(0.002))
    half = csi.shape[-1] // 2
    row, nothing = csi[..., :half], np.zeros_like(csi[..., half:])
    single = np.where(np.arange(half) < 2, row, 0)  # one antenna alone, so a shifted copy is orthogonal
    pairs = [(row, row), (row, nothing), (nothing, row), (single, np.roll(single, 2, axis=-1))]
    case.check(np.concatenate([np.concatenate(pair, axis=-1) for pair in pairs]))


def _threshold(case: Case) -> None:
    """At a frame's own score, just below it, and at both ends of the port's range."""
    inputs = case.mixed(8)
    scores = run_ap(case.subject.exported, inputs).score
    assert scores is not None
    score = int(np.sort(scores)[len(inputs) // 2])
    for threshold in (score, max(0, score - 1), 0, 2**32 - 1):
        case.check(inputs, threshold)


def _power_up(case: Case) -> None:
    """Every simulation starts from a random state, and these are further draws of it."""
    for _ in range(_POWER_UPS):
        case.check(case.mixed(4))


def _malformed(case: Case) -> None:
    """Through the driver and the shell: batches cut anywhere, each followed by a whole one."""
    expected, seed = case.expected(case.mixed(_SHELL_FRAMES)), case.next_seed()
    task = partial(_survive_cuts, expected, seed)
    shell_sim.run_task(case.subject.design, case.core, task, case.subject.cache, seed)
    case.frames += _SHELL_FRAMES


def _survive_cuts(
    expected: Frames, seed: int, accelerator: driver.Accelerator, board: SimulatedBoard
) -> None:
    rng, board.dma.stall = np.random.default_rng(seed), shell_sim.STALL
    frame_bytes, _ = accelerator.model.frame_bytes(accelerator.core)
    for whole in (0, 1, 2) * 2:
        junk = rng.integers(256, size=whole * frame_bytes + rng.integers(1, frame_bytes), dtype=np.uint8)
        status = accelerator.exchange(junk)[:, -1].tolist()
        if status != [0] * whole + [driver.Record.TRUNCATED]:
            raise driver.DriverError(f"A batch cut after {len(junk)} bytes gave records of status {status}.")
        driver.check_frames(accelerator, expected)


def _golden(case: Case) -> None:
    assert case.subject.golden
    frames, threshold = case.subject.golden
    case.check_frames(replace(case.subject.design, threshold=threshold), frames)


def _has_others(subject: Subject, core: str) -> bool:
    return bool(subject.others)


CASES = {
    "full-scale": Recipe(_full_scale),
    "corners": Recipe(_corners),
    "singular": Recipe(
        _singular, lambda subject, core: subject.design.cores[core].source.payload == "csi_in"
    ),
    "threshold": Recipe(_threshold, lambda subject, core: subject.design.cores[core].has_result),
    "power-up": Recipe(_power_up),
    "reset": Recipe(lambda case: case.check_many(case.mixed, 0.02, reset_every=3)),
    "long-stalls": Recipe(lambda case: case.check_many(case.mixed, 0.005, patience=20)),
    "malformed": Recipe(_malformed, in_shell=True),
    "reload": Recipe(loading.reload, _has_others, in_shell=True),
    "bad-loads": Recipe(loading.bad_loads, _has_others, in_shell=True),
    "load-in-stream": Recipe(loading.load_in_stream, _has_others),
    "back-to-back": Recipe(lambda case: case.check_many(case.mixed, 0.2, unstalled=case.subject.frames + 16)),
    "random": Recipe(lambda case: case.check_many(case.random, 0.4)),
    "real": Recipe(lambda case: case.check_many(case.real, 0.4)),
    "golden": Recipe(_golden, lambda subject, core: subject.golden is not None),
}


def cases_for(subject: Subject, seed: int, names: Iterable[str] = CASES) -> list[Case]:
    """Each of the named cases on each core that it applies to."""
    return [
        Case(name, core, subject, seed, CASES[name])
        for name in dict.fromkeys(names)
        for core in subject.design.cores
        if CASES[name].applies(subject, core)
    ]


def golden_frames(subject: Subject, seed: int) -> Frames:
    """Vectors to save, from the reference: each frame runs through both cores."""
    case = Case("golden", "sta", subject, seed, CASES["golden"])
    mixed = case.mixed(_GOLDEN_FRAMES)
    built, _ = corners(subject.exported / "sta.onnx", mixed, case.limits, case.rng)
    return case.expected(np.concatenate([mixed, built]))
