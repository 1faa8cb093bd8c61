"""Our own cores for the same weights and deadline: whole, and the layers alone that the peers are given."""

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
from fpnet.hw.design import Design
from fpnet.hw.sim import compare, core_sim
from fpnet.hw.stitch import compile_cores
from fpnet.hw.yosys import synth

# Derotate ends the encoder's sums where the quadrant step is merged with them, so it counts against us.
_LAYER_OPERATORS = ("Matrix", "Derotate", "Saturate", "ResidualAdd", "Fork", "Merge", "Demux")

Measured = Mapping[str, Figures]
"""By core, whole and in its shell; and by role, its layers alone."""


def measure(
    built: Design, export: Path, frames: NDArray[np.integer], deadline: str, cache: Cache
) -> Measured:
    """`built` gives the board, the clock and the codeword. The weights are fixed, and there is no budget."""
    folder = cache.workplace(f"fpnet-{deadline or 'fastest'}")
    folder.mkdir()
    sizing = Sizing(built.clock_mhz, deadline)
    design = compile_cores(export, built.code_bits, built.threshold, built.board, folder, sizing)
    inputs = contents(folder.iterdir()), frames, digest(synth.__name__), tools.version("yosys")
    return cache.kept(dict[str, Figures], lambda: _measured(design, export, frames), inputs)


def _measured(design: Design, export: Path, frames: NDArray[np.integer]) -> dict[str, Figures]:
    simulation = core_sim.simulate(design, frames, user_cache())
    expected = compare.expected_frames(design, frames, run_reference(export, frames))
    if wrong := next(compare.mismatches(design, expected, simulation.frames), None):
        raise FpnetError(f"{design.folder}: our RTL differs from the reference: {wrong}")
    latency, timeline = core_sim.latency(design, simulation), core_sim.timeline(design, simulation)
    found = {}
    for name, core in design.cores.items():
        cycles = getattr(latency, f"{name}_cycles")
        say(f"fpnet: the {name.upper()} in {cycles:,} cycles...")
        roles = {
            instance: operator.role
            for instance, operator in core.operators.items()
            if operator.kind in _LAYER_OPERATORS and operator.role != "streams"
        }
        netlist = synth.map_core(design, name)
        sizes = netlist.sizes(
            synth.by_instance({f"core.{key}": role for key, role in roles.items()}, "others")
        )
        found[name] = Figures(WHOLE_CORE, cycles, len(frames), netlist.size())
        for role in set(roles.values()):
            starts, ends = zip(*(timeline[name][key] for key in roles if roles[key] == role), strict=True)
            found[role] = Figures(OURS, max(ends) - min(starts) + 1, len(frames), sizes[role])
    return found
