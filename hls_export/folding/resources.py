"""The cost model's area: estimates that steer folding. Reported figures come from Yosys and Vivado."""

from dataclasses import dataclass
from math import ceil

from fpnet.hls_export.family import Family

KINDS = ("lut", "ff", "dsp", "bram36")
DSP_AREA, BRAM36_AREA = 100, 300  # in LUTs, as they are proportioned on the ZCU102


@dataclass(frozen=True, slots=True)
class Resources:
    lut: float = 0
    ff: float = 0
    dsp: float = 0
    bram36: float = 0

    def __add__(self, other: Resources) -> Resources:
        return Resources(
            self.lut + other.lut, self.ff + other.ff, self.dsp + other.dsp, self.bram36 + other.bram36
        )

    def __mul__(self, times: float) -> Resources:
        return Resources(self.lut * times, self.ff * times, self.dsp * times, self.bram36 * times)

    @property
    def area(self) -> float:
        return self.lut + DSP_AREA * self.dsp + BRAM36_AREA * self.bram36


def logic(family: Family, lut: float, ff: float = 0) -> Resources:
    """From the counts on UltraScale+."""
    return Resources(lut * family.lut_scale, ff)


def multiplexer(family: Family, width: float, words: int) -> float:
    """LUTs to pick one of `words`."""
    if words < 2:
        return 0
    if family.lut_inputs < 6:
        return width * max(1, 0.75 * words - 0.5)
    return width * (1 if words <= 4 else 0.36 * words)


def lut_ram(family: Family, width: int, depth: int) -> Resources:
    return Resources(
        lut=min(
            ceil(depth / words) * ceil(width / bits) * luts + multiplexer(family, width, ceil(depth / words))
            for words, bits, luts in family.lut_ram
        )
    )


def lut_rom(family: Family, width: int, depth: int) -> Resources:
    # Small weights repeat their sign bits, and a shallow table has few different columns.
    distinct = min(width * (0.8 if depth <= 64 else 1), 2 ** min(depth, 32))
    banks = ceil(depth / 2**family.lut_inputs)
    return Resources(lut=(distinct * banks + multiplexer(family, distinct, banks)) * (depth > 2))


def block_ram(family: Family, width: int, depth: int) -> Resources:
    def tiled(words: int, bits: int) -> Resources:
        banks = ceil(depth / words)
        return Resources(lut=2 + multiplexer(family, width, banks), bram36=banks * ceil(width / bits) / 2)

    return min((tiled(*shape) for shape in family.block_ram), key=lambda tiles: tiles.area)


def table(family: Family, width: int, depth: int, block: bool, loadable: bool) -> Resources:
    """rtl/fpnet_table.sv"""
    loading = Resources(lut=6, ff=width + 12) * loadable
    if depth == 1:
        return loading + Resources(ff=width * loadable)
    memory = block_ram if block else lut_ram if loadable else lut_rom
    return loading + memory(family, width, depth) + Resources(ff=width)


def fifo(family: Family, width: int, depth: int) -> Resources:
    """rtl/fpnet_fifo.sv"""
    if depth == 1:
        return Resources(lut=4, ff=width + 2)
    counter_bits = depth.bit_length()
    return lut_ram(family, width, depth) + Resources(lut=4 + 6 * counter_bits, ff=4 + 4 * counter_bits)
