"""A code's Lloyd quantisers, either way: `fpnet.model.fixed.compander`."""

from collections.abc import Sequence

from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.folding.timing import steady
from fpnet.hls_export.ops.node import Operator, Option, Parameters
from fpnet.hls_export.ops.stream import Stream

# LUTs of six inputs for a field of 1 to 8 bits, as Yosys maps it
_COMPRESS_LUTS = (0, 2, 6, 11, 17, 20, 22, 0)
_EXPAND_LUTS = (1, 2, 4, 5, 7, 7, 14, 0)


class Compand(Operator):
    module = "fpnet_compand"
    attributes = {"bits": ("ints", True, []), "expand": ("i", False, 0)}  # noqa: RUF012

    def summary(self) -> str:
        return (
            "Gives each field's level" if self.get_nodeattr("expand") else "Finds each value's nearest level"
        )

    def parameters(self) -> Parameters:
        return {
            "FIELDS": self.inputs[0].lanes,
            "FIELD_BITS": self.get_nodeattr("bits"),
            "EXPAND": self.get_nodeattr("expand"),
            "IN_BITS": self.inputs[0].bits,
            "OUT_BITS": self.outputs[0].bits,
            "DEPTH": self.depths[0],
        }

    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> list[Option]:
        luts = _EXPAND_LUTS if self.get_nodeattr("expand") else _COMPRESS_LUTS
        lut = sum(luts[bits - 1] for bits in self.get_nodeattr("bits"))
        return [Option(steady(1), Resources(lut=lut * (1 if self.family.lut_inputs >= 6 else 2)))]
