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
from typing import Any

from fpnet.base.errors import FpnetError
from fpnet.base.progress import say
from fpnet.hw.design import CORES
from fpnet.hw.vivado.reports import read_timing, read_utilisation

_ARGUMENTS = ["-mode", "batch", "-source", "build.tcl"]
_PRODUCTS = [name for core in CORES for name in (f"{core}.bit", f"{core}.hwh", f"xsa/{core}.xsa")]
_STEP = re.compile(r"fpnet: (.+)|Command: (\w+_design|write_bitstream)\b")
_MOST_LINES = 30


def build(folder: Path, command: str | None) -> dict[str, Any]:
    """Build both bitstreams with `command`, or else the `vivado` on PATH. Returns `read_results`."""
    words = _find(folder, command)
    for name in _PRODUCTS:
        (folder / name).unlink(missing_ok=True)
    try:
        process = subprocess.Popen(
            [*words, *_ARGUMENTS],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise FpnetError(f"Cannot run {words[0]}: {error.strerror}.") from error
    with process:
        causes = _follow(process.stdout or ())

    # A cluster's launcher may not pass Vivado's status on.
    missing = [name for name in _PRODUCTS if not (folder / name).is_file()]
    if process.returncode or missing:
        outcome = f"status {process.returncode}" if process.returncode else f"no {missing[0]}"
        raise FpnetError(
            "\n  ".join([f"Vivado ended with {outcome}. Its log is {folder / 'vivado.log'}.", *causes])
        )
    origin = (folder / "origin.txt").read_text(encoding="utf-8").splitlines()
    say("\n  ".join(["Built sta.bit and ap.bit from:", *origin]))
    return read_results(folder)


def is_built(folder: Path) -> bool:
    """The scripts write a design's products only once it has passed."""
    return all((folder / name).is_file() for name in _PRODUCTS)


def read_results(folder: Path) -> dict[str, Any]:
    """For `sta` and `ap`, the routed design's `timing` and `utilisation`, wherever the folder was built."""
    return {
        core: {
            "timing": read_timing(folder / f"reports/{core}_timing.rpt"),
            "utilisation": read_utilisation(folder / f"reports/{core}_utilization.rpt"),
        }
        for core in CORES
    }


def _find(folder: Path, command: str | None) -> list[str]:
    try:
        words = shlex.split(command or "") or ["vivado"]
    except ValueError as error:
        raise FpnetError(f"Cannot read the Vivado command {command!r}: {error}.") from error
    program = shutil.which(os.path.expanduser(words[0]))  # noqa: PTH111 (a Path would drop a leading ./)
    if not program:
        raise FpnetError(
            f"No bitstream was made, because {words[0]!r} was not found. The build folder is ready:\n"
            f"  {folder}\n"
            "Copy it to a machine with Vivado 2022.2 or later, and run there:\n"
            f"  vivado {shlex.join(_ARGUMENTS)}\n"
            "Or put vivado on PATH, or set VIVADO to the command that starts it."
        )
    return [str(Path(program).absolute()), *words[1:]]  # it starts in another folder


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
