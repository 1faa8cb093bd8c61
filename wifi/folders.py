"""Tell the captures in a folder from what people leave beside them."""

import re
from dataclasses import dataclass
from pathlib import Path

from fpnet.base.errors import FpnetError, naming
from fpnet.wifi.readers.formats import HEAD_BYTES, reader_for

_SYSTEM_NAME = re.compile(r"\..*|__MACOSX|__pycache__|@eaDir|Thumbs\.db|desktop\.ini", re.IGNORECASE)
_CAPTURE_NAME = re.compile(r".*\.(dat|csi|pcap|pcapng|cap|npy|npz|mat)", re.IGNORECASE)
_SIDE_NAME = re.compile(
    r".*(readme|timestamp).*|.*(stp|\.(txt|md|csv|pdf|png|jpe?g|heic|docx?|xlsx?|pptx?))", re.IGNORECASE
)
_TIMESTAMP_ARRAY = re.compile(r".*timestamps?\.npy|timestamps?\.(npz|mat)", re.IGNORECASE)
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1a]")


@dataclass(frozen=True)
class Listing:
    captures: list[Path]  # in name order; whatever is not plainly a side file, so that its reader can object
    skipped: list[Path]


def list_files(root: Path) -> Listing:
    """Everything under a folder, at any depth; or the file itself."""
    if not root.is_dir():
        return Listing([root], [])
    listing = Listing([], [])
    for path in _entries(root):
        if _SYSTEM_NAME.fullmatch(path.name) or (path.is_file() and _is_side_file(path)):
            listing.skipped.append(path)
        else:
            inner = list_files(path)
            listing.captures.extend(inner.captures)
            listing.skipped.extend(inner.skipped)
    return listing


def list_captures(root: Path) -> Listing:
    """As `list_files`, where finding no capture is an error."""
    listing = list_files(root)
    if not listing.captures:
        raise FpnetError(f"{root}: the folder holds no captures")
    return listing


def zone_folders(root: Path) -> list[Path]:
    return [path for path in _entries(root) if path.is_dir() and not _SYSTEM_NAME.fullmatch(path.name)]


def _entries(folder: Path) -> list[Path]:
    with naming(folder):
        return sorted(folder.iterdir(), key=lambda path: path.name)


def _is_side_file(path: Path) -> bool:
    if _TIMESTAMP_ARRAY.fullmatch(path.name):
        return True
    side_name = _SIDE_NAME.fullmatch(path.name)
    if _CAPTURE_NAME.fullmatch(path.name) and not side_name:
        return False
    with naming(path), path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if head.startswith(b"PK") and path.suffix.lower() != ".npz":  # office documents are zip files too
        return bool(side_name)
    return reader_for(head) is None and bool(side_name or not _NOT_TEXT.search(head))
