"""802.11 action frames, out of the radio headers that monitor mode puts around them."""

import zlib
from dataclasses import dataclass
from typing import NamedTuple

from fpnet.wifi.readers.pcap import Packet

_BARE, _PRISM, _RADIOTAP, _AVS, _PPI = 105, 119, 127, 163, 192
MONITOR_LINKS = (_BARE, _PRISM, _RADIOTAP, _AVS, _PPI)
FCS_BYTES = 4

_ACTION, _ACTION_NO_ACK = 0xD0, 0xE0
_RETRY, _PROTECTED, _HT_CONTROL = 0x08, 0x40, 0x80
_MAC_HEADER = 24
_CRC_RESIDUE = 0x2144DF1C  # the CRC-32 of any frame followed by its own


@dataclass(frozen=True)
class ActionFrame:
    sender: str
    addressee: str
    sequence: bytes
    retry: bool
    body: bytes  # from the category on, without an FCS that was announced or that checks out
    body_start: int  # in the file
    carrier_mhz: int  # 0 if the radio header does not say
    rejected: bool  # by the radio, for its FCS
    fcs_ok: bool | None  # None if there is none, as far as the frame tells


class _Radio(NamedTuple):
    length: int  # of the header
    has_fcs: bool = False
    rejected: bool = False  # for its FCS
    carrier_mhz: int = 0


def action_frame(packet: Packet) -> ActionFrame | None:
    """The unencrypted action frame in a packet, if that is what it holds."""
    if packet.link not in MONITOR_LINKS:
        return None
    radio = _radio_header(packet.link, packet.data)
    frame, has_fcs = packet.data[radio.length :], radio.has_fcs
    if len(frame) <= _MAC_HEADER or frame[0] not in (_ACTION, _ACTION_NO_ACK) or frame[1] & _PROTECTED:
        return None
    fcs_ok: bool | None = None
    if zlib.crc32(frame) == _CRC_RESIDUE:
        has_fcs = fcs_ok = True
    elif has_fcs and any(frame[-FCS_BYTES:]):  # some drivers leave zeros in its place
        fcs_ok = False
    first = _MAC_HEADER + (4 if frame[1] & _HT_CONTROL else 0)
    return ActionFrame(
        sender=frame[10:16].hex(":"),
        addressee=frame[4:10].hex(":"),
        sequence=frame[22:24],
        retry=bool(frame[1] & _RETRY),
        body=frame[first : -FCS_BYTES if has_fcs else None],
        body_start=packet.start + radio.length + first,
        carrier_mhz=radio.carrier_mhz,
        rejected=radio.rejected,
        fcs_ok=fcs_ok,
    )


def _radio_header(link: int, data: bytes) -> _Radio:
    if link == _RADIOTAP:
        return _radiotap(data)
    if link == _PPI:
        common = data[12:32] if data[8:10] == b"\x02\x00" else b""  # the 802.11-Common field, if it is first
        flags = _little(common[8:10])
        return _Radio(_little(data[2:4]), bool(flags & 0x01), bool(flags & 0x04), _little(common[12:14]))
    if link in (_PRISM, _AVS):  # the length is small, and in the byte order of the capturing host
        return _Radio(min(_little(data[4:8]), int.from_bytes(data[4:8], "big")))
    return _Radio(0)


def _radiotap(data: bytes) -> _Radio:
    """The chain of presence words is followed by those of timer, flags, rate and channel that it names."""
    present, offset = _little(data[4:8]), 8
    while _little(data[offset - 4 : offset]) >> 31:
        offset += 4
    fields = [0, 0, 0, 0]
    for bit, size in enumerate((8, 1, 1, 2)):  # each is aligned to its size
        if present >> bit & 1:
            offset += -offset % size + size
            fields[bit] = _little(data[offset - size : offset])
    _, flags, _, carrier_mhz = fields
    return _Radio(_little(data[2:4]), bool(flags & 0x10), bool(flags & 0x40), carrier_mhz)


def _little(field: bytes) -> int:
    return int.from_bytes(field, "little")
