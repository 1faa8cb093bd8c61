"""Yosys over the files that get built: resources, logic depth, and whether both keep to the rules."""

import os
import re
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np

from fpnet.hw.design import Design
from fpnet.hw.selftest.sources import obstacle, write_selftest
from fpnet.hw.shell import shell_sources, shell_top
from fpnet.hw.yosys import timing
from fpnet.hw.yosys.cells import LIBRARIES
from fpnet.hw.yosys.mapping import Rtl, map_to_cells
from fpnet.hw.yosys.netlist import Netlist, Size
from fpnet.hw.yosys.timing import HEAVY_LOADS, MOST_LEVELS, LogicPath, Net

_RANDOM_FRAMES = 32
_TITLES = {"sta": "STA", "ap": "AP", "selftest": "self-test"}


@dataclass(frozen=True)
class Synthesis(Size):
    logic_levels: int
    fan_out: int  # the most loads on one net, clocks aside
    deepest_path: LogicPath
    multiply_path: LogicPath  # the deepest by `timing.multiply_step`
    heaviest_net: Net
    heavy_shift_registers: list[Net]
    networks: dict[str, Size]

    def faults(self) -> list[str]:
        """How it breaks the timing rule."""
        found = []
        if (path := self.deepest_path).levels > MOST_LEVELS:
            found.append(f"{path.levels} logic levels from {path.start} to {path.end}: {path.through}")
        if (path := self.multiply_path).levels > MOST_LEVELS and "DSP" in path.through:
            found.append(f"more than a multiply and an add from {path.start} to {path.end}: {path.through}")
        found += [
            f"{net.loads:,} loads on {net.name}, a shift-register LUT" for net in self.heavy_shift_registers
        ]
        return found


def measure(netlist: Netlist, group_of: Callable[[str], str] = lambda cell: "all") -> Synthesis:
    """`group_of` gives the key in `networks` for a cell's name."""
    deepest = next(timing.deepest_paths(netlist, timing.logic_step))
    heaviest = next(timing.heaviest_nets(netlist))
    shifted = timing.heaviest_nets(netlist, "shift_register")
    return Synthesis(
        **vars(netlist.size()),
        logic_levels=deepest.levels,
        fan_out=heaviest.loads,
        deepest_path=deepest,
        multiply_path=next(timing.deepest_paths(netlist, timing.multiply_step)),
        heaviest_net=heaviest,
        heavy_shift_registers=list(takewhile(lambda net: net.loads > HEAVY_LOADS[0], shifted)),
        networks=netlist.sizes(group_of),
    )


def by_instance(groups: Mapping[str, str], others: str) -> Callable[[str], str]:
    """Groups cells by the instance that holds them, given as its path from the top."""
    holder = re.compile(rf"(?<![\w.])({'|'.join(map(re.escape, groups))})\.")
    return lambda cell: groups[match[1]] if groups and (match := holder.search(cell)) else others


def map_core(design: Design, core: str, log: Path | None = None) -> Netlist:
    """The core in its shell. Every path from the bare core's ports is part of one here."""
    instances = [f"core.{name}" for name in design.cores[core].operators]
    rtl = Rtl(shell_sources(design, core), shell_top(design, core), design.board.family, instances)
    return map_to_cells(rtl, log)


def _map_selftest(design: Design, log: Path) -> Netlist:
    """With the shells as black boxes. Its table holds random frames, since its size follows from shapes."""
    rng = np.random.default_rng(0)
    frames = {
        payload: port.from_bytes(
            np.frombuffer(rng.bytes(_RANDOM_FRAMES * port.beats * port.beat_bytes), np.uint8)
        )
        for payload, port in design.ports.items()
    }
    shells = dict.fromkeys(source for core in design.cores for source in shell_sources(design, core))
    boxes = " ".join(f"--blackboxed-module {shell_top(design, core)}" for core in design.cores)
    with tempfile.TemporaryDirectory(prefix="fpnet-selftest-") as name:
        selftest = write_selftest(design, frames, Path(name))
        sources = [*shells, *(Path(name, source) for source in selftest.sources)]
        return map_to_cells(Rtl.on_pins(sources, design.board.family, boxes), log)


def synthesise(design: Design, logs: Path) -> dict[str, Synthesis]:
    """For each core in its shell, and for the self-test that holds both: sizes, worst paths and nets."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        cores = {core: pool.submit(map_core, design, core, logs / f"{core}.log") for core in design.cores}
        selftest = None if obstacle(design) else pool.submit(_map_selftest, design, logs / "selftest.log")
        results = {}
        for core, netlist in cores.items():
            roles = {f"core.{name}": each.role for name, each in design.cores[core].operators.items()}
            results[core] = measure(netlist.result(), by_instance(roles, "shell"))
    if selftest:
        whole = selftest.result()
        for core, netlist in cores.items():
            whole = whole.filled(shell_top(design, core), netlist.result())
        results["selftest"] = measure(
            whole, by_instance({f"selftest.{core}": core for core in cores}, "selftest")
        )
    return results


def violations(results: Mapping[str, Synthesis], design: Design) -> list[str]:
    target, found = design.board, []
    for name, result in results.items():
        subject = f"The {_TITLES[name]}"
        found += [
            f"{subject} needs {used:,g} {kind.upper()}, but a design may use {most:,} on the {target.name}."
            for kind, most in target.budget.items()
            if (used := getattr(result, kind)) > most
        ]
        if not LIBRARIES[target.family].routable:
            found += [f"{subject} has {fault}." for fault in result.faults()]
    return found
