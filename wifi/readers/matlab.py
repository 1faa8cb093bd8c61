"""The numeric variables of a .mat file. Cells, structures, text and sparse matrices are passed over."""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpnet.wifi.limits import MAX_FILE_BYTES, check_bytes

Arrays = dict[str, NDArray[Any]]

_HEADER = 128
_MATRIX, _COMPRESSED = 14, 15
_STORAGE = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_NUMERIC_CLASSES = range(6, 16)
_COMPLEX = 0x800


def load_mat5(data: bytes) -> Arrays:
    """Versions 5 to 7. SciPy's reader is not used, since one damaged type code makes it crash the process."""
    order = "<" if data[_HEADER - 2 : _HEADER] == b"IM" else ">"
    arrays, unpacked = {}, 0
    for kind, body in _elements(memoryview(data)[_HEADER:], order):
        if kind == _COMPRESSED:
            inflater = zlib.decompressobj()
            plain = inflater.decompress(body, MAX_FILE_BYTES + 1)
            check_bytes(unpacked := unpacked + len(plain))
            if not inflater.eof:
                raise ValueError("a compressed variable is cut short")
            ((kind, body),) = _elements(memoryview(plain), order)
        if kind == _MATRIX:
            arrays.update(_numeric(body, order))
    return arrays


def load_mat73(data: bytes) -> Arrays:
    """HDF5, where MATLAB stores the axes reversed and a complex number as a pair."""
    import h5py

    with h5py.File(io.BytesIO(data)) as file:
        stored = {name: item for name, item in file.items() if isinstance(item, h5py.Dataset)}
        check_bytes(sum(item.nbytes for item in stored.values()))
        arrays = {name: np.asarray(item).T for name, item in stored.items()}
    return {
        name: array["real"] + 1j * array["imag"] if array.dtype.names == ("real", "imag") else array
        for name, array in arrays.items()
    }


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """(type, content) of each tagged element."""
    start = 0
    while start < len(data):
        kind, size = struct.unpack_from(order + "II", data, start)
        if kind >> 16:  # up to four bytes share the tag, with their count in its upper half
            yield kind & 0xFFFF, data[start + 4 : start + 4 + (kind >> 16)]
            start += 8
        elif not kind or start + 8 + size > len(data):
            raise ValueError("a variable is damaged or cut short")
        else:
            yield kind, data[start + 8 : start + 8 + size]
            start += 8 + size + (0 if kind == _COMPRESSED else -size % 8)


def _numeric(matrix: memoryview, order: str) -> Arrays:
    fields = _elements(matrix, order)
    (flags,) = struct.unpack_from(order + "I", next(fields)[1])
    if flags & 0xFF not in _NUMERIC_CLASSES:
        return {}
    (_, sizes), (_, name), *parts = fields
    if len(parts) != (2 if flags & _COMPLEX else 1) or any(kind not in _STORAGE for kind, _ in parts):
        raise ValueError("a variable is damaged")
    shape = np.frombuffer(sizes, order + "i4")
    real, *imaginary = (
        np.frombuffer(raw, order + _STORAGE[kind]).reshape(shape, order="F") for kind, raw in parts
    )
    return {bytes(name).decode(): real + 1j * imaginary[0] if imaginary else real}
