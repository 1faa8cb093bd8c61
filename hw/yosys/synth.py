"""Yosys over the files that Vivado gets: resources, logic depth, and whether both keep to the rules."""

import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fpnet.base.errors import FpnetError
from fpnet.hw import tools
from fpnet.hw.boards import board
from fpnet.hw.design import CORES, Core, Design
from fpnet.hw.shell import shell_sources, shell_top
from fpnet.hw.yosys import netlist

MOST_LEVELS = 6

# A design holds hundreds of equal copies of these. Each kind is mapped once, which takes minutes, not hours.
_REPEATED = ("fpnet_chain", "fpnet_sum", "fpnet_requant")
_MODULE = re.compile(r"^module (\S+)\n(.*?)^end$", re.MULTILINE | re.DOTALL)


def synthesise(design: Design, logs: Path) -> dict[str, Any]:
    """For each core in its shell: its totals, those of each network, and its deepest paths."""
    with ThreadPoolExecutor() as pool:
        return dict(zip(CORES, pool.map(lambda core: _measure(design, core, logs), CORES), strict=True))


def violations(resources: dict[str, Any], target: str) -> list[str]:
    found = []
    for core in CORES:
        own, name = resources[core], core.upper()
        found += [
            f"The {name} needs {own[kind]:,g} {kind.upper()}, but a design may use {most:,} on the {target}."
            for kind, most in board(target).budget.items()
            if own[kind] > most
        ]
        for key, fault in (
            ("deepest_path", "{levels} logic levels"),
            ("multiply_path", "more than a multiply and an add"),
        ):
            if own[key]["levels"] > MOST_LEVELS:
                found.append(f"The {name} has {fault} from {{start}} to {{end}}.".format(**own[key]))
    return found


def _measure(design: Design, core: Core, logs: Path) -> dict[str, Any]:
    operators = list(design.operators[core])
    cells = map_to_cells(shell_sources(design, core), shell_top(core), operators, logs / f"{core}.log")
    owner = re.compile(rf"\bcore\.({'|'.join(operators)})\.")

    def network(cell: str) -> str:
        """An operator's name starts with its network's, unless it only carries values between networks."""
        if not (match := owner.search(cell)):
            return "shell"
        return "streams" if match[1] in ("bfm_fork", "code_fork", "result") else match[1].partition("_")[0]

    networks = netlist.sizes(cells, network)
    deepest = netlist.deepest_path(cells, netlist.lut_levels)
    return {
        **{kind: sum(sizes[kind] for sizes in networks.values()) for kind in netlist.KINDS},
        "logic_levels": deepest.levels,
        "deepest_path": asdict(deepest),
        "multiply_path": asdict(netlist.deepest_path(cells, netlist.multiply_levels)),
        "networks": networks,
    }


def map_to_cells(
    sources: Sequence[Path], top: str, instances: Sequence[str], log: Path, options: str = ""
) -> list[netlist.Cell]:
    """Map `top`, whose files lie in one folder. The cells of `instances` keep those names as a prefix."""
    with _mapped(sources, top, instances, log, options, "write_blif -cname -noalias") as blif:
        return netlist.read_blif(blif)


def simulation_netlist(sources: Sequence[Path], top: str, log: Path) -> str:
    """`top` as Verilog of Xilinx cells. Yosys has no model of DSP48E2 or block RAM, so this maps without."""
    with _mapped(
        sources, top, (), log, "-nodsp -nobram", "splitnets; opt_clean -purge; write_verilog -noattr"
    ) as verilog:
        return verilog.read_text()


@contextmanager
def _mapped(
    sources: Sequence[Path], top: str, instances: Sequence[str], log: Path, options: str, write: str
) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="fpnet-yosys-") as name:
        work = Path(name)
        for file in sources[0].parent.iterdir():
            (work / file.name).symlink_to(file.resolve())
        files = " ".join(source.name for source in sources)
        _yosys(
            work,
            log,
            f"read_slang --best-effort-hierarchy --unroll-limit 1000000 --top {top} {files}",
            "write_rtlil read.il",
        )
        (work / "once.il").write_text(_without_copies((work / "read.il").read_text()))
        # Mapped on its own, a table is one LUT a bit. With its neighbours, ABC buries it in shared logic.
        modules = [f"{module}$*" for module in (*_REPEATED, "fpnet_rom")]
        kept = " ".join([*modules, *(f"*$*.core.{name}" for name in instances)])
        _yosys(
            work,
            log,
            "read_rtlil once.il",
            f"setattr -mod -set keep_hierarchy 1 {kept}",
            'setattr -set rom_style "logic" a:rom_style=distributed',  # Yosys's word for a ROM in LUTs
            f"synth_xilinx -family xcup -top {top} -flatten -noiopad -noclkbuf -nowidelut {options}",
            "setattr -mod -unset keep_hierarchy",
            "flatten -noscopeinfo",
            f"{write} flat",
        )
        yield work / "flat"


def _without_copies(rtlil: str) -> str:
    """Yosys's front end gives each instance a module of its own. Point equal ones at the first."""
    first: dict[str, str] = {}
    same = {
        name: first.setdefault(_renumbered(body), name)
        for name, body in _MODULE.findall(rtlil)
        if name[1:].partition("$")[0] in _REPEATED
    }
    return re.sub(
        r"^(\s*cell )(\S+)", lambda cell: cell[1] + same.get(cell[2], cell[2]), rtlil, flags=re.MULTILINE
    )


def _renumbered(body: str) -> str:
    """Generated names count on from module to module. Start them afresh."""
    numbers: dict[str, int] = {}
    return re.sub(r"\$\d+", lambda name: f"${numbers.setdefault(name[0], len(numbers))}", body)


def _yosys(work: Path, log: Path, *commands: str) -> None:
    (work / "script.ys").write_text("\n".join(commands))
    command = [str(tools.find("yosys")), "-q", "-l", str(log.resolve()), "script.ys"]
    done = subprocess.run(command, cwd=work, capture_output=True, text=True)
    if done.returncode:
        raise FpnetError(f"Yosys ended with status {done.returncode}:\n{(done.stdout + done.stderr)[-3000:]}")
