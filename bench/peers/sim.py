"""A peer's RTL in the bench that times our own cores."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.base.files import user_cache
from fpnet.bench.peers.parts import Integers, Part, Range
from fpnet.hw.sim import core_bench, simulator

TOP = "peer"
WIDEST_BEAT = 2048  # bits that cocotb can read from one signal


@dataclass(frozen=True)
class Built:
    """The module `peer`, with clk, rst and the streams s_in and m_out. All its files lie in one folder."""

    sources: list[Path]
    lanes_out: int
    range_out: Range
    expected: Integers  # [frames, values]
    cycles: int  # about how long a frame takes

    def digest(self) -> str:
        return digest_files(self.sources[0].parent.iterdir())


def digest_files(paths: Iterable[Path]) -> str:
    total = hashlib.sha256()
    for path in sorted(paths):
        total.update(path.name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return total.hexdigest()


def simulate(part: Part, built: Built) -> dict[str, int]:
    """The first frame enters an idle design and gives the latency. The others meet random stalls."""
    beats = built.expected.shape[1] // built.lanes_out
    frames = _packed(part.frames, part.lanes_in, part.layers[0].source.bits)
    job = core_bench.Job("s_in", frames, {"m_out": beats}, [], 1, built.cycles, None)
    program = simulator.build(built.sources, TOP, user_cache())
    record = simulator.run(program, core_bench.__name__, job, built.sources[0].parent)
    if record.hung or len(record.beats["m_out"]) != len(frames) * beats:
        given = len(record.beats["m_out"])
        raise FpnetError(f"The peer's {part.name} gave {given} beats of {len(frames) * beats}.")
    values = _unpacked(record.beats["m_out"], built.lanes_out, built.range_out)
    return {
        "cycles": record.spans["m_out"].last_offered - record.spans["s_in"].first_taken + 1,
        "frames": len(frames),
        "mismatches": int((values != built.expected.ravel()).sum()),
    }


def _packed(frames: Integers, lanes: int, bits: int) -> list[list[int]]:
    fields = (frames % 2**bits).reshape(len(frames), -1, lanes).tolist()
    return [[sum(value << lane * bits for lane, value in enumerate(beat)) for beat in f] for f in fields]


def _unpacked(beats: list[int], lanes: int, values: Range) -> Integers:
    bits = values.bits
    fields = np.array([(beat >> lane * bits) % 2**bits for beat in beats for lane in range(lanes)])
    return fields - (fields >> bits - 1 << bits) * values.signed
