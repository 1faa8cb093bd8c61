"""What joins two operators."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stream:
    """A frame's worth of values, as `beats` of `lanes`."""

    name: str
    beats: int
    lanes: int
    bits: int
    signed: bool = True

    @property
    def width(self) -> int:
        return self.lanes * self.bits

    @property
    def bounds(self) -> tuple[int, int]:
        return (-(2 ** (self.bits - 1)), 2 ** (self.bits - 1) - 1) if self.signed else (0, 2**self.bits - 1)


def signed_bits(low: int, high: int) -> int:
    return max(~low, high, 1).bit_length() + 1
