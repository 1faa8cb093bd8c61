"""A run's bitstreams: building them, and putting them on a board."""

import shlex
from pathlib import Path

from fpnet.base.errors import FpnetError
from fpnet.base.progress import say
from fpnet.flow.run import staleness
from fpnet.flow.run.folder import SETTINGS, Run
from fpnet.flow.run.report import write_report
from fpnet.hw.build import products
from fpnet.hw.build import run as tools
from fpnet.hw.design import Design
from fpnet.hw.selftest import host


def build_stage(run: Run) -> str:
    """Each family's tools have a build folder of their own."""
    return "ecp5" if run.settings.board().family == "ecp5" else "vivado"


def build_folder(run: Run) -> Path:
    """The run's build folder, which must be of the model and RTL that it has now."""
    stage = build_stage(run)
    if stage not in staleness.current(run):
        raise FpnetError(f"{run.path}: no bitstreams of its model. Build them with `fpnet bitstream`.")
    return run.path / stage


def build_bitstreams(run: Run, vivado: str | None) -> None:
    """The tools run inside the build folder, which may also have been built elsewhere and copied back."""
    folder = build_folder(run)
    try:
        if origin := _with_same_logic(run):
            _say_what_serves(origin, run)
        else:
            tools.build(folder, vivado)
    finally:
        write_report(run.path)


def program(folder: Path | str, vivado: str | None = None) -> None:
    """Load the run's self-test design into a board, over JTAG."""
    run = Run.open(folder)
    tools.program(build_folder(_with_same_logic(run) or run), vivado)


def ask_board(folder: Path | str, port: str, load: bool = False) -> host.Status:
    """A board's verdict, digests and measured latency. With `load`, it gets the run's weights first."""
    with host.open_board(build_folder(Run.open(folder)), port) as board:
        if load:
            board.load_weights()
        return board.status()


def _with_same_logic(run: Run) -> Run | None:
    """The run that this one was adapted from, if loading other weights is all that tells them apart."""
    path = run.settings.origin
    if not (run.settings.loadable and path and Path(path, SETTINGS).is_file()):
        return None
    origin = Run.open(path)
    if "rtl" not in staleness.current(origin) or origin.altered("rtl") or run.altered("rtl"):
        return None
    ours, theirs = (Design.load(each.path / "rtl") for each in (run, origin))
    return origin if _logic(ours) == _logic(theirs) else None


def _logic(design: Design) -> tuple[object, ...]:
    return design.board, design.clock_mhz, [core.architecture for core in design.cores.values()]


def _say_what_serves(origin: Run, run: Run) -> None:
    built, folder = origin.path / build_stage(run), build_folder(run)
    lines = [f"No new bitstream is needed: the logic is that of {origin.path}."]
    if designs := products.read(built).designs:
        lines.append(f"These serve: {', '.join(str(product.file) for product in designs.values())}")
    else:
        lines.append(
            f"Its bitstreams serve. None is there yet: `fpnet bitstream {shlex.quote(str(origin.path))}`."
        )
    for name, core in Design.load(run.path / "rtl").cores.items():
        new, old = folder / core.weights_file, origin.path / "rtl" / core.weights_file
        same = new.read_bytes() == old.read_bytes()
        lines.append(f"The {name.upper()} needs nothing." if same else f"Load {new} into the {name.upper()}.")
    say("\n".join(lines))
