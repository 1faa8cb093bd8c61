"""Stitching: the folded operators become two top-level modules, in a folder with every file they need."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import accumulate
from pathlib import Path

import onnx

from fpnet.hls_export.family import FAMILIES
from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.lowering import Lowered, lower_core
from fpnet.hls_export.passes.taps import taps
from fpnet.hls_export.request import Request, Sizing
from fpnet.hw import driver
from fpnet.hw.boards import Board
from fpnet.hw.design import (
    CORES,
    DEFAULT_PREFIX,
    Core,
    Design,
    Instance,
    Tap,
    check_prefix,
    codeword_bytes,
    prefixed,
)
from fpnet.hw.driver.ports import Port
from fpnet.hw.emit import RTL, copy_source, fill, write_source
from fpnet.hw.shell import shell_area, write_shell
from fpnet.hw.stamp import header_file, weights_of, write_weights

_LOADER = [RTL / "fpnet_frame_gate.sv", RTL / "fpnet_loader.sv"]
_TITLES = {"sta": "the station's encoder", "ap": "the access point's decoder"}


def requests(exported: Path, code_bits: Sequence[int], board: Board, sizing: Sizing) -> dict[str, Request]:
    """What the compiler is asked for each core, with room left for its shell."""
    shapes, family, available = (
        _shapes(exported, code_bits),
        FAMILIES[board.family],
        Resources(**board.budget),
    )
    shells = {core: shell_area(shapes, core, sizing.loadable, family) for core in CORES}
    return {core: sizing.request(core, board.name, family, available, shells[core]) for core in CORES}


def compile_cores(
    exported: Path,
    code_bits: Sequence[int],
    threshold: int,
    board: Board,
    folder: Path,
    sizing: Sizing | None = None,
    prefix: str = DEFAULT_PREFIX,
) -> Design:
    """Write the RTL of the graphs in `exported`, cores and board shell, to `folder`."""
    check_prefix(prefix)
    sizing, shapes = sizing or Sizing(board.clock_mhz, board.deadline or ""), _shapes(exported, code_bits)
    asked = requests(exported, code_bits, board, sizing)
    lowered = {name: lower_core(exported / f"{name}.finn.onnx", asked[name]) for name in CORES}
    cores = {name: _core(name, shapes.ports(name), lowered[name], code_bits, prefix) for name in CORES}
    digest = "".join(_digest((exported / f"{name}.onnx").read_bytes()) for name in CORES)
    design = Design(
        folder, cores, list(code_bits), threshold, digest, digest, board, sizing.clock_mhz, prefix
    )
    for name, core in cores.items():
        _write_core(design, core, lowered[name])
    write_shell(design)
    design.save()
    return design


def _shapes(exported: Path, code_bits: Sequence[int]) -> driver.Model:
    """The ports follow from the references' inputs and outputs."""
    sta, ap = (onnx.load(exported / f"{core}.onnx").graph for core in CORES)
    source, bfm = sta.input[0].type.tensor_type, ap.output[0].type.tensor_type
    _, tones, lanes = (axis.dim_value for axis in bfm.shape.dim)
    csi_lanes = source.shape.dim[-1].dim_value if source.elem_type == onnx.TensorProto.INT16 else 0
    code_bytes = codeword_bytes(code_bits)
    return driver.Model(
        "", tones, lanes, code_bytes, 0, {}, csi_lanes=csi_lanes, has_result=len(ap.output) > 1
    )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]


def _library(lowered: Lowered) -> list[Path]:
    used = (path for operator in lowered.flow.operators for path in operator.get_rtl_file_list(True))
    return [*dict.fromkeys(used), *(_LOADER if lowered.table_image else [])]


def _core(
    name: str, ports: tuple[Port, ...], lowered: Lowered, code_bits: Sequence[int], prefix: str
) -> Core:
    flow = lowered.flow
    sources = [*(path.name for path in _library(lowered)), f"fpnet_{name}.sv"]
    memories = [file for operator in flow.operators for file in operator.memories()]
    wiring = zip(flow.operators, flow.inputs, flow.outputs, strict=True)
    core = Core(
        name,
        prefixed(f"fpnet_{name}", prefix),
        ports,
        [prefixed(file, prefix) for file in sources],
        [prefixed(file, prefix) for file in sorted(memories)],
        lowered.cycles,
        lowered.interval,
        asdict(lowered.resources),
        {
            operator.name: Instance(str(operator.role), ins, outs, type(operator).__name__)
            for operator, ins, outs in wiring
        },
        _taps(lowered),
    )
    if not lowered.table_image:
        return core
    # Not the files' text: an fpnet that only rewords a comment must still serve old bitstreams.
    logic = [(op.name, op.module, op.parameters(), list(op.onnx_node.input)) for op in flow.operators]
    architecture = _digest(repr((logic, list(code_bits), len(lowered.table_image))).encode())
    return replace(
        core, architecture=architecture, memories=[*core.memories, prefixed(header_file(name), prefix)]
    )


def _taps(lowered: Lowered) -> list[Tap]:
    found = []
    for tap in taps(lowered.model):
        stream = lowered.flow.streams[tap.stream]
        layout = stream.beats, stream.lanes, stream.bits, stream.signed
        found.append(Tap(tap.layer, tap.tensor, tap.stream, *layout, tap.turn, lowered.flow.uses[tap.stream]))
    return found


def _write_core(design: Design, core: Core, lowered: Lowered) -> None:
    flow, folder, tables = lowered.flow, design.folder, lowered.table_image
    for path in _library(lowered):
        copy_source(folder, design.prefix, path)
    for operator in flow.operators:
        operator.set_nodeattr("code_gen_dir_ipgen", str(folder))
        operator.code_generation_ipgen(lowered.model, design.board.part, 1000 / design.clock_mhz)
    for path in folder.glob("fpnet_*.mem"):
        if design.prefixed(path.name) in core.memories:
            path.rename(folder / design.prefixed(path.name))
    if tables:
        write_weights(design, core, tables)

    inner = zip(core.ports, (flow.port, *flow.results), strict=True)
    text = fill(
        "core.sv",
        design=design,
        core=core,
        title=_TITLES[core.name] + ", positioning and anomaly detection" * core.has_result,
        meanings=_meanings(design),
        streams=flow.streams.values(),
        inner={port.name: flow.streams[name] for port, name in inner},
        fields=list(zip(accumulate([0, *design.code_bits]), design.code_bits, strict=False)),
        instances=[operator.code_gen_dict["instance"] for operator in flow.operators],
        signature=weights_of(design, core, tables).signature() if tables else b"",
        table_bytes=len(tables),
        address_bits=max(6, (len(tables) - 1).bit_length()),
    )
    write_source(folder, design.prefix, f"fpnet_{core.name}.sv", text)


def _meanings(design: Design) -> dict[str, str]:
    """Of each payload, for the top level's header."""
    tones = f"{design.tones} beats a frame, a tone each, lane 0 lowest"
    bfm = f"{tones}: {design.lanes} signed bytes, [antenna, stream, (real, imaginary)]."
    return {
        "bfm_in": bfm,
        "csi_in": f"{tones}: {design.source.lanes} int16, [receiver, antenna, (real, imaginary)].",
        "code": f"One beat a frame: {len(design.code_bits)} signed fields, {sum(design.code_bits)} bits.",
        "bfm_out": bfm,
        "result": "One beat a frame: [31:0] score, [47:32] zone, [48] score > threshold.",
    }
