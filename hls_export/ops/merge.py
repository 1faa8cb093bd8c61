"""The way into a shared block."""

from collections.abc import Sequence

import numpy as np

from fpnet.hls_export.folding.resources import Resources, multiplexer
from fpnet.hls_export.folding.timing import BeatTimes, Times, by_use, paced
from fpnet.hls_export.ops.node import Operator, Option, Parameters
from fpnet.hls_export.ops.stream import Stream


class Merge(Operator):
    module = "fpnet_merge"

    def summary(self) -> str:
        return f"The {len(self.inputs)} uses of the shared block take turns"

    def parameters(self) -> Parameters:
        stream = self.inputs[0]
        return {
            "WIDTH": stream.width,
            "BEATS": stream.beats,
            "INPUTS": len(self.inputs),
            "DEPTH": self.depths[0],
        }

    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> list[Option]:
        uses, beats = len(inputs), inputs[0].beats

        def timing(offered: list[Times]) -> BeatTimes:
            in_order = np.stack([times.reshape(-1, beats) for times in offered], axis=1)
            taken = paced(in_order.ravel(), 1)
            return BeatTimes(by_use(taken, uses, beats), [taken + 1], 1)

        return [Option(timing, Resources(lut=20 + multiplexer(self.family, inputs[0].width, uses), ff=10))]
