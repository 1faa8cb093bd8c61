"""Many capture files as one body of recordings: of one channel, and each counted once."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from fpnet.base.errors import FpnetError
from fpnet.base.progress import progress
from fpnet.wifi.captures import Capture, Stream, is_converted
from fpnet.wifi.channel import common_channel
from fpnet.wifi.copies import find_copies
from fpnet.wifi.readers.formats import read_contents
from fpnet.wifi.selection import CaptureRequest
from fpnet.wifi.wording import alike, shortened

Captures = dict[Path, Capture]

_UNMIXABLE = {"shape", "station_antennas"}


def read_all(root: Path, files: list[Path], request: CaptureRequest) -> Captures:
    captures = {}
    with progress(f"Reading {root.name}", len(files)) as update:
        for path in files:
            captures[path] = _read(path, request)
            update(len(captures))
    return captures


def of_one_channel(captures: Captures, request: CaptureRequest) -> Captures:
    """A file whose commonest frames are not of the commonest channel is read again, for those that are."""
    frames = defaultdict(list)
    for capture in captures.values():
        frames[capture.channel].append(len(capture.v))
    usual, *others = sorted(frames, key=lambda channel: (-len(frames[channel]), -sum(frames[channel])))
    for channel in others:  # they may know what the commonest does not say
        usual = usual if channel.differences(usual) else common_channel([usual, channel])
    settled = dict(captures)
    mixing = request.selection.mix_channels or request.usual.mix_channels or not request.reading.screened
    for path, capture in captures.items():
        differences = capture.channel.differences(usual)
        mixable = not differences.keys() & _UNMIXABLE
        if not differences or (mixable and mixing):
            continue
        try:
            settled[path] = _read(path, replace(request, like=usual))
        except FpnetError:
            found, common = (", ".join(side) for side in zip(*differences.values(), strict=True))
            advice = "Move it out, or pick frames with --shape" + mixable * ", or pass --mix-channels"
            raise FpnetError(f"{path}: it has {found}, and most captures have {common}. {advice}") from None
    return settled


def copies_among(captures: Captures) -> dict[Path, Path]:
    """For each file that repeats another, that other. A source stands before its links and conversions."""
    paths = sorted(
        captures, key=lambda path: (path.is_symlink(), path.suffix == ".npz" and is_converted(path))
    )
    copies = find_copies([captures[path].v for path in paths])
    return {paths[copy]: paths[original] for copy, original in sorted(copies.items())}


def notes_on(captures: Mapping[Path, Capture]) -> list[str]:
    """How the files were read: a line for each kind of note, with the first file that has it."""
    files: dict[str, list[Path]] = {}
    for path, capture in captures.items():
        for note in capture.notes:
            files.setdefault(note, []).append(path)
    lines = []
    for group in alike(files):
        others = sum(len(files[note]) for note in group) - 1
        lines.append(
            f"{files[group[0]][0]}: {group[0]}" + (f" (and {others:,} more like it)" if others else "")
        )
    return shortened(lines, 6)


def _read(path: Path, request: CaptureRequest) -> Capture:
    return Stream(path, read_contents(path, request.reading), request, quiet=True).whole()
