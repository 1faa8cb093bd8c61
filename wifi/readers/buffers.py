"""A file's bytes, mapped where they are many, so that memory does not grow with the capture."""

import mmap
import os
from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from typing import IO
from weakref import WeakSet

from fpnet.wifi.limits import check_bytes

Buffer = bytes | mmap.mmap

CHUNK_BYTES = 16 << 20  # as much is simply held in memory
_mapped: WeakSet[mmap.mmap] = WeakSet()


def buffer_of(file: IO[bytes]) -> Buffer:
    if file.seek(0, os.SEEK_END) <= CHUNK_BYTES:
        file.seek(0)
        return file.read()
    mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    _mapped.add(mapped)
    return mapped


def spooled(chunks: Iterable[bytes]) -> Buffer:
    """The chunks joined, in a temporary file if need be."""
    with SpooledTemporaryFile(CHUNK_BYTES) as file:
        for chunk in chunks:
            check_bytes(file.tell() + len(chunk))
            file.write(chunk)
            release_pages()
        return buffer_of(file)


def release_pages() -> None:
    """Hand back the mapped pages that have been read. Every pass over a buffer calls this now and then."""
    for mapped in _mapped:
        mapped.madvise(mmap.MADV_DONTNEED)
