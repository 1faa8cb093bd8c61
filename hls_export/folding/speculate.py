"""A faster and larger form of the quadrant step.

As the network defines it, the dense layer waits for the quadrants, which wait for the last tone. Here it
starts with the first tone: its sums over each entry are formed for both axes, and `Derotate` picks one.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from qonnx.core.modelwrapper import ModelWrapper

from fpnet.hls_export.ops.derotate import Derotate
from fpnet.hls_export.ops.fork import Fork
from fpnet.hls_export.ops.layer import Layer
from fpnet.hls_export.ops.matrix import Matrix
from fpnet.hls_export.ops.node import operators
from fpnet.hls_export.ops.rotate import Rotate
from fpnet.hls_export.ops.stream import Stream, signed_bits
from fpnet.hls_export.passes.taps import set_taps, taps


def partial_layers(layer: Layer, tones: int, entries: int) -> list[Layer]:
    """The layers whose sums `Derotate` picks from: one for each of the first `entries`, one for the rest."""
    weights = layer.weights[0].reshape(-1, tones, layer.weights.shape[2] // tones)
    parts = []
    for entry in range(entries):
        straight = weights[:, :, 2 * entry : 2 * entry + 2]
        rows = np.concatenate([straight, straight[:, :, ::-1] * [-1, 1]]).reshape(1, 2 * len(weights), -1)
        no_bias = np.zeros(rows.shape[:2], np.int64)
        parts.append(replace(layer, weights=rows, bias=no_bias, bias_bits=2, requant=None))
    rest = weights[:, :, 2 * entries :].reshape(1, len(weights), -1)
    return [*parts, replace(layer, weights=rest, requant=None)]


def speculated(model: ModelWrapper) -> ModelWrapper | None:
    """A copy of the core in that form, if it has a dense layer straight after the quadrants are taken out."""
    model = ModelWrapper(model.model, make_deepcopy=True)
    writers = {stream.name: operator for operator in operators(model) for stream in operator.outputs}
    for dense in (operator for operator in operators(model) if isinstance(operator, Matrix)):
        rotate = writers.get(dense.inputs[0].name)
        if not (isinstance(rotate, Rotate) and rotate.get_nodeattr("inverse")):
            continue
        fork, layer = writers.get(rotate.inputs[0].name), dense.layer
        plain = layer.requant and layer.taps == layer.vectors == dense.outputs[0].beats == 1
        if isinstance(fork, Fork) and plain and 2 * rotate.inputs[1].lanes < rotate.inputs[0].lanes:
            _rewrite(model, fork, rotate, dense)
            return model
    return None


def _rewrite(model: ModelWrapper, fork: Fork, rotate: Rotate, dense: Matrix) -> None:
    (bfm, q), layer = rotate.inputs, dense.layer
    assert layer.requant
    names = [*(f"{dense.name}_entry{entry}" for entry in range(q.lanes)), f"{dense.name}_others"]
    edges = [*range(0, 2 * q.lanes + 1, 2), bfm.lanes]
    sources = [
        replace(bfm, name=f"{fork.inputs[0].name}_to_{name}", lanes=end - first)
        for name, (first, end) in zip(names, pairwise(edges), strict=True)
    ]
    outputs, first_lanes = fork.outputs, fork.get_nodeattr("first_lanes")
    index = outputs.index(bfm)
    outputs[index : index + 1] = sources
    first_lanes[index : index + 1] = [first_lanes[index] + first for first in edges[:-1]]
    fork.connect(fork.inputs, outputs)
    fork.set_nodeattr("first_lanes", first_lanes)
    fork.set_nodeattr("through", 1)  # its readers take so few lanes that their paths stay short

    bits, parts = _total_bits(layer, bfm), partial_layers(layer, bfm.beats, q.lanes)
    sums = [Stream(name, 1, part.weights.shape[1], bits) for name, part in zip(names, parts, strict=True)]
    for part, source, output in zip(parts, sources, sums, strict=True):
        Matrix.of(model, output.name, part, source, output, dense.role)
    requant = layer.requant
    limits = {"shift": requant.shifts[0], "leak": requant.leak, "low": requant.low, "high": requant.high}
    Derotate.add(model, f"{dense.name}_derotate", [*sums, q], dense.outputs, dense.role, **limits)

    set_taps(model, [tap for tap in taps(model) if tap.stream != rotate.outputs[0].name])
    for operator in (rotate, dense):
        model.graph.node.remove(operator.onnx_node)


def _total_bits(layer: Layer, bfm: Stream) -> int:
    """A rotated lane can be as large as the most negative one."""
    if layer.loadable:
        return signed_bits(*layer.accumulator_bounds(bfm))
    return signed_bits(0, int((np.abs(layer.weights).sum(2) * -bfm.bounds[0] + np.abs(layer.bias)).max()))
