"""Finds the quadrant of each entry of a BFM."""

from collections.abc import Sequence

from fpnet.hls_export.folding.resources import logic
from fpnet.hls_export.folding.timing import steady
from fpnet.hls_export.ops.node import Operator, Option, Parameters
from fpnet.hls_export.ops.stream import Stream


class Quadrants(Operator):
    module = "fpnet_quadrants"

    def summary(self) -> str:
        return "The quadrant of each entry's sum over tones"

    def parameters(self) -> Parameters:
        bfm = self.inputs[0]
        return {
            "LANES": bfm.lanes,
            "BEATS": bfm.beats,
            "BITS": bfm.bits,
            "ENTRIES": self.outputs[0].lanes,
            "DEPTH": self.depths[0],
        }

    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> list[Option]:
        bfm, entries = inputs[0], outputs[0].lanes
        bits = 2 * entries * (2 * bfm.bits + 2 + bfm.beats.bit_length())
        return [Option(steady(3, bfm.beats), logic(self.family, lut=10 + 1.1 * bits, ff=10 + bits))]
