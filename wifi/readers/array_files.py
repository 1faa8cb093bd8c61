"""The numeric arrays of a .npy, .npz, .mat or HDF5 file, by name. Pickles are never loaded."""

import io
import math
import mmap
import zipfile
from collections.abc import Callable
from functools import partial
from typing import IO, Any, cast

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from fpnet.base.errors import FpnetError
from fpnet.wifi.limits import check_bytes
from fpnet.wifi.readers.buffers import CHUNK_BYTES, Buffer, spooled
from fpnet.wifi.readers.matlab import Arrays, load_mat5, stacked

NPY, NPZ, MAT5, MAT73, HDF5 = b"\x93NUMPY", b"PK\x03\x04", b"MATLAB 5.0", b"MATLAB 7.", b"\x89HDF\r\n\x1a\n"


def is_array(head: bytes) -> bool:
    return head.startswith(tuple(_LOADERS))


def load_arrays(data: Buffer) -> tuple[str, Arrays]:
    """The kind of file, and its arrays. One within a structure or a group is named "outer.inner"."""
    kind, load = next(loader for magic, loader in _LOADERS.items() if data[: len(magic)] == magic)
    try:
        with np.errstate(invalid="ignore", over="ignore"):
            return kind, load(data)
    except MemoryError:
        raise
    except Exception as error:  # these libraries report damage with exceptions of every type
        raise FpnetError(f"this {kind} file cannot be read: {error}") from None


class _MappedFile(io.RawIOBase):
    """A mapped buffer as a file. `io.BytesIO` would copy it."""

    def __init__(self, data: mmap.mmap) -> None:
        self._data = data
        data.seek(0)

    def readinto(self, target: Any) -> int:
        chunk = self._data.read(len(target))
        memoryview(target)[: len(chunk)] = chunk
        return len(chunk)

    def seek(self, offset: int, whence: Any = 0) -> int:
        self._data.seek(offset, whence)
        return self._data.tell()

    def seekable(self) -> bool:
        return True


def _as_file(data: Buffer) -> IO[bytes]:
    return io.BytesIO(data) if isinstance(data, bytes) else cast(IO[bytes], _MappedFile(data))


def _npy(data: Buffer) -> NDArray[Any] | None:
    """A view of the buffer; None for a pickle."""
    file = _as_file(data)
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, fortran_order, dtype = read_header(file)
    if dtype.hasobject:
        return None
    if file.tell() + math.prod(shape) * dtype.itemsize > len(data):
        raise ValueError("it is cut short")
    return np.ndarray(shape, dtype, data, file.tell(), order="F" if fortran_order else "C")


def _load_npy(data: Buffer) -> Arrays:
    array = _npy(data)
    if array is None:
        raise ValueError("it holds pickled objects, which are never loaded")
    return {"": array}


def _load_npz(data: Buffer) -> Arrays:
    arrays = {}
    with zipfile.ZipFile(_as_file(data)) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        if not members:
            raise FpnetError("it is a zip archive without arrays; unpack it")
        check_bytes(sum(member.file_size for member in members))
        for member in members:
            with archive.open(member) as file:
                array = _npy(spooled(iter(partial(file.read, CHUNK_BYTES), b"")))
            if array is not None:
                arrays[member.filename.removesuffix(".npy")] = array
    return arrays


def _load_hdf5(data: Buffer, matlab: bool) -> Arrays:
    """MATLAB stores the axes reversed, and the items of a cell or a structure array as references."""
    import h5py

    loaded = 0

    def arrays_of(item: Any, name: str) -> Arrays:
        nonlocal loaded
        if isinstance(item, h5py.Group):
            own = [key for key in item if isinstance(item.get(key, getlink=True), h5py.HardLink)]
            inner = [arrays_of(item[key], f"{name}.{key}") for key in own if not key.startswith("#")]
            return {key: array for arrays in inner for key, array in arrays.items()}
        if not isinstance(item, h5py.Dataset) or not item.shape or item.external or item.is_virtual:
            return {}
        check_bytes(loaded := loaded + item.nbytes)
        if matlab and item.dtype == h5py.ref_dtype:
            return stacked([arrays_of(file[reference], name) for reference in item[()].ravel()])
        if item.dtype.hasobject or not item.size:
            return {}
        step = max(1, CHUNK_BYTES * len(item) // item.nbytes)
        raw = spooled(item[first : first + step].tobytes() for first in range(0, len(item), step))
        array = np.frombuffer(raw, item.dtype).reshape(item.shape)
        return {name[1:]: array.T if matlab else array}

    with h5py.File(_as_file(data)) as file:
        return arrays_of(file, "")


_LOADERS: dict[bytes, tuple[str, Callable[[Buffer], Arrays]]] = {
    NPY: (".npy", _load_npy),
    NPZ: (".npz", _load_npz),
    MAT5: (".mat", load_mat5),
    MAT73: (".mat", partial(_load_hdf5, matlab=True)),
    HDF5: ("HDF5", partial(_load_hdf5, matlab=False)),
}
