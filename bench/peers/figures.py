"""What the benchmark finds, and the cache that keeps each measurement by its inputs."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from fpnet.base.files import read_json, write_json
from fpnet.hls_export.folding.resources import Resources
from fpnet.hw.yosys.netlist import Size

OURS, WHOLE_CORE = "fpnet", "fpnet, whole core"
FINN, FINN_REQUANT, ALKAID = "stock FINN", "stock FINN, Requant", "alkaid"


@dataclass(frozen=True)
class Figures:
    """One design of one part. Without `frames`, its cycles are modelled and not simulated."""

    design: str
    cycles: int | None = None
    frames: int = 0  # that were simulated, with no wrong value
    size: Size | None = None  # from Yosys
    dsps: int | None = None  # from the folding, where Yosys has not run
    note: str = ""

    @property
    def area(self) -> float | None:
        return Resources(**vars(self.size)).area if self.size else None


@dataclass(frozen=True)
class Contest:
    """The designs of one network at its least latency, or of one core's networks at a deadline."""

    part: str
    deadline_us: float | None
    designs: list[Figures]

    def of(self, design: str) -> Figures | None:
        return next((each for each in self.designs if each.design == design), None)

    @property
    def area_ratio(self) -> float | None:
        """Our area over that of the smaller of FINN's designs."""
        ours, theirs = self.of(OURS), (self.of(FINN), self.of(FINN_REQUANT))
        areas = [each.area for each in theirs if each and each.area]
        return ours.area / min(areas) if ours and ours.area and areas else None


@dataclass(frozen=True)
class Comparison:
    preset: str
    target: str
    clock_mhz: float
    versions: dict[str, str]
    contests: list[Contest]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Cache:
    folder: Path

    def kept[Result](self, kind: type[Result], measure: Callable[[], Result], *inputs: object) -> Result:
        path, records = self.folder / f"{_key(inputs)}.json", TypeAdapter(kind)
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            write_json(path, records.dump_python(measure()))
        return records.validate_python(read_json(path))

    def workplace(self, name: str) -> Path:
        """A path where nothing lies. What is written there stays until the next measurement of that name."""
        shutil.rmtree(self.folder / name, ignore_errors=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / name


def together(design: str, parts: list[Figures]) -> Figures:
    """Side by side. If one was not built, that one."""
    if unbuilt := [each for each in parts if not each.size]:
        return replace(unbuilt[0], design=design)
    total = Size(*map(sum, zip(*(vars(each.size).values() for each in parts), strict=True)))
    cycles, frames = max(each.cycles or 0 for each in parts), min(each.frames for each in parts)
    return Figures(design, cycles, frames, total, note="; ".join(each.note for each in parts if each.note))


def contents(paths: Iterable[Path]) -> list[tuple[str, str]]:
    return [(path.name, hashlib.sha256(path.read_bytes()).hexdigest()) for path in sorted(paths)]


def _key(inputs: object) -> str:
    text = json.dumps(inputs, default=lambda x: x.tolist() if isinstance(x, np.ndarray) else vars(x))
    return hashlib.sha256(text.encode()).hexdigest()[:16]
