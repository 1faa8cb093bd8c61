"""Checks a request, runs its experiments, and writes what they find."""

from collections.abc import Sequence
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from matplotlib.figure import Figure

from fpnet.base.errors import FpnetError, naming
from fpnet.base.files import replacing, write_json
from fpnet.base.progress import say
from fpnet.bench.experiments import NAMES, latency
from fpnet.bench.experiments.data import HELD_OUT_EVERY
from fpnet.bench.experiments.findings import Findings
from fpnet.bench.experiments.jobs import Runner, workers
from fpnet.bench.experiments.schedules import SCHEDULES
from fpnet.bench.experiments.study import Study
from fpnet.flow.run.folder import Run
from fpnet.wifi.selection import DEFAULT_SELECTION
from fpnet.wifi.splits import SPLITS

_DOTS_PER_INCH = 100


def sweep(
    out: Path,
    names: Sequence[str],
    data: Path | None,
    outside: Path | None,
    later: Path | None,
    split: str | None,
    schedule: str,
    jobs: int | None,
    cluster: str | None,
    run_folder: Path | None,
) -> str:
    for name in names:
        _check_choice("experiment", name, NAMES)
    _check_choice("schedule", schedule, tuple(SCHEDULES))
    _check_choice("split", split or SPLITS[0], SPLITS)
    selection = DEFAULT_SELECTION
    if run_folder and not data:
        own = Run.open(run_folder).settings
        split, selection = split or own.split, own.selection()
        if own.data:
            data, outside = Path(own.data), outside or (Path(own.outside) if own.outside else None)
    paths = [Path(path).expanduser() if path else None for path in (data, outside, later, run_folder)]
    for path, option in zip(paths, ("data", "outside", "later", "run"), strict=True):
        if path and not path.exists():
            raise FpnetError(f"{path}: no such file or folder (--{option})")
    if not data and (outside or later):
        raise FpnetError(
            f"{outside or later}: real captures cannot be set against the simulated office; give --data"
        )
    runner = Runner(out / "cache")
    study = Study(runner, SCHEDULES[schedule], paths[0], paths[1], paths[2], split, paths[3], selection)
    chosen, texts = _runnable(study, names)
    with workers(jobs, cluster):
        _read_inputs(study, chosen)
        with naming(out):
            out.mkdir(parents=True, exist_ok=True)
        for name in chosen:
            say(f"Experiment {name}")
            experiment = import_module(f"{__package__}.{name}")
            findings: Findings = experiment.measure(study)
            caption = f"{name}: {findings.source}; {schedule} schedule"
            figure = Figure(layout="constrained")
            experiment.plot(findings, figure)
            figure.suptitle(caption, fontsize="medium", wrap=True)
            simulated = not data or name in ("zones", "wide")
            head = {
                "experiment": name,
                "simulated": simulated,
                "schedule": {"name": schedule, **asdict(study.schedule)},
            }
            with naming(out), replacing(out / f"{name}.png") as draft:
                write_json(out / f"{name}.json", head | asdict(findings))
                figure.savefig(draft, dpi=_DOTS_PER_INCH)
            texts += [f"## {caption}", *(table.markdown() for table in findings.tables.values())]
    return "\n\n".join(texts)


def _check_choice(kind: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise FpnetError(f"there is no {kind} '{value}'; choose from {', '.join(choices)}")


def _runnable(study: Study, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The experiments to run, and a line for each that lacks captures. One that was named must not."""
    lacking = {}
    if study.folder and not study.later_folder:
        lacking["drift"] = "--later, a data set of the same zones after the room has changed"
    if study.folder and not study.outside_folder and len(study.data.zones) < HELD_OUT_EVERY:
        lacking["anomaly"] = f"--outside, captures from outside the zones, or {HELD_OUT_EVERY} zones or more"
    for name in lacking.keys() & set(names):
        raise FpnetError(f"{study.folder}: the {name} experiment also needs {lacking[name]}")
    if names:
        return list(dict.fromkeys(names)), []
    left_out = [f"Not run: {name}, which needs {need}." for name, need in lacking.items()]
    return [name for name in NAMES if name not in lacking], left_out


def _read_inputs(study: Study, chosen: list[str]) -> None:
    """So that a fault in the last experiment's input does not wait until the others have trained."""
    _ = study.data, "drift" in chosen and study.later, "anomaly" in chosen and study.inside_and_outside
    if "latency" in chosen and study.run_folder:
        latency.measured(study.run_folder)
