"""Builds the simulators: a core in the stream bench or in its shell, with assertions on every handshake."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from fpnet.hw.design import Design
from fpnet.hw.emit import fill
from fpnet.hw.shell import shell_sources, shell_top
from fpnet.hw.sim import simulator

_RTL = Path(__file__).parent / "rtl"
_BENCH_MODULES = [_RTL / f"fpnet_bench_{name}.sv" for name in ("pauses", "source", "sink")]


def checked_simulator(design: Design, core: str, cache: Path, in_shell: bool = False) -> simulator.Simulator:
    """`cache` keeps what has been built."""
    own, shell = design.cores[core], shell_top(design, core) if in_shell else None
    with tempfile.TemporaryDirectory() as folder:
        (binds := Path(folder, "fpnet_checks.sv")).write_text(fill("checks.sv", core=own, shell=shell))
        checks = [_RTL / "fpnet_stream_check.sv", binds]
        if shell:
            return simulator.build([*shell_sources(design, core), *checks], shell, cache)
        sources, widths = design.paths(own.sources), {port.name: port.bits for port in own.ports}
        return stream_simulator([*sources, *checks], own.module, widths, cache, design.loadable)


def stream_simulator(
    sources: Sequence[Path], module: str, widths: Mapping[str, int], cache: Path, loadable: bool = False
) -> simulator.Simulator:
    """For `stream_bench`. `module` has clk, rst and the streams of `widths`, in bits, its input first."""
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder, "fpnet_bench.sv")
        top.write_text(fill("bench.sv", module=module, widths=widths, loadable=loadable))
        return simulator.build([*sources, *_BENCH_MODULES, top], top.stem, cache, visible=[module])
