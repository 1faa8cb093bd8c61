"""Writes that leave the earlier result whole when they are interrupted."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpnet.base.errors import naming


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path beside `target` to write a file to, and rename it over `target` on success."""
    draft = target.with_name(f".draft-{os.getpid()}-{target.name}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def draft_folder(target: Path) -> Iterator[Path]:
    """Yield an empty folder beside `target`. It is deleted at the end, unless it was renamed."""
    draft = target.with_name(f".draft-{target.name}")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def writing_into(target: Path) -> Iterator[Path]:
    """Yield an empty folder. On success its files move into `target`, where all others stay."""
    with draft_folder(target) as draft:
        yield draft
        for path in [path for path in draft.rglob("*") if not path.is_dir()]:
            place = target / path.relative_to(draft)
            place.parent.mkdir(parents=True, exist_ok=True)
            path.replace(place)


def write_json(path: Path, value: Any) -> None:
    """A file that holds the value already is left alone, so that a full disk cannot spoil it."""
    # The bytes of a file name that are not UTF-8 become JSON's own escapes.
    content = (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")
    if not path.is_file() or path.read_bytes() != content:
        with replacing(path) as draft:
            draft.write_bytes(content)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_arrays(path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    with naming(path), replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def user_cache() -> Path:
    """For built simulators. They stay out of run folders, so that no program from one is ever started."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fpnet"
