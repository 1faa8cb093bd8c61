"""The search for a core's best plan, against the cost model.

It starts from plans that are exactly the cheapest if each operator's time has a price or a cap. From the best
of those it makes one change after another, while that helps. Going over a limit is cheap at first and then
ever dearer, which lets time and area move between layers.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product
from math import ceil

import numpy as np

from fpnet.hls_export.folding.goal import Goal
from fpnet.hls_export.folding.resources import BRAM36_AREA, DSP_AREA, Resources
from fpnet.hls_export.folding.space import Choice, Cut, Floats, Menu, Outcome, Plan, Space

_OVERRUN_PRICES = (0.7, 3.0, 1e6)
_NEARBY = 2.1  # a change makes an operator at most this many times faster or slower
_NEARBY_CUTS = 3
_RETRIES = (0.92, 0.94, 0.96, 0.98, 1, 1.03, 1.06)  # deadlines, as shares of the latency found
_FORBIDDING = 1e12  # a price for each cycle too many, which no saving in area outweighs
_WORTHWHILE = 1e-3  # a change that cannot gain this share is not tried
_FIFO_SAVING = 60  # LUTs; a change is not tried in the hope of saving more than these in FIFOs
_TRADES = 4  # smaller options that are tried for each operator, with another making up the time

AREA = (1, DSP_AREA, BRAM36_AREA)
"""The prices of a LUT, a DSP and a BRAM36."""
SCARCITIES = ((1, 1e4, 300), (1, 100, 3e4), (1, 1, 3), (1, 1e4, 3), (1, 1, 3e4), (1, 1e4, 3e4))
"""The same, for a budget that is short of some."""


class Search:
    """Keeps what it learns of a space from one goal to the next. Its answers do not depend on that."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self._starts = cache(partial(_starts, space))
        networks = defaultdict(set)
        for index, operator in enumerate(space.flow.operators):
            networks[operator.role].add(index)
        self._networks = [
            members
            for members in networks.values()
            if len(members) > 1
            and all((cut.writer in members) == (cut.reader in members) for cut in space.cuts)
        ]

    def starts(self, prices: Sequence[tuple[float, float, float]]) -> list[Plan]:
        return list(dict.fromkeys(plan for each in prices for plan in self._starts(each)))

    def best(self, goal: Goal, starts: Sequence[Plan]) -> Plan:
        """Within the goal's limits if it finds such a plan, and otherwise the one nearest to them."""
        descent = _Descent(self.space, goal, starts, self._networks)
        plan = descent.run(_OVERRUN_PRICES)
        if not self.space.flow.loop_beats:  # a loop is slow to schedule, and its block leaves little to trade
            plan = descent.traded(descent.least([plan, descent.run(_OVERRUN_PRICES[-1:])]))
            if goal.deadline is None:
                plan = descent.least([plan, *map(descent.settled, self._retried(goal, starts, plan))])
        return descent.confirmed(plan)

    def _retried(self, goal: Goal, starts: Sequence[Plan], plan: Plan) -> Iterator[Plan]:
        """The smallest plans that take a little more or less time: several operators must change at once."""
        cycles = self.space.outcome(plan, goal.overlapped).cycles
        for deadline in sorted({ceil(cycles * share) for share in _RETRIES}):
            yield self.best(replace(goal, deadline=deadline), starts)


def _starts(space: Space, prices: tuple[float, float, float]) -> list[Plan]:
    """A cap on cycles suits operators that work side by side, and a price those that wait for each other."""
    tones = max(stream.beats for stream in space.flow.streams.values())
    caps = sorted({*np.rint(1.25 ** np.arange(70)), *(tones * np.arange(1, 9))})  # up to millions of cycles
    # A cycle of pipeline may cost nothing, a little or much of an operator's size; less so under a high cap.
    rows = [(cap, 0, weight / cap**0.5) for cap in caps for weight in (0, 0.2, 2)]
    rows += [(np.inf, luts, 0) for luts in 1.5 ** np.arange(-20.0, 25)]  # from 1/3,000 LUT a cycle to 17,000
    cap, cycle_price, pipeline_share = np.array(rows).T[:, :, None]

    def price(menu: Menu) -> Floats:
        size = menu.resources @ prices * (1 + pipeline_share * menu.latency)
        return size + cycle_price * (menu.cycles + menu.latency) + _over(menu.cycles, cap)

    return space.cheapest(price, len(rows))


def _over(cycles: Floats, most: Floats | float) -> Floats:
    return _FORBIDDING * np.maximum(cycles - most, 0)


def _with(plan: Plan, changes: dict[int, Choice]) -> Plan:
    return tuple(changes.get(index, choice) for index, choice in enumerate(plan))


class _Descent:
    def __init__(self, space: Space, goal: Goal, starts: Sequence[Plan], networks: list[set[int]]) -> None:
        self.space, self.goal, self.starts, self.networks = space, goal, starts, networks
        self.price = _OVERRUN_PRICES[-1]
        self.fitting: dict[Plan, float] = {}  # all plans seen that keep the limits, with their values

    def cost(self, outcome: Outcome) -> float:
        return self.goal.value(outcome) + self.price * self.goal.overrun(outcome)

    def judge(self, plan: Plan) -> float:
        outcome = self.space.outcome(plan, self.goal.overlapped)
        value, overrun = self.goal.value(outcome), self.goal.overrun(outcome)
        if not overrun:
            self.fitting[plan] = value
        return value + self.price * overrun

    def least(self, plans: Sequence[Plan]) -> Plan:
        bounds = [self.cost(self.space.least_outcome(plan)) for plan in plans[1:]]
        return self._least(plans[0], plans[1:], bounds)

    def improved(self, plan: Plan, changed: Iterable[Plan]) -> Plan:
        """`plan`, or the best of its variants if that is worth having."""
        variants, now = list(changed), self.space.outcome(plan, self.goal.overlapped)
        fifo_luts = now.resources.lut - self.space.least_outcome(plan).resources.lut
        fifos = Resources(lut=max(0, fifo_luts - _FIFO_SAVING))

        def at_best(variant: Plan) -> Outcome:
            least, saved = self.space.least_outcome(variant), self.cycles_saved(plan, variant)
            ends = [max(0, end - saved) for end in now.ends]
            return Outcome(
                least.ends if max(ends) < least.busiest else tuple(ends),
                least.busiest,
                least.resources + fifos,
            )

        return self._least(plan, variants, [self.cost(at_best(each)) + _WORTHWHILE for each in variants])

    def cycles_saved(self, plan: Plan, variant: Plan) -> int:
        """At most."""
        saved = 0
        for old, new in zip(plan, variant, strict=True):
            if old is new:
                continue
            recut = (old.inputs, old.outputs) != (new.inputs, new.outputs)
            saved += old.option.cycles if recut else max(0, old.option.cycles - new.option.cycles)
            saved += (
                max(0, old.option.latency - new.option.latency) * self.space.flow.uses[old.outputs[0].name]
            )
        return saved

    def _least(self, best: Plan, others: Sequence[Plan], bounds: Sequence[float]) -> Plan:
        """The first of the cheapest. Most need no schedule, since their bound rules them out."""
        least = self.judge(best)
        for index in np.argsort(bounds, kind="stable"):
            if bounds[index] >= least:
                break
            if (cost := self.judge(others[index])) < least:
                best, least = others[index], cost
        return best

    def run(self, prices: Sequence[float]) -> Plan:
        self.price = prices[0]
        plan = self.least(self.starts)
        for price in prices:
            self.price = price
            plan = self.settled(plan)
        return plan

    def settled(self, plan: Plan) -> Plan:
        while True:
            before = plan
            for members in self.networks:
                plan = self.improved(plan, self.spliced(plan, members))
            for index in range(len(plan)):
                plan = self.improved(plan, self.refolded(plan, index))
            for cut in self.space.cuts:
                plan = self.improved(plan, self.recut(plan, cut))
            if plan is before:
                return plan

    def traded(self, plan: Plan) -> Plan:
        """Against a limit no single change helps, but one operator may shrink if another is refolded."""
        while True:
            before = plan
            for index in range(len(plan)):
                plan = self.improved(plan, self.trades(plan, index))
            if plan is before:
                return plan
            plan = self.settled(plan)

    def confirmed(self, nearest: Plan) -> Plan:
        """The best plan seen that keeps the limits with its FIFOs sized in full."""
        for plan in sorted(self.fitting, key=self.fitting.__getitem__):
            if not self.goal.overrun(self.space.exact_outcome(plan, self.goal.overlapped)):
                return plan
        return nearest

    # ---- Changes

    def spliced(self, plan: Plan, members: set[int]) -> Iterable[Plan]:
        """One network as it is in each of the starts."""
        slowest = max(plan[index].option.cycles for index in members)
        parts = (
            {index: start[index] for index in members}
            for start in self.starts
            if slowest / _NEARBY <= max(start[index].option.cycles for index in members) <= slowest * _NEARBY
        )
        return dict.fromkeys(_with(plan, part) for part in parts)

    def nearby(self, plan: Plan, index: int) -> list[Choice]:
        """The operator's other choices at about its speed, and the next one to either side."""
        now = plan[index]
        menu = self.space.menu(index, now.inputs, now.outputs)
        cycles = now.option.cycles
        faster, slower = menu.cycles[menu.cycles < cycles], menu.cycles[menu.cycles > cycles]
        low = min(cycles / _NEARBY, faster.max(initial=0))
        high = max(cycles * _NEARBY, slower.min(initial=np.inf))
        return [
            choice for choice in menu.choices if low <= choice.option.cycles <= high and choice is not now
        ]

    def refolded(self, plan: Plan, index: int) -> Iterator[Plan]:
        return (_with(plan, {index: choice}) for choice in self.nearby(plan, index))

    def recut(self, plan: Plan, cut: Cut) -> Iterator[Plan]:
        writer, reader = plan[cut.writer], plan[cut.reader]
        here = cut.streams.index(writer.outputs[0])
        for stream in cut.streams[max(0, here - _NEARBY_CUTS) : here + _NEARBY_CUTS + 1]:
            writers = _alike(self.space.menu(cut.writer, writer.inputs, (stream,)), writer)
            readers = _alike(self.space.menu(cut.reader, (stream,), reader.outputs), reader)
            for pair in product(writers, readers):
                yield _with(plan, dict(zip((cut.writer, cut.reader), pair, strict=True)))

    def trades(self, plan: Plan, index: int) -> Iterator[Plan]:
        area = plan[index].option.resources.area
        smaller = [choice for choice in self.nearby(plan, index) if choice.option.resources.area < area]
        others = [other for other in range(len(plan)) if other != index]
        for choice, other in product(sorted(smaller, key=_time)[:_TRADES], others):
            affordable = plan[other].option.resources.area + area - choice.option.resources.area
            for quicker in self.nearby(plan, other):
                if _time(quicker) < _time(plan[other]) and quicker.option.resources.area < affordable:
                    yield _with(plan, {index: choice, other: quicker})


def _time(choice: Choice) -> int:
    return choice.option.cycles + choice.option.latency


def _alike(menu: Menu, choice: Choice) -> list[Choice]:
    """The smallest choices that are as fast as `choice`: with any pipeline, with one as short, and nearly."""
    if not menu.choices:
        return []
    option, size = choice.option, menu.resources @ AREA
    too_slow, much_too_slow = _over(menu.cycles, option.cycles), _over(menu.cycles, 1.5 * option.cycles)
    too_long = _over(menu.latency, option.latency) / 1000  # speed counts first
    picks = (int(np.argmin(size + penalty)) for penalty in (too_slow, too_slow + too_long, much_too_slow))
    return [menu.choices[pick] for pick in dict.fromkeys(picks)]
