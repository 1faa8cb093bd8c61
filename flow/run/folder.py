"""The run folder: its settings, and a folder with a record for each stage."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fpnet.base.errors import FpnetError
from fpnet.base.files import read_json, write_json
from fpnet.flow.settings import PATHS, Settings

FORMAT = 2
SETTINGS, RECORD, REPORT, PAGE = "run.json", "stage.json", "report.json", "report.html"
_DAMAGE = (AttributeError, KeyError, TypeError, ValueError)

Report = dict[str, Any]
"""report.json, or a stage's part of it. docs/report.md lists its keys."""


@dataclass(frozen=True)
class Outcome:
    """What a stage measured, and why it counts as failed if it does."""

    report: Report = field(default_factory=dict)
    failure: str | None = None


@dataclass(frozen=True)
class Record:
    inputs: dict[str, Any]  # settings, and digests of captures and of earlier stages
    sources: str  # a digest of the code that ran
    tools: dict[str, str]
    report: Report
    failure: str | None
    files: dict[str, str]  # the digest of each file, as it was written
    format: int = 1  # of the fpnet that wrote it: a model keeps its record through every upgrade

    def save(self, folder: Path) -> None:
        write_json(folder / RECORD, asdict(self))


@dataclass(frozen=True)
class Run:
    path: Path
    settings: Settings  # once there is a model, those saved are always the ones that it was trained with
    compiling: bool = False  # whether the command at work will make RTL

    @staticmethod
    def open(path: Path | str, create: bool = False) -> Run:
        path = Path(path).expanduser()
        if (path / SETTINGS).is_file():
            return _load(path)
        if not create:
            raise FpnetError(f"{path}: not a run folder: it has no {SETTINGS}. Make one with `fpnet train`.")
        if path.is_file() or any(path.glob("[!.]*")):
            raise FpnetError(f"{path}: not empty, and not a run folder. Choose a new folder for the run.")
        return Run(path, Settings())

    @staticmethod
    @contextmanager
    def locked(path: Path | str, create: bool = False) -> Iterator[Run]:
        """Open a run to change it. The lock ends with the process, however that ends."""
        path = Run.open(path, create).path
        path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(path / ".lock").acquire(blocking=False)
        except Timeout:
            raise FpnetError(f"{path}: another command is working on this run.") from None
        with lock:
            yield Run.open(path, create)

    def save(self) -> None:
        settings, here = asdict(self.settings), self.path.resolve()
        relative = {key: os.path.relpath(settings[key], here) for key in PATHS if settings[key]}
        write_json(self.path / SETTINGS, {"format": FORMAT, "settings": settings, "relative": relative})

    def changed(self, **settings: Any) -> Run:
        return replace(self, settings=self.settings.changed(**settings))

    def record(self, stage: str) -> Record | None:
        """A stage whose record is damaged counts as never run."""
        try:
            return Record(**read_json(self.path / stage / RECORD))
        except (FileNotFoundError, *_DAMAGE):
            return None

    def digest(self, stage: str) -> str:
        """Of the stage's own files as they are now: an edit counts, a user's file beside them does not."""
        return digest_of(sorted(self._own_files(stage).items()))

    def altered(self, stage: str) -> list[Path]:
        """The stage's files that were changed or deleted after it wrote them."""
        record, now = self.record(stage), self._own_files(stage)
        written = record.files if record else {}
        return [self.path / stage / name for name, digest in written.items() if now.get(name) != digest]

    def _own_files(self, stage: str) -> dict[str, str]:
        record = self.record(stage)
        paths = {name: self.path / stage / name for name in (record.files if record else ())}
        return {name: file_digest(path) for name, path in paths.items() if path.is_file()}

    @property
    def cache(self) -> Path:
        """Checkpoints and other work in progress. Deleting it loses no result."""
        return self.path / ".cache"


def _load(path: Path) -> Run:
    """A setting that format 1 lacks takes its default, which is what a model of that format has."""
    try:
        stored = read_json(path / SETTINGS)
        if stored["format"] > FORMAT:
            raise FpnetError(f"{path}: its format is {stored['format']}, so it needs a newer fpnet.")
        settings = stored["settings"]
        for key, relative in stored["relative"].items():
            if not Path(settings[key]).exists() and (path / relative).exists():  # it moved with the run
                settings[key] = str((path / relative).resolve())
        return Run(path, Settings(**settings))
    except _DAMAGE as error:
        raise FpnetError(f"{path / SETTINGS}: damaged ({error}). Restore it from a backup.") from error


def stage_files(folder: Path) -> dict[str, str]:
    """The digest of each file at any depth, by its path in `folder`."""
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and path != folder / RECORD)
    return {path.relative_to(folder).as_posix(): file_digest(path) for path in paths}


def digest_of(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    status = path.stat()
    return _file_digest(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=4096)  # one command asks many times, and the held-out frames can be large
def _file_digest(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
