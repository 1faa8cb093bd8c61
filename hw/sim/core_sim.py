"""Frames through the RTL of the cores, and the cycles that they took."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpnet.base.errors import FpnetError
from fpnet.base.progress import progress
from fpnet.hw.design import CORES, PORTS, Core, Design, Frames
from fpnet.hw.sim import core_bench, simulator
from fpnet.hw.sim.checks import checked_simulator
from fpnet.hw.sim.core_bench import Job, Record

UNSTALLED_FRAMES = 7  # one alone, and enough in a row for the interval to settle


@dataclass(frozen=True)
class Simulation:
    frames: Frames
    records: dict[Core, Record]


def simulate(
    design: Design, bfm: NDArray[np.int8], cache: Path, seed: int = 0, stall: bool = True
) -> Simulation:
    """The AP is fed the codewords that the STA's RTL gave. `cache` keeps the built simulators."""
    frames, records = design.blank_frames(len(bfm), bfm_in=bfm), {}
    for core in CORES:
        job = make_job(design, core, frames, unstalled=UNSTALLED_FRAMES if stall else len(bfm))
        checked_simulator(design, core, cache)  # here, so that the build does not count as time a frame
        with progress(f"Simulating the {core.upper()}", len(bfm)) as show:
            records[core] = run_job(design, core, job, cache, seed, show)
        frames = with_outputs(frames, core, job, records[core])
    return Simulation(frames, records)


def make_job(design: Design, core: Core, frames: Frames, **traffic: Any) -> Job:
    """The core's inputs in `frames`. `traffic` sets further fields of the job."""
    source, *sinks = PORTS[core]
    beats = frames.bfm_in if core == "sta" else frames.code[:, None]
    job = Job(
        source,
        [[int.from_bytes(beat.tobytes(), "little") for beat in frame] for frame in beats],
        {name: design.tones if name == "m_bfm" else 1 for name in sinks},
        design.streams(core),
        UNSTALLED_FRAMES,
        design.cycles[core],
        design.threshold if core == "ap" else None,
    )
    return replace(job, **traffic)


def run_job(
    design: Design,
    core: Core,
    job: Job,
    cache: Path,
    seed: int,
    on_progress: Callable[[int], None] = lambda count: None,
) -> Record:
    program = checked_simulator(design, core, cache)
    return simulator.run(program, core_bench.__name__, job, design.folder, seed, on_progress)


def with_outputs(frames: Frames, core: Core, job: Job, record: Record) -> Frames:
    """`frames`, with what the core's RTL gave in place of that core's outputs."""

    def port(name: str, like: NDArray[Any]) -> NDArray[Any]:
        beats, wanted = record.beats[name], len(like) * job.sinks[name]
        if record.hung or len(beats) != wanted:
            fault = (
                f"stopped in frame {len(record.ends)}" if record.hung else "gave the wrong number of beats"
            )
            raise FpnetError(f"The {core.upper()}'s RTL {fault}: {name} carried {len(beats)} of {wanted}.")
        data = bytearray().join(beat.to_bytes(like.nbytes // wanted, "little") for beat in beats)
        return np.frombuffer(data, like.dtype).reshape(like.shape)

    if core == "sta":
        return replace(frames, code=port("m_code", frames.code))
    return replace(frames, bfm_out=port("m_bfm", frames.bfm_out), result=port("m_result", frames.result))


def _cycles_until(record: Record, stream: str) -> int:
    """From the core's first beat in to the stream's last beat, both counted."""
    return record.spans[stream].last_offered - _start(record) + 1


def _start(record: Record) -> int:
    return min(span.first_taken for span in record.spans.values())


def latency(simulation: Simulation) -> dict[str, int]:
    sta, ap = simulation.records["sta"], simulation.records["ap"]
    cycles = {
        "sta_cycles": _cycles_until(sta, "m_code"),
        "ap_cycles": max(_cycles_until(ap, "m_bfm"), _cycles_until(ap, "m_result")),
    }
    return cycles | {
        "decoder_cycles": _cycles_until(ap, "m_bfm"),
        "head_cycles": _cycles_until(ap, "zone"),
        "adblock_cycles": _cycles_until(ap, "score"),
        "total_cycles": sum(cycles.values()),
        "interval_cycles": max(int(np.diff(record.ends[:UNSTALLED_FRAMES])[-1]) for record in (sta, ap)),
    }


def timeline(design: Design, simulation: Simulation) -> dict[Core, dict[str, tuple[int, int]]]:
    """For each operator, the cycles in which it starts on a frame and offers its last beat."""

    def span(record: Record, inputs: list[str], outputs: list[str]) -> tuple[int, int]:
        # A matrix works on a beat before it takes it; an operator with several inputs waits for them.
        taken = min(record.spans[name].first_taken for name in inputs)
        first = record.spans[inputs[0]].first_offered if len(inputs) == 1 else taken
        return max(0, first - _start(record)), max(_cycles_until(record, name) for name in outputs) - 1

    return {
        core: {name: span(record, *streams) for name, streams in design.operators[core].items()}
        for core, record in simulation.records.items()
    }
