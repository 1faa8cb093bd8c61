"""A data set: a folder with one sub-folder of captures per zone, or with captures and no zones."""

import hashlib
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fpnet.base.errors import FpnetError, naming
from fpnet.base.progress import say
from fpnet.wifi.bfm import Bfms, Indices, Matrices
from fpnet.wifi.channel import Channel, Shape, common_channel
from fpnet.wifi.copies import find_copies
from fpnet.wifi.folders import Listing, list_captures, list_dataset, list_files, zone_folders
from fpnet.wifi.recordings import Captures, copies_among, notes_on, of_one_channel, read_all
from fpnet.wifi.selection import DEFAULT_SELECTION, CaptureRequest, Selection
from fpnet.wifi.wording import counts_text, printable

_NAMES_SHOWN = 3


@dataclass(frozen=True)
class Dataset:
    v: Bfms
    zone: Indices  # [frames], into `zones`; all 0 where there are none
    recording: Indices  # [frames]: unique over the data set, ascending in name order; frames in time order
    zones: tuple[str, ...]  # none in a data set for a codec alone
    simulated: bool = False
    channel: Channel | None = None  # what the captures have in common
    h: Matrices | None = None  # [frames, tones, station antennas, beamformer antennas], if it was asked for
    files: tuple[Path, ...] = ()  # by recording, unless simulated


def load_dataset(
    folder: Path | str,
    selection: Selection = DEFAULT_SELECTION,
    like: Channel | Shape | None = None,
    *,
    usual: Selection = DEFAULT_SELECTION,
    without: Path | str | None = None,
    csi: bool = False,
) -> Dataset:
    """`without` is a file or folder that is no part of it. The rest make a `CaptureRequest`."""
    root, request = Path(folder), CaptureRequest(selection, like, usual, csi)
    zones, listing = list_dataset(root, Path(without) if without else None)
    captures = of_one_channel(read_all(root, listing.captures, request), request)
    copies = copies_among(captures)
    if zones:
        check_one_zone_each(root, copies)
    return _assembled(root, zones, listing, captures, copies, quiet=False)


def load_captures(
    folder_or_file: Path | str,
    selection: Selection,
    like: Channel | Shape,
    *,
    usual: Selection = DEFAULT_SELECTION,
    apart_from: Dataset | None = None,
    csi: bool = False,
    quiet: bool = False,
) -> Dataset:
    """Every capture at any depth, with no zones. One that is in the data set `apart_from` too is refused."""
    root = Path(folder_or_file)
    listing = list_captures(root)
    captures = read_all(root, listing.captures, CaptureRequest(selection, like, usual, csi))
    dataset = _assembled(root, (), listing, captures, copies_among(captures), quiet)
    if apart_from and apart_from.files:
        files = apart_from.files + dataset.files
        for pair in find_copies(_recordings(apart_from) + _recordings(dataset)).items():
            inside, outside = sorted(pair)
            if inside < len(apart_from.files) <= outside:
                cause = f"this is the same recording as {files[inside]}, so it is not from outside the zones"
                raise FpnetError(f"{files[outside]}: {cause}")
    return dataset


def digest(folder_or_file: Path | str, without: Path | str | None = None) -> str:
    """SHA-256 over the zone names and the captures' names and bytes. Side files and location play no part.

    A change of it retrains a deployed model, so for the same files it must never change.
    """
    root, left_out = Path(folder_or_file), Path(without) if without else None
    total = hashlib.sha256()
    for zone in zone_folders(root, left_out):
        total.update(os.fsencode(zone.name) + b"/\0")
    for path in list_files(root, left_out).captures:
        with naming(path), path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").digest()
        total.update(os.fsencode(path.relative_to(root).as_posix()) + b"\0" + content)
    return total.hexdigest()


def check_one_zone_each(root: Path, copies: Mapping[Path, Path]) -> None:
    for copy, original in copies.items():
        if _zone_of(root, copy) != _zone_of(root, original):
            raise FpnetError(f"{copy}: this is the same recording as {original}, in another zone; remove one")


def _zone_of(root: Path, path: Path) -> str:
    return path.relative_to(root).parts[0]


def _recordings(dataset: Dataset) -> list[Bfms]:
    return np.split(dataset.v, np.flatnonzero(np.diff(dataset.recording)) + 1)


def _assembled(
    root: Path,
    zones: tuple[str, ...],
    listing: Listing,
    read: Captures,
    copies: Mapping[Path, Path],
    quiet: bool,
) -> Dataset:
    captures = {path: capture for path, capture in read.items() if path not in copies}
    if not quiet:
        say(printable("\n".join([*notes_on(captures), _summary(root, listing, captures, copies)])))
    frames = [len(capture.v) for capture in captures.values()]
    csi = [capture.h for capture in captures.values() if capture.h is not None]
    return Dataset(
        v=np.concatenate([capture.v for capture in captures.values()]),
        zone=np.repeat([zones.index(_zone_of(root, path)) if zones else 0 for path in captures], frames),
        recording=np.repeat(np.arange(len(captures)), frames),
        zones=zones,
        channel=common_channel([capture.channel for capture in captures.values()]),
        h=np.concatenate(csi) if csi else None,
        files=tuple(captures),
    )


def _summary(root: Path, listing: Listing, captures: Captures, copies: Mapping[Path, Path]) -> str:
    """What was kept and what was not, in one line."""
    frames = sum(len(capture.v) for capture in captures.values())
    summary = f"{root}: {frames:,} frames from {len(captures):,} file(s)."
    if left_out := sum((Counter(capture.left_out) for capture in captures.values()), Counter[str]()):
        summary += f" Left out: {counts_text(left_out)}."
    layouts = Counter(capture.series.layout for capture in captures.values() if capture.series.layout)
    if len(layouts) > 1:
        files = {f"of {layout}": count for layout, count in layouts.items()}
        summary += f" The files differ in layout: {counts_text(files)}."
    if copies:
        copy, original = (path.relative_to(root) for path in next(iter(copies.items())))
        summary += f" Counted once: {len(copies):,} file(s) repeat another, as {copy} does {original}."
    if listing.skipped:
        names = ", ".join(str(path.relative_to(root)) for path in listing.skipped[:_NAMES_SHOWN])
        more = " and others" if len(listing.skipped) > _NAMES_SHOWN else ""
        summary += f" Skipped {len(listing.skipped):,} other file(s): {names}{more}."
    return summary
