"""The arithmetic of one weighted layer, in integers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fpnet.hls_export.ops.stream import Stream, signed_bits

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Requant:
    """y = clip(round(f(x) / 2**shift), low, high), where f divides negative values by 2**leak."""

    shifts: tuple[int, ...]  # one for each set
    leak: int
    low: int
    high: int


@dataclass(frozen=True)
class Layer:
    """y = requant(W x + b). Layers of one shape that share a unit are its sets."""

    weights: Integers  # [sets, outputs, taps x inputs]
    bias: Integers  # [sets, outputs]
    taps: int = 1  # a convolution over tones has several
    requant: Requant | None = None
    weight_bits: int = 8  # their range is symmetric
    bias_bits: int = 24
    loadable: bool = False  # then widths follow from the formats, not from these weights
    vectors: int = 1  # that go through the same weights; they lie in a beat as [lane][vector]

    @property
    def largest_weight(self) -> int:
        return 2 ** (self.weight_bits - 1) - 1

    def accumulator_bounds(self, source: Stream) -> tuple[int, int]:
        """The least and the most that W x + b can be, over every x that `source` can carry."""
        if self.loadable:
            products = self.weights.shape[2] * self.largest_weight * max(map(abs, source.bounds))
            reach = products + 2 ** (self.bias_bits - 1)
            return -reach, reach - 1
        positive, negative = self.weights.clip(min=0).sum(2), self.weights.clip(max=0).sum(2)
        low, high = source.bounds
        least, most = positive * low + negative * high, positive * high + negative * low
        return int((least + self.bias).min()), int((most + self.bias).max())

    def output(self, name: str, beats: int, source: Stream) -> Stream:
        lanes = self.weights.shape[1] * self.vectors // (1 if self.taps > 1 else beats)
        if self.requant is None:
            return Stream(name, beats, lanes, signed_bits(*self.accumulator_bounds(source)))
        low, high = self.requant.low, self.requant.high
        return Stream(name, beats, lanes, signed_bits(low, high) - (low >= 0), signed=low < 0)
