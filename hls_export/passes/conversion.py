"""A conversion in progress: which stream carries each tensor, and the checks that all converters share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, NodeProto, helper
from qonnx.core.modelwrapper import ModelWrapper

from fpnet.hls_export.frontend.refusal import refusal
from fpnet.hls_export.ops.node import Operator, Role
from fpnet.hls_export.ops.stream import Stream
from fpnet.hls_export.passes.taps import Tap


@dataclass(frozen=True)
class View:
    """A tensor as hardware holds it. A reshape or a transpose changes only `places`."""

    stream: Stream
    places: NDArray[np.int64]  # in the tensor's shape for one frame: each value's index in the stream
    role: Role  # of the operator that wrote it
    narrow: bool = False  # whether the stream's most negative integer never occurs

    @classmethod
    def of(cls, stream: Stream, shape: Sequence[int], role: Role, narrow: bool = False) -> Self:
        return cls(stream, np.arange(stream.beats * stream.lanes).reshape(shape), role, narrow)

    @property
    def in_order(self) -> bool:
        return np.array_equal(self.places.ravel(), np.arange(self.places.size))


class Conversion:
    def __init__(self, model: ModelWrapper, port: Stream, loadable: bool) -> None:
        self.model, self.port, self.loadable = model, port, loadable
        self.hardware = ModelWrapper(helper.make_model(GraphProto(name=model.graph.name)))
        source = model.graph.input[0].name
        self.views = {source: View.of(port, self.shape(source), Role.STREAMS)}
        self.parts: dict[Stream, tuple[Stream, int]] = {}  # the stream each is cut from, and its first lane
        self.absorbed: set[str] = set()  # outputs of the nodes that an earlier node's operator includes
        self.taps: list[Tap] = []

    # The graph

    def shape(self, tensor: str) -> tuple[int, ...]:
        """Of one frame."""
        return tuple(self.model.get_tensor_shape(tensor)[1:])

    def constant(self, node: NodeProto, index: int) -> NDArray[Any]:
        value = self.model.get_initializer(node.input[index]) if index < len(node.input) else None
        if value is None:
            raise refusal(node, f"its input {index} must be a constant")
        return value

    def scalar(self, node: NodeProto, index: int) -> float:
        if (value := self.constant(node, index)).size != 1:
            raise refusal(node, f"its input {index} must be one number, not {value.size}")
        return float(value.item())

    def readers(self, node: NodeProto) -> list[NodeProto]:
        return self.model.find_consumers(node.output[0])

    def run_after(self, node: NodeProto, *op_types: str) -> list[NodeProto]:
        """The unbranched run of `op_types` that follows `node`, up to the first Clip."""
        outputs = {output.name for output in self.model.graph.output}
        run = [node]
        while run[-1].op_type != "Clip" and run[-1].output[0] not in outputs:
            readers = self.readers(run[-1])
            if len(readers) != 1 or readers[0].op_type not in op_types:
                break
            run += readers
        return run[1:]

    def absorb(self, nodes: Sequence[NodeProto]) -> None:
        self.absorbed.update(node.output[0] for node in nodes)

    # What a node reads

    def view(self, node: NodeProto, index: int = 0) -> View:
        if node.input[index] not in self.views:
            raise refusal(node, f"its input {index} must be computed from the frame, not a constant")
        return self.views[node.input[index]]

    def vector(self, node: NodeProto, index: int = 0) -> View:
        """An input of [frames, values] that comes in one beat."""
        view = self.view(node, index)
        if view.places.shape != (view.stream.lanes,) or not view.in_order:
            raise refusal(node, f"its input {index} must be a vector that comes in one beat, in order")
        return view

    def tones(self, node: NodeProto, bits: int | None = None) -> View:
        """A signed first input of [frames, tones, lanes] that comes a tone a beat."""
        view = self.view(node)
        stream = view.stream
        if view.places.shape != (stream.beats, stream.lanes) or not view.in_order:
            raise refusal(node, "its input must be [frames, tones, lanes], and come a tone a beat")
        if not stream.signed or bits not in (None, stream.bits):
            raise refusal(node, f"its input must be signed{f', with {bits} bits' if bits else ''}")
        return view

    # What it becomes

    def name(self, role: Role, job: str) -> str:
        """For an operator and its output: encoder_align, or encoder_align2 if that is taken."""
        layers = {node.name for node in self.model.graph.node}  # whose streams will have their names
        taken = layers | {stream for node in self.hardware.graph.node for stream in node.output}
        names = (f"{role}_{job}{number if number > 1 else ''}" for number in range(1, len(taken) + 2))
        return next(name for name in names if name not in taken)

    def give(self, tensor: str, view: View) -> None:
        """An operator writes `tensor`. The benches can then compare its stream with the reference."""
        self.views[tensor] = view
        if view.in_order:
            self.taps.append(Tap(view.stream.name, tensor, view.stream.name))

    def add(
        self,
        kind: type[Operator],
        node: NodeProto,
        inputs: Sequence[View],
        output: View,
        **attributes: Any,
    ) -> None:
        """An operator that gives the output of `node`, and is named like its stream."""
        streams = [view.stream for view in inputs]
        if len(set(streams)) < len(streams):
            raise refusal(node, "it reads one tensor twice")
        kind.add(self.hardware, output.stream.name, streams, [output.stream], role=output.role, **attributes)
        self.give(node.output[0], output)

    def part(self, source: Stream, lanes: range) -> Stream:
        """Some of a vector's lanes. A fork will cut them out."""
        whole, first = self.parts.get(source, (source, 0))
        if len(lanes) == whole.lanes:
            return whole
        part = replace(whole, name=f"{whole.name}_{first + lanes.start}", lanes=len(lanes))
        self.parts[part] = whole, first + lanes.start
        return part
