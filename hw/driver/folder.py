"""Reads a build folder's manifest and golden vectors."""

import json
from pathlib import Path

import numpy as np

from .ports import DriverError, Frames, Model
from .registers import IDS

FORMAT = 1  # of manifest.json


def read_model(folder: Path | str) -> Model:
    path = Path(folder, "manifest.json")
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] != FORMAT:
            raise ValueError(f"its format is {manifest['format']}, and this driver reads {FORMAT}")
        return Model(**manifest["model"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DriverError(f"Cannot read {path}: {error}") from error


def read_golden(folder: Path | str) -> Frames:
    """The golden vectors. Their files hold one beat a line, as a hexadecimal number."""
    model, golden = read_model(folder), {}
    for port in (port for core in IDS for port in model.ports(core)):
        path = Path(folder, "golden", f"{port.payload}.hex")
        try:
            beats = [bytes.fromhex(line)[::-1] for line in path.read_text(encoding="utf-8-sig").split()]
            golden[port.payload] = port.from_bytes(np.frombuffer(b"".join(beats), np.uint8))
        except (OSError, ValueError) as error:
            raise DriverError(f"Cannot read {path}: {error}") from error
    if len({len(frames) for frames in golden.values()}) != 1 or not len(golden["code"]):
        raise DriverError(
            f"The files in {path.parent} must hold the same number of frames, and at least one."
        )
    return golden
