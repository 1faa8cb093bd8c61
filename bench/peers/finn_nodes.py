"""Each unit as the node that FINN's layer conversion and width minimisation would leave."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpnet.bench.peers.finn_timing import Unit, weight_bits
from fpnet.bench.peers.parts import Activation, Integers, Range

_WINDOWS_QUEUED = 4  # enough to bridge the margin between two rows


@dataclass(frozen=True)
class Node:
    op_type: str
    attributes: dict[str, Any]
    output: Range
    constants: list[NDArray[Any]] = field(default_factory=list)


def thresholds(activation: Activation, bias: Integers, source: Range) -> Integers:
    """[channels, steps]: the least input that reaches each output above the lowest, within `source`.

    They come from our activation itself, so LeakyReLU and ties to even cost FINN nothing and hold exactly.
    """
    levels = np.arange(activation.range.low, activation.range.high) + 1
    below, least = np.full_like(levels, -(2**40)), np.full_like(levels, 2**40)
    while (least - below > 1).any():
        middle = (below + least) // 2
        reached = activation(middle) >= levels
        below, least = np.where(reached, below, middle), np.where(reached, middle, least)
    return (least - bias[:, None]).clip(source.low, source.high)


def _type(values: Range) -> str:
    return f"{'' if values.signed else 'U'}INT{values.bits}"


def _thresholding(activation: Activation, bias: Integers, source: Range, lanes: int) -> Node:
    table = thresholds(activation, bias, source)
    attributes = {
        "PE": lanes,
        "NumChannels": len(table),
        "numSteps": table.shape[1],
        "inputDataType": _type(source),
        "weightDataType": _type(source),
        "outputDataType": _type(activation.range),
        "ActVal": activation.range.low,
        "deep_pipeline": 0,  # FINN's default takes two cycles a bit
    }
    return Node("Thresholding_rtl", attributes, activation.range, [table])


def describe(unit: Unit, source: Range) -> Node:
    """`source` is the range of the stream that the unit reads."""
    layer, lanes, kind = unit.layer, unit.lanes_in, _type(source)
    outputs, inputs = layer.weights.shape
    image, kernel = list(layer.image or ()), list(layer.kernel)
    attributes: dict[str, Any]
    match unit.kind:
        case "converter":
            shape = [1, lanes * unit.lanes_out]
            widths = {"inWidth": lanes * source.bits, "outWidth": unit.lanes_out * source.bits}
            attributes = {"inShape": shape, "outShape": shape, "dataType": kind, **widths}
            return Node("StreamingDataWidthConverter_rtl", attributes, source)
        case "fifo":
            depth = max(2, layer.vectors) if lanes == layer.channels else _WINDOWS_QUEUED
            shapes = {"folded_shape": [1, 1, lanes], "normal_shape": [1, lanes]}
            return Node("StreamingFIFO_rtl", {"depth": depth, "dataType": kind, **shapes}, source)
        case "padding":
            margins = [taps // 2 for taps in kernel] * 2
            attributes = {"ImgDim": image, "Padding": margins, "NumChannels": lanes, "SIMD": lanes}
            return Node("FMPadding_rtl", attributes | {"inputDataType": kind}, source)
        case "window":
            attributes = {
                "ConvKernelDim": kernel,
                "IFMChannels": lanes,
                "IFMDim": [size + taps - 1 for size, taps in zip(image, kernel, strict=True)],
                "OFMDim": image,
                "Stride": [1, 1],
                "Dilation": [1, 1],
                "SIMD": lanes,
                "inputDataType": kind,
                "outputDataType": kind,
                "parallel_window": 1,
            }
            return Node("ConvolutionInputGenerator_rtl", attributes, source)
        case "matrix":
            # Room for any one product, which the unit wants, and for a threshold that no sum reaches.
            product = 2 ** (weight_bits(layer) + source.bits - 1)
            sums = Range(min(layer.sums.low, -product), layer.sums.high + 1)
            attributes = {
                "PE": unit.lanes_out,
                "SIMD": lanes,
                "MW": inputs,
                "MH": outputs,
                "inputDataType": kind,
                "weightDataType": f"INT{weight_bits(layer)}",
                "outputDataType": _type(sums),
                "noActivation": 1,
            }
            return Node("MVAU_rtl", attributes, sums, [layer.weights.T])
        case "add":
            total = Range(2 * source.low, 2 * source.high)
            attributes = {"PE": lanes, "lhs_dtype": kind, "rhs_dtype": kind, "out_dtype": _type(total)}
            return Node("ElementwiseAdd_rtl", attributes, total)
    assert layer.activation
    if unit.kind == "clip":
        return _thresholding(Activation(0, layer.activation.range), np.zeros(lanes, np.int64), source, lanes)
    if unit.kind == "thresholds":
        return _thresholding(layer.activation, layer.bias, source, lanes)
    scale = np.full(outputs, 2.0**-layer.activation.shift)
    attributes = {
        "PE": lanes,
        "NumChannels": outputs,
        "inputDataType": kind,
        "outputDataType": _type(layer.activation.range),
        "mem_mode": "internal_decoupled",  # the embedded mode needs shortreal, which Verilator lacks
    }
    return Node("Requant_rtl", attributes, layer.activation.range, [scale, layer.bias * scale])
