"""The frames that RTL is checked on, and the verdict on what it gave."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from fpnet.flow.deployed import HeldOut
from fpnet.flow.run.folder import Run
from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.hw.design import Design, Frames
from fpnet.hw.sim.compare import expected_frames
from fpnet.model.lanes import to_port
from fpnet.wifi.bfm import Bfms

_MISMATCHES_SHOWN = 10


def expected(run: Run, design: Design, count: int, outside: bool = True) -> Frames:
    """Frames from all over the test split. To raise the flag, every eighth is from outside the zones.

    Where there are no such captures, or they are not to be used, it is a test frame with its tones shuffled.
    """
    held_out = HeldOut.of(run)

    def spread(v: Bfms, frames: int) -> Bfms:
        return v[np.arange(frames) * len(v) // frames]

    v = spread(held_out.test, count)
    if outside and len(held_out.outside):
        v[7::8] = spread(held_out.outside, count // 8)
    else:
        v[7::8] = np.random.default_rng(run.settings.seed).permuted(v[7::8], axis=1)
    bfm = to_port(v)
    return expected_frames(design, bfm, run_reference(run.path / "export", bfm))


def judged(differences: Iterator[str], subject: str) -> tuple[int, str | None]:
    shown = list(islice(differences, _MISMATCHES_SHOWN))
    count = len(shown) + sum(1 for _ in differences)
    message = "\n  ".join([f"{subject} and ONNX Runtime differ in {count:,} value(s). The first:", *shown])
    return count, message if count else None
