"""Runs the board's driver against the shell's RTL, through a model of AXI DMA."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from fpnet.base.errors import FpnetError
from fpnet.hw.design import Design, Frames
from fpnet.hw.driver import Accelerator, DriverError, Register
from fpnet.hw.shell import shell_top
from fpnet.hw.sim import shell_bench, simulator
from fpnet.hw.sim.checks import checked_simulator
from fpnet.hw.sim.shell_bench import SimulatedBoard as SimulatedBoard

STALL = 0.3  # the share of cycles in which the DMA pauses


@dataclass(frozen=True)
class Reload:
    before: Frames
    after: Frames
    load_cycles: dict[str, int]  # by core, from the driver's call to its return


def run_task[Answer](
    design: Design,
    core: str,
    task: Callable[[Accelerator, SimulatedBoard], Answer],
    cache: Path,
    seed: int = 0,
    task_folder: Path | None = None,
) -> Answer:
    """Call `task` on a simulated board. It is pickled, so the simulator must find its module installed
    or in `task_folder`."""
    program = checked_simulator(design, core, cache, in_shell=True)
    job = design.model, core, task
    answer: Answer | DriverError = simulator.run(
        program, shell_bench.__name__, job, design.folder, seed, bench_folder=task_folder
    )
    if isinstance(answer, DriverError):
        raise FpnetError(f"The driver failed on the simulated {shell_top(design, core)}: {answer}")
    return answer


def run_through_shell(
    design: Design, tones: NDArray[Any], cache: Path, seed: int = 0
) -> tuple[Frames, dict[str, int]]:
    """The frames after STA and AP under random stalls, and what the shells counted for one frame without."""
    frames = {design.source.payload: tones}
    cycles: dict[str, int] = {}
    for name, core in design.cores.items():
        found, counted = run_task(design, name, partial(_stream, frames[core.source.payload]), cache, seed)
        frames |= found
        cycles |= counted
    return frames, cycles


def _stream(
    frames: NDArray[Any], accelerator: Accelerator, board: SimulatedBoard
) -> tuple[Frames, dict[str, int]]:
    cycles = {f"{accelerator.core}_core_cycles": accelerator.latency()}
    cycles[f"{accelerator.core}_cycles"] = accelerator.read(Register.BATCH_CYCLES)
    board.dma.stall = STALL
    return accelerator.run(frames), cycles


def run_with_reload(
    design: Design, other: Design, before: NDArray[Any], after: NDArray[Any], cache: Path, seed: int = 0
) -> Reload:
    """In one simulation of each of `design`'s cores: stream frames, load `other`'s weights, stream again."""
    reload = Reload({design.source.payload: before}, {design.source.payload: after}, {})
    for name, core in design.cores.items():
        inputs = reload.before[core.source.payload], reload.after[core.source.payload]
        task = partial(_reload, *inputs, other.folder.resolve() / core.weights_file, other.digest)
        early, late, reload.load_cycles[name] = run_task(design, name, task, cache, seed)
        reload.before.update(early)
        reload.after.update(late)
    return reload


def _reload(
    before: NDArray[Any],
    after: NDArray[Any],
    weights: Path,
    digest: str,
    accelerator: Accelerator,
    board: SimulatedBoard,
) -> tuple[Frames, Frames, int]:
    board.dma.stall = STALL
    early, start = accelerator.run(before), board.cycle()
    accelerator.load_weights(weights)
    cycles = board.cycle() - start
    if not accelerator.holds(digest):
        raise DriverError(
            f"After a load of model {digest}, the digest registers hold {accelerator.digest()}."
        )
    return early, accelerator.run(after), cycles
