"""QONNX to a graph of standard operators on whole numbers, with FINN's streamlining.

FINN would turn each activation into 255 thresholds a channel, which round ties up. With power-of-two scales
a shift does the job and rounds ties as Brevitas does, so activations are spelt out instead. A layer becomes

    (MatMul | Conv) [Add] [Mul by 2**n] [Relu | LeakyRelu] [Mul by 2**n] [Round Clip]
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
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.general.quant import max_int, min_int
from qonnx.custom_op.registry import getCustomOp
from qonnx.transformation.fold_constants import FoldConstants
from qonnx.transformation.general import ConvertDivToMul
from qonnx.transformation.infer_shapes import InferShapes


class _MoveScalesPastInvariants(reorder.MoveScalarLinearPastInvariants):
    SUPPORTED_INVARIANTS = reorder.MoveScalarLinearPastInvariants.SUPPORTED_INVARIANTS | {"Turn"}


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
    """Each MatMul and Conv of the result is named after its layer."""
    port = model.graph.input[0]
    port_type = model.get_tensor_datatype(port.name)
    whole = [node.output[0] for node in model.get_nodes_by_op_type("Quadrants")]
    whole += _spell_out_quantisers(model)
    graph = GraphProto(name=model.graph.name, input=[port], output=model.graph.output)
    # FINN's passes take cubic time in the size of the graph, so they get one layer at a time.
    for index, piece in enumerate(_pieces(model.transform(InferShapes()), whole)):
        names = [
            re.fullmatch(r"network\.(.*)\.op\.weight", tensor.name) for tensor in piece.graph.initializer
        ]
        piece = _streamline_piece(piece)
        _name_tensors(piece, f"t{index}")
        for node in piece.graph.node:
            weighted = node.op_type in ("Conv", "MatMul")
            node.name = _layer_name(next(filter(None, names))[1]) if weighted else node.output[0]
        graph.node.extend(piece.graph.node)
        graph.initializer.extend(piece.graph.initializer)
    opsets = [opset for opset in model.model.opset_import if not opset.domain.startswith("qonnx")]
    joined = helper.make_model(graph, opset_imports=opsets, ir_version=model.model.ir_version)
    joined.functions.extend(model.model.functions)
    result = ModelWrapper(joined).transform(InferShapes())
    result.set_tensor_datatype(port.name, port_type)
    return result


def _layer_name(module_path: str) -> str:
    """decoder.block.0.conv.1 gives decoder_block0_conv1."""
    return re.sub(r"\.(?=\d)", "", module_path).replace(".", "_")


def _spell_out_quantisers(model: ModelWrapper) -> list[str]:
    """An activation's Quant becomes Mul Round Clip Mul, and a bias's a constant; weights are left to FINN.

    Returns the outputs of the Clips.
    """
    nodes: list[NodeProto] = []
    whole: list[str] = []
    for node in model.graph.node:
        constant = model.get_initializer(node.input[0])
        if node.op_type != "Quant" or (constant is not None and constant.ndim > 1):
            nodes.append(node)
            continue
        quant, y = getCustomOp(node), node.output[0]
        scale, _, bits = (model.get_initializer(name).item() for name in node.input[1:])
        kind = quant.get_nodeattr("signed"), quant.get_nodeattr("narrow"), bits
        low, high = min_int(*kind), max_int(*kind)
        if constant is not None:
            model.set_initializer(y, np.rint(constant / scale).clip(low, high) * scale)
            continue
        for name, value in {"inverse": 1 / scale, "low": low, "high": high, "scale": scale}.items():
            model.set_initializer(f"{y}.{name}", np.array(value, np.float32))
        whole.append(f"activation{len(whole)}")
        nodes += [
            helper.make_node("Mul", [node.input[0], f"{y}.inverse"], [f"{y}.scaled"]),
            helper.make_node("Round", [f"{y}.scaled"], [f"{y}.rounded"]),
            helper.make_node("Clip", [f"{y}.rounded", f"{y}.low", f"{y}.high"], [whole[-1]]),
            helper.make_node("Mul", [whole[-1], f"{y}.scale"], [y]),
        ]
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    return whole


def _pieces(model: ModelWrapper, whole: list[str]) -> Iterator[ModelWrapper]:
    """Cut the graph at the `whole` tensors: one piece leads to each, and the last to the outputs."""
    cuts = {model.graph.input[0].name, *whole}
    producers = {tensor: node for node in model.graph.node for tensor in node.output}
    model.graph.ClearField("quantization_annotation")  # which Extractor refuses; FINN infers it again
    extractor = Extractor(model.model)

    def sources(tensor: str) -> set[str]:
        inputs = producers[tensor].input if tensor in producers else ()
        return {found for name in inputs for found in ({name} if name in cuts else sources(name))}

    # The first output has its own piece: FINN would lose an output that another part of the piece reads.
    first, *others = (output.name for output in model.graph.output)
    for outputs in filter(None, (*([name] for name in (*whole, first)), others)):
        piece = extractor.extract_model(sorted(set().union(*map(sources, outputs))), outputs)
        piece.graph.ClearField("value_info")  # it repeats the ports, which QONNX refuses
        yield ModelWrapper(piece).transform(InferShapes())


def _streamline_piece(piece: ModelWrapper) -> ModelWrapper:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about data layouts, which nothing here reads
        for step in (ConvertQONNXtoFINN(), ConvertDivToMul(), FoldConstants()):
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
