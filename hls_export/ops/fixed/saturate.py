"""A code's fields of unequal widths: `fpnet.model.fixed.fields`."""

from collections.abc import Sequence

from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.folding.timing import steady
from fpnet.hls_export.ops.node import Operator, Option, Parameters
from fpnet.hls_export.ops.stream import Stream


class Saturate(Operator):
    module = "fpnet_saturate"
    buffered = False
    attributes = {"bits": ("ints", True, [])}  # noqa: RUF012

    def summary(self) -> str:
        return "Clips each field of the code to its own width"

    def parameters(self) -> Parameters:
        source = self.inputs[0]
        return {"FIELDS": source.lanes, "BITS": source.bits, "FIELD_BITS": self.get_nodeattr("bits")}

    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> list[Option]:
        """A LUT for each bit that is not a sign, and some to see whether a field fits."""
        whole = inputs[0].bits
        clipped = [bits for bits in self.get_nodeattr("bits") if 1 < bits < whole]
        lut = sum(bits - 1 + (whole - bits + 1) // self.family.lut_inputs for bits in clipped)
        return [Option(steady(0), Resources(lut=lut))]
