"""Bringing a locked run's stages up to date, so that an interrupt at any point loses no earlier result."""

import importlib
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import replace
from importlib import metadata

from fpnet.base.errors import FpnetError
from fpnet.base.files import draft_folder
from fpnet.base.progress import say
from fpnet.flow.run import staleness
from fpnet.flow.run.folder import FORMAT, RECORD, Record, Run, digest_of, file_digest, stage_files
from fpnet.flow.run.handover import hand_over
from fpnet.flow.run.report import write_report
from fpnet.flow.run.staleness import STAGES
from fpnet.hw import tools
from fpnet.hw.design import Design
from fpnet.hw.stamp import restamp, stamped_files

_LIBRARIES = ("fpnet", "torch", "brevitas", "finn-plus", "qonnx", "onnx", "onnxruntime", "cocotb")
_HELPERS = {"verilator": ("c++", "make")}  # the programs that a tool calls


def update(run: Run, goals: Sequence[str], train: bool = False, again: Sequence[str] = ()) -> None:
    """Run the stale stages among `goals` and what they need, and the stages `again` in any case.

    Without `train`, the run's model is taken as it is, even if its captures have changed since.
    """
    names = staleness.needed(*goals)
    run = replace(run, compiling="rtl" in names)
    write_report(run.path)  # what has gone stale must not outlive an interrupt
    if not train or ((run.path / "train").exists() and "train" not in again):
        check_model(run)
    if not train:
        names.remove("train")
    held = _held_by_edits(run, names, again)
    for place, name in enumerate(names):
        record = run.record(name)
        reasons = _reasons(run, name, afresh=train, upgrade=name not in held) if record else []
        if not record or reasons or name in again:
            _check_tools(names[place:])  # before hours of training, not after
            if title := STAGES[name].title:
                say(f"{title} (changed: {', '.join(reasons)})..." if reasons else f"{title}...")
            record = _make(run, name)
        elif name == "rtl":
            _note_edits(run, record)
        if record.failure:
            raise FpnetError(record.failure)
    run.save()


def check_model(run: Run) -> None:
    """A damaged model is never replaced unasked: stations in the field may hold its encoder."""
    command = f"fpnet train --out {shlex.quote(str(run.path))}"
    remedy = f"Restore it from a backup, or train a new model with `{command} --again`."
    if not (run.path / "train").exists():
        raise FpnetError(f"{run.path}: no trained model yet. Finish it with `{command}`.")
    if not run.record("train"):
        raise FpnetError(f"{run.path / 'train' / RECORD}: damaged or missing. {remedy}")
    if damaged := run.altered("train"):
        raise FpnetError(f"{damaged[0]}: changed or deleted since training. {remedy}")


def _note_edits(run: Run, record: Record) -> None:
    """RTL that was edited by hand is another design, so it gets another digest."""
    folder, edited = run.path / "rtl", run.altered("rtl")
    if edited:
        say(f"Edited by hand: {', '.join(map(str, edited))}. `fpnet compile` writes the RTL anew.")
    elif not record.inputs.get("edits"):
        return
    design = Design.load(folder)
    stamps = design.paths(stamped_files(design))
    changes = [(path.name, path in stamps or file_digest(path)) for path in edited]
    edits = digest_of(changes) if edited else ""
    if edits != record.inputs.get("edits"):
        compiled = record.report["compile"] | {"digest": restamp(design, edits).digest}
        files = record.files | {path.name: file_digest(path) for path in stamps if path not in edited}
        inputs = record.inputs | {"edits": edits}
        replace(record, inputs=inputs, report={"compile": compiled}, files=files).save(folder)
        write_report(run.path)


def _held_by_edits(run: Run, names: Sequence[str], again: Sequence[str]) -> set[str]:
    """The stages that newer code does not redo, since that would write over an edit by hand."""
    if "rtl" in again or {"sweep", "finn"} & set(names):  # these need today's export
        return set()
    edited = [name for name in staleness.current(run) if STAGES[name].editable and run.altered(name)]
    return set(staleness.needed(*edited))


def _reasons(run: Run, name: str, afresh: bool, upgrade: bool) -> list[str]:
    """Why the stage must run again. A run outlives its captures: what was made from them stands."""
    captures = staleness.captures_of(run, name)
    if captures and not captures.exists():
        if afresh:
            say(f"{captures} is gone. If it has moved, name its new place with --{STAGES[name].captures}.")
        afresh = False
    reasons = staleness.changes(run, name, afresh)
    if upgrade and (afresh or not STAGES[name].captures) and staleness.outdated(run, name):
        reasons.append("fpnet's code")
    return reasons


def _check_tools(names: Sequence[str]) -> None:
    for tool in filter(None, (STAGES[name].tool for name in names)):
        tools.find(tool)
        for helper in _HELPERS.get(tool, ()):
            if not shutil.which(helper):
                raise FpnetError(f"{tool} needs {helper} on PATH. On Debian it comes with build-essential.")


def _make(run: Run, name: str) -> Record:
    stage = STAGES[name]
    inputs, code = staleness.inputs(run, name), stage.sources
    checkpoints = staleness.checkpoints(run) if name == "train" else None
    make = importlib.import_module(stage.code).make
    versions = {library: metadata.version(library) for library in _LIBRARIES}
    if stage.tool:
        versions[stage.tool] = tools.version(stage.tool)
    try:
        with draft_folder(run.path / name) as draft:
            outcome = make(run, draft)
            files = stage_files(draft)
            record = Record(inputs, code, versions, outcome.report, outcome.failure, files, FORMAT)
            hand_over(run, name, draft, record)
    except OSError as error:  # a write to a full disk names no file
        raise FpnetError(f"{run.path / name}: could not be made: {error}") from error
    write_report(run.path)
    if checkpoints:
        shutil.rmtree(checkpoints, ignore_errors=True)
    return record
