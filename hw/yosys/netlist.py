"""Reads a flat UltraScale+ netlist in BLIF, and measures its size and logic depth."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil
from pathlib import Path

_LUTS = {"INV": 1, "SRL16E": 1, "SRLC32E": 1, **{f"LUT{inputs}": 1 for inputs in range(1, 7)}}
_RAM_LUTS = {"RAM32M16": 8, "RAM64M8": 8, "RAM32M": 4, "RAM64M": 4, "RAM32X16DR8": 8, "RAM64X8SW": 8}
_RAM_LUTS |= {
    f"RAM{words}X1{kind}": max(1, words // 64) * ports
    for words in (32, 64, 128, 256, 512)
    for kind, ports in (("S", 1), ("D", 2))
}
_SIZES: dict[str, tuple[str, float]] = {
    **{cell: ("lut", count) for cell, count in (_LUTS | _RAM_LUTS).items()},
    **dict.fromkeys(("FDRE", "FDSE"), ("ff", 1)),
    **dict.fromkeys(("CARRY4", "MUXF7", "MUXF8"), ("lut", 0)),
    "DSP48E2": ("dsp", 1),
    "RAMB18E2": ("bram36", 0.5),
    "RAMB36E2": ("bram36", 1),
}
KINDS = ("lut", "ff", "dsp", "bram36")
_OUTPUTS = {"CARRY4": ("O", "CO"), "DSP48E2": ("P", "PCOUT")}
_REGISTERS = ("FD", "SRL", "RAMB")


@dataclass(frozen=True, slots=True)
class Cell:
    kind: str
    name: str
    pins: list[tuple[str, str]]  # port without its bit index, and net


@dataclass(frozen=True)
class LogicPath:
    levels: int
    start: str
    end: str


def read_blif(path: Path) -> list[Cell]:
    """As Yosys writes it with `-cname -noalias`."""
    cells = []
    with path.open() as lines:
        for line in lines:
            if line.startswith(".subckt"):
                _, kind, *pins = line.split()
                pairs = [
                    (port.partition("[")[0], net) for port, _, net in (pin.partition("=") for pin in pins)
                ]
                cells.append(Cell(kind, next(lines).split()[1], pairs))
    return cells


def sizes(cells: list[Cell], group_of: Callable[[str], str]) -> dict[str, dict[str, float]]:
    """LUTs, flip-flops, DSPs and BRAM, by the group that each cell's name gives."""
    groups: dict[str, dict[str, float]] = defaultdict(lambda: dict.fromkeys(KINDS, 0))
    for (group, cell), count in Counter((group_of(cell.name), cell.kind) for cell in cells).items():
        kind, size = _SIZES[cell]
        groups[group][kind] += size * count
    return dict(sorted(groups.items()))


def _is_output(cell: Cell, port: str) -> bool:
    if cell.kind.startswith("RAM"):
        return port.startswith("DO") or port in ("O", "SPO", "DPO")
    return port in _OUTPUTS.get(cell.kind, ("O", "Q", "Q31"))


def _through(cell: Cell) -> Iterator[tuple[str, str]]:
    """The inputs that reach the cell's outputs within a cycle."""
    for port, net in cell.pins:
        if cell.kind in _RAM_LUTS:
            if port.startswith(("A", "DPRA")):
                yield port, net
        elif not cell.kind.startswith(_REGISTERS) and not _is_output(cell, port):
            yield port, net


def lut_levels(cell: Cell, port: str, before: float) -> float:
    """A LUT is a level, and so is every 16 bits, or part of that, of a carry chain."""
    if cell.kind == "CARRY4":
        return (before if port == "CI" else ceil(before)) + 4 / 16
    return ceil(before) + (cell.kind != "DSP48E2")


def multiply_levels(cell: Cell, port: str, before: float) -> float:
    """Six levels here are a multiply of two registers and one add: a LUT, a carry chain and inverters."""
    if cell.kind == "DSP48E2":
        return before + (7 if before else 5)
    return before + (cell.kind not in ("CARRY4", "INV") or not before)


def deepest_path(cells: list[Cell], step: Callable[[Cell, str, float], float]) -> LogicPath:
    """The deepest path between registers or ports. `step` gives a cell's depth from that at an input."""
    logic = [cell for cell in cells if not cell.kind.startswith(_REGISTERS)]
    drivers = {net: cell for cell in logic for port, net in cell.pins if _is_output(cell, port)}
    known: dict[str, tuple[float, str]] = {}  # by cell: its depth, and the net that the path starts at

    def arrival(net: str) -> tuple[float, str]:
        if not (cell := drivers.get(net)):
            return 0, net
        if cell.name not in known:
            inputs = ((port, *arrival(source)) for port, source in _through(cell))
            known[cell.name] = max((step(cell, port, depth), start) for port, depth, start in inputs)
        return known[cell.name]

    depth = max(arrival(net)[0] for net in drivers)
    deepest = {net for net in drivers if arrival(net)[0] == depth}
    ends = [
        (output, net)
        for cell in cells
        for port, net in cell.pins
        if net in deepest and not _is_output(cell, port)
        for port, output in cell.pins
        if _is_output(cell, port)
    ]
    # Of equally deep paths, one whose ends have names from the RTL. A net that nothing reads may be a port.
    named = [(arrival(net)[1], end) for end, net in (*ends, *((net, net) for net in sorted(deepest)))]
    return LogicPath(ceil(depth), *min(named, key=lambda names: "".join(names).count("$")))
