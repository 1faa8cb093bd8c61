"""The body of each fixed-function step's node: an ONNX function, traced from its definition in torch."""

import io
import warnings
from collections import Counter
from typing import Any

import onnx
import torch
from onnx import FunctionProto, NodeProto, TensorProto, helper
from qonnx.core.modelwrapper import ModelWrapper
from torch import Tensor, nn

from fpnet.model.fixed.step import DOMAIN, STEPS

OPSET = 15


class _Call(nn.Module):
    def __init__(self, op_type: str, attributes: dict[str, Any]) -> None:
        super().__init__()
        self.step, self.attributes = STEPS[op_type], attributes

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.step(*inputs, **self.attributes)


def is_step(node: NodeProto) -> bool:
    return node.domain.startswith(DOMAIN)


def add_functions(model: ModelWrapper) -> None:
    """`model` must know its shapes. A second step of one type has another body, so it gets another domain."""
    earlier: Counter[str] = Counter()
    for node in filter(is_step, model.graph.node):
        node.domain = f"{DOMAIN}{earlier[node.op_type] or ''}"
        earlier[node.op_type] += 1
        model.set_opset_import(node.domain, 1)
        with warnings.catch_warnings(action="ignore"):  # the tracer's remarks on constants
            body = _function(node, [model.get_tensor_shape(name) for name in node.input])
        model.model.functions.append(body)


def _function(node: NodeProto, shapes: list[list[int]]) -> FunctionProto:
    """It takes any number of frames, in float32 or float64, and gives the same type."""
    attributes = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    inputs, traced = (
        [f"x{index}" for index in range(len(shapes))],
        [f"f{index}" for index in range(len(shapes))],
    )
    file = io.BytesIO()
    torch.onnx.export(
        _Call(node.op_type, attributes),
        tuple(torch.zeros(shape) for shape in shapes),
        file,  # type: ignore[arg-type]
        input_names=traced,
        output_names=["result"],
        dynamic_axes={name: {0: "frames"} for name in traced},
        opset_version=OPSET,
        dynamo=False,
    )
    graph = onnx.load_from_string(file.getvalue()).graph
    nodes = [
        *(
            helper.make_node("Cast", [x], [f], to=TensorProto.FLOAT)
            for x, f in zip(inputs, traced, strict=True)
        ),
        *(helper.make_node("Constant", [], [tensor.name], value=tensor) for tensor in graph.initializer),
        *graph.node,
        helper.make_node("CastLike", ["result", inputs[0]], ["y"]),
    ]
    opsets = [helper.make_opsetid("", OPSET)]
    return helper.make_function(node.domain, node.op_type, inputs, ["y"], nodes, opsets, list(attributes))
