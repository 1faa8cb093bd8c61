"""The rule that stands in for timing closure, where no tool can place and route.

Between two registers or ports lie at most six levels, or one multiply with its add. A LUT is a level, and so
is each 16 bits of a carry chain. A net with more than 64 loads is one more, and with more than 512 two. No
such net may come from a shift-register LUT, whose output is slow.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from math import ceil

from fpnet.hw.yosys.cells import CellType
from fpnet.hw.yosys.netlist import Cell, Netlist

MOST_LEVELS = 6
HEAVY_LOADS = (64, 512)
_CHAIN_BITS_A_LEVEL = 16
_MULTIPLY_LEVELS = MOST_LEVELS - 1  # which leaves one for the add

Step = Callable[[CellType, str, float], float]
"""The depth at a cell's outputs, from the depth at one of its input ports."""


@dataclass(frozen=True)
class LogicPath:
    levels: int
    start: str
    end: str
    through: str  # its cells and heavy nets, in order


@dataclass(frozen=True)
class Net:
    name: str
    loads: int


@dataclass(frozen=True, slots=True)
class _Arrival:
    depth: float
    net: str
    before: _Arrival | None = None  # at the input of the cell that drives `net`


def logic_step(cell: CellType, port: str, depth: float) -> float:
    """Counts the levels of LUTs and carry chains."""
    if cell.job == "carry":
        along_chain = port == cell.carry_in
        return (depth if along_chain else ceil(depth)) + cell.chain_bits / _CHAIN_BITS_A_LEVEL
    return ceil(depth) + (cell.job != "multiplier")


def multiply_step(cell: CellType, port: str, depth: float) -> float:
    """Counts so that only a multiply straight from registers, and one add, stay within the most levels.

    Yosys leaves the add outside the DSP, as a LUT with inverters and a carry chain. Vivado takes it in.
    """
    if cell.job == "multiplier":
        return MOST_LEVELS + depth if depth else _MULTIPLY_LEVELS  # anything ahead of it is too much
    return depth + (cell.job not in ("carry", "inverter"))


def deepest_paths(netlist: Netlist, step: Step) -> Iterator[LogicPath]:
    """The deepest path into each register or port, deepest first. Of a bus, only one bit is given."""
    arrivals: dict[str, _Arrival] = {}
    behind: dict[str, tuple[float, _Arrival | None]] = {}  # by cell: its depth, and the input that sets it

    def arrival(net: str) -> _Arrival:
        if net not in arrivals:
            depth, before = through(netlist.drivers[net]) if net in netlist.drivers else (0, None)
            if extra := sum(netlist.loads[net] > most for most in HEAVY_LOADS):
                depth = ceil(depth) + extra
            arrivals[net] = _Arrival(depth, net, before)
        return arrivals[net]

    def through(cell: Cell) -> tuple[float, _Arrival | None]:
        if cell.name not in behind:
            cell_type = netlist.type_of(cell)
            inputs = [(port, arrival(net)) for port, net in netlist.inputs(cell) if _passes(cell_type, port)]
            ways = [(step(cell_type, port, at.depth), at) for port, at in inputs]
            behind[cell.name] = max(ways, key=lambda way: way[0], default=(0, None))
        return behind[cell.name]

    ends = [(arrival(net), name) for net, name in _ends(netlist)]
    # Of equally deep paths, those whose ends have names from the RTL come first.
    ends.sort(key=lambda end: (-ceil(end[0].depth), end[1].count("$"), -end[0].depth))
    buses = set()
    for last, name in ends:
        if (bus := _bus(name)) not in buses:
            buses.add(bus)
            yield _traced(netlist, last, name)


def heaviest_nets(netlist: Netlist, job: str | None = None) -> Iterator[Net]:
    """Most loads first, and of a bus only one bit. With `job`, only the nets that such cells drive."""
    buses = set()
    for net, loads in netlist.loads.most_common():
        driver = netlist.drivers.get(net)
        if _bus(net) not in buses and (not job or (driver and netlist.type_of(driver).job == job)):
            buses.add(_bus(net))
            yield Net(net, loads)


def _bus(net: str) -> str:
    """A name that all bits of a bus share. Yosys's own names, which hold a $, count up from bit to bit."""
    return re.sub(r"\d+", "", net) if "$" in net else re.sub(r"\[\d+\]", "", net)


def _passes(cell: CellType, port: str) -> bool:
    """Whether the input reaches the cell's outputs within a cycle."""
    if cell.job == "lut_ram":
        return port.startswith(cell.reads)
    return cell.job not in ("register", "shift_register", "clock")


def _ends(netlist: Netlist) -> Iterator[tuple[str, str]]:
    """Each net at which a path ends, with the name of the register or port that it feeds."""
    names = {cell.name: net for net, cell in netlist.drivers.items()}
    for cell in netlist.cells:
        cell_type = netlist.type_of(cell)
        for port, net in netlist.inputs(cell):
            if not _passes(cell_type, port):
                yield net, names.get(cell.name, cell.name)
    yield from ((net, port) for port, net in netlist.outputs.items())


def _traced(netlist: Netlist, last: _Arrival, end: str) -> LogicPath:
    steps, at = [], last
    while True:
        if netlist.loads[at.net] > HEAVY_LOADS[0]:
            steps.append(f"{netlist.loads[at.net]:,} loads")
        if not at.before:
            break
        steps.append(netlist.drivers[at.net].kind)
        at = at.before
    runs = [(step, len(list(run))) for step, run in groupby(reversed(steps))]
    through = ", ".join(f"{count} x {step}" if count > 1 else step for step, count in runs)
    return LogicPath(ceil(last.depth), at.net, end, through)
