"""Whether any plan keeps a goal's limits, by branch and bound. It is the search's last resort.

It fixes one operator after another, and drops a partial plan only if that is already too late, or too large
with the least that the remaining operators need. So it misses no plan, unless it runs out of steps.
"""

from collections.abc import Iterator, Mapping
from dataclasses import astuple
from itertools import islice

import numpy as np

from fpnet.hls_export.folding.goal import LUT_MARGIN, Goal
from fpnet.hls_export.folding.space import Floats, Menu, Plan, Space
from fpnet.hls_export.folding.timing import Times

_MOST_STEPS = 20_000  # partial plans; a few seconds at most


def fitting_plan(space: Space, goal: Goal) -> Plan | None:
    flow, count = space.flow, len(space.flow.operators)
    deadline = np.inf if goal.deadline is None else goal.deadline
    most_lut, _, most_dsp, most_bram36 = astuple(goal.budget)
    room = np.array([most_lut / LUT_MARGIN - goal.shell.lut, most_dsp, most_bram36])

    def least_needed(index: int) -> Floats:
        on_time = [menu.resources[menu.cycles <= deadline] for menu in space.all_menus(index)]
        return np.concatenate(on_time).min(0, initial=1e18)

    needed = np.array([least_needed(index) for index in range(count)])
    needed_after = needed[::-1].cumsum(0)[::-1] - needed

    def affordable(menu: Menu, left: Floats) -> Iterator[int]:
        return iter(np.flatnonzero((menu.resources <= left).all(1) & (menu.cycles <= deadline)))

    def extended(plan: Plan, used: Floats, valid: Mapping[str, Times]) -> Iterator[Plan]:
        """Every partial plan tried that starts with `plan`. One that is too late is not extended."""
        index = len(plan)
        for menu in space.menus(index, plan) if index < count else ():
            for pick in affordable(menu, room - used - needed_after[index]):
                choice, known = menu.choices[pick], dict(valid)
                yield (*plan, choice)
                if not flow.loop_beats:  # in a loop, times depend on later operators too
                    outputs = choice.option.timing([valid[name] for name in flow.inputs[index]]).valid
                    if any(times[-1] >= deadline for times in outputs):
                        continue
                    known.update(zip(flow.outputs[index], outputs, strict=True))
                yield from extended((*plan, choice), used + menu.resources[pick], known)

    if (needed.sum(0) > room).any():
        return None
    offered = {flow.port: np.arange(flow.streams[flow.port].beats, dtype=float)}
    for plan in islice(extended((), np.zeros(3), offered), _MOST_STEPS):
        if len(plan) == count and not goal.overrun(space.exact_outcome(plan, goal.overlapped)):
            return plan
    return None
