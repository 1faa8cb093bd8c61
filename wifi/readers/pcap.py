"""The packets of a pcap or pcapng file.

dpkt's readers give neither a packet's original length nor its interface's link type, and both matter here.
"""

import struct
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from fpnet.wifi.readers.buffers import CHUNK_BYTES, Buffer, release_pages
from fpnet.wifi.readers.contents import CUT_SHORT, DAMAGED

# Microsecond and nanosecond time stamps, in either byte order
_PCAP_ORDERS = {
    b"\xd4\xc3\xb2\xa1": "<",
    b"\x4d\x3c\xb2\xa1": "<",
    b"\xa1\xb2\xc3\xd4": ">",
    b"\xa1\xb2\x3c\x4d": ">",
}
_FILE_HEADER, _PACKET_HEADER = 24, 16
_LARGEST_PACKET = 262_144  # libpcap's own limit

_SECTION = b"\x0a\x0d\x0d\x0a"
_SECTION_ORDERS = {b"\x4d\x3c\x2b\x1a": "<", b"\x1a\x2b\x3c\x4d": ">"}
_INTERFACE, _OLD_PACKET, _SIMPLE_PACKET, _ENHANCED_PACKET = 1, 2, 3, 6
_PACKET_FIELDS = {_OLD_PACKET: "H10xII", _ENHANCED_PACKET: "I8xII"}  # interface, saved and original length
_SMALLEST_BLOCK = 12


_Found = tuple[int, int, bytes, int]  # link type, start, saved bytes, original length


class Packet(NamedTuple):
    position: int  # Wireshark's packet number, less one
    link: int  # LINKTYPE_ value
    start: int  # of `data` in the file
    data: bytes
    whole: bool  # not cut by the snap length


def is_pcap(head: bytes) -> bool:
    return head[:4] in _PCAP_ORDERS or (head[:4] == _SECTION and head[8:12] in _SECTION_ORDERS)


def packets(data: Buffer, left_out: Counter[str]) -> Iterator[Packet]:
    """Yield every packet up to the end, or to the first broken length, which is counted in `left_out`."""
    found = _pcapng_packets(data, left_out) if data[:4] == _SECTION else _pcap_packets(data, left_out)
    released = 0
    for position, (link, start, packet, original) in enumerate(found):
        yield Packet(position, link, start, packet, len(packet) >= original)
        if start - released > CHUNK_BYTES:
            release_pages()
            released = start


def _pcap_packets(data: Buffer, left_out: Counter[str]) -> Iterator[_Found]:
    order = _PCAP_ORDERS[data[:4]]
    start = _FILE_HEADER
    while start + _PACKET_HEADER <= len(data):
        (link,) = struct.unpack_from(order + "I", data, 20)
        saved, original = struct.unpack_from(order + "8xII", data, start)
        if saved > _LARGEST_PACKET:
            left_out[_rest_unread(data, start)] += 1
            return
        start += _PACKET_HEADER + saved
        if start <= len(data):
            yield link & 0xFFFF, start - saved, data[start - saved : start], original
    if start != len(data):
        left_out[CUT_SHORT] += 1


def _pcapng_packets(data: Buffer, left_out: Counter[str]) -> Iterator[_Found]:
    links: list[int] = []  # by interface
    for order, kind, start, body in _blocks(data, left_out):
        if kind == int.from_bytes(_SECTION):
            links = []
        elif kind == _INTERFACE and len(body) >= 2:
            links += struct.unpack_from(order + "H", body)
        elif kind == _SIMPLE_PACKET and len(body) >= 4 and links:
            (original,) = struct.unpack_from(order + "I", body)
            yield links[0], start + 4, body[4 : 4 + original], original
        elif kind in _PACKET_FIELDS and len(body) >= 20:
            interface, saved, original = struct.unpack_from(order + _PACKET_FIELDS[kind], body)
            if interface < len(links):
                yield links[interface], start + 20, body[20 : 20 + saved], original
            else:
                left_out[DAMAGED] += 1


def _blocks(data: Buffer, left_out: Counter[str]) -> Iterator[tuple[str, int, int, bytes]]:
    """(byte order, type, start of the body, body) of each pcapng block."""
    start, order = 0, "<"
    while start + _SMALLEST_BLOCK <= len(data):
        if data[start : start + 4] == _SECTION:
            order = _SECTION_ORDERS.get(data[start + 8 : start + 12], order)
        kind, length = struct.unpack_from(order + "II", data, start)
        end = start + length
        if end > len(data) and length <= _LARGEST_PACKET:
            break
        if length < _SMALLEST_BLOCK or data[end - 4 : end] != data[start + 4 : start + 8]:
            left_out[_rest_unread(data, start)] += 1
            return
        yield order, kind, start + 8, data[start + 8 : end - 4]
        start = end
    if start != len(data):
        left_out[CUT_SHORT] += 1


def _rest_unread(data: Buffer, start: int) -> str:
    return f"{DAMAGED}, with the {len(data) - start:,} bytes from there on"
