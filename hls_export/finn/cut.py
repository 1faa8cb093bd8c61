"""Cuts the chains of weighted layers out of a core's streamlined graph. Every other step stays behind."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from onnx import NodeProto, helper
from qonnx.core.modelwrapper import ModelWrapper

from fpnet.hls_export.finn.chains import Activation, Chain, Integers, Layer, Range, Tap
from fpnet.model.lanes import LANE_BITS

_LAYOUT = ("Reshape", "Flatten", "Transpose")
_ELEMENTWISE = ("Mul", "Relu", "LeakyRelu", "Round")
_SELECTING = ("Slice", "Mul")  # between a layer and the quantiser whose range its input keeps
_PORT = Range(-(2 ** (LANE_BITS - 1)), 2 ** (LANE_BITS - 1) - 1)  # what every fixed step gives


@dataclass(frozen=True)
class _Found:
    layer: Layer
    source: Tap
    result: Tap
    skip: str | None = None  # the tensor that is added to its output


def chains(export: Path) -> list[Chain]:
    """One for each role, and named after it. If a fixed step cuts a role in two, the chains are numbered."""
    found = [
        chain
        for core in ("sta", "ap")
        for chain in _chains(ModelWrapper(str(export / f"{core}.finn.onnx")), core)
    ]
    count, seen = Counter(chain.role for chain in found), Counter[str]()
    for index, chain in enumerate(found):
        if count[chain.role] > 1:
            found[index] = replace(chain, name=f"{chain.role}{seen[chain.role]}")
            seen[chain.role] += 1
    return found


def _chains(model: ModelWrapper, core: str) -> Iterator[Chain]:
    rows: list[list[_Found]] = []
    for node in model.graph.node:
        if node.op_type in ("MatMul", "Conv"):
            found = _layer(model, node)
            row = next((row for row in rows if _follows(row[-1], found)), None)
            if row:
                row[-1:] = _in_one_order(row[-1], found)
            else:
                rows.append([found])
    for row in rows:
        skips, role = {found.skip for found in row}, _role(row[0])
        layers = tuple(replace(found.layer, opens_block=found.source.tensor in skips) for found in row)
        yield Chain(role, role, core, layers, row[0].source, row[-1].result)


def _role(found: _Found) -> str:
    return found.layer.name.partition("_")[0]


def _follows(first: _Found, second: _Found) -> bool:
    return first.result.tensor == second.source.tensor and _role(first) == _role(second)


def _in_one_order(first: _Found, second: _Found) -> tuple[_Found, _Found]:
    """A transposition between two layers goes into the weights of one that meets a frame as one vector."""
    given, taken = first.result.order, second.source.order
    if np.array_equal(given, taken):
        return first, second
    if second.layer.vectors == 1:
        weights = second.layer.weights[:, taken.argsort()[given]]
        return first, replace(second, layer=replace(second.layer, weights=weights))
    layer, rows = first.layer, given.argsort()[taken]
    assert layer.vectors == 1 and layer.activation and layer.activation.uniform
    return replace(first, layer=replace(layer, weights=layer.weights[rows], bias=layer.bias[rows])), second


def _layer(model: ModelWrapper, node: NodeProto) -> _Found:
    weights = model.get_initializer(node.input[1]).astype(np.int64)
    tensor, source_order = _before_layout(model, node.input[0])
    # Where each value of the tensor that we have come to lies in FINN's stream, which has channels last.
    places = _indices(model, node.output[0])
    kernel = None
    if node.op_type == "Conv":
        kernel, source_order = weights.shape[2:], np.moveaxis(source_order, 1, 3)
        weights = np.moveaxis(weights, 1, 3).reshape(len(weights), -1)
        places = np.moveaxis(places.reshape(*source_order.shape[:3], -1), 3, 1)
    else:
        weights = weights.T
    positions = source_order.shape[1:-1]
    layer = Layer(node.name, _range(model, tensor), weights, np.zeros(len(weights), np.int64), None)
    found = _finished(model, replace(layer, positions=positions, kernel=kernel), node.output[0], places)
    lanes = None if positions else model.get_tensor_shape(tensor)[-1]
    return replace(found, source=Tap(tensor, source_order.ravel(), lanes))


def _finished(model: ModelWrapper, layer: Layer, tensor: str, places: Integers) -> _Found:
    """`layer` with the bias, activation and residual sum that follow its product, `tensor`."""
    gain, slope, skip = 1.0, 1.0, None
    result = Tap(tensor, places.ravel().argsort(), None)

    def by_channel(name: str) -> Integers:
        values = np.broadcast_to(model.get_initializer(name), places.shape)
        return values.ravel()[places.ravel().argsort()[: len(layer.weights)]].astype(np.int64)

    while node := _next(model, tensor):
        tensor, activation = node.output[0], layer.activation
        constant = model.get_initializer(node.input[-1]) is not None
        if node.op_type in _LAYOUT:
            places = _laid_out(model, node, places)
            if activation and not layer.positions:
                result = replace(result, lanes=places.shape[-1])
            continue
        if node.op_type in _ELEMENTWISE:
            gain *= model.get_initializer(node.input[1]).item() if node.op_type == "Mul" else 1
            slope = helper.get_node_attr_value(node, "alpha") if node.op_type == "LeakyRelu" else slope
            continue  # a ReLU is in the bounds of the unsigned Clip that follows it
        if node.op_type == "Add" and constant and not activation:
            layer = replace(layer, bias=by_channel(node.input[1]))
        elif node.op_type == "Add" and not constant:
            skip, layer = _before_layout(model, node.input[0])[0], replace(layer, closes_block=True)
        elif node.op_type == "Clip":  # a second one clips the residual sum, to the same range
            low, high = map(by_channel, node.input[1:])
            layer = replace(layer, activation=activation or Activation(gain, low, high, slope))
        elif node.op_type == "Saturate" and activation:
            half = 2 ** (np.array(helper.get_node_attr_value(node, "bits")) - 1)
            layer = replace(layer, activation=replace(activation, low=-half, high=half - 1))
        else:
            break
        lanes = places.shape[-1] if layer.activation and not layer.positions else None
        result = Tap(tensor, places.ravel().argsort(), lanes)
    return _Found(layer, result, result, skip)


def _next(model: ModelWrapper, tensor: str) -> NodeProto | None:
    readers = model.find_consumers(tensor)
    return readers[0] if len(readers) == 1 else None


def _before_layout(model: ModelWrapper, tensor: str) -> tuple[str, Integers]:
    """The tensor that `tensor` only rearranges, and where in that one each value lies."""
    node = model.find_producer(tensor)
    if not node or node.op_type not in _LAYOUT:
        return tensor, _indices(model, tensor)
    origin, indices = _before_layout(model, node.input[0])
    return origin, _laid_out(model, node, indices)


def _laid_out(model: ModelWrapper, node: NodeProto, indices: Integers) -> Integers:
    if node.op_type == "Transpose":
        return indices.transpose(helper.get_node_attr_value(node, "perm"))
    return indices.reshape(model.get_tensor_shape(node.output[0]))


def _indices(model: ModelWrapper, tensor: str) -> Integers:
    shape = model.get_tensor_shape(tensor)
    return np.arange(np.prod(shape)).reshape(shape)


def _range(model: ModelWrapper, tensor: str) -> Range:
    node = model.find_producer(tensor)
    if not node:
        kind = model.get_tensor_datatype(tensor)
        return Range(kind.min(), kind.max())
    if node.op_type == "Clip":
        return Range(*(int(model.get_initializer(name)) for name in node.input[1:]))
    return _range(model, node.input[0]) if node.op_type in _LAYOUT + _SELECTING else _PORT
