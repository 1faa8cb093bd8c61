"""The AP's result beat."""

from collections.abc import Sequence

from fpnet.hls_export.folding.resources import logic
from fpnet.hls_export.folding.timing import steady
from fpnet.hls_export.ops.node import Operator, Option, Parameters
from fpnet.hls_export.ops.stream import Stream


class Result(Operator):
    module = "fpnet_result"
    side_ports = ("threshold",)

    def summary(self) -> str:
        return "The result beat"

    def parameters(self) -> Parameters:
        return {"ZONE_BITS": self.inputs[0].bits, "SCORE_BITS": self.inputs[1].bits, "DEPTH": self.depths[0]}

    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> list[Option]:
        return [Option(steady(1), logic(self.family, lut=20))]
