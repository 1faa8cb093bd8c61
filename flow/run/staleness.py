"""The stages, what each is made from, and which are stale.

A stage's work is in a module of its own, imported only when it runs: checking a run loads no torch.
"""

import importlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from fpnet.flow.run.folder import Record, Run, digest_of, file_digest
from fpnet.wifi import dataset

_SELECTION = ("streams", "beamformer", "station", "shape")
_ADAPTING = ("base", "samples", "freeze_encoder")


@dataclass(frozen=True, kw_only=True)
class Stage:
    work: str  # module:function, which takes the run and an empty folder, and returns an Outcome
    title: str = ""
    needs: tuple[str, ...] = ()
    sources: tuple[str, ...]  # package/glob: a change to any of these makes it stale
    settings: tuple[str, ...] = ()
    captures: str | None = None  # the setting that names the captures it reads
    tool: str | None = None
    editable: bool = False  # its files are for engineers, and later stages take them as they find them


STAGES = {
    "train": Stage(
        work="captures:train",
        title="Training",
        sources=("wifi/**/*.py", "model/**/*.py", "quant/**/*.py", "flow/stages/**/*.py"),
        settings=("preset", "split", "bits", "seed", "schedule", *_SELECTION, *_ADAPTING),
        captures="data",
    ),
    "outside": Stage(
        work="captures:read_outside",
        needs=("train",),
        sources=("wifi/**/*.py", "flow/stages/captures.py"),
        captures="outside",
    ),
    "export": Stage(
        work="export:export",
        title="Exporting",
        needs=("train", "outside"),
        sources=("hls_export/**/*.py", "hls_export/templates/*", "flow/stages/export.py"),
    ),
    "rtl": Stage(
        work="hardware:compile_rtl",
        title="Compiling",
        needs=("export",),
        sources=("hls_export/**/*", "hw/**/*.py", "hw/*.toml", "hw/rtl/*", "hw/templates/*"),
        settings=("target",),
        editable=True,
    ),
    "verify": Stage(
        work="hardware:verify",
        title="Verifying the cores",
        needs=("train", "outside", "export", "rtl"),
        sources=("hw/**/*.py", "flow/stages/hardware.py"),
        settings=("frames",),
        tool="verilator",
    ),
    "shell": Stage(
        work="hardware:verify_shell",
        title="Verifying the board shell",
        needs=("train", "outside", "export", "rtl"),
        sources=("hw/**/*.py", "flow/stages/hardware.py"),
        tool="verilator",
    ),
    "synth": Stage(
        work="hardware:synthesise",
        title="Synthesising with Yosys",
        needs=("rtl",),
        sources=("hw/yosys/**/*.py", "hw/boards.*"),
        tool="yosys",
    ),
    "vivado": Stage(
        work="hardware:write_project",
        title="Writing the Vivado folder",
        needs=("train", "export", "rtl"),
        sources=("hw/vivado/**/*", "hw/driver.py", "hw/boards.*"),
        editable=True,
    ),
}


def needed(*goals: str) -> list[str]:
    """`goals` and all that they need, in order."""
    wanted = {*goals, *(name for goal in goals for name in needed(*STAGES[goal].needs))}
    return [name for name in STAGES if name in wanted]


def source_files(source: str) -> list[Path]:
    package, pattern = source.split("/", 1)
    folder = Path(importlib.import_module(f"fpnet.{package}").__path__[0])
    paths = (path for path in folder.glob(pattern) if path.is_file())
    return sorted(path for path in paths if not path.name.startswith(".") and path.suffix != ".pyc")


@cache
def sources_digest(name: str) -> str:
    paths = (path for source in STAGES[name].sources for path in source_files(source))
    return digest_of([(path.name, file_digest(path)) for path in paths])


def captures_of(run: Run, name: str) -> Path | None:
    key = STAGES[name].captures
    return Path(path) if key and (path := getattr(run.settings, key)) else None


def inputs(run: Run, name: str, read_captures: bool = True) -> dict[str, Any]:
    """What the stage would be made from now."""
    stage = STAGES[name]
    found = {key: getattr(run.settings, key) for key in stage.settings}
    found |= {need: run.digest(need) for need in stage.needs}
    if stage.captures and read_captures:
        captures = captures_of(run, name)
        found["captures"] = dataset.digest(captures) if captures else None
    return found


def checkpoints(run: Run) -> Path:
    """The same folder for two attempts at training only if they must give the same model."""
    return run.cache / f"training-{digest_of((inputs(run, 'train'), sources_digest('train')))}"


def changes(run: Run, name: str, afresh: bool = False, any_sources: bool = False) -> list[str]:
    """What differs from when the stage ran; nothing, if it is current.

    What was read from captures is taken as it is, unless `afresh`.
    """
    stage, record = STAGES[name], run.record(name)
    assert record
    before, now = record.inputs, inputs(run, name, read_captures=afresh)
    found = [key for key in now if key in before and before[key] != now[key]]
    if not any_sources and (afresh or not stage.captures) and record.sources != sources_digest(name):
        found.append("fpnet's code")
    damaged = [path for path in run.altered(name) if not (stage.editable and path.exists())]
    return found + [f"{name}/{path.name}" for path in damaged]


def current(run: Run, any_sources: bool = False) -> dict[str, Record]:
    """The records of the stages that are not stale, for the model as it was trained."""
    found: dict[str, Record] = {}
    for name, stage in STAGES.items():
        record = run.record(name)
        if record and found.keys() >= set(stage.needs):
            stale = run.altered(name) if name == "train" else changes(run, name, any_sources=any_sources)
            if not stale:
                found[name] = record
    return found
