"""Logs of the Atheros CSI Tool, in the byte order of the machine that wrote them."""

import re
import struct
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import csiread
import numpy as np

from fpnet.wifi.bfm import Indices, Matrices
from fpnet.wifi.channel import Shape
from fpnet.wifi.readers.buffers import Buffer
from fpnet.wifi.readers.contents import Contents, Series, band_of, sender_of
from fpnet.wifi.readers.records import Framing, find_record, walk

_FIELDS = "H8xHHB3xBBB4xH"
_HEADER_BYTES = struct.calcsize("<" + _FIELDS)
_BANDWIDTHS = {56: 20, 114: 40}  # MHz, by tones
_PADDING = 8  # bytes that may follow the last value
_PROBED_BYTES = 1 << 20
_DATA_FRAMES = (b"\x08", b"\x88")  # by their first byte; the tool sounds the channel with these
_MARKER = re.compile(rb"[\x38\x72][\x01-\x03]{2}")  # tones and antenna counts


class _Header(NamedTuple):
    length: int  # of all that follows this field
    csi_bytes: int
    carrier_mhz: int
    error: int
    tones: int
    receive: int
    transmit: int
    frame_bytes: int


def is_atheros(head: bytes) -> bool:
    return any(find_record(head, _framing(order)) < len(head) for order in "<>")


def read_atheros(data: Buffer) -> Contents:
    contents = Contents("Atheros", partial(_decode, data))
    head = data[:_PROBED_BYTES]
    order = "<" if find_record(head, _framing("<")) < len(head) else ">"
    # Later versions of the tool begin the file with one byte that gives the order.
    first = int(data[0] in (0x00, 0xFF) and not _length(order, data, 0))
    for position, (start, end) in enumerate(walk(data, _framing(order), contents.left_out, first)):
        header = _header(order, data, start)
        if header.error or not header.csi_bytes:
            contents.left_out["with a PHY error" if header.error else "without CSI"] += 1
            continue
        frame = end - header.frame_bytes
        shape = (header.tones, header.receive, header.transmit)
        series = atheros_series(shape, header.carrier_mhz, _station(data[frame : min(end, frame + 16)]))
        contents.frames[series].add(position, start + _HEADER_BYTES, frame)
    _disown_phantoms(contents)
    return contents


@lru_cache
def atheros_series(shape: Shape, carrier_mhz: int, station: str | None) -> Series:
    mhz = _BANDWIDTHS[shape[0]]
    return Series(
        shape, f"{mhz} MHz", station, mhz=mhz, plan="HT data and pilot tones", band=band_of(carrier_mhz)
    )


def atheros_csi_fits(csi_bytes: int, tones: int, receive: int, transmit: int) -> bool:
    """Whether the chip can have sent this shape, at 20 bits a value."""
    known = tones in _BANDWIDTHS and 1 <= receive <= 3 and 1 <= transmit <= 3
    return known and 0 <= csi_bytes - tones * receive * transmit * 20 // 8 <= _PADDING


def decode_atheros(series: Series, buffers: Sequence[bytes]) -> Matrices:
    """CSI from buffers that `atheros_csi_fits` accepted."""
    tones, receive, transmit = series.shape
    # The chip runs through the receive antennas fastest, but csiread takes them for the transmit ones.
    reader = csiread.Atheros(None, nrxnum=transmit, ntxnum=receive, tones=tones, if_report=False)
    header = struct.pack("<" + _FIELDS, 0, len(buffers[0]), 0, 0, tones, transmit, receive, 0)[2:]
    csi = np.empty((len(buffers), tones, transmit, receive), np.complex64)
    for row, buffer in enumerate(buffers):
        reader.pmsg(header + buffer + b"\0")  # it reads whole 16-bit words
        csi[row] = reader.csi[0]
    return csi.swapaxes(2, 3)


def _decode(data: Buffer, series: Series, rows: Indices) -> Matrices:
    return decode_atheros(series, [data[start:end] for start, end in rows.tolist()])


def _station(frame: bytes) -> str | None:
    """The sender of a data frame. None sends from a group address."""
    sender = sender_of(frame) if frame.startswith(_DATA_FRAMES) else None
    return sender if sender and not frame[10] & 1 else None


def _disown_phantoms(contents: Contents) -> None:
    """A payload may be any bytes, which now and then look like a frame: a sender heard once is none."""
    heard: Counter[str | None] = Counter()
    for series, frames in contents.frames.items():
        heard[series.station] += len(frames)
    if max(heard.values(), default=0) < 2:
        return
    nameless = defaultdict(list)
    for series in list(contents.frames):
        if series.station is None or heard[series.station] == 1:
            nameless[replace(series, station=None)].append(contents.frames.pop(series).rows())
    for series, parts in nameless.items():
        rows = np.concatenate(parts)
        contents.frames[series].extend(rows[np.argsort(rows[:, 0])])


def _header(order: str, data: Buffer, start: int) -> _Header:
    return _Header(*struct.unpack_from(order + _FIELDS, data, start))


def _length(order: str, data: Buffer, start: int) -> int:
    header = _header(order, data, start)
    length = _HEADER_BYTES + header.csi_bytes + header.frame_bytes
    fits = not header.csi_bytes or atheros_csi_fits(
        header.csi_bytes, header.tones, header.receive, header.transmit
    )
    return length if fits and length == header.length + 2 else 0


def _framing(order: str) -> Framing:
    return Framing(partial(_length, order), _HEADER_BYTES, _MARKER, marker_at=18)
