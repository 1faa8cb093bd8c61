"""Writes the build folder: all that the board's tools and the board itself need."""

import json
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path

from fpnet.base.errors import FpnetError
from fpnet.base.templates import render
from fpnet.hw import ship
from fpnet.hw.build import stamps
from fpnet.hw.build.plan import PLAN, SELFTEST, Bitstream, BuildPlan
from fpnet.hw.design import Design, Frames
from fpnet.hw.ecp5 import constraints
from fpnet.hw.emit import copy_source, write_source
from fpnet.hw.selftest.sources import SelfTest, obstacle, write_selftest
from fpnet.hw.shell import shell_sources, shell_top
from fpnet.hw.vivado import scripts

_HERE = Path(__file__).parent


def write(design: Design, golden: Frames, origin: Mapping[str, object], folder: Path) -> None:
    """Write into `folder`, over files of the same names. `design.folder` must hold the verified RTL."""
    ship.write_shipped(design, golden, origin, folder)
    _write_golden_bench(design, folder)
    selftest = None if obstacle(design) else write_selftest(design, golden, folder / SELFTEST)
    plan = _plan(design, selftest)
    plan.save(folder)
    settings = []
    if plan.tool == "vivado":
        settings = [scripts.write_scripts(design, plan, selftest, folder)]
    elif selftest and design.board.pins:
        constraints.write_constraints(design.board.pins, folder)

    readme = render(_HERE / "templates/README.md.j2", design=design, plan=plan)
    (folder / "README.md").write_text(design.prefixed(readme), encoding="utf-8")
    (folder / "LICENSE-FINN.txt").write_text(_finn_licence(), encoding="utf-8")
    # Users' text goes only into files that the scripts print and never evaluate.
    facts = {"model": design.digest, "target": design.target, **origin}
    lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in facts.items())
    _write_lines(folder / "origin.txt", lines)
    _list_verified(design, selftest, [PLAN, *settings], folder)


def _plan(design: Design, selftest: SelfTest | None) -> BuildPlan:
    shells = {
        name: Bitstream(
            shell_top(design, name),
            [f"rtl/{path.name}" for path in shell_sources(design, name)],
            [f"rtl/{memory}" for memory in core.memories],
            int(core.estimate["dsp"]),
            design.clock_mhz,
        )
        for name, core in design.cores.items()
    }
    bitstreams = {}
    if selftest:
        both = shells.values()
        sources = dict.fromkeys(source for shell in both for source in shell.sources)
        bitstreams[SELFTEST] = Bitstream(
            selftest.top,
            [*sources, *(f"{SELFTEST}/{source}" for source in selftest.sources)],
            [*(memory for shell in both for memory in shell.memories), f"{SELFTEST}/{selftest.table}"],
            sum(shell.dsp for shell in both),
            selftest.clock_mhz,
        )
    has_processor = design.board.board_part is not None
    return BuildPlan(design.board, bitstreams | (shells if has_processor else {}), obstacle(design))


def _list_verified(design: Design, selftest: SelfTest | None, settings: list[str], folder: Path) -> None:
    logic = [f"rtl/{path.name}" for core in design.cores for path in shell_sources(design, core)] + settings
    tables = [name for name in ship.model_files(design) if name != "manifest.json"]
    if selftest:
        logic += [f"{SELFTEST}/{source}" for source in selftest.sources]
        tables += [f"{SELFTEST}/{selftest.table}"]
    kinds = {"fixed": logic, "loadable": tables} if design.loadable else {"fixed": logic + tables}
    listed = {kind: stamps.checksums(folder, names) for kind, names in kinds.items()}
    stamps.Checksums(design.digest, listed).save(folder / stamps.VERIFIED)


def _write_golden_bench(design: Design, folder: Path) -> None:
    golden, prefix = folder / "golden", design.prefix
    frames = len((golden / "code.hex").read_text().split())
    bench = render(_HERE / "templates/golden_tb.sv.j2", design=design, frames=frames)
    names = [copy_source(golden, prefix, _HERE / f"rtl/fpnet_golden_{end}.sv") for end in ("source", "sink")]
    names.append(write_source(golden, prefix, "fpnet_golden_tb.sv", bench))
    cores = dict.fromkeys(source for core in design.cores.values() for source in core.sources)
    _write_lines(folder / "rtl/bench.f", [*cores, *(f"../golden/{name}" for name in names)])


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", errors="backslashreplace")


def _finn_licence() -> str:
    notice = metadata.distribution("finn-plus").read_text("licenses/LICENSE.txt")
    if notice is None:
        raise FpnetError("The installed finn-plus lacks its LICENSE.txt. Install it again.")
    return notice
