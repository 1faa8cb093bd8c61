"""The integer reference: the streamlined graph as plain ONNX Runtime runs it, for any number of frames.

Its ports are integers. Inside it computes in float64, which is exact up to 2**53. ONNX Runtime's int8 kernels
can saturate, and float32 loses whole numbers above 2**24.
"""

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, checker, helper, numpy_helper
from onnx.inliner import inline_local_functions
from qonnx.core.modelwrapper import ModelWrapper

_PORT_TYPES = dict.fromkeys(("bfm", "code"), TensorProto.INT8)
_PORT_TYPES |= dict.fromkeys(("zone", "score"), TensorProto.INT64)
_LARGEST_ACTIVATION = 255


def reference(model: ModelWrapper) -> ModelProto:
    graph = GraphProto(name=model.graph.name)
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    constants = {name: a.astype(np.float64) if a.dtype == np.float32 else a for name, a in constants.items()}

    def inner(name: str) -> str:
        return f"{name}_inside" if name in _PORT_TYPES else name

    def add(op_type: str, inputs: list[str], output: str, **attributes: int) -> str:
        graph.node.append(helper.make_node(op_type, inputs, [output], **attributes))  # type: ignore[arg-type]
        return output

    source = model.graph.input[0].name
    add("Cast", [source], inner(source), to=TensorProto.DOUBLE)
    for original in model.graph.node:
        node = NodeProto(name=original.name, op_type=original.op_type, domain=original.domain)
        node.attribute.extend(original.attribute)
        node.input.extend(map(inner, original.input))
        node.output.extend(map(inner, original.output))
        x, y = node.input[0], node.output[0]
        if node.op_type == "LeakyRelu":  # which has no float64 kernel
            constants[f"{y}_slope"] = np.array(helper.get_node_attr_value(node, "alpha"))
            add("Max", [x, add("Mul", [x, f"{y}_slope"], f"{y}_leak")], y)
        elif node.op_type == "Conv":  # nor has this, but its sums are short
            kernel = constants[node.input[1]] = constants[node.input[1]].astype(np.float32)
            if np.abs(kernel).sum(axis=(1, 2, 3)).max() * _LARGEST_ACTIVATION > 2**24:
                raise ValueError(f"The sums of {node.name} are too large to be exact in float32")
            node.input[0], node.output[0] = add("Cast", [x], f"{y}_x", to=TensorProto.FLOAT), f"{y}_float"
            graph.node.append(node)
            add("Cast", [node.output[0]], y, to=TensorProto.DOUBLE)
        else:
            if node.op_type == "Reshape":  # 0 keeps the number of frames
                constants[node.input[1]] = np.array([0, *model.get_tensor_shape(original.output[0])[1:]])
            graph.node.append(node)
    for output in model.graph.output:
        add("Cast", [inner(output.name)], output.name, to=_PORT_TYPES[output.name])

    for ports, originals in ((graph.input, model.graph.input), (graph.output, model.graph.output)):
        for name in (port.name for port in originals):
            shape = ["frames", *model.get_tensor_shape(name)[1:]]
            ports.append(helper.make_tensor_value_info(name, _PORT_TYPES[name], shape))
    graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in constants.items())
    result = ModelProto(graph=graph, ir_version=model.model.ir_version, functions=model.model.functions)
    result.opset_import.extend(model.model.opset_import)
    result = inline_local_functions(result)
    result.ClearField("opset_import")
    result.opset_import.extend(opset for opset in model.model.opset_import if not opset.domain)
    checker.check_model(result)
    return result
