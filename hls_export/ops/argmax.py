"""The argmax, which names the zone."""

from collections.abc import Sequence

from fpnet.hls_export.folding.resources import logic
from fpnet.hls_export.folding.timing import steady
from fpnet.hls_export.ops.node import Operator, Option, Parameters
from fpnet.hls_export.ops.stream import Stream


class ArgMax(Operator):
    module = "fpnet_argmax"
    attributes = {"ceiling": ("i", False, 0)}  # noqa: RUF012

    def summary(self) -> str:
        score = "; the anomaly score: how far it falls short" if self.outputs[1:] else ""
        return f"The zone: where the largest logit is{score}"

    def parameters(self) -> Parameters:
        source = self.inputs[0]
        return {
            "LANES": source.lanes,
            "BEATS": source.beats,
            "BITS": source.bits,
            "OUTPUTS": len(self.outputs),
            "CEILING": self.get_nodeattr("ceiling"),
            "OUT_BITS": sum(stream.bits for stream in self.outputs),
            "DEPTH": self.depths,
        }

    @property
    def lane_step(self) -> int:
        return 1

    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> list[Option]:
        source = inputs[0]
        latency = 2 + (source.lanes - 1).bit_length()
        resources = logic(self.family, lut=15 + 1.8 * source.width, ff=20 + 1.3 * source.width)
        return [Option(steady(latency, source.beats, len(outputs)), resources, source.beats, latency=latency)]
