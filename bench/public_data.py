"""Rebuild the public data sets from their authors' repositories: `python -m fpnet.bench.public_data OUT`."""

import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from fpnet.base.errors import FpnetError
from fpnet.base.files import writing_into
from fpnet.base.progress import progress, say
from fpnet.wifi.readers.intel import read_intel

_OFFICE_LOG = re.compile(r"01_rawdata/d\d\d/d(\d\d)_p(\d\d)_l0(\d)\.dat")
_OFFICE_DAYS = {"office": range(2, 25), "office-later": range(25, 29)}
# By day, the background recordings that the authors' notes place away from the zones and their cabinets
_BACKGROUNDS = {98: (1, 4, 5, 6, 7, 10, 13, 15, 19, 20), 99: (1, 2, 3)}
_ARC_LOG = re.compile(
    r"experimental-data/lgtm-distance-angle-experiments-monitor-data/"
    r"lgtm-monitor\.dat--(\dm)-(neg-)?(\d+)-degrees--laptop-1--test-(\d+)"
)


@dataclass(frozen=True)
class Excerpt:
    source: str  # in the repository
    target: Path  # under OUT; its first part is the data set
    packets: int  # kept, from the start


@dataclass(frozen=True)
class Repository:
    url: str
    commit: str
    credit: str
    licence: str  # the file that holds it
    select: Callable[[list[str]], Iterator[Excerpt]]


def _office(paths: list[str]) -> Iterator[Excerpt]:
    """Every other collection period, and the backgrounds."""
    logs = [log for log in map(_OFFICE_LOG.fullmatch, paths) if log]
    for name, days in _OFFICE_DAYS.items():
        periods = sorted({log.group(1, 2) for log in logs if int(log[1]) in days})[::2]
        for log in logs:
            if log.group(1, 2) in periods:
                yield Excerpt(log[0], Path(name, f"zone-{log[3]}", f"d{log[1]}-p{log[2]}.dat"), 160)
    for day, numbers in _BACKGROUNDS.items():
        for number in numbers:
            target = Path("office-outside", f"d{day}-background{number:02}.dat")
            yield Excerpt(f"01_rawdata/d{day}/d{day}_background{number:02}.dat", target, 400)


def _arc(paths: list[str]) -> Iterator[Excerpt]:
    """Every trial that the first laptop logged."""
    for log in filter(None, map(_ARC_LOG.fullmatch, paths)):
        distance, negative, angle, trial = log.groups()
        zone = f"{distance}-{'minus' if negative else 'plus'}{int(angle):02}"
        yield Excerpt(log[0], Path("arc", zone, f"trial-{int(trial):02}.dat"), 200)


REPOSITORIES = {
    "office": Repository(
        "https://github.com/iVANET-PolyU/CSI_IPS_2020-21",
        "e7b4066d932febe85fe833f1b7058a18ec9805ca",
        "Josyl Rocamora Reyes and colleagues, Hong Kong PolyU; doi 10.1016/j.eswa.2024.125802",
        "LICENSE",
        _office,
    ),
    "arc": Repository(
        "https://github.com/egaebel/lgtm",
        "5e8061590ffb364c0cedd59ab4f15634698843b1",
        "Ethan Gaebel",
        "README.md",
        _arc,
    ),
}


def rebuild(out: Path, office: str | None = None, arc: str | None = None) -> None:
    """Write the data sets under `out`. `office` and `arc` name a local clone or another URL to read from."""
    for name, source in {"office": office, "arc": arc}.items():
        repository = REPOSITORIES[name]
        try:
            _rebuild(out, name, repository, source or repository.url)
        except OSError as error:
            raise FpnetError(f"{error.filename or out}: {error.strerror}") from error


def first_packets(log: bytes, packets: int) -> bytes:
    """An Intel 5300 log up to the end of its `packets`-th CSI record; empty if it has none."""
    series = read_intel(log).frames.values()
    starts = sorted(start for frames in series for _, start in frames.rows().tolist())[:packets]
    return log[: starts[-1] + 2 + int.from_bytes(log[starts[-1] : starts[-1] + 2], "big")] if starts else b""


def _rebuild(out: Path, name: str, repository: Repository, source: str) -> None:
    (out / "licences").mkdir(parents=True, exist_ok=True)
    with _opened(source, repository.commit) as clone:

        def read(path: str) -> bytes:
            return _git(clone, f"{source}: cannot read {path}", "show", f"{repository.commit}:{path}")

        missing = f"{source}: not a clone of {repository.url} that holds commit {repository.commit[:8]}"
        listing = _git(clone, missing, "ls-tree", "-r", "-z", "--full-tree", "--name-only", repository.commit)
        excerpts = list(repository.select(listing.decode().split("\0")))
        (out / "licences" / f"{name}.txt").write_bytes(read(repository.licence))
        for folder in dict.fromkeys(excerpt.target.parts[0] for excerpt in excerpts):
            if (out / folder).exists():
                say(f"{out / folder}: exists, and is left as it is. Remove it to rebuild it.")
                continue
            chosen = [excerpt for excerpt in excerpts if excerpt.target.parts[0] == folder]
            with writing_into(out / folder) as draft, progress(folder, len(chosen)) as update:
                for done, excerpt in enumerate(chosen, start=1):
                    if not (log := first_packets(read(excerpt.source), excerpt.packets)):
                        raise FpnetError(f"{source}: {excerpt.source} holds no Intel 5300 CSI")
                    target = draft / excerpt.target.relative_to(folder)
                    target.parent.mkdir(exist_ok=True)
                    target.write_bytes(log)
                    update(done)
            say(f"{out / folder}: {len(chosen)} recordings by {repository.credit}.")


@contextmanager
def _opened(source: str, commit: str) -> Iterator[Path]:
    """A local clone as it is; of a URL, the one commit in a temporary repository."""
    if "://" not in source and "@" not in source:
        if not Path(source).is_dir():
            raise FpnetError(f"{source}: no such folder")
        yield Path(source)
        return
    with TemporaryDirectory() as folder:
        say(f"Fetching {source} at {commit[:8]}.")
        failure = f"{source}: cannot fetch commit {commit[:8]}"
        _git(Path(folder), failure, "init", "--bare")
        _git(Path(folder), failure, "fetch", "--depth=1", "--", source, commit)
        yield Path(folder)


def _git(folder: Path, failure: str, *arguments: str) -> bytes:
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True)
    except FileNotFoundError:
        raise FpnetError("git: not on PATH; the public data sets are read with it") from None
    if done.returncode:
        raise FpnetError(f"{failure} ({' '.join(done.stderr.decode(errors='replace').split())})")
    return done.stdout


def main(
    out: Annotated[Path, typer.Argument(help="The folder to write the data sets to.")],
    office: Annotated[str | None, typer.Option(help="A clone or mirror of the office repository.")] = None,
    arc: Annotated[str | None, typer.Option(help="A clone or mirror of the arc repository.")] = None,
) -> None:
    """Write office, office-later, office-outside and arc, with their licences."""
    try:
        rebuild(out, office, arc)
    except FpnetError as error:
        say(f"error: {error}")
        sys.exit(1)


if __name__ == "__main__":
    typer.run(main)
