"""The cocotb bench of one core. It runs inside the simulator, and only drives and records; its caller judges.

The first frame enters an idle core, for the latency. The next few follow without a pause, for the interval.
The rest meet random idle input and back-pressure.
"""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge, Timer
from cocotb.utils import get_sim_steps
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource

from fpnet.hw.sim.simulator import give_answer, take_job, tell_progress

PERIOD_NS = 4
_STALL_CHANCES = (0, 0, 0, 0.1, 0.3, 0.6, 0.9, 1)
_POLL_CYCLES = 100
_BURST_FRAMES = 250  # the core drains after so many, which bounds memory and the stretch to trace
_DOOMED_FRAMES = 4  # queued for the core when it is reset


@dataclass(frozen=True)
class Job:
    source: str  # the input port's prefix
    frames: list[list[int]]  # the beats of each frame
    sinks: dict[str, int]  # beats a frame, by output port
    watched: list[str]  # inner streams to time and trace
    unstalled: int  # frames before the stalls begin
    cycles: int  # about how long a frame takes
    threshold: int | None
    patience: int = 2  # the longest stall, as a multiple of `cycles`
    reset_every: int | None = None  # frames between resets, each of which cuts other frames short
    traced: int | None = None  # a frame to trace, after which the bench stops


@dataclass
class Span:
    """The cycles in which frame 0 crossed a stream."""

    first_offered: int
    first_taken: int
    last_offered: int


@dataclass
class Trace:
    """Every stream in every cycle, from when a frame is first offered until it is out."""

    ahead: int  # frames that entered the idle core before it
    widths: dict[str, int]
    taken: Counter[str] = field(default_factory=Counter)  # their beats that had crossed each stream by then
    cycles: list[dict[str, tuple[bool, bool, int]]] = field(default_factory=list)  # valid, ready and data


@dataclass
class Record:
    beats: dict[str, list[int]] = field(default_factory=dict)  # all that left each output port
    spans: dict[str, Span] = field(default_factory=dict)  # by stream or port
    ends: list[int] = field(default_factory=list)  # the cycle in which each whole frame was out
    hung: bool = False
    trace: Trace | None = None


def _stalls(longest: int) -> Iterator[bool]:
    """Stretches that run from never stalling to a dead stop, long enough to fill every FIFO."""
    chance = random.Random(random.getrandbits(64))
    while True:
        stall = chance.choice(_STALL_CHANCES)
        for _ in range(chance.randint(1, chance.choice((8, 40, longest)))):
            yield chance.random() < stall


class _Bench:
    def __init__(self, dut: Any, job: Job) -> None:
        self.dut, self.job = dut, job
        self.record = Record({name: [] for name in job.sinks})
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(dut, job.source), dut.clk, byte_lanes=1)
        self.sinks = {
            name: AxiStreamSink(AxiStreamBus.from_prefix(dut, name), dut.clk, byte_lanes=1)
            for name in job.sinks
        }
        prefixes = {name: f"{name}_t" for name in (job.source, *job.sinks)}
        prefixes |= {name: f"{name}_" for name in job.watched}
        self.streams = {
            name: [dut[prefix + signal] for signal in ("valid", "ready", "data")]
            for name, prefix in prefixes.items()
        }

    async def time_streams(self) -> None:
        offered: dict[str, int] = {}  # since when each stream's present beat has waited
        for cycle in count():
            await RisingEdge(self.dut.clk)
            for name, (valid, ready, _) in self.streams.items():
                if valid.value:
                    offered.setdefault(name, cycle)
                if valid.value and ready.value:
                    since = offered.pop(name)
                    self.record.spans.setdefault(name, Span(since, cycle, since)).last_offered = since

    async def trace(self, ahead: int) -> None:
        job, taken = self.job, Counter[str]()
        trace = self.record.trace = Trace(ahead, {name: len(d) for name, (*_, d) in self.streams.items()})
        while any(taken[name] < (ahead + 1) * beats for name, beats in job.sinks.items()):
            await RisingEdge(self.dut.clk)
            handshakes = {name: (bool(v.value), bool(r.value)) for name, (v, r, _) in self.streams.items()}
            if taken[job.source] >= ahead * len(job.frames[0]):
                trace.cycles.append(
                    {n: (*handshakes[n], int(d.value)) for n, (*_, d) in self.streams.items()}
                )
            taken.update(name for name, pair in handshakes.items() if all(pair))
            if not trace.cycles:
                trace.taken = taken.copy()

    async def send(self, frames: list[list[int]]) -> None:
        """Returns when all are out, or when nothing has moved for far too long."""
        job, record = self.job, self.record
        for beats in frames:
            self.source.send_nowait(AxiStreamFrame(beats))
        done = quiet = 0
        while done < len(frames) and not record.hung:
            await Timer(_POLL_CYCLES * PERIOD_NS, "ns")
            now = min(self.sinks[name].count() // beats for name, beats in job.sinks.items())
            done, quiet = now, 0 if now > done else quiet + _POLL_CYCLES
            record.hung = quiet > 15 * job.patience * job.cycles + 200 * len(frames[0]) + 2000
            tell_progress(len(record.ends) + done)
        self.collect()

    def collect(self) -> None:
        ends = []
        for name, sink in self.sinks.items():
            received, beats = [sink.recv_nowait() for _ in range(sink.count())], self.job.sinks[name]
            self.record.beats[name] += [beat.tdata[0] for beat in received]
            ends.append([beat.sim_time_end for beat in received[beats - 1 :: beats]])
        self.record.ends += [
            max(times) // get_sim_steps(PERIOD_NS, "ns") for times in zip(*ends, strict=False)
        ]

    async def interrupt(self) -> None:
        """One edge of reset, with frames anywhere inside the core."""
        for beats in random.choices(self.job.frames, k=_DOOMED_FRAMES):
            self.source.send_nowait(AxiStreamFrame(beats))
        await ClockCycles(self.dut.clk, random.randint(2, random.choice((1, 3)) * self.job.cycles))
        await FallingEdge(self.dut.clk)
        self.dut.rst.value = 1
        self.source.clear()
        self.source.assert_reset()
        await FallingEdge(self.dut.clk)
        self.dut.rst.value = 0
        for sink in self.sinks.values():
            sink.clear()

    async def run(self) -> None:
        job, record = self.job, self.record
        total = len(job.frames)
        edges = {1, min(job.unstalled, total), total, *range(0, total, job.reset_every or _BURST_FRAMES)}
        for first, end in pairwise(sorted(edges)):
            if first == job.unstalled:
                for port in (self.source, *self.sinks.values()):
                    port.set_pause_generator(_stalls(job.patience * job.cycles))
            if first and job.reset_every and first % job.reset_every == 0:
                await self.interrupt()
            if job.traced is not None and first <= job.traced < end:
                cocotb.start_soon(self.trace(job.traced - first))
            timing = cocotb.start_soon(self.time_streams()) if first == 0 else None
            await self.send(job.frames[first:end])
            if timing:
                timing.cancel()
            if record.hung or record.trace:
                return
        for sink in self.sinks.values():
            sink.clear_pause_generator()
            sink.pause = False
        await Timer(job.cycles * PERIOD_NS, "ns")  # for any beat too many
        self.collect()


@cocotb.test()
async def stream_frames(dut: Any) -> None:
    job: Job = take_job()
    dut.rst.value = 1
    if job.threshold is not None:
        dut.threshold.value = job.threshold
    Clock(dut.clk, PERIOD_NS, "ns", impl="gpi").start(start_high=False)
    await ClockCycles(dut.clk, 1)  # one edge of reset must be enough
    await FallingEdge(dut.clk)
    dut.rst.value = 0
    bench = _Bench(dut, job)
    await ClockCycles(dut.clk, 10)
    await bench.run()
    give_answer(bench.record)
