"""A core's operators as a network in time: their order, schedule, latency and FIFO depths."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.transformation.base import Transformation

from fpnet.hls_export.folding.timing import Schedule, TimedNode, Timing, schedule
from fpnet.hls_export.ops.node import Operator, Stream, operators
from fpnet.hls_export.ops.operators import Deal, Merge

_STEADY_FRAMES = 6


@dataclass(frozen=True)
class Dataflow:
    operators: list[Operator]  # each after one that feeds it
    inputs: list[list[str]]  # per operator
    outputs: list[list[str]]
    streams: dict[str, Stream]
    uses: dict[str, int]  # how often a frame passes each stream: more than once inside a shared block
    port: str
    results: list[str]

    @staticmethod
    def of(model: ModelWrapper) -> "Dataflow":
        port = model.graph.input[0].name
        ordered, waiting, uses = [], operators(model), {port: 1}
        while waiting:
            operator = next(
                operator
                for operator in waiting
                if (any if isinstance(operator, Merge) else all)(
                    name in uses for name in operator.onnx_node.input
                )
            )
            waiting.remove(operator)
            ordered.append(operator)
            if isinstance(operator, Merge):
                count = len(operator.inputs)
            else:
                count = 1 if isinstance(operator, Deal) else uses[operator.inputs[0].name]
            uses |= dict.fromkeys(operator.onnx_node.output, count)
        return Dataflow(
            ordered,
            [list(operator.onnx_node.input) for operator in ordered],
            [list(operator.onnx_node.output) for operator in ordered],
            {stream.name: stream for operator in ordered for stream in (*operator.inputs, *operator.outputs)},
            uses,
            port,
            [output.name for output in model.graph.output],
        )

    def timings(self) -> list[Timing]:
        return [operator.timing(operator.inputs) for operator in self.operators]

    def run(
        self, timings: Sequence[Timing], streams: Mapping[str, Stream], frames: int = 1, period: int = 0
    ) -> Schedule:
        """Offer a frame every `period` cycles, a beat a cycle."""
        offered = np.arange(frames)[:, None] * period + np.arange(streams[self.port].beats, dtype=float)
        nodes = list(map(TimedNode, self.inputs, self.outputs, timings))
        beats = {name: frames * stream.beats * self.uses[name] for name, stream in streams.items()}
        return schedule(nodes, {self.port: offered.ravel()}, beats)

    def finished(self, times: Schedule, frames: int = 1) -> list[int]:
        """The cycle in which each frame's last beat leaves."""
        return [
            int(t) for t in np.max([times.valid[name].reshape(frames, -1)[:, -1] for name in self.results], 0)
        ]

    def latency(self) -> int:
        """From the first beat taken to the last beat given, both counted."""
        times = self.run(self.timings(), self.streams)
        return self.finished(times)[0] - int(times.taken[self.port][0]) + 1

    def interval(self) -> int:
        """Cycles between frames when the input never pauses."""
        ends = self.finished(self.run(self.timings(), self.streams, _STEADY_FRAMES), _STEADY_FRAMES)
        return max(ends[-1] - ends[-2], self.streams[self.port].beats)


class SetFifoDepths(Transformation):
    """The least depths with which nothing waits, for one frame or for frames at the full rate."""

    def apply(self, model: ModelWrapper) -> tuple[ModelWrapper, bool]:
        flow = Dataflow.of(model)
        times = flow.run(flow.timings(), flow.streams, _STEADY_FRAMES, flow.interval())
        for operator, outputs in zip(flow.operators, flow.outputs, strict=True):
            operator.set_nodeattr("outFIFODepths", [times.depth(name) for name in outputs])
        return model, False
