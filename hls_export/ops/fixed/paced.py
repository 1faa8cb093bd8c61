"""The base of the operators that take a tone every so many cycles, and share multipliers over those."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from fpnet.hls_export.folding.timing import BeatTimes, Times, Timing, paced
from fpnet.hls_export.ops.fixed.stages import Stage, Stages
from fpnet.hls_export.ops.node import Operator, Option
from fpnet.hls_export.ops.stream import Stream

_LONGEST_GAP = 32  # choosing among more operands would take too many levels of logic


@dataclass(frozen=True)
class Pace:
    gap: int  # cycles for each tone


class Paced(Operator):
    attributes = {"columns": ("i", True, 1)}  # noqa: RUF012

    @property
    def columns(self) -> int:
        return self.get_nodeattr("columns")

    @property
    def antennas(self) -> int:
        return self.outputs[0].lanes // (2 * self.columns)

    @property
    def gap(self) -> int:
        return self.chosen(Pace).gap

    def work(self) -> str:
        return f"{self.option.resources.dsp:.0f} DSPs, a tone every {self.gap} cycles"

    @abstractmethod
    def pipeline(self, stages: Stages) -> tuple[Stage, list[int]]:
        """All its stages; and for each output, the cycles from the input register to the FIFO's output."""

    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> list[Option]:
        """Each gap that saves a multiplier."""
        found: list[Option] = []
        for gap in range(1, _LONGEST_GAP + 1):
            stages = Stages(self.family, gap)
            whole, cycles = self.pipeline(stages)
            resources = (whole + stages.logic(0, lut=4 + 2 * gap.bit_length(), ff=inputs[0].width)).resources
            if not found or resources.dsp < found[-1].resources.dsp:
                latencies = [1 + each for each in cycles]
                busy = gap * inputs[0].beats
                found.append(Option(_timing(gap, latencies), resources, busy, Pace(gap), max(latencies)))
        return found


def _timing(gap: int, latencies: list[int]) -> Timing:
    def timing(offered: list[Times]) -> BeatTimes:
        taken = paced(offered[0], gap)
        return BeatTimes([taken], [taken + latency for latency in latencies], max(latencies))

    return timing
