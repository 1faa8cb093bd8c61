"""Complex arrays of CSI or BFMs in .npy, .npz and .mat files."""

import io
import zipfile
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpnet.base.errors import FpnetError
from fpnet.wifi.bfm import Matrices, standard_form
from fpnet.wifi.limits import LIMITS, check_bytes
from fpnet.wifi.readers.contents import Contents, Series, shape_text
from fpnet.wifi.readers.matlab import Arrays, load_mat5, load_mat73

_BFM_NAMES, _CSI_NAMES = ("v", "bfm"), ("csi", "h")
_AXES = "CSI is [frames, tones, rx, tx] and BFMs are [frames, tones, antennas, streams]"


def is_array(head: bytes) -> bool:
    return head.startswith(tuple(_LOADERS))


def read_array(data: bytes) -> Contents:
    kind, load = next(loader for magic, loader in _LOADERS.items() if data.startswith(magic))
    try:
        with np.errstate(invalid="ignore", over="ignore"):
            arrays = load(data)
    except Exception as error:  # these libraries report damage with exceptions of every type
        raise FpnetError(f"this {kind} file cannot be read: {error}") from None
    name = _choose(arrays)
    values = _four_axes(arrays[name])
    positions = _positions(arrays, len(values))
    if name.lower() in _BFM_NAMES or (name.lower() not in _CSI_NAMES and _is_standard(values, 1e-3)):
        v = values if _is_standard(values, 1e-6) else standard_form(values.astype(np.complex128))
        contents = Contents(f"{kind} BFMs", lambda _, rows: v[list(rows)], holds_bfms=True)
        contents.frames[Series(v.shape[1:])] += zip(positions, range(len(v)), strict=True)
        return contents
    contents = Contents(f"{kind} CSI", partial(_decode_csi, values), square_beamformer="tx")
    # CSI tools pad with zeros where a packet had fewer antennas.
    receiving, sending = np.asarray(values.any(axis=(1, 3))), np.asarray(values.any(axis=(1, 2)))
    for row in range(len(values)):
        rx, tx = np.flatnonzero(receiving[row]).tolist(), np.flatnonzero(sending[row]).tolist()
        if rx:
            series = Series((values.shape[1], len(rx), len(tx)), f"rx {rx}, tx {tx}")
            contents.frames[series].append((positions[row], row))
        else:
            contents.left_out["all zero"] += 1
    return contents


def _decode_csi(values: Matrices, _: Series, rows: Sequence[int]) -> Matrices:
    first = values[rows[0]]
    return values[list(rows)][:, :, first.any(axis=(0, 2))][..., first.any(axis=(0, 1))]


def _choose(arrays: Arrays) -> str:
    """The name of the array to use: a known one, or the only one that can be meant."""
    for known in _BFM_NAMES + _CSI_NAMES:
        for name, array in arrays.items():
            if name.lower() == known and array.ndim >= 3:
                return name
    fitting = [name for name, array in arrays.items() if array.dtype.kind == "c" and array.ndim >= 3]
    if len(fitting) > 1:
        raise FpnetError(f"several complex arrays ({', '.join(fitting)}); name the one to use 'csi' or 'v'")
    if not fitting:
        found = ", ".join(f"{name} ({array.dtype.name}, {array.shape})" for name, array in arrays.items())
        raise FpnetError(f"no complex array of three or four axes: {_AXES}. Found: {found or 'nothing'}")
    return fitting[0]


def _four_axes(array: NDArray[Any]) -> Matrices:
    """The checked array in single precision, without null tones. MATLAB drops a last axis of length one."""
    if array.dtype.kind != "c":
        raise FpnetError(f"the array holds {array.dtype.name} values, not complex ones")
    if not array.size:
        raise FpnetError(f"the array is empty ({shape_text(array.shape)})")
    if array.ndim > 4 or array.shape[1] < LIMITS["tones"][0] or max(array.shape[2:]) > LIMITS["antennas"][1]:
        limits = "{} to {} tones and at most {} antennas".format(*LIMITS["tones"], LIMITS["antennas"][1])
        raise FpnetError(f"the array is {shape_text(array.shape)}, but {_AXES}, with {limits}")
    with np.errstate(over="ignore", invalid="ignore"):
        values = array.astype(np.complex64, copy=False).reshape(*array.shape[:3], -1)
    bad = np.flatnonzero(~np.isfinite(values).all(axis=(1, 2, 3)))
    if len(bad):
        raise FpnetError(f"NaN or infinite values in {len(bad):,} frame(s), the first being frame {bad[0]}")
    used = values.any(axis=(0, 2, 3))
    if not used.any():
        raise FpnetError("the array is all zeros")
    return values if used.all() else values[:, used]


def _is_standard(values: Matrices, tolerance: float) -> bool:
    """Whether these are BFMs in 802.11's form, which measured CSI never is."""
    last = values[..., -1, :]
    if values.shape[2] < 2 or np.abs(last.imag).max() > tolerance or last.real.min() < -tolerance:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(np.abs(np.linalg.norm(values, axis=2) - 1).max() < tolerance)


def _positions(arrays: Arrays, frames: int) -> list[int]:
    """A converted capture keeps the frame positions of its source."""
    given = arrays.get("positions", np.empty(0))
    from_convert = (
        arrays.keys() == {"v", "positions"} and given.shape == (frames,) and given.dtype == np.int64
    )
    return given.tolist() if from_convert else list(range(frames))


def _load_npy(data: bytes) -> Arrays:
    return {"array": np.load(io.BytesIO(data))}


def _load_npz(data: bytes) -> Arrays:
    """Pickled members are never loaded, and do not stand in the way of the others."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        if not members:
            raise FpnetError("it is a zip archive without arrays; unpack it")
        check_bytes(sum(member.file_size for member in members))
        saved = {member.filename.removesuffix(".npy"): archive.read(member) for member in members}
    return {
        name: np.load(io.BytesIO(raw))
        for name, raw in saved.items()
        if b"'|O'" not in raw.partition(b"\n")[0]
    }


_LOADERS: dict[bytes, tuple[str, Callable[[bytes], Arrays]]] = {
    b"\x93NUMPY": (".npy", _load_npy),
    b"PK\x03\x04": (".npz", _load_npz),
    b"MATLAB 5.0": (".mat", load_mat5),
    b"MATLAB 7.": (".mat", load_mat73),
}
