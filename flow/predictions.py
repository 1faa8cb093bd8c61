"""A capture through a run's networks, on ONNX Runtime, the simulated RTL or the board."""

import csv
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, fields, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from fpnet.base.errors import FpnetError, naming
from fpnet.base.files import replacing
from fpnet.base.progress import say
from fpnet.flow.deployed import Exported, Trained, sta_input
from fpnet.flow.engines import ENGINES, open_engine
from fpnet.flow.outputs import check_apart, check_output
from fpnet.flow.run import staleness
from fpnet.flow.run.build import update
from fpnet.flow.run.folder import Run
from fpnet.model.lanes import from_port
from fpnet.wifi.captures import Stream, stream_capture

_FORMULA = re.compile(r"\s*([=@]|[-+].*[(|!])", re.DOTALL)  # a name such as -30deg can run nothing
_DRIFT_FACTOR, _DRIFT_SHARE = 3, 0.1  # flags beyond both suggest that the room has changed


@dataclass(frozen=True)
class Predictions:
    """A codec alone has no zone, score or flag."""

    frame: NDArray[np.int64]  # each frame's position in the capture
    zone: NDArray[np.str_] | None
    score: NDArray[np.int64] | None
    anomalous: NDArray[np.bool_] | None
    code: NDArray[np.int8]  # [frames, fields]
    v: NDArray[np.complex64]  # the reconstructed BFMs, [frames, tones, antennas, streams]

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: values for name, values in vars(self).items() if values is not None}

    def write_csv(self, file: TextIO, header: bool = True) -> None:
        """A zone's name that a spreadsheet would run as a formula gets a leading apostrophe."""
        columns: dict[str, Iterable[object]] = {"frame": self.frame.tolist()}
        if self.zone is None or self.score is None or self.anomalous is None:
            columns |= {f"field{index}": field.tolist() for index, field in enumerate(self.code.T)}
        else:
            zones = self.zone.tolist()
            cells = {name: f"'{name}" if _FORMULA.match(name) else name for name in set(zones)}
            flags = self.anomalous.astype(int).tolist()
            columns |= {"zone": map(cells.get, zones), "score": self.score.tolist(), "anomalous": flags}
        writer = csv.writer(file, lineterminator="\n")
        if header:
            writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))

    @staticmethod
    def joined(batches: Iterable[Predictions]) -> Predictions:
        columns = zip(*(vars(batch).values() for batch in batches), strict=True)
        arrays: list[Any] = [None if parts[0] is None else np.concatenate(parts) for parts in columns]
        return Predictions(*arrays)


def predict_batches(
    folder: Path | str,
    capture: Path | str,
    engine: str = "onnx",
    save: Path | str | None = None,
    station: str | None = None,
    shape: str | None = None,
    *,
    axes: str | None = None,
    port: str | None = None,
) -> Iterator[Predictions]:
    """As `predict`, a few thousand frames at a time: memory does not grow with the capture."""
    if engine not in ENGINES:
        raise FpnetError(f"--engine is '{engine}'; choose from {', '.join(ENGINES)}")
    if port and engine != "board":
        raise FpnetError("--port names a board's serial port, so it needs --engine board")
    check_output(save, capture, _is_saved_prediction, "predictions")
    run = _ready(folder, ENGINES[engine])
    if save:
        check_apart(save, run.settings, "predictions")
    own = run.settings.selection()
    selection = replace(own, station=station, shape=shape, axes=axes)
    like = Trained.read(run.path / "train").like
    stream = stream_capture(capture, selection, like, own, csi=run.settings.takes_csi)
    batches = _predicted(run, stream, engine, port)
    return _saving(batches, Path(save)) if save else batches


def _ready(folder: Path | str, stage: str) -> Run:
    """A run that has the stage is only read, so it may be read-only, or in use by another command."""
    run = Run.open(folder)
    if stage not in staleness.current(run):
        with Run.locked(folder) as run:
            update(run, [stage])
    return run


def _predicted(run: Run, stream: Stream, engine: str, port: str | None) -> Iterator[Predictions]:
    exported, record = run.digest("export"), run.record("export")
    model, flagged, frames = Exported.read(run.path / "export"), 0, 0
    assert record
    with open_engine(run, engine, port) as compute:
        for batch in stream:
            outputs, anomalous = compute(sta_input(batch.v, batch.h))
            if run.digest("export") != exported:
                raise FpnetError(f"{run.path}: another command replaced the model meanwhile. Try again.")
            zone = None if outputs.zone is None else np.array(model.zones)[outputs.zone]
            v = from_port(outputs.bfm, model.shape[2])
            yield Predictions(batch.positions, zone, outputs.score, anomalous, outputs.code, v)
            frames += len(v)
            flagged += 0 if anomalous is None else int(anomalous.sum())
    if model.zones:
        say(_flag_summary(flagged, frames, record.report["quality"]["anomaly"]["fpr"]))


def _flag_summary(flagged: int, frames: int, expected: float) -> str:
    share = flagged / frames
    line = f"Flagged {flagged:,} of {frames:,} frames: {share:.1%}, against {expected:.1%} expected."
    if share > max(_DRIFT_FACTOR * expected, _DRIFT_SHARE):
        line += " If the station was in them, the room has changed: see `fpnet adapt`."
    return line


def _is_saved_prediction(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        names = {name.removesuffix(".npy") for name in archive.namelist()}
    return names in ({field.name for field in fields(Predictions)}, {"frame", "code", "v"})


def _saving(batches: Iterable[Predictions], path: Path) -> Iterator[Predictions]:
    """Pass the batches on, and then write them as one .npz file. Meanwhile they wait on disk."""
    with ExitStack() as stack:
        spools: dict[str, Any] = {}
        frames = 0
        for batch in batches:
            with naming(path):
                for name, values in batch.arrays().items():
                    if name not in spools:
                        spools[name] = stack.enter_context(TemporaryFile(dir=path.parent))
                    spools[name].write(values.tobytes())
            frames += len(batch.frame)
            yield batch
        with naming(path), replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
            for name, last in batch.arrays().items():
                header = {"descr": last.dtype.str, "fortran_order": False, "shape": (frames, *last.shape[1:])}
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array_header_1_0(member, header)
                    spools[name].seek(0)
                    shutil.copyfileobj(spools[name], member)
