"""A flat netlist, read from BLIF: its cells, their size, and the loads on each net."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fpnet.base.errors import FpnetError
from fpnet.hw.yosys.cells import LIBRARIES, RESOURCES, CellType

_CONSTANTS = ("$false", "$true", "$undef")


@dataclass(frozen=True, slots=True)
class Cell:
    kind: str
    name: str
    pins: list[tuple[str, str]]  # the port, with its bit's index if it is a bus, and the net


@dataclass(frozen=True)
class Size:
    lut: int
    ff: int
    dsp: int
    bram36: float


@dataclass(frozen=True)
class Netlist:
    family: str
    cells: list[Cell]
    outputs: dict[str, str]  # the net that each bit of an output port carries

    @staticmethod
    def read(blif: Path, family: str) -> Netlist:
        """As Yosys writes it with `-cname`."""
        cells, ports, copied_from = [], [], {}
        with blif.open() as lines:
            for line in lines:
                match line.split():
                    case [".subckt", kind, *connections]:
                        pins = [pin.partition("=")[::2] for pin in connections]
                        cells.append(Cell(kind, next(lines).split()[1], pins))
                    case [".outputs", *names]:
                        ports = names
                    case [".names", original, copy]:  # a net has a new name in each module that it enters
                        copied_from[copy] = original
        return Netlist(family, cells, {port: port for port in ports})._joined(copied_from)

    def _joined(self, copied_from: dict[str, str]) -> Netlist:
        """With each net under the name that it has at its driver."""

        def original(net: str) -> str:
            while net in copied_from:
                net = copied_from[net]
            return net

        cells = [Cell(c.kind, c.name, [(pin, original(net)) for pin, net in c.pins]) for c in self.cells]
        return Netlist(self.family, cells, {port: original(net) for port, net in self.outputs.items()})

    def type_of(self, cell: Cell) -> CellType:
        try:
            return LIBRARIES[self.family].cells[cell.kind]
        except KeyError:
            raise FpnetError(
                f"Yosys made {cell.name} a {cell.kind}, whose size fpnet does not know."
            ) from None

    def inputs(self, cell: Cell) -> Iterator[tuple[str, str]]:
        """The ports, without their bits' indices, and their nets. Clocks and constants are left out."""
        cell_type = self.type_of(cell)
        for pin, net in cell.pins:
            port = pin.partition("[")[0]
            if port not in cell_type.outputs and port not in cell_type.clocks and net not in _CONSTANTS:
                yield port, net

    @cached_property
    def drivers(self) -> dict[str, Cell]:
        return {
            net: cell
            for cell in self.cells
            for pin, net in cell.pins
            if pin.partition("[")[0] in self.type_of(cell).outputs
        }

    @cached_property
    def loads(self) -> Counter[str]:
        """By net: the ports that read it. A sign bit that fills the top of an operand is one load there."""
        return Counter(net for cell in self.cells for _, net in set(self.inputs(cell)))

    def size(self, cells: Iterable[Cell] | None = None) -> Size:
        used = dict.fromkeys(RESOURCES, 0.0)
        for cell_type in map(self.type_of, self.cells if cells is None else cells):
            used[cell_type.resource] += cell_type.size
        return Size(int(used["lut"]), int(used["ff"]), int(used["dsp"]), used["bram36"])

    def sizes(self, group_of: Callable[[str], str]) -> dict[str, Size]:
        """By the group that each cell's name gives."""
        groups = defaultdict(list)
        for cell in self.cells:
            groups[group_of(cell.name)].append(cell)
        return {group: self.size(groups[group]) for group in sorted(groups)}

    def filled(self, module: str, inside: Netlist) -> Netlist:
        """With the cells of `inside` in place of the one instance of `module`, a black box."""
        (box,) = (cell for cell in self.cells if cell.kind == module)
        outside = dict(box.pins)

        def outer_name(net: str) -> str:
            return net if net in _CONSTANTS else outside.get(net, f"{box.name}.{net}")

        cells = [cell for cell in self.cells if cell is not box] + [
            Cell(cell.kind, f"{box.name}.{cell.name}", [(pin, outer_name(net)) for pin, net in cell.pins])
            for cell in inside.cells
        ]
        copies = {outer_name(port): outer_name(net) for port, net in inside.outputs.items() if port != net}
        return Netlist(self.family, cells, self.outputs)._joined(copies)
