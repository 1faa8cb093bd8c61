"""Each step's estimated size against Yosys, and its logic depth against the timing rule."""

import pytest
from onnx import GraphProto, helper
from qonnx.core.modelwrapper import ModelWrapper

from fpnet.hls_export.family import ECP5, ULTRASCALE_PLUS
from fpnet.hls_export.folding.dataflow import operator_resources
from fpnet.hls_export.ops.fixed.align import Align
from fpnet.hls_export.ops.fixed.orthonormalise import Orthonormalise
from fpnet.hls_export.ops.fixed.paced import Pace
from fpnet.hls_export.ops.fixed.svd import Svd
from fpnet.hls_export.ops.fixed.trellis import TrellisEncode, Turns
from fpnet.hls_export.ops.stream import Stream
from fpnet.hw.yosys import synth
from fpnet.hw.yosys.mapping import Rtl, map_to_cells

pytestmark = pytest.mark.regress


@pytest.mark.parametrize(
    ("kind", "antennas", "streams", "gap", "family"),
    [
        (Align, 3, 1, 1, ULTRASCALE_PLUS),
        (Align, 3, 1, 12, ULTRASCALE_PLUS),
        (Align, 8, 2, 4, ULTRASCALE_PLUS),
        (Align, 3, 1, 6, ECP5),
        (Orthonormalise, 3, 1, 1, ULTRASCALE_PLUS),
        (Orthonormalise, 3, 1, 6, ULTRASCALE_PLUS),
        (Orthonormalise, 4, 2, 1, ULTRASCALE_PLUS),
        (Orthonormalise, 8, 2, 32, ULTRASCALE_PLUS),
        (Orthonormalise, 2, 2, 12, ECP5),
        (Svd, 3, 1, 1, ULTRASCALE_PLUS),
        (Svd, 3, 1, 24, ULTRASCALE_PLUS),
        (Svd, 4, 2, 8, ULTRASCALE_PLUS),
    ],
    ids=lambda value: getattr(value, "name", None) if not isinstance(value, type) else value.__name__,
)
def test_the_estimate_is_near_yosys_and_the_rule_holds(kind, antennas, streams, gap, family, record_property):
    bfm = Stream("bfm", 28, 2 * antennas * streams, 8)
    source, outputs = bfm, [bfm]
    if kind is Svd:
        source, outputs = Stream("csi", 28, 4 * antennas, 16), [bfm, Stream("levels", 28, 2 * antennas, 8)]
    model = ModelWrapper(helper.make_model(GraphProto()))
    operator = kind.add(model, "step", [source], outputs, columns=streams, family=family.name)
    operator.choose(Pace(gap))
    check(operator, family, record_property)


@pytest.mark.parametrize(("turns", "family"), [(1, ULTRASCALE_PLUS), (6, ULTRASCALE_PLUS), (3, ECP5)])
def test_the_trellis_too(turns, family, record_property):
    bits = [5] * 7 + [4] * 31 + [3] * 38 + [2] * 42 + [1] * 43
    streams = [Stream("values", 1, len(bits), 8)], [Stream("fields", 1, len(bits), 5)]
    model = ModelWrapper(helper.make_model(GraphProto()))
    operator = TrellisEncode.add(model, "step", *streams, bits=bits, family=family.name)
    operator.choose(Turns(turns))
    check(operator, family, record_property)


def literal(value):
    if isinstance(value, int):
        return value
    return f"{16 * len(value)}'h" + "".join(f"{entry:04x}" for entry in reversed(value))


def check(operator, family, record_property):
    operator.set_nodeattr("outFIFODepths", [2] * len(operator.outputs))
    options = " ".join(f"-G {name}={literal(value)}" for name, value in operator.parameters().items())
    rtl = Rtl(operator.get_rtl_file_list(True), operator.module, family.name, read_options=options)
    netlist, estimate = map_to_cells(rtl), operator_resources(operator)

    size = netlist.size()
    record_property("LUTs", f"{size.lut}, estimated {estimate.lut:.0f}")
    assert (size.dsp, size.bram36) == (estimate.dsp, 0)
    if family is ULTRASCALE_PLUS:
        assert synth.measure(netlist).faults() == []
    assert estimate.lut == pytest.approx(size.lut, rel=0.15)
