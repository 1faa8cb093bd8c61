"""Where each stage of a run stands, as the report page tells it."""

import re
import shlex
from dataclasses import dataclass, replace
from typing import Any, Literal

from fpnet.flow.run import staleness
from fpnet.flow.run.folder import Record, Run
from fpnet.hw.vivado import runner as vivado

# For each stage, what the page calls it, and the command that makes it.
_NAMES = {
    "train": ("Training", "train --out"),
    "outside": ("Outside captures", "export"),
    "export": ("Export", "export"),
    "rtl": ("RTL", "compile"),
    "verify": ("Core simulation", "verify"),
    "shell": ("Board shell simulation", "latency"),
    "synth": ("Yosys synthesis", "synth"),
    "vivado": ("Vivado build", "bitstream"),
}


@dataclass(frozen=True)
class Status:
    title: str
    command: str
    state: Literal["current", "failed", "stale", "not run"]
    reason: str = ""
    record: Record | None = None  # never a stale one, so that no figure can be drawn from that

    @property
    def report(self) -> dict[str, Any]:
        return self.record.report if self.record else {}


def statuses(run: Run) -> dict[str, Status]:
    current = staleness.current(run)
    found = {}
    for name, (title, verb) in _NAMES.items():
        command = f"fpnet {verb} {shlex.quote(run.path.resolve().name)}"
        if record := current.get(name):
            state: Literal["failed", "current"] = "failed" if record.failure else "current"
            found[name] = Status(title, command, state, _without_paths(record.failure or "", run), record)
        elif run.record(name):
            found[name] = Status(title, command, "stale", _why_stale(run, name, current))
        else:
            found[name] = Status(title, command, "not run")
    return found | {"vivado": _vendor_status(run, found["vivado"])}


def _why_stale(run: Run, name: str, current: dict[str, Record]) -> str:
    if lacking := [need for need in staleness.needed(name) if need != name and need not in current]:
        return f"It rests on a stage that is not current: {_NAMES[lacking[0]][0]}."
    return f"Changed since it ran: {', '.join(staleness.changes(run, name))}."


def _vendor_status(run: Run, status: Status) -> Status:
    """The stage itself only writes a folder. Vivado runs there later, maybe on another machine."""
    if status.state != "current" or "vivado" in status.report:
        return status
    folder = run.path / "vivado"
    if vivado.is_built(folder):
        return replace(
            status, state="not run", reason="The bitstreams are there, but their reports are unread."
        )
    if (folder / "vivado.log").exists():
        reason = "Vivado was started and has made no pair of bitstreams. See vivado/vivado.log."
        return replace(status, state="failed", reason=reason)
    return replace(status, state="not run", reason="The build folder is ready.")


def _without_paths(message: str, run: Run) -> str:
    """The page is sent to others, so it does not tell where things lie on this machine."""
    for place in (run.path.resolve(), run.path):
        message = message.replace(f"{place}/", f"{run.path.resolve().name}/")
    return re.sub(r"(?<![\w./])(/[^\s/]+)+/", "", message)
