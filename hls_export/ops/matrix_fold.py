"""How a matrix is spread over multipliers and cycles, and what that costs. It mirrors rtl/fpnet_matrix.sv."""

from dataclasses import dataclass
from functools import cache
from math import ceil

import numpy as np

from fpnet.hls_export.folding.resources import Resources, fifo, rom
from fpnet.hls_export.folding.timing import Passage, Times, paced

LONGEST_CHAIN = 16
_DSP_OPERAND_BITS = 27
_DSP_SUM_BITS = 48
_SUM_RADIX = 4
_DEEPEST_LUT_ROM = 128
LARGEST_TABLE_BITS = 1_000_000  # Vivado refuses a larger variable


def sum_stages(terms: int) -> int:
    return 0 if terms < _SUM_RADIX else 1 + sum_stages(ceil(terms / _SUM_RADIX))


@dataclass(frozen=True)
class Shape:
    """All of a layer that matters to its fold. The names are those of the RTL's parameters."""

    in_lanes: int
    in_beats: int
    out_lanes: int
    out_beats: int
    taps: int
    tones: int
    sets: int
    in_bits: int
    in_signed: bool
    w_bits: int
    acc_bits: int
    out_bits: int
    gain_stage: bool

    @property
    def beats(self) -> int:
        """How often each slice is worked on in a frame."""
        return self.in_beats * self.out_beats * self.tones * self.sets


@dataclass(frozen=True)
class Fold:
    shape: Shape
    slices: int
    chains: int
    chain: int
    pack: int
    field: int

    @property
    def cycles(self) -> int:
        """How long a frame keeps the unit busy."""
        return self.shape.beats * self.slices + self.shape.sets * (self.shape.taps // 2)

    @property
    def set_words(self) -> int:
        return self.slices * self.shape.in_beats * self.shape.out_beats

    @property
    def words(self) -> int:
        return self.shape.sets * set_stride(self.set_words, self.shape.sets)

    @property
    def groups(self) -> int:
        return ceil(self.shape.out_lanes / self.pack)

    @property
    def word_bits(self) -> int:
        return self.chains * self.groups * self.pack * self.shape.w_bits

    @property
    def block_rom(self) -> bool:
        return self.words > _DEEPEST_LUT_ROM

    @property
    def latency(self) -> int:
        return 3 + self.block_rom + self.chain + sum_stages(self.chains) + self.shape.gain_stage

    def timing(self, offered: list[Times]) -> Passage:
        shape, half = self.shape, self.shape.taps // 2
        if half:
            # The window shifts in a frame's tones and then zeros; all but the first shifts start a vector.
            frames = np.pad(offered[0].reshape(-1, shape.tones), ((0, 0), (0, half)))
            shifts = paced(frames.ravel(), np.repeat([1, self.slices], [half, shape.tones])).reshape(
                frames.shape
            )
            taken, done = shifts[:, :-half].ravel(), shifts[:, half:].ravel() + self.slices
        else:
            start = paced(offered[0], self.slices * shape.out_beats)
            steps = start[:, None] + np.arange(1, shape.out_beats + 1) * self.slices - 1
            taken, done = steps[:, -1], steps[shape.in_beats - 1 :: shape.in_beats].ravel()
        return Passage([taken], [done + self.latency], self.latency)

    def resources(self) -> Resources:
        """Counted as Yosys maps it, with each DSP's adder in LUTs; Vivado keeps those inside the DSP."""
        shape, multiplied = self.shape, self.chains * self.chain
        dsp = multiplied * self.groups
        cascade = self.pack * self.field
        tree = (self.chains - 1) * 1.25 * (self.field + 1) + shape.acc_bits
        requantiser = 3 * shape.out_bits * (shape.out_bits < shape.acc_bits)
        requantiser += 2 * shape.acc_bits * shape.gain_stage
        selector = multiplied * shape.in_bits * (ceil(self.slices / 3) * (self.slices > 1) + 1)
        total = Resources(
            lut=100
            + (dsp - self.chains * self.groups) * cascade
            + selector
            + shape.out_lanes * (tree + requantiser),
            ff=100
            + dsp * cascade
            + (multiplied * 2 + shape.taps * shape.in_lanes) * shape.in_bits
            + shape.out_lanes * shape.acc_bits * (2 + self.chains / 3),
            dsp=dsp,
        )
        total += rom(shape.out_lanes * shape.acc_bits, shape.sets * shape.out_beats, block=False)
        total += fifo(shape.out_lanes * shape.out_bits, min(2, shape.out_beats * shape.tones))
        return sum([rom(self.word_bits, self.words, self.block_rom)] * self.chain, total)


def set_stride(words: int, sets: int) -> int:
    """Each set's part of a table starts at a power of two."""
    return 1 << (words - 1).bit_length() if sets > 1 else words


@cache
def folds(shape: Shape, slices: int) -> list[Fold]:
    """The folds worth having with at most `slices`: chains from short and quick to long and small."""
    multiplied = ceil(shape.taps * shape.in_lanes / slices)
    slices = ceil(shape.taps * shape.in_lanes / multiplied)
    largest_input = 2 ** (shape.in_bits - 1) if shape.in_signed else 2**shape.in_bits - 1
    largest_product = (2 ** (shape.w_bits - 1) - 1) * largest_input
    found = []
    for chains in {ceil(multiplied / longest) for longest in range(1, LONGEST_CHAIN + 1)}:
        chain = ceil(multiplied / chains)
        field = (chain * largest_product).bit_length() + 1
        most = min((_DSP_OPERAND_BITS - shape.w_bits) // field + 1, _DSP_SUM_BITS // field)
        pack = ceil(shape.out_lanes / ceil(shape.out_lanes / most))
        found.append(Fold(shape, slices, chains, chain, pack, field))
    fitting = [fold for fold in found if fold.words * fold.word_bits <= LARGEST_TABLE_BITS]
    return sorted(fitting, key=lambda fold: fold.chain)
