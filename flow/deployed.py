"""What a run holds once it is exported, read without torch."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fpnet.base.files import read_json, write_json
from fpnet.flow.run.folder import Run


@dataclass(frozen=True)
class Model:
    zones: list[str]
    shape: list[int]  # tones, antennas, streams
    code_bits: list[int]
    threshold: int

    def save(self, folder: Path) -> None:
        write_json(folder / "model.json", asdict(self))

    @staticmethod
    def of(run: Run) -> "Model":
        return Model(**read_json(run.path / "export/model.json"))


@dataclass(frozen=True)
class HeldOut:
    """The BFMs that training never saw."""

    validation: NDArray[np.complex64]
    test: NDArray[np.complex64]
    zone: NDArray[np.int64]  # of each test frame
    outside: NDArray[np.complex64]  # may be empty

    @staticmethod
    def of(run: Run) -> "HeldOut":
        with np.load(run.path / "train/frames.npz") as arrays:
            return HeldOut(**arrays, outside=np.load(run.path / "outside/frames.npy"))
