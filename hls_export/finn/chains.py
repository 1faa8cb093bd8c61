"""What FINN is given: chains of weighted layers, as whole numbers."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from qonnx.core.datatype import DataType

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
    def datatype(self) -> DataType:
        return DataType[f"{'' if self.signed else 'U'}INT{self.bits}"]


@dataclass(frozen=True, eq=False)
class Activation:
    """clip(round(gain * x), low, high), with a negative x times `slope` first. The bounds are by channel."""

    gain: float
    low: Integers
    high: Integers
    slope: float = 1
    ties_up: bool = False  # or else to even, as in the reference

    @property
    def range(self) -> Range:
        return Range(int(self.low.min()), int(self.high.max()))

    @property
    def uniform(self) -> bool:
        """Whether its steps lie evenly, and alike in all channels."""
        return (self.slope == 1 or not self.range.signed) and np.ptp(self.low) == np.ptp(self.high) == 0

    def thresholds(self) -> NDArray[np.float64]:
        """[channels, steps]: where the output steps up. A channel with narrower bounds has infinite ones."""
        levels = np.arange(self.range.low, self.range.high) + 1
        ties = (levels - 0.5) / self.gain / np.where(levels > 0, 1, self.slope)
        steps = ties if self.ties_up else np.where(levels % 2, np.floor(ties) + 1, np.ceil(ties))
        return np.select([levels <= self.low[:, None], levels > self.high[:, None]], [-np.inf, np.inf], steps)

    def relaxed(self) -> Activation:
        """The nearest that FINN's Requant computes: ties round up, and the range is that of the data type."""
        if not self.uniform:
            return self
        kind = self.range.datatype
        low, high = np.full_like(self.low, kind.min()), np.full_like(self.high, kind.max())
        return replace(self, low=low, high=high, ties_up=True)


@dataclass(frozen=True, eq=False)
class Layer:
    """W x + b for each vector of a frame. With a `kernel`, a zero-padded convolution over an image."""

    name: str
    source: Range
    weights: Integers  # [outputs, inputs]; a convolution's inputs are [tone tap, column tap, channel]
    bias: Integers
    activation: Activation | None  # None gives logits
    positions: tuple[int, ...] = ()  # the axes along which a frame's vectors lie
    kernel: tuple[int, int] | None = None
    opens_block: bool = False  # its input also goes round a residual block
    closes_block: bool = False  # which is added to this layer's output, and clipped to the same range

    @property
    def vectors(self) -> int:
        return int(np.prod(self.positions))

    @property
    def channels(self) -> int:
        return self.weights.shape[1] // int(np.prod(self.kernel or ()))

    @property
    def input_shape(self) -> tuple[int, ...]:
        return *self.positions, self.channels

    @property
    def output_shape(self) -> tuple[int, ...]:
        return *self.positions, len(self.weights)

    @property
    def weight_range(self) -> Range:
        """Signed and of two bits or more, as FINN's matrix unit in RTL needs."""
        return Range(min(int(self.weights.min()), -2), int(self.weights.max()))

    @property
    def sums(self) -> Range:
        """Bounds on W x, for any x of the source's data type."""
        kind = self.source.datatype
        ends = self.weights * kind.min(), self.weights * kind.max()
        return Range(int(np.minimum(*ends).sum(1).min()), int(np.maximum(*ends).sum(1).max()))

    @property
    def requantised(self) -> bool:
        return bool(self.activation and self.activation.uniform and self.activation.ties_up)


@dataclass(frozen=True, eq=False)
class Tap:
    """Where a chain meets the reference: the values at `order` of one of its tensors."""

    tensor: str
    order: Integers
    lanes: int | None  # values a beat at our own port; None where FINN may choose


@dataclass(frozen=True)
class Vectors:
    """[frames, values] at a chain's two ends."""

    inputs: Integers
    outputs: Integers


@dataclass(frozen=True, eq=False)
class Chain:
    name: str
    role: str
    core: str
    layers: tuple[Layer, ...]
    source: Tap
    result: Tap

    @property
    def input_shape(self) -> tuple[int, ...]:
        return _at_port(self.layers[0].input_shape, self.source.lanes)

    @property
    def output_shape(self) -> tuple[int, ...]:
        return _at_port(self.layers[-1].output_shape, self.result.lanes)

    @property
    def convolves(self) -> bool:
        return any(layer.kernel for layer in self.layers)

    def relaxed(self) -> Chain:
        """With Requant wherever FINN can use it. Its results then differ from the reference at ties."""
        layers = (replace(x, activation=x.activation and x.activation.relaxed()) for x in self.layers)
        return replace(self, layers=tuple(layers))


def _at_port(shape: tuple[int, ...], lanes: int | None) -> tuple[int, ...]:
    return (int(np.prod(shape)) // lanes, lanes) if lanes else shape
