"""Joins the parts of a codeword."""

from collections.abc import Sequence

from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.folding.timing import steady
from fpnet.hls_export.ops.node import Operator, Option, Parameters
from fpnet.hls_export.ops.stream import Stream


class Concat(Operator):
    """Its writers' FIFOs are sized as if its reader never waited, so it belongs at the core's port."""

    module = "fpnet_concat"
    buffered = False

    def summary(self) -> str:
        return f"Joins {' and '.join(stream.name for stream in self.inputs)}"

    def parameters(self) -> Parameters:
        return {
            "INPUTS": len(self.inputs),
            "LANES": [stream.lanes for stream in self.inputs],
            "BITS": [stream.bits for stream in self.inputs],
            "IN_BITS": sum(stream.width for stream in self.inputs),
            "OUT_LANES": self.outputs[0].lanes,
            "OUT_BITS": self.outputs[0].bits,
        }

    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> list[Option]:
        return [Option(steady(0), Resources(lut=2))]
