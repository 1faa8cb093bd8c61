"""Applies the timing rule to one module, or to one core of a compiled design, and lists its worst parts.

python -m fpnet.hw.yosys fpnet_fifo fpnet_pkg.sv fpnet_counter.sv fpnet_fifo.sv -G WIDTH=200
python -m fpnet.hw.yosys sta RUN/rtl
"""

import argparse
import sys
from itertools import islice
from pathlib import Path

from fpnet.base.errors import FpnetError
from fpnet.hw.design import CORES, Design
from fpnet.hw.yosys import synth, timing
from fpnet.hw.yosys.cells import LIBRARIES
from fpnet.hw.yosys.mapping import Rtl, map_to_cells
from fpnet.hw.yosys.netlist import Netlist


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m fpnet.hw.yosys", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("top", help="a module, or sta or ap")
    parser.add_argument("sources", nargs="+", type=Path, help="the module's files, or the design's folder")
    parser.add_argument("-G", dest="parameters", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--family", choices=LIBRARIES, default="ultrascale+", help="for a module")
    parser.add_argument("--worst", type=int, default=10, help="how many paths and nets to list")
    return parser.parse_args()


def _mapped(arguments: argparse.Namespace) -> tuple[Netlist, dict[str, str]]:
    """The netlist, and the instances whose sizes to list."""
    if arguments.top in CORES:
        design = Design.load(arguments.sources[0])
        operators = design.cores[arguments.top].operators
        return synth.map_core(design, arguments.top), {f"core.{name}": name for name in operators}
    options = " ".join(f"-G {parameter}" for parameter in arguments.parameters)
    return map_to_cells(Rtl(arguments.sources, arguments.top, arguments.family, read_options=options)), {}


def main() -> None:
    arguments = _arguments()
    try:
        netlist, instances = _mapped(arguments)
    except (FpnetError, OSError) as error:
        sys.exit(str(error))
    result = synth.measure(netlist, synth.by_instance(instances, "shell"))
    print(f"{'LUT':>8}{'FF':>8}{'DSP':>6}{'BRAM36':>8}")
    for name, size in ((result.networks if instances else {}) | {"in all": result}).items():
        print(f"{size.lut:8,}{size.ff:8,}{size.dsp:6,}{size.bram36:8g}  {name}")
    print("\n  Levels")
    for path in islice(timing.deepest_paths(netlist, timing.logic_step), arguments.worst):
        print(f"{path.levels:8}  {path.start} -> {path.end}: {path.through}")
    print("\n   Loads")
    for net in islice(timing.heaviest_nets(netlist), arguments.worst):
        print(f"{net.loads:8,}  {net.name}")
    if faults := result.faults():
        sys.exit("\n  ".join(["\nIt breaks the timing rule:", *faults]))


if __name__ == "__main__":
    main()
