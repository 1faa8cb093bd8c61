"""What a run holds of its model, read without torch."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpnet.base.files import read_json, write_json
from fpnet.flow.run.folder import Run
from fpnet.model.lanes import to_csi_port, to_port
from fpnet.model.spec import Spec, read_spec
from fpnet.wifi.bfm import Bfms, Matrices
from fpnet.wifi.channel import Channel, Shape

PortFrames = NDArray[np.signedinteger[Any]]
"""[frames, tones, lanes], as the STA's port takes them."""

MODEL_FILES = ("spec.json", "weights.npz", "zones.json", "channel.json", "threshold.json", "frames.npz")
SECOND_MODELS = ("shuffled", "extreme")  # in reload/, each with an export/ and an rtl/ of its own


@dataclass(frozen=True)
class Trained:
    """The folder that training wrote. One of format 1 has neither a channel nor a threshold."""

    spec: Spec
    zones: list[str]  # none for a codec alone
    channel: Channel | None
    threshold: int | None

    @property
    def like(self) -> Channel | Shape:
        """What a capture must match."""
        return self.channel or self.spec.shape

    def save(self, folder: Path) -> None:
        """The spec is saved with the weights."""
        write_json(folder / "zones.json", self.zones)
        write_json(folder / "threshold.json", self.threshold)
        write_json(folder / "channel.json", self.channel and asdict(self.channel))

    @staticmethod
    def read(folder: Path) -> Trained:
        paths = folder / "channel.json", folder / "threshold.json"
        channel, threshold = (read_json(path) if path.exists() else None for path in paths)
        zones = read_json(folder / "zones.json")
        return Trained(read_spec(folder), zones, channel and Channel.from_json(channel), threshold)


@dataclass(frozen=True)
class Exported:
    """export/model.json: what a user of the graphs must know beside them."""

    zones: list[str]
    shape: list[int]  # tones, antennas, streams
    code_bits: list[int]
    threshold: int

    def save(self, folder: Path) -> None:
        write_json(folder / "model.json", asdict(self))

    @staticmethod
    def read(folder: Path) -> Exported:
        return Exported(**read_json(folder / "model.json"))


@dataclass(frozen=True)
class HeldOut:
    """The frames that training never saw."""

    validation: Bfms
    test: Bfms
    zone: NDArray[np.int64]  # of each test frame
    test_csi: NDArray[np.int16] | None = None  # for an STA that takes CSI, as its port does

    @property
    def test_input(self) -> PortFrames:
        return to_port(self.test) if self.test_csi is None else self.test_csi

    def save(self, folder: Path) -> None:
        arrays = {name: values for name, values in vars(self).items() if values is not None}
        np.savez(folder / "frames.npz", allow_pickle=False, **arrays)

    @staticmethod
    def read(folder: Path) -> HeldOut:
        with np.load(folder / "frames.npz") as arrays:
            return HeldOut(**arrays)


def sta_input(v: Bfms, h: Matrices | None) -> PortFrames:
    """The CSI `h` is given only for an STA that takes it."""
    return to_port(v) if h is None else to_csi_port(h)


def outside_input(run: Run) -> PortFrames:
    """There may be no frames. BFMs are stored unquantised, and CSI as the port takes it."""
    frames = np.load(run.path / "outside/frames.npy")
    if not len(frames):
        return HeldOut.read(run.path / "train").test_input[:0]
    return to_port(frames) if np.iscomplexobj(frames) else frames
