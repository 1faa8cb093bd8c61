"""Runs Vivado on a build folder. The scripts there decide whether a design passes; this reports it."""

import os
import re
import shlex
import shutil
import subprocess
import time
from collections import deque
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path

from fpnet.base.errors import FpnetError
from fpnet.base.progress import say
from fpnet.hw.build.stamps import stamp_of

_STEP = re.compile(r"fpnet: (.+)|Command: (\w+_design|write_bitstream)\b")
_MOST_LINES = 30


def build(folder: Path, designs: list[str], command: str | None) -> None:
    """Build with `command`, or else the `vivado` on PATH."""
    if not (words := _find(command)):
        raise FpnetError(
            f"No bitstream was made, because {command or 'vivado'!r} was not found. "
            f"The build folder is ready:\n  {folder}\n"
            "Copy it to a machine with Vivado 2022.2 or later, and run there:\n"
            "  vivado -mode batch -source build.tcl\n"
            "Or put vivado on PATH, or set VIVADO to the command that starts it."
        )
    causes = _run(words, folder, "build.tcl", "-tclargs", *designs)
    for design in designs:  # a cluster's launcher may not pass Vivado's status on
        if not (folder / stamp_of(design)).exists():
            raise _failure(f"no {design}.bit", folder, causes)


def program(folder: Path, command: str | None) -> None:
    if not (words := _find(command)):
        raise FpnetError(
            f"{command or 'vivado'!r} was not found. Set VIVADO to the command that starts Vivado or its "
            f"Lab Edition, or run this in a copy of {folder}:\n  vivado -mode batch -source program.tcl"
        )
    _run(words, folder, "program.tcl")


def _find(command: str | None) -> list[str] | None:
    try:
        words = shlex.split(command or "") or ["vivado"]
    except ValueError as error:
        raise FpnetError(f"Cannot read the Vivado command {command!r}: {error}.") from error
    program = shutil.which(os.path.expanduser(words[0]))  # noqa: PTH111 (a Path would drop a leading ./)
    return [str(Path(program).absolute()), *words[1:]] if program else None  # it starts in another folder


def _run(vivado: list[str], folder: Path, *script: str) -> list[str]:
    """Returns the lines that would explain a failure."""
    try:
        process = subprocess.Popen(
            [*vivado, "-mode", "batch", "-source", *script],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise FpnetError(f"Cannot run {vivado[0]}: {error.strerror}.") from error
    with process:
        causes = _follow(process.stdout or ())
    if process.returncode:
        raise _failure(f"status {process.returncode}", folder, causes)
    return causes


def _failure(outcome: str, folder: Path, causes: list[str]) -> FpnetError:
    headline = f"Vivado ended with {outcome}. Its log is {folder / 'vivado.log'}."
    return FpnetError("\n  ".join([headline, *causes]))


def _follow(lines: Iterable[str]) -> list[str]:
    """Show each step as it begins. Returns the errors, or the last lines if none was marked as one."""
    started = time.monotonic()
    errors: dict[str, None] = {}
    last: deque[str] = deque(maxlen=_MOST_LINES)
    for line in map(str.rstrip, lines):
        last.append(line)
        if line.startswith("ERROR:"):
            errors[line] = None
        elif step := _STEP.match(line):
            say(f"Vivado {timedelta(seconds=round(time.monotonic() - started))}  {step[1] or '  ' + step[2]}")
    return list(errors)[:_MOST_LINES] or list(last)
