"""Brevitas to QONNX. The graphs take and give whole numbers, exactly as the ports do."""

import warnings

import numpy as np
import torch
from brevitas.export import export_qonnx
from numpy.typing import NDArray
from qonnx.core.datatype import DataType
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.transformation.fold_constants import FoldConstants
from qonnx.transformation.general import GiveUniqueNodeNames
from qonnx.transformation.infer_shapes import InferShapes
from torch import Tensor, nn

from fpnet.hls_export.frontend.functions import OPSET, add_functions
from fpnet.hls_export.frontend.runtime import Outputs
from fpnet.model.fixed.svd import CSI_BITS
from fpnet.model.network import Network, batched

_EXPORTER = {"dynamo": False, "opset_version": OPSET, "autograd_inlining": False}  # a step stays one node


class _Core(nn.Module):
    """The part of a network that one chip runs."""

    ports: list[str]  # the input, and then the outputs
    input_shape: tuple[int, ...]
    input_bits: int

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network


class Sta(_Core):
    """BFM to code."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        spec = network.spec
        self.ports = ["bfm", "code"]
        self.input_shape, self.input_bits = (spec.tones, spec.lanes), spec.lane_bits

    def forward(self, bfm: Tensor) -> Tensor:
        return self.network.encode(bfm * self.network.port.scale) / self.network.code.scale


class CsiSta(_Core):
    """Channel estimates to code."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        spec = network.spec
        self.ports = ["csi", "code"]
        self.input_shape, self.input_bits = (spec.tones, 2 * spec.receivers * spec.antennas), CSI_BITS

    def forward(self, csi: Tensor) -> Tensor:
        return self.network.encode_csi(csi) / self.network.code.scale


def _sta(network: Network) -> _Core:
    return CsiSta(network) if network.spec.receivers else Sta(network)


class Ap(_Core):
    """Code to BFM and, if the network has zones, to zone and anomaly score."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.ports = ["code", "bfm", "zone", "score"] if network.spec.zones else ["code", "bfm"]
        self.input_shape, self.input_bits = (len(network.code_bits),), max(network.code_bits)

    def forward(self, code: Tensor) -> tuple[Tensor, ...]:
        network, code = self.network, code * self.network.code.scale
        decoded = network.decode(code)
        if not network.spec.zones:
            return (decoded / network.port.scale,)
        logits = network.locate(code)
        return decoded / network.port.scale, logits.argmax(1), network.score(decoded, logits)


@torch.no_grad()
def run_brevitas(network: Network, frames: NDArray[np.signedinteger]) -> Outputs:
    """The same ports, computed by Brevitas in eval mode, in float64, where no sum rounds."""
    sta, ap = _sta(network).double().eval(), Ap(network).eval()
    batches = []
    try:
        for batch in batched(torch.from_numpy(frames)):
            code = sta(batch.double())
            batches.append((code, *ap(code)))
    finally:
        network.float()
    return Outputs(*(torch.cat(parts).numpy() for parts in zip(*batches, strict=True)))


def export(network: Network) -> dict[str, ModelWrapper]:
    """Each core's QONNX graph, by the core's name."""
    return {"sta": _export(_sta(network)), "ap": _export(Ap(network))}


def _export(core: _Core) -> ModelWrapper:
    example = torch.zeros(1, *core.input_shape)
    with warnings.catch_warnings(action="ignore"):  # the tracer's remarks on Brevitas' internals
        model = ModelWrapper(export_qonnx(core.eval(), example, **_EXPORTER))
    for step in (InferShapes(), FoldConstants(exclude_op_types=["Quant"]), GiveUniqueNodeNames()):
        model = model.transform(step, make_deepcopy=False)
    add_functions(model)
    for tensor, name in zip((*model.graph.input, *model.graph.output), core.ports, strict=True):
        model.rename_tensor(tensor.name, name)
    for node in model.get_nodes_by_op_type("Quant"):
        for name in node.input[1:3]:  # QONNX's bias extraction takes only this shape for a per-tensor value
            if (value := model.get_initializer(name)).size == 1:
                model.set_initializer(name, value.reshape(1))
    model.set_tensor_datatype(core.ports[0], DataType[f"INT{core.input_bits}"])
    return model
