"""Jobs, their cache, and the cores or cluster that run them.

A worker gets all its inputs with the job and hands its result back, so it needs no shared file system.
"""

import hashlib
import io
import json
import threading
import time
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, redirect_stderr
from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path
from types import GenericAlias
from typing import Any, get_type_hints

import numpy as np
from joblib import Parallel, delayed, parallel_config
from numpy.typing import NDArray
from pydantic import ConfigDict, TypeAdapter

from fpnet.base.errors import FpnetError
from fpnet.base.files import write_arrays
from fpnet.base.progress import say
from fpnet.base.sources import digest

_ARRAY = "npz"
_CONNECT_SECONDS = 10
_ONE_AT_A_TIME = threading.Lock()  # torch's generator belongs to the process, and Dask may run threads


@dataclass(frozen=True)
class Job[Result]:
    """`function(*arguments)`, where an argument that is a job stands for its result.

    The `repr` of every other argument must tell it from all that would give another result.
    The function declares what it returns: dataclasses of arrays and of what JSON can hold.
    """

    label: str
    function: Callable[..., Result]
    arguments: tuple[Any, ...]

    @cached_property
    def key(self) -> str:
        arguments = [item.key if isinstance(item, Job) else item for item in self.arguments]
        identity = self.function.__name__, digest(self.function.__module__), arguments
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:20]

    @property
    def needs(self) -> list[Job[Any]]:
        return [item for item in self.arguments if isinstance(item, Job)]


class Runner:
    """Runs what the folder `cache` lacks, and stores each result as soon as it arrives."""

    def __init__(self, cache: Path) -> None:
        self.cache = cache

    def gather[Name, Result](self, jobs: Mapping[Name, Job[Result]]) -> dict[Name, Result]:
        missing: dict[str, Job[Any]] = {}
        wanted = list(jobs.values())
        for job in wanted:
            if job.key not in missing and not self._path(job).exists():
                missing[job.key] = job
                wanted += job.needs
        total = len(missing)
        while missing:
            ready = [job for job in missing.values() if not any(need.key in missing for need in job.needs)]
            calls = (delayed(_execute)(job.key, job.function, self._inputs(job)) for job in ready)
            # Without memory maps: they are read-only, and torch wants arrays that it may write.
            parallel = Parallel(return_as="generator_unordered", batch_size=1, max_nbytes=None)
            for key, result, seconds in parallel(calls):
                job = missing.pop(key)
                self._store(job, result)
                say(f"  {total - len(missing)}/{total} {job.label}: {seconds:.0f} s")
        return {name: self._load(job) for name, job in jobs.items()}

    def _inputs(self, job: Job[Any]) -> list[Any]:
        return [self._load(item) if isinstance(item, Job) else item for item in job.arguments]

    def _path(self, job: Job[Any]) -> Path:
        return self.cache / f"{job.function.__name__}-{job.key}.npz"

    def _store(self, job: Job[Any], result: Any) -> None:
        """As JSON, with each array by its name in the archive, so that loading runs no code from the file."""
        arrays: dict[str, NDArray[Any]] = {}

        def plain(value: Any) -> Any:
            if not isinstance(value, np.ndarray):
                return {field.name: getattr(value, field.name) for field in fields(value)}
            arrays[name := f"array{len(arrays)}"] = value
            return {_ARRAY: name}

        text = json.dumps(result, default=plain)
        self.cache.mkdir(parents=True, exist_ok=True)
        write_arrays(self._path(job), {"json": np.array(text), **arrays})

    def _load[Result](self, job: Job[Result]) -> Result:
        try:
            with np.load(self._path(job)) as stored:
                plain = json.loads(
                    stored["json"].item(), object_hook=lambda x: stored[x[_ARRAY]] if _ARRAY in x else x
                )
            return _reader(job.function).validate_python([plain])[0]
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise FpnetError(f"{self._path(job)}: damaged. Delete it, and its job runs again.") from error


@cache
def _reader(function: Callable[..., Any]) -> TypeAdapter[Any]:
    """Of a list of its results: pydantic takes no settings for a bare dataclass."""
    results: Any = GenericAlias(list, get_type_hints(function)["return"])
    return TypeAdapter(results, config=ConfigDict(arbitrary_types_allowed=True))


def workers(jobs: int | None, cluster: str | None) -> AbstractContextManager[Any]:
    """Where a `Runner`'s jobs run inside this context."""
    if jobs is not None and jobs < 1:
        raise FpnetError(f"--jobs is {jobs}; it must be 1 or more")
    if jobs and cluster:
        raise FpnetError("--jobs counts local cores, and a --cluster uses all its own; give one of the two")
    return _dask(cluster) if cluster else parallel_config(n_jobs=jobs or -1)


@contextmanager
def _dask(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError:
        raise FpnetError("--cluster needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise FpnetError(f"{address}: no Dask scheduler answers there ({error})") from error
    with client, parallel_config(backend="dask", n_jobs=-1):
        yield


def _execute[Result](
    key: str, function: Callable[..., Result], inputs: list[Any]
) -> tuple[str, Result, float]:
    with _ONE_AT_A_TIME, redirect_stderr(io.StringIO()):  # the workers' progress bars would overlap
        started = time.process_time()
        return key, function(*inputs), time.process_time() - started
