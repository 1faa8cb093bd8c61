"""Stitching: the folded operators become two top-level modules, in a folder with every file they need."""

import hashlib
import shutil
from dataclasses import asdict, dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from fpnet.base.templates import render
from fpnet.hls_export.folding.dataflow import Dataflow
from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.lowering import lower
from fpnet.hls_export.ops.node import Stream
from fpnet.hls_export.passes.taps import Tap, taps
from fpnet.hw.boards import Board
from fpnet.hw.design import CLOCK_MHZ, CORES, PORTS, Core, Design
from fpnet.hw.shell import write_shell

_TEMPLATE = Path(__file__).parent / "templates/core.sv.j2"
_TITLES = {
    "sta": "the station's encoder",
    "ap": "the access point's decoder, positioning and anomaly detection",
}


@dataclass(frozen=True)
class _Port:
    name: str
    stream: Stream
    width: int
    fields: list[tuple[int, int, int]]  # of the codeword: lane, lowest bit, bits
    padding: int


def compile_cores(exported: Path, code_bits: list[int], threshold: int, board: Board, folder: Path) -> Design:
    """Write the RTL of the graphs in `exported`, cores and board shell, to `folder`."""
    models = lower(exported, Resources(**board.budget), board.name)
    flows = {core: Dataflow.of(models[core]) for core in CORES}
    sources, memories = {}, {}
    for core, flow in flows.items():
        library = dict.fromkeys(
            path for operator in flow.operators for path in operator.get_rtl_file_list(True)
        )
        for path in library:
            shutil.copyfile(path, folder / path.name)
        sources[core] = [*(path.name for path in library), f"fpnet_{core}.sv"]
        earlier = set(folder.glob("*.mem"))
        for operator in flow.operators:
            operator.set_nodeattr("code_gen_dir_ipgen", str(folder))
            operator.code_generation_ipgen(models[core], board.part, 1000 / CLOCK_MHZ)
        memories[core] = sorted(path.name for path in set(folder.glob("*.mem")) - earlier)

    bfm = flows["sta"].streams[flows["sta"].port]
    digests = [hashlib.sha256((exported / f"{core}.onnx").read_bytes()).hexdigest()[:8] for core in CORES]
    design = Design(
        folder,
        tones=bfm.beats,
        lanes=bfm.lanes,
        code_bits=code_bits,
        threshold=threshold,
        digest="".join(digests),
        target=board.name,
        sources=sources,
        memories=memories,
        cycles={core: flow.latency() for core, flow in flows.items()},
        interval=max(flow.interval() for flow in flows.values()),
        operators={core: _wiring(flow) for core, flow in flows.items()},
        taps={core: [_tap(tap, flow) for tap in taps(models[core])] for core, flow in flows.items()},
    )
    for core, flow in flows.items():
        (folder / f"fpnet_{core}.sv").write_text(_top_level(design, core, flow))
    design.save()
    write_shell(design, folder)
    return design


def _wiring(flow: Dataflow) -> dict[str, list[list[str]]]:
    return {op.name: [i, o] for op, i, o in zip(flow.operators, flow.inputs, flow.outputs, strict=True)}


def _tap(tap: Tap, flow: Dataflow) -> dict[str, Any]:
    layout = {key: getattr(flow.streams[tap.stream], key) for key in ("beats", "lanes", "bits", "signed")}
    return asdict(tap) | layout | {"turns": flow.uses[tap.stream]}


def _top_level(design: Design, core: Core, flow: Dataflow) -> str:
    ports = []
    for name, inner in zip(PORTS[core], (flow.port, *flow.results), strict=True):
        stream = flow.streams[inner]
        if name.endswith("code"):
            bits, width = design.code_bits, 8 * design.code_bytes
            fields = list(zip(range(len(bits)), accumulate([0, *bits]), bits, strict=False))
            ports.append(_Port(name, stream, width, fields, width - sum(bits)))
        else:
            ports.append(_Port(name, stream, stream.width, [], 0))
    instances = [operator.code_gen_dict["instance"] for operator in flow.operators]
    streams = flow.streams.values()
    return render(
        _TEMPLATE,
        core=core,
        title=_TITLES[core],
        design=design,
        ports=ports,
        streams=streams,
        instances=instances,
    )
