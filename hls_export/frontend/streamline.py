"""QONNX to a graph of standard operators on whole numbers, with FINN's streamlining. A layer becomes

    (MatMul | Conv) Add [Mul by 2**n] [Relu | LeakyRelu] [Mul by 2**n] [Round Clip]

Its MatMul or Conv is named after it, and its weights and biases carry their declared formats as data types.
"""

import re
import warnings
from collections.abc import Iterator

import numpy as np
from finn.transformation.qonnx.convert_qonnx_to_finn import ConvertQONNXtoFINN
from finn.transformation.streamline import reorder
from finn.transformation.streamline.collapse_repeated import CollapseRepeatedMul
from onnx import GraphProto, NodeProto, helper
from onnx.utils import Extractor
from qonnx.core.datatype import DataType
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.transformation.fold_constants import FoldConstants
from qonnx.transformation.general import ConvertDivToMul
from qonnx.transformation.infer_shapes import InferShapes

from fpnet.hls_export.frontend.functions import is_step
from fpnet.hls_export.frontend.quantisers import format_of, is_bias, spell_out_activations
from fpnet.hls_export.frontend.refusal import refusal

_LINEAR_STEPS = {"Rotate"}  # a scale passes through these; the other steps give whole numbers


class _MoveScalesPastInvariants(reorder.MoveScalarLinearPastInvariants):
    SUPPORTED_INVARIANTS = reorder.MoveScalarLinearPastInvariants.SUPPORTED_INVARIANTS | _LINEAR_STEPS


_SINK_SCALES = (
    reorder.MoveScalarLinearPastFork,
    _MoveScalesPastInvariants,
    reorder.MoveMulPastJoinConcat,
    reorder.MoveScalarMulPastConv,
    reorder.MoveScalarMulPastMatMul,
    reorder.MoveMulPastJoinAdd,
    CollapseRepeatedMul,
    reorder.MoveMulPastAdd,
)


def streamline(model: ModelWrapper) -> ModelWrapper:
    port = model.graph.input[0]
    types = {port.name: model.get_tensor_datatype(port.name)}
    steps = (node for node in model.graph.node if is_step(node) and node.op_type not in _LINEAR_STEPS)
    cuts = {node.output[0] for node in steps} | set(spell_out_activations(model))
    graph = GraphProto(name=model.graph.name, input=[port], output=model.graph.output)
    # FINN's passes take cubic time in the size of the graph, so they get one layer at a time.
    for index, piece in enumerate(_pieces(model.transform(InferShapes(), make_deepcopy=False), cuts)):
        layer = _Layer(piece) if piece.get_nodes_by_op_type("Quant") else None
        with warnings.catch_warnings(action="ignore"):  # about data layouts, which nothing here reads
            piece = _sink_scales(layer.converted() if layer else piece)
        if layer:
            piece = _with_bias_at_layer(piece)
        _name_tensors(piece, f"t{index}")
        if layer:
            types |= layer.label(piece)
        graph.node.extend(piece.graph.node)
        graph.initializer.extend(piece.graph.initializer)
    opsets = [opset for opset in model.model.opset_import if not opset.domain.startswith("qonnx")]
    joined = helper.make_model(graph, opset_imports=opsets, ir_version=model.model.ir_version)
    joined.functions.extend(model.model.functions)
    result = ModelWrapper(joined).transform(InferShapes(), make_deepcopy=False)
    for tensor, datatype in types.items():
        result.set_tensor_datatype(tensor, datatype)
    return result


class _Layer:
    """The one dense layer or convolution of a piece."""

    def __init__(self, piece: ModelWrapper) -> None:
        quants = piece.get_nodes_by_op_type("Quant")
        biases = [quant for quant in quants if is_bias(piece, quant)]
        weights = [quant for quant in quants if quant not in biases]
        if len(weights) != 1 or len(biases) != 1:
            raise refusal(quants[-1], "each layer needs quantised inputs, weights and biases of its own")
        self.piece, self.bias = piece, biases[0]
        self.weight_format, self.bias_format = format_of(piece, weights[0]), format_of(piece, biases[0])
        if self.weight_format.low != -self.weight_format.high:
            raise refusal(weights[0], "weights must be signed, with a narrow range")
        # network.decoder.block.0.conv.1.op.weight gives decoder_block0_conv1.
        path = weights[0].input[0].removeprefix("network.").removesuffix(".op.weight")
        self.name = re.sub(r"\W", "_", re.sub(r"\.(?=\d)", "", path))

    def converted(self) -> ModelWrapper:
        """FINN drops a bias that is all but zero, so it sees ones, and gets the real bias afterwards."""
        piece, form = self.piece, self.bias_format
        bias = np.rint(piece.get_initializer(self.bias.input[0]) / form.scale).clip(form.low, form.high)
        piece.set_initializer(self.bias.output[0], np.ones_like(bias))
        (reader,) = piece.find_consumers(self.bias.output[0])
        if reader.input[0] == self.bias.output[0]:  # FINN looks for an Add's constant in second place
            reader.input.reverse()
        piece.graph.node.remove(self.bias)
        piece = piece.transform(ConvertQONNXtoFINN(), make_deepcopy=False)
        ones = _bias_tensor(piece)
        piece.set_initializer(ones, (bias * form.scale).reshape(piece.get_initializer(ones).shape))
        return piece

    def label(self, piece: ModelWrapper) -> dict[str, DataType]:
        """Name the layer's node in the streamlined `piece`. Returns the types of its constants."""
        node = _weighted_node(piece)
        node.name = self.name
        formats = {node.input[1]: self.weight_format, _bias_tensor(piece): self.bias_format}
        return {tensor: DataType[f"INT{form.bits}"] for tensor, form in formats.items()}


def _weighted_node(piece: ModelWrapper) -> NodeProto:
    return next(node for node in piece.graph.node if node.op_type in ("Conv", "MatMul"))


def _bias_tensor(piece: ModelWrapper) -> str:
    node = _weighted_node(piece)
    while node.op_type != "Add":
        node = piece.find_consumer(node.output[0])
    return node.input[1]


def _with_bias_at_layer(piece: ModelWrapper) -> ModelWrapper:
    """FINN takes a single channel's bias for a scalar, and moves it past the reshapes after its layer."""
    layer = _weighted_node(piece)
    follower, add = piece.find_consumer(layer.output[0]), piece.find_consumer(_bias_tensor(piece))
    if follower == add:
        return piece
    piece.find_producer(add.input[0]).output[0] = add.output[0]
    add.output[0] = follower.input[0] = piece.make_new_valueinfo_name()
    add.input[0] = layer.output[0]
    return piece.transform(InferShapes(), make_deepcopy=False)


def _pieces(model: ModelWrapper, cuts: set[str]) -> Iterator[ModelWrapper]:
    """Cut the graph at tensors of whole numbers: one piece leads to each, and the last to the outputs."""
    producers = {tensor: node for node in model.graph.node for tensor in node.output}
    starts = {model.graph.input[0].name, *cuts}
    model.graph.ClearField("quantization_annotation")  # which Extractor refuses; FINN infers it again
    extractor = Extractor(model.model)

    def sources(tensor: str) -> set[str]:
        inputs = producers[tensor].input if tensor in producers else ()
        return {found for name in inputs for found in ({name} if name in starts else sources(name))}

    # The first output has its own piece: FINN would lose an output that another part of the piece reads.
    first, *others = (output.name for output in model.graph.output)
    ends = [[tensor] for tensor in producers if tensor in cuts or tensor == first]
    for outputs in filter(None, (*ends, others)):
        piece = extractor.extract_model(sorted(set().union(*map(sources, outputs))), outputs)
        piece.graph.ClearField("value_info")  # it repeats the ports, which QONNX refuses
        yield ModelWrapper(piece).transform(InferShapes(), make_deepcopy=False)


def _sink_scales(piece: ModelWrapper) -> ModelWrapper:
    for step in (ConvertDivToMul(), FoldConstants()):
        piece = piece.transform(step, make_deepcopy=False)
    order = None
    while order != (order := [node.op_type for node in piece.graph.node]):
        for sink in _SINK_SCALES:
            piece = piece.transform(sink(), make_deepcopy=False, cleanup=False)
        piece = piece.cleanup()
    return piece


def _name_tensors(piece: ModelWrapper, prefix: str) -> None:
    """FINN draws names at random. These are the same every time, and no other piece has them."""
    ports = {tensor.name for tensor in (*piece.graph.input, *piece.graph.output)}
    inner = [name for node in piece.graph.node for name in (*node.input, *node.output) if name not in ports]
    for index, name in enumerate(dict.fromkeys(inner)):
        piece.rename_tensor(name, f"{prefix}_{index}")
    for node in piece.graph.node:
        node.name = node.output[0]
