"""Finds a core's design for a goal, and its curve of area against latency."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context
from math import isqrt

from fpnet.hls_export.folding.exhaustive import fitting_plan
from fpnet.hls_export.folding.goal import UNLIMITED, Goal
from fpnet.hls_export.folding.search import AREA, SCARCITIES, Search
from fpnet.hls_export.folding.space import Outcome, Plan, Space
from fpnet.hls_export.request import Point, Request, parse_deadline

FOREVER = 2**40  # cycles
_NEAR_ENOUGH = 1.03  # the shortest deadline is bisected to within this ratio
_SWEPT_US = [0.125 * 2**power for power in range(14)]


@dataclass(frozen=True)
class Found:
    space: Space
    plan: Plan
    goal: Goal

    @property
    def outcome(self) -> Outcome:
        return self.space.exact_outcome(self.plan, self.goal.overlapped)

    @property
    def fits(self) -> bool:
        return not self.goal.overrun(self.outcome)


class Sizer:
    """Plans one core, which may come in several equivalent forms."""

    def __init__(self, forms: Sequence[Space], request: Request) -> None:
        self.request = request
        self.goal = Goal(request.deadline_cycles, request.budget, request.shell)
        self.searches = [Search(space) for space in forms]
        self._nearest: dict[Goal, Found] = {}

    def plan(self, goal: Goal) -> Found | None:
        """The best design that keeps the limits."""
        if (found := self.nearest(goal)).fits:
            return found
        if goal.deadline is None and (soonest := self.soonest(goal)):  # its FIFOs are smaller
            return soonest[1]
        return None

    def nearest(self, goal: Goal) -> Found:
        """The best design within the limits, or else the one that comes nearest to them."""
        if goal not in self._nearest:
            self._nearest[goal] = self._search(goal)
        return self._nearest[goal]

    def _search(self, goal: Goal) -> Found:
        if goal.budget != UNLIMITED:  # a budget that the unlimited design keeps changes nothing
            free = replace(self.nearest(replace(goal, budget=UNLIMITED)), goal=goal)
            if free.fits or (goal.deadline is not None and free.outcome.cycles > goal.deadline):
                return free
        found = self._descend(goal)
        if found.fits or goal.deadline is None:
            return found
        for search in self.searches:
            if plan := fitting_plan(search.space, goal):
                return Found(search.space, search.best(goal, [plan]), goal)
        return found

    def _descend(self, goal: Goal) -> Found:
        prices = [AREA] if goal.budget == UNLIMITED else [AREA, *SCARCITIES]
        designs = (Found(each.space, each.best(goal, each.starts(prices)), goal) for each in self.searches)
        return min(designs, key=lambda each: (goal.overrun(each.outcome), goal.value(each.outcome)))

    def soonest(self, goal: Goal) -> tuple[str, Found] | None:
        """After a deadline that the goal's budget cannot keep, the shortest that it can, and its design."""
        smallest = self.nearest(replace(goal, deadline=FOREVER))
        if not smallest.fits:
            return None
        too_few, enough = max(1, goal.deadline or 1), [smallest.outcome.cycles]
        while enough[-1] > max(too_few + 1, too_few * _NEAR_ENOUGH):
            middle = max(too_few + 1, isqrt(too_few * enough[-1]))
            if (found := self._descend(replace(goal, deadline=middle))).fits:
                enough.append(found.outcome.cycles)
            else:
                too_few = middle
        for cycles in reversed(enough):
            microseconds = Context(3, ROUND_CEILING).create_decimal(str(cycles / self.request.clock_mhz))
            found = self.nearest(replace(goal, deadline=self._cycles(f"{microseconds:f}us")))
            if found.fits:
                return f"{microseconds:f}us", found
        return None

    def sweep(self) -> list[Point]:
        """The default design, and one for each doubling of the deadline while that saves area."""
        smallest = self.nearest(replace(self.goal, deadline=FOREVER))
        if not smallest.fits:
            return []
        points: list[Point] = []
        for text in ("", *(f"{time:g}us" for time in _SWEPT_US)):
            deadline = self._cycles(text)
            if deadline is not None and points and deadline <= points[-1].cycles:
                continue
            if found := self.plan(replace(self.goal, deadline=deadline)):
                resources = found.outcome.resources + self.request.shell
                if not points or resources.area < points[-1].resources.area:
                    points.append(Point(text, found.space.latency(found.plan), resources))
            if deadline is not None and deadline >= smallest.outcome.cycles:
                break
        return points

    def _cycles(self, deadline: str) -> int | None:
        return replace(
            self.request, deadline_us=parse_deadline(deadline).get(self.request.core)
        ).deadline_cycles
