"""A chain as a QONNX graph that takes and gives whole numbers, with channels last.

Its activations are thresholds from the start. FINN would make them of Quant nodes too, but those round a tie
up, and it has no LeakyReLU and no bounds by channel. Written out, they keep every bit in any FINN flow.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from finn.core.onnx_exec import execute_onnx
from numpy.typing import ArrayLike
from onnx import GraphProto, TensorProto, helper, numpy_helper
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.transformation.infer_datatypes import InferDataTypes
from qonnx.transformation.infer_shapes import InferShapes
from qonnx.util.basic import qonnx_make_model

from fpnet.hls_export.finn.chains import Activation, Chain, Integers, Layer

_QONNX = "qonnx.custom_op.general"
_LAYOUTS = {2: "NC", 3: "NWC", 4: "NHWC"}
_OUT_OF_REACH = 2.0**30  # of any sum


def graph(chain: Chain) -> ModelWrapper:
    builder = _Builder(chain)
    for layer in chain.layers:
        builder.add_layer(layer)
    builder.reshape(chain.output_shape)
    return builder.model()


def execute(model: ModelWrapper, frames: Integers) -> Integers:
    """FINN's own execution of a graph, before or after its conversion. Both arrays are [frames, values]."""
    source, result = model.graph.input[0].name, model.graph.output[0].name
    inputs = frames.astype(np.float32).reshape(-1, *model.get_tensor_shape(source))
    return np.array([execute_onnx(model, {source: x})[result].ravel() for x in inputs]).astype(np.int64)


class _Builder:
    def __init__(self, chain: Chain) -> None:
        self.chain, self.graph = chain, GraphProto(name=chain.name)
        self.tensor, self.shape, self.skip = "x", chain.input_shape, ""

    def add_layer(self, layer: Layer) -> None:
        self.reshape(layer.input_shape)
        if layer.opens_block:
            self.skip = self.tensor
        if layer.kernel:
            self._add(
                "Im2Col",
                domain=_QONNX,
                kernel_size=layer.kernel,
                stride=[1, 1],
                pad_amount=[taps // 2 for taps in layer.kernel] * 2,
                input_shape=str((1, *self.shape)),
            )
        self._add("MatMul", self._weights(layer))
        self.shape = layer.output_shape
        if not (activation := layer.activation):
            self._add("Add", self._constant(layer.bias))
            return
        self._add_thresholds(activation, layer.bias[:, None])
        if layer.closes_block:
            self._add("Add", self.skip)
            self._add_thresholds(Activation(1, activation.low[:1], activation.high[:1]), 0)

    def reshape(self, shape: tuple[int, ...]) -> None:
        if shape != self.shape:
            self._add("Reshape", self._constant([1, *shape], np.int64))
            self.shape = shape

    def model(self) -> ModelWrapper:
        self.graph.node[-1].output[0] = "y"
        self.graph.input.append(_port("x", self.chain.input_shape))
        self.graph.output.append(_port("y", self.shape))
        model = ModelWrapper(qonnx_make_model(self.graph))
        model.model.opset_import.append(helper.make_opsetid(_QONNX, 1))
        model.set_tensor_datatype("x", self.chain.layers[0].source.datatype)
        model.set_tensor_layout("x", list(_LAYOUTS[1 + len(self.chain.input_shape)]))
        return model.transform(InferShapes()).transform(InferDataTypes())

    def _add(self, op_type: str, *inputs: str, **attributes: Any) -> None:
        name = f"{op_type}_{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(op_type, [self.tensor, *inputs], [name], name, **attributes))
        self.tensor = name

    def _add_thresholds(self, activation: Activation, bias: Integers | int) -> None:
        table = (activation.thresholds() - bias).clip(-_OUT_OF_REACH, _OUT_OF_REACH)
        self._add(
            "MultiThreshold",
            self._constant(table),
            domain=_QONNX,
            out_dtype=activation.range.datatype.name,
            out_bias=float(activation.range.low),
            data_layout=_LAYOUTS[1 + len(self.shape)],
        )

    def _weights(self, layer: Layer) -> str:
        name, scale, zero_point = f"{layer.name}_weights", 1, 0
        inputs = [
            self._constant(layer.weights.T),
            *map(self._constant, (scale, zero_point, layer.weight_range.bits)),
        ]
        settings: dict[str, Any] = {"signed": 1, "narrow": 0, "rounding_mode": "ROUND"}
        self.graph.node.append(helper.make_node("Quant", inputs, [name], name, domain=_QONNX, **settings))
        return name

    def _constant(self, values: ArrayLike, kind: type = np.float32) -> str:
        name = f"constant_{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(values, kind), name))
        return name


def _port(name: str, shape: Sequence[int]) -> Any:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, *shape])
