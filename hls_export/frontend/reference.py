"""The integer reference: the streamlined graph as plain ONNX Runtime runs it, for any number of frames.

Its ports are integers. Inside it computes in float64, which is exact up to 2**53. ONNX Runtime's int8 kernels
can saturate, and float32 loses whole numbers above 2**24.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, checker, helper, numpy_helper
from onnx.inliner import inline_local_functions
from qonnx.core.modelwrapper import ModelWrapper

_PORT_TYPES = {
    "csi": TensorProto.INT16,
    "bfm": TensorProto.INT8,
    "code": TensorProto.INT8,
    "zone": TensorProto.INT64,
    "score": TensorProto.INT64,
}
_LARGEST_ACTIVATION = 255
_EXACT_IN_FLOAT32 = 2**24


class _Builder:
    def __init__(self, model: ModelWrapper) -> None:
        self.model, self.graph = model, GraphProto(name=model.graph.name)
        arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
        self.constants = {name: a.astype(float) if a.dtype == np.float32 else a for name, a in arrays.items()}

    def add(self, op_type: str, inputs: Iterable[str], output: str, **attributes: Any) -> str:
        self.graph.node.append(helper.make_node(op_type, list(inputs), [output], **attributes))
        return output

    def constant(self, name: str, value: Any) -> str:
        self.constants[name] = np.asarray(value)
        return name

    def copy(self, node: NodeProto) -> None:
        inputs, output = list(map(_inner, node.input)), _inner(node.output[0])
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        if node.op_type == "LeakyRelu":  # which has no float64 kernel
            slope = self.constant(f"{output}_slope", attributes["alpha"])
            self.add("Max", [inputs[0], self.add("Mul", [inputs[0], slope], f"{output}_leak")], output)
        elif node.op_type == "Conv":
            self.convolution(node.name, *inputs, output, attributes=attributes)
        elif node.op_type == "MatMul" and len(shape := self.model.get_tensor_shape(node.output[0])) > 2:
            self.stacked_product(node.name, *inputs, output, shape=shape)
        else:
            if node.op_type == "Reshape":  # 0 keeps the number of frames
                self.constant(inputs[1], [0, *self.model.get_tensor_shape(node.output[0])[1:]])
            self.add(node.op_type, inputs, output, name=node.name, domain=node.domain or None, **attributes)

    def stacked_product(self, name: str, *tensors: str, shape: list[int]) -> None:
        """As rows of one matrix. ONNX Runtime would fuse a Transpose and a MatMul, for float32 only."""
        source, weights, output = tensors
        flat = self.constant(f"{output}_flat", [-1, len(self.constants[weights])])
        rows = self.add("Reshape", [source, flat], f"{output}_rows")
        product = self.add("MatMul", [rows, weights], f"{output}_product", name=name)
        self.add("Reshape", [product, self.constant(f"{output}_shape", [-1, *shape[1:]])], output)

    def convolution(self, name: str, *tensors: str, attributes: dict[str, Any]) -> None:
        """Conv has no float64 kernel. A kernel whose sums float32 might round goes a bit plane at a time."""
        source, weights, output = tensors
        x = self.add("Cast", [source], f"{output}_x", to=TensorProto.FLOAT)
        kernel = self.constants.pop(weights).astype(np.float32)
        parts = {weights: kernel}
        if np.abs(kernel).sum(axis=(1, 2, 3)).max() * _LARGEST_ACTIVATION > _EXACT_IN_FLOAT32:
            size = np.abs(kernel).astype(np.uint8)
            parts = {f"{weights}_{bit}": np.sign(kernel) * (size & 1 << bit) for bit in range(7)}
        sums = []
        for part, values in parts.items():
            inputs, node_name = [x, self.constant(part, values)], part.replace(weights, name)
            y = self.add("Conv", inputs, f"{part}_float", name=node_name, **attributes)
            sums.append(self.add("Cast", [y], f"{part}_sum", to=TensorProto.DOUBLE))
        self.add("Sum", sums, output)


def _inner(name: str) -> str:
    return f"{name}_inside" if name in _PORT_TYPES else name


def reference(model: ModelWrapper) -> ModelProto:
    builder = _Builder(model)
    graph, source = builder.graph, model.graph.input[0].name
    builder.add("Cast", [source], _inner(source), to=TensorProto.DOUBLE)
    for node in model.graph.node:
        builder.copy(node)
    for output in model.graph.output:
        builder.add("Cast", [_inner(output.name)], output.name, to=_PORT_TYPES[output.name])

    for ports, originals in ((graph.input, model.graph.input), (graph.output, model.graph.output)):
        for name in (port.name for port in originals):
            shape = ["frames", *model.get_tensor_shape(name)[1:]]
            ports.append(helper.make_tensor_value_info(name, _PORT_TYPES[name], shape))
    graph.initializer.extend(numpy_helper.from_array(a, name) for name, a in builder.constants.items())
    result = ModelProto(graph=graph, ir_version=model.model.ir_version, functions=model.model.functions)
    result.opset_import.extend(model.model.opset_import)
    result = inline_local_functions(result)
    result.ClearField("opset_import")
    result.opset_import.extend(opset for opset in model.model.opset_import if not opset.domain)
    checker.check_model(result)
    return result
