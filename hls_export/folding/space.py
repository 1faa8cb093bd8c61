"""The plans that a core can be built to, and what each costs.

A plan picks an option for each operator. It also cuts each vector between two dense layers into beats, which
ties the options of its writer to those of its reader.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from math import lcm

import numpy as np
from numpy.typing import NDArray
from qonnx.core.modelwrapper import ModelWrapper

from fpnet.hls_export.family import Family
from fpnet.hls_export.folding.dataflow import STEADY_FRAMES, Dataflow
from fpnet.hls_export.folding.resources import Resources, fifo
from fpnet.hls_export.folding.timing import Schedule
from fpnet.hls_export.ops.matrix import Matrix
from fpnet.hls_export.ops.node import Option
from fpnet.hls_export.ops.stream import Stream

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Choice:
    inputs: tuple[Stream, ...]
    outputs: tuple[Stream, ...]
    option: Option


Plan = tuple[Choice, ...]
"""In the order of the dataflow's operators."""


@dataclass(frozen=True)
class Menu:
    """An operator's choices between given streams, and their figures side by side."""

    choices: list[Choice]
    cycles: Floats
    latency: Floats
    resources: Floats  # [choices, (lut, dsp, bram36)]


@dataclass(frozen=True)
class Cut:
    """A vector that may be cut into beats in several ways."""

    writer: int
    reader: int
    streams: list[Stream]  # narrowest first


@dataclass(frozen=True)
class Outcome:
    ends: tuple[int, ...]  # for each result: the cycles from the frame's offer until it is out
    busiest: int  # cycles for which a frame keeps an operator or the port busy, at most
    resources: Resources

    @property
    def cycles(self) -> int:
        return max(self.ends)


class Space:
    def __init__(self, model: ModelWrapper, family: Family) -> None:
        self.model, self.family = model, family
        self.flow = flow = Dataflow.of(model)
        self.cuts = list(self._cuts())
        self._cut_after = {cut.writer: cut for cut in self.cuts}
        self._cut_before = {cut.reader: cut for cut in self.cuts}
        self._inputs = [tuple(operator.inputs) for operator in flow.operators]
        self._outputs = [tuple(operator.outputs) for operator in flow.operators]
        self._fifo = cache(lambda width, depth: fifo(family, width, depth))
        self.menu = cache(self._menu)
        self.outcome = cache(self._outcome)
        self.exact_outcome = cache(self._exact_outcome)

    def _cuts(self) -> Iterator[Cut]:
        flow = self.flow
        readers = {name: index for index, names in enumerate(flow.inputs) for name in names}
        for index, writer in enumerate(flow.operators):
            stream = writer.outputs[0]
            if not isinstance(writer, Matrix) or stream.name not in readers:
                continue
            reader = flow.operators[readers[stream.name]]
            if writer.lane_step and reader.lane_step:
                size, step = stream.beats * stream.lanes, lcm(writer.lane_step, reader.lane_step)
                widths = [lanes for lanes in range(step, size + 1, step) if size % lanes == 0]
                cuts = [replace(stream, beats=size // lanes, lanes=lanes) for lanes in widths]
                yield Cut(index, readers[stream.name], cuts)

    def _menu(self, index: int, inputs: tuple[Stream, ...], outputs: tuple[Stream, ...]) -> Menu:
        options = self.flow.operators[index].options(inputs, outputs)
        figures = [
            (o.cycles, o.latency, o.resources.lut, o.resources.dsp, o.resources.bram36) for o in options
        ]
        table = np.array(figures, float).reshape(-1, 5)
        choices = [Choice(inputs, outputs, option) for option in options]
        return Menu(choices, table[:, 0], table[:, 1], table[:, 2:])

    def _output_cuts(self, index: int) -> list[tuple[Stream, ...]]:
        after = self._cut_after.get(index)
        return [(stream,) for stream in after.streams] if after else [self._outputs[index]]

    def menus(self, index: int, earlier: Sequence[Choice]) -> list[Menu]:
        """What an operator can do after the `earlier` choices: a menu for each way to cut its output."""
        before = self._cut_before.get(index)
        inputs = earlier[before.writer].outputs if before else self._inputs[index]
        return [self.menu(index, inputs, outputs) for outputs in self._output_cuts(index)]

    def all_menus(self, index: int) -> Iterator[Menu]:
        before = self._cut_before.get(index)
        inputs = self._output_cuts(before.writer) if before else [self._inputs[index]]
        return (self.menu(index, *streams) for streams in product(inputs, self._output_cuts(index)))

    def unbuildable(self) -> list[str]:
        """The operators that have no option, however their streams are cut."""
        return [
            operator.name
            for index, operator in enumerate(self.flow.operators)
            if not any(menu.choices for menu in self.all_menus(index))
        ]

    def cheapest(self, price: Callable[[Menu], Floats], count: int) -> list[Plan]:
        """The cheapest plan under each of `count` prices; `price` gives [count, choices]. It is exact.

        Cuts tie operators only into chains, so each chain is solved from its end.
        """

        @cache
        def chain_from(index: int, before: tuple[Stream, ...]) -> tuple[Floats, list[dict[int, Choice]]]:
            after = self._cut_after.get(index)
            least, picks = np.full(count, np.inf), [dict[int, Choice]()] * count
            for outputs in self._output_cuts(index):
                if not (menu := self.menu(index, before, outputs)).choices:
                    continue
                prices = price(menu)
                rest, rest_picks = chain_from(after.reader, outputs) if after else (0.0, [{}] * count)
                total, best = prices.min(1) + rest, prices.argmin(1)
                for row in np.flatnonzero(total < least):
                    picks[row] = {index: menu.choices[best[row]], **rest_picks[row]}
                least = np.minimum(least, total)
            return least, picks

        indices = range(len(self.flow.operators))
        picked: list[dict[int, Choice]] = [{} for _ in range(count)]
        for first in (index for index in indices if index not in self._cut_before):
            _, chain_picks = chain_from(first, self._inputs[first])
            for whole, part in zip(picked, chain_picks, strict=True):
                whole |= part
        return list(dict.fromkeys(tuple(whole[index] for index in indices) for whole in picked))

    # ---- What a plan costs. With `overlapped`, its FIFOs let frames follow each other at the full rate.

    def least_outcome(self, plan: Plan) -> Outcome:
        """A quick bound: the plan is no faster, and no smaller, than this."""
        lut = ff = dsp = bram36 = 0.0
        for choice in plan:
            own = choice.option.resources
            lut, ff, dsp, bram36 = lut + own.lut, ff + own.ff, dsp + own.dsp, bram36 + own.bram36
        busiest = max(self.flow.streams[self.flow.port].beats, *(choice.option.cycles for choice in plan))
        return Outcome((busiest,), busiest, Resources(lut, ff, dsp, bram36))

    def _outcome(self, plan: Plan, overlapped: bool) -> Outcome:
        """Exact, except that overlapped frames' FIFOs are judged from a short run."""
        least = self.least_outcome(plan)
        frames = 2 if overlapped and not self.flow.loop_beats else 1
        times = self.flow.run([choice.option.timing for choice in plan], frames, least.busiest)
        return self._with_fifos(plan, least, times, frames)

    def _exact_outcome(self, plan: Plan, overlapped: bool) -> Outcome:
        times, frames, _ = self._sizing_run(plan, overlapped)
        return self._with_fifos(plan, self.least_outcome(plan), times, frames)

    def latency(self, plan: Plan) -> int:
        """From the first beat taken to the last beat given, both counted."""
        times = self.flow.run([choice.option.timing for choice in plan])
        return self.flow.finished(times)[0] - int(times.taken[self.flow.port][0]) + 1

    def _with_fifos(self, plan: Plan, least: Outcome, times: Schedule, frames: int) -> Outcome:
        depths = self.flow.depths(times)
        streams = (stream for choice in plan for stream in choice.outputs if stream.name in depths)
        fifos = [self._fifo(stream.width, depths[stream.name]) for stream in streams]
        fifo_total = Resources(sum(each.lut for each in fifos), sum(each.ff for each in fifos))
        results = (times.valid[name] for name in self.flow.results)
        ends = tuple(int(valid[len(valid) // frames - 1]) + 1 for valid in results)
        return Outcome(ends, least.busiest, least.resources + fifo_total)

    def _sizing_run(self, plan: Plan, overlapped: bool) -> tuple[Schedule, int, int]:
        """The schedule that the FIFOs must allow, its frames, and the cycles from one frame to the next."""
        timings = [choice.option.timing for choice in plan]
        if overlapped:
            interval = self.flow.least_interval(timings)
            return self.flow.run(timings, STEADY_FRAMES, interval), STEADY_FRAMES, interval
        times = self.flow.run(timings)
        return times, 1, self.flow.finished(times)[0] + 1

    def build(self, plan: Plan, overlapped: bool) -> int:
        """Fold the model's operators to `plan`. Returns the most cycles from one frame to the next."""
        times, _, interval = self._sizing_run(plan, overlapped)
        depths = self.flow.depths(times)
        for operator, choice in zip(self.flow.operators, plan, strict=True):
            operator.connect(choice.inputs, choice.outputs)
            operator.choose(choice.option.fold)
            operator.set_nodeattr("outFIFODepths", [depths.get(stream.name, 0) for stream in choice.outputs])
        return interval
