"""Three ways to compute a model's outputs, which give the same bits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpnet.base.errors import FpnetError
from fpnet.base.files import user_cache
from fpnet.flow.bitstreams import build_folder
from fpnet.flow.deployed import Exported
from fpnet.flow.run.folder import Run
from fpnet.hls_export.frontend.runtime import Outputs, open_reference
from fpnet.hw.design import Design, Frames
from fpnet.hw.selftest import host

ENGINES = {"onnx": "export", "rtl": "rtl", "board": "rtl"}  # and the stage that each needs

Flagged = tuple[Outputs, NDArray[np.bool_] | None]
"""The outputs, and which frames are anomalous. Hardware raises those flags itself."""


@contextmanager
def open_engine(run: Run, engine: str, port: str | None) -> Iterator[Callable[[NDArray[Any]], Flagged]]:
    """Yield a function of frames as the STA's port takes them."""
    if engine == "onnx":
        exported = run.path / "export"
        yield partial(_referenced, open_reference(exported), Exported.read(exported).threshold)
        return
    design = Design.load(run.path / "rtl")
    if engine == "rtl":
        yield partial(_simulated, design)
        return
    folder = build_folder(run)
    if not port:
        raise FpnetError("--engine board needs --port, the board's serial port: /dev/ttyUSB0, say.")
    with host.open_board(folder, port) as board:
        yield lambda frames: _unpacked(design, board.run_frames(frames))


def _referenced(
    reference: Callable[[NDArray[Any]], Outputs], threshold: int, frames: NDArray[Any]
) -> Flagged:
    outputs = reference(frames)
    return outputs, None if outputs.score is None else outputs.score > threshold


def _simulated(design: Design, frames: NDArray[Any]) -> Flagged:
    from fpnet.hw.sim.core_sim import simulate  # cocotb is slow to load

    return _unpacked(design, simulate(design, frames, user_cache(), stall=False).frames)


def _unpacked(design: Design, frames: Frames) -> Flagged:
    code = design.unpack_code(frames["code"]).astype(np.int8)
    if not design.has_result:
        return Outputs(code, frames["bfm_out"]), None
    zone, score = (frames["result"][name].astype(np.int64) for name in ("zone", "score"))
    return Outputs(code, frames["bfm_out"], zone, score), frames["result"]["anomalous"] > 0
