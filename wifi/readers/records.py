"""Walk a log of length-prefixed records, and find the way back in after damage.

csiread trusts every length and index that it reads, so it only ever sees records that passed here.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fpnet.wifi.readers.buffers import CHUNK_BYTES, Buffer, release_pages
from fpnet.wifi.readers.contents import CUT_SHORT, DAMAGED


@dataclass(frozen=True)
class Framing:
    length: Callable[[Buffer, int], int]  # of the record at an offset, in bytes; 0 if its header is not sound
    header_bytes: int  # how many bytes `length` may count on
    marker: re.Pattern[bytes]  # found in each record that holds CSI...
    marker_at: int  # ...this many bytes in


def walk(data: Buffer, framing: Framing, left_out: Counter[str], start: int = 0) -> Iterator[tuple[int, int]]:
    """Yield (start, end) of each whole record, and count the rest in `left_out`."""
    length, released = _length(data, framing, start), start
    while start < len(data):
        if start - released > CHUNK_BYTES:
            release_pages()
            released = start
        end = start + length
        following = _length(data, framing, end)
        if length and (following or end == len(data)):
            yield start, end
            start, length = end, following
            continue
        # Where logs were joined, a record that was cut short has the next one inside it.
        found = find_record(data, framing, start + 1)
        if length and found >= end:
            yield start, end
            start = end
        else:
            left_out[CUT_SHORT if length or len(data) - start < framing.header_bytes else DAMAGED] += 1
            start = found
        length = _length(data, framing, start)


def find_record(data: Buffer, framing: Framing, start: int = 0) -> int:
    """The offset of the first sound CSI header from `start` on, or the length of `data`."""
    while match := framing.marker.search(data, start + framing.marker_at):
        start = match.start() - framing.marker_at
        if _length(data, framing, start):
            return start
        start += 1
    return len(data)


def _length(data: Buffer, framing: Framing, start: int) -> int:
    return framing.length(data, start) if start + framing.header_bytes <= len(data) else 0
