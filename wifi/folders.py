"""Tell the captures in a folder from what people leave beside them.

A data set's digest covers exactly the files that count as captures here. So these rules are fixed: if a new
reader widened them, an upgrade of fpnet would retrain a deployed model.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from fpnet.base.errors import FpnetError, naming
from fpnet.wifi.limits import check_limits
from fpnet.wifi.readers.array_files import MAT5, MAT73, NPY, NPZ
from fpnet.wifi.readers.atheros import is_atheros
from fpnet.wifi.readers.formats import ESP32_CAUSE, HEAD_BYTES, is_esp32
from fpnet.wifi.readers.intel import is_intel
from fpnet.wifi.readers.pcap import is_pcap
from fpnet.wifi.readers.picoscenes import is_picoscenes
from fpnet.wifi.wording import printable

_SYSTEM_NAME = re.compile(r"\..*|__MACOSX|__pycache__|@eaDir|Thumbs\.db|desktop\.ini", re.IGNORECASE)
_CAPTURE_NAME = re.compile(r".*\.(dat|csi|pcap|pcapng|cap|npy|npz|mat)", re.IGNORECASE)
_SIDE_NAME = re.compile(
    r".*(readme|timestamp).*|.*(stp|\.(txt|md|csv|pdf|png|jpe?g|heic|docx?|xlsx?|pptx?))", re.IGNORECASE
)
_TIMESTAMP_ARRAY = re.compile(r".*timestamps?\.npy|timestamps?\.(npz|mat)", re.IGNORECASE)
_UNDER_ANY_NAME = (is_pcap, is_picoscenes, is_intel, is_atheros)
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1a]")


@dataclass(frozen=True)
class Listing:
    captures: list[Path]  # in name order; whatever is not plainly a side file, so that its reader can object
    skipped: list[Path]


def list_dataset(root: Path, without: Path | None = None) -> tuple[tuple[str, ...], Listing]:
    """The zone names, and the files. Where there are zones, captures outside all of them count as skipped."""
    zones = zone_folders(root, without)
    if not zones:
        return (), list_captures(root, without)
    listing = list_files(root, without)
    loose = [path for path in listing.captures if path.parent == root]
    captures = [path for path in listing.captures if path.parent != root]
    filled = {path.relative_to(root).parts[0] for path in captures}
    if loose and not filled:  # the sub-folders hold notes or pictures
        return (), listing
    check_limits(root, zones=len(zones))
    for zone in zones:
        if printable(zone.name) != zone.name:
            raise FpnetError(f"{printable(zone)}: a zone's name must be UTF-8 text; rename the folder")
        if zone.name not in filled:
            _explain_esp32([path for path in listing.skipped if path.is_relative_to(zone)])
            raise FpnetError(f"{zone}: the zone folder is empty: it holds no captures")
    return tuple(zone.name for zone in zones), Listing(captures, listing.skipped + loose)


def list_captures(root: Path, without: Path | None = None) -> Listing:
    """As `list_files`, where finding no capture is an error."""
    listing = list_files(root, without)
    if not listing.captures:
        _explain_esp32(listing.skipped)
        raise FpnetError(f"{root}: the folder holds no captures")
    return listing


def list_files(root: Path, without: Path | None = None) -> Listing:
    """Everything under a folder, at any depth, but for the file or folder `without`; or the file itself."""
    if not root.is_dir():
        return Listing([root], [])
    listing = Listing([], [])
    for path in _entries(root, without):
        if _SYSTEM_NAME.fullmatch(path.name) or _leads_back(path) or (path.is_file() and _is_side_file(path)):
            listing.skipped.append(path)
        else:
            inner = list_files(path, without)
            listing.captures.extend(inner.captures)
            listing.skipped.extend(inner.skipped)
    return listing


def zone_folders(root: Path, without: Path | None = None) -> list[Path]:
    """A folder that is there only to hold `without` is no zone."""
    entries = _entries(root, without) if root.is_dir() else []
    folders = [path for path in entries if path.is_dir() and not _SYSTEM_NAME.fullmatch(path.name)]
    holders = without.resolve().parents if without else ()
    return [path for path in folders if path.resolve() not in holders or list_files(path, without).captures]


def _entries(folder: Path, without: Path | None) -> list[Path]:
    with naming(folder):
        entries = sorted(folder.iterdir(), key=lambda path: path.name)
    if without is None:
        return entries
    left_out = os.path.realpath(without)
    return [path for path in entries if os.path.realpath(path) != left_out]


def _leads_back(path: Path) -> bool:
    """Whether this is a link to a folder that the walk is already in."""
    return path.is_symlink() and path.is_dir() and any(path.samefile(above) for above in path.parents)


def _explain_esp32(skipped: list[Path]) -> None:
    for path in skipped:
        if path.is_file() and is_esp32(_head(path)):
            raise FpnetError(f"{path}: {ESP32_CAUSE}")


def _head(path: Path) -> bytes:
    with naming(path), path.open("rb") as file:
        return file.read(HEAD_BYTES)


def _is_side_file(path: Path) -> bool:
    if _TIMESTAMP_ARRAY.fullmatch(path.name):
        return True
    side_name = _SIDE_NAME.fullmatch(path.name)
    if _CAPTURE_NAME.fullmatch(path.name) and not side_name:
        return False
    head = _head(path)
    if head.startswith(b"PK") and path.suffix.lower() != ".npz":  # office documents are zip files too
        return bool(side_name)
    if head.startswith((NPY, NPZ, MAT5, MAT73)) or any(is_format(head) for is_format in _UNDER_ANY_NAME):
        return False
    return bool(side_name or not _NOT_TEXT.search(head))
