"""A plan as FINN's folding file, which names each node of the specialised graph."""

from collections.abc import Sequence
from math import gcd

from qonnx.core.modelwrapper import ModelWrapper

from fpnet.hls_export.finn.area import in_block_ram, weight_memory
from fpnet.hls_export.finn.chains import Chain, Layer
from fpnet.hls_export.finn.timing import Folding

Settings = dict[str, int | str | list[int]]

_WINDOWS_QUEUED = 4  # enough to bridge the margin between two rows
_NO_FIFO = 2  # FINN's least depth


def folding_file(model: ModelWrapper, chain: Chain, foldings: Sequence[Folding]) -> dict[str, Settings]:
    found: dict[str, Settings] = {"Defaults": {}}
    done = 0  # matrix units so far
    for node in model.graph.node:
        kind = node.op_type.rpartition("_")[0]
        if kind == "Reshape":
            found[node.name] = {"PE": _reshaped_lanes(chain, foldings, done)}
            continue
        after_matrix = kind in ("Thresholding", "Requant", "ElementwiseAdd")
        index = done - after_matrix
        layer, folding = chain.layers[index], foldings[index]
        after_sum = kind == "Thresholding" and not model.find_producer(node.input[0]).name.startswith("MVAU")
        lanes = len(layer.weights) if after_sum else folding.pe
        found[node.name] = _settings(kind, layer, folding, lanes, first=index == 0)
        done += kind == "MVAU"
    return found


def _reshaped_lanes(chain: Chain, foldings: Sequence[Folding], done: int) -> int:
    """A Reshape is wires. It has the width of the port, or of the side whose last axis is the shorter."""
    if done in (0, len(foldings)):
        return (chain.output_shape if done else chain.input_shape)[-1]
    before, after = chain.layers[done - 1 : done + 1]
    if after.positions:
        return gcd(len(before.weights), after.channels if after.kernel else foldings[done].simd)
    return len(before.weights) if before.closes_block else foldings[done - 1].pe


def _settings(kind: str, layer: Layer, folding: Folding, lanes: int, first: bool) -> Settings:
    whole_image = max(_NO_FIFO + 1, layer.vectors)
    match kind:
        case "DuplicateStreams":
            return {"PE": layer.channels, "outFIFODepths": [whole_image] * 2}
        case "FMPadding":
            return {"SIMD": layer.channels, "inFIFODepths": [_NO_FIFO if first else whole_image]}
        case "ConvolutionInputGenerator":
            depth = _NO_FIFO if folding == Folding(*layer.weights.shape) else _WINDOWS_QUEUED
            return {"SIMD": layer.channels, "parallel_window": 1, "outFIFODepths": [depth]}
        case "MVAU":
            style = "block" if in_block_ram(*weight_memory(layer, folding)) else "distributed"
            return {"PE": folding.pe, "SIMD": folding.simd, "ram_style": style}
        case "Thresholding":
            # FINN's deep pipeline takes two cycles a bit.
            trigger = next(depth for depth in range(1, 2**14) if in_block_ram(depth, layer.sums.bits))
            return {"PE": lanes, "deep_pipeline": 0, "depth_trigger_bram": trigger}
        case "Requant":
            return {"PE": lanes, "mem_mode": "internal_decoupled"}  # the other needs shortreal in Verilator
    return {"PE": len(layer.weights)}
