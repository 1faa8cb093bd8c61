"""The parts of a network that peers are given, as whole numbers, and what each must compute."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Range:
    low: int
    high: int

    @property
    def signed(self) -> bool:
        return self.low < 0

    @property
    def bits(self) -> int:
        return max(self.high, -self.low - 1).bit_length() + self.signed

    @property
    def full(self) -> bool:
        return self.high - self.low + 1 == 2**self.bits


@dataclass(frozen=True)
class Activation:
    """clip(round(x / 2**shift)), with a negative x times `slope`. An unsigned range makes it a ReLU."""

    shift: int
    range: Range
    slope: float = 1

    def __call__(self, x: Integers, ties_up: bool = False) -> Integers:
        scaled = np.where(x < 0, x * self.slope, x) * 2.0**-self.shift
        rounded = np.floor(scaled + 0.5) if ties_up else np.rint(scaled)
        return rounded.clip(self.range.low, self.range.high).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Layer:
    """A dense layer, or with `image` a zero-padded convolution over [tones, columns, channels]."""

    name: str
    source: Range
    weights: Integers  # [outputs, inputs]; a convolution's inputs are [tone tap, column tap, channel]
    bias: Integers
    activation: Activation | None  # None gives logits
    image: tuple[int, int] | None = None
    kernel: tuple[int, int] = (1, 1)
    opens_block: bool = False  # its input also goes round a residual block
    closes_block: bool = False  # which is added to this layer's output, and clipped to the same range

    @property
    def vectors(self) -> int:
        """How often a frame meets the weights."""
        return self.image[0] * self.image[1] if self.image else 1

    @property
    def channels(self) -> int:
        return self.weights.shape[1] // (self.kernel[0] * self.kernel[1])

    @property
    def sums(self) -> Range:
        """Bounds on W x."""
        ends = self.weights * self.source.low, self.weights * self.source.high
        return Range(int(np.minimum(*ends).sum(1).min()), int(np.maximum(*ends).sum(1).max()))

    def accumulate(self, x: Integers) -> Integers:
        """W x + b, from [frames, values] to [frames, vectors, outputs]."""
        if self.image:
            margins = [(0, 0), *((taps // 2, taps // 2) for taps in self.kernel), (0, 0)]
            padded = np.pad(x.reshape(len(x), *self.image, -1), margins)
            x = np.moveaxis(sliding_window_view(padded, self.kernel, axis=(1, 2)), 3, 5)
        return x.reshape(len(x), self.vectors, -1) @ self.weights.T + self.bias


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    layers: list[Layer]
    lanes_in: int  # values a beat
    lanes_out: int | None  # None where the output is no port of ours, and a peer may choose
    frames: Integers  # [frames, values] to try it on

    def outputs(self, ties_up: Collection[str] = ()) -> Integers:
        """[frames, values]. Ties round to even, but in the layers named."""
        x = skip = self.frames
        for layer in self.layers:
            skip = x if layer.opens_block else skip
            x = layer.accumulate(x).reshape(len(x), -1)
            if layer.activation:
                x = layer.activation(x, layer.name in ties_up)
                if layer.closes_block:
                    x = (x + skip).clip(layer.activation.range.low, layer.activation.range.high)
        return x
