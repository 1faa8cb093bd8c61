"""The frames that jobs work on, split as a run splits them."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpnet.wifi.bfm import Bfms, Indices
from fpnet.wifi.dataset import Dataset
from fpnet.wifi.splits import split

SEED = 0
HELD_OUT_EVERY = 5
NO_ZONE = -100  # the label that torch's cross-entropy ignores


@dataclass(frozen=True, repr=False)
class Frames:
    v: Bfms
    zone: Indices
    recording: Indices

    def __len__(self) -> int:
        return len(self.v)

    def __repr__(self) -> str:
        return f"Frames({self.v.shape}, {self._digest})"

    @cached_property
    def _digest(self) -> str:
        return hashlib.sha256(b"".join(x.tobytes() for x in (self.v, self.zone, self.recording))).hexdigest()

    def __add__(self, other: Frames) -> Frames:
        pairs = (self.zone, other.zone), (self.recording, other.recording)
        return Frames(np.concatenate([self.v, other.v]), *(np.concatenate(pair) for pair in pairs))

    def at(self, chosen: NDArray[Any]) -> Frames:
        return Frames(self.v[chosen], self.zone[chosen], self.recording[chosen])

    def sample(self, count: int) -> Frames:
        """At most `count` frames, at random. A smaller sample is part of every larger one."""
        chosen = np.sort(np.random.default_rng(SEED).permutation(len(self))[:count])
        return self.at(chosen)


@dataclass(frozen=True)
class Data:
    train: Frames
    validation: Frames
    test: Frames
    zones: tuple[str, ...]
    split: str = field(repr=False)

    @property
    def shape(self) -> tuple[int, int, int]:
        """Tones, antennas, streams."""
        _, tones, antennas, streams = self.train.v.shape
        return tones, antennas, streams


def split_data(dataset: Dataset, kind: str) -> Data:
    parts = {
        name: Frames(dataset.v[frames], dataset.zone[frames], dataset.recording[frames])
        for name, frames in vars(split(dataset, kind, SEED)).items()
    }
    return Data(**parts, zones=dataset.zones, split=kind)


def hold_out(data: Data) -> tuple[Data, Data]:
    """The data without its 5th, 10th, 15th... zone, and those zones alone."""
    held = np.arange(len(data.zones)) % HELD_OUT_EVERY == HELD_OUT_EVERY - 1

    def only(zones: NDArray[np.bool_]) -> Data:
        parts = (part.at(zones[part.zone]) for part in (data.train, data.validation, data.test))
        train, validation, test = (replace(part, zone=zones.cumsum()[part.zone] - 1) for part in parts)
        return Data(train, validation, test, tuple(compress(data.zones, zones)), data.split)

    return only(~held), only(held)


def split_outside(v: Bfms) -> Data:
    """Frames from outside the zones, 8:1:1 at random, as the paper splits its corridor's."""
    return split_data(Dataset(v, np.full(len(v), 0), np.full(len(v), 0), ("outside",)), "random")
