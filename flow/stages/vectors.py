"""The frames that RTL is checked on, and the verdict on what it gave."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpnet.flow.deployed import HeldOut, outside_input
from fpnet.flow.run.folder import Run
from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.hw.design import Design, Frames
from fpnet.hw.sim.compare import expected_frames

_MISMATCHES_SHOWN = 10


def spread(values: NDArray[Any], count: int) -> NDArray[Any]:
    """`count` frames at even steps."""
    return values[np.arange(count) * len(values) // count]


def stimulus(run: Run, count: int, outside: bool = True) -> NDArray[Any]:
    """Frames from all over the test split. To raise the flag, every eighth is from outside the zones.

    Where there are no such captures, or they are not to be used, it is a test frame with its tones shuffled.
    """
    frames = spread(HeldOut.read(run.path / "train").test_input, count)
    if outside and len(strangers := outside_input(run)):
        frames[7::8] = spread(strangers, count // 8)
    else:
        frames[7::8] = np.random.default_rng(run.settings.seed).permuted(frames[7::8], axis=1)
    return frames


def expected(design: Design, exported: Path, frames: NDArray[Any]) -> Frames:
    return expected_frames(design, frames, run_reference(exported, frames))


def judged(differences: Iterator[str], subject: str) -> tuple[int, str | None]:
    """How many values differ, and a message if any does."""
    shown = list(islice(differences, _MISMATCHES_SHOWN))
    count = len(shown) + sum(1 for _ in differences)
    message = "\n  ".join([f"{subject} and ONNX Runtime differ in {count:,} value(s). The first:", *shown])
    return count, message if count else None
