"""Stock FINN and alkaid on a run's own weights, part by part, beside our figures for the same parts."""

import hashlib
import json
import re
import shutil
from collections.abc import Callable
from importlib import metadata, util
from pathlib import Path
from typing import Any

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.base.files import read_json, write_json
from fpnet.base.progress import say
from fpnet.bench.peers import alkaid as peers_alkaid
from fpnet.bench.peers import finn_folding as peers_finn_folding
from fpnet.bench.peers import finn_rtl as peers_finn_rtl
from fpnet.bench.peers import finn_timing as peers_finn_timing
from fpnet.bench.peers import trace as peers_trace
from fpnet.bench.peers.parts import Part
from fpnet.bench.peers.sim import Built, digest_files, simulate
from fpnet.bench.peers.table import render
from fpnet.flow.run.folder import Run
from fpnet.hw import tools
from fpnet.hw.boards import Board, board
from fpnet.hw.design import CLOCK_MHZ
from fpnet.hw.yosys import netlist, synth
from fpnet.model.lanes import to_port
from fpnet.quant import training

__all__ = ["compare", "render"]

Figures = dict[str, Any]

_FRAMES = 32
_CONVOLVED_FRAMES = 3  # FINN's convolutions take seconds a frame to simulate
_LEVELS_TRIED = (synth.MOST_LEVELS, synth.MOST_LEVELS - 2)  # the second leaves one adder in a stage


def compare(run_folder: Path) -> Figures:
    """Measure the peers, or take what the run's cache holds, and write peers/peers.json in the run."""
    run = Run.open(run_folder)
    if not run.record("train"):
        raise FpnetError(f"{run.path}: no trained model yet. Finish it with `fpnet train --out {run.path}`.")
    network, target = training.load(run.path / "train"), board(run.settings.target)
    convolved = network.spec.preset == "paper"
    with np.load(run.path / "train/frames.npz") as held_out:
        test, count = held_out["test"], _CONVOLVED_FRAMES if convolved else _FRAMES
    parts = peers_trace.parts(network, to_port(test[np.arange(count) * len(test) // count]))

    absent = None if util.find_spec("alkaid") else "It is optional; `pip install alkaid` adds it."
    no_alkaid = "It is measured on the dense layers of `compact` only." if convolved else absent
    report = read_json(run.path / "report.json")
    rows: dict[str, Figures] = {part.name: {"ours": ours(report, part.name)} for part in parts}
    for part in parts:
        rows[part.name]["finn"] = measure_finn(part, target, run.cache)
    for part in parts:
        rows[part.name]["alkaid"] = None if no_alkaid else measure_alkaid(part, target, run.cache)
    result = {
        "preset": network.spec.preset,
        "quadrant_step": bool(network.spec.options.get("turned")),
        "target": target.name,
        "clock_mhz": CLOCK_MHZ,
        "most_levels": synth.MOST_LEVELS,
        "versions": {name: metadata.version(name) for name in ["finn-plus"] + ["alkaid"] * (not no_alkaid)},
        "no_alkaid": no_alkaid,
        "parts": rows,
    }
    (run.path / "peers").mkdir(exist_ok=True)
    write_json(run.path / "peers/peers.json", result)
    return result


def ours(report: Figures, part: str) -> Figures:
    """What report.json holds of the part. The head ends at its logits, before the argmax."""
    figures, core = {}, "sta" if part == "encoder" else "ap"
    if latency := report.get("latency"):
        if part == "head":
            spans = latency["timeline"][core].items()
            ends = [end for name, (_, end) in spans if re.fullmatch(r"head(_dense\d+)?", name)]
            figures["cycles"] = 1 + max(ends)
        else:
            figures["cycles"] = latency["sta_cycles" if core == "sta" else "decoder_cycles"]
    if resources := report.get("resources"):
        networks = resources[core]["networks"]
        # A residual block that the decoder shares with ADBlock is listed apart.
        own = [networks[name] for name in (part, "block" if part == "decoder" else "") if name in networks]
        figures |= {kind: sum(sizes[kind] for sizes in own) for kind in netlist.KINDS}
        figures["logic_levels"] = resources[core]["logic_levels"]
    return figures


def measure_finn(part: Part, target: Board, cache: Path) -> Figures:
    budget = target.budget["dsp"]

    def measure() -> Figures:
        say(f"Stock FINN: the {part.name}...")
        folds, folder = peers_finn_folding.search(part, budget), cache / f"peers/finn-{part.name}"
        built = peers_finn_rtl.generate(part, folds, target, _emptied(folder))
        figures = _simulated(part, built, cache) | {
            "modelled_cycles": built.cycles,
            "dsp": sum(map(peers_finn_timing.dsps, part.layers, folds)),
            "folding": {layer.name: vars(fold) for layer, fold in zip(part.layers, folds, strict=True)},
        }
        if any(layer.image for layer in part.layers):
            rewritten = peers_trace.with_columns_folded(part)
            folds = peers_finn_folding.search(rewritten, budget)
            figures["modelled_cycles_antennas_folded"] = peers_finn_timing.latency(rewritten, folds)
        return figures

    return _cached(cache, measure, "finn", metadata.version("finn-plus"), part, target, _sources())


def measure_alkaid(part: Part, target: Board, cache: Path) -> Figures:
    flow = digest_files(Path(str(module.__file__)) for module in (synth, netlist)), tools.version("yosys")

    def measure() -> Figures:
        say(f"alkaid: the {part.name}...")
        program, folder = peers_alkaid.trace(part), cache / f"peers/alkaid-{part.name}"
        for levels in _LEVELS_TRIED:
            built, stages = peers_alkaid.generate(part, program, levels, _emptied(folder))
            counted = _counted(built, cache, flow)
            if counted["logic_levels"] <= synth.MOST_LEVELS:
                break
        return {
            **_simulated(part, built, cache),
            **counted,
            "fits": all(counted[kind] <= most for kind, most in target.budget.items()),
            "stages": stages,
            "own_estimates": peers_alkaid.own_estimates(program),
        }

    return _cached(cache, measure, "alkaid", metadata.version("alkaid"), part, target, _sources(), flow)


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _simulated(part: Part, built: Built, cache: Path) -> Figures:
    inputs = built.digest(), part.frames, built.expected
    figures = _cached(cache, lambda: simulate(part, built), "simulated", *inputs)
    if figures["mismatches"]:
        raise FpnetError(f"{built.sources[0].parent}: {figures['mismatches']} outputs of this RTL are wrong.")
    return figures


def _counted(built: Built, cache: Path, flow: tuple[str, str]) -> Figures:
    log = built.sources[0].parent.with_suffix(".log")
    return _cached(cache, lambda: peers_alkaid.count(built, log), "counted", built.digest(), flow)


def _sources() -> str:
    here = Path(__file__).parent
    patterns = "*.py", "rtl/peer_*", "rtl/finn.*", "templates/finn.*", "templates/alkaid.*"
    return digest_files(path for pattern in patterns for path in here.glob(pattern))


def _cached(cache: Path, measure: Callable[[], Figures], kind: str, *inputs: object) -> Figures:
    text = json.dumps(inputs, default=lambda x: x.tolist() if isinstance(x, np.ndarray) else vars(x))
    path = cache / f"peers/{kind}-{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_json(path, measure())
    return read_json(path)
