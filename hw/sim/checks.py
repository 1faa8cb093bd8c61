"""Builds a core's simulator with handshake assertions bound to its streams."""

import tempfile
from pathlib import Path

from fpnet.base.templates import render
from fpnet.hw.design import PORTS, Core, Design
from fpnet.hw.shell import shell_sources, shell_top
from fpnet.hw.sim import simulator

_HERE = Path(__file__).parents[1]


def checked_simulator(design: Design, core: Core, cache: Path, in_shell: bool = False) -> simulator.Simulator:
    """`cache` keeps what has been built."""
    shell = shell_top(core) if in_shell else None
    sources = shell_sources(design, core) if shell else design.source_paths(core)
    text = render(
        _HERE / "templates/checks.sv.j2",
        core=core,
        streams=design.streams(core),
        ports=PORTS[core],
        shell=shell,
    )
    with tempfile.TemporaryDirectory() as folder:
        (binds := Path(folder, "fpnet_checks.sv")).write_text(text)
        checks = [_HERE / "rtl/fpnet_stream_check.sv", binds]
        return simulator.build([*sources, *checks], shell or f"fpnet_{core}", cache)
