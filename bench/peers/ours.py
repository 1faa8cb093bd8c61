"""Our own cores for the same weights and deadline: whole, and the layers alone that the peers are given."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fpnet.base.errors import FpnetError
from fpnet.base.files import user_cache
from fpnet.base.progress import say
from fpnet.base.sources import digest
from fpnet.bench.peers.figures import OURS, WHOLE_CORE, Cache, Figures, contents
from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.hls_export.request import Sizing
from fpnet.hw import tools
from fpnet.hw.design import Core, Design
from fpnet.hw.sim import compare, core_sim
from fpnet.hw.stitch import compile_cores
from fpnet.hw.yosys import mapping, synth
from fpnet.hw.yosys.netlist import Size

# Derotate ends the encoder's sums where the quadrant step is merged with them, so it counts against us.
_LAYER_OPERATORS = ("Matrix", "Derotate", "Saturate", "ResidualAdd", "Fork", "Merge", "Demux")

Measured = Mapping[str, Figures]
"""By core, whole and in its shell; and by role, its layers alone. After a refusal, each holds its reason."""


def measure(
    built: Design, export: Path, frames: NDArray[np.signedinteger], deadline: str, mapped: bool, cache: Cache
) -> Measured:
    """`built` gives the board, the clock and the codeword. The weights are fixed, and there is no budget."""
    folder = cache.workplace(f"fpnet-{deadline or 'fastest'}")
    folder.mkdir()
    sizing = Sizing(built.clock_mhz, deadline)
    try:
        design = compile_cores(export, built.code_bits, built.threshold, built.board, folder, sizing)
    except FpnetError as refusal:
        refused = Figures(OURS, note=str(refusal))
        return defaultdict(lambda: refused)
    files = contents(folder.iterdir())
    cycles = cache.kept(dict[str, int], lambda: _cycles(design, export, frames), files, frames)
    flow = digest(mapping.__name__), tools.version("yosys")
    sizes = cache.kept(dict[str, Size], lambda: _sizes(design), files, flow) if mapped else {}
    dsps = {name: int(core.estimate["dsp"]) for name, core in design.cores.items()}
    return {
        name: Figures(
            WHOLE_CORE if name in dsps else OURS, count, len(frames), sizes.get(name), dsps.get(name)
        )
        for name, count in cycles.items()
    }


def _layer_roles(core: Core) -> dict[str, str]:
    return {
        name: operator.role
        for name, operator in core.operators.items()
        if operator.kind in _LAYER_OPERATORS and operator.role != "streams"
    }


def _cycles(design: Design, export: Path, frames: NDArray[np.signedinteger]) -> dict[str, int]:
    simulation = core_sim.simulate(design, frames, user_cache())
    expected = compare.expected_frames(design, frames, run_reference(export, frames))
    if wrong := next(compare.mismatches(design, expected, simulation.frames), None):
        raise FpnetError(f"{design.folder}: our RTL differs from the reference: {wrong}")
    latency, timeline = core_sim.latency(design, simulation), core_sim.timeline(design, simulation)
    found = {"sta": latency.sta_cycles, "ap": latency.ap_cycles}
    for name, core in design.cores.items():
        roles = _layer_roles(core)
        for role in set(roles.values()):
            starts, ends = zip(*(timeline[name][key] for key in roles if roles[key] == role), strict=True)
            found[role] = max(ends) - min(starts) + 1
    return found


def _sizes(design: Design) -> dict[str, Size]:
    found: dict[str, Size] = {}
    for name, core in design.cores.items():
        say(f"fpnet: the {name.upper()} in {core.cycles:,} cycles...")
        netlist, paths = synth.map_core(design, name), {f"core.{k}": r for k, r in _layer_roles(core).items()}
        found |= netlist.sizes(synth.by_instance(paths, name)) | {name: netlist.size()}
    return found
