"""Brevitas to QONNX. The graphs take and give whole numbers, exactly as the ports do."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx.parser
import torch
from brevitas.export import export_qonnx
from numpy.typing import NDArray
from onnx import FunctionProto
from qonnx.core.datatype import DataType
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.transformation.fold_constants import FoldConstants
from qonnx.transformation.general import GiveUniqueNodeNames
from qonnx.transformation.infer_shapes import InferShapes
from torch import Tensor, nn
from torch.onnx import register_custom_op_symbolic  # type: ignore[attr-defined]

from fpnet.base.templates import render
from fpnet.hls_export.frontend.runtime import Outputs
from fpnet.model.lanes import LANE_BITS
from fpnet.model.network import Network, Spec, batched

_OPSET = 15
_DOMAIN = "local"  # QONNX would take the name of a Python package for a registry of its own operators


@torch.onnx.symbolic_helper.parse_args("v", "i")
def _quadrants(graph: Any, bfm: Any, entries: int) -> Any:
    return graph.op(f"{_DOMAIN}::Quadrants", bfm).setType(bfm.type().with_sizes([1, entries]))


def _turn(graph: Any, bfm: Any, q: Any) -> Any:
    return graph.op(f"{_DOMAIN}::Turn", bfm, q).setType(bfm.type())


register_custom_op_symbolic("fpnet::quadrants", _quadrants, _OPSET)
register_custom_op_symbolic("fpnet::turn", _turn, _OPSET)


class Sta(nn.Module):
    """BFM to code."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, bfm: Tensor) -> Tensor:
        return self.network.encode(bfm * self.network.port.scale) / self.network.code.scale


class Ap(nn.Module):
    """Code to BFM, zone and anomaly score."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, code: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        network, code = self.network, code * self.network.code.scale
        decoded, logits = network.decode(code), network.locate(code)
        return decoded / network.port.scale, logits.argmax(1), network.score(decoded, logits)


@torch.no_grad()
def run_brevitas(network: Network, bfm: NDArray[np.int8]) -> Outputs:
    """The same ports, computed by Brevitas in eval mode. `network` becomes float64, where no sum rounds."""
    sta, ap = Sta(network).double().eval(), Ap(network).eval()
    batches = []
    for batch in batched(torch.from_numpy(bfm)):
        code = sta(batch.double())
        batches.append((code, *ap(code)))
    return Outputs(*(torch.cat(parts).numpy() for parts in zip(*batches, strict=True)))


def export(network: Network, folder: Path) -> None:
    """Write sta.qonnx.onnx and ap.qonnx.onnx."""
    spec = network.spec
    bfm, code = torch.zeros(1, spec.tones, spec.lanes), torch.zeros(1, len(network.code_bits))
    sta = _export(Sta(network), bfm, LANE_BITS, ["bfm", "code"])
    ap = _export(Ap(network), code, max(network.code_bits), ["code", "bfm", "zone", "score"])
    sta.save(str(folder / "sta.qonnx.onnx"))
    ap.save(str(folder / "ap.qonnx.onnx"))


def _functions(spec: Spec) -> Sequence[FunctionProto]:
    if not (turned := spec.options.get("turned")):
        return []
    template = Path(__file__).parents[1] / "templates/quadrants.onnxtxt.j2"
    text = render(template, opset=_OPSET, domain=_DOMAIN, entries=spec.lanes // 2, turned=turned)
    return onnx.parser.parse_model(text).functions


def _export(module: Sta | Ap, example: Tensor, input_bits: int, ports: list[str]) -> ModelWrapper:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer's remarks on Brevitas' internals
        model = ModelWrapper(export_qonnx(module.eval(), example, dynamo=False, opset_version=_OPSET))
    model.model.functions.extend(_functions(module.network.spec))
    for step in (InferShapes(), FoldConstants(exclude_op_types=["Quant"]), GiveUniqueNodeNames()):
        model = model.transform(step, make_deepcopy=False)
    for tensor, name in zip((*model.graph.input, *model.graph.output), ports, strict=True):
        model.rename_tensor(tensor.name, name)
    for node in model.get_nodes_by_op_type("Quant"):
        for name in node.input[1:3]:  # QONNX's bias extraction takes only this shape for a per-tensor value
            model.set_initializer(name, model.get_initializer(name).reshape(1))
    model.set_tensor_datatype(ports[0], DataType[f"INT{input_bits}"])
    return model
