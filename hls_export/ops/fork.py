"""The fork, which gives a stream to several readers."""

from collections.abc import Sequence
from dataclasses import dataclass

from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.folding.timing import steady
from fpnet.hls_export.ops.node import Operator, Option, Parameters
from fpnet.hls_export.ops.stream import Stream


@dataclass(frozen=True)
class ForkFold:
    through: bool  # a beat can leave in the cycle in which it comes, for a multiplexer on each output


class Fork(Operator):
    """`through` allows the fold of that name, which joins its writer's path to its readers'."""

    module = "fpnet_fork"
    attributes = {"first_lanes": ("ints", True, []), "through": ("i", False, 0)}  # noqa: RUF012

    def summary(self) -> str:
        return f"Gives each reader of {self.inputs[0].name} its lanes"

    def parameters(self) -> Parameters:
        source, widths = self.inputs[0], [stream.width for stream in self.outputs]
        return {
            "IN_BITS": source.width,
            "OUT_BITS": sum(widths),
            "OUTPUTS": len(widths),
            "THROUGH": self.chosen(ForkFold).through,
            "LOW": [lane * source.bits for lane in self.get_nodeattr("first_lanes")],
            "BITS": widths,
            "DEPTH": self.depths,
        }

    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> list[Option]:
        registered = Option(
            steady(1, outputs=len(outputs)), Resources(lut=2), fold=ForkFold(False), latency=1
        )
        multiplexers = Resources(lut=2 + sum(stream.width for stream in outputs))
        through = Option(steady(0, outputs=len(outputs)), multiplexers, fold=ForkFold(True))
        return [registered, through] if self.get_nodeattr("through") else [registered]
