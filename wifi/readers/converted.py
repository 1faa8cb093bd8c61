"""The .npz file that `fpnet convert` writes: `v`, `positions`, and the channel as JSON under fpnet's name."""

import json
import zipfile
from dataclasses import asdict
from pathlib import Path

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.base.files import write_arrays
from fpnet.wifi.bfm import Bfms, Indices
from fpnet.wifi.channel import Channel
from fpnet.wifi.readers.matlab import Arrays

_CHANNEL = "fpnet_channel"
_MEMBERS = ({"v", "positions", _CHANNEL}, {"v", "positions"})  # the first release wrote no channel


def write_converted(path: Path, v: Bfms, positions: Indices, channel: Channel) -> None:
    write_arrays(path, {"v": v, "positions": positions, _CHANNEL: np.array(json.dumps(asdict(channel)))})


def is_converted(path: Path | str) -> bool:
    """Whether `fpnet convert` wrote this file, and no one has added an array to it."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {name.removesuffix(".npy") for name in archive.namelist()} in _MEMBERS
    except OSError, ValueError, NotImplementedError, zipfile.BadZipFile:
        return False


def converted_positions(arrays: Arrays) -> Indices | None:
    """The frames' positions in their source, if these are the arrays of a converted file."""
    if set(arrays) not in _MEMBERS:
        return None
    positions = arrays["positions"]
    return positions if positions.shape == arrays["v"].shape[:1] and positions.dtype == np.int64 else None


def converted_channel(arrays: Arrays) -> Channel | None:
    if _CHANNEL not in arrays:
        return None
    try:
        return Channel.from_json(json.loads(arrays[_CHANNEL].item()))
    except AttributeError, TypeError, ValueError:
        raise FpnetError(f"its '{_CHANNEL}' is damaged; convert the capture again") from None
