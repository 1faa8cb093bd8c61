"""What every preset's networks have in common: their shapes, four roles and number formats."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from fpnet.model.fixed.svd import svd
from fpnet.model.lanes import to_csi_port, to_lanes
from fpnet.model.layers import Layers, Quantiser, Weighted
from fpnet.model.spec import Spec

_BATCH_VALUES = 2**15
_BATCH_FRAMES = 256


@dataclass(frozen=True)
class Examples:
    bfm: Tensor  # [frames, tones, lanes], float32
    zone: Tensor  # [frames]
    recording: Tensor  # [frames]
    csi: Tensor | None = None  # [frames, tones, lanes], int16, for an STA that takes it

    def __len__(self) -> int:
        return len(self.bfm)

    @cached_property
    def zones(self) -> int:
        """How many are in use. A head may have been built for more."""
        return int(self.zone.max()) + 1

    @property
    def inputs(self) -> Tensor:
        """What the STA is given."""
        return self.bfm if self.csi is None else self.csi

    @staticmethod
    def of(
        v: NDArray[np.complex64],
        zone: NDArray[np.integer],
        recording: NDArray[np.integer],
        h: NDArray[np.complex64] | None = None,
    ) -> Examples:
        """With the CSI `h`, the BFMs are those that the STA's own SVD makes of it."""
        device = "cuda" if torch.cuda.is_available() else "cpu"
        zones, recordings = (torch.from_numpy(x.astype(np.int64)).to(device) for x in (zone, recording))
        if h is None:
            return Examples(torch.from_numpy(to_lanes(v)).to(device), zones, recordings)
        csi = torch.from_numpy(to_csi_port(h)).to(device)
        return Examples(
            in_batches(lambda x: svd(x.float(), h.shape[2], v.shape[3]), csi), zones, recordings, csi
        )


class Network(nn.Module, ABC):
    """A BFM is [frames, tones, lanes] and a code [frames, fields]. Both are real-valued, on their grids.

    The STA runs `encode`; the AP runs the other three, or `decode` only if there are no zones.
    """

    code: Quantiser  # the grid of every field of the code
    code_bits: list[int]  # the width of each field over the air

    def __init__(self, spec: Spec, layers: Layers) -> None:
        super().__init__()
        self.spec = spec
        self.port = layers.quantiser(spec.lane_bits, narrow=True, exponent=spec.lane_exponent)  # BFMs

    @abstractmethod
    def encode(self, bfm: Tensor) -> Tensor:
        """From a BFM that has passed `port` to the code."""

    def encode_csi(self, csi: Tensor) -> Tensor:
        """From the port's whole numbers, [frames, tones, lanes], to the code."""
        return self.encode(svd(csi, self.spec.receivers, self.spec.streams))

    def feedback(self, inputs: Tensor) -> Tensor:
        """The code, from what this STA is given: CSI or a BFM."""
        return self.encode_csi(inputs.float()) if self.spec.receivers else self.encode(self.port(inputs))

    @abstractmethod
    def decode(self, code: Tensor) -> Tensor:
        """The reconstructed BFM, on `port`'s grid."""

    @abstractmethod
    def locate(self, code: Tensor) -> Tensor:
        """Logits, [frames, zones]. The zone is the first of the largest."""

    @abstractmethod
    def score(self, decoded: Tensor, logits: Tensor) -> Tensor:
        """The anomaly score, [frames]: once quantised, a whole number from 0 to 2**32 - 1."""

    @property
    def logit_layer(self) -> Weighted:
        """The head's last layer: a row for each zone that was built."""
        raise NotImplementedError

    def uneven_pairs(self) -> list[tuple[Weighted, Weighted]]:
        """Layers with only a (leaky) ReLU between them, whose channels calibration brings to one range."""
        return []

    def forward(self, inputs: Tensor) -> tuple[Tensor, ...]:
        """Code and reconstructed BFM; then logits and score, unless it is a codec alone."""
        code = self.feedback(inputs)
        decoded = self.decode(code)
        if not self.spec.zones:
            return code, decoded
        logits = self.locate(code)
        return code, decoded, logits, self.score(decoded, logits)


def stride(frames: Tensor, values: int) -> int:
    """The step between frames that leaves at most so many values in all."""
    return math.ceil(frames.numel() / values)


def sample(frames: Tensor, values: int) -> Tensor:
    return frames[:: stride(frames, values)]


def batched(x: Tensor) -> tuple[Tensor, ...]:
    """Batches of frames that are small enough to stay in cache."""
    return x.split(max(1, min(_BATCH_FRAMES, _BATCH_VALUES // x[0].numel())))


@torch.no_grad()
def in_batches(function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """Apply `function` to all frames, in bounded memory."""
    return torch.cat([function(batch) for batch in batched(x)])
