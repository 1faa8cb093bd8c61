"""A capture through a run's networks, on ONNX Runtime, the simulated RTL or the board."""

import csv
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from fpnet.base.errors import FpnetError
from fpnet.base.files import user_cache, write_arrays
from fpnet.flow.deployed import Model
from fpnet.flow.run import staleness
from fpnet.flow.run.build import update
from fpnet.flow.run.folder import Run
from fpnet.hls_export.frontend.runtime import Outputs, run_reference
from fpnet.hw import driver
from fpnet.hw.design import Design, Frames
from fpnet.model.lanes import from_port, to_port
from fpnet.wifi.captures import read_capture

ENGINES = {"onnx": "export", "rtl": "rtl", "board": "rtl"}  # and the stage that each needs
_FORMULA = re.compile(r"\s*([=@]|[-+].*[(|!])", re.DOTALL)  # a name such as -30deg can run nothing


@dataclass(frozen=True)
class Predictions:
    frame: NDArray[np.int64]  # each frame's position in the capture
    zone: NDArray[np.str_]
    score: NDArray[np.int64]
    anomalous: NDArray[np.bool_]
    code: NDArray[np.int8]  # [frames, fields]
    v: NDArray[np.complex64]  # the reconstructed BFMs, [frames, tones, antennas, streams]

    def write_csv(self, file: TextIO) -> None:
        """A zone's name that a spreadsheet would run as a formula gets a leading apostrophe."""
        zones = self.zone.tolist()
        cells = {name: f"'{name}" if _FORMULA.match(name) else name for name in set(zones)}
        flags = self.anomalous.astype(int).tolist()
        columns = self.frame.tolist(), map(cells.get, zones), self.score.tolist(), flags
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["frame", "zone", "score", "anomalous"])
        writer.writerows(zip(*columns, strict=True))


def predict(
    folder: Path | str,
    capture: Path | str,
    engine: str = "onnx",
    save: Path | str | None = None,
    station: str | None = None,
    shape: str | None = None,
) -> Predictions:
    """Each frame of `capture` through the run's model. The arrays also go to the .npz file `save`."""
    if engine not in ENGINES:
        raise FpnetError(f"--engine is '{engine}'; choose from {', '.join(ENGINES)}")
    check_output(save, capture)
    run = _ready(folder, ENGINES[engine])
    exported, model = run.digest("export"), Model.of(run)
    tones, antennas, streams = model.shape
    own = run.settings.selection()
    found = read_capture(capture, replace(own, station=station, shape=shape), (tones, antennas, streams), own)
    if engine == "onnx":
        outputs = run_reference(run.path / "export", to_port(found.v))
        anomalous = outputs.score > model.threshold
    else:
        outputs, anomalous = _in_hardware(run, to_port(found.v), on_board=engine == "board")
    if run.digest("export") != exported:
        raise FpnetError(f"{run.path}: another command replaced the model meanwhile. Try again.")
    zone, v = np.array(model.zones)[outputs.zone], from_port(outputs.bfm, streams)
    predictions = Predictions(found.positions, zone, outputs.score, anomalous, outputs.code, v)
    if save:
        write_arrays(Path(save), vars(predictions))
    return predictions


def check_output(out: Path | str | None, capture: Path | str) -> None:
    """Arguments in the wrong order must not cost a capture."""
    if out is None:
        return
    if Path(out).suffix.lower() != ".npz":
        raise FpnetError(f"{out}: the output's name must end in .npz")
    if Path(out).resolve() == Path(capture).resolve():
        raise FpnetError(f"{out}: the output would overwrite the capture")
    if not Path(out).parent.is_dir():
        raise FpnetError(f"{out}: there is no folder {Path(out).parent}")


def _ready(folder: Path | str, stage: str) -> Run:
    """A run that has the stage is only read, so it may be read-only, or in use by another command."""
    run = Run.open(folder)
    if stage not in staleness.current(run):
        with Run.locked(folder) as run:
            update(run, [stage])
    return run


def _in_hardware(run: Run, bfm: NDArray[np.int8], on_board: bool) -> tuple[Outputs, NDArray[np.bool_]]:
    """The outputs, and the flags, which the RTL raises itself."""
    design = Design.load(run.path / "rtl")
    frames = _on_board(run, design, bfm) if on_board else _simulated(design, bfm)
    zone, score = (frames.result[name].astype(np.int64) for name in ("zone", "score"))
    code = design.unpack_code(frames.code).astype(np.int8)
    return Outputs(code, frames.bfm_out, zone, score), frames.result["anomalous"] > 0


def _simulated(design: Design, bfm: NDArray[np.int8]) -> Frames:
    from fpnet.hw.sim.core_sim import simulate  # cocotb is slow to load

    return simulate(design, bfm, user_cache(), stall=False).frames


def _on_board(run: Run, design: Design, bfm: NDArray[np.int8]) -> Frames:
    folder = run.path / "vivado"
    try:
        if not folder.exists() or driver.read_model(folder).digest != design.digest:
            raise FpnetError(f"{run.path}: no bitstreams of its model. Build them with `fpnet bitstream`.")
        return Frames(bfm, *driver.run_frames(folder, bfm))
    except driver.DriverError as error:
        raise FpnetError(str(error)) from error
