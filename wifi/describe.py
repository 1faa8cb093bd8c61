"""What a capture or a data set holds, as JSON-ready data and as text."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fpnet.base.errors import FpnetError
from fpnet.base.progress import progress
from fpnet.wifi.captures import Capture, select_capture
from fpnet.wifi.dataset import check_alike, list_dataset
from fpnet.wifi.folders import Listing, list_captures, zone_folders
from fpnet.wifi.readers.contents import Contents, Series, counts_text, shape_text
from fpnet.wifi.readers.formats import read_contents
from fpnet.wifi.selection import DEFAULT_SELECTION, Selection

_SIDES = {"rx": ", with the receiver as beamformer", "tx": ", with the transmitter as beamformer", None: ""}
_LINES_SHOWN = 20


def describe(path: Path | str, selection: Selection = DEFAULT_SELECTION) -> dict[str, Any]:
    """Describe a file, a data set or a flat folder of captures; docs/data.md lists the keys.

    What stands in the way of using it, such as a station still to be picked, is listed under "problems".
    Only a file that cannot be read at all, or a folder without captures, raises FpnetError.
    """
    root = Path(path)
    problems: list[str] = []
    zones = [zone.name for zone in zone_folders(root)] if root.is_dir() else []
    listing = _listing(root, zones, problems)
    formats: set[str] = set()
    series: Counter[Series] = Counter()
    left_out: Counter[str] = Counter()
    captures: dict[Path, Capture] = {}
    with progress(f"Reading {root.name}", len(listing.captures)) as update:
        for done, file in enumerate(listing.captures, 1):
            contents: Contents | None = None
            try:
                contents = read_contents(file)
                formats.add(contents.format)
                series.update({each: len(frames) for each, frames in contents.frames.items()})
                captures[file] = select_capture(file, contents, selection)
                left_out.update(captures[file].left_out)
            except FpnetError as error:
                if contents is None and file == root:
                    raise
                problems.append(str(error))
                left_out.update(contents.left_out if contents else {})
            update(done)
    try:
        check_alike(captures)
    except FpnetError as error:
        problems.append(str(error))
    shapes = Counter((capture.v.shape[1:], capture.beamformer) for capture in captures.values())
    shape, beamformer = shapes.most_common(1)[0][0] if shapes else (None, None)
    alike = [capture for capture in captures.values() if capture.v.shape[1:] == shape]
    return {
        "path": str(root),
        "format": ", ".join(sorted(formats)),
        "files": len(listing.captures),
        "frames": sum(len(capture.v) for capture in alike),
        "shape": shape and list(shape),
        "beamformer": beamformer,
        "stations": sorted({each.station for each in series if each.station}),
        "series": [
            asdict(each) | {"shape": shape_text(each.shape), "frames": frames}
            for each, frames in series.most_common()
        ],
        "zones": [_zone(root / name, captures) for name in zones],
        "left_out": dict(left_out),
        "skipped": [str(file.relative_to(root)) for file in listing.skipped],
        "problems": problems,
    }


def render(description: dict[str, Any]) -> str:
    """The text form of what `describe` returned."""
    bfms = "none"
    if description["shape"]:
        shape = shape_text(description["shape"])
        bfms = f"{description['frames']:,} frames of {shape} (tones x antennas x streams)"
    sections = {
        "Format": [description["format"] or "none"],
        "Holds": [_series_line(series) for series in description["series"]],
        "BFMs": [bfms + _SIDES[description["beamformer"]]],
        "Zones": [
            f"{zone['name']}: {zone['frames']:,} frames in {zone['recordings']:,} recording(s)"
            for zone in description["zones"]
        ],
        "Left out": [counts_text({reason: count}) for reason, count in description["left_out"].items()],
        "Skipped": _shortened(description["skipped"]),
        "Problems": _shortened(description["problems"]),
    }
    lines = [description["path"]]
    for title, entries in sections.items():
        for number, line in enumerate("\n".join(entries).splitlines()):
            lines.append(f"  {'' if number else title:<10}{line}")
    return "\n".join(lines)


def _listing(root: Path, zones: list[str], problems: list[str]) -> Listing:
    if zones:
        try:
            return list_dataset(root)[1]
        except FpnetError as error:
            problems.append(str(error))
    return list_captures(root)


def _zone(folder: Path, captures: dict[Path, Capture]) -> dict[str, Any]:
    frames = [len(capture.v) for file, capture in captures.items() if file.is_relative_to(folder)]
    return {"name": folder.name, "recordings": len(frames), "frames": sum(frames)}


def _series_line(series: dict[str, Any]) -> str:
    link = "".join(
        f" {word} {series[key]}" for word, key in (("from", "station"), ("to", "peer")) if series[key]
    )
    layout = f" ({series['layout']})" if series["layout"] else ""
    return f"{series['frames']:,} frames of shape {series['shape']}{link}{layout}"


def _shortened(entries: list[str]) -> list[str]:
    hidden = len(entries) - _LINES_SHOWN
    return entries if hidden <= 0 else [*entries[:_LINES_SHOWN], f"and {hidden:,} more"]
