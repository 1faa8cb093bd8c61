"""Training, validation and test frames."""

from dataclasses import dataclass

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.wifi.bfm import Indices
from fpnet.wifi.dataset import Dataset
from fpnet.wifi.wording import shortened

_NEEDS = {
    "recording": "five or more recordings; try --split time",
    "time": "a recording of ten or more frames; try --split random",
    "random": "ten or more frames",
}
SPLITS = tuple(_NEEDS)
_PARTS = ("training", "validation", "test")
_TRAIN, _VALIDATION, _TEST = range(3)


@dataclass(frozen=True)
class Split:
    """Ascending frame indices. Every frame is in exactly one part."""

    train: Indices
    validation: Indices
    test: Indices


def default_split(dataset: Dataset) -> str:
    """By recording where every zone has five or more, since a deployed model meets new recordings."""
    _, first_frames = np.unique(dataset.recording, return_index=True)
    recordings = np.bincount(dataset.zone[first_frames], minlength=len(dataset.zones))
    return "recording" if recordings.min() >= 5 else "time"


def split(dataset: Dataset, kind: str, seed: int) -> Split:
    """Split the frames; only the random split uses `seed`.

    recording: of each zone's recordings, the 5th, 10th, 15th... test and the 4th, 14th, 24th... validate.
    time: of each recording, the first 80% train, the next 10% validate and the last 10% test.
    random: 8:1:1 within each zone.
    """
    if kind == "recording":
        _, first_frames, recording = np.unique(dataset.recording, return_index=True, return_inverse=True)
        ordinal = _rank(dataset.zone[first_frames])[recording] + 1
        part = np.select([ordinal % 5 == 0, ordinal % 10 == 4], [_TEST, _VALIDATION], _TRAIN)
    elif kind == "time":
        part = _eight_one_one(dataset.recording)
    elif kind == "random":
        order = np.random.default_rng(seed).permutation(len(dataset.zone))
        part = _eight_one_one(dataset.zone[order])[np.argsort(order)]
    else:
        raise FpnetError(f"there is no split '{kind}'; choose from {', '.join(SPLITS)}")
    indices = [np.flatnonzero(part == number) for number in range(len(_PARTS))]
    for name, frames in zip(_PARTS, indices, strict=True):
        if not len(frames):
            raise FpnetError(f"the {kind} split leaves no {name} frames: a zone needs {_NEEDS[kind]}")
    if untested := np.setdiff1d(dataset.zone, dataset.zone[indices[_TEST]]).tolist():
        names = ", ".join(shortened([f"'{dataset.zones[zone]}'" for zone in untested], 3))
        cause = f"leaves no test frames in {names}, so accuracy would omit them"
        raise FpnetError(f"the {kind} split {cause}: every zone needs {_NEEDS[kind]}")
    return Split(*indices)


def _rank(group: Indices) -> Indices:
    """For each item, how many earlier ones are in its group."""
    order = np.argsort(group, kind="stable")
    rank = np.empty_like(order)
    rank[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return rank


def _eight_one_one(group: Indices) -> Indices:
    tenth = 10 * _rank(group) // np.bincount(group)[group]
    return np.select([tenth == 9, tenth == 8], [_TEST, _VALIDATION], _TRAIN)
