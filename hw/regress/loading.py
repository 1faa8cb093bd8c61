"""The regression's cases for loadable weights. Functions that take a board run inside the simulator."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.hw.design import Frames
from fpnet.hw.driver import Accelerator, Control, DriverError, Record, Register
from fpnet.hw.driver.weights import HEADER_BYTES, read_weights, with_checksum
from fpnet.hw.regress.case import MISMATCHES_SHOWN, Case, Compiled, Inputs
from fpnet.hw.regress.corners import corners
from fpnet.hw.sim import core_sim, shell_sim
from fpnet.hw.sim.compare import mismatches
from fpnet.hw.sim.shell_sim import SimulatedBoard

_SHELL_FRAMES = 8
_FRAMES_AROUND_A_LOAD = 24


@dataclass(frozen=True)
class _Model:
    """A weights file, and what a core that holds it must give."""

    weights: Path
    digest: str
    threshold: int
    expected: Frames


def _models(case: Case) -> list[_Model]:
    """The one that the core powers up with, then the others."""
    inputs, file = case.mixed(_SHELL_FRAMES), case.subject.design.cores[case.core].weights_file
    return [
        _Model(each.design.folder.resolve() / file, each.design.digest, each.design.threshold, frames)
        for each in (case.subject, *case.subject.others)
        for frames in [case.expected(inputs, each)]
    ]


def reload(case: Case) -> None:
    """Through the driver and the shell: every model in turn, and the first again, offered in mid-batch."""
    models = _models(case)
    shell_sim.run_task(
        case.subject.design, case.core, partial(_reload, models), case.subject.cache, case.next_seed()
    )
    case.frames += _SHELL_FRAMES * (len(models) + 2)


def _reload(models: list[_Model], accelerator: Accelerator, board: SimulatedBoard) -> None:
    board.dma.stall = shell_sim.STALL
    _check_holds(accelerator, models[0], "At power-up")
    for model in models[1:]:
        accelerator.load_weights(model.weights)
        _check_holds(accelerator, model, "After a load")

    # The DMA is still sending frames when the load is asked for, and has the file queued right behind them.
    core, old, new = accelerator.core, models[-1], models[0]
    batch, records = (
        accelerator.model.batch(core, old.expected),
        accelerator.model.records(core, old.expected),
    )
    file = new.weights.read_bytes()
    board.dma.in_mid_batch(partial(board.shell.write_dword, Register.CONTROL, Control.LOAD), file)
    cycles = 4 * (len(file) + len(batch) * accelerator.model.cycles[core] + batch.size)
    if board.link.exchange(batch.tobytes(), records.size, cycles) != records.tobytes():
        raise DriverError("A load that was asked for in mid-batch changed that batch's records.")
    accelerator.await_verdict()
    _check_holds(Accelerator(accelerator.model, core, board.link), new, "After a load in mid-batch")


def bad_loads(case: Case) -> None:
    """Foreign, damaged, cut and reset loads must give error records, and a good load must mend that."""
    own, other, *_ = _models(case)
    task = partial(_bad_loads, own, other, case.next_seed())
    shell_sim.run_task(case.subject.design, case.core, task, case.subject.cache, case.next_seed())
    case.frames += _SHELL_FRAMES


def _bad_loads(
    own: _Model, other: _Model, seed: int, accelerator: Accelerator, board: SimulatedBoard
) -> None:
    rng, weights = np.random.default_rng(seed), read_weights(other.weights)
    good = weights.to_bytes()

    def flipped(start: int, end: int) -> bytes:
        data = bytearray(good)
        data[rng.integers(start, end)] ^= 1 << rng.integers(8)
        return bytes(data)

    files = {
        "for another architecture": replace(
            weights, architecture=f"{int(weights.architecture, 16) ^ 1:08x}"
        ).to_bytes(),
        "with a wrong bit in its digest": flipped(HEADER_BYTES - 12, HEADER_BYTES - 4),
        "with a wrong bit in its tables": flipped(HEADER_BYTES, HEADER_BYTES + len(weights.tables)),
        "with a wrong bit in its checksum": flipped(len(good) - 4, len(good)),
        "cut short": good[: rng.integers(1, len(good))],
        "cut short and summed anew": with_checksum(good[: HEADER_BYTES + len(weights.tables) // 2]),
    }
    for fault, data in files.items():
        if accelerator.send_weights(data):
            raise DriverError(f"The core accepted a file {fault}.")
        _check_refused(accelerator, own, f"After a file {fault}")
    accelerator.load_weights(other.weights)
    _check_holds(accelerator, other, "After a refused load and a good one")

    board.link.write(Register.CONTROL, Control.LOAD)
    board.send_part(own.weights.read_bytes()[: rng.integers(HEADER_BYTES, len(good))])
    accelerator.reset()
    _check_refused(accelerator, own, "After a reset in mid-load")
    accelerator.load_weights(own.weights)
    accelerator.reset()
    _check_holds(accelerator, own, "After a good load and a reset")


def _check_holds(accelerator: Accelerator, model: _Model, when: str) -> None:
    if not accelerator.holds(model.digest):
        raise DriverError(f"{when}, the digest is {accelerator.digest()} instead of {model.digest}.")
    source = accelerator.model.ports(accelerator.core)[0]
    found = accelerator.run(model.expected[source.payload])
    if "result" in found and (threshold := accelerator.read(Register.THRESHOLD)) != model.threshold:
        raise DriverError(f"{when}, the threshold is {threshold} instead of {model.threshold}.")
    for payload, frames in found.items():
        if not np.array_equal(frames, model.expected[payload]):
            raise DriverError(f"{when}, {payload} differs from what model {model.digest} gives.")


def _check_refused(accelerator: Accelerator, model: _Model, when: str) -> None:
    errors = accelerator.read(Register.ERRORS)
    records = accelerator.exchange(accelerator.model.batch(accelerator.core, model.expected)[:2])
    if (records[:, -1] != Record.NO_WEIGHTS).any() or records[:, :-1].any():
        raise DriverError(f"{when}, frames gave other than empty error records.")
    if accelerator.read(Register.ERRORS) != errors + len(records) or int(accelerator.digest(), 16):
        raise DriverError(f"{when}, the registers do not show that the core holds no model.")


def load_in_stream(case: Case) -> None:
    """At the bare core: a load offered among frames, and then the new model's own corners."""
    for other in case.subject.others:
        built, _ = corners(other.exported / f"{case.core}.onnx", case.mixed(64), case.limits, case.rng)
        _load_among(case, other, np.concatenate([case.mixed(_FRAMES_AROUND_A_LOAD), built]))


def _load_among(case: Case, other: Compiled, inputs: Inputs) -> None:
    design, core = case.subject.design, case.subject.design.cores[case.core]
    old, new = case.expected(inputs), case.expected(inputs, other)
    weights = (other.design.folder / core.weights_file).read_bytes()
    job = core_sim.make_job(design, case.core, old, weights=weights, threshold=None, timed=False, unstalled=2)
    record = core_sim.run_job(design, case.core, job, case.subject.cache, case.next_seed())
    found, before = core_sim.outputs(core, job, record), record.frames_before_load
    if before is None:
        raise FpnetError(f"The core let {len(inputs)} frames pass, and never took the weights on offer.")
    expected = {payload: np.concatenate([old[payload][:before], new[payload][before:]]) for payload in old}
    if lines := list(islice(mismatches(design, expected, expected | found), MISMATCHES_SHOWN)):
        raise FpnetError(
            "\n".join([*lines, f"Model {other.design.digest} was loaded before frame {before}."])
        )
    case.frames += len(inputs)
