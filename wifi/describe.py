"""What a capture or a data set holds, as JSON-ready data and as text."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import mode
from typing import Any

from fpnet.base.errors import FpnetError
from fpnet.base.progress import progress
from fpnet.wifi.captures import Stream
from fpnet.wifi.channel import common_channel, shape_text
from fpnet.wifi.dataset import check_one_zone_each
from fpnet.wifi.folders import Listing, list_captures, list_dataset, zone_folders
from fpnet.wifi.readers.contents import Contents, Series
from fpnet.wifi.readers.formats import read_contents
from fpnet.wifi.recordings import Captures, copies_among, notes_on, of_one_channel
from fpnet.wifi.selection import DEFAULT_SELECTION, CaptureRequest, Selection, layout_text
from fpnet.wifi.wording import alike, condensed, counts_text, printable, shortened

_SIDES = {"rx": ", with the receiver as beamformer", "tx": ", with the transmitter as beamformer", None: ""}
_LINES_SHOWN = 20


@dataclass(frozen=True)
class _Findings:
    formats: set[str] = field(default_factory=set)
    series: Counter[Series] = field(default_factory=Counter)  # frames
    left_out: Counter[str] = field(default_factory=Counter)
    problems: list[tuple[Path, str]] = field(default_factory=list)  # the file or folder, and the message


def describe(path: Path | str, selection: Selection = DEFAULT_SELECTION) -> dict[str, Any]:
    """Describe a file, a data set or a flat folder of captures; docs/formats.md lists the keys.

    What stands in the way of using it, such as a station still to be picked, is listed under "problems".
    Only a file that cannot be read at all, or a folder without captures, raises FpnetError.
    """
    root, request = Path(path), CaptureRequest(selection)
    found = _Findings()
    zones, listing = _listing(root, found)
    captures = _read_each(root, listing, request, found)
    captures, copies = _as_training_would(root, bool(zones), captures, request, found)
    for capture in captures.values():
        found.left_out.update(capture.left_out)
    first = next(iter(captures.values()), None)
    channel = first and common_channel([capture.channel for capture in captures.values()])
    return {
        "path": printable(root),
        "format": ", ".join(sorted(found.formats)),
        "files": len(listing.captures),
        "frames": sum(len(capture.v) for capture in captures.values()),
        "shape": channel and list(channel.shape),
        "beamformer": first and first.beamformer,
        "channel": channel and str(channel),
        "stations": sorted({each.station for each in found.series if each.station}),
        "series": [
            asdict(each) | {"shape": shape_text(each.shape), "frames": frames}
            for each, frames in found.series.most_common()
        ],
        "zones": [_zone(root / name, captures) for name in zones],
        "left_out": condensed(found.left_out),
        "skipped": [printable(file.relative_to(root)) for file in listing.skipped],
        "copies": [printable(file.relative_to(root)) for file in copies],
        "notes": list(map(printable, notes_on(captures))),
        "problems": _problem_lines(found.problems),
    }


def render(description: dict[str, Any]) -> str:
    """The text form of what `describe` returned."""
    bfms = "none"
    if description["shape"]:
        shape = shape_text(description["shape"])
        bfms = f"{description['frames']:,} frames of {shape} (tones x antennas x streams)"
    sections = {
        "Format": [description["format"] or "none"],
        "Holds": shortened([_series_line(series) for series in description["series"]], _LINES_SHOWN),
        "BFMs": [bfms + _SIDES[description["beamformer"]]],
        "Channel": [description["channel"] or ""],
        "Notes": description["notes"],
        "Zones": [
            f"{zone['name']}: {zone['frames']:,} frames in {zone['recordings']:,} recording(s)"
            for zone in description["zones"]
        ],
        "Left out": [counts_text({reason: count}) for reason, count in description["left_out"].items()],
        "Skipped": shortened(description["skipped"], _LINES_SHOWN),
        "Copies": shortened(description["copies"], _LINES_SHOWN),
        "Problems": shortened(description["problems"], _LINES_SHOWN),
    }
    lines = [description["path"]]
    for title, entries in sections.items():
        for number, line in enumerate("\n".join(entries).splitlines()):
            lines.append(f"  {'' if number else title:<10}{line}")
    return "\n".join(lines)


def _listing(root: Path, found: _Findings) -> tuple[tuple[str, ...], Listing]:
    try:
        return list_dataset(root)
    except FpnetError as error:
        found.problems.append((root, str(error)))
        return tuple(zone.name for zone in zone_folders(root)), list_captures(root)


def _read_each(root: Path, listing: Listing, request: CaptureRequest, found: _Findings) -> Captures:
    captures = {}
    with progress(f"Reading {root.name}", len(listing.captures)) as update:
        for done, file in enumerate(listing.captures, 1):
            contents: Contents | None = None
            try:
                contents = read_contents(file, request.reading)
                found.formats.add(contents.format)
                found.series.update({each: len(frames) for each, frames in contents.frames.items()})
                captures[file] = Stream(file, contents, request, quiet=True).whole()
            except FpnetError as error:
                if contents is None and file == root:
                    raise
                found.problems.append((file, str(error)))
                found.left_out.update(contents.left_out if contents else {})
            update(done)
    return captures


def _as_training_would(
    root: Path, zoned: bool, captures: Captures, request: CaptureRequest, found: _Findings
) -> tuple[Captures, list[Path]]:
    """The captures of the commonest channel, less the copies; and those copies."""
    if len(captures) < 2:
        return captures, []
    try:
        captures = of_one_channel(captures, request)
    except FpnetError as error:
        found.problems.append((root, str(error)))
        shape = mode(capture.channel.shape for capture in captures.values())
        captures = {file: capture for file, capture in captures.items() if capture.channel.shape == shape}
    copies = copies_among(captures)
    try:
        check_one_zone_each(root, copies if zoned else {})
    except FpnetError as error:
        found.problems.append((root, str(error)))
    return {file: capture for file, capture in captures.items() if file not in copies}, list(copies)


def _problem_lines(problems: list[tuple[Path, str]]) -> list[str]:
    """Files that have the same problem share a line."""
    messages = defaultdict(list)
    for path, message in problems:
        messages[message.removeprefix(str(path))].append(printable(message))
    lines = []
    for causes in alike(messages):
        first, *others = (message for cause in causes for message in messages[cause])
        lines.append(first + (f" (and {len(others):,} more file(s) like it)" if others else ""))
    return lines


def _zone(folder: Path, captures: Captures) -> dict[str, Any]:
    frames = [len(capture.v) for file, capture in captures.items() if file.is_relative_to(folder)]
    return {"name": printable(folder.name), "recordings": len(frames), "frames": sum(frames)}


def _series_line(series: dict[str, Any]) -> str:
    link = "".join(
        f" {word} {series[key]}" for word, key in (("from", "station"), ("to", "peer")) if series[key]
    )
    layout = layout_text(series["layout"], series["band"])
    return f"{series['frames']:,} frames of shape {series['shape']}{link}" + (
        f" ({layout})" if layout else ""
    )
