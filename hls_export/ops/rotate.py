"""Rotates each entry of a BFM by its quadrant, or back."""

from collections.abc import Sequence

import numpy as np

from fpnet.hls_export.folding.resources import logic
from fpnet.hls_export.folding.timing import BeatTimes, Times, paced
from fpnet.hls_export.ops.node import Operator, Option, Parameters
from fpnet.hls_export.ops.stream import Stream


class Rotate(Operator):
    module = "fpnet_rotate"
    attributes = {"inverse": ("i", False, 0)}  # noqa: RUF012

    def summary(self) -> str:
        return "Takes the quadrants out" if self.get_nodeattr("inverse") else "Puts the quadrants back"

    def parameters(self) -> Parameters:
        bfm, q = self.inputs
        return {
            "LANES": bfm.lanes,
            "BEATS": bfm.beats,
            "BITS": bfm.bits,
            "OUT_BITS": self.outputs[0].bits,
            "ENTRIES": q.lanes,
            "Q_BITS": q.bits,
            "INVERSE": self.get_nodeattr("inverse"),
            "DEPTH": self.depths[0],
        }

    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> list[Option]:
        bfm, q = inputs

        def timing(offered: list[Times]) -> BeatTimes:
            taken = paced(np.maximum(offered[0], offered[1].repeat(bfm.beats)), 1)
            return BeatTimes([taken, taken[bfm.beats - 1 :: bfm.beats]], [taken + 1], 1)

        return [Option(timing, logic(self.family, lut=4 + 2 * q.lanes * outputs[0].bits, ff=10))]
