"""Converters for the zone and for the two kinds of anomaly score."""

import numpy as np
from onnx import NodeProto

from fpnet.hls_export.frontend.refusal import attribute, refusal, require_attribute
from fpnet.hls_export.ops.argmax import ArgMax
from fpnet.hls_export.ops.node import Operator, Role, operators
from fpnet.hls_export.ops.squared_error import SquaredError
from fpnet.hls_export.ops.stream import Stream
from fpnet.hls_export.passes.conversion import Conversion, View

_SCORE_BITS = 32  # in the result beat


def zone(conversion: Conversion, node: NodeProto) -> None:
    """The position of the first of the largest logits."""
    require_attribute(node, "select_last_index", 0, default=0)
    operator = _argmax(conversion, node, [attribute(node, "axis", 0)])
    conversion.give(node.output[0], View.of(operator.outputs[0], [], Role.HEAD))


def shortfall(conversion: Conversion, node: NodeProto) -> None:
    """A constant less the largest logit. The zone's operator gives this too."""
    operator = _argmax(conversion, node, attribute(node, "axes"))
    run = conversion.run_after(node, "Sub")[:1]
    if not run or run[0].input[1] != node.output[0]:
        raise refusal(node, "the largest logit must be subtracted from a constant, to give the score")
    ceiling, (low, high) = conversion.scalar(run[0], 0), operator.inputs[0].bounds
    if ceiling < high or not ceiling.is_integer():
        raise refusal(run[0], f"it must subtract from a whole number no less than the largest logit, {high}")
    score = _score(run[0], int(ceiling) - low)
    operator.connect(operator.inputs, [operator.outputs[0], score])
    operator.set_nodeattr("ceiling", int(ceiling))
    conversion.absorb(run)
    conversion.give(run[0].output[0], View.of(score, [], Role.HEAD))


def _argmax(conversion: Conversion, node: NodeProto, axes: list[int] | None) -> Operator:
    """The operator for the logits that `node` reads, made if there is none yet."""
    logits = conversion.vector(node).stream
    if axes not in ([1], [-1]):
        raise refusal(node, f"it reduces the axes {axes}, and only axis 1 of a vector is supported")
    if not logits.signed or logits.lanes < 2:
        raise refusal(node, "it needs two or more signed logits")
    for operator in operators(conversion.hardware):
        if isinstance(operator, ArgMax):
            if operator.inputs != [logits]:
                raise refusal(node, "the zone and the score must come from the same logits")
            return operator
    position = Stream("zone", 1, 1, (logits.lanes - 1).bit_length(), signed=False)
    return ArgMax.add(conversion.hardware, "head_argmax", [logits], [position], role=Role.HEAD)


def squared_error(conversion: Conversion, node: NodeProto) -> None:
    """The sum over a frame of (a - b)**2, where `node` subtracts."""
    a, b = conversion.view(node, 0), conversion.view(node, 1)
    layouts = {(view.stream.beats, view.stream.bits, view.stream.signed) for view in (a, b)}
    if len(layouts) > 1 or not a.stream.signed or not np.array_equal(a.places, b.places):
        raise refusal(node, "its inputs must be signed, and have one width and one layout")
    run = conversion.run_after(node, "Pow", "ReduceSum")
    if [member.op_type for member in run] != ["Pow", "ReduceSum"]:
        raise refusal(node, "a difference must be squared and summed, to give the score")
    square, total = run
    if (power := conversion.scalar(square, 1)) != 2:
        raise refusal(square, f"its exponent is {power:g}, and only 2 is supported")
    rank = a.places.ndim + 1
    if sorted(conversion.constant(total, 1) % rank) != list(range(1, rank)):
        raise refusal(total, "it must sum over each whole frame")
    score = _score(total, a.places.size * (2**a.stream.bits - 1) ** 2)
    SquaredError.add(conversion.hardware, "adblock_error", [a.stream, b.stream], [score], role=Role.ADBLOCK)
    conversion.absorb(run)
    conversion.give(total.output[0], View.of(score, [], Role.ADBLOCK))


def _score(node: NodeProto, largest: int) -> Stream:
    if largest.bit_length() > _SCORE_BITS:
        raise refusal(node, f"the score may reach {largest}, which is more than {_SCORE_BITS} bits hold")
    return Stream("score", 1, 1, largest.bit_length(), signed=False)
