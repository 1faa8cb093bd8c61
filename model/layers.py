"""The layer factory. A network is written once against it, then built in float or with Brevitas.

Every scale is a power of two: a quantised value is an integer times 2**exponent.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

WIDEST_BIAS = 24  # the widest integer that QONNX's float32 holds exactly


class Quantiser(nn.Module):
    """Marks a tensor that hardware holds in `bits` bits: y = clip(round_half_even(x / scale)) * scale.

    A float model passes it through, unless it is `always` on. An `exponent` of None is left to calibration.
    `narrow` leaves out the most negative integer, so that negation cannot overflow.
    """

    exponent: Tensor

    def __init__(self, bits: int, signed: bool, narrow: bool, exponent: int | None, always: bool) -> None:
        super().__init__()
        self.bits, self.signed, self.narrow, self.always = bits, signed, narrow, always
        self.calibrated = exponent is None
        self.highest = 2 ** (bits - signed) - 1
        self.lowest = -self.highest - (not narrow) if signed else 0
        self.register_buffer("exponent", torch.tensor(float(exponent or 0)))

    @property
    def scale(self) -> Tensor:
        return 2.0**self.exponent

    def forward(self, x: Tensor) -> Tensor:
        if not self.always:
            return x
        clipped = (x / self.scale).clamp(self.lowest, self.highest)
        return (clipped + (clipped.round() - clipped).detach()) * self.scale


class Weighted(nn.Module):
    """W x + b. `source` is the quantiser that x last passed: the bias lies on the grid of their product."""

    def __init__(
        self, op: nn.Linear | nn.Conv2d, source: Quantiser, weights: Quantiser, bias_bits: int
    ) -> None:
        super().__init__()
        self.op, self.weights, self.bias_bits = op, weights, bias_bits
        self.sources: Sequence[Quantiser] = (source,)  # in a tuple, so that it is not our sub-module

    @property
    def scale(self) -> Tensor:
        """The value of one unit of the integer accumulator."""
        return self.sources[0].scale * self.weights.scale


class Dense(Weighted):
    def forward(self, x: Tensor) -> Tensor:
        return self.op(x)


class Conv(Weighted):
    """A zero-padded convolution over [frames, tones, columns, channels]."""

    def __init__(
        self, op: nn.Conv2d, source: Quantiser, weights: Quantiser, bias_bits: int, norm: nn.Module
    ) -> None:
        super().__init__(op, source, weights, bias_bits)
        self.norm = norm

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(self.op(x.permute(0, 3, 1, 2))).permute(0, 2, 3, 1)


def fold_columns(kernel: Tensor, columns: int) -> Tensor:
    """The same convolution over tones alone, with the columns folded into the channels.

    [outputs, inputs, taps, taps] becomes [columns x outputs, taps, columns x inputs]. Taps that only ever
    meet padding drop out: 40% of a 5 x 5 kernel on three columns.
    """
    outputs, inputs, taps, _ = kernel.shape
    column, tap = torch.arange(columns, device=kernel.device), torch.arange(taps, device=kernel.device)
    meets = column[:, None, None] + tap - taps // 2 == column[:, None]  # [output column, input column, tap]
    folded = torch.einsum("oitk,abk->aotbi", kernel, meets.to(kernel.dtype))
    return folded.reshape(columns * outputs, taps, columns * inputs)


def folded_conv2d(x: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    """A zero-padded conv2d as one matrix product: with so few channels and columns, several times faster.

    The taps are gathered on whichever side has fewer channels.
    """
    frames, _, tones, columns = x.shape
    rows = x.permute(2, 0, 3, 1).reshape(tones, frames, -1)
    kernel, bias = fold_columns(kernel, columns), bias.repeat(columns)
    outputs, taps, inputs = kernel.shape
    edges = (0, 0, 0, 0, taps // 2, taps // 2)
    if inputs <= outputs:
        padded = pad(rows, edges)
        y = linear(torch.cat([padded[tap : tap + tones] for tap in range(taps)], 2), kernel.flatten(1), bias)
    else:
        products = pad(linear(rows, kernel.transpose(0, 1).flatten(0, 1)), edges).split(outputs, 2)
        y = sum((product[tap : tap + tones] for tap, product in enumerate(products)), bias)
    return y.reshape(tones, frames, columns, -1).permute(1, 3, 0, 2)


class _FoldedConv2d(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        assert self.bias is not None
        return folded_conv2d(input, self.weight, self.bias)


class Layers:
    """Builds float layers. `fpnet.quant.layers.QuantLayers` builds the same ones with Brevitas."""

    def __init__(self, bias_bits: int | None = None) -> None:
        self._bias_bits = bias_bits

    def bias_bits(self, source: Quantiser, bits: int, products: int) -> int:
        """Unless one width was given for all: as wide as a sum of `products` with weights of `bits` bits."""
        largest = products * max(source.highest, -source.lowest) * weight_format(bits).highest
        return self._bias_bits or min(WIDEST_BIAS, largest.bit_length() + 1)

    def quantiser(
        self,
        bits: int,
        signed: bool = True,
        narrow: bool = False,
        exponent: int | None = None,
        always: bool = False,
    ) -> Quantiser:
        return Quantiser(bits, signed, narrow, exponent, always)

    def dense(self, source: Quantiser, inputs: int, outputs: int, bits: int = 8) -> Dense:
        """`bits` is the weights' width."""
        return Dense(
            nn.Linear(inputs, outputs), source, weight_format(bits), self.bias_bits(source, bits, inputs)
        )

    def conv(
        self,
        source: Quantiser,
        inputs: int,
        outputs: int,
        kernel: int,
        bits: int = 8,
        batch_norm: bool = False,
    ) -> Conv:
        op = _FoldedConv2d(inputs, outputs, kernel, padding=kernel // 2)
        norm = nn.BatchNorm2d(outputs) if batch_norm else nn.Identity()
        return Conv(op, source, weight_format(bits), self.bias_bits(source, bits, inputs * kernel**2), norm)


def weight_format(bits: int) -> Quantiser:
    # Narrow: the matrix operator packs two weights into one multiplier and needs room for a borrow.
    return Quantiser(bits, signed=True, narrow=True, exponent=None, always=False)


def leaky_relu(x: Tensor, slope: float = 1 / 8) -> Tensor:
    return nn.functional.leaky_relu(x, slope)
