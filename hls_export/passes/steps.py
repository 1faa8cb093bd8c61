"""Converters for the fixed-function steps of `fpnet.model.fixed`."""

from dataclasses import replace

from onnx import NodeProto

from fpnet.hls_export.frontend.refusal import attribute, refusal
from fpnet.hls_export.ops.node import Role
from fpnet.hls_export.ops.quadrants import Quadrants
from fpnet.hls_export.ops.rotate import Rotate
from fpnet.hls_export.ops.stream import Stream
from fpnet.hls_export.passes.conversion import Conversion, View
from fpnet.model.fixed.quadrants import QUADRANT_BITS


def quadrants(conversion: Conversion, node: NodeProto) -> None:
    bfm, entries = conversion.tones(node), attribute(node, "entries")
    _check_entries(node, bfm, entries)
    q = Stream(conversion.name(Role.ENCODER, "quadrants"), 1, entries, QUADRANT_BITS)
    conversion.add(Quadrants, node, [bfm], View.of(q, [entries], Role.ENCODER))


def negation(conversion: Conversion, node: NodeProto) -> None:
    """Only of quadrants: `rotate` then runs backwards."""
    readers = conversion.readers(node)
    if not readers or any(each.op_type != "Rotate" or each.input[0] == node.output[0] for each in readers):
        raise refusal(node, "only the quadrants of a Rotate can be negated")
    conversion.views[node.output[0]] = conversion.view(node)


def rotate(conversion: Conversion, node: NodeProto) -> None:
    bfm, q = conversion.tones(node), conversion.vector(node, 1)
    _check_entries(node, bfm, q.stream.lanes)
    writer = conversion.model.find_producer(node.input[1])
    inverse = writer is not None and writer.op_type == "Neg"
    role = Role.ENCODER if inverse else Role.DECODER
    bits = bfm.stream.bits + (not bfm.narrow)  # -(-128) needs one more
    rotated = replace(bfm.stream, name=conversion.name(role, "derotate" if inverse else "rotate"), bits=bits)
    conversion.add(Rotate, node, [bfm, q], View(rotated, bfm.places, role, narrow=True), inverse=int(inverse))


def _check_entries(node: NodeProto, bfm: View, entries: int) -> None:
    if not 0 < entries < bfm.stream.lanes / 2:
        raise refusal(
            node, f"it takes {entries} of {bfm.stream.lanes // 2} entries; some must stay as they are"
        )
