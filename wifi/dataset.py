"""A data set: a folder with one sub-folder of captures per zone."""

import hashlib
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fpnet.base.errors import FpnetError, naming
from fpnet.base.progress import progress, say
from fpnet.wifi.bfm import Bfms, Indices, Matrices
from fpnet.wifi.captures import Capture, select_capture
from fpnet.wifi.channel import Channel
from fpnet.wifi.folders import Listing, list_captures, list_files, zone_folders
from fpnet.wifi.limits import check_limits
from fpnet.wifi.readers.contents import Shape, counts_text, shape_text
from fpnet.wifi.readers.formats import read_contents
from fpnet.wifi.selection import DEFAULT_SELECTION, Selection

_NAMES_SHOWN = 3


@dataclass(frozen=True)
class Dataset:
    v: Bfms
    zone: Indices  # [frames], into `zones`
    recording: Indices  # [frames]: unique over the data set, ascending in name order; frames in time order
    zones: tuple[str, ...]
    simulated: bool = False
    channel: Channel | None = None
    h: Matrices | None = None


def load_dataset(folder: Path | str, selection: Selection = DEFAULT_SELECTION) -> Dataset:
    folder = Path(folder)
    zones, listing = list_dataset(folder)
    captures = _read_all(folder, listing, selection, like=None)
    say(_summary(folder, listing, captures))
    check_alike(captures)
    number = {name: index for index, name in enumerate(zones)}
    frames = [len(capture.v) for capture in captures.values()]
    return Dataset(
        v=np.concatenate([capture.v for capture in captures.values()]),
        zone=np.repeat([number[path.relative_to(folder).parts[0]] for path in captures], frames),
        recording=np.repeat(np.arange(len(captures)), frames),
        zones=zones,
    )


def load_outside(
    folder_or_file: Path | str, like: Shape, selection: Selection = DEFAULT_SELECTION, quiet: bool = False
) -> Bfms:
    """The BFMs of every capture under a folder, at any depth, or of one file."""
    root = Path(folder_or_file)
    listing = list_captures(root)
    captures = _read_all(root, listing, selection, like)
    if not quiet:
        say(_summary(root, listing, captures))
    return np.concatenate([capture.v for capture in captures.values()])


def digest(folder_or_file: Path | str) -> str:
    """SHA-256 over the zone names and the captures' names and bytes. Side files and location play no part."""
    root = Path(folder_or_file)
    total = hashlib.sha256()
    for zone in zone_folders(root) if root.is_dir() else []:
        total.update(os.fsencode(zone.name) + b"/\0")
    for path in list_files(root).captures:
        with naming(path), path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").digest()
        total.update(os.fsencode(path.relative_to(root).as_posix()) + b"\0" + content)
    return total.hexdigest()


def list_dataset(folder: Path) -> tuple[tuple[str, ...], Listing]:
    """The zone names, and the files. Those outside every zone folder count as skipped."""
    zones = [] if folder.is_file() else zone_folders(folder)
    if not zones:
        raise FpnetError(f"{folder}: no zone folders; a data set has one sub-folder of captures per zone")
    check_limits(folder, zones=len(zones))
    listing = list_files(folder)
    loose = [path for path in listing.captures if path.parent == folder]
    captures = [path for path in listing.captures if path.parent != folder]
    filled = {path.relative_to(folder).parts[0] for path in captures}
    for zone in zones:
        if zone.name not in filled:
            raise FpnetError(f"{zone}: the zone folder is empty: it holds no captures")
    return tuple(zone.name for zone in zones), Listing(captures, listing.skipped + loose)


def check_alike(captures: dict[Path, Capture]) -> None:
    """Refuse captures whose BFMs cannot be compared, naming one of the minority."""
    shapes = {path: shape_text(capture.v.shape[1:]) for path, capture in captures.items()}
    _check_same(shapes, "captures differ in shape (tones x antennas x streams)", "")
    sides = {path: capture.beamformer for path, capture in captures.items() if capture.beamformer}
    _check_same(sides, "captures differ in which side is the beamformer", "; choose one with --beamformer")


def _check_same(values: dict[Path, str], cause: str, advice: str) -> None:
    counts = Counter(values.values())
    if len(counts) > 1:
        usual = counts.most_common(1)[0][0]
        example = next(path for path, value in values.items() if value == usual)
        odd = next(path for path, value in values.items() if value != usual)
        raise FpnetError(f"{odd}: {cause}: {values[odd]} here, but {usual} in {example}{advice}")


def _read_all(root: Path, listing: Listing, selection: Selection, like: Shape | None) -> dict[Path, Capture]:
    captures = {}
    with progress(f"Reading {root.name}", len(listing.captures)) as update:
        for path in listing.captures:
            captures[path] = select_capture(path, read_contents(path), selection, like)
            update(len(captures))
    return captures


def _summary(root: Path, listing: Listing, captures: dict[Path, Capture]) -> str:
    """What was kept and what was not, in one line."""
    frames = sum(len(capture.v) for capture in captures.values())
    summary = f"{root}: {frames:,} frames from {len(captures):,} file(s)."
    if left_out := sum((Counter(capture.left_out) for capture in captures.values()), Counter[str]()):
        summary += f" Left out: {counts_text(left_out)}."
    layouts = Counter(capture.series.layout for capture in captures.values() if capture.series.layout)
    if len(layouts) > 1:
        files = {f"of {layout}": count for layout, count in layouts.items()}
        summary += f" The files differ in layout: {counts_text(files)}."
    if listing.skipped:
        names = ", ".join(str(path.relative_to(root)) for path in listing.skipped[:_NAMES_SHOWN])
        more = " and others" if len(listing.skipped) > _NAMES_SHOWN else ""
        summary += f" Skipped {len(listing.skipped):,} other file(s): {names}{more}."
    return summary
