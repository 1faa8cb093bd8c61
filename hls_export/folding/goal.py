"""What the search minimises, and the limits that a design must keep."""

from dataclasses import dataclass
from math import ceil, inf, log

from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.folding.space import Outcome

LUT_MARGIN = 1.1  # LUTs are only estimated, so this many times the estimate must fit a budget
_AREA_PRICE = 0.2  # without a deadline, 1% more area must buy 0.2% less time
UNLIMITED = Resources(inf, inf, inf, inf)


@dataclass(frozen=True)
class Goal:
    deadline: int | None  # cycles
    budget: Resources = UNLIMITED
    shell: Resources = Resources()  # noqa: RUF009

    @property
    def overlapped(self) -> bool:
        """Whether frames follow each other at the full rate. For a deadline, each may wait for the last."""
        return self.deadline is None

    def needs(self, outcome: Outcome) -> Resources:
        """The least budget that takes this design."""
        total = outcome.resources + self.shell
        return Resources(ceil(total.lut * LUT_MARGIN), ceil(total.ff), total.dsp, total.bram36)

    def value(self, outcome: Outcome) -> float:
        """Less is better. The busiest operator's cycles stand for the interval between frames."""
        area = log(outcome.resources.area + self.shell.area + 1)
        if self.deadline is not None:
            return area + 1e-9 * outcome.cycles
        return log(outcome.cycles + outcome.busiest) + _AREA_PRICE * area

    def overrun(self, outcome: Outcome) -> float:
        """How far the design is over its limits, as a sum of logarithms; 0 if it keeps them all."""
        needs, most = self.needs(outcome), self.budget
        pairs = [
            (needs.lut, most.lut),
            (needs.ff, most.ff),
            (needs.dsp, most.dsp),
            (needs.bram36, most.bram36),
        ]
        if self.deadline is not None:
            pairs += [(end, self.deadline) for end in outcome.ends]
        return sum(log((used + 1) / (limit + 1)) for used, limit in pairs if used > limit)
