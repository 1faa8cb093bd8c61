"""From a request to a core's plan, or to a refusal that names the nearest design that works."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context

from fpnet.base.errors import FpnetError
from fpnet.hls_export.folding.goal import UNLIMITED, Goal
from fpnet.hls_export.folding.resources import KINDS, Resources
from fpnet.hls_export.folding.search import AREA, SCARCITIES, Search
from fpnet.hls_export.folding.space import Outcome, Plan, Space
from fpnet.hls_export.ops.matrix_fold import LARGEST_TABLE_BITS, LONGEST_CHAIN
from fpnet.hls_export.request import Point, Request, parse_deadline

_UNITS = {"lut": "LUTs", "ff": "flip-flops", "dsp": "DSPs", "bram36": "BRAM36"}
_SMALLER_MODEL = "Use fewer tones, antennas, streams or bits, or a smaller NETWORK."
_SWEPT_US = [0.125 * 2**power for power in range(16)]
_FOREVER = 2**40  # cycles


@dataclass(frozen=True)
class Found:
    space: Space
    plan: Plan
    outcome: Outcome


class Sizer:
    """Plans one core, which may come in several equivalent forms."""

    def __init__(self, forms: Sequence[Space], request: Request) -> None:
        self.request = request
        self.searches = [Search(space) for space in forms if not space.unbuildable()]
        if not self.searches:
            raise FpnetError(
                f"The {request.core.upper()} cannot be built: the weights of {forms[0].unbuildable()[0]} "
                f"need more than the {LONGEST_CHAIN} tables of {LARGEST_TABLE_BITS:,} bits that a layer can "
                f"have. {_SMALLER_MODEL}"
            )
        self._nearest: dict[Goal, Found] = {}

    def goal(self, deadline: int | None, budget: Resources | None = None) -> Goal:
        return Goal(deadline, budget or self.request.budget, self.request.shell)

    def plan(self) -> Found:
        """The best design that keeps the request's limits."""
        if found := self.fitting(self.goal(self.request.deadline_cycles)):
            return found
        raise FpnetError(self._refusal())

    def fitting(self, goal: Goal) -> Found | None:
        found = self.nearest(goal)
        return None if goal.overrun(found.outcome) else found

    def nearest(self, goal: Goal) -> Found:
        """The best design within the limits, or else the one that comes nearest to them."""
        if goal not in self._nearest:
            self._nearest[goal] = self._search(goal)
        return self._nearest[goal]

    def _search(self, goal: Goal) -> Found:
        def best(candidates: Iterator[tuple[Space, Plan]]) -> Found:
            found = (
                Found(space, plan, space.exact_outcome(plan, goal.overlapped)) for space, plan in candidates
            )
            return min(found, key=lambda each: (goal.overrun(each.outcome), goal.value(each.outcome)))

        if goal.budget == UNLIMITED:
            return best((each.space, each.best(goal, each.starts([AREA]))) for each in self.searches)
        # A budget that the unlimited design keeps changes nothing.
        free = self.nearest(replace(goal, budget=UNLIMITED))
        if not goal.overrun(free.outcome):
            return free
        return best((each.space, each.best(goal, each.starts([AREA, *SCARCITIES]))) for each in self.searches)

    # ---- The curve

    def sweep(self) -> list[Point]:
        """The default design, and one for each doubling of the deadline while that saves area."""
        points: list[Point] = []
        smallest = self.nearest(self.goal(_FOREVER)).outcome
        default = self.fitting(self.goal(None))
        soonest = default.outcome.cycles if default else 0
        for text in ("", *(f"{time:g}us" for time in _SWEPT_US)):
            deadline = self._cycles(text)
            if deadline is not None and deadline < soonest:
                continue
            if found := self.fitting(self.goal(deadline)):
                point = Point(
                    text, found.space.latency(found.plan), found.outcome.resources + self.request.shell
                )
                if not points or point.resources.area < points[-1].resources.area:
                    points.append(point)
            if deadline is not None and deadline >= smallest.cycles:
                break
        return points

    def _cycles(self, deadline: str) -> int | None:
        return replace(self.request, deadline_us=parse_deadline(deadline).get("sta")).deadline_cycles

    # ---- Refusals. Each setting that one suggests has been planned.

    def _refusal(self) -> str:
        request = self.request
        deadline = _FOREVER if request.deadline_cycles is None else request.deadline_cycles
        asked, on_board = self.goal(deadline), self.goal(deadline, request.available)
        remedies = [*self._later_deadline(asked), *self._larger_budget(asked, on_board)]
        if not remedies:  # both must give
            later = self._soonest(on_board)
            budgets = later and self._larger_budget(
                replace(asked, deadline=later[1]), replace(on_board, deadline=later[1])
            )
            remedies = (
                [f"{budget} with DEADLINE={request.core}={later[0]}" for budget in budgets] if later else []
            )
        advice = f"The nearest that works: {'; or '.join(remedies)}." if remedies else _SMALLER_MODEL
        return f"{self._cause(asked, on_board)} {advice}"

    def _cause(self, asked: Goal, on_board: Goal) -> str:
        request, core = self.request, self.request.core.upper()
        within = "" if request.deadline_us is None else f" within {request.deadline_us:g} us"
        free = self.nearest(replace(asked, budget=UNLIMITED)).outcome
        if asked.deadline is not None and free.cycles > asked.deadline:
            return (
                f"The {core} cannot finish{within}, which is {asked.deadline:,} cycles at "
                f"{request.clock_mhz:g} MHz: its fastest design takes {free.cycles:,}."
            )
        needs = asked.needs(self._least_over(asked, on_board).outcome)
        over = (
            f"{used:,.10g} {_UNITS[kind]} of {most:,.10g}" for kind, used, most in _over(needs, asked.budget)
        )
        limit = f"the {request.board}" if asked.budget == on_board.budget else "its budget"
        return f"The {core} does not fit {limit}{within}: with its shell it needs {' and '.join(over)}."

    def _least_over(self, asked: Goal, on_board: Goal) -> Found:
        """The design that is on time and least over the budget."""
        goals = (asked, on_board, replace(asked, budget=UNLIMITED))
        on_time = (
            found for found in map(self.nearest, goals) if found.outcome.cycles <= (asked.deadline or 0)
        )
        return min(on_time, key=lambda found: (on_board.overrun(found.outcome), asked.overrun(found.outcome)))

    def _larger_budget(self, asked: Goal, on_board: Goal) -> list[str]:
        if asked.budget == on_board.budget or not self.fitting(on_board):
            return []
        for found in (self._least_over(asked, on_board), self.nearest(on_board)):
            raised = {kind: used for kind, used, _ in _over(asked.needs(found.outcome), asked.budget)}
            if self.fitting(replace(asked, budget=replace(asked.budget, **raised))):
                return [
                    "BUDGET="
                    + ",".join(f"{self.request.core}.{kind}={used:.10g}" for kind, used in raised.items())
                ]
        return []

    def _later_deadline(self, asked: Goal) -> list[str]:
        later = self._soonest(asked)
        return [f"DEADLINE={self.request.core}={later[0]}"] if later else []

    def _soonest(self, goal: Goal) -> tuple[str, int] | None:
        """The shortest deadline found that the goal's budget can keep: as it is typed, and in cycles."""
        slowest = self.fitting(replace(goal, deadline=_FOREVER))
        if not slowest:
            return None
        quick = self.nearest(replace(goal, deadline=None))
        fastest = self.nearest(replace(goal, deadline=goal.deadline))
        known = (
            found
            for found in (fastest, quick, slowest)
            if not replace(goal, deadline=None).overrun(found.outcome)
        )
        for cycles in sorted(found.outcome.cycles for found in known):
            text = f"{Context(3, ROUND_CEILING).create_decimal(str(cycles / self.request.clock_mhz)):f}us"
            if (deadline := self._cycles(text)) and self.fitting(replace(goal, deadline=deadline)):
                return text, deadline
        return None


def _over(needs: Resources, budget: Resources) -> list[tuple[str, float, float]]:
    amounts = ((kind, getattr(needs, kind), getattr(budget, kind)) for kind in KINDS)
    return [(kind, used, most) for kind, used, most in amounts if used > most]
