"""A core's operators as a network in time: their order, schedule, latency and FIFO depths."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from qonnx.core.modelwrapper import ModelWrapper

from fpnet.hls_export.folding.resources import Resources, fifo
from fpnet.hls_export.folding.timing import Schedule, TimedNode, Timing, schedule
from fpnet.hls_export.ops.demux import Demux
from fpnet.hls_export.ops.merge import Merge
from fpnet.hls_export.ops.node import Operator, operators
from fpnet.hls_export.ops.stream import Stream

STEADY_FRAMES = 6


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
    def of(model: ModelWrapper) -> Dataflow:
        port = model.graph.input[0].name
        ordered, waiting, uses = [], operators(model), {port: 1}

        def is_fed(operator: Operator) -> bool:
            fed = [name in uses for name in operator.onnx_node.input]
            return any(fed) if isinstance(operator, Merge) else all(fed)

        while waiting:
            operator = next(filter(is_fed, waiting))
            waiting.remove(operator)
            ordered.append(operator)
            if isinstance(operator, Merge):
                count = len(operator.inputs)
            else:
                count = 1 if isinstance(operator, Demux) else uses[operator.inputs[0].name]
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

    @cached_property
    def loop_beats(self) -> dict[str, int]:
        """The beats in a frame of each stream that leads into a shared block."""
        merges = (operator for operator in self.operators if isinstance(operator, Merge))
        return {stream.name: stream.beats for merge in merges for stream in merge.inputs}

    def run(self, timings: Sequence[Timing], frames: int = 1, period: int = 0) -> Schedule:
        """Offer a frame every `period` cycles, a beat a cycle, from cycle 0."""
        offered = np.arange(frames)[:, None] * period + np.arange(self.streams[self.port].beats, dtype=float)
        nodes = list(map(TimedNode, self.inputs, self.outputs, timings, strict=True))
        unknown = {name: frames * beats for name, beats in self.loop_beats.items()}
        return schedule(nodes, {self.port: offered.ravel()}, unknown)

    def finished(self, times: Schedule, frames: int = 1) -> list[int]:
        """The cycle in which each frame's last beat leaves."""
        last_beats = [times.valid[name].reshape(frames, -1)[:, -1] for name in self.results]
        return [int(cycle) for cycle in np.max(last_beats, 0)]

    def least_interval(self, timings: Sequence[Timing]) -> int:
        """Cycles between frames when the input never pauses and no FIFO is ever full."""
        ends = self.finished(self.run(timings, STEADY_FRAMES), STEADY_FRAMES)
        return max(ends[-1] - ends[-2], self.streams[self.port].beats)

    def depths(self, times: Schedule) -> Mapping[str, int]:
        """Of each FIFO: the least with which nothing in `times` waits."""
        buffered = (names for names, op in zip(self.outputs, self.operators, strict=True) if op.buffered)
        return {name: times.depth(name) for names in buffered for name in names}

    def resources(self) -> Resources:
        """Once the operators are folded."""
        return sum(map(operator_resources, self.operators), Resources())


def operator_resources(operator: Operator) -> Resources:
    """Of a folded operator, with its FIFOs."""
    outputs = zip(operator.outputs, operator.depths, strict=True) if operator.buffered else ()
    fifos = (fifo(operator.family, stream.width, depth) for stream, depth in outputs)
    return sum(fifos, operator.option.resources)
