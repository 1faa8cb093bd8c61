"""Converters for dense layers, convolutions and residual sums.

A layer's structure follows from its shape and its declared formats, never from the values of its weights.
"""

import re
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import NodeProto

from fpnet.hls_export.frontend.refusal import attribute, exponent_of, refusal, require_attribute
from fpnet.hls_export.ops.layer import Layer, Requant
from fpnet.hls_export.ops.matrix import Matrix
from fpnet.hls_export.ops.node import Role
from fpnet.hls_export.ops.residual_add import ResidualAdd
from fpnet.hls_export.passes.conversion import Conversion, View
from fpnet.hls_export.passes.wiring import RESHAPES, reshaped
from fpnet.model.layers import fold_columns

Integers = NDArray[np.int64]

_ACTIVATION = ("Mul", "Relu", "LeakyRelu", "Round", "Clip")
_ACTIVATION_ORDER = re.compile(r"(Mul )*((Leaky)?Relu )?(Mul )*Round Clip")
_WIDEST_IN_CONVOLUTION = 8  # the reference computes it in float32
_NETWORKS = (Role.ENCODER, Role.DECODER, Role.HEAD, Role.ADBLOCK)


@dataclass(frozen=True)
class _Product:
    """W x, as the matrix operator computes it."""

    weights: Integers  # [outputs, inputs]
    places: Integers  # as in View, for the node's output
    rows: Integers  # for each value of the output stream, the row of `weights` that gives it
    beats: int | None = None  # of the output, unless its readers decide
    taps: int = 1
    vectors: int = 1


def dense(conversion: Conversion, node: NodeProto) -> None:
    """Of a vector; or, between two transposes, along the tones of each lane."""
    source, weights = conversion.view(node), _declared(conversion, node).T
    if weights.ndim != 2 or source.places.ndim > 2:
        raise refusal(node, "it must multiply [frames, values] or [frames, lanes, tones] by one matrix")
    rows = np.arange(len(weights))
    if source.places.ndim == 1:
        if not source.in_order:
            raise refusal(node, "its input is transposed, and must come in the order of the tones")
        _add_matrix(conversion, node, _Product(weights, places=rows, rows=rows))
        return
    lanes = len(source.places)
    if not replace(source, places=source.places.T).in_order or source.stream.lanes % lanes:
        raise refusal(node, "it must mix the tones of each lane: transpose [frames, tones, lanes] before it")
    places = np.arange(len(rows) * lanes).reshape(-1, lanes).T
    product = _Product(weights, places, rows=rows.repeat(lanes), beats=len(rows), vectors=lanes)
    _add_matrix(conversion, node, product)


def convolution(conversion: Conversion, node: NodeProto) -> None:
    """Over [frames, channels, tones, columns], transposed from a stream of [tones, columns, channels]."""
    source, kernel = conversion.view(node), _declared(conversion, node)
    taps = kernel.shape[-1]
    if kernel.shape[2:] != (taps, taps) or taps < 3 or taps % 2 == 0:
        raise refusal(node, f"its kernel is {list(kernel.shape[2:])}, and must be square, odd and at least 3")
    require_attribute(node, "group", 1, default=1)
    require_attribute(node, "strides", [1, 1], default=[1, 1])
    require_attribute(node, "dilations", [1, 1], default=[1, 1])
    require_attribute(node, "auto_pad", "NOTSET", default="NOTSET")
    require_attribute(node, "pads", [taps // 2] * 4, default=[0] * 4)
    if max(source.stream.bits, _declared_bits(conversion, node)) > _WIDEST_IN_CONVOLUTION:
        raise refusal(node, f"its input and its weights may have {_WIDEST_IN_CONVOLUTION} bits at most")
    if node.input[2:]:
        raise refusal(node, "its bias must be an Add of its own")
    if source.places.ndim != 3:
        raise refusal(node, "its input must be [frames, channels, tones, columns]")
    _, tones, columns = source.places.shape
    if not replace(source, places=source.places.transpose(1, 2, 0)).in_order or source.stream.beats != tones:
        raise refusal(node, "its input must be transposed from [frames, tones, columns, channels]")
    weights = fold_columns(torch.tensor(kernel), columns).flatten(1).numpy()
    places = np.arange(tones * len(weights)).reshape(tones, columns, -1).transpose(2, 0, 1)
    rows = np.tile(np.arange(len(weights)), tones)
    _add_matrix(conversion, node, _Product(weights, places, rows, beats=tones, taps=taps))


def _add_matrix(conversion: Conversion, node: NodeProto, product: _Product) -> None:
    """The operator includes the bias and, if a quantiser ends the layer, all nodes up to that."""
    source = conversion.view(node).stream
    adds = conversion.run_after(node, "Add")
    if not adds:
        raise refusal(node, "an Add of its bias must follow it")
    activation = conversion.run_after(adds[0], *_ACTIVATION, *RESHAPES)
    requant = _requant(conversion, activation)
    run = [adds[0], *activation] if requant else adds[:1]
    conversion.absorb(run)

    layer = Layer(
        product.weights[None],
        _bias(conversion, adds[0], product)[None],
        product.taps,
        requant,
        weight_bits=_declared_bits(conversion, node),
        bias_bits=_declared_bits(conversion, adds[0]),
        loadable=conversion.loadable,
        vectors=product.vectors,
    )
    tensor, role = run[-1].output[0], _role(node)
    stream = layer.output(node.name, product.beats or _tones_of(conversion, tensor), source)
    view = View(stream, product.places, role, narrow=bool(requant and requant.low > stream.bounds[0]))
    for member in run:
        view = reshaped(conversion, member, view) if member.op_type in RESHAPES else view
    conversion.give(tensor, view)
    Matrix.of(conversion.hardware, node.name, layer, source, stream, role=role)


def _role(node: NodeProto) -> Role:
    """The graph says it only by the layer's name. From here on, operators carry it."""
    for role in _NETWORKS:
        if node.name.startswith(role):
            return role
    raise refusal(node, f"a layer's name must start with its network's: {', '.join(_NETWORKS)}")


def _declared_bits(conversion: Conversion, node: NodeProto) -> int:
    datatype = conversion.model.get_tensor_datatype(node.input[1])
    if not (datatype.is_integer() and datatype.signed()):
        raise refusal(node, f"its constant is declared as {datatype}, not as a signed integer")
    return datatype.bitwidth()


def _declared(conversion: Conversion, node: NodeProto) -> Integers:
    """The node's weights or bias, checked against their format. Weights have a narrow range."""
    values, bits = conversion.constant(node, 1), _declared_bits(conversion, node)
    high = 2 ** (bits - 1) - 1
    low = -high - 1 if node.op_type == "Add" else -high
    if (values != np.rint(values)).any():
        raise refusal(node, "its constant holds fractions: it does not lie on the grid of the layer's sums")
    if values.min() < low or values.max() > high:
        raise refusal(node, f"its constant leaves the range of its {bits} bits, {low} to {high}")
    return values.astype(np.int64)


def _bias(conversion: Conversion, add: NodeProto, product: _Product) -> Integers:
    """One for each row."""
    added = _declared(conversion, add)
    if conversion.shape(add.output[0]) != product.places.shape:
        raise refusal(add, "its bias changes the layer's shape")
    added = np.broadcast_to(added, (1, *product.places.shape))[0]
    bias, rows = np.zeros(len(product.weights), np.int64), product.rows[product.places]
    bias[rows] = added
    if (bias[rows] != added).any():
        raise refusal(add, "its bias must be the same wherever the layer uses the same weights")
    return bias


def _requant(conversion: Conversion, run: list[NodeProto]) -> Requant | None:
    """None if `run` does not end in a quantiser."""
    steps = [node for node in run if node.op_type not in RESHAPES]
    if not steps or steps[-1].op_type != "Clip":
        return None
    order = " ".join(node.op_type for node in steps)
    if not _ACTIVATION_ORDER.fullmatch(order):
        raise refusal(steps[-1], f"a layer must end in [Relu | LeakyRelu] Mul Round Clip, not in {order}")
    low, high = _limits(conversion, steps[-1])
    shift = leak = 0
    for node in steps:
        if node.op_type == "Mul":
            shift -= exponent_of(node, conversion.scalar(node, 1))
        elif node.op_type == "Relu":
            low = max(low, 0)
        elif node.op_type == "LeakyRelu":
            leak = -exponent_of(node, attribute(node, "alpha", 0.01), "slope")
            if leak < 0:
                raise refusal(node, "its slope is more than 1")
    return Requant((shift,), leak, low, high)


def _limits(conversion: Conversion, clip: NodeProto) -> tuple[int, int]:
    low, high = conversion.scalar(clip, 1), conversion.scalar(clip, 2)
    if not (low.is_integer() and high.is_integer() and low <= 0 < high):
        raise refusal(clip, f"its limits, {low:g} and {high:g}, must be whole numbers to either side of 0")
    return int(low), int(high)


def _tones_of(conversion: Conversion, tensor: str) -> int:
    """A tensor that is, or becomes, [frames, tones, ...] goes a tone a beat; a vector goes whole."""
    shape = conversion.shape(tensor)
    if len(shape) > 1:
        return shape[0]
    readers = [node for node in conversion.model.find_consumers(tensor) if node.op_type in ("Mul", *RESHAPES)]
    return max((_tones_of(conversion, node.output[0]) for node in readers), default=1)


def residual_add(conversion: Conversion, node: NodeProto) -> None:
    """Trunk + branch, saturated. All three share one quantiser."""
    trunk, branch = conversion.view(node, 0), conversion.view(node, 1)
    stream = replace(trunk.stream, name=branch.stream.name.rpartition("_")[0] + "_add")
    alike = replace(branch.stream, name=stream.name) == stream and np.array_equal(trunk.places, branch.places)
    if not (alike and stream.signed):
        raise refusal(node, "its inputs must be signed, and have one width and one layout")
    run = conversion.run_after(node, "Mul", "Round", "Clip")
    requant = _requant(conversion, run)
    if requant != Requant((0,), 0, *stream.bounds):
        raise refusal(node, "a residual sum must be quantised with the scale and the range of its inputs")
    conversion.absorb(run)
    conversion.add(ResidualAdd, run[-1], [trunk, branch], View(stream, trunk.places, branch.role))
