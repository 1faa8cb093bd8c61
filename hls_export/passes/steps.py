"""Converters for the fixed-function steps of `fpnet.model.fixed`."""

from dataclasses import replace

from onnx import NodeProto

from fpnet.hls_export.frontend.refusal import attribute, refusal
from fpnet.hls_export.ops.fixed.align import Align
from fpnet.hls_export.ops.fixed.compand import Compand
from fpnet.hls_export.ops.fixed.orthonormalise import Orthonormalise
from fpnet.hls_export.ops.fixed.saturate import Saturate
from fpnet.hls_export.ops.fixed.svd import Svd
from fpnet.hls_export.ops.fixed.trellis import TrellisDecode, TrellisEncode
from fpnet.hls_export.ops.node import Operator, Role, operators
from fpnet.hls_export.ops.quadrants import Quadrants
from fpnet.hls_export.ops.rotate import Rotate
from fpnet.hls_export.ops.stream import Stream
from fpnet.hls_export.passes.conversion import Conversion, View
from fpnet.model.fixed.compander import GRID_BITS
from fpnet.model.fixed.quadrants import QUADRANT_BITS
from fpnet.model.fixed.svd import CSI_BITS
from fpnet.model.fixed.trellis import WIDEST_FIELD
from fpnet.model.lanes import LANE_BITS
from fpnet.wifi.limits import LIMITS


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


def align(conversion: Conversion, node: NodeProto) -> None:
    _add_bfm_step(conversion, node, conversion.tones(node, LANE_BITS), Align, Role.ENCODER)


def orthonormalise(conversion: Conversion, node: NodeProto) -> None:
    _add_bfm_step(conversion, node, conversion.tones(node, LANE_BITS), Orthonormalise, Role.DECODER)


def svd(conversion: Conversion, node: NodeProto) -> None:
    receivers, streams = attribute(node, "receivers"), attribute(node, "streams")
    if not streams <= receivers <= 2:
        raise refusal(node, f"its closed form cannot give {streams} streams from {receivers} receivers")
    _add_bfm_step(conversion, node, conversion.tones(node, CSI_BITS), Svd, Role.ENCODER)


def _add_bfm_step(
    conversion: Conversion, node: NodeProto, source: View, kind: type[Operator], role: Role
) -> None:
    """A step that gives a BFM, a tone for each tone that it takes."""
    (tones, lanes), streams = conversion.shape(node.output[0]), attribute(node, "streams")
    for name, count in {"streams": streams, "antennas": lanes // (2 * streams)}.items():
        least, most = LIMITS[name]
        if not least <= count <= most:
            raise refusal(node, f"the number of {name} is {count}, and the operator takes {least} to {most}")
    bfm = Stream(conversion.name(role, node.op_type.lower()), tones, lanes, LANE_BITS)
    conversion.add(kind, node, [source], View.of(bfm, (tones, lanes), role, narrow=True), columns=streams)


def levels(conversion: Conversion, node: NodeProto) -> None:
    """The SVD's operator gives these too."""
    csi, (tones, entries) = conversion.tones(node, CSI_BITS).stream, conversion.shape(node.output[0])
    hosts = [
        each for each in operators(conversion.hardware) if isinstance(each, Svd) and each.inputs == [csi]
    ]
    if not hosts or hosts[0].outputs[1:]:
        raise refusal(node, "it must come once, after an Svd of the same input")
    stream = Stream(conversion.name(Role.ENCODER, "svd_levels"), tones, entries, LANE_BITS)
    hosts[0].connect([csi], [*hosts[0].outputs, stream])
    conversion.give(node.output[0], View.of(stream, (tones, entries), Role.ENCODER))


def saturate(conversion: Conversion, node: NodeProto) -> None:
    code, bits = _fields(conversion, node)
    stream = replace(code.stream, name=conversion.name(code.role, "saturate"))
    widths = [min(width, stream.bits) for width in bits]
    conversion.add(Saturate, node, [code], replace(code, stream=stream, narrow=False), bits=widths)


def compand(conversion: Conversion, node: NodeProto) -> None:
    (code, bits), expand = _fields(conversion, node), node.op_type == "ExpandFields"
    role, out_bits = (Role.DECODER, GRID_BITS) if expand else (Role.ENCODER, max(bits))
    stream = Stream(conversion.name(role, "expand" if expand else "compress"), 1, len(bits), out_bits)
    conversion.add(Compand, node, [code], View.of(stream, [len(bits)], role), bits=bits, expand=int(expand))


def trellis_encode(conversion: Conversion, node: NodeProto) -> None:
    code, bits = _fields(conversion, node, WIDEST_FIELD)
    if code.stream.bits != GRID_BITS:
        raise refusal(node, f"its input must have {GRID_BITS} bits")
    stream = Stream(conversion.name(Role.ENCODER, "trellis"), 1, len(bits), max(bits))
    conversion.add(TrellisEncode, node, [code], View.of(stream, [len(bits)], Role.ENCODER), bits=bits)


def trellis_decode(conversion: Conversion, node: NodeProto) -> None:
    code, bits = _fields(conversion, node, WIDEST_FIELD)
    stream = Stream(conversion.name(Role.DECODER, "trellis"), 1, len(bits), max(bits) + 1)
    conversion.add(TrellisDecode, node, [code], View.of(stream, [len(bits)], Role.DECODER))


def _fields(conversion: Conversion, node: NodeProto, widest: int = GRID_BITS) -> tuple[View, list[int]]:
    """The node's input, and the width of each of its fields."""
    code, bits = conversion.vector(node), attribute(node, "bits")
    if not code.stream.signed or code.stream.bits > GRID_BITS:
        raise refusal(node, f"its input must be signed, with at most {GRID_BITS} bits")
    if len(bits) != code.stream.lanes or not 1 <= min(bits) <= max(bits) <= widest:
        raise refusal(node, f"it needs a width from 1 to {widest} for each field")
    return code, bits
