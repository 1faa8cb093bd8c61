"""Has FINN generate the RTL of a folded graph, and joins it in one module, as its block design would."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from finn.transformation.fpgadataflow.insert_dwc import InsertDWC
from finn.transformation.fpgadataflow.insert_fifo import InsertFIFO
from finn.transformation.fpgadataflow.specialize_layers import SpecializeLayers
from finn.util.settings import get_settings
from onnx import NodeProto
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.registry import getCustomOp
from qonnx.util.basic import remove_by_name

from fpnet.base.templates import render
from fpnet.hls_export.finn.build import apply
from fpnet.hls_export.finn.patches import patched

_HERE = Path(__file__).parent
_MEMSTREAM = ("axi/hdl/axilite.sv", "memstream/hdl/memstream.sv", "memstream/hdl/memstream_axi.sv")


@dataclass(frozen=True)
class Stream:
    lanes: int
    bits: int  # of a lane
    signed: bool


@dataclass(frozen=True)
class Rtl:
    """A module with clk, rst and the streams s_in and m_out. All its files lie in one folder."""

    sources: list[Path]
    top: str
    source: Stream
    result: Stream


@dataclass(frozen=True)
class _Instance:
    name: str  # and that of its module
    kind: str
    inputs: list[str]
    outputs: list[str]
    width: int
    memory: str = ""  # the module that streams its weights
    memory_width: int = 0


def stitch(model: ModelWrapper, part: str, period_ns: float, folder: Path) -> Rtl:
    """Write the RTL and memories of a folded graph to the new `folder`."""
    folder.mkdir()
    model = apply(model, InsertDWC(), InsertFIFO(), SpecializeLayers(part))
    sources = [Path(shutil.copy(file, folder)) for file in sorted((_HERE / "rtl").iterdir())]
    instances = []
    for node in model.graph.node:
        with tempfile.TemporaryDirectory(prefix="fpnet-finn-") as scratch:
            files = _generate(model, node, part, period_ns, Path(scratch))
            instances.append(_instance(model, node, Path(scratch)))
            for memory in Path(scratch).glob("*.dat"):
                shutil.copy(memory, folder / f"{node.name}_{memory.name.removeprefix(f'{node.name}_')}")
            for file in files:
                if (copy := folder / file.name) not in sources:
                    # FINN names a memory by its absolute path. Here it is opened where the tool runs.
                    copy.write_text(patched(file).replace(f"{scratch}/", f"{node.name}_"), encoding="utf-8")
                    sources.append(copy)
    first, last = getCustomOp(model.graph.node[0]), getCustomOp(model.graph.node[-1])
    source, result = (
        Stream(shape[-1], kind.bitwidth(), kind.signed())
        for shape, kind in [
            (first.get_folded_input_shape(), first.get_input_datatype()),
            (last.get_folded_output_shape(), last.get_output_datatype()),
        ]
    )
    top = folder / "finn_design.sv"
    top.write_text(render(_HERE / "templates/top.sv.j2", instances=instances, source=source, result=result))
    packages_first = sorted(sources, key=lambda path: not path.stem.endswith("_pkg"))
    return Rtl([*packages_first, top], top.stem, source, result)


def _generate(model: ModelWrapper, node: NodeProto, part: str, period_ns: float, scratch: Path) -> list[Path]:
    if node.op_type == "DuplicateStreams_hls":
        return []  # stream_fork.sv stands in
    if node.op_type == "ElementwiseAdd_hls":  # FINN has it in RTL too, but chooses that only for floats
        node.op_type, node.domain = "ElementwiseAdd_rtl", "finn.custom_op.fpgadataflow.rtl"
        remove_by_name(node.attribute, "mem_mode")
    operator = getCustomOp(node)
    operator.set_nodeattr("code_gen_dir_ipgen", str(scratch))
    operator.generate_hdl(model, part, period_ns)
    files = [Path(file) for file in operator.get_rtl_file_list(abspath=True)]
    for wrapper in scratch.glob("*_memstream_wrapper.v"):
        files += [*(Path(get_settings().finn_rtllib, file) for file in _MEMSTREAM), wrapper]
    return files


def _instance(model: ModelWrapper, node: NodeProto, scratch: Path) -> _Instance:
    ports = {model.graph.input[0].name: "s_in"}
    inputs = [ports.get(name, name) for name in node.input if model.get_initializer(name) is None]
    memory, memory_width = "", 0
    for wrapper in scratch.glob("*_memstream_wrapper.v"):
        first_word = next(scratch.glob("*memblock.dat")).read_text().split(maxsplit=1)[0]
        memory, memory_width = wrapper.stem, 4 * len(first_word)
    kind, width = node.op_type.rpartition("_")[0], getCustomOp(node).get_outstream_width()
    return _Instance(node.name, kind, inputs, list(node.output), width, memory, memory_width)
