"""The integer reference's zone and score for every held-out frame."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fpnet.base.files import replacing
from fpnet.flow.deployed import HeldOut, outside_input
from fpnet.flow.run.folder import Run, digest_of
from fpnet.hls_export.frontend.runtime import run_reference


@dataclass(frozen=True)
class Scored:
    zone: NDArray[np.int64]  # predicted, for each test frame
    score: NDArray[np.int64]
    outside: NDArray[np.int64]  # the scores of the outside frames; may be empty


def scored(run: Run, held_out: HeldOut) -> Scored:
    """Kept in the run's cache: the `paper` preset takes seconds over them, and the page is written often."""
    key = digest_of([run.digest(stage) for stage in ("train", "outside", "export")])
    path = run.cache / f"scored-{key}.npy"
    if path.exists():
        zone, score = np.load(path)
    else:
        outputs = run_reference(
            run.path / "export", np.concatenate([held_out.test_input, outside_input(run)])
        )
        assert outputs.zone is not None and outputs.score is not None
        zone, score = outputs.zone, outputs.score
        with suppress(OSError):  # the page can do without
            run.cache.mkdir(exist_ok=True)
            for earlier in run.cache.glob("scored-*.npy"):
                earlier.unlink()
            with replacing(path) as draft:
                np.save(draft, np.stack([zone, score]))
    tests = len(held_out.test)
    return Scored(zone[:tests], score[:tests], score[tests:])
