"""The numeric variables of a .mat file, those in structures and cells too. The rest is passed over."""

import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpnet.wifi.limits import MAX_FILE_BYTES, check_bytes
from fpnet.wifi.readers.buffers import Buffer

Arrays = dict[str, NDArray[Any]]

_HEADER = 128
_MATRIX, _COMPRESSED = 14, 15
_STORAGE = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_CELL, _STRUCTURE, _NUMERIC_CLASSES = 1, 2, range(6, 16)
_COMPLEX = 0x800


def load_mat5(data: Buffer) -> Arrays:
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
            arrays.update(_variable(body, order))
    return arrays


def stacked(items: list[Arrays]) -> Arrays:
    """The items of a cell or a structure array, such as one for each packet, along a new first axis.

    Smaller ones are padded with zeros, as those of a packet with fewer antennas. One item stays as it is.
    """
    if len(items) == 1:
        return items[0]
    arrays = {}
    for name in dict.fromkeys(name for item in items for name in item):
        parts = {row: joined_parts(item[name]) for row, item in enumerate(items) if name in item}
        rank = max(part.ndim for part in parts.values())
        parts = {row: part.reshape(part.shape + (1,) * (rank - part.ndim)) for row, part in parts.items()}
        shape = (len(items), *np.max([part.shape for part in parts.values()], axis=0).tolist())
        dtype = np.result_type(*{part.dtype for part in parts.values()})
        check_bytes(math.prod(shape) * dtype.itemsize)
        arrays[name] = np.zeros(shape, dtype)
        for row, part in parts.items():
            arrays[name][row][tuple(map(slice, part.shape))] = part
    return arrays


def joined_parts(array: NDArray[Any]) -> NDArray[Any]:
    """Complex numbers for the pairs that stand for them in HDF5; any other array as it is."""
    if array.dtype.names not in (("real", "imag"), ("r", "i"), ("re", "im")):
        return array
    real, imaginary = (array[name] for name in array.dtype.names)
    return real + 1j * imaginary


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


def _variable(matrix: memoryview, order: str, outer: str = "") -> Arrays:
    """The arrays in one variable. A field or a cell's item has no name of its own, and takes `outer`."""
    if not matrix:  # an empty field
        return {}
    fields = _elements(matrix, order)
    (flags,) = struct.unpack_from(order + "I", next(fields)[1])
    if flags & 0xFF not in (_CELL, _STRUCTURE, *_NUMERIC_CLASSES):
        return {}
    (_, sizes), (_, own_name), *parts = fields
    name = outer or bytes(own_name).decode()
    if flags & 0xFF == _CELL:
        return stacked([_variable(item, order, name) for _, item in parts])
    if flags & 0xFF == _STRUCTURE:
        return stacked(list(_structures([part for _, part in parts], order, name)))
    if len(parts) != (2 if flags & _COMPLEX else 1) or any(kind not in _STORAGE for kind, _ in parts):
        raise ValueError("a variable is damaged")
    shape = np.frombuffer(sizes, order + "i4")
    real, *imaginary = (
        np.frombuffer(raw, order + _STORAGE[kind]).reshape(shape, order="F") for kind, raw in parts
    )
    return {name: real + 1j * imaginary[0] if imaginary else real}


def _structures(parts: list[memoryview], order: str, name: str) -> Iterator[Arrays]:
    """The parts are the width of a field's name, the names, and then each structure's fields in turn."""
    width_field, names, *values = parts
    (width,) = struct.unpack_from(order + "i", width_field)
    fields = [
        bytes(names[at : at + width]).partition(b"\0")[0].decode() for at in range(0, len(names), width or 1)
    ]
    for first in range(0, len(values), len(fields) or 1):
        arrays: Arrays = {}
        for field, value in zip(fields, values[first : first + len(fields)], strict=True):
            arrays |= _variable(value, order, f"{name}.{field}")
        yield arrays
