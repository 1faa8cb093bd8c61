"""Trellis-coded fields, either way: `fpnet.model.fixed.trellis`."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from fpnet.hls_export.folding.resources import Resources, logic, multiplexer
from fpnet.hls_export.folding.timing import steady
from fpnet.hls_export.ops.node import Operator, Option, Parameters
from fpnet.hls_export.ops.stream import Stream
from fpnet.model.fixed.trellis import BLOCK

_BLOCK_CYCLES = BLOCK + 2
_PIPELINE_CYCLES = 37
_MOST_TURNS = 8  # choosing among more values would take too many levels of logic


@dataclass(frozen=True)
class Turns:
    turns: int  # blocks that each unit searches


class TrellisEncode(Operator):
    module = "fpnet_trellis_encode"
    attributes = {"bits": ("ints", True, [])}  # noqa: RUF012

    def summary(self) -> str:
        units = ceil(self.inputs[0].lanes / (BLOCK * self.chosen(Turns).turns))
        return f"Finds the nearest sequence of levels: {units} Viterbi units, {self.option.cycles} cycles"

    def parameters(self) -> Parameters:
        return {
            "FIELDS": self.inputs[0].lanes,
            "FIELD_BITS": self.get_nodeattr("bits"),
            "OUT_BITS": self.outputs[0].bits,
            "TURNS": self.chosen(Turns).turns,
            "DEPTH": self.depths[0],
        }

    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> list[Option]:
        """The fewest turns for each number of units."""
        bits = self.get_nodeattr("bits")
        blocks = ceil(len(bits) / BLOCK)
        found = []
        for turns in sorted(
            {ceil(blocks / units) for units in range(ceil(blocks / _MOST_TURNS), blocks + 1)}
        ):
            cycles, fields = _BLOCK_CYCLES * turns, BLOCK * turns
            units = (
                self._unit(bits[first : first + fields], cycles) for first in range(0, len(bits), fields)
            )
            resources = sum(units, logic(self.family, lut=30, ff=inputs[0].width + 60))
            latency = cycles + _PIPELINE_CYCLES
            found.append(Option(steady(latency, gap=cycles), resources, cycles, Turns(turns), latency))
        return found

    def _unit(self, bits: Sequence[int], steps: int) -> Resources:
        """The search, a table for each width, and the choice of a value. LUTs are fitted to Yosys."""
        choice = Resources(lut=multiplexer(self.family, 8, len(bits)), ff=3 * steps)
        return choice + logic(self.family, lut=300 + 55 * len(set(bits)), ff=280 + steps * max(bits))


class TrellisDecode(Operator):
    module = "fpnet_trellis_decode"

    def summary(self) -> str:
        return "Adds to each field the parity that the trellis implies"

    def parameters(self) -> Parameters:
        widths = {"IN_BITS": self.inputs[0].bits, "OUT_BITS": self.outputs[0].bits}
        return {"FIELDS": self.inputs[0].lanes, **widths, "DEPTH": self.depths[0]}

    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> list[Option]:
        return [Option(steady(1), logic(self.family, lut=1.5 * inputs[0].lanes))]
