"""One function for each command; docs/commands.md describes them. Bad input raises `FpnetError`."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fpnet.base.errors import FpnetError
from fpnet.base.files import read_json, writing_into
from fpnet.flow.predictions import Predictions, check_output, predict
from fpnet.flow.run.build import build_bitstreams, check_model, update
from fpnet.flow.run.folder import PAGE, REPORT, Report, Run
from fpnet.flow.run.report import write_report
from fpnet.flow.settings import CAPTURES, Settings
from fpnet.wifi.captures import Capture, read_capture, write_bfms
from fpnet.wifi.describe import describe
from fpnet.wifi.selection import Selection

__all__ = ["FpnetError", "Predictions", "adapt", "build", "convert", "inspect", "predict", "report", "run"]

GOALS = {
    "train": ("train", "outside"),
    "export": ("export",),
    "compile": ("rtl",),
    "verify": ("verify",),
    "latency": ("verify", "shell"),
    "synth": ("synth",),
    "bitstream": ("verify", "shell", "vivado"),  # no bitstream of RTL that was not shown to be right
}
_MODEL_FILES = ("spec.json", "weights.npz", "zones.json")


def run(
    out: Path | str, until: str = "verify", vivado: str | None = None, again: bool = False, **settings: Any
) -> Report:
    """Make or update the run `out`, training included. `settings` are the fields of `Settings`."""
    _check_request(Path(out), until, settings)
    with Run.locked(out, create=True) as opened:
        return _reach(opened.changed(**settings), until, vivado, train=True, again=["train"] * again)


def build(
    folder: Path | str,
    goal: str,
    target: str | None = None,
    frames: int | None = None,
    vivado: str | None = None,
) -> Report:
    """Take the run's model, as it was trained, to one of `GOALS`. The goal `verify` always simulates."""
    _check_request(Path(folder), goal, {})
    with Run.locked(folder) as opened:
        return _reach(opened.changed(target=target, frames=frames), goal, vivado, train=False)


def report(folder: Path | str) -> Path:
    """Write the run's page, report.html. It builds nothing, and says so of what is missing or stale."""
    with Run.locked(folder) as opened:
        write_report(opened.path)
        return _write_page(opened)


def adapt(
    folder: Path | str,
    data: Path | str,
    out: Path | str,
    samples: int | None = None,
    freeze_encoder: bool = False,
    **settings: Any,
) -> Report:
    """Fine-tune the model of the run `folder` on `data`, and export it as the run `out`."""
    settings |= {"data": data, "samples": samples, "freeze_encoder": freeze_encoder}
    _check_request(Path(out), "export", settings)
    source = Run.open(folder)
    check_model(source)
    if Path(out).expanduser().resolve() == source.path.resolve():
        raise FpnetError(f"{out}: adapting writes a new run; give --out another folder")
    base = f"base-{source.digest('train')}"
    own = replace(source.settings, base=base, split=None, samples=None, outside=None).changed(**settings)
    with Run.locked(out, create=True) as opened:
        adapted = Run(opened.path, own)
        if not opened.record("train"):
            adapted.save()  # a folder with files but no settings would be refused as a run
        with writing_into(opened.path / base) as draft:
            for name in _MODEL_FILES:
                shutil.copyfile(source.path / "train" / name, draft / name)
        return _reach(adapted, "export", None, train=True)


def inspect(path: Path | str, **selection: Any) -> dict[str, Any]:
    """What a capture or a folder of them holds. `selection` takes the fields of `Selection`."""
    return describe(path, Selection(**selection))


def convert(capture: Path | str, out: Path | str | None = None, **selection: Any) -> Capture:
    """A capture's BFMs, which are also written to the .npz file `out`."""
    check_output(out, capture)
    found = read_capture(capture, Selection(**selection))
    if out:
        write_bfms(found, out)
    return found


def _check_request(out: Path, goal: str, settings: dict[str, Any]) -> None:
    """What is wrong whatever the run holds is refused before a folder is made for it."""
    if goal not in GOALS:
        raise FpnetError(f"--until is '{goal}'; choose from {', '.join(GOALS)}")
    given = Settings().changed(**settings)
    for key in CAPTURES:
        if (captures := getattr(given, key)) and out.expanduser().resolve().is_relative_to(captures):
            raise FpnetError(f"{out}: inside the folder of --{key}. Keep the run apart from the captures.")


def _reach(run: Run, goal: str, vivado: str | None, train: bool, again: Sequence[str] = ()) -> Report:
    if goal == "verify" and not train:
        again = ["verify"]
    elif goal == "compile" and run.altered("rtl"):
        again = [*again, "rtl"]
    update(run, GOALS[goal], train, again)
    if goal == "bitstream":
        build_bitstreams(run, vivado)
    if goal != "train" and not (run.path / PAGE).exists():
        _write_page(run)
    return read_json(run.path / REPORT)


def _write_page(run: Run) -> Path:
    from fpnet.flow.page.html import write_page  # a run that is current need not load it

    return write_page(run)
