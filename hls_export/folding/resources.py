"""The cost model's area: estimates that steer folding. Reported figures come from Yosys and Vivado."""

from dataclasses import dataclass
from math import ceil

KINDS = ("lut", "ff", "dsp", "bram36")


@dataclass(frozen=True)
class Resources:
    lut: float = 0
    ff: float = 0
    dsp: float = 0
    bram36: float = 0

    def __add__(self, other: "Resources") -> "Resources":
        return Resources(
            self.lut + other.lut, self.ff + other.ff, self.dsp + other.dsp, self.bram36 + other.bram36
        )

    @property
    def area(self) -> float:
        """One number, in LUTs: a DSP and a BRAM36 count as they are proportioned on the ZCU102."""
        return self.lut + 100 * self.dsp + 300 * self.bram36

    def shares(self, budget: "Resources") -> dict[str, float]:
        return {kind: used / getattr(budget, kind) for kind, used in vars(self).items()}


def fifo(width: int, depth: int) -> Resources:
    """Eight LUTs hold 14 bits of 32 words or 7 of 64."""
    if depth == 1:
        return Resources(lut=10, ff=width + 5)
    per_bit = 8 / 14 if depth <= 32 else ceil(depth / 64) * (8 / 7 + 1 / 4)
    return Resources(lut=30 + width * per_bit, ff=20)


def rom(width: int, depth: int, block: bool) -> Resources:
    """Half a BRAM36 holds 36 bits of 512 words; a LUT, one bit of 64."""
    if block:
        halves = min(ceil(width / bits) * ceil(depth / (18432 // bits)) for bits in (9, 18, 36))
        return Resources(ff=width, bram36=halves / 2)
    distinct = min(width, 2 ** min(depth, 32))  # a shallow table has few different columns
    return Resources(lut=distinct * ceil(depth / 64) * (depth > 2), ff=distinct * (depth > 1))
