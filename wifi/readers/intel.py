"""Logs of the Linux 802.11n CSI Tool, for the Intel 5300."""

import re
import struct
from functools import cache, partial

import csiread
import numpy as np

from fpnet.wifi.bfm import Indices, Matrices
from fpnet.wifi.readers.buffers import Buffer
from fpnet.wifi.readers.contents import DAMAGED, Contents, Series
from fpnet.wifi.readers.records import Framing, find_record, walk

_TONES = 28  # the middle ones of 30, as in the paper
_PLAN = "the Intel 5300's tones"
_CSI, _MAC_FRAME = 0xBB, 0xC1
_WIDE = 0x800  # in the rate flags
# Record length (big-endian, so read as two bytes), code, Nrx, Ntx, antenna order, CSI length, rate flags
_HEADER = struct.Struct("<BBB8xBB5xBHH")


def is_intel(head: bytes) -> bool:
    return find_record(head, _FRAMING) < len(head)


def read_intel(data: Buffer) -> Contents:
    contents = Contents("Intel 5300", partial(decode_intel, data))
    starts = (start for start, _ in walk(data, _FRAMING, contents.left_out) if data[start + 2] == _CSI)
    for count, start in enumerate(starts):
        *_, receive, transmit, order, _, rate = _HEADER.unpack_from(data, start)
        if series := _series(receive, transmit, order, rate & _WIDE):
            contents.frames[series].add(count, start)
        else:
            contents.left_out[DAMAGED] += 1
    return contents


def intel_record(csi: bytes, receive: int, order: int, mhz: int) -> tuple[Series, bytes] | None:
    """Wrap the card's bare CSI in a record for `decode_intel`; None if it makes no sound one."""
    transmit, rate = len(csi) // (60 * receive), _WIDE if mhz == 40 else 0
    if transmit > 3:
        return None
    length = divmod(_HEADER.size - 2 + len(csi), 256)
    record = _HEADER.pack(*length, _CSI, receive, transmit, order, len(csi), rate) + csi
    series = _series(receive, transmit, order, rate) if _length(record, 0) else None
    return (series, record) if series else None


def _length(data: Buffer, start: int) -> int:
    high, low, code, receive, transmit, _, csi_bytes, _ = _HEADER.unpack_from(data, start)
    length = 2 + (high << 8 | low)
    if code == _MAC_FRAME:
        return length if _HEADER.size <= length <= 4096 else 0
    sound = code == _CSI and 1 <= receive <= 3 and 1 <= transmit <= 3
    return length if sound and csi_bytes == 60 * receive * transmit + 12 == length - _HEADER.size else 0


_FRAMING = Framing(_length, _HEADER.size, re.compile(rb"\xbb.{8}[\x01-\x03]{2}", re.DOTALL), marker_at=2)


def _antennas(receive: int, order: int) -> list[int]:
    """The antenna ports in use. The card lists them by signal strength, which changes between packets."""
    return sorted({order >> 2 * chain & 3 for chain in range(receive)} - {3})


@cache
def _series(receive: int, transmit: int, order: int, wide: int) -> Series | None:
    antennas = _antennas(receive, order)
    if len(antennas) != receive:
        return None
    mhz, ports = 40 if wide else 20, "ports " + "".join("ABC"[antenna] for antenna in antennas)
    return Series((_TONES, receive, transmit), f"{mhz} MHz, {ports}", mhz=mhz, plan=_PLAN, ports=ports)


def decode_intel(data: Buffer, series: Series, rows: Indices) -> Matrices:
    starts = rows[:, 0].tolist()
    _, receive, transmit = series.shape
    length = _length(data, starts[0])
    reader = csiread.Intel(None, nrxnum=3, ntxnum=transmit, if_report=False)
    csi = np.empty((len(starts), 30, 3, transmit), np.complex64)
    for row, start in enumerate(starts):
        reader.pmsg(data[start + 2 : start + length])
        csi[row] = reader.csi[0]
    *_, order, _, _ = _HEADER.unpack_from(data, starts[0])
    return csi[:, 1:-1, _antennas(receive, order)]
