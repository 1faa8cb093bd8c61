"""Bringing a locked run's stages up to date, so that an interrupt at any point loses no earlier result."""

import importlib
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from importlib import metadata

from fpnet.base.errors import FpnetError
from fpnet.base.files import replacing_folder, write_json
from fpnet.base.progress import say
from fpnet.flow.run import staleness as stages
from fpnet.flow.run.folder import RECORD, REPORT, Record, Run, stage_files
from fpnet.flow.run.report import write_report
from fpnet.flow.run.staleness import STAGES
from fpnet.hw import tools
from fpnet.hw.vivado import runner as vivado

_LIBRARIES = ("fpnet", "torch", "brevitas", "finn-plus", "qonnx", "onnx", "onnxruntime", "cocotb")
_HELPERS = {"verilator": ("c++", "make")}  # the programs that a tool calls


def update(run: Run, goals: Sequence[str], train: bool = False, again: str | None = None) -> None:
    """Run the stale stages among `goals` and what they need, and the stage `again` in any case.

    Without `train`, the run's model is taken as it is, even if its captures or fpnet have changed since.
    """
    names = stages.needed(*goals)
    write_report(run.path)  # what has gone stale must not outlive an interrupt
    if not train:
        check_model(run)
        names.remove("train")
    for place, name in enumerate(names):
        record = run.record(name)
        changed = stages.changes(run, name, afresh=train and _within_reach(run, name)) if record else []
        if not record or changed or name == again:
            _check_tools(names[place:])  # before hours of training, not after
            if title := STAGES[name].title:
                say(f"{title} (changed: {', '.join(changed)})..." if changed else f"{title}...")
            record = _work(run, name)
        elif name == "rtl" and (edited := run.altered(name)):
            say(f"Edited by hand: {', '.join(map(str, edited))}. `fpnet compile` writes the RTL anew.")
        if record.failure:
            raise FpnetError(record.failure)
    run.save()


def build_bitstreams(run: Run, command: str | None) -> None:
    """Vivado runs inside its stage's folder, which may also have been built elsewhere and copied back."""
    folder, record = run.path / "vivado", run.record("vivado")
    assert record

    def note(report: dict[str, object]) -> None:
        write_json(folder / RECORD, asdict(replace(record, report=report)))
        write_report(run.path)

    if vivado.is_built(folder):
        note({"vivado": vivado.read_results(folder)})
    else:
        note({})
        note({"vivado": vivado.build(folder, command)})


def check_model(run: Run) -> None:
    remedy = f"`fpnet train --out {run.path}`"
    if not run.record("train"):
        raise FpnetError(f"{run.path}: no trained model yet. Finish it with {remedy}.")
    if damaged := run.altered("train"):
        raise FpnetError(f"{damaged[0]}: changed or deleted since training. Restore it, or run {remedy}.")
    if run.unfinished:
        say(f"Using the earlier model: a training with other settings is unfinished. {remedy} resumes it.")


def _within_reach(run: Run, name: str) -> bool:
    """A run outlives its captures: what was made from them stands while they are gone."""
    captures = stages.captures_of(run, name)
    if captures and not captures.exists():
        say(f"{captures} is gone. If it has moved, name its new place with --{STAGES[name].captures}.")
        return False
    return True


def _check_tools(names: Sequence[str]) -> None:
    for tool in filter(None, (STAGES[name].tool for name in names)):
        tools.find(tool)
        for helper in _HELPERS.get(tool, ()):
            if not shutil.which(helper):
                raise FpnetError(f"{tool} needs {helper} on PATH. On Debian it comes with build-essential.")


def _work(run: Run, name: str) -> Record:
    stage = STAGES[name]
    module, function = stage.work.split(":")
    inputs, sources = stages.inputs(run, name), stages.sources_digest(name)
    checkpoints = stages.checkpoints(run) if name == "train" else None
    work = getattr(importlib.import_module(f"fpnet.flow.stages.{module}"), function)
    versions = {library: metadata.version(library) for library in _LIBRARIES}
    if stage.tool:
        versions[stage.tool] = tools.version(stage.tool)
    try:
        with replacing_folder(run.path / name) as draft:
            outcome = work(run, draft)
            record = Record(inputs, sources, versions, outcome.report, outcome.failure, stage_files(draft))
            write_json(draft / RECORD, asdict(record))
            _keep_costly(run, name)
            run.save()
    except OSError as error:  # a write to a full disk names no file
        raise FpnetError(f"{run.path / name}: could not be made: {error}") from error
    write_report(run.path)
    if checkpoints:
        shutil.rmtree(checkpoints, ignore_errors=True)
    return record


def _keep_costly(run: Run, name: str) -> None:
    """A trained model, a bitstream or an edit by hand is never overwritten."""
    if name == "train" and (run.path / name).exists():
        say(f"The earlier model and its results moved to {run.set_aside([REPORT, *STAGES])}")
    elif STAGES[name].editable:
        edited = any(path.exists() for path in run.altered(name))
        if edited or any((run.path / name).glob("*.bit")):
            say(f"The earlier {name} folder moved to {run.set_aside([name])}")
