"""Runs Yosys: from SystemVerilog files to a flat netlist of a family's cells."""

import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fpnet.base.errors import FpnetError
from fpnet.hw import tools
from fpnet.hw.yosys.cells import LIBRARIES
from fpnet.hw.yosys.netlist import Netlist

# Modules by the ends of their names, since the prefix is the user's. A design holds hundreds of equal copies
# of these. Each kind is mapped once, which takes seconds, not hours.
_REPEATED = ("_chain", "_sum", "_requant")
# Mapped on its own, a table is one LUT a bit. With its neighbours, ABC buries it in shared logic.
_TABLES = ("_rom", "_table")
_MODULE = re.compile(r"^module (\S+)\n(.*?)^end$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Rtl:
    """A module to map. Its tables and its wrapper lie beside its sources."""

    sources: Sequence[Path]
    top: str
    family: str = "ultrascale+"
    instances: Sequence[str] = ()  # each is mapped on its own, so that its cells keep its name
    has_primitives: bool = False  # whether it instantiates the family's cells, without parameters
    wrapper: Path | None = None  # a plain module around it, named as its file, whose cells may have them
    read_options: str = ""  # for read_slang
    map_options: str = ""  # for the family's synthesis command

    @staticmethod
    def on_pins(sources: Sequence[Path], family: str, read_options: str = "") -> Rtl:
        """The last file holds the clock cells, and wraps the module of the file before it."""
        *inner, wrapper = sources
        return Rtl(inner, inner[-1].stem, family, wrapper=wrapper, read_options=read_options)


def map_to_cells(rtl: Rtl, log: Path | None = None) -> Netlist:
    with mapped(rtl, "write_blif -cname", log) as blif:
        return Netlist.read(blif, rtl.family)


@contextmanager
def mapped(rtl: Rtl, write: str, log: Path | None = None) -> Iterator[Path]:
    """Yield the file that Yosys's command `write` makes of the flat netlist."""
    library, top = LIBRARIES[rtl.family], rtl.wrapper.stem if rtl.wrapper else rtl.top
    with tempfile.TemporaryDirectory(prefix="fpnet-yosys-") as name:
        work = Path(name)
        # Yosys's commands cannot quote every path, and the RTL opens its tables by bare name.
        beside = [file for folder in {source.parent for source in rtl.sources} for file in folder.iterdir()]
        for link, file in {file.name: file for file in (*beside, *rtl.sources)}.items():
            (work / link).symlink_to(file.resolve())
        files = " ".join(source.name for source in rtl.sources)
        options = f"--best-effort-hierarchy --unroll-limit 1000000 {rtl.read_options}"
        _yosys(
            work,
            log,
            f"read_verilog -lib {library.primitives}" if rtl.has_primitives else "",
            f"read_slang {options} --top {rtl.top} {files}",
            f"hierarchy -top {rtl.top} -purge_lib",
            "write_rtlil .read.il",
        )
        (work / ".once.il").write_text(_without_copies((work / ".read.il").read_text()))
        apart = [f"*{ending}$*" for ending in (*_REPEATED, *_TABLES)] + [
            f"*$*.{name}" for name in rtl.instances
        ]
        _yosys(
            work,
            log,
            "read_rtlil .once.il",
            f"read_verilog -sv {rtl.wrapper.name}" if rtl.wrapper else "",
            f"setattr -mod -set keep_hierarchy 1 {' '.join(apart)}",
            'setattr -set rom_style "logic" a:rom_style=distributed',  # Yosys's word for a ROM in LUTs
            f"{library.command} -top {top} {rtl.map_options} -run :check",
            "blackbox =A:whitebox",
            "setattr -mod -unset keep_hierarchy",
            "flatten -noscopeinfo",
            f"hierarchy -top {top} -purge_lib",
            f"{write} .flat",
        )
        yield work / ".flat"


def _without_copies(rtlil: str) -> str:
    """Yosys's front end gives each instance a module of its own. Point equal ones at the first."""
    first: dict[str, str] = {}
    same = {
        name: first.setdefault(_renumbered(body), name)
        for name, body in _MODULE.findall(rtlil)
        if name.partition("$")[0].endswith(_REPEATED)
    }
    return re.sub(
        r"^(\s*cell )(\S+)", lambda cell: cell[1] + same.get(cell[2], cell[2]), rtlil, flags=re.MULTILINE
    )


def _renumbered(body: str) -> str:
    """Generated names count on from module to module. Start them afresh."""
    numbers: dict[str, int] = {}
    return re.sub(r"\$\d+", lambda name: f"${numbers.setdefault(name[0], len(numbers))}", body)


def _yosys(work: Path, log: Path | None, *commands: str) -> None:
    (work / ".script.ys").write_text("\n".join(commands))
    log = (log or work / ".log").resolve()
    command = [str(tools.find("yosys")), "-q", "-l", str(log), "-s", ".script.ys"]
    done = subprocess.run(command, cwd=work, capture_output=True, text=True)
    if done.returncode:  # the front end's findings are in the log alone
        errors = re.findall(r"^.*\berror: .*$", log.read_text(errors="replace"), re.MULTILINE)[:10]
        causes = "\n".join([*errors, done.stderr[-3000:]])
        raise FpnetError(f"Yosys ended with status {done.returncode}:\n{causes}")
