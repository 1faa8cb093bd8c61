"""The cost model's clock: when each beat crosses each stream, if no FIFO is ever full.

Times are cycle numbers, one for each beat in order; infinity stands for "not known yet".
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]


@dataclass(frozen=True)
class Passage:
    taken: list[Times]  # per input: when the operator accepts each beat
    valid: list[Times]  # per output: when each beat is first offered
    lead: int  # cycles from claiming a FIFO slot to offering its beat


Timing = Callable[[list[Times]], Passage]
"""From when an operator's input beats are offered to how they pass through it."""


@dataclass(frozen=True)
class TimedNode:
    inputs: Sequence[str]
    outputs: Sequence[str]
    timing: Timing


@dataclass(frozen=True)
class Schedule:
    valid: dict[str, Times]
    taken: dict[str, Times]
    lead: dict[str, int]

    def depth(self, stream: str) -> int:
        """The FIFO depth with which the stream's writer never waits.

        It also rules out deadlock under any stalls: operators that block on their streams form a Kahn
        network, which completes in every order of events if it completes in one.
        """
        claimed = self.valid[stream] - self.lead[stream]
        freed = np.searchsorted(self.taken.get(stream, self.valid[stream]), claimed)
        return int(np.max(np.arange(1, len(claimed) + 1) - freed))


def paced(offered: Times, gaps: int | NDArray[np.int64]) -> Times:
    """t[i] = max(offered[i], t[i - 1] + gaps[i - 1]); `gaps` repeats to the length of `offered`."""
    if isinstance(gaps, int):
        earliest = np.arange(len(offered), dtype=float) * gaps
    else:
        repeated = np.resize(gaps, len(offered)).astype(float)
        earliest = repeated.cumsum() - repeated
    return earliest + np.maximum.accumulate(offered - earliest)


def steady(latency: int, beats_per_output: int = 1, outputs: int = 1) -> Timing:
    """An operator that takes a beat a cycle from all its inputs at once."""

    def timing(offered: list[Times]) -> Passage:
        taken = paced(np.maximum.reduce(offered), 1)
        valid = taken[beats_per_output - 1 :: beats_per_output] + latency
        return Passage([taken] * len(offered), [valid] * outputs, latency)

    return timing


def schedule(nodes: Sequence[TimedNode], arrivals: Mapping[str, Times], beats: Mapping[str, int]) -> Schedule:
    """`beats` gives each stream's length. A loop through a shared block takes one sweep for each use."""
    result = Schedule(
        {name: np.full(count, np.inf) for name, count in beats.items()} | dict(arrivals), {}, {}
    )
    fresh = set(arrivals)
    while fresh:
        for node in nodes:
            if fresh.isdisjoint(node.inputs):
                continue
            fresh.difference_update(node.inputs)
            passage = node.timing([result.valid[name] for name in node.inputs])
            result.taken.update(zip(node.inputs, passage.taken, strict=True))
            for name, valid in zip(node.outputs, passage.valid, strict=True):
                result.lead[name] = passage.lead
                if (valid != result.valid[name]).any():
                    result.valid[name] = valid
                    fresh.add(name)
        fresh.intersection_update(name for node in nodes for name in node.inputs)
    return result
