"""Converters for the nodes that compute nothing: reshapes, transposes, slices, joins and idle scales."""

from dataclasses import replace

from onnx import NodeProto

from fpnet.hls_export.frontend.refusal import attribute, refusal
from fpnet.hls_export.ops.concat import Concat
from fpnet.hls_export.ops.stream import Stream
from fpnet.hls_export.passes.conversion import Conversion, View

RESHAPES = ("Flatten", "Identity", "Reshape", "Transpose")
_SCALE_FREE = {"ArgMax", "Quadrants"}  # a positive scale on their input changes nothing


def reshaped(conversion: Conversion, node: NodeProto, view: View) -> View:
    """`view` after `node`, which is one of RESHAPES."""
    if node.op_type == "Transpose":
        frames, *axes = attribute(node, "perm", range(view.places.ndim, -1, -1))
        if frames != 0:
            raise refusal(node, "it moves the axis of the frames")
        return replace(view, places=view.places.transpose([axis - 1 for axis in axes]))
    if conversion.model.get_tensor_shape(node.output[0])[0] != 1:
        raise refusal(node, "it moves values into the axis of the frames")
    return replace(view, places=view.places.reshape(conversion.shape(node.output[0])))


def reshape(conversion: Conversion, node: NodeProto) -> None:
    conversion.views[node.output[0]] = reshaped(conversion, node, conversion.view(node))


def scale(conversion: Conversion, node: NodeProto) -> None:
    factor, readers = conversion.scalar(node, 1), {reader.op_type for reader in conversion.readers(node)}
    if factor != 1 and not (factor > 0 and readers and readers <= _SCALE_FREE):
        raise refusal(node, f"a scale of {factor:g} is left over, with no quantiser after it")
    conversion.views[node.output[0]] = conversion.view(node)


def slice_lanes(conversion: Conversion, node: NodeProto) -> None:
    source = conversion.vector(node)
    axes = conversion.constant(node, 3).tolist() if node.input[3:] else [0]
    steps = conversion.constant(node, 4).tolist() if node.input[4:] else [1]
    if axes not in ([1], [-1]):
        raise refusal(node, f"it slices the axes {axes}, and only axis 1 of a vector is supported")
    if steps != [1]:
        raise refusal(node, f"it has a step of {steps[0]}, and only 1 is supported")
    start, end = (conversion.constant(node, index).item() for index in (1, 2))
    if not (lanes := range(source.stream.lanes)[start:end]):
        raise refusal(node, "it leaves no value")
    part = conversion.part(source.stream, lanes)
    conversion.views[node.output[0]] = View.of(part, [len(lanes)], source.role, source.narrow)


def concat(conversion: Conversion, node: NodeProto) -> None:
    if (axis := attribute(node, "axis")) not in (1, -1):
        raise refusal(node, f"it joins along axis {axis}, and only axis 1 of vectors is supported")
    parts = [conversion.vector(node, index) for index in range(len(node.input))]
    if not all(part.stream.signed for part in parts):
        raise refusal(node, "its inputs must be signed")
    role, lanes = parts[0].role, sum(part.stream.lanes for part in parts)
    joined = Stream(conversion.name(role, "concat"), 1, lanes, max(part.stream.bits for part in parts))
    conversion.add(Concat, node, parts, View.of(joined, [lanes], role))
