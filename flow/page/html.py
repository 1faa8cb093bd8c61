"""report.html: one page for a run, which needs no network, no script and no other file."""

import time
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fpnet.base.files import read_json, replacing
from fpnet.flow.deployed import Exported, HeldOut
from fpnet.flow.page import anomaly, bfm, hardware, plot, training, zones
from fpnet.flow.page.scored import scored
from fpnet.flow.page.status import Status, statuses
from fpnet.flow.page.verdict import verdict
from fpnet.flow.run.folder import PAGE, Run


def write_page(run: Run) -> Path:
    """Show the run as it stands. Nothing is built, and a stage that is not current gives no figure."""
    status = statuses(run)
    target = run.settings.board()
    html = (
        _environment()
        .get_template("page.html.j2")
        .render(
            name=run.path.resolve().name,
            written=time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime()),
            run=run,
            status=status,
            board=target,
            verdict=verdict(status, target),
            timelines=hardware.timelines(status["verify"].report),
            estimate=hardware.estimate(status["synth"].report, target),
            routed=hardware.routed(status["build"].report, target),
            sweeps=hardware.sweeps(status["sweep"].report, status["rtl"].report),
            edited=[path.name for path in run.altered("rtl")] if status["rtl"].record else [],
            tools={k: v for own in status.values() if own.record for k, v in own.record.tools.items()},
            **_model_figures(run, status),
        )
    )
    with replacing(run.path / PAGE) as draft:
        draft.write_text(html, encoding="utf-8", errors="replace")  # a folder's name need not be Unicode
    return run.path / PAGE


def _model_figures(run: Run, status: dict[str, Status]) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    if status["train"].record:
        figures["curves"] = training.curves(read_json(run.path / "train/curves.json"))
    if status["export"].record:
        model, held_out = Exported.read(run.path / "export"), HeldOut.read(run.path / "train")
        figures["examples"] = bfm.examples(run.path / "export", held_out, model.zones)
        if model.zones:
            frames = scored(run, held_out)
            figures["zones"] = zones.zones(model, held_out.zone, frames)
            figures["scores"] = anomaly.scores(frames, model.threshold)
            figures["roc"] = anomaly.roc(frames, model.threshold)
    return figures


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": plot.number,
        "percent": plot.percent,
        "fixed": lambda value, digits: f"{value:.{digits}f}",
        "basename": lambda path: Path(path).name,  # a colleague has no use for the rest
    }
    return environment
