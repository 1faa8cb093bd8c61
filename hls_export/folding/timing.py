"""The cost model's clock: when each beat crosses each stream, if no FIFO is ever full.

Times are cycle numbers, one for each beat in order; infinity stands for "not known yet".
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]


@dataclass(frozen=True)
class BeatTimes:
    """When beats enter and leave one operator."""

    taken: list[Times]  # per input: when the operator accepts each beat
    valid: list[Times]  # per output: when each beat is first offered
    lead: int  # cycles from claiming a FIFO slot to offering its beat


Timing = Callable[[list[Times]], BeatTimes]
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
        freed = self.taken.get(stream, self.valid[stream]).searchsorted(claimed)
        return int((np.arange(1, len(claimed) + 1) - freed).max())


def paced(offered: Times, gaps: int | tuple[int, ...]) -> Times:
    """t[i] = max(offered[i], t[i - 1] + gaps[i - 1]); `gaps` repeats to the length of `offered`."""
    earliest = _back_to_back(gaps, len(offered))
    return earliest + np.maximum.accumulate(offered - earliest)


@lru_cache(maxsize=4096)
def _back_to_back(gaps: int | tuple[int, ...], beats: int) -> Times:
    repeated = np.resize(gaps, beats).astype(float)
    return repeated.cumsum() - repeated


def steady(latency: int, beats_per_output: int = 1, outputs: int = 1, gap: int = 1) -> Timing:
    """An operator that takes a beat from all its inputs at once, at most every `gap` cycles."""

    def timing(offered: list[Times]) -> BeatTimes:
        taken = paced(reduce(np.maximum, offered), gap)
        valid = taken[beats_per_output - 1 :: beats_per_output] + latency
        return BeatTimes([taken] * len(offered), [valid] * outputs, latency)

    return timing


def by_use(times: Times, uses: int, beats: int) -> list[Times]:
    """The beats of a shared block, whose `uses` take a frame of `beats` each in turn, parted by use."""
    return list(times.reshape(-1, uses, beats).swapaxes(0, 1).reshape(uses, -1))


def schedule(nodes: Sequence[TimedNode], arrivals: Mapping[str, Times], beats: Mapping[str, int]) -> Schedule:
    """Each node comes after those that feed it, but for the streams that close a loop.

    `beats` gives the length of those. A loop through a shared block takes one sweep for each use.
    """
    unknown = {name: np.full(count, np.inf) for name, count in beats.items()}
    result = Schedule(unknown | dict(arrivals), {}, {})
    read = {name for node in nodes for name in node.inputs}
    fresh = set(arrivals)
    while fresh & read:
        for node in nodes:
            if fresh.isdisjoint(node.inputs):
                continue
            fresh.difference_update(node.inputs)
            times = node.timing([result.valid[name] for name in node.inputs])
            result.taken.update(zip(node.inputs, times.taken, strict=True))
            for name, valid in zip(node.outputs, times.valid, strict=True):
                result.lead[name] = times.lead
                if name not in result.valid or valid.tobytes() != result.valid[name].tobytes():
                    result.valid[name] = valid
                    fresh.add(name)
    return result
