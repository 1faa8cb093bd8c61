"""QONNX's Quant nodes: which ones the hardware can follow, and activations spelt out in standard operators.

FINN would turn each activation into 255 thresholds a channel, which round ties up. With power-of-two scales
a shift does the job, and rounds ties to even as Brevitas does.
"""

from dataclasses import dataclass

import numpy as np
from onnx import NodeProto, helper
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.general.quant import max_int, min_int

from fpnet.hls_export.frontend.refusal import attribute, exponent_of, refusal

_VALUE_BITS = range(2, 13)  # QONNX takes one signed bit for -1 or +1
_BIAS_BITS = range(2, 25)  # float32 holds no wider integer


@dataclass(frozen=True)
class Format:
    """A whole number from `low` to `high`, times `scale`."""

    scale: float
    bits: int
    low: int
    high: int


def is_bias(model: ModelWrapper, quant: NodeProto) -> bool:
    constant = model.get_initializer(quant.input[0])
    return constant is not None and constant.ndim == 1


def format_of(model: ModelWrapper, quant: NodeProto) -> Format:
    """Or a refusal."""
    operands = [model.get_initializer(name) for name in quant.input[1:]]
    if any(operand is None or operand.size != 1 for operand in operands):
        raise refusal(quant, "its scale, zero point and bit width must each be one constant")
    scale, zero_point, bits = (operand.item() for operand in operands)
    exponent_of(quant, scale)
    if zero_point:
        raise refusal(quant, f"its zero point is {zero_point:g}, and only 0 is supported")
    if (mode := attribute(quant, "rounding_mode", "ROUND").upper()) not in ("ROUND", "HALF_EVEN"):
        raise refusal(quant, f"its rounding mode is {mode}, and the hardware rounds half to even")
    widths = _BIAS_BITS if is_bias(model, quant) else _VALUE_BITS
    if bits not in widths:
        raise refusal(quant, f"it has {bits:g} bits, and only {widths[0]} to {widths[-1]} are supported")
    kind = attribute(quant, "signed", 1), attribute(quant, "narrow", 1), int(bits)
    return Format(scale, int(bits), int(min_int(*kind)), int(max_int(*kind)))


def spell_out_activations(model: ModelWrapper) -> list[str]:
    """Each activation's Quant becomes Mul Round Clip Mul. Returns the outputs of the Clips."""
    nodes: list[NodeProto] = []
    clipped: list[str] = []
    for node in model.graph.node:
        if node.op_type != "Quant" or model.get_initializer(node.input[0]) is not None:
            nodes.append(node)
            continue
        form, y = format_of(model, node), node.output[0]
        constants = {"inverse": 1 / form.scale, "low": form.low, "high": form.high, "scale": form.scale}
        for name, value in constants.items():
            model.set_initializer(f"{y}.{name}", np.array(value, np.float32))
        clipped.append(f"activation{len(clipped)}")
        nodes += [
            helper.make_node("Mul", [node.input[0], f"{y}.inverse"], [f"{y}.scaled"]),
            helper.make_node("Round", [f"{y}.scaled"], [f"{y}.rounded"]),
            helper.make_node("Clip", [f"{y}.rounded", f"{y}.low", f"{y}.high"], [clipped[-1]]),
            helper.make_node("Mul", [clipped[-1], f"{y}.scale"], [y]),
        ]
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    return clipped
