"""The stage that finds each core's curve of area against latency, and plots it."""

from dataclasses import asdict
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from fpnet.flow.deployed import Exported
from fpnet.flow.run.folder import Outcome, Report, Run
from fpnet.hls_export.lowering import sweep_core
from fpnet.hls_export.request import Point
from fpnet.hw.stitch import requests


def make(run: Run, folder: Path) -> Outcome:
    exported, sizing = run.path / "export", run.settings.sizing()
    asked = requests(exported, Exported.read(exported).code_bits, run.settings.board(), sizing)
    curves = {core: sweep_core(exported / f"{core}.finn.onnx", request) for core, request in asked.items()}
    _plot(curves, sizing.clock_mhz, folder / "sweep.png")
    points = {core: [_reported(point) for point in curve] for core, curve in curves.items()}
    return Outcome({"sweep": {"clock_mhz": sizing.clock_mhz, **points}})


def _reported(point: Point) -> Report:
    size = point.resources
    return {"deadline": point.deadline or None, "cycles": point.cycles, **asdict(size), "area": size.area}


def _plot(curves: dict[str, list[Point]], mhz: float, path: Path) -> None:
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    for axes, (core, points) in zip(figure.subplots(1, len(curves)), curves.items(), strict=True):
        places = [(point.cycles / mhz, point.resources.area) for point in points]
        axes.loglog(*zip(*places, strict=True), "o-")
        for point, place in zip(points, places, strict=True):
            axes.annotate(point.deadline or "default", place, (5, 5), textcoords="offset points", size=8)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter(StrMethodFormatter("{x:,g}"))
            axis.set_minor_formatter(NullFormatter())
        axes.set(title=f"{core.upper()}, with the DEADLINE of each design", xlabel=f"us at {mhz:g} MHz")
        axes.set_ylabel("Estimated area: LUTs + 100 a DSP + 300 a BRAM36")
        axes.margins(0.12)
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=120)
