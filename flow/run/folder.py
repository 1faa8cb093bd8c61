"""The run folder: its settings, and a folder with a record for each stage."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fpnet.base.errors import FpnetError
from fpnet.base.files import read_json, write_json
from fpnet.flow.settings import CAPTURES, Settings

FORMAT = 1
SETTINGS, RECORD, REPORT, PAGE = "run.json", "stage.json", "report.json", "report.html"


@dataclass(frozen=True)
class Outcome:
    """What a stage measured, and why it counts as failed if it does."""

    report: dict[str, Any] = field(default_factory=dict)
    failure: str | None = None


@dataclass(frozen=True)
class Record:
    inputs: dict[str, Any]  # settings, and digests of captures and of earlier stages
    sources: str  # a digest of the code that ran
    tools: dict[str, str]
    report: dict[str, Any]
    failure: str | None
    files: dict[str, str] = field(default_factory=dict)  # the digest of each file, as it was written


@dataclass(frozen=True)
class Run:
    path: Path
    settings: Settings  # once there is a model, always those that it was trained with
    unfinished: dict[str, Any] = field(default_factory=dict)  # where those of an interrupted training differ

    @staticmethod
    def open(path: Path | str, create: bool = False) -> "Run":
        path = Path(path).expanduser()
        if (path / SETTINGS).is_file():
            with _reading(path / SETTINGS):
                return _load(path)
        if not create:
            raise FpnetError(f"{path}: not a run folder: it has no {SETTINGS}. Make one with `fpnet train`.")
        if path.is_file() or any(path.glob("[!.]*")):
            raise FpnetError(f"{path}: not empty, and not a run folder. Choose a new folder for the run.")
        return Run(path, Settings())

    @staticmethod
    @contextmanager
    def locked(path: Path | str, create: bool = False) -> Iterator["Run"]:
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
        relative = {key: os.path.relpath(settings[key], here) for key in CAPTURES if settings[key]}
        stored = {"format": FORMAT, "settings": settings, "relative": relative, "unfinished": self.unfinished}
        write_json(self.path / SETTINGS, stored)

    def save_unfinished(self) -> None:
        """Note these settings for a training that begins, so that a command without options resumes it."""
        stored = Run.open(self.path, create=True) if self.record("train") else self
        differing = dict(asdict(self.settings).items() - asdict(stored.settings).items())
        replace(stored, unfinished=differing).save()

    def resumed(self) -> "Run":
        return Run(self.path, replace(self.settings, **self.unfinished))

    def changed(self, **settings: Any) -> "Run":
        return replace(self, settings=self.settings.changed(**settings))

    def record(self, stage: str) -> Record | None:
        path = self.path / stage / RECORD
        with _reading(path):
            return Record(**read_json(path)) if path.exists() else None

    def digest(self, stage: str) -> str:
        """Of the stage's files as they are now, so that an edit by hand makes later stages stale."""
        return digest_of(sorted(stage_files(self.path / stage).items()))

    def altered(self, stage: str) -> list[Path]:
        """The stage's files that were changed or deleted after it wrote them."""
        record, now = self.record(stage), stage_files(self.path / stage)
        written = record.files if record else {}
        return [self.path / stage / name for name, digest in written.items() if now.get(name) != digest]

    def set_aside(self, names: Iterable[str]) -> Path:
        """Move costly results to a new folder under earlier/, with the settings that they were made with."""
        stamp = time.strftime("%Y-%m-%d-%H%M%S")
        taken = len(list(self.path.glob(f"earlier/{stamp}*")))
        folder = self.path / "earlier" / (f"{stamp}-{taken}" if taken else stamp)
        earlier = Run(folder, Run.open(self.path).settings)
        folder.mkdir(parents=True)
        earlier.save()
        if base := earlier.settings.base:
            shutil.copytree(self.path / base, folder / base)
        for name in names:
            if (self.path / name).exists():
                (self.path / name).rename(folder / name)
        return folder

    @property
    def cache(self) -> Path:
        """Checkpoints and other work in progress. Deleting it loses no result."""
        return self.path / ".cache"


def _load(path: Path) -> Run:
    stored = read_json(path / SETTINGS)
    if stored["format"] != FORMAT:
        raise FpnetError(f"{path}: its format is {stored['format']}, but this fpnet reads format {FORMAT}.")
    settings = stored["settings"]
    for key, relative in stored.get("relative", {}).items():
        if not Path(settings[key]).exists() and (path / relative).exists():  # they moved along with the run
            settings[key] = str((path / relative).resolve())
    return Run(path, Settings(**settings), stored.get("unfinished", {}))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError) as error:
        raise FpnetError(f"{path}: damaged ({type(error).__name__}: {error})") from error


def stage_files(folder: Path) -> dict[str, str]:
    """The digest of each file, by name."""
    paths = sorted(folder.glob("[!.]*"))
    return {path.name: file_digest(path) for path in paths if path.is_file() and path.name != RECORD}


def digest_of(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    status = path.stat()
    return _file_digest(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=4096)  # one command asks many times, and the held-out frames can be large
def _file_digest(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
