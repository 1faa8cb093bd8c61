"""One capture file to BFMs, and BFMs to a file."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fpnet.base.errors import FpnetError, naming
from fpnet.base.files import write_arrays
from fpnet.base.progress import say
from fpnet.wifi.bfm import Bfms, Indices, bfm_from_csi
from fpnet.wifi.limits import check_limits
from fpnet.wifi.readers.contents import Contents, Series, Shape, counts_text, shape_text
from fpnet.wifi.readers.formats import read_contents
from fpnet.wifi.selection import (
    DEFAULT_SELECTION,
    Selection,
    beamformer_side,
    choose_series,
    filled_in,
    passed_over,
    widest_bfm,
)

__all__ = ["Capture", "Selection", "read_capture", "select_capture", "write_bfms"]

_BATCH_TONES = 8192  # decoded at a time, which keeps the working arrays in cache


@dataclass(frozen=True)
class Capture:
    v: Bfms  # unit columns; the last row is real and non-negative
    format: str
    positions: Indices  # [frames]: each frame's place in the file, from 0
    left_out: dict[str, int]  # packets, by reason
    series: Series  # the station and shape that were chosen
    beamformer: str | None  # "rx" or "tx"; None if the file held BFMs


def read_capture(
    path: Path | str,
    selection: Selection = DEFAULT_SELECTION,
    like: Shape | None = None,
    usual: Selection = DEFAULT_SELECTION,
) -> Capture:
    """Read a capture of any format, and say what was left out.

    `like` is the (tones, antennas, streams) that a run needs. It decides the number of streams.
    `usual` has the run's own station and shape, which fill in for `selection` where the file holds them.
    """
    path = Path(path)
    contents = read_contents(path)
    capture = select_capture(path, contents, filled_in(selection, usual, contents), like)
    if capture.left_out:
        say(f"{path}: kept {len(capture.v):,} frames; left out {counts_text(capture.left_out)}")
    return capture


def select_capture(
    path: Path, contents: Contents, selection: Selection, like: Shape | None = None
) -> Capture:
    """Decode the selected frames of what was read from `path`, without a word."""
    with naming(path):
        series = choose_series(contents, selection, like)
        side = beamformer_side(contents, series, selection)
        tones, antennas, most_streams = widest_bfm(contents, series, selection)
        shape = (tones, antennas, like[2] if like else selection.streams)
        _check_shape(shape, most_streams, series, side, like)
        v, positions = _decode(contents, series, side, shape)
        if not len(v):
            raise FpnetError(f"no frame has signal for {shape[2]} stream(s) on every tone")
    silent = Counter({"without signal on some tone": len(contents.frames[series]) - len(v)})
    left_out = contents.left_out + passed_over(contents, series) + silent
    return Capture(v, contents.format, positions, dict(left_out), series, side)


def write_bfms(capture: Capture, out_npz: Path | str) -> None:
    """Write `v` and `positions` to a .npz file, which reads back as a capture of the same BFMs."""
    out = Path(out_npz)
    if out.is_dir():
        raise FpnetError(f"{out}: this is a folder; name a .npz file")
    write_arrays(out, {"v": capture.v, "positions": capture.positions})


def _check_shape(
    shape: Shape, most_streams: int, series: Series, side: str | None, like: Shape | None
) -> None:
    tones, antennas, streams = shape
    frames = f"frames of shape {shape_text(series.shape)}"
    if antennas == 1:
        cause = "this is a single-antenna capture"
        if side and max(series.shape[1:]) > 1:
            cause = f"--beamformer {side} names a side with a single antenna"
        raise FpnetError(f"{cause} ({frames}); a BFM needs two or more")
    if like and shape != tuple(like):
        raise FpnetError(
            f"does not match the run: its BFMs are {shape_text(shape)} (tones x antennas x streams), "
            f"and the run needs {shape_text(like)}"
        )
    if streams > most_streams:
        raise FpnetError(f"{streams} streams are needed, but {frames} give only {most_streams}")
    check_limits(frames, tones=tones, antennas=antennas)


def _decode(contents: Contents, series: Series, side: str | None, shape: Shape) -> tuple[Bfms, Indices]:
    """The BFMs of a series and their positions, without the frames in which a column is undefined."""
    frames = contents.frames[series]
    tones, _, streams = shape
    v = np.empty((len(frames), *shape), np.complex64)
    positions = np.empty(len(frames), np.int64)
    step, kept = _BATCH_TONES // tones, 0
    for first in range(0, len(frames), step):
        places, items = zip(*frames[first : first + step], strict=True)
        matrices = contents.decode(series, items)
        if side:
            # By reciprocity, the channel from the receiver's side is the transpose.
            matrices = bfm_from_csi(matrices.swapaxes(2, 3) if side == "rx" else matrices, streams)
        batch = matrices[..., :streams]
        whole = np.all(np.any(batch, axis=2), axis=(1, 2))
        end = kept + int(whole.sum())
        v[kept:end], positions[kept:end] = batch[whole], np.array(places)[whole]
        kept = end
    return v[:kept], positions[:kept]
