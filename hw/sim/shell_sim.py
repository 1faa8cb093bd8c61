"""Runs the board's driver against the shell's RTL, through a model of AXI DMA."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fpnet.base.errors import FpnetError
from fpnet.hw import driver
from fpnet.hw.design import Core, Design, Frames
from fpnet.hw.shell import model_of, shell_top
from fpnet.hw.sim import simulator
from fpnet.hw.sim.checks import checked_simulator

if TYPE_CHECKING:
    from fpnet.hw.sim.shell_bench import SimulatedBoard

Answer = TypeVar("Answer")
_STALL = 0.3


def run_task(
    design: Design,
    core: Core,
    task: Callable[[driver.Accelerator, "SimulatedBoard"], Answer],
    cache: Path,
    seed: int = 0,
    task_folder: Path | None = None,
) -> Answer:
    """Call `task` on a simulated board. It is pickled, so the simulator must find its module installed
    or in `task_folder`."""
    program = checked_simulator(design, core, cache, in_shell=True)
    job = model_of(design), core, task
    answer = simulator.run(
        program, "fpnet.hw.sim.shell_bench", job, design.folder, seed, bench_folder=task_folder
    )
    if isinstance(answer, driver.DriverError):
        raise FpnetError(f"The driver failed on the simulated {shell_top(core)}: {answer}")
    return answer


def run_through_shell(
    design: Design, bfm_in: NDArray[np.int8], cache: Path, seed: int = 0
) -> tuple[Frames, dict[str, int]]:
    """The frames after STA and AP under random stalls, and what the shells counted for one frame without."""
    code, sta_cycles = run_task(design, "sta", partial(_stream, bfm_in), cache, seed)
    (bfm_out, result), ap_cycles = run_task(design, "ap", partial(_stream, code), cache, seed)
    return Frames(bfm_in, code, bfm_out, result), sta_cycles | ap_cycles


def _stream(
    frames: NDArray[Any], accelerator: driver.Accelerator, board: "SimulatedBoard"
) -> tuple[Any, dict[str, int]]:
    cycles = {f"{accelerator.core}_core_cycles": accelerator.latency()}
    cycles[f"{accelerator.core}_cycles"] = accelerator.read(driver.BATCH_CYCLES)
    board.dma.stall = _STALL
    return accelerator.encode(frames) if accelerator.core == "sta" else accelerator.decode(frames), cycles


def survive_cuts(
    expected: Frames, seed: int, accelerator: driver.Accelerator, board: "SimulatedBoard"
) -> None:
    """A task: each batch that ends in mid-frame must give an error record, and leave the next batch right."""
    chance, board.dma.stall = np.random.default_rng(seed), _STALL
    frame_bytes = accelerator.model.frame_bytes(accelerator.core)[0]
    for whole in (0, 1, 2) * 2:
        junk = chance.integers(
            256, size=whole * frame_bytes + chance.integers(1, frame_bytes), dtype=np.uint8
        )
        status = accelerator.exchange(junk)[:, -1].tolist()
        if status != [0] * whole + [driver.TRUNCATED]:
            raise driver.DriverError(f"A batch cut after {len(junk)} bytes gave records of status {status}.")
        driver.check_frames(accelerator, vars(expected))
