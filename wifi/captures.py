"""One capture file to BFMs, whole or as a stream, and BFMs to a file."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fpnet.base.errors import FpnetError, naming
from fpnet.base.progress import say
from fpnet.wifi.bfm import Bfms, Indices, Matrices, bfm_from_csi
from fpnet.wifi.channel import Channel, Shape
from fpnet.wifi.readers.buffers import release_pages
from fpnet.wifi.readers.contents import Contents, Series
from fpnet.wifi.readers.converted import is_converted, write_converted
from fpnet.wifi.readers.formats import read_contents
from fpnet.wifi.selection import DEFAULT_SELECTION, CaptureRequest, Selection, choose, passed_over
from fpnet.wifi.wording import condensed, counts_text

__all__ = [
    "Batch",
    "Capture",
    "Selection",
    "Stream",
    "is_converted",
    "read_capture",
    "stream_capture",
    "write_bfms",
]

_STEP_TONES = 8192  # decoded at a time, which keeps the working arrays in cache
_BATCH_STEPS = 16


@dataclass(frozen=True)
class Batch:
    v: Bfms  # unit columns; the last row is real and non-negative
    positions: Indices  # [frames]: each frame's place in the file, from 0
    h: Matrices | None  # [frames, tones, station antennas, beamformer antennas], if it was asked for


@dataclass(frozen=True)
class Capture(Batch):
    format: str
    channel: Channel
    series: Series  # the station and shape that were chosen
    beamformer: str | None  # "rx" or "tx"; None if the file held BFMs
    left_out: dict[str, int]  # packets, by reason
    notes: tuple[str, ...]  # on how the file was read


class Stream:
    """The chosen frames of a file. Iterating decodes them in batches, in file order, and holds no others."""

    def __init__(self, path: Path, contents: Contents, request: CaptureRequest, quiet: bool = False) -> None:
        with naming(path):
            self._choice = choose(contents, request)
        self._path, self._contents, self._csi, self._quiet = path, contents, request.csi, quiet
        self._rows = [contents.frames[series].rows() for series in self._choice.series]
        self._kept = 0
        self.channel = self._choice.channel
        self.most_frames = sum(map(len, self._rows))  # those without signal show only once decoded

    def __iter__(self) -> Iterator[Batch]:
        self._kept, steps = 0, list(self._steps())
        if self._contents.notes and not self._quiet:
            say(f"{self._path}: {'; '.join(self._contents.notes)}")
        for first in range(0, len(steps), _BATCH_STEPS):
            batch = _joined([self._decode(step) for step in steps[first : first + _BATCH_STEPS]])
            release_pages()
            self._kept += len(batch.v)
            if len(batch.v):
                yield batch
        if not self._kept:
            streams = self.channel.shape[2]
            raise FpnetError(f"{self._path}: no frame has signal for {streams} stream(s) on every tone")
        if not self._quiet and (left_out := self._left_out()):
            say(f"{self._path}: kept {self._kept:,} frames; left out {counts_text(left_out)}")

    def whole(self) -> Capture:
        tones, antennas, _ = self.channel.shape
        v = np.empty((self.most_frames, *self.channel.shape), np.complex64)
        h = np.empty((self.most_frames, tones, self.channel.station_antennas or 0, antennas), np.complex64)
        positions = np.empty(self.most_frames, np.int64)
        for batch in self:
            frames = slice(self._kept - len(batch.v), self._kept)
            v[frames], positions[frames] = batch.v, batch.positions
            if batch.h is not None:
                h[frames] = batch.h
        return Capture(
            v=v[: self._kept],
            positions=positions[: self._kept],
            h=h[: self._kept] if self._csi else None,
            format=self._contents.format,
            channel=self.channel,
            series=self._choice.series[0],
            beamformer=self._choice.side,
            left_out=self._left_out(),
            notes=tuple(self._contents.notes),
        )

    def _left_out(self) -> dict[str, int]:
        silent = Counter({"without signal on some tone": self.most_frames - self._kept})
        return condensed(self._contents.left_out + passed_over(self._contents, self._choice) + silent)

    def _steps(self) -> Iterator[list[Indices]]:
        """For each stretch of the file, the rows of each series in it."""
        step = _STEP_TONES // self.channel.shape[0]
        cuts = [np.arange(step, self.most_frames, step)]
        if len(self._rows) > 1:
            positions = np.sort(np.concatenate([rows[:, 0] for rows in self._rows]))[cuts[0]]
            cuts = [np.searchsorted(rows[:, 0], positions) for rows in self._rows]
        return map(list, zip(*map(np.split, self._rows, cuts, strict=True), strict=True))

    def _decode(self, step: list[Indices]) -> Batch:
        parts = [
            self._decode_series(*part) for part in zip(self._choice.series, step, strict=True) if len(part[1])
        ]
        if len(parts) == 1:
            return parts[0]
        batch = _joined(parts)
        return _taken(batch, np.argsort(batch.positions))

    def _decode_series(self, series: Series, rows: Indices) -> Batch:
        """Without the frames in which a column is undefined."""
        matrices, streams = self._contents.decode(series, rows[:, 1:]), self.channel.shape[2]
        if self._choice.side == "rx":  # by reciprocity, the channel from that side is the transpose
            matrices = matrices.swapaxes(2, 3)
        v = (
            bfm_from_csi(matrices, streams)
            if self._choice.side
            else matrices[..., :streams].astype(np.complex64)
        )
        batch = Batch(v, rows[:, 0], matrices.astype(np.complex64) if self._csi else None)
        return _taken(batch, np.flatnonzero(np.all(np.any(v, axis=2), axis=(1, 2))))


def stream_capture(
    path: Path | str,
    selection: Selection = DEFAULT_SELECTION,
    like: Channel | Shape | None = None,
    usual: Selection = DEFAULT_SELECTION,
    csi: bool = False,
) -> Stream:
    """Open a capture of any format. The arguments are the fields of `CaptureRequest`."""
    request = CaptureRequest(selection, like, usual, csi)
    return Stream(Path(path), read_contents(Path(path), request.reading), request)


def read_capture(
    path: Path | str,
    selection: Selection = DEFAULT_SELECTION,
    like: Channel | Shape | None = None,
    usual: Selection = DEFAULT_SELECTION,
    csi: bool = False,
) -> Capture:
    """Read a capture of any format, and say how it was read and what was left out."""
    return stream_capture(path, selection, like, usual, csi).whole()


def write_bfms(capture: Capture, out_npz: Path | str) -> None:
    """Write a .npz file that reads back as a capture of the same BFMs, positions and channel."""
    out = Path(out_npz)
    if out.is_dir():
        raise FpnetError(f"{out}: this is a folder; name a .npz file")
    write_converted(out, capture.v, capture.positions, capture.channel)


def _joined(batches: list[Batch]) -> Batch:
    csi = [batch.h for batch in batches if batch.h is not None]
    v, positions = np.concatenate([batch.v for batch in batches]), [batch.positions for batch in batches]
    return Batch(v, np.concatenate(positions), np.concatenate(csi) if csi else None)


def _taken(batch: Batch, frames: Indices) -> Batch:
    return Batch(batch.v[frames], batch.positions[frames], None if batch.h is None else batch.h[frames])
