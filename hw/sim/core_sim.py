"""Frames through the RTL of the cores, and the cycles that they took."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpnet.base.errors import FpnetError
from fpnet.base.progress import progress
from fpnet.hw.design import Core, Design, Frames
from fpnet.hw.sim import simulator, stream_bench
from fpnet.hw.sim.checks import checked_simulator
from fpnet.hw.sim.stream_bench import Job, Record

UNSTALLED_FRAMES = 7  # one alone, and enough in a row for the interval to settle


@dataclass(frozen=True)
class Simulation:
    frames: Frames
    records: dict[str, Record]


@dataclass(frozen=True)
class Latency:
    """From a core's first beat in to a stream's last beat, both counted."""

    sta_cycles: int
    ap_cycles: int
    decoder_cycles: int
    head_cycles: int | None  # None for a codec alone
    adblock_cycles: int | None
    total_cycles: int
    interval_cycles: int

    def report(self) -> dict[str, int]:
        return {key: cycles for key, cycles in asdict(self).items() if cycles is not None}


def simulate(
    design: Design, tones: NDArray[Any], cache: Path, seed: int = 0, stall: bool = True
) -> Simulation:
    """The AP is fed the codewords that the STA's RTL gave. `cache` keeps the built simulators."""
    frames, records = {design.source.payload: tones}, {}
    for name, core in design.cores.items():
        job = make_job(design, name, frames, unstalled=UNSTALLED_FRAMES if stall else len(tones))
        checked_simulator(design, name, cache)  # here, so that the build does not count as time a frame
        with progress(f"Simulating the {name.upper()}", len(tones)) as show:
            records[name] = run_job(design, name, job, cache, seed, show)
        frames |= outputs(core, job, records[name])
    return Simulation(frames, records)


def make_job(design: Design, core: str, frames: Frames, **traffic: Any) -> Job:
    """The core's input is taken from `frames`. `traffic` sets further fields of the job."""
    own = design.cores[core]
    data = own.source.to_bytes(frames[own.source.payload])
    job = Job(
        own.source.name,
        _as_numbers(data).tolist(),
        {port.name: port.beats for port in own.sinks},
        own.streams,
        UNSTALLED_FRAMES,
        own.cycles,
        design.threshold,
    )
    return replace(job, **traffic)


def _as_numbers(data: NDArray[np.uint8]) -> NDArray[Any]:
    """Little-endian bytes on the last axis to Python's integers."""
    words = np.pad(data, ((0, 0), (0, 0), (0, -data.shape[-1] % 8))).view("<u8")
    numbers = words[..., 0]
    for place in range(1, words.shape[-1]):
        numbers = numbers.astype(object) | words[..., place].astype(object) << 64 * place
    return numbers


def run_job(
    design: Design,
    core: str,
    job: Job,
    cache: Path,
    seed: int,
    on_progress: Callable[[int], None] = lambda count: None,
) -> Record:
    program = checked_simulator(design, core, cache)
    record: Record = simulator.run(program, stream_bench.__name__, job, design.folder, seed, on_progress)
    return record


def outputs(core: Core, job: Job, record: Record) -> Frames:
    """What the core's RTL gave."""
    found = {}
    for port in core.sinks:
        beats, wanted, size = record.beats[port.name], len(job.frames) * port.beats, port.beat_bytes
        if record.hung or len(beats) != wanted:
            fault = (
                f"stopped in frame {len(record.ends)}" if record.hung else "gave the wrong number of beats"
            )
            raise FpnetError(
                f"The {core.name.upper()}'s RTL {fault}: {port.name} carried {len(beats)} of {wanted}."
            )
        data = bytearray().join([beat.to_bytes(size, "little") for beat in beats])
        found[port.payload] = port.from_bytes(np.frombuffer(data, np.uint8))
    return found


def _cycles_until(record: Record, stream: str) -> int:
    return record.spans[stream].last_offered - _start(record) + 1


def _start(record: Record) -> int:
    return min(span.first_taken for span in record.spans.values())


def latency(design: Design, simulation: Simulation) -> Latency:
    records, ap = simulation.records, simulation.records["ap"]
    cycles = {
        name: max(_cycles_until(records[name], port.name) for port in core.sinks)
        for name, core in design.cores.items()
    }
    return Latency(
        sta_cycles=cycles["sta"],
        ap_cycles=cycles["ap"],
        decoder_cycles=_cycles_until(ap, "m_bfm"),
        head_cycles=_cycles_until(ap, "zone") if design.has_result else None,
        adblock_cycles=_cycles_until(ap, "score") if design.has_result else None,
        total_cycles=sum(cycles.values()),
        interval_cycles=max(int(np.diff(each.ends[:UNSTALLED_FRAMES])[-1]) for each in records.values()),
    )


def timeline(design: Design, simulation: Simulation) -> dict[str, dict[str, tuple[int, int]]]:
    """For each operator, the cycles in which it starts on a frame and offers its last beat."""

    def span(record: Record, inputs: list[str], outputs: list[str]) -> tuple[int, int]:
        # A matrix works on a beat before it takes it; an operator with several inputs waits for them.
        taken = min(record.spans[name].first_taken for name in inputs)
        first = record.spans[inputs[0]].first_offered if len(inputs) == 1 else taken
        return max(0, first - _start(record)), max(_cycles_until(record, name) for name in outputs) - 1

    return {
        core: {
            name: span(record, operator.inputs, operator.outputs)
            for name, operator in design.cores[core].operators.items()
        }
        for core, record in simulation.records.items()
    }
