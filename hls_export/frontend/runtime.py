"""Runs the integer references with ONNX Runtime. It needs neither torch nor FINN."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

_BATCH_VALUES = 2**15  # BFM values at a time, which keeps the activations in cache


@dataclass(frozen=True)
class Outputs:
    code: NDArray[np.int8]  # [frames, fields]
    bfm: NDArray[np.int8]  # [frames, tones, lanes]
    zone: NDArray[np.int64] | None = None  # [frames]; a codec alone has neither
    score: NDArray[np.int64] | None = None

    def mismatches(self, other: Outputs) -> dict[str, int]:
        """How many values differ, for each output."""
        present = {name: values for name, values in vars(self).items() if values is not None}
        return {name: int((values != getattr(other, name)).sum()) for name, values in present.items()}


def session(model: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # sessions take turns
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def open_reference(folder: Path) -> Callable[[NDArray[np.signedinteger]], Outputs]:
    """A function that takes frames, as the STA's port does, through sta.onnx and ap.onnx of `folder`."""
    sta, ap = session(folder / "sta.onnx"), session(folder / "ap.onnx")

    def reference(frames: NDArray[np.signedinteger]) -> Outputs:
        (code,) = _run(sta, frames)
        return Outputs(code, *_run(ap, code))

    return reference


def run_reference(folder: Path, frames: NDArray[np.signedinteger]) -> Outputs:
    return open_reference(folder)(frames)


def run_ap(folder: Path, code: NDArray[np.int8]) -> Outputs:
    return Outputs(code, *_run(session(folder / "ap.onnx"), code))


def _run(core: onnxruntime.InferenceSession, frames: NDArray[np.signedinteger]) -> list[NDArray[Any]]:
    (source,) = core.get_inputs()
    values = max(prod(port.shape[1:]) for port in (source, *core.get_outputs()))
    step = max(1, _BATCH_VALUES // values)
    batches = [core.run(None, {source.name: frames[at : at + step]}) for at in range(0, len(frames), step)]
    return list(map(np.concatenate, zip(*batches, strict=True)))
