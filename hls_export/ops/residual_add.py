"""The saturating sum that ends a residual block."""

from collections.abc import Sequence

from fpnet.hls_export.folding.resources import logic
from fpnet.hls_export.folding.timing import steady
from fpnet.hls_export.ops.node import Operator, Option, Parameters
from fpnet.hls_export.ops.stream import Stream


class ResidualAdd(Operator):
    module = "fpnet_residual_add"

    def summary(self) -> str:
        return "Adds the branch to the trunk"

    def parameters(self) -> Parameters:
        return {"LANES": self.inputs[0].lanes, "BITS": self.inputs[0].bits, "DEPTH": self.depths[0]}

    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> list[Option]:
        return [Option(steady(1), logic(self.family, lut=2 + 2 * inputs[0].width))]
