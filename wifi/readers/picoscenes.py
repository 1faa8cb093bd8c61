"""PicoScenes logs: frames of named segments, one of which holds CSI in the format of the device.

csiread's own PicoScenes reader stops at version 4 of that segment and checks no length, so the frames are
opened here. The CSI of the Intel 5300 and the QCA9300 still goes through csiread.
"""

import math
import re
import struct
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from fpnet.wifi.bfm import Indices, Matrices
from fpnet.wifi.readers.atheros import atheros_csi_fits, atheros_series, decode_atheros
from fpnet.wifi.readers.ax200 import ax200_csi, ax200_layout, thinning
from fpnet.wifi.readers.buffers import Buffer
from fpnet.wifi.readers.contents import DAMAGED, Contents, Series, band_of, sender_of
from fpnet.wifi.readers.intel import decode_intel, intel_record
from fpnet.wifi.readers.records import Framing, walk

_MAGIC = b"\x15\x03\x15\x20"
_FRAME = struct.Struct("<I4sHB")  # length of what follows this field, magic, version, segments
_SEGMENT = struct.Struct("<IB")  # length of what follows this field, length of the name
# The fields of `_Header`, by the version of the CSI segment
_HEADERS = {
    1: struct.Struct("<HbHQ12xHBBBBI"),
    2: struct.Struct("<HbHQ12xHBBBB2xI"),
    3: struct.Struct("<HbHQ12xHBBB2xB2xI"),
    4: struct.Struct("<HxbHQ12xHBBB2xB2xI"),
    **dict.fromkeys((5, 6, 7), struct.Struct("<HxbHQ21xHBBB2xB2xI")),
}
_STANDARDS = {0: "legacy", 1: "VHT", 2: "VHT", 3: "HE", 4: "HE"}  # tone plan, by packet format
_QCA9300, _IWL5300, _AX200, _AX210, _USRP = 0x9300, 0x5300, 0x2000, 0x2100, 0x1234
_SDR_TYPES = {b"CD\x40": "<c16", b"CF\x20": "<c8"}

_Decoder = Callable[[], Matrices]  # gives one frame's [tones, receive, transmit]


class _Header(NamedTuple):
    device: int
    packet_format: int
    mhz: int
    carrier_hz: int
    tones: int
    streams: int
    receive: int
    extra_streams: int
    antenna_order: int
    csi_bytes: int


def is_picoscenes(head: bytes) -> bool:
    return head[4:8] == _MAGIC


def read_picoscenes(data: Buffer) -> Contents:
    contents = Contents("PicoScenes", partial(_decode, data))
    for position, (start, end) in enumerate(walk(data, _FRAMING, contents.left_out)):
        try:
            found = _frame(memoryview(data)[start:end])
        except struct.error:
            found = DAMAGED
        if isinstance(found, str):
            contents.left_out[found] += 1
        else:
            contents.frames[found[0]].add(position, start, end)
    return contents


def _length(data: Buffer, start: int) -> int:
    length, magic, version, segments = _FRAME.unpack_from(data, start)
    # The magic also opens the payload of a PicoScenes packet, where the segment count falls on a zero.
    return 4 + length if magic == _MAGIC and version and segments and _FRAME.size <= length < 1 << 28 else 0


_FRAMING = Framing(_length, _FRAME.size, re.compile(re.escape(_MAGIC)), marker_at=4)


def _decode(data: Buffer, series: Series, rows: Indices) -> Matrices:
    csi = []
    for start, end in rows.tolist():
        found = _frame(memoryview(data)[start:end])
        assert not isinstance(found, str)
        csi.append(found[1]())
    return np.stack(csi)


def _frame(frame: memoryview) -> tuple[Series, _Decoder] | str:
    """A frame's series and its decoder, or the reason why it has none."""
    _, _, frame_version, count = _FRAME.unpack_from(frame)
    counts_mpdus = frame_version > 1
    start, segment = _FRAME.size + 2 * counts_mpdus, None
    for _ in range(count):
        length, name_bytes = _SEGMENT.unpack_from(frame, start)
        body = frame[start + _SEGMENT.size : start + 4 + length]
        if bytes(body[:name_bytes]).rstrip(b"\0") == b"CSI":
            segment = body[name_bytes:]
        start += 4 + length
    if segment is None:
        return "without CSI"
    (version,) = struct.unpack_from("<H", segment)
    if version not in _HEADERS:
        return f"with CSI of an unknown version ({version})"
    header = _Header(*_HEADERS[version].unpack_from(segment, 2))
    buffer = segment[2 + _HEADERS[version].size :][: header.csi_bytes]
    if header.device not in _DEVICES:
        return f"from an unknown device ({header.device:#06x})"
    if header.device == _USRP and version < 7:
        buffer = buffer[2 * header.tones :]  # the tone numbers come first
    found = _DEVICES[header.device](header, buffer) if header.receive and header.streams else None
    if found is None:
        return DAMAGED
    series, decoder = found
    mpdu = frame[start + 4 * counts_mpdus :]
    return _received(series, sender_of(bytes(mpdu[:16])), header.carrier_hz // 10**6), decoder


@lru_cache
def _received(series: Series, station: str | None, carrier_mhz: int) -> Series:
    return replace(series, station=station, band=band_of(carrier_mhz))


def _qca9300(header: _Header, buffer: memoryview) -> tuple[Series, _Decoder] | None:
    # Extra sounding streams show only in the length.
    transmit = len(buffer) * 8 // 20 // max(1, header.tones * header.receive)
    shape = (header.tones, header.receive, transmit)
    if not atheros_csi_fits(len(buffer), *shape):
        return None
    series = replace(atheros_series(shape, 0, None), layout=f"QCA9300, {header.mhz} MHz")
    return series, lambda: decode_atheros(series, [bytes(buffer)])[0]


def _iwl5300(header: _Header, buffer: memoryview) -> tuple[Series, _Decoder] | None:
    found = intel_record(bytes(buffer), header.receive, header.antenna_order, header.mhz)
    if found is None:
        return None
    series, record = found
    return series, lambda: decode_intel(record, series, np.zeros((1, 1), np.int64))[0]


def _ax200(header: _Header, buffer: memoryview) -> tuple[Series, _Decoder] | None:
    """The imaginary parts come first."""
    antennas = header.receive, header.streams
    layout = ax200_layout(_STANDARDS.get(header.packet_format, ""), header.mhz, header.tones, *antennas)
    if layout is None or len(buffer) != 4 * header.tones * math.prod(antennas):
        return None
    pairs = np.frombuffer(buffer, "<i2").reshape(*antennas, header.tones, 2)
    return layout.series, lambda: ax200_csi(pairs[..., ::-1], layout.places)


def _usrp(header: _Header, buffer: memoryview) -> tuple[Series, _Decoder] | None:
    """A matrix [tones, transmit, receive, repeats], after its own sizes, number type and storage order."""
    tag, rank = struct.unpack_from("<4sB", buffer)
    fields = struct.Struct(f"<5x{rank}{'I' if tag == b'BBv1' else 'Q'}3sc")
    *sizes, number_type, order = fields.unpack_from(buffer)
    dtype = _SDR_TYPES.get(number_type)
    if not dtype or not 1 <= rank <= 4 or not all(sizes):
        return None
    if len(buffer) - fields.size != math.prod(sizes) * np.dtype(dtype).itemsize:
        return None
    values = np.frombuffer(buffer, dtype, offset=fields.size)
    matrix = values.reshape((*sizes, 1, 1, 1)[:4], order="C" if order == b"R" else "F")
    csi = matrix[:: thinning(len(matrix)), :, :, 0].swapaxes(1, 2)
    if not (np.abs(csi) < np.finfo(np.float32).max).all():
        return None
    return Series(csi.shape, f"SDR, {header.mhz} MHz", mhz=header.mhz), lambda: csi


_DEVICES = {_QCA9300: _qca9300, _IWL5300: _iwl5300, _AX200: _ax200, _AX210: _ax200, _USRP: _usrp}
