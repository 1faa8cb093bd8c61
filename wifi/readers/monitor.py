"""802.11 action frames, out of the radio headers that monitor mode puts around them."""

import zlib
from dataclasses import dataclass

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
    rejected: bool  # by the radio, for its FCS
    fcs_ok: bool | None  # None if there is none, as far as the frame tells


def action_frame(packet: Packet) -> ActionFrame | None:
    """The unencrypted action frame in a packet, if that is what it holds."""
    if packet.link not in MONITOR_LINKS:
        return None
    length, has_fcs, rejected = _radio_header(packet.link, packet.data)
    frame = packet.data[length:]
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
        rejected=rejected,
        fcs_ok=fcs_ok,
    )


def _radio_header(link: int, data: bytes) -> tuple[int, bool, bool]:
    """Its length, whether it announces an FCS, and whether it says that the FCS failed."""
    if link == _RADIOTAP:
        flags = _radiotap_flags(data)
        return _little(data[2:4]), bool(flags & 0x10), bool(flags & 0x40)
    if link == _PPI:
        common_field_first = data[8:10] == b"\x02\x00"
        flags = _little(data[20:22]) if common_field_first else 0
        return _little(data[2:4]), bool(flags & 0x01), bool(flags & 0x04)
    if link in (_PRISM, _AVS):  # the length is small, and in the byte order of the capturing host
        return min(_little(data[4:8]), int.from_bytes(data[4:8], "big")), False, False
    return 0, False, False


def _radiotap_flags(data: bytes) -> int:
    """The Flags field follows the chain of presence words and, if there is one, an aligned 8-byte timer."""
    present, offset = _little(data[4:8]), 8
    while _little(data[offset - 4 : offset]) >> 31:
        offset += 4
    if present & 1:
        offset += -offset % 8 + 8
    return _little(data[offset : offset + 1]) if present & 2 else 0


def _little(field: bytes) -> int:
    return int.from_bytes(field, "little")
