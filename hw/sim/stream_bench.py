"""The cocotb bench of one core. It runs inside the simulator, and only drives and records; its caller judges.

The first frame enters an idle core, for the latency. The next few follow without a pause, for the interval.
The rest meet random idle input and back-pressure. Beats pass through files, which the modules in rtl/ play
and record, so Python need not wake in every cycle.
"""

import random
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain, count, pairwise
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge, RisingEdge, Timer

from fpnet.hw.sim.simulator import exchange_folder, give_answer, take_job, tell_progress

PERIOD_NS = 4
_BURST_FRAMES = 250  # the core drains after so many, which bounds the stretch to trace
_DOOMED_FRAMES = 4  # queued for the core when it is reset
_POLL_CYCLES = 100


@dataclass(frozen=True)
class Job:
    source: str  # the input port's prefix
    frames: list[list[int]]  # the beats of each frame
    sinks: dict[str, int]  # beats a frame, by output port
    watched: list[str]  # inner streams to time and trace
    unstalled: int  # frames before the stalls begin
    cycles: int  # about how long a frame takes
    threshold: int | None  # None: a loadable core's own
    patience: int = 2  # the longest stall, as a multiple of `cycles`
    reset_every: int | None = None  # frames between resets, each of which cuts other frames short
    traced: int | None = None  # a frame to trace, after which the bench stops
    timed: bool = True  # whether to record the spans of the first frame
    weights: bytes = b""  # a file to offer while the stalled frames flow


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
    frames_before_load: int | None = None  # that were out when the core took its first byte of weights


def _cycles(number: int) -> Timer:
    return Timer(number * PERIOD_NS, "ns")


class _Bench:
    """It acts on falling edges, and waits for whole cycles."""

    def __init__(self, dut: Any, job: Job) -> None:
        self.dut, self.job = dut, job
        self.record = Record({name: [] for name in job.sinks})
        self.outputs = {name: (exchange_folder() / f"{name}.hex").open() for name in job.sinks}
        self.collected = dict.fromkeys(job.sinks, 0)  # beats, the dropped ones included
        prefixes = {name: f"{name}_t" for name in (job.source, *job.sinks)}
        prefixes |= {name: f"{name}_" for name in job.watched}
        self.streams = {
            name: [dut.core[prefix + signal] for signal in ("valid", "ready", "data")]
            for name, prefix in prefixes.items()
        }

    async def time_streams(self) -> None:
        offered: dict[str, int] = {}  # since when each stream's present beat has waited
        for cycle in count():
            await RisingEdge(self.dut.clk)
            for name, (valid, ready, _) in self.streams.items():
                if valid.value:
                    offered.setdefault(name, cycle)
                    if ready.value:
                        since = offered.pop(name)
                        self.record.spans.setdefault(name, Span(since, cycle, since)).last_offered = since
            if self.frames_out():
                return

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

    def frames_out(self) -> int:
        """Since the last collection."""
        return min(
            (int(self.dut[f"{name}_taken"].value) - self.collected[name]) // beats
            for name, beats in self.job.sinks.items()
        )

    async def pulse(self, signal: Any) -> None:
        signal.value = 1
        await _cycles(1)
        signal.value = 0

    async def play(self, port: str, beats: list[int], signal: Any) -> None:
        (exchange_folder() / f"{port}.hex").write_text(("%x\n" * len(beats)) % tuple(beats))
        await self.pulse(signal)

    async def send(self, frames: list[list[int]]) -> None:
        """Returns when all are out, or when nothing has moved for far too long."""
        job, record = self.job, self.record
        await self.play(job.source, list(chain(*frames)), self.dut.play)
        limit = 15 * job.patience * job.cycles + 200 * len(frames[0]) + 2000 + 2 * len(job.weights)
        done = quiet = 0
        while done < len(frames) and not record.hung:
            wait = max(_POLL_CYCLES, (len(frames) - done) * len(frames[0]), job.cycles // 4)
            await _cycles(wait)
            now = self.frames_out()
            done, quiet = now, 0 if now > done else quiet + wait
            record.hung = quiet > limit
            tell_progress(len(record.ends) + done)
        await self.collect()

    async def collect(self, keep: bool = True) -> None:
        await self.pulse(self.dut.flush)
        ends = []
        for name, beats in self.job.sinks.items():
            words = self.outputs[name].read().split()
            self.collected[name] += len(words) // 2
            if keep:
                self.record.beats[name] += [int(word, 16) for word in words[::2]]
                ends.append([int(word, 16) for word in words[1::2][beats - 1 :: beats]])
        self.record.ends += [max(cycles) for cycles in zip(*ends, strict=False)]

    async def interrupt(self) -> None:
        """One edge of reset, with frames anywhere inside the core."""
        doomed = random.choices(self.job.frames, k=_DOOMED_FRAMES)
        await self.play(self.job.source, list(chain(*doomed)), self.dut.play)
        await _cycles(random.randint(1, random.choice((1, 3)) * self.job.cycles))
        await self.pulse(self.dut.rst)
        await self.collect(keep=False)

    async def load(self) -> None:
        """Offer the weights at any point of the next frame or two."""
        await _cycles(random.randint(2, 2 * self.job.cycles))
        *early, last = self.job.weights
        await self.play("s_weights", [*early, 0x100 | last], self.dut.offer_weights)
        await RisingEdge(self.dut.s_weights_tready)
        self.record.frames_before_load = len(self.record.ends) + self.frames_out()

    async def run(self) -> None:
        job, record = self.job, self.record
        total = len(job.frames)
        edges = {1, min(job.unstalled, total), total, *range(0, total, job.reset_every or _BURST_FRAMES)}
        for first, end in pairwise(sorted(edges)):
            if first == 0 and job.timed:
                cocotb.start_soon(self.time_streams())
            if first == job.unstalled:
                self.dut.longest_pause.value = job.patience * job.cycles
                if job.weights:
                    cocotb.start_soon(self.load())
            if first and job.reset_every and first % job.reset_every == 0:
                await self.interrupt()
            if job.traced is not None and first <= job.traced < end:
                cocotb.start_soon(self.trace(job.traced - first))
            await self.send(job.frames[first:end])
            if record.hung or record.trace:
                return
        self.dut.longest_pause.value = 0
        await _cycles(job.cycles)  # for any beat too many
        await self.collect()


@cocotb.test()
async def stream_frames(dut: Any) -> None:
    job: Job = take_job()
    for signal in (dut.play, dut.offer_weights, dut.flush, dut.longest_pause):
        signal.value = 0
    dut.threshold.value, dut.own_threshold.value = job.threshold or 0, job.threshold is None
    dut.rst.value = 1
    Clock(dut.clk, PERIOD_NS, "ns", impl="gpi").start(start_high=False)
    await RisingEdge(dut.clk)  # one edge of reset must be enough
    await FallingEdge(dut.clk)
    dut.rst.value = 0
    await _cycles(40)  # a loadable core first reads its digest
    bench = _Bench(dut, job)
    await bench.run()
    give_answer(bench.record)
