"""Layer conversion: from the streamlined graph to a graph of our operators, joined by streams."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, replace
from itertools import pairwise
from math import log2

import numpy as np
import torch
from onnx import GraphProto, NodeProto, helper
from qonnx.core.modelwrapper import ModelWrapper

from fpnet.hls_export.ops.matrix import Layer, Matrix, Requant
from fpnet.hls_export.ops.node import Operator, Stream, operators, signed_bits
from fpnet.hls_export.ops.operators import Fork, Largest, ResidualAdd, Result, SquaredError
from fpnet.hls_export.ops.quadrants import Turn, Upright, partial_layers
from fpnet.hls_export.passes.taps import Tap, set_taps
from fpnet.model.layers import fold_columns

_RESHAPES = ("Flatten", "Identity", "Reshape", "Transpose")  # Transposes come in pairs, around a Conv


class _Conversion:
    def __init__(self, model: ModelWrapper, port: Stream) -> None:
        self.model, self.port = model, port
        self.hardware = ModelWrapper(helper.make_model(GraphProto(name=model.graph.name)))
        self.streams = {model.graph.input[0].name: port}  # by the tensor that each carries
        self.parts: dict[
            Stream, tuple[Stream, int]
        ] = {}  # the stream that each is cut from, and at which lane
        self.absorbed: set[str] = set()
        self.results: list[Stream] = []
        self.taps: list[Tap] = []

    def run(self) -> None:
        converters: dict[str, Callable[[NodeProto], None]] = {
            "Add": self.residual_add,
            "ArgMax": self.zone,
            "Conv": self.matrix,
            "MatMul": self.matrix,
            "Mul": self.alias,
            "Quadrants": self.upright,
            "ReduceMax": lambda node: None,  # `zone` takes it
            "Slice": self.lanes,
            "Sub": self.squared_error,
            "Rotate": self.turn,
            **dict.fromkeys(_RESHAPES, self.alias),
        }
        for node in self.model.graph.node:
            if node.name in self.absorbed:
                continue
            if node.op_type not in converters:
                raise NotImplementedError(f"No operator takes {node.op_type} ({node.name})")
            converters[node.op_type](node)
        first, *others = (self.streams[output.name] for output in self.model.graph.output)
        self.results = [first]
        if others:
            self.results.append(Stream("result", 1, 1, 64, signed=False))
            Result.add(self.hardware, "result", others, self.results[1:])

    def produced(self, tensor: str, stream: Stream) -> Stream:
        self.streams[tensor] = stream
        self.taps.append(Tap(stream.name, tensor, stream.name))
        return stream

    def constant(self, node: NodeProto, index: int = 1) -> np.ndarray:
        return self.model.get_initializer(node.input[index])

    def tail(self, node: NodeProto, *op_types: str) -> list[NodeProto]:
        """`node` and the unbranched run of `op_types` after it, up to the first Clip."""
        run = [node]
        while run[-1].op_type != "Clip":
            readers = self.model.find_consumers(run[-1].output[0])
            if len(readers) != 1 or readers[0].op_type not in op_types:
                break
            run += readers
        self.absorbed.update(member.name for member in run)
        return run

    def alias(self, node: NodeProto) -> None:
        if node.op_type == "Mul" and self.constant(node) != 1:
            readers = self.model.find_consumers(node.output[0])
            if {reader.op_type for reader in readers} - {
                "ArgMax",
                "Quadrants",
            }:  # to which a scale is nothing
                raise NotImplementedError(f"Streamlining left a scale behind ({node.name})")
        self.streams[node.output[0]] = self.streams[node.input[0]]

    def lanes(self, node: NodeProto) -> None:
        """A slice of a vector."""
        source = self.streams[node.input[0]]
        lanes = range(source.lanes)[self.constant(node, 1).item() : self.constant(node, 2).item()]
        self.streams[node.output[0]] = self.part(source, lanes)

    def part(self, source: Stream, lanes: range) -> Stream:
        part = replace(source, name=f"{source.name}_{lanes.start}", lanes=len(lanes))
        self.parts[part] = source, lanes.start
        return part

    def layer(self, node: NodeProto, source: Stream) -> tuple[Layer, str]:
        """The layer that starts with the MatMul or Conv `node`, and the tensor that it ends in."""
        run = self.tail(node, "Add", "Mul", "Relu", "LeakyRelu", "Round", "Clip", *_RESHAPES)
        last = {member.op_type: member for member in run}
        weights = self.constant(node)
        bias = self.constant(last["Add"]).ravel() if "Add" in last else np.zeros(1)
        if node.op_type == "Conv":
            columns, taps = source.lanes // weights.shape[1], weights.shape[2]
            weights = fold_columns(torch.tensor(weights), columns).flatten(1).numpy()
        else:
            weights, taps = weights.T, 1
        requant = None
        if "Clip" in last:
            scale = np.prod([self.constant(member).item() for member in run if member.op_type == "Mul"])
            slope = helper.get_node_attr_value(last["LeakyRelu"], "alpha") if "LeakyRelu" in last else 1
            low, high = (int(self.constant(last["Clip"], index)) for index in (1, 2))
            low = max(low, 0) if "Relu" in last else low
            requant = Requant((_halvings(scale),), _halvings(slope), low, high)
        layer = Layer(_whole(weights)[None], _whole(np.resize(bias, len(weights)))[None], taps, requant)
        if not requant and run[-1].op_type == "Mul":  # the accumulator leaves as it is
            self.absorbed.remove(run.pop().name)
        return layer, run[-1].output[0]

    def matrix(self, node: NodeProto) -> None:
        source = self.streams[node.input[0]]
        layer, tensor = self.layer(node, source)
        beats = source.beats if layer.taps > 1 else self.tones_of(tensor)
        output = self.produced(tensor, layer.output(node.name, beats, source))
        Matrix.of(self.hardware, node.name, layer, source, output)

    def upright(self, node: NodeProto) -> None:
        """Concat(dense(Turn(bfm, -q)), q), where `node` gives q."""
        source, entries = self.streams[node.input[0]], self.model.get_tensor_shape(node.output[0])[1]
        readers = {reader.op_type: reader for reader in self.model.find_consumers(node.output[0])}
        dense = self.tail(readers["Neg"], "Rotate", "MatMul", *_RESHAPES)[-1]
        layer, _ = self.layer(dense, source)
        assert layer.requant

        parts = partial_layers(layer, source.beats, entries)
        names = [*(f"{dense.name}_entry{entry}" for entry in range(entries)), f"{dense.name}_others"]
        edges = [*range(0, 2 * entries + 1, 2), source.lanes]
        largest_total = (np.abs(layer.weights).sum(2) * -source.bounds[0] + np.abs(layer.bias)).max()
        bits = max(signed_bits(0, int(largest_total)), signed_bits(*parts[0].accumulator_bounds(source)))
        sums = [Stream(name, 1, part.weights.shape[1], bits) for name, part in zip(names, parts, strict=True)]
        for part, (first, end), output in zip(parts, pairwise(edges), sums, strict=True):
            Matrix.of(self.hardware, output.name, part, self.part(source, range(first, end)), output)

        values = layer.output(f"{dense.name}_upright", 1, source)
        code = self.produced(readers["Concat"].output[0], replace(values, lanes=values.lanes + entries))
        self.absorbed.add(readers["Concat"].name)
        requant = asdict(layer.requant)
        Upright.add(self.hardware, code.name, sums, [code], shift=requant.pop("shifts")[0], **requant)

    def turn(self, node: NodeProto) -> None:
        bfm, q = (self.streams[name] for name in node.input)
        output = self.produced(node.output[0], replace(bfm, name=f"{_network(bfm.name)}_turn"))
        Turn.add(self.hardware, output.name, [bfm, q], [output])

    def tones_of(self, tensor: str) -> int:
        """A tensor that is, or becomes, [frames, tones, ...] goes a tone a beat; a vector goes whole."""
        shape = self.model.get_tensor_shape(tensor)
        if len(shape) > 2:
            return shape[1]
        readers = [node for node in self.model.find_consumers(tensor) if node.op_type in ("Mul", *_RESHAPES)]
        return max((self.tones_of(node.output[0]) for node in readers), default=1)

    def residual_add(self, node: NodeProto) -> None:
        trunk, branch = (self.streams[name] for name in node.input)
        run = self.tail(node, "Mul", "Round", "Clip")
        if any(member.op_type == "Mul" and self.constant(member) != 1 for member in run):
            raise NotImplementedError(f"A residual sum must keep the scale of its inputs ({node.name})")
        output = self.produced(run[-1].output[0], replace(trunk, name=f"{_network(branch.name)}_add"))
        ResidualAdd.add(self.hardware, output.name, [trunk, branch], [output])

    def squared_error(self, node: NodeProto) -> None:
        a, b = (self.streams[name] for name in node.input)
        largest = a.beats * a.lanes * (2**a.bits - 1) ** 2
        output = Stream("score", 1, 1, largest.bit_length(), signed=False)
        self.produced(self.tail(node, "Pow", "ReduceSum")[-1].output[0], output)
        SquaredError.add(self.hardware, "adblock_error", [a, b], [output])

    def zone(self, node: NodeProto) -> None:
        """The largest logit's position and, if the graph has it, a constant less that logit."""
        logits, ceiling = self.streams[node.input[0]], 0
        outputs = {node.output[0]: Stream("zone", 1, 1, (logits.lanes - 1).bit_length(), signed=False)}
        for largest in self.model.get_nodes_by_op_type("ReduceMax"):
            subtraction = self.tail(largest, "Sub")[-1]
            ceiling = int(self.constant(subtraction, 0))
            if ceiling < logits.bounds[1]:
                raise NotImplementedError(f"A logit may exceed {ceiling}, and a score must not be negative")
            bits = (ceiling - logits.bounds[0]).bit_length()
            outputs[subtraction.output[0]] = Stream("score", 1, 1, bits, signed=False)
        streams = [self.produced(tensor, stream) for tensor, stream in outputs.items()]
        Largest.add(self.hardware, "head_largest", [logits], streams, ceiling=ceiling)

    def insert_forks(self) -> None:
        """Give each stream one reader, which takes all its lanes."""
        readers: dict[Stream, list[tuple[Operator | None, Stream, int]]] = defaultdict(list)
        reads = [(operator, stream) for operator in operators(self.hardware) for stream in operator.inputs]
        for reader, stream in (*reads, *((None, stream) for stream in self.results)):
            whole, first_lane = self.parts.get(stream, (stream, 0))
            readers[whole].append((reader, stream, first_lane))
        for whole, own in readers.items():
            if [stream for _, stream, _ in own] == [whole]:
                continue
            copies = [replace(s, name=f"{whole.name}_to_{r.name if r else 'port'}") for r, s, _ in own]
            options = {"first_lanes": [first for *_, first in own], "through": int(whole == self.port)}
            Fork.add(self.hardware, f"{whole.name}_fork", [whole], copies, **options)
            for (reader, stream, _), copy in zip(own, copies, strict=True):
                if reader:
                    reader.reconnect({stream.name: copy})
                else:
                    self.results[self.results.index(stream)] = copy


def convert(model: ModelWrapper, port: Stream) -> ModelWrapper:
    """`port` is the input. The outputs are the STA's code, or the AP's BFM and result."""
    conversion = _Conversion(model, port)
    conversion.run()
    conversion.insert_forks()
    set_taps(conversion.hardware, conversion.taps)
    conversion.hardware.graph.input.add(name=port.name)
    for stream in conversion.results:
        conversion.hardware.graph.output.add(name=stream.name)
    return conversion.hardware


def _network(layer: str) -> str:
    return layer.rpartition("_")[0]


def _halvings(scale: float) -> int:
    if not log2(scale).is_integer():
        raise NotImplementedError(f"A scale of {scale} is no power of two")
    return -int(log2(scale))


def _whole(values: np.ndarray) -> np.ndarray:
    if (values != np.rint(values)).any():
        raise NotImplementedError("Weights and biases must lie on the grid of their layer's source")
    return values.astype(np.int64)
