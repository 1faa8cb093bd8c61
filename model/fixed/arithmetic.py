"""The integer arithmetic that the steps share. A BFM's parts are [frames, tones, antennas, streams]."""

from dataclasses import dataclass

import torch
from torch import Tensor

from fpnet.model.fixed.step import sizes
from fpnet.model.lanes import LANE_BITS, LANE_EXPONENT

ONE = 2**-LANE_EXPONENT  # the norm of a unit column, in a lane's integers
_LARGEST_LANE = 2 ** (LANE_BITS - 1) - 1
ANTENNA_AXIS = 2


@dataclass(frozen=True)
class Complex:
    """ONNX has no complex arithmetic."""

    re: Tensor
    im: Tensor

    @staticmethod
    def of(lanes: Tensor, columns: int) -> Complex:
        """[frames, tones, lanes] to [frames, tones, rows, `columns`]."""
        _, tones, count = sizes(lanes)
        pairs = lanes.reshape(-1, tones, count // (2 * columns), columns, 2)
        return Complex(pairs.select(4, 0).contiguous(), pairs.select(4, 1).contiguous())

    def lanes(self) -> Tensor:
        _, tones, rows, columns = sizes(self.re)
        return torch.stack([self.re, self.im], 4).reshape(-1, tones, 2 * rows * columns)

    def __getitem__(self, index: tuple[slice, ...]) -> Complex:
        return Complex(self.re[index], self.im[index])

    def conjugate(self) -> Complex:
        return Complex(self.re, -self.im)

    def __add__(self, other: Complex) -> Complex:
        return Complex(self.re + other.re, self.im + other.im)

    def __sub__(self, other: Complex) -> Complex:
        return Complex(self.re - other.re, self.im - other.im)

    def __mul__(self, other: Complex | Tensor) -> Complex:
        if isinstance(other, Tensor):
            return Complex(self.re * other, self.im * other)
        return Complex(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)

    def inner(self, other: Complex) -> Complex:
        """self^H other, for each column."""
        re, im = self.re * other.re + self.im * other.im, self.re * other.im - self.im * other.re
        return Complex(re.sum(ANTENNA_AXIS, keepdim=True), im.sum(ANTENNA_AXIS, keepdim=True))

    def power(self) -> Tensor:
        """The squared norm of each column."""
        return (self.re * self.re + self.im * self.im).sum(ANTENNA_AXIS, keepdim=True)

    def beside(self, other: Complex) -> Complex:
        return Complex(torch.cat([self.re, other.re], 3), torch.cat([self.im, other.im], 3))


def look_up(table: Tensor, index: Tensor) -> Tensor:
    """A negative index counts from the end."""
    return table.to(index)[index.long()]


def magnitude(x: Tensor) -> Tensor:
    """Ones' complement, which needs no adder: x, or -x - 1 if x is negative."""
    return (x + 0.5).abs() - 0.5


def floor_power(x: Tensor, base: int, below: int) -> Tensor:
    """The largest exponent e with base**e <= x, which is less than `below`; -1 for x = 0."""
    powers = torch.tensor([base**exponent for exponent in range(below)]).to(x)
    return (x.unsqueeze(4) >= powers).to(x.dtype).sum(4) - 1


def rescale(x: Complex, bits: int) -> Complex:
    """Shift each column, left or right, until its widest part has exactly `bits` bits. Rounds down."""
    widest_bits = 48
    largest = torch.maximum(magnitude(x.re), magnitude(x.im)).amax(ANTENNA_AXIS, keepdim=True)
    length = floor_power(largest, 2, widest_bits) + 2  # with the sign
    shifted = x * look_up(torch.tensor([2.0 ** (bits - each) for each in range(widest_bits + 2)]), length)
    return Complex(shifted.re.floor(), shifted.im.floor())


def to_port(x: Complex) -> Tensor:
    """Round half up, and saturate to a lane. The result is [frames, tones, lanes]."""
    return (x.lanes() + 0.5).floor().clamp(-_LARGEST_LANE, _LARGEST_LANE)
