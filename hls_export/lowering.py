"""The compiler's steps in order, from the two QONNX files to folded operators."""

from pathlib import Path

from qonnx.core.modelwrapper import ModelWrapper

from fpnet.hls_export.folding.dataflow import SetFifoDepths
from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.folding.search import fold
from fpnet.hls_export.ops.node import Stream
from fpnet.hls_export.passes.convert import convert
from fpnet.hls_export.passes.share import ShareBlocks

# FINN's clean-up sorts the nodes, which a loop through a shared block does not allow.
_IN_PLACE = {"make_deepcopy": False, "cleanup": False}


def lower(folder: Path, budget: Resources, board: str) -> dict[str, ModelWrapper]:
    """The STA's and the AP's operators, from the streamlined graphs in `folder`."""
    cores = {}
    for core in ("sta", "ap"):
        model = ModelWrapper(str(folder / f"{core}.finn.onnx"))
        port = model.graph.input[0].name
        *_, beats, lanes = model.get_tensor_shape(port)
        stream = Stream(port, beats, lanes, model.get_tensor_datatype(port).bitwidth())
        cores[core] = convert(model, stream).transform(ShareBlocks(), **_IN_PLACE)
    fold(list(cores.values()), budget, board)
    return {core: model.transform(SetFifoDepths(), **_IN_PLACE) for core, model in cores.items()}
