"""The stages, what each is made from, and which are stale.

A stage's work is in a module of its own, imported only when it runs: checking a run loads no torch.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fpnet.base import sources
from fpnet.flow.run.folder import Record, Run, digest_of
from fpnet.flow.settings import Settings
from fpnet.wifi import dataset

_SELECTION = ("streams", "beamformer", "station", "shape", "axes", "mix_channels", "channel")
_MODEL = ("preset", "network_contents", "input", "bits", "seed", "schedule")
_SIZING = ("target", "board_contents", "deadline", "budget", "clock", "weights")
_ADAPTING = ("base", "samples", "freeze_encoder")


@dataclass(frozen=True, kw_only=True)
class Stage:
    module: str  # in flow/stages. Its `make` takes the run and an empty folder, and returns an Outcome
    title: str = ""
    needs: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    captures: str | None = None  # the setting that names the captures it reads
    tool: str | None = None
    editable: bool = False  # its files are for engineers, and later stages take them as they find them

    @property
    def code(self) -> str:
        return f"fpnet.flow.stages.{self.module}"

    @property
    def sources(self) -> str:
        """The settings' module imports all that checks a setting. A stage depends only on their values."""
        return sources.digest(self.code, but=Settings.__module__)


BUILD_FOLDERS = ("vivado", "ecp5")
_BUILD_FOLDER = Stage(
    module="build_folder", title="Writing the build folder", needs=("train", "export", "rtl"), editable=True
)

STAGES = {
    "train": Stage(
        module="train",
        title="Training",
        settings=("split", *_SELECTION, *_MODEL, *_ADAPTING),
        captures="data",
    ),
    "outside": Stage(module="outside", needs=("train",), captures="outside"),
    "export": Stage(module="export", title="Exporting", needs=("train", "outside")),
    "rtl": Stage(
        module="rtl", title="Compiling", needs=("export",), settings=(*_SIZING, "prefix"), editable=True
    ),
    "sweep": Stage(module="sweep", title="Sweeping the deadline", needs=("export",), settings=_SIZING),
    "finn": Stage(
        module="finn",
        title="Writing the FINN project",
        needs=("train", "export"),
        settings=_SIZING,
        editable=True,
    ),
    "verify": Stage(
        module="verify",
        title="Verifying the cores",
        needs=("train", "outside", "export", "rtl"),
        settings=("frames",),
        tool="verilator",
    ),
    "shell": Stage(
        module="shell",
        title="Verifying the board shell",
        needs=("train", "outside", "export", "rtl"),
        tool="verilator",
    ),
    "reload": Stage(
        module="reload",
        title="Loading a second model",
        needs=("train", "outside", "export", "rtl"),
        settings=("frames",),
        tool="verilator",
    ),
    "synth": Stage(module="synth", title="Synthesising with Yosys", needs=("rtl",), tool="yosys"),
    **dict.fromkeys(BUILD_FOLDERS, _BUILD_FOLDER),
}


def needed(*goals: str) -> list[str]:
    """`goals` and all that they need, in order."""
    wanted = {*goals, *(name for goal in goals for name in needed(*STAGES[goal].needs))}
    return [name for name in STAGES if name in wanted]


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
        outside = run.settings.not_data if name == "train" else None
        found["captures"] = dataset.digest(captures, without=outside) if captures else None
    return found


def checkpoints(run: Run) -> Path:
    """The same folder for two attempts at training only if they must give the same model."""
    return run.cache / f"training-{digest_of((inputs(run, 'train'), STAGES['train'].sources))}"


def changes(run: Run, name: str, afresh: bool = False) -> list[str]:
    """What differs from when the stage ran; nothing, if it is current.

    What was read from captures is taken as it is, unless `afresh`.
    """
    stage, record = STAGES[name], run.record(name)
    assert record
    # A record lacks the settings that came after it was written. It was made with their defaults.
    before = {key: getattr(Settings, key) for key in stage.settings} | record.inputs
    found = [key for key, now in inputs(run, name, afresh).items() if before.get(key, now) != now]
    data = run.settings.data if name == "train" and record.format == 1 else None
    if "captures" in found and data and dataset.digest(data) == before["captures"]:
        found.remove("captures")  # format 1 did not leave out the outside captures that lay among the data
    damaged = [path for path in run.altered(name) if not (stage.editable and path.exists())]
    return found + [str(path.relative_to(run.path)) for path in damaged]


def outdated(run: Run, name: str) -> bool:
    """Whether today's fpnet might make the stage otherwise. That never costs a model."""
    stage, record = STAGES[name], run.record(name)
    assert record
    return name != "train" and record.sources != stage.sources


def current(run: Run) -> dict[str, Record]:
    """The records that describe the run's files as they are, whichever fpnet wrote them."""
    found: dict[str, Record] = {}
    for name, stage in STAGES.items():
        record = run.record(name)
        if record and found.keys() >= set(stage.needs):
            stale = run.altered(name) if name == "train" else changes(run, name)
            if not stale:
                found[name] = record
    return found
