"""From the streamlined graph to a graph of our operators, joined by streams.

Each kind of node has one converter. It checks all that the operator assumes, and otherwise refuses the graph
with the node's name and the reason.
"""

from collections.abc import Callable

from onnx import NodeProto
from qonnx.core.modelwrapper import ModelWrapper

from fpnet.base.errors import FpnetError
from fpnet.hls_export.frontend.refusal import refusal
from fpnet.hls_export.ops.result import Result
from fpnet.hls_export.ops.stream import Stream
from fpnet.hls_export.passes import layers, scores, steps, wiring
from fpnet.hls_export.passes.conversion import Conversion
from fpnet.hls_export.passes.forks import insert_forks
from fpnet.hls_export.passes.taps import set_taps
from fpnet.model.lanes import LANE_BITS

CONVERTERS: dict[str, Callable[[Conversion, NodeProto], None]] = {
    "MatMul": layers.dense,
    "Conv": layers.convolution,
    "Add": layers.residual_add,
    "ArgMax": scores.zone,
    "ReduceMax": scores.shortfall,
    "Sub": scores.squared_error,
    "Quadrants": steps.quadrants,
    "Neg": steps.negation,
    "Rotate": steps.rotate,
    "Align": steps.align,
    "Orthonormalise": steps.orthonormalise,
    "Saturate": steps.saturate,
    "CompressFields": steps.compand,
    "ExpandFields": steps.compand,
    "TrellisEncode": steps.trellis_encode,
    "TrellisDecode": steps.trellis_decode,
    "Svd": steps.svd,
    "Levels": steps.levels,
    "Concat": wiring.concat,
    "Mul": wiring.scale,
    "Slice": wiring.slice_lanes,
    **dict.fromkeys(wiring.RESHAPES, wiring.reshape),
}


def convert(model: ModelWrapper, port: Stream, loadable: bool = False) -> ModelWrapper:
    """`port` is the input. The outputs are the graph's first and, if it has a zone and a score, the result.

    With `loadable`, every sum is wide enough for any weights that their formats allow.
    """
    conversion = Conversion(model, port, loadable)
    for node in model.graph.node:
        if node.output[0] in conversion.absorbed:
            continue
        if node.op_type not in CONVERTERS:
            raise refusal(node, "no operator computes it, alone or as part of a layer")
        CONVERTERS[node.op_type](conversion, node)

    hardware = conversion.hardware
    outputs = [output.name for output in model.graph.output]
    if len(outputs) not in (1, 3) or not conversion.views.keys() >= set(outputs):
        raise FpnetError(
            f"Cannot compile a graph with the outputs {', '.join(outputs)}: a core computes a code or a BFM "
            "from its input, and may add a zone and a score"
        )
    first, *zone_and_score = outputs
    results = [_port_stream(conversion, first)]
    if zone_and_score:
        results.append(_result(conversion, *zone_and_score))
    hardware.graph.input.add(name=port.name)
    for stream in insert_forks(conversion, results):
        hardware.graph.output.add(name=stream.name)
    set_taps(hardware, conversion.taps)
    return hardware


def _port_stream(conversion: Conversion, tensor: str) -> Stream:
    """A code in one beat, or a BFM of bytes a tone a beat."""
    view, node = conversion.views[tensor], conversion.model.find_producer(tensor)
    stream, is_bfm = view.stream, view.places.ndim > 1
    if not view.in_order or stream.beats != (len(view.places) if is_bfm else 1):
        raise refusal(node, f"the output {tensor} is transposed, or not cut into beats as its port is")
    if not stream.signed or stream.bits > LANE_BITS or (is_bfm and stream.bits != LANE_BITS):
        raise refusal(node, f"the output {tensor} has {stream.bits} bits, and its port takes signed bytes")
    return stream


def _result(conversion: Conversion, zone: str, score: str) -> Stream:
    parts = [conversion.views[tensor].stream for tensor in (zone, score)]
    for tensor, stream, wanted in zip((zone, score), parts, ("zone", "score"), strict=True):
        if stream.name != wanted:
            raise refusal(conversion.model.find_producer(tensor), f"no operator gives it as the {wanted}")
    result = Stream("result", 1, 1, 64, signed=False)
    Result.add(conversion.hardware, result.name, parts, [result])
    return result
