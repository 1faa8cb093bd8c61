"""The last step of a dense layer that did not wait for the quadrants. See folding/speculate.py."""

from collections.abc import Sequence

from fpnet.hls_export.folding.resources import logic
from fpnet.hls_export.folding.timing import steady
from fpnet.hls_export.ops.matrix_fold import sum_stages
from fpnet.hls_export.ops.node import Operator, Option, Parameters
from fpnet.hls_export.ops.stream import Stream


class Derotate(Operator):
    module = "fpnet_derotate"
    attributes = dict.fromkeys(("shift", "leak", "low", "high"), ("i", False, 0))

    def summary(self) -> str:
        return "Picks the sums of the BFM without its quadrants"

    def parameters(self) -> Parameters:
        *_, others, q = self.inputs
        return {
            "ENTRIES": q.lanes,
            "VALUES": others.lanes,
            "BITS": others.bits,
            "Q_BITS": q.bits,
            "OUT_BITS": self.outputs[0].bits,
            **{key.upper(): self.get_nodeattr(key) for key in self.attributes},
            "DEPTH": self.depths[0],
        }

    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> list[Option]:
        *sums, others, _ = inputs
        picked_bits = len(sums) * others.width
        lut = 2.5 * picked_bits + 3 * outputs[0].width
        resources = logic(self.family, lut, ff=1.2 * picked_bits + 2 * others.width)
        return [Option(steady(3 + sum_stages(len(sums) + 1)), resources)]
