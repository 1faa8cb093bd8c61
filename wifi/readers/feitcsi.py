"""FeitCSI logs: for each frame, the AX200's or AX210's own 272-byte header, and then its CSI.

FeitCSI takes the first half of each value for the real part, and PicoScenes the second. Each is read as its
own tools read it. One frame then gives conjugate BFMs, so the tone plans are named apart and never match.
"""

import re
import struct
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from fpnet.wifi.bfm import Indices, Matrices
from fpnet.wifi.limits import LIMITS
from fpnet.wifi.readers.ax200 import Layout, ax200_csi, ax200_layout
from fpnet.wifi.readers.buffers import Buffer
from fpnet.wifi.readers.contents import Contents, Series
from fpnet.wifi.readers.records import Framing, walk

_HEADER = struct.Struct("<I42xBB4xI12x6s18xI176x")  # CSI bytes, rx, tx, tones, sender, rate flags
_STANDARDS = {1: "legacy", 2: "VHT", 3: "VHT", 4: "HE"}  # tone plan, by bits 8 to 10 of the rate flags
_MARKER = re.compile(rb"[\x01\x02]{2}.{5}[\x00-\x0f]\x00\x00", re.DOTALL)  # antenna and tone counts


def is_feitcsi(head: bytes) -> bool:
    return len(head) >= _HEADER.size and _length(head, 0) > 0


def read_feitcsi(data: Buffer) -> Contents:
    contents = Contents("FeitCSI", partial(_decode, data))
    for position, (start, _) in enumerate(walk(data, _FRAMING, contents.left_out)):
        _, receive, transmit, tones, sender, rate = _HEADER.unpack_from(data, start)
        if layout := _layout(rate, tones, receive, transmit):
            contents.frames[_received(layout.series, sender)].add(position, start)
        else:
            contents.left_out[f"of an unknown tone plan ({tones} tones)"] += 1
    if wide := next((series for series in contents.frames if "one in" in (series.plan or "")), None):
        contents.notes.append(
            f"kept {wide.shape[0]} tones ({wide.plan}), within the limit of {LIMITS['tones'][1]}"
        )
    return contents


@lru_cache
def _received(series: Series, sender: bytes) -> Series:
    return replace(series, station=sender.hex(":"), plan=f"FeitCSI's {series.plan}")


def _layout(rate: int, tones: int, receive: int, transmit: int) -> Layout | None:
    return ax200_layout(_STANDARDS.get(rate >> 8 & 7, ""), 20 << (rate >> 11 & 7), tones, receive, transmit)


def _length(data: Buffer, start: int) -> int:
    csi_bytes, receive, transmit, tones, _, _ = _HEADER.unpack_from(data, start)
    sound = receive in (1, 2) and transmit in (1, 2) and 0 < tones < 4096
    return _HEADER.size + csi_bytes if sound and csi_bytes == 4 * receive * transmit * tones else 0


_FRAMING = Framing(_length, _HEADER.size, _MARKER, marker_at=46)


def _decode(data: Buffer, series: Series, rows: Indices) -> Matrices:
    """Frame by frame, since the frames of a series may come with and without the firmware's padding."""
    csi = np.empty((len(rows), *series.shape), np.complex64)
    for row, (start,) in enumerate(rows.tolist()):
        csi_bytes, receive, transmit, tones, _, rate = _HEADER.unpack_from(data, start)
        layout = _layout(rate, tones, receive, transmit)
        assert layout
        pairs = np.frombuffer(data, "<i2", csi_bytes // 2, start + _HEADER.size)
        csi[row] = ax200_csi(pairs.reshape(receive, transmit, tones, 2), layout.places)
    return csi
