"""A step's ONNX function equals its definition in torch on every bit."""

import numpy as np
import pytest
import torch
from onnx import TensorProto, helper
from onnx.inliner import inline_local_functions
from qonnx.core.modelwrapper import ModelWrapper

from fpnet.hls_export.frontend.functions import OPSET, add_functions
from fpnet.hls_export.frontend.runtime import session
from fpnet.model.fixed import align, compander, fields, levels, orthonormal, quadrants, svd, trellis  # noqa: F401
from fpnet.model.fixed.step import DOMAIN, STEPS
from tests.model.fixed.inputs import awkward, awkward_csi, smooth_bfms


def in_onnx_runtime(op_type, *arrays, **attributes):
    """The function is traced for one frame, and then runs on all."""
    names = [f"input{index}" for index in range(len(arrays))]

    def ports(frames):
        shapes = ([frames, *array.shape[1:]] for array in arrays)
        return list(
            map(helper.make_tensor_value_info, names, [TensorProto.DOUBLE] * len(names), shapes, strict=True)
        )

    node = helper.make_node(op_type, names, ["output"], domain=DOMAIN, **attributes)
    output = helper.make_tensor_value_info("output", TensorProto.DOUBLE, None)
    opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(DOMAIN, 1)]
    graph = helper.make_graph([node], op_type, ports(1), [output])
    model = ModelWrapper(helper.make_model(graph, opset_imports=opsets, ir_version=8))
    add_functions(model)
    model.graph.ClearField("input")
    model.graph.input.extend(ports("frames"))
    runner = session(inline_local_functions(model.model).SerializeToString())
    return runner.run(None, {name: a.astype(float) for name, a in zip(names, arrays, strict=True)})[0]


def check(op_type, *arrays, **attributes):
    expected = STEPS[op_type](*(torch.tensor(array).float() for array in arrays), **attributes)
    np.testing.assert_array_equal(in_onnx_runtime(op_type, *arrays, **attributes), expected)


@pytest.mark.parametrize("op_type", ["Align", "Orthonormalise"])
@pytest.mark.parametrize(("antennas", "streams"), [(3, 1), (8, 2)])
def test_column_steps(op_type, antennas, streams):
    rng = np.random.default_rng(0)
    lanes = [awkward(rng, 50, 40, 2 * antennas * streams), smooth_bfms(rng, 50, 40, antennas, streams)]
    check(op_type, np.concatenate(lanes), streams=streams)


def test_quadrants_and_fields():
    rng = np.random.default_rng(1)
    bfm = awkward(rng, 100, 2, 6, bits=3)
    check("Quadrants", bfm, entries=2)
    check("Rotate", bfm, rng.integers(-2, 3, (100, 2)))
    check("Saturate", bfm[:, 0], bits=[3, 3, 2, 2, 1, 1])
    for op_type in ("CompressFields", "ExpandFields"):
        check(op_type, np.arange(-128, 128)[:, None].repeat(8, 1), bits=list(range(1, 9)))


@pytest.mark.parametrize("count", [1, 30, 71])
def test_the_trellis(count):
    rng = np.random.default_rng(3)
    bits = rng.integers(1, 7, count).tolist()
    check("TrellisEncode", rng.integers(-128, 128, (50, count)) >> rng.integers(5, size=(50, 1)), bits=bits)
    check("TrellisDecode", rng.integers(-32, 32, (50, count)), bits=bits)


@pytest.mark.parametrize(("receivers", "antennas", "streams"), [(1, 2, 1), (2, 3, 1), (2, 8, 2)])
def test_the_front_end(receivers, antennas, streams):
    csi = awkward_csi(np.random.default_rng(2), 50, 20, receivers, antennas)
    check("Svd", csi, receivers=receivers, streams=streams)
    check("Levels", csi)
