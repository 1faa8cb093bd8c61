"""Small exported networks, made once for all the tests that only read them."""

import tempfile
from functools import cache
from pathlib import Path

from qonnx.core.modelwrapper import ModelWrapper

from fpnet.hls_export.frontend.graphs import write_graphs
from fpnet.hls_export.ops.stream import Stream
from fpnet.hls_export.passes.convert import convert
from fpnet.model.spec import CompactArchitecture, PaperArchitecture, Part, Spec
from fpnet.quant.training import untrained

_COMPACT = CompactArchitecture(
    (5, 4, 2, 1),
    -3,
    Part(),
    Part((6,), 3, 4),
    Part((5,), 2, 7),
    turned=1,
    aligned=True,
    orthonormal=True,
    taps=3,
)
_PAPER = PaperArchitecture(3, decoder=Part((3,), 5, 6), decoder_blocks=1, adblock_blocks=0, block_kernel=3)
SPECS = {
    "compact": Spec("compact", 4, 2, 2, 3, 100, architecture=_COMPACT),
    "paper": Spec("paper", 4, 3, 1, 3, 100, architecture=_PAPER),
}
_FOLDER = tempfile.TemporaryDirectory()


@cache
def exported(preset):
    """The network, and the folder of its graphs."""
    network, folder = untrained(SPECS[preset]), Path(_FOLDER.name, preset)
    folder.mkdir()
    write_graphs(network, folder)
    return network, folder


def graph(preset, file):
    """A copy to change."""
    return ModelWrapper(str(exported(preset)[1] / f"{file}.onnx"))


def converted(model, loadable=False):
    name = model.graph.input[0].name
    *_, beats, lanes = model.get_tensor_shape(name)
    return convert(model, Stream(name, beats, lanes, model.get_tensor_datatype(name).bitwidth()), loadable)
