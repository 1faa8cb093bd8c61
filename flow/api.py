"""One function for each command; docs/python.md describes them. Bad input raises `FpnetError`.

A keyword that is None leaves the run's own setting as it is.
"""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fpnet.base.errors import FpnetError
from fpnet.base.files import read_json, writing_into
from fpnet.flow.bitstreams import ask_board, build_bitstreams, build_stage, program
from fpnet.flow.comparison import Comparison, compare
from fpnet.flow.deployed import MODEL_FILES
from fpnet.flow.outputs import check_apart, check_output
from fpnet.flow.predictions import Predictions, predict_batches
from fpnet.flow.run.build import check_model, update
from fpnet.flow.run.folder import PAGE, REPORT, Report, Run
from fpnet.flow.run.report import write_report
from fpnet.flow.settings import Settings
from fpnet.wifi.captures import Capture, is_converted, read_capture, write_bfms
from fpnet.wifi.describe import describe
from fpnet.wifi.selection import Selection

__all__ = [
    "Comparison",
    "FpnetError",
    "Predictions",
    "adapt",
    "ask_board",
    "build",
    "compare",
    "convert",
    "inspect",
    "predict",
    "predict_batches",
    "program",
    "report",
    "run",
]

GOALS = {
    "train": ("train", "outside"),
    "export": ("export",),
    "compile": ("rtl",),
    "sweep": ("rtl", "sweep"),
    "finn": ("finn",),
    "verify": ("verify",),
    "latency": ("verify", "shell"),
    "synth": ("synth",),
    "folder": ("verify", "shell"),  # no build folder of RTL that was not shown to be right
    "bitstream": ("verify", "shell"),
}

PathLike = Path | str


def run(
    out: PathLike,
    until: str = "verify",
    vivado: str | None = None,
    *,
    again: bool = False,
    data: PathLike | None = None,
    outside: PathLike | None = None,
    channel: str | None = None,
    streams: int | None = None,
    beamformer: str | None = None,
    station: str | None = None,
    shape: str | None = None,
    axes: str | None = None,
    mix_channels: bool | None = None,
    split: str | None = None,
    preset: str | None = None,
    network: PathLike | None = None,
    input: str | None = None,
    bits: int | None = None,
    seed: int | None = None,
    schedule: str | None = None,
    target: PathLike | None = None,
    deadline: str | None = None,
    budget: str | None = None,
    clock: float | str | None = None,
    weights: str | None = None,
    prefix: str | None = None,
    frames: int | None = None,
) -> Report:
    """Make or update the run `out`, training included. With `again`, it trains although nothing changed."""
    given = _settings_among(locals())
    _check_request(out, until, given)
    with Run.locked(out, create=True) as opened:
        settings = opened.settings.changed(**given).with_files_reread(network=True)
        return _reach(Run(opened.path, settings), until, vivado, train=True, again=["train"] if again else [])


def build(
    folder: PathLike,
    goal: str,
    target: PathLike | None = None,
    frames: int | None = None,
    vivado: str | None = None,
    *,
    deadline: str | None = None,
    budget: str | None = None,
    clock: float | str | None = None,
    weights: str | None = None,
    prefix: str | None = None,
) -> Report:
    """Take the run's model, as it was trained, to one of `GOALS`. The goal `verify` always simulates."""
    given = _settings_among(locals())
    _check_request(folder, goal, {})
    with Run.locked(folder) as opened:
        settings = opened.settings.changed(**given).with_files_reread(network=False)
        again = ["verify", "reload"] if goal == "verify" else []
        return _reach(Run(opened.path, settings), goal, vivado, train=False, again=again)


def report(folder: PathLike) -> Path:
    """Write the run's page, report.html. It builds nothing, and says so of what is missing or stale."""
    with Run.locked(folder) as opened:
        write_report(opened.path)
        return _write_page(opened)


def adapt(
    folder: PathLike,
    data: PathLike,
    out: PathLike,
    samples: int | None = None,
    freeze_encoder: bool = False,
    *,
    outside: PathLike | None = None,
    split: str | None = None,
    seed: int | None = None,
    station: str | None = None,
    shape: str | None = None,
    axes: str | None = None,
) -> Report:
    """Fine-tune the model of the run `folder` on `data`, and export it as the run `out`."""
    given = _settings_among(locals())
    _check_request(out, "export", given)
    source = Run.open(folder)
    check_model(source)
    if Path(out).expanduser().resolve() == source.path.resolve():
        raise FpnetError(f"{out}: adapting writes a new run; give --out another folder")
    base, origin = f"base-{source.digest('train')}", source.settings.origin or str(source.path.resolve())
    # The old outside captures differ from the new frames by drift too, so they would flatter the detector.
    not_inherited: dict[str, Any] = dict.fromkeys(
        ("outside", "split", "samples", "network", "network_contents")
    )
    settings = replace(source.settings, base=base, origin=origin, **not_inherited).changed(**given)
    with Run.locked(out, create=True) as opened:
        adapted = Run(opened.path, settings)
        if not (opened.path / "train").exists():
            adapted.save()  # a folder with files but no settings would be refused as a run
        with writing_into(opened.path / base) as draft:
            for path in filter(Path.exists, (source.path / "train" / name for name in MODEL_FILES)):
                shutil.copyfile(path, draft / path.name)
        return _reach(adapted, "export", None, train=True)


def predict(
    folder: PathLike,
    capture: PathLike,
    engine: str = "onnx",
    save: PathLike | None = None,
    station: str | None = None,
    shape: str | None = None,
    *,
    axes: str | None = None,
    port: str | None = None,
) -> Predictions:
    """Each frame of `capture` through the run's model. The arrays also go to the .npz file `save`."""
    return Predictions.joined(
        predict_batches(folder, capture, engine, save, station, shape, axes=axes, port=port)
    )


def inspect(
    path: PathLike,
    *,
    streams: int = 1,
    beamformer: str = "auto",
    station: str | None = None,
    shape: str | None = None,
    axes: str | None = None,
    mix_channels: bool = False,
) -> dict[str, Any]:
    """What a capture or a folder of them holds, as `inspect --json` prints it."""
    return describe(path, Selection(streams, beamformer, station, shape, axes, mix_channels))


def convert(
    capture: PathLike,
    out: PathLike | None = None,
    *,
    streams: int = 1,
    beamformer: str = "auto",
    station: str | None = None,
    shape: str | None = None,
    axes: str | None = None,
) -> Capture:
    """A capture's BFMs, which are also written to the .npz file `out`."""
    check_output(out, capture, is_converted, "converted BFMs")
    if out and Path(out).exists() and is_converted(Path(capture)):
        raise FpnetError(f"{out}: it exists, and {capture} is converted already. Both are kept.")
    found = read_capture(capture, Selection(streams, beamformer, station, shape, axes))
    if out:
        write_bfms(found, out)
    return found


def _settings_among(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name in Settings.__dataclass_fields__}


def _check_request(out: PathLike, goal: str, settings: dict[str, Any]) -> None:
    """What is wrong whatever the run holds is refused before a folder is made for it."""
    if goal not in GOALS:
        raise FpnetError(f"--until is '{goal}'; choose from {', '.join(GOALS)}")
    given = Settings().changed(**settings | {"network": None})  # a network file is read for the run's preset
    check_apart(out, given, "the run")


def _reach(run: Run, goal: str, vivado: str | None, train: bool, again: Sequence[str] = ()) -> Report:
    stages = list(GOALS[goal])
    if "verify" in stages and run.settings.loadable:
        stages.append("reload")
    if goal in ("folder", "bitstream"):
        stages.append(build_stage(run))
    if goal == "compile" and run.altered("rtl"):
        again = [*again, "rtl"]
    update(run, stages, train, again)
    if goal == "bitstream":
        build_bitstreams(run, vivado)
    if goal != "train" and not (run.path / PAGE).exists():
        _write_page(run)
    return read_json(run.path / REPORT)


def _write_page(run: Run) -> Path:
    from fpnet.flow.page.html import write_page  # a run that is current need not load it

    return write_page(run)
