"""Ties a build to what it was made from. vivado/files/stamps.tcl does the same where there is no Python.

verified.txt lists the files that were verified, and built/DESIGN.txt those that a build read and wrote. Both
start with the line `model DIGEST`. Each further line is `KIND CRC SIZE PATH`. The checksum is CRC-32, which a
few lines of Tcl can compute: it finds mistakes, and is no defence against forgery.
"""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from fpnet.base.errors import FpnetError, naming
from fpnet.base.files import replacing

VERIFIED = "verified.txt"
_NAMES_SHOWN = 5


@dataclass(frozen=True)
class Checksums:
    """In verified.txt the kinds are "fixed" and "loadable"; in a build's stamp, "input" and "output"."""

    model: str
    kinds: dict[str, dict[str, str]]  # each kind's files, with their checksums

    def of(self, *kinds: str) -> dict[str, str]:
        return {name: digest for kind in kinds for name, digest in self.kinds.get(kind, {}).items()}

    def save(self, path: Path) -> None:
        lines = [f"{kind} {digest} {name}\n" for kind in self.kinds for name, digest in self.of(kind).items()]
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as draft:
            draft.write_text("".join([f"model {self.model}\n", *lines]))

    @staticmethod
    def load(path: Path) -> Checksums:
        kinds: dict[str, dict[str, str]] = {}
        with naming(path):
            try:
                (_, model), *rows = map(str.split, path.read_text(encoding="ascii").splitlines())
                for kind, crc, size, name in rows:
                    kinds.setdefault(kind, {})[name] = f"{crc} {size}"
            except ValueError:
                raise FpnetError("It is cut short or damaged.") from None
        return Checksums(model, kinds)


def stamp_of(design: str) -> str:
    return f"built/{design}.txt"


def checksum(path: Path) -> str | None:
    if not path.is_file():
        return None
    content = path.read_bytes()
    return f"{zlib.crc32(content):08x} {len(content)}"


def checksums(folder: Path, names: Iterable[str]) -> dict[str, str]:
    return {name: digest for name in names if (digest := checksum(folder / name))}


def changed(folder: Path, listed: Mapping[str, str]) -> list[str]:
    return [name for name, digest in listed.items() if checksum(folder / name) != digest]


def check_verified(folder: Path) -> Checksums:
    """Refuse a folder whose RTL, tables or settings are not those that were verified."""
    verified = Checksums.load(folder / VERIFIED)
    if names := changed(folder, verified.of("fixed", "loadable")):
        shown = ", ".join(names[:_NAMES_SHOWN]) + (" and more" if names[_NAMES_SHOWN:] else "")
        raise FpnetError(
            f"{folder}: not what was verified, so nothing was built: {shown}. "
            "Undo the change, or make it in the run's own rtl/ or board file, where it gets verified."
        )
    return verified


def set_aside(folder: Path, names: Iterable[str]) -> Path | None:
    """Move those of the files that exist into a new folder, earlier/N."""
    if not (present := [name for name in names if (folder / name).exists()]):
        return None
    place = next(path for number in count(1) if not (path := folder / f"earlier/{number}").exists())
    for name in present:
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).rename(place / name)
    return place
