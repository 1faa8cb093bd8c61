"""The squared error between two frames: the ADBlock's anomaly score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fpnet.hls_export.folding.resources import Resources, multiplexer
from fpnet.hls_export.folding.timing import BeatTimes, Times, paced
from fpnet.hls_export.ops.matrix_fold import sum_stages
from fpnet.hls_export.ops.node import Operator, Option, Parameters
from fpnet.hls_export.ops.stream import Stream


@dataclass(frozen=True)
class SquaredErrorFold:
    slices: int  # steps for each beat


class SquaredError(Operator):
    module = "fpnet_squared_error"

    def summary(self) -> str:
        return "The anomaly score: the squared error over a frame"

    def parameters(self) -> Parameters:
        source = self.inputs[0]
        return {
            "LANES": source.lanes,
            "BEATS": source.beats,
            "BITS": source.bits,
            "OUT_BITS": self.outputs[0].bits,
            "SLICES": self.chosen(SquaredErrorFold).slices,
            "DEPTH": self.depths[0],
        }

    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> list[Option]:
        source = inputs[0]

        def option(slices: int) -> Option:
            lanes = source.lanes // slices
            latency = 4 + (slices > 1) + sum_stages(lanes)

            def timing(offered: list[Times]) -> BeatTimes:
                taken = paced(np.maximum(*offered), slices) + slices - 1
                return BeatTimes([taken, taken], [taken[source.beats - 1 :: source.beats] + latency], latency)

            lut = 40 + 35 * lanes + multiplexer(self.family, 2 * lanes * source.bits, slices)
            resources = Resources(lut, ff=60 + 35 * lanes, dsp=lanes)
            return Option(timing, resources, source.beats * slices, SquaredErrorFold(slices), latency)

        return [option(slices) for slices in range(1, source.lanes + 1) if source.lanes % slices == 0]
