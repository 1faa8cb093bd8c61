"""Where each stage of a run stands, as the report page tells it."""

import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from fpnet.flow.bitstreams import build_stage
from fpnet.flow.run import staleness
from fpnet.flow.run.folder import Record, Report, Run
from fpnet.flow.run.report import stage_report
from fpnet.hw.build import products

# For each stage, what the page calls it, and the command that makes it.
_NAMES = {
    "train": ("Training", "train --out"),
    "outside": ("Outside captures", "export"),
    "export": ("Export", "export"),
    "rtl": ("RTL", "compile"),
    "sweep": ("Sweep of area against latency", "sweep"),
    "verify": ("Core simulation", "verify"),
    "shell": ("Board shell simulation", "latency"),
    "reload": ("Loading a second model", "verify"),
    "synth": ("Yosys synthesis", "synth"),
    "vivado": ("Vivado build", "bitstream"),
    "ecp5": ("nextpnr build", "bitstream"),
}


@dataclass(frozen=True)
class Status:
    title: str
    command: str
    state: Literal["current", "failed", "stale", "not run"]
    reason: str = ""
    record: Record | None = None  # never a stale one, so that no figure can be drawn from that

    @property
    def report(self) -> Report:
        return self.record.report if self.record else {}


def statuses(run: Run) -> dict[str, Status]:
    """For the stages that the run's settings call for. That of its build folder is named "build"."""
    current, build = staleness.current(run), build_stage(run)
    unused = {*staleness.BUILD_FOLDERS, *([] if run.settings.loadable else ["reload"])} - {build}
    found = {}
    for name, (title, verb) in _NAMES.items():
        if name in unused:
            continue
        command = f"fpnet {verb} {shlex.quote(run.path.resolve().name)}"
        if record := current.get(name):
            record = replace(record, report=stage_report(run, name, record))
            state: Literal["failed", "current"] = "failed" if record.failure else "current"
            found[name] = Status(title, command, state, _without_paths(record.failure or "", run), record)
        elif run.record(name):
            found[name] = Status(title, command, "stale", _why_stale(run, name, current))
        else:
            found[name] = Status(title, command, "not run")
    found["build"] = _build_status(run.path / build, found.pop(build))
    return found


def _why_stale(run: Run, name: str, current: dict[str, Record]) -> str:
    if lacking := [need for need in staleness.needed(name) if need != name and need not in current]:
        return f"It rests on a stage that is not current: {_NAMES[lacking[0]][0]}."
    return f"Changed since it ran: {', '.join(staleness.changes(run, name))}."


def _build_status(folder: Path, status: Status) -> Status:
    """The stage itself only writes a folder. The tools run there later, maybe on another machine."""
    if status.state != "current" or status.report:
        return status
    faults = [
        f"{name}: {why}." for name, why in products.read(folder).missing.items() if why != products.NOT_BUILT
    ]
    if logs := sorted(path.name for path in folder.glob("*.log")):
        reason = (
            f"The tools were started, and have made no bitstream of these files. See {folder.name}/{logs[0]}."
        )
        return replace(status, state="failed", reason=" ".join([reason, *faults]))
    return replace(status, state="not run", reason=" ".join(["The build folder is ready.", *faults]))


def _without_paths(message: str, run: Run) -> str:
    """The page is sent to others, so it does not tell where things lie on this machine."""
    for place in (run.path.resolve(), run.path):
        message = message.replace(f"{place}/", f"{run.path.resolve().name}/")
    return re.sub(r"(?<![\w./])(/[^\s/]+)+/", "", message)
