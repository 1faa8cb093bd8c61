"""What jobs hand back."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fpnet.model.spec import Spec
from fpnet.wifi.bfm import Indices, Matrices


@dataclass(frozen=True)
class Trained:
    spec: Spec
    weights: dict[str, NDArray[np.generic]]

    @property
    def bits(self) -> int:
        return sum(self.spec.code_bits)


@dataclass(frozen=True)
class Quality:
    sgcs: float
    accuracy: float


@dataclass(frozen=True)
class Beams:
    bits: int
    sgcs: float
    channel: Matrices  # that the station sees when the AP precodes with the reconstruction


@dataclass(frozen=True)
class Classified:
    accuracy: float
    frames: int  # that it trained on
    chosen: dict[str, int | float] = field(default_factory=dict)  # the best point of its grid


@dataclass(frozen=True)
class Verdicts:
    """Of each frame. A detector that is no network has only scores."""

    score: NDArray[np.int64]
    zone: Indices | None = None
    code: NDArray[np.float32] | None = None


@dataclass(frozen=True)
class Curves:
    step: list[int] = field(default_factory=list)
    sgcs: list[float] = field(default_factory=list)
    accuracy: list[float] = field(default_factory=list)
    losses: dict[str, tuple[list[float], list[float]]] = field(
        default_factory=dict
    )  # by phase: steps, losses


@dataclass(frozen=True)
class FineTuned:
    quality: Quality
    curves: Curves
