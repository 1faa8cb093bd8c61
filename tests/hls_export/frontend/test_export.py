"""The QONNX graphs, the integer reference and Brevitas compute the same. Other quantisers are refused."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.general.quant import quant

from fpnet.base.errors import FpnetError
from fpnet.hls_export.frontend.graphs import write_graphs
from fpnet.hls_export.frontend.qonnx_export import run_brevitas
from fpnet.hls_export.frontend.reference import reference
from fpnet.hls_export.frontend.runtime import run_reference, session
from fpnet.hls_export.frontend.streamline import streamline
from fpnet.hls_export.ops.matrix import Matrix
from fpnet.hls_export.ops.node import operators
from fpnet.model.layers import Weighted
from fpnet.quant.training import randomise
from tests.hls_export.frontend.exported import SPECS, converted, exported, graph
from tests.model.fixed.inputs import awkward


class Quant(OpRun):
    """QONNX's own definition, for ONNX's own evaluator."""

    op_domain = "qonnx.custom_op.general"

    def _run(self, x, scale, zero_point, bits, narrow, signed, rounding_mode):
        return (quant(x, scale, zero_point, bits, signed, narrow, rounding_mode).astype(np.float32),)


def frames_for(preset, count):
    spec = SPECS[preset]
    return awkward(np.random.default_rng(0), count, spec.tones, spec.lanes).astype(np.int8)


@pytest.mark.parametrize("preset", SPECS)
def test_the_qonnx_graphs_the_reference_and_brevitas_agree(preset):
    (network, folder), frames = exported(preset), frames_for(preset, 12)
    expected = run_reference(folder, frames)
    assert len(np.unique(expected.bfm, axis=0)) > 3
    assert expected.mismatches(run_brevitas(network, frames)) == {"code": 0, "bfm": 0, "zone": 0, "score": 0}
    sta, ap = (
        ReferenceEvaluator(graph(preset, f"{core}.qonnx").model, new_ops=[Quant]) for core in ("sta", "ap")
    )
    for index, frame in enumerate(frames.astype(np.float32)):
        (code,) = sta.run(None, {"bfm": frame[None]})
        for found, wanted in zip((code, *ap.run(None, {"code": code})), vars(expected).values(), strict=True):
            np.testing.assert_array_equal(found[0], wanted[index])


def test_export_gives_the_same_bytes_again(tmp_path):
    network, folder = exported("compact")
    write_graphs(network, tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        path.name: path.read_bytes() for path in folder.iterdir()
    }


def zero(network):
    for parameter in network.parameters():
        parameter.data.zero_()


def structure(folder, core):
    """All of a loadable core but the values in its tables."""
    hardware = converted(ModelWrapper(str(folder / f"{core}.finn.onnx")), loadable=True)
    return [
        (node.name, [each for each in node.attribute if each.name not in ("weights", "bias")])
        for node in hardware.graph.node
    ]


@pytest.mark.parametrize("change", [zero, lambda network: randomise(network, 0)], ids=["zero", "extreme"])
def test_any_weights_are_exact_and_give_the_same_operators(change, tmp_path):
    network, folder = exported("compact")
    network, frames = deepcopy(network), frames_for("compact", 30)
    change(network)
    write_graphs(network, tmp_path)
    assert not any(run_reference(tmp_path, frames).mismatches(run_brevitas(network, frames)).values())
    for core in ("sta", "ap"):
        assert structure(tmp_path, core) == structure(folder, core)


@pytest.mark.parametrize("preset", SPECS)
def test_each_layer_has_its_networks_role_and_its_declared_formats(preset):
    layers = {
        name: layer for name, layer in exported(preset)[0].named_modules() if isinstance(layer, Weighted)
    }
    declared = {
        name.replace(".", "").replace("_", ""): (name, layer.weights.bits, layer.bias_bits)
        for name, layer in layers.items()
    }
    for core in ("sta", "ap"):
        for matrix in operators(converted(graph(preset, f"{core}.finn"))):
            if isinstance(matrix, Matrix):
                name, *bits = declared.pop(matrix.name.replace("_", ""))
                assert name.startswith(matrix.role)
                assert [matrix.layer.weight_bits, matrix.layer.bias_bits] == bits
    assert not declared


def test_a_convolution_whose_sums_float32_would_round_is_exact():
    rng = np.random.default_rng(0)
    kernel, x = rng.integers(100, 128, (2, 128, 5, 5)), rng.integers(100, 128, (1, 128, 5, 5))
    kernel[1] *= -1
    ports = [helper.make_tensor_value_info("bfm", TensorProto.FLOAT, x.shape)]
    outputs = [helper.make_tensor_value_info("score", TensorProto.FLOAT, (1, 2, 1, 1))]
    node = helper.make_node("Conv", ["bfm", "kernel"], ["score"], "conv")
    opsets = [helper.make_opsetid("", 15)]
    model = helper.make_model(
        helper.make_graph([node], "conv", ports, outputs), opset_imports=opsets, ir_version=8
    )
    model = ModelWrapper(model)
    model.set_initializer("kernel", kernel.astype(np.float32))
    (found,) = session(reference(model).SerializeToString()).run(None, {"bfm": x.astype(np.int8)})
    expected = torch.conv2d(torch.tensor(x).double(), torch.tensor(kernel).double())
    assert expected.abs().min() > 2**24
    np.testing.assert_array_equal(found, expected)


def _set(index, value):
    return lambda model, node: model.set_initializer(node.input[index], np.array(value, np.float32, ndmin=1))


def _attribute(name, value):
    def change(model, node):
        node.attribute.remove(next(each for each in node.attribute if each.name == name))
        node.attribute.append(helper.make_attribute(name, value))

    return change


@pytest.mark.parametrize("kind", ["activation", "weights", "bias"])
@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (_set(1, 0.3), "its scale, 0.3, is no power of two"),
        (_set(1, -0.25), "is no power of two"),
        (_set(2, 3), "its zero point is 3"),
        (_set(3, 25), "it has 25 bits"),
        (_set(3, 1), "it has 1 bits"),
        (_attribute("rounding_mode", "FLOOR"), "its rounding mode is FLOOR"),
        (_attribute("rounding_mode", "HALF_UP"), "its rounding mode is HALF_UP"),
    ],
)
def test_a_quantiser_that_hardware_cannot_follow_is_refused(kind, change, reason):
    model = graph("paper", "sta.qonnx")

    def kind_of(node):
        constant = model.get_initializer(node.input[0])
        return "activation" if constant is None else "bias" if constant.ndim == 1 else "weights"

    node = next(node for node in model.get_nodes_by_op_type("Quant") if kind_of(node) == kind)
    for index in (1, 2, 3):  # other quantisers share these constants
        model.set_initializer(f"own{index}", model.get_initializer(node.input[index]))
        node.input[index] = f"own{index}"
    change(model, node)
    with pytest.raises(FpnetError, match=rf"node {node.name} \(Quant\): .*{reason}"):
        streamline(model)


def test_weights_of_a_full_range_are_refused():
    model = graph("paper", "sta.qonnx")
    node = model.find_producer(model.get_nodes_by_op_type("Conv")[0].input[1])
    _attribute("narrow", 0)(model, node)
    with pytest.raises(FpnetError, match=f"node {node.name} .*narrow range"):
        streamline(model)
