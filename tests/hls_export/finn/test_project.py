import os
import runpy
import shutil
from dataclasses import replace

import numpy as np
import pytest
from finn.builder.build_dataflow_config import default_build_dataflow_steps
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx

from fpnet.base.errors import FpnetError
from fpnet.base.files import read_json, write_json
from fpnet.bench.peers.sim import simulate
from fpnet.hls_export.finn import build, project, search
from fpnet.hls_export.finn.cut import chains
from fpnet.hls_export.finn.patches import patched
from fpnet.hls_export.finn.timing import Folding
from fpnet.hls_export.frontend.graphs import write_graphs
from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.model.spec import CompactArchitecture, PaperArchitecture, Part, Spec
from fpnet.quant.training import untrained
from tests.hls_export.finn.chains import ZCU102, dense_chain, residual_chain, vectors

FRAMES = np.random.default_rng(0).integers(-127, 128, (6, 4, 4)).astype(np.int8)
COMPACT = CompactArchitecture((4, 4, 4, 4), -2, Part(), Part((6,)), Part((4,)))
PAPER = PaperArchitecture(4, decoder=Part((3,)), adblock=Part((3,)), decoder_blocks=1, adblock_blocks=1)


def written(folder, architecture, zones=3, target=ZCU102):
    preset = "paper" if isinstance(architecture, PaperArchitecture) else "compact"
    for name in "export", "finn":
        (folder / name).mkdir()
    write_graphs(untrained(Spec(preset, 4, 2, 1, zones, 20, architecture=architecture)), folder / "export")
    return project.write(folder / "export", folder / "finn", FRAMES, target)


@pytest.fixture(scope="module")
def compact(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compact")
    return folder, written(folder, COMPACT, target=replace(ZCU102, deadlines={"sta": 5, "ap": 200}))


def test_the_graphs_give_the_references_ports_in_plain_qonnx(compact):
    folder, _ = compact

    def run(name, x):
        model = ModelWrapper(str(folder / "finn" / name / "model.onnx"))
        inputs = x.astype(np.float32).reshape(-1, *model.get_tensor_shape("x"))
        return np.array([execute_onnx(model, {"x": frame})["y"].ravel() for frame in inputs])

    reference = run_reference(folder / "export", FRAMES)
    np.testing.assert_array_equal(run("encoder", FRAMES), reference.code)
    np.testing.assert_array_equal(run("decoder", reference.code), reference.bfm.reshape(len(FRAMES), -1))
    np.testing.assert_array_equal(run("head", reference.code).argmax(1), reference.zone)


def test_each_network_is_folded_for_its_cores_deadline(compact):
    folder, summaries = compact
    encoder, decoder, head = project.lines(summaries)
    assert "No folding meets the deadline of 5 cycles" in encoder and "deadline" not in decoder + head
    folding = read_json(folder / "finn/decoder/folding.json")["MVAU_rtl_1"]
    estimate = read_json(folder / "finn/decoder/estimates.json")["cycles"]["MVAU_rtl_1"]
    assert estimate == 6 * 16 // (folding["PE"] * folding["SIMD"])


def test_build_py_stands_alone_and_finn_checks_its_configuration(compact, tmp_path):
    folder = shutil.copytree(compact[0] / "finn", tmp_path / "moved")
    assert os.access(folder / "build.py", os.X_OK) and "import fpnet" not in (folder / "build.py").read_text()
    configuration = runpy.run_path(str(folder / "build.py"))["configuration"]
    config = configuration(folder / "head")
    assert (config.board, config.folding_config_file) == ("ZCU102", folder / "head/folding.json")
    assert [step for step in default_build_dataflow_steps if step in config.steps] == build.STOCK_STEPS
    write_json(folder / "head/config.json", read_json(folder / "head/config.json") | {"bord": "ZCU102"})
    with pytest.raises(Exception, match="bord"):
        configuration(folder / "head")


def test_the_papers_four_networks_pass_through_finn(tmp_path):
    summaries = written(tmp_path, PAPER)
    assert {each.name: each.layers for each in summaries} == {
        "encoder": 2,
        "decoder": 4,
        "head": 1,
        "adblock": 6,
    }
    (decoder,) = (chain for chain in chains(tmp_path / "export") if chain.name == "decoder")
    assert [(x.opens_block, x.closes_block) for x in decoder.layers[1:3]] == [(True, False), (False, True)]


@pytest.mark.parametrize(
    ("steps", "zones", "layers"),
    [
        ({"value_bits": (5, 3, 2, 1), "aligned": True}, 3, {"encoder": 1, "decoder": 2, "head": 2}),
        ({"taps": 3, "companded": True, "orthonormal": True}, 0, {"encoder": 2, "decoder": 3}),
        (
            {
                "taps": 3,
                "companded": True,
                "trellis": True,
                "value_bits": (8, 4, 2),
                "decoder": Part((), 12, 10),
            },
            0,
            {"encoder": 2, "decoder": 2},
        ),
        ({"taps": 2, "turned": 1}, 0, {"encoder0": 1, "encoder1": 1, "decoder": 3}),
    ],
)
def test_fixed_steps_stay_outside_the_graphs(tmp_path, steps, zones, layers):
    summaries = written(tmp_path, replace(COMPACT, **steps), zones)
    assert {each.name: each.layers for each in summaries} == layers


def test_a_result_that_differs_from_the_reference_stops_the_project(tmp_path):
    chain = dense_chain()
    wrong = vectors(chain, 3)
    wrong.outputs[1, 2] += 1
    with pytest.raises(FpnetError, match="differs from the reference in 1 values"):
        project.write_network(chain, ZCU102.plan(chain), ZCU102, wrong, tmp_path / "encoder")


def test_a_part_that_finn_has_no_board_for_is_refused(tmp_path):
    chain, target = dense_chain(), replace(ZCU102, board="ulx3s", part="LFE5U-85F")
    with pytest.raises(FpnetError, match="no board with the ulx3s's part"):
        project.write_network(chain, target.plan(chain), target, vectors(chain, 1), tmp_path / "encoder")


@pytest.mark.regress
def test_finns_rtl_runs_a_residual_block_in_the_modelled_cycles(tmp_path):
    chain = residual_chain()
    plan, own = search.planned(chain, [Folding(2, 1), Folding(3, 2), Folding(1, 9)]), vectors(chain, 4)
    rtl = project.write_network(chain, plan, ZCU102, own, tmp_path / "decoder")
    assert simulate(rtl, own, plan.cycles) == plan.cycles


def test_another_finn_is_refused(tmp_path):
    (tmp_path / "fifo.sv").write_text("module fifo; endmodule")
    with pytest.raises(FpnetError, match="needs finn-plus"):
        patched(tmp_path / "fifo.sv")
