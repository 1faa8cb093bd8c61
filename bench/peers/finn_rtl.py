"""Has the installed FINN generate the RTL of a folded part, and stitches it as its block design would."""

import importlib
import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from onnx import GraphProto, helper
from qonnx.core.modelwrapper import ModelWrapper

from fpnet.base.templates import render
from fpnet.bench.peers.finn_nodes import Node, describe
from fpnet.bench.peers.finn_patches import patched
from fpnet.bench.peers.finn_timing import Fold, Unit, latency, units
from fpnet.bench.peers.parts import Part, Range
from fpnet.bench.peers.sim import TOP, Built
from fpnet.hw.boards import Board
from fpnet.hw.design import CLOCK_MHZ

_HERE = Path(__file__).parent
_MEMSTREAM = ("axi/hdl/axilite.sv", "memstream/hdl/memstream.sv", "memstream/hdl/memstream_axi.sv")


@dataclass(frozen=True)
class _Instance:
    name: str  # and that of its module, and of the stream that it writes
    kind: str
    width: int
    inputs: list[str]
    memory: str = ""  # the module that streams its weights
    memory_width: int = 0


def generate(part: Part, folds: Sequence[Fold], board: Board, folder: Path) -> Built:
    """Write the part's RTL and memories to `folder`."""
    writer = _Writer(board, folder)
    stream, values, skip = "s_in", part.layers[0].source, ""
    chain = units(part, folds)
    for index, unit in enumerate(chain):
        name = f"{unit.layer.name}_{unit.kind}{index}"
        if unit.kind == "fork":
            writer.instances.append(_Instance(name, "fork", unit.lanes_in * values.bits, [stream]))
            skip = f"{name}_fifo"
            writer.add(skip, replace(unit, kind="fifo"), values, [f"{name}_skip"])
        else:
            values = writer.add(name, unit, values, [stream, skip] if unit.kind == "add" else [stream])
        stream = name
    top = folder / f"{TOP}.sv"
    width = part.lanes_in * part.layers[0].source.bits
    top.write_text(render(_HERE / "templates/finn.sv.j2", instances=writer.instances, width=width))
    own = [Path(shutil.copy(_HERE / "rtl" / name, folder)) for name in ("finn.vlt", "peer_fork.sv")]
    packages_first = sorted(writer.sources, key=lambda path: not path.stem.endswith("_pkg"))

    last = part.layers[-1]
    expected = part.outputs([unit.layer.name for unit in chain if unit.kind == "requant"])
    if not last.activation:
        expected = expected - last.bias
    return Built([*own, *packages_first, top], chain[-1].lanes_out, values, expected, latency(part, folds))


class _Writer:
    def __init__(self, board: Board, folder: Path) -> None:
        self.board, self.folder = board, folder
        self.instances: list[_Instance] = []
        self.sources: list[Path] = []

    def add(self, name: str, unit: Unit, source: Range, inputs: list[str]) -> Range:
        """Returns the range of the values that the unit gives."""
        node = describe(unit, source)
        with tempfile.TemporaryDirectory(prefix="fpnet-finn-") as scratch:
            operator, model = _operator(name, node, scratch)
            operator.generate_hdl(model, self.board.part, 1000 / CLOCK_MHZ)
            files = [Path(file) for file in operator.get_rtl_file_list(abspath=True)]
            instance = _Instance(name, unit.kind, unit.lanes_out * node.output.bits, inputs)
            for wrapper in Path(scratch).glob("*_memstream_wrapper.v"):
                library = Path(importlib.import_module("finn.util.settings").get_settings().finn_rtllib)
                files += [*(library / file for file in _MEMSTREAM), wrapper]
                memory = next(Path(scratch).glob("*memblock.dat"))
                digits = len(memory.read_text().split(maxsplit=1)[0])
                instance = replace(instance, memory=wrapper.stem, memory_width=4 * digits)
                memory = memory.rename(memory.with_name(f"{name}_{memory.name}"))
            for memory in Path(scratch).glob("*.dat"):
                shutil.copy(memory, self.folder)
            for file in files:
                if (copy := self.folder / file.name) not in self.sources:
                    # FINN names a memory by its absolute path; the bench opens it where it runs.
                    copy.write_text(patched(file).replace(f"{scratch}/", f"{name}_"), encoding="utf-8")
                    self.sources.append(copy)
        self.instances.append(instance)
        return node.output


def _operator(name: str, node: Node, folder: str) -> tuple[Any, ModelWrapper]:
    # FINN reads these when it first needs its settings. It writes to neither.
    os.environ.setdefault("FINN_BUILD_DIR", tempfile.gettempdir())
    os.environ.setdefault("FINN_SETTINGS", str(Path(folder, "settings.yaml")))
    domain = "finn.custom_op.fpgadataflow.rtl"
    inputs = ["x", *(f"constant{index}" for index in range(len(node.constants)))]
    attributes = node.attributes | {"backend": "fpgadataflow", "code_gen_dir_ipgen": folder}
    proto = helper.make_node(node.op_type, inputs, ["y"], name, domain=domain, **attributes)
    model = ModelWrapper(helper.make_model(GraphProto(node=[proto])))
    for tensor, constant in zip(inputs[1:], node.constants, strict=True):
        model.set_initializer(tensor, constant.astype(np.float32))
    return getattr(importlib.import_module(domain), node.op_type)(model.graph.node[0]), model
