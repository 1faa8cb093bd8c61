"""Builds each network of this folder with FINN, up to a bitstream and its driver: `finn run build.py`.

A network's folder holds model.onnx, folding.json and config.json, which is FINN's DataflowBuildConfig.
fpnet has run the steps that are defined here. FINN's own steps, which follow them, need Vivado.
"""

import sys
from pathlib import Path

from finn.builder.build_dataflow_config import DataflowBuildConfig
from finn.transformation.fpgadataflow.convert_to_hw.conv_inp_gen import InferConvInpGen
from finn.transformation.fpgadataflow.convert_to_hw.duplicate_streams import InferDuplicateStreamsLayer
from finn.transformation.fpgadataflow.convert_to_hw.elementwise_binary_operation import (
    InferElementwiseBinaryOperation,
)
from finn.transformation.fpgadataflow.convert_to_hw.quantized_matrix_vector_activation import (
    InferQuantizedMatrixVectorActivation,
)
from finn.transformation.fpgadataflow.convert_to_hw.requant import InferRequantLayer
from finn.transformation.fpgadataflow.convert_to_hw.reshape import InferReshape
from finn.transformation.fpgadataflow.convert_to_hw.thresholding import InferThresholdingLayer
from finn.transformation.fpgadataflow.create_dataflow_partition import CreateDataflowPartition
from finn.transformation.fpgadataflow.minimize_accumulator_width import MinimizeAccumulatorWidth
from finn.transformation.fpgadataflow.minimize_weight_bit_width import MinimizeWeightBitWidth
from finn.transformation.fpgadataflow.specialize_layers import SpecializeLayers
from finn.transformation.general import ApplyConfig
from finn.transformation.qonnx.convert_qonnx_to_finn import ConvertQONNXtoFINN
from finn.transformation.streamline.round_thresholds import RoundAndClipThresholds
from onnx import NodeProto
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.registry import getCustomOp
from qonnx.transformation.base import Transformation
from qonnx.transformation.general import GiveReadableTensorNames, GiveUniqueNodeNames
from qonnx.transformation.infer_datatypes import InferDataTypes
from qonnx.util.cleanup import cleanup_model

STOCK_STEPS = [
    "step_generate_estimate_reports",
    "step_generate_hardware",
    "step_create_stitched_ip",
    "step_measure_rtlsim_performance",
    "step_prepare_synthesis",
    "step_synthesize_bitfile",
    "step_make_driver",
    "step_deployment_package",
]


def step_convert(model: ModelWrapper, cfg: DataflowBuildConfig) -> ModelWrapper:
    """From QONNX to FINN's hardware layers, in their least widths. The graphs come streamlined."""
    return apply(
        cleanup_model(model),
        ConvertQONNXtoFINN(),
        InferRequantLayer(bitwidth_threshold=cfg.requant_bitwidth_threshold),
        InferThresholdingLayer(),
        InferQuantizedMatrixVectorActivation(),
        InferConvInpGen(),
        InferElementwiseBinaryOperation(_joins_two_streams),
        InferDuplicateStreamsLayer(),
        InferReshape(),
        MinimizeWeightBitWidth(),
        MinimizeAccumulatorWidth(),
        InferDataTypes(),
        RoundAndClipThresholds(),
        MinimizeWeightBitWidth(),
        InferDataTypes(),
    )


def step_partition(model: ModelWrapper, cfg: DataflowBuildConfig) -> ModelWrapper:
    """The hardware layers alone. A head's last bias stays in the parent graph."""
    folder = cfg.get_intermediate_models_directory()
    parent = model.transform(CreateDataflowPartition(partition_model_dir=str(folder / "partitions")))
    parent.save(str(folder / "dataflow_parent.onnx"))
    (partition,) = parent.get_nodes_by_op_type("StreamingDataflowPartition")
    return ModelWrapper(getCustomOp(partition).get_nodeattr("model"))


def step_specialise(model: ModelWrapper, cfg: DataflowBuildConfig) -> ModelWrapper:
    """FINN would take the matrix unit in HLS for operands of under four bits."""
    for node in model.get_nodes_by_op_type("MVAU"):
        getCustomOp(node).set_nodeattr("preferred_impl_style", "rtl")
    return apply(model, SpecializeLayers(cfg.fpga_part))


def step_fold(model: ModelWrapper, cfg: DataflowBuildConfig) -> ModelWrapper:
    return apply(model, ApplyConfig(cfg.folding_config_file))


def apply(model: ModelWrapper, *passes: Transformation) -> ModelWrapper:
    for each in (*passes, GiveUniqueNodeNames(), GiveReadableTensorNames()):
        model = model.transform(each, make_deepcopy=False)
    return model


def _joins_two_streams(model: ModelWrapper, node: NodeProto) -> bool:
    return all(model.get_initializer(name) is None for name in node.input)


def configuration(network: Path) -> DataflowBuildConfig:
    """FINN's own class reads the file, and refuses what it does not know."""
    cfg = DataflowBuildConfig.construct_from(network / "config.json")
    cfg.output_dir = network / "output"
    cfg.steps = [step_convert, step_partition, step_specialise, step_fold, *STOCK_STEPS]
    return cfg


def main() -> None:
    from finn.builder.build_dataflow import build_dataflow_cfg  # the import itself needs Vivado

    for graph in sorted(Path(__file__).absolute().parent.glob("*/model.onnx")):
        if build_dataflow_cfg(str(graph), configuration(graph.parent)):
            sys.exit(f"FINN could not build {graph}")


if __name__ == "__main__":
    main()
