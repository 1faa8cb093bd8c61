"""A graph that the operators would compute wrongly is refused, with the node's name and the reason."""

import numpy as np
import pytest
from onnx import helper
from qonnx.core.datatype import DataType

from fpnet.base.errors import FpnetError
from tests.hls_export.frontend.exported import converted, graph


def attribute(name, value):
    def change(model, node):
        kept = [each for each in node.attribute if each.name != name]
        node.ClearField("attribute")
        node.attribute.extend([*kept, helper.make_attribute(name, value)])

    return change


def constant(index, function):
    def change(model, node):
        old = model.get_initializer(node.input[index])
        model.set_initializer(node.input[index], np.asarray(function(old), old.dtype))

    return change


def becomes(op_type):
    return lambda model, node: setattr(node, "op_type", op_type)


def named(name):
    return lambda model, node: setattr(node, "name", name)


def undeclared(model, node):
    model.set_tensor_datatype(node.input[1], DataType["FLOAT32"])


def widened(model, node):
    model.set_tensor_datatype(node.input[1], DataType["INT10"])


def first(op_type):
    return lambda model: model.get_nodes_by_op_type(op_type)[0]


def before(find):
    return lambda model: model.find_producer(find(model).input[0])


def after(find):
    return lambda model: model.find_consumer(find(model).output[0])


def residual(model):
    return next(
        node for node in model.get_nodes_by_op_type("Add") if model.get_initializer(node.input[1]) is None
    )


def residual_clip(model):
    node = residual(model)
    while node.op_type != "Clip":
        node = model.find_consumer(node.output[0])
    return node


def last_mul(model):
    return model.get_nodes_by_op_type("Mul")[-1]


CONV, MATMUL, SLICE = first("Conv"), first("MatMul"), first("Slice")
PAPER_STA, PAPER_AP = ("paper", "sta.finn"), ("paper", "ap.finn")
COMPACT_STA, COMPACT_AP = ("compact", "sta.finn"), ("compact", "ap.finn")

# The graph, the node to change, the change, the reason, and the node that is named if it is another.
CASES = [
    (PAPER_STA, CONV, attribute("strides", [2, 1]), r"strides = \[2, 1\]"),
    (PAPER_STA, CONV, attribute("pads", [2, 1, 0, 1]), r"pads = \[2, 1, 0, 1\]"),
    (PAPER_STA, CONV, attribute("auto_pad", "VALID"), "auto_pad = VALID"),
    (PAPER_STA, CONV, attribute("group", 2), "group = 2"),
    (PAPER_STA, CONV, attribute("dilations", [2, 2]), r"dilations = \[2, 2\]"),
    (PAPER_STA, CONV, constant(1, lambda kernel: kernel[:, :, :1]), r"its kernel is \[1, 3\]"),
    (PAPER_STA, CONV, constant(1, lambda kernel: kernel + 0.5), "holds fractions"),
    (PAPER_STA, CONV, constant(1, lambda kernel: kernel * 0 - 128), "leaves the range of its 8 bits"),
    (PAPER_STA, CONV, widened, "8 bits at most"),
    (PAPER_STA, CONV, undeclared, "declared as FLOAT32"),
    (PAPER_STA, CONV, named("stem"), "must start with its network's"),
    (PAPER_STA, first("Transpose"), attribute("perm", [0, 1, 2, 3]), "must be transposed from", CONV),
    (PAPER_STA, first("Transpose"), attribute("perm", [1, 0, 2, 3]), "moves the axis of the frames"),
    (
        PAPER_STA,
        after(CONV),
        constant(1, lambda bias: bias + np.arange(4)[:, None]),
        "must be the same wherever",
    ),
    (PAPER_STA, first("LeakyRelu"), attribute("alpha", 0.1), "its slope, 0.1, is no power of two"),
    (PAPER_STA, first("LeakyRelu"), attribute("alpha", 2.0), "its slope is more than 1"),
    (PAPER_STA, before(first("Round")), constant(1, lambda scale: scale * 3), "is no power of two"),
    (PAPER_STA, before(first("Round")), constant(1, lambda scale: [scale.item(), 1]), "must be one number"),
    (PAPER_STA, first("Round"), becomes("Identity"), "a layer must end in", first("Clip")),
    (PAPER_STA, first("Clip"), constant(2, lambda high: 3.5), "must be whole numbers"),
    (PAPER_STA, last_mul, constant(1, lambda scale: 2), "a scale of 2 is left over"),
    (PAPER_STA, last_mul, becomes("Pow"), "no operator computes it"),
    (PAPER_AP, residual_clip, constant(2, lambda high: high - 1), "the range of its inputs", residual),
    (PAPER_AP, first("Pow"), constant(1, lambda power: 3), "its exponent is 3"),
    (PAPER_AP, first("Pow"), becomes("Mul"), "must be squared and summed", first("Sub")),
    (PAPER_AP, first("ReduceSum"), constant(1, lambda axes: [1]), "must sum over each whole frame"),
    (PAPER_AP, first("ArgMax"), attribute("axis", 0), r"the axes \[0\]"),
    (PAPER_AP, first("ArgMax"), attribute("select_last_index", 1), "select_last_index = 1"),
    (COMPACT_AP, SLICE, constant(3, lambda axes: [0]), r"slices the axes \[0\]"),
    (COMPACT_AP, SLICE, constant(4, lambda steps: [2]), "a step of 2"),
    (COMPACT_AP, first("Sub"), constant(0, lambda ceiling: 5), "no less than the largest logit"),
    (COMPACT_AP, first("Orthonormalise"), attribute("streams", 4), "the number of streams is 4"),
    (
        COMPACT_STA,
        first("Transpose"),
        attribute("perm", [0, 1, 2]),
        "must mix the tones of each lane",
        MATMUL,
    ),
    (COMPACT_STA, first("Concat"), attribute("axis", 0), "joins along axis 0"),
    (COMPACT_STA, first("Saturate"), attribute("bits", [5, 4, 2, 0]), "a width from 1 to 8"),
    (COMPACT_STA, first("Quadrants"), attribute("entries", 5), "it takes 5 of 4 entries"),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[3].replace("\\", ""))
def test_the_refusal_names_the_node_and_the_reason(case):
    source, find, change, reason, *other = case
    model = graph(*source)
    node, blamed = find(model), [find, *other][-1](model)
    change(model, node)
    with pytest.raises(FpnetError, match=rf"node {blamed.name} \({blamed.op_type}\): .*{reason}"):
        converted(model)


def test_a_dense_layer_on_transposed_values_is_refused():
    model = graph(*PAPER_STA)
    attribute("perm", [0, 3, 2, 1])(model, model.get_nodes_by_op_type("Transpose")[-1])
    with pytest.raises(FpnetError, match=r"node encoder_dense \(MatMul\): its input is transposed"):
        converted(model)


def test_a_zone_without_a_score_is_refused():
    model = graph(*COMPACT_AP)
    model.graph.output.pop()
    with pytest.raises(FpnetError, match="the outputs bfm, zone: "):
        converted(model)
