"""Our FINN operators other than the matrix. Each module's header in rtl/ gives its arithmetic."""

from collections.abc import Sequence

import numpy as np

from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.folding.timing import Passage, Times, Timing, paced, steady
from fpnet.hls_export.ops.matrix_fold import sum_stages
from fpnet.hls_export.ops.node import Operator, Parameters, Stream


class Fork(Operator):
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
            "THROUGH": self.get_nodeattr("through"),
            "LOW": [lane * source.bits for lane in self.get_nodeattr("first_lanes")],
            "BITS": widths,
            "DEPTH": self.depths,
        }

    def timing(self, inputs: Sequence[Stream]) -> Timing:
        return steady(1 - self.get_nodeattr("through"), outputs=len(self.outputs))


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

    def timing(self, inputs: Sequence[Stream]) -> Timing:
        def timing(offered: list[Times]) -> Passage:
            turns = np.stack([times.reshape(-1, inputs[0].beats) for times in offered], axis=1)
            taken = paced(turns.ravel(), 1)
            return Passage(_dealt(taken, len(inputs), inputs[0].beats), [taken + 1], 1)

        return timing


class Deal(Operator):
    module = "fpnet_deal"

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

    def timing(self, inputs: Sequence[Stream]) -> Timing:
        outputs = len(self.outputs)

        def timing(offered: list[Times]) -> Passage:
            taken = paced(offered[0], 1)
            return Passage([taken], _dealt(taken + 1, outputs, inputs[0].beats), 1)

        return timing


def _dealt(times: Times, turns: int, beats: int) -> list[Times]:
    return list(times.reshape(-1, turns, beats).swapaxes(0, 1).reshape(turns, -1))


class ResidualAdd(Operator):
    module = "fpnet_add"

    def summary(self) -> str:
        return "Adds the branch to the trunk"

    def parameters(self) -> Parameters:
        return {"LANES": self.inputs[0].lanes, "BITS": self.inputs[0].bits, "DEPTH": self.depths[0]}

    def timing(self, inputs: Sequence[Stream]) -> Timing:
        return steady(1)


def _frame(stream: Stream) -> Parameters:
    return {"LANES": stream.lanes, "BEATS": stream.beats, "BITS": stream.bits}


class SquaredError(Operator):
    module = "fpnet_squared_error"

    def summary(self) -> str:
        return "The anomaly score: the squared error over a frame"

    def parameters(self) -> Parameters:
        return _frame(self.inputs[0]) | {"OUT_BITS": self.outputs[0].bits, "DEPTH": self.depths[0]}

    def timing(self, inputs: Sequence[Stream]) -> Timing:
        return steady(4 + sum_stages(inputs[0].lanes), inputs[0].beats)

    def resources(self) -> Resources:
        lanes = self.inputs[0].lanes
        return Resources(lut=100 + 45 * lanes, ff=60 + 35 * lanes, dsp=lanes)


class Largest(Operator):
    module = "fpnet_largest"
    attributes = {"ceiling": ("i", False, 0)}  # noqa: RUF012

    def summary(self) -> str:
        score = "; the anomaly score: how far it falls short" if self.outputs[1:] else ""
        return f"The zone: where the largest logit is{score}"

    def parameters(self) -> Parameters:
        return _frame(self.inputs[0]) | {
            "OUTPUTS": len(self.outputs),
            "CEILING": self.get_nodeattr("ceiling"),
            "OUT_BITS": sum(stream.bits for stream in self.outputs),
            "DEPTH": self.depths,
        }

    def timing(self, inputs: Sequence[Stream]) -> Timing:
        return steady(2 + (inputs[0].lanes - 1).bit_length(), inputs[0].beats, len(self.outputs))


class Result(Operator):
    module = "fpnet_result"
    side_ports = ("threshold",)

    def summary(self) -> str:
        return "The result beat"

    def parameters(self) -> Parameters:
        return {"ZONE_BITS": self.inputs[0].bits, "SCORE_BITS": self.inputs[1].bits, "DEPTH": self.depths[0]}

    def timing(self, inputs: Sequence[Stream]) -> Timing:
        return steady(1)
