"""Searches FINN's foldings: for the least latency within a number of DSPs, or the least area by a deadline.

It goes layer by layer. Of the ways to fold the layers so far, it keeps those that no other beats in cost and
in the cycles of both its first and its last beat.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from operator import attrgetter

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.hls_export.finn.area import area, dsps, products_per_dsp
from fpnet.hls_export.finn.chains import Chain, Integers, Layer
from fpnet.hls_export.finn.timing import Folding, busy_cycles, layer_units, offered

_KEPT = (8, 200)  # a narrow search first, whose result lets the wide one drop most of its options
_WIDEST_STREAM = 8191  # bits: HLS's limit on a stream, which FINN keeps to


@dataclass(frozen=True)
class Plan:
    """A folding of a chain's first layers, or of all."""

    foldings: tuple[Folding, ...]
    lanes: int | None
    times: Integers | None = None  # when each beat of the last layer's output is offered
    first: int = 0
    cycles: int = 0
    dsps: int = 0
    area: float = 0


Cost = Callable[[Plan], float]


def options(layer: Layer) -> list[Folding]:
    pes, simds = ([n for n in range(1, size + 1) if size % n == 0] for size in layer.weights.shape)
    return [Folding(pe, simd) for pe, simd in product(pes, simds) if pe * layer.sums.bits <= _WIDEST_STREAM]


def planned(chain: Chain, foldings: Sequence[Folding]) -> Plan:
    plan = Plan((), chain.source.lanes)
    for folding in foldings:
        plan = _extended(chain, plan, folding)
    return plan


def fastest(chain: Chain, most_dsps: int) -> Plan:
    best = _balanced(chain, most_dsps)
    for kept in _KEPT:
        plans = _front(chain, most_dsps, best.cycles, kept, attrgetter("dsps"))
        best = min([best, *plans], key=lambda plan: (plan.cycles, plan.dsps))
    return best


def smallest(chain: Chain, most_dsps: int, deadline: int) -> Plan:
    """The fastest, if none meets the deadline."""
    best, cost = None, attrgetter("area")
    for kept in _KEPT:
        plans = _front(chain, most_dsps, deadline, kept, cost, best.area if best else np.inf)
        best = min(plans, key=cost, default=best)
    return best or fastest(chain, most_dsps)


def _extended(chain: Chain, plan: Plan, folding: Folding) -> Plan:
    layer = chain.layers[len(plan.foldings)]
    units = list(layer_units(chain, layer, folding, plan.lanes))
    times = offered(units, plan.times)
    return Plan(
        foldings=(*plan.foldings, folding),
        lanes=units[-1].lanes_out,
        times=times,
        first=int(times[0]),
        cycles=int(times[-1]) + 1,
        dsps=plan.dsps + dsps(layer, folding),
        area=plan.area + sum(map(area, units)),
    )


def _balanced(chain: Chain, most_dsps: int) -> Plan:
    """FINN's own way: the least number of busy cycles that every layer can keep to."""
    choices = [[(dsps(layer, f), busy_cycles(layer, f), f) for f in options(layer)] for layer in chain.layers]
    for target in sorted({busy for row in choices for _, busy, _ in row}):
        fast = [[choice for choice in row if choice[1] <= target] for row in choices]
        if all(fast):
            cheapest = [min(row, key=lambda choice: choice[:2]) for row in fast]
            if sum(used for used, _, _ in cheapest) <= most_dsps:
                return planned(chain, [folding for *_, folding in cheapest])
    raise FpnetError(f"FINN cannot fold the {chain.name} into {most_dsps} DSPs: each layer needs its own.")


def _front(
    chain: Chain, most_dsps: int, limit: int, kept: int, cost: Cost, most_area: float = np.inf
) -> list[Plan]:
    """Whole plans that end within `limit` cycles."""
    plans = [planned(chain, ())]
    for index, layer in enumerate(chain.layers):
        later = chain.layers[index + 1 :]
        work = sum(each.vectors * each.weights.size / products_per_dsp(each) for each in later)
        foldings = [(f, dsps(layer, f), busy_cycles(layer, f)) for f in options(layer)]
        found = []
        for plan, (folding, used, busy) in product(plans, foldings):
            spare, time = most_dsps - plan.dsps - used, limit - plan.first
            if spare >= len(later) and busy <= time and work <= spare * time:
                longer = _extended(chain, plan, folding)
                in_time = longer.cycles <= limit and work <= spare * (limit - longer.first)
                if in_time and longer.area <= most_area:
                    found.append(longer)
        plans = _pruned(found, kept, cost)
    return plans


def _pruned(plans: list[Plan], kept: int, cost: Cost) -> list[Plan]:
    """Those that none with as many lanes beats; if more than `kept`, an even spread of them over cost."""
    front: list[Plan] = []
    by_lanes: dict[int | None, list[Plan]] = {}
    for plan in sorted(plans, key=lambda each: (cost(each), each.cycles, each.first)):
        cheaper = by_lanes.setdefault(plan.lanes, [])
        if not any(other.first <= plan.first and other.cycles <= plan.cycles for other in reversed(cheaper)):
            cheaper.append(plan)
            front.append(plan)
    if len(front) <= kept:
        return front
    groups = np.array_split(np.arange(1, len(front)), kept - 1)
    return [front[0], *(min((front[i] for i in group), key=lambda p: p.cycles + p.first) for group in groups)]
