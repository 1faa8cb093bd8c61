"""Whole cores of untrained networks, through the compiler's steps."""

from dataclasses import replace

import pytest

from fpnet.base.errors import FpnetError
from fpnet.hls_export.family import ULTRASCALE_PLUS
from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.frontend.graphs import write_graphs
from fpnet.hls_export.lowering import lower_core
from fpnet.hls_export.ops import matrix_fold
from fpnet.hls_export.request import Sizing
from fpnet.hw.boards import board
from fpnet.hw.stitch import compile_cores
from fpnet.hw.yosys import synth
from fpnet.model.spec import CompactArchitecture, Part, Spec
from fpnet.quant.training import randomise, untrained

ARCHITECTURE = CompactArchitecture((4,) * 24, -2, Part(), Part((64,)), Part((128, 64)), turned=2)
SPEC = Spec("compact", 28, 3, 1, 8, 100, architecture=ARCHITECTURE)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    write_graphs(untrained(SPEC), folder := tmp_path_factory.mktemp("exported"))
    return folder


def lowered(folder, core, **sizing):
    request = Sizing(220, **sizing).request(
        core, "zcu102", ULTRASCALE_PLUS, Resources(**board("zcu102").budget)
    )
    return lower_core(folder / f"{core}.finn.onnx", request)


def test_the_default_design_is_near_the_limit_of_its_ports(exported):
    sta, ap = (lowered(exported, core) for core in ("sta", "ap"))
    assert sta.cycles + ap.cycles <= 82
    assert sta.interval == ap.interval == 28
    assert sta.resources.dsp + ap.resources.dsp <= 904


def test_a_long_deadline_takes_the_small_quadrant_step_and_one_multiplier(exported):
    fast, small = (lowered(exported, "sta", deadline=deadline) for deadline in ("0.2us", "16us"))
    assert "fpnet_derotate" in {operator.module for operator in fast.flow.operators}
    assert "fpnet_rotate" in {operator.module for operator in small.flow.operators}
    assert (fast.cycles <= 44, small.cycles <= 3520, small.resources.dsp) == (True, True, 1)


def test_loadable_logic_does_not_depend_on_the_weights(exported, tmp_path):
    randomise(network := untrained(SPEC), 1)
    write_graphs(network, tmp_path)
    for core, deadline in (("sta", ""), ("ap", "16us")):
        one, other = (
            lowered(folder, core, deadline=deadline, loadable=True) for folder in (exported, tmp_path)
        )
        for ours, theirs in zip(one.flow.operators, other.flow.operators, strict=True):
            assert ours.parameters() == theirs.parameters()
        assert len(one.table_image) == len(other.table_image)
        assert one.table_image != other.table_image


def test_a_layer_too_large_for_its_tables_is_named(exported, monkeypatch, request):
    monkeypatch.setattr(matrix_fold, "LARGEST_TABLE_BITS", 1000)
    matrix_fold.units.cache_clear()
    request.addfinalizer(matrix_fold.units.cache_clear)
    with pytest.raises(FpnetError, match="The STA cannot be built: the weights of encoder need"):
        lowered(exported, "sta")


def test_weights_that_synthesis_could_simplify_are_hidden_from_it(tmp_path):
    network = untrained(replace(SPEC, zones=0))
    for zeroed in (False, True):
        network.encoder.op.weight.data[:2] *= not zeroed
        write_graphs(network, tmp_path)
        matrices = [each for each in lowered(tmp_path, "sta").flow.operators if each.module == "fpnet_matrix"]
        assert [matrix.parameters()["OPAQUE"] for matrix in matrices] == [zeroed] * 3


@pytest.mark.regress
@pytest.mark.parametrize(("core", "deadline"), [("sta", "1us"), ("sta", "16us"), ("ap", "4us")])
def test_the_estimate_is_near_yosys_and_the_timing_rule_holds(exported, tmp_path, core, deadline):
    design = compile_cores(exported, SPEC.code_bits, 0, board("zcu102"), tmp_path, Sizing(220, deadline))
    counted, estimate = synth.measure(synth.map_core(design, core)), design.cores[core].estimate
    assert estimate["lut"] == pytest.approx(counted.lut, rel=0.15)
    assert estimate["dsp"] == counted.dsp
    assert counted.faults() == []
