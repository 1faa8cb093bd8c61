"""An array of CSI or BFMs as a capture: which array, which axes, which tones and which frames."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpnet.base.errors import FpnetError
from fpnet.wifi.bfm import Indices, Matrices, standard_form
from fpnet.wifi.channel import Channel, shape_text
from fpnet.wifi.limits import LIMITS
from fpnet.wifi.readers import array_checks as checks
from fpnet.wifi.readers.array_checks import Mask
from fpnet.wifi.readers.array_files import load_arrays
from fpnet.wifi.readers.axes import (
    BFM_SIDES,
    CSI_SIDES,
    FFT_TONES,
    FRAMES,
    IMAGINARY_FIRST,
    REAL_FIRST,
    TONES,
    Axes,
    likely_axes,
)
from fpnet.wifi.readers.buffers import Buffer, release_pages
from fpnet.wifi.readers.contents import Contents, Reading, Series
from fpnet.wifi.readers.converted import converted_channel, converted_positions
from fpnet.wifi.readers.matlab import Arrays, joined_parts
from fpnet.wifi.wording import shortened

_BFM_NAMES, _CSI_NAMES = ("v", "bfm"), ("csi", "h")
_USUAL_AXES = "CSI is [frames, tones, rx, tx] and BFMs are [frames, tones, antennas, streams]"
_LONGEST_FFT = 4096
_SAMPLE_FRAMES, _SAMPLE_STRETCHES = 256, 32
_BATCH_VALUES = 2**18


@dataclass(frozen=True)
class _Values:
    """An array of any axes, handed out as complex [frames, tones, rows, columns], a few frames at a time."""

    array: NDArray[Any]  # [*frame axes, tones, rows, columns, parts]
    axes: Axes
    tones: Indices  # those in use, in ascending order of frequency

    def __len__(self) -> int:
        return math.prod(self.array.shape[:-4])

    def take(self, rows: Indices) -> Matrices:
        stored = self.array[np.unravel_index(rows, self.array.shape[:-4])]
        if not np.array_equal(self.tones, np.arange(stored.shape[1])):
            stored = stored[:, self.tones]
        with np.errstate(over="ignore", invalid="ignore"):
            if stored.shape[-1] == 1:
                return joined_parts(stored[..., 0]).astype(np.complex64, copy=False)
            ordered = stored[..., ::-1] if IMAGINARY_FIRST in self.axes.names else stored
            return np.ascontiguousarray(ordered, np.float32).view(np.complex64)[..., 0]

    def batches(self) -> Iterator[tuple[Indices, Matrices]]:
        step = max(1, _BATCH_VALUES // math.prod(self.array.shape[-4:]))
        for first in range(0, len(self), step):
            rows = np.arange(first, min(first + step, len(self)))
            yield rows, self.take(rows)
            release_pages()

    def sample(self, spread: bool = True) -> Matrices:
        """The sound ones among some frames: from all over the array, or neighbours from its start."""
        stretches = np.array_split(np.arange(len(self)), _SAMPLE_STRETCHES if spread else 1)
        values = self.take(np.concatenate([rows[: _SAMPLE_FRAMES // len(stretches)] for rows in stretches]))
        release_pages()
        return values[_is_finite(values) & values.any(axis=(1, 2, 3))]


def read_array(data: Buffer, reading: Reading) -> Contents:
    kind, arrays = load_arrays(data)
    positions, channel = converted_positions(arrays), converted_channel(arrays)
    converted = positions is not None
    given = None if converted else reading.axes
    name = _choose(arrays, given)
    every = _arranged(arrays[name], given)
    values, notes = _without_null_tones(every)
    holds_bfms, doubt = _holds_bfms(name, given, values, reading.screened)
    if reading.screened and not converted:
        if not holds_bfms:
            values = _without_noise_tones(every, values, notes)
        _check_tones(every, values, given, notes)
    if holds_bfms:
        named = _leaf(name) in _BFM_NAMES or bool(given and given.where(*BFM_SIDES))
        contents = _bfm_contents(f"{kind} BFMs", values, named, positions, channel)
    else:
        contents = _csi_contents(f"{kind} CSI", values)
    contents.notes.extend([_reading_note(name, arrays[name], every.axes, holds_bfms) + doubt, *notes])
    return contents


def _choose(arrays: Arrays, axes: Axes | None) -> str:
    """The name of the array to use: the one asked for, a known one, or the only one that can be meant."""
    if axes and axes.array in arrays:
        return axes.array or ""
    if axes and axes.array and set(arrays) != {""}:
        fitting = [name for name in arrays if _leaf(name) == axes.array.lower()]
        wanted = f"array named '{axes.array}'"
    elif axes:
        fitting = [name for name, array in arrays.items() if array.ndim == len(axes.names)]
        fitting = _preferred(arrays, fitting) or fitting
        wanted = f"array with the {len(axes.names)} axes of --axes {axes}"
    else:
        deep = [name for name, array in arrays.items() if array.ndim >= 3]
        fitting = _preferred(arrays, deep) or (deep if len(deep) == 1 else [])
        wanted = f"complex array of three or four axes: {_USUAL_AXES}. Name other axes with --axes"
    if len(fitting) > 1:
        names, option = ", ".join(shortened(fitting, 8)), f"{fitting[0]}:{axes or 'frames,tones,rx,tx'}"
        raise FpnetError(f"several complex arrays ({names}); pick one as in --axes {option}")
    if not fitting:
        found = [f"{name} ({array.dtype.name}, {array.shape})".strip() for name, array in arrays.items()]
        raise FpnetError(f"no {wanted}. Found: {', '.join(shortened(found, 8)) or 'nothing'}")
    return fitting[0]


def _preferred(arrays: Arrays, names: list[str]) -> list[str]:
    """Those of a known name, or else the complex ones. What lies within a structure comes second."""
    for level in ([name for name in names if "." not in name], names):
        for known in _BFM_NAMES + _CSI_NAMES:
            if found := [name for name in level if _leaf(name) == known]:
                return found
        if found := [name for name in level if _is_complex(arrays[name])]:
            return found
    return []


def _arranged(array: NDArray[Any], given: Axes | None) -> _Values:
    """An axis that is not named has length one, as MATLAB leaves off a last one."""
    axes = given or Axes((FRAMES, TONES, *CSI_SIDES)[: array.ndim])
    shape, likely = shape_text(array.shape), likely_axes(array.shape, _is_complex(array))
    advice = f"Name its axes with --axes, such as --axes {likely}"
    parts = axes.where(REAL_FIRST, IMAGINARY_FIRST)
    if not array.size:
        raise FpnetError(f"the array is empty ({shape})")
    if not parts and not _is_complex(array):
        hint = f". If an axis holds real and imaginary parts: --axes {likely}" if 2 in array.shape else ""
        raise FpnetError(f"the array holds {array.dtype.name} values, not complex ones{hint}")
    if len(axes.names) != array.ndim:
        raise FpnetError(f"the array is {shape}, which is not [{', '.join(axes.names)}]. {advice}")
    if parts and (array.shape[parts[0]] != 2 or array.dtype.kind not in "iuf"):
        raise FpnetError(f"--axes {axes}: that is no axis of two real parts in {shape} of {array.dtype.name}")
    order = []
    for names in ((FRAMES,), (TONES, FFT_TONES), ("rx", "antennas"), ("tx", "streams")):
        if not (found := axes.where(*names)):
            found, array = [array.ndim], array[..., None]
        order += found
    array = array.transpose(*order, *parts) if parts else array.transpose(order)[..., None]
    tones, rows, columns, _ = array.shape[-4:]
    if not LIMITS["tones"][0] <= tones <= _LONGEST_FFT or max(rows, columns) > LIMITS["antennas"][1]:
        limits = "{} to {} tones and at most {} antennas".format(*LIMITS["tones"], LIMITS["antennas"][1])
        read_as = f"--axes says [{', '.join(axes.names)}]" if given else _USUAL_AXES
        raise FpnetError(f"the array is {shape}, but {read_as}, with {limits}. {advice}")
    ascending = np.fft.fftshift(np.arange(tones)) if FFT_TONES in axes.names else np.arange(tones)
    return _Values(array, axes, ascending)


def _without_null_tones(values: _Values) -> tuple[_Values, list[str]]:
    """Less the tones that are zero or NaN in every frame, and a note of how many those are."""
    used, spoilt = np.zeros((2, len(values.tones)), bool)
    for _, batch in values.batches():
        finite = np.isfinite(batch).all(axis=(2, 3))
        used |= (finite & batch.any(axis=(2, 3))).any(axis=0)
        spoilt |= ~finite.all(axis=0)
        if used.all():
            break
    if not used.any():
        raise FpnetError(f"the array is {'NaN or infinite on every tone' if spoilt.any() else 'all zeros'}")
    counts = {"NaN": np.sum(~used & spoilt), "zero": np.sum(~used & ~spoilt)}
    notes = [
        f"left out {count} tone(s) that are {kind} in every frame" for kind, count in counts.items() if count
    ]
    return replace(values, tones=values.tones[used]), notes


def _without_noise_tones(every: _Values, values: _Values, notes: list[str]) -> _Values:
    sample, used = values.sample(), np.isin(every.tones, values.tones)
    if not len(sample):
        return values
    padded = np.zeros((len(sample), len(used), *sample.shape[2:]), np.complex64)
    padded[:, used] = sample
    noise = checks.noise_tones(padded) & used
    if noise.any():
        notes.append(f"left out {noise.sum()} tone(s) of guard-band noise")
    return replace(values, tones=every.tones[used & ~noise])


def _check_tones(every: _Values, values: _Values, given: Axes | None, notes: list[str]) -> None:
    """Stop where the values contradict the reading. Axes that the user named are doubted, but obeyed."""
    names = every.axes.names
    if checks.null_band_in_middle(~np.isin(every.tones, values.tones)):
        order = "ascending" if FFT_TONES in names else "FFT"
        reordered = _exchanged(names, TONES, FFT_TONES)
        raise FpnetError(
            f"its tones have a null band in the middle, so are in {order} order: --axes {reordered}"
        )
    swapped = _exchanged(names, FRAMES, FFT_TONES if FFT_TONES in names else TONES)
    if len(values) <= _LONGEST_FFT and checks.smooth_along_frames_only(values.sample(spread=False)):
        cause = "it is smooth along its frames and not along its tones, so those axes are likely swapped"
        if not given:
            advice = f"Pass --axes {swapped}, or --axes {every.axes} to insist"
            raise FpnetError(f"read as [{', '.join(names)}], {cause}. {advice}")
        notes.append(cause)
    if len(values.tones) > LIMITS["tones"][1]:
        limit = "fpnet takes {} to {}".format(*LIMITS["tones"])
        raise FpnetError(f"the number of tones is {len(values.tones)}; {limit}. If frames: --axes {swapped}")


def _exchanged(names: tuple[str, ...], first: str, second: str) -> Axes:
    return Axes(tuple({first: second, second: first}.get(name, name) for name in names))


def _holds_bfms(name: str, given: Axes | None, values: _Values, screened: bool) -> tuple[bool, str]:
    """By the axes' names, the array's name or most frames' values; and a doubt, where those disagree."""
    sample = values.sample()
    unit = 2 * checks.has_unit_columns(sample).sum() > len(sample)
    if given and given.where(*CSI_SIDES, *BFM_SIDES):
        holds_bfms = bool(given.where(*BFM_SIDES))
    elif _leaf(name) in _BFM_NAMES + _CSI_NAMES:
        holds_bfms = _leaf(name) in _BFM_NAMES
    else:
        holds_bfms = bool(unit) if screened else _all_standard(values, 1e-3)
    doubt = ", although its columns have unit norm; --axes with antennas,streams for rx,tx reads BFMs"
    return holds_bfms, doubt if unit and not holds_bfms else ""


def _all_standard(values: _Values, tolerance: float) -> bool:
    return all(checks.are_standard(batch[_is_finite(batch)], tolerance) for _, batch in values.batches())


def _bfm_contents(
    kind: str, values: _Values, named: bool, positions: Indices | None, channel: Channel | None
) -> Contents:
    """`named` BFMs may have any norm. Those that are all in 802.11's form already keep their bits."""
    standard = _all_standard(values, 1e-6)

    def decode(_: Series, rows: Indices) -> Matrices:
        v = values.take(rows[:, 0])
        return v if standard else standard_form(v.astype(np.complex128))

    antennas, streams = values.array.shape[-3:-1]
    series = Series((len(values.tones), antennas, streams))
    contents = Contents(kind, decode, holds_bfms=True)
    if channel:
        series = replace(series, mhz=channel.mhz, plan=channel.plan, band=channel.band, ports=channel.ports)
        contents = replace(contents, converted_from=(channel.csi, channel.beamformer))
    for rows, batch in _sound_batches(values, contents):
        if not named and not standard:
            unit = checks.has_unit_columns(batch)
            contents.left_out["whose columns lack unit norm"] += int(np.sum(~unit))
            rows, batch = rows[unit], batch[unit]
        if len(rows):
            contents.frames[series].extend(np.c_[rows if positions is None else positions[rows], rows])
    return contents


def _csi_contents(kind: str, values: _Values) -> Contents:
    """CSI tools pad with zeros where a packet had fewer antennas."""

    def decode(_: Series, rows: Indices) -> Matrices:
        csi = values.take(rows[:, 0])
        return csi[:, :, csi[0].any(axis=(0, 2))][..., csi[0].any(axis=(0, 1))]

    contents = Contents(kind, decode, square_beamformer="tx")
    for rows, batch in _sound_batches(values, contents):
        present = np.asarray(batch.any(axis=1))
        receiving, sending = (np.asarray(present.any(axis=axis)) for axis in (2, 1))
        antennas = np.c_[receiving, sending]
        _, firsts, group = np.unique(antennas @ 2 ** np.arange(antennas.shape[1]), True, True)
        for number, first in enumerate(firsts):
            rx, tx = (np.flatnonzero(side[first]).tolist() for side in (receiving, sending))
            series = Series((len(values.tones), len(rx), len(tx)), f"rx {rx}, tx {tx}")
            contents.frames[series].extend(np.c_[rows, rows][group == number])
    return contents


def _sound_batches(values: _Values, contents: Contents) -> Iterator[tuple[Indices, Matrices]]:
    """Batches without the frames that are all zero or not finite, which are counted."""
    spoilt = None
    for rows, batch in values.batches():
        finite, live = _is_finite(batch), batch.any(axis=(1, 2, 3))
        if not finite.all():
            spoilt = spoilt or f"with NaN or infinite values (the first is frame {rows[~finite][0]})"
            contents.left_out[spoilt] += int(np.sum(~finite))
        contents.left_out["all zero"] += int(np.sum(~live))
        yield rows[finite & live], batch[finite & live]


def _reading_note(name: str, array: NDArray[Any], axes: Axes, holds_bfms: bool) -> str:
    sides = dict(zip(CSI_SIDES, BFM_SIDES, strict=True)) if holds_bfms else {}
    lengths = [
        f"{length:,} {sides.get(axis, axis)}" for length, axis in zip(array.shape, axes.names, strict=True)
    ]
    subject = f"'{name}'" if name else "the array"
    return f"read {subject} as {'BFMs' if holds_bfms else 'CSI'} of [{', '.join(lengths)}]"


def _leaf(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _is_complex(array: NDArray[Any]) -> bool:
    return joined_parts(np.zeros(0, array.dtype)).dtype.kind == "c"


def _is_finite(values: Matrices) -> Mask:
    return np.asarray(np.isfinite(values).all(axis=(1, 2, 3)))
