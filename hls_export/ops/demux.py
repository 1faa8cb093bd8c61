"""The way out of a shared block."""

from collections.abc import Sequence

from fpnet.hls_export.folding.resources import logic
from fpnet.hls_export.folding.timing import BeatTimes, Times, by_use, paced
from fpnet.hls_export.ops.node import Operator, Option, Parameters
from fpnet.hls_export.ops.stream import Stream


class Demux(Operator):
    module = "fpnet_demux"

    def summary(self) -> str:
        return "Each use of the shared block gets its result"

    def parameters(self) -> Parameters:
        stream = self.outputs[0]
        return {
            "WIDTH": stream.width,
            "BEATS": stream.beats,
            "OUTPUTS": len(self.outputs),
            "DEPTH": self.depths,
        }

    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> list[Option]:
        def timing(offered: list[Times]) -> BeatTimes:
            taken = paced(offered[0], 1)
            return BeatTimes([taken], by_use(taken + 1, len(outputs), inputs[0].beats), 1)

        return [Option(timing, logic(self.family, lut=20, ff=10))]
