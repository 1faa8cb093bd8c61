"""What FINN's operators cost, to rank its foldings. FINN itself estimates no LUTs for its matrix unit.

Area is LUTs + 100 a DSP + 300 a BRAM36. The DSPs are exact; the rest is fitted to Yosys.
"""

from math import ceil

from fpnet.hls_export.finn.chains import Layer
from fpnet.hls_export.finn.timing import Folding, Unit

_DSP_AREA, _BRAM18_AREA = 100, 150
_DSP_A_BITS = 27  # the DSP48E2's wide operand, which holds several weights side by side
_BRAM18_SHAPES = ((512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1))
_LUT_WORDS = 56  # of a one-bit memory in LUTs, with its multiplexers


def products_per_dsp(layer: Layer) -> int:
    bits = layer.weight_range.bits
    guard = int(layer.weights.min() == -(2 ** (bits - 1)))
    return 1 + (_DSP_A_BITS - guard - bits) // (bits + layer.source.bits - 1)


def dsps(layer: Layer, folding: Folding) -> int:
    return ceil(folding.pe / products_per_dsp(layer)) * folding.simd + folding.pe * layer.requantised


def in_block_ram(depth: int, width: int) -> bool:
    return _block_area(depth, width) < _lut_area(depth, width)


def weight_memory(layer: Layer, folding: Folding) -> tuple[int, int]:
    """Depth and width."""
    lanes = folding.pe * folding.simd
    return layer.weights.size // lanes, lanes * layer.weight_range.bits


def area(unit: Unit) -> float:
    layer, lanes = unit.layer, unit.lanes_in
    sum_bits, channels = layer.sums.bits, len(layer.weights)
    bits = layer.activation.range.bits if layer.activation else sum_bits
    match unit.kind:
        case "matrix":
            folding = Folding(unit.lanes_out, lanes)
            depth, width = weight_memory(layer, folding)
            inputs = _lut_area(layer.weights.shape[1] // lanes, lanes * layer.source.bits)
            multipliers = dsps(layer, folding) - folding.pe * layer.requantised
            logic = 120 + 2 * width + folding.pe * sum_bits * (1 + lanes) + inputs * (folding.pe < channels)
            return logic + _DSP_AREA * multipliers + _memory_area(depth, width)
        case "thresholds":
            tables = sum(_memory_area(channels // lanes << stage, sum_bits) for stage in range(bits))
            return 40 + lanes * (tables + bits * sum_bits)
        case "requant":
            return 60 + lanes * (_DSP_AREA + 120 + _lut_area(channels // lanes, 48))
        case _:
            return 10 + (lanes + unit.lanes_out) * bits


def _memory_area(depth: int, width: int) -> float:
    return min(_block_area(depth, width), _lut_area(depth, width))


def _block_area(depth: int, width: int) -> float:
    return _BRAM18_AREA * min(ceil(depth / words) * ceil(width / bits) for words, bits in _BRAM18_SHAPES)


def _lut_area(depth: int, width: int) -> float:
    return width * max(1, depth / _LUT_WORDS)
