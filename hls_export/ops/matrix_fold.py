"""How a matrix is spread over multipliers and cycles, and what that costs. It mirrors rtl/fpnet_matrix.sv."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from math import ceil

import numpy as np

from fpnet.hls_export.family import Family
from fpnet.hls_export.folding.resources import Resources, block_ram, logic, lut_ram, multiplexer, table
from fpnet.hls_export.folding.timing import BeatTimes, Times, paced

LONGEST_CHAIN = 16
LARGEST_TABLE_BITS = 1_000_000  # Vivado refuses a larger variable
_CHAIN_LIMITS = (1, 2, 3, 4, 6, 8, 12, LONGEST_CHAIN)
_SUM_RADIX = 4
_MOST_SLICES_IN_A_CYCLE = 32
_MOST_SLICES = 512
_MOST_LUT_BANKS = 8  # behind one multiplexer, which must fit in the cycle
_FEWEST_BLOCK_WORDS = 33


def sum_stages(terms: int) -> int:
    return 0 if terms < _SUM_RADIX else 1 + sum_stages(ceil(terms / _SUM_RADIX))


def set_stride(words: int, sets: int) -> int:
    """Each set's part of a table starts at a power of two."""
    return 1 << (words - 1).bit_length() if sets > 1 else words


@dataclass(frozen=True)
class LayerShape:
    """All of a layer that matters to its fold. The names are those of the RTL's parameters."""

    in_lanes: int
    in_beats: int
    out_lanes: int
    out_beats: int
    vectors: int
    taps: int
    tones: int
    sets: int
    in_bits: int
    in_signed: bool
    w_bits: int
    acc_bits: int
    out_bits: int
    requant: bool
    gain_stage: bool
    loadable: bool
    family: Family


@dataclass(frozen=True)
class MatrixFold:
    passes: int  # over the input, for each beat of the output
    slices: int  # of each beat of the input
    chains: int  # that share a slice's lanes, and whose sums an adder tree joins
    block: bool  # whether the weights lie in block RAM; so may other memories then


class Unit:
    """A shape at a fold: the hardware that results."""

    def __init__(self, shape: LayerShape, fold: MatrixFold) -> None:
        self.shape, self.fold = shape, fold
        family = shape.family

        # The multipliers: `fold.chains` chains of `chain`, for each of `groups` groups of `pack` outputs.
        # Those outputs share each multiplier: their weights lie in its wider operand, `field` bits apart,
        # which is what a chain's sum needs.
        self.outputs = ceil(shape.out_lanes / fold.passes)  # worked on at once
        self.chain = ceil(shape.taps * shape.in_lanes / (fold.slices * fold.chains))
        largest_input = 2 ** (shape.in_bits - 1) if shape.in_signed else 2**shape.in_bits - 1
        self.field = (self.chain * (2 ** (shape.w_bits - 1) - 1) * largest_input).bit_length() + 1
        fit_operand = (family.multiplier_bits[0] - shape.w_bits) // self.field + 1
        fit_cascade = family.cascade_bits // self.field
        self.groups = ceil(self.outputs / min(fit_operand, fit_cascade))
        self.pack = ceil(self.outputs / self.groups)

        self.rounds = shape.out_beats * fold.passes  # times that the whole input vector is read
        self.steps = self.rounds * shape.in_beats * fold.slices  # cycles for one vector
        self.replays = shape.in_beats > 1 and self.rounds > 1
        self.staged = fold.slices > _MOST_SLICES_IN_A_CYCLE  # picking a slice takes a cycle of its own
        self.cycles = shape.sets * (shape.tones * self.steps + shape.taps // 2)  # for one frame
        optional_stages = self.staged + fold.block + family.product_stage + shape.gain_stage
        self.latency = 3 + optional_stages + self.chain + sum_stages(fold.chains)

        self.word_bits = fold.chains * self.groups * self.pack * shape.w_bits
        self.words = shape.sets * set_stride(self.steps, shape.sets)
        self.bias_word_bits = self.outputs * shape.acc_bits
        self.bias_words = shape.sets * set_stride(self.rounds, shape.sets)

    @property
    def buildable(self) -> bool:
        if max(self.words * self.word_bits, self.bias_words * self.bias_word_bits) > LARGEST_TABLE_BITS:
            return False
        return self.words >= _FEWEST_BLOCK_WORDS if self.fold.block else self._fits_luts(self.words)

    def _fits_luts(self, words: int) -> bool:
        return words <= _MOST_LUT_BANKS << self.shape.family.lut_inputs

    # ---- Memories

    def _table(self, width: int, depth: int, block: bool) -> Resources:
        return table(self.shape.family, width, depth, block, self.shape.loadable)

    def _takes_block_ram(self, depth: int, in_luts: Resources, in_blocks: Resources) -> bool:
        return self.fold.block and (in_blocks.area < in_luts.area or not self._fits_luts(depth))

    @cached_property
    def block_biases(self) -> bool:
        sizes = (self._table(self.bias_word_bits, self.bias_words, block) for block in (False, True))
        return self._takes_block_ram(self.bias_words, *sizes)

    def _replay_buffer(self, block: bool) -> Resources:
        shape = self.shape
        width = shape.in_lanes * shape.vectors * shape.in_bits
        return (block_ram if block else lut_ram)(shape.family, width, shape.in_beats)

    @cached_property
    def block_replay(self) -> bool:
        sizes = map(self._replay_buffer, (False, True))
        return self.replays and self._takes_block_ram(self.shape.in_beats, *sizes)

    # ---- Time

    def timing(self, offered: list[Times]) -> BeatTimes:
        if self.shape.taps > 1:
            taken, last_steps = self._windowed(*offered)
        else:
            taken, last_steps = self._replayed(*offered) if self.replays else self._direct(*offered)
        return BeatTimes([taken], [last_steps + self.latency], self.latency)

    def _direct(self, offered: Times) -> tuple[Times, Times]:
        """When each beat in is taken, and the last step of each beat out. A beat is held while it is used."""
        shape, per_output = self.shape, self.fold.passes * self.fold.slices
        start = paced(offered, shape.out_beats * per_output)
        steps = start[:, None] + np.arange(per_output - 1, shape.out_beats * per_output, per_output)
        return steps[:, -1], steps[shape.in_beats - 1 :: shape.in_beats].ravel()

    def _windowed(self, offered: Times) -> tuple[Times, Times]:
        """The window shifts in a frame's tones and then zeros; all but the first shifts start a vector."""
        tones, half = self.shape.tones, self.shape.taps // 2
        frames = np.zeros((len(offered) // tones, tones + half))
        frames[:, :tones] = offered.reshape(-1, tones)
        shifts = paced(frames.ravel(), (1,) * half + (self.steps,) * tones).reshape(frames.shape)
        return shifts[:, :tones].ravel(), shifts[:, half:].ravel() + self.steps

    def _replayed(self, offered: Times) -> tuple[Times, Times]:
        """The first round follows the input by two cycles, and the others follow it without a gap."""
        shape, fold = self.shape, self.fold
        later_rounds = np.arange(fold.passes - 1, self.rounds, fold.passes) * shape.in_beats * fold.slices
        taken, last_steps, idle = [], [], 0.0
        for vector in offered.reshape(-1, shape.in_beats):
            taken.append(paced(np.maximum(vector, idle - fold.slices), 1))
            first_round = paced(np.maximum(taken[-1] + 2, idle), fold.slices)
            last_steps.append(first_round[-1] + fold.slices - 1 + later_rounds)
            idle = last_steps[-1][-1] + 1
        return np.concatenate(taken), np.concatenate(last_steps)

    # ---- Area. The constants are fitted to Yosys.

    @cached_property
    def resources(self) -> Resources:
        """Counted as Yosys maps it, with each DSP's adder in LUTs; Vivado keeps those inside the DSP."""
        shape, fold = self.shape, self.fold
        total = self._arithmetic() + self._feed() + self._control()
        total += self._table(self.word_bits, self.words, fold.block) * self.chain
        total += self._table(self.bias_word_bits, self.bias_words, self.block_biases)
        if self.replays:
            total += self._replay_buffer(self.block_replay) + logic(shape.family, lut=22, ff=25)
        gathered = (fold.passes - 1) * self.outputs * shape.vectors * shape.out_bits
        return total + Resources(ff=gathered)

    def _arithmetic(self) -> Resources:
        shape, chains = self.shape, self.fold.chains
        cascades, cascade_bits = chains * self.groups, self.pack * self.field
        tree = (chains - 1) * (self.field + 1) * (1.1 if chains > 2 else 0.8) + shape.acc_bits
        requantiser = 3 * shape.out_bits * shape.requant + 2 * shape.acc_bits * shape.gain_stage
        one_vector = Resources(
            lut=cascades * (self.chain - 1) * cascade_bits
            + self.outputs * (tree + requantiser) * shape.family.lut_scale,
            ff=cascades * self.chain * cascade_bits * (1 + shape.family.product_stage)
            + self.outputs * shape.acc_bits * (1 + shape.gain_stage + chains / 3),
            dsp=cascades * self.chain,
        )
        return one_vector * shape.vectors

    def _feed(self) -> Resources:
        """From the beat to the multipliers' inputs: the window, the choice of a slice, and the skew."""
        shape, fold = self.shape, self.fold
        lane_bits = shape.vectors * shape.in_bits
        slice_bits = fold.chains * self.chain * lane_bits
        shifted_positions = max(0, self.chain + fold.block - 3)
        skew = fold.chains * shifted_positions * lane_bits
        held = shape.taps * shape.in_lanes * lane_bits * (shape.taps > 1 or self.replays)
        return Resources(
            lut=multiplexer(shape.family, slice_bits, fold.slices) + skew, ff=2 * slice_bits + held
        )

    def _control(self) -> Resources:
        shape, fold = self.shape, self.fold
        counts = (fold.slices, shape.in_beats, fold.passes, self.rounds, shape.tones, shape.sets)
        counters = sum(count > 1 for count in counts) + 3 * (shape.taps > 1)
        return logic(shape.family, lut=10 + 6 * counters, ff=40 + 6 * counters + 3 * self.latency)


def _even_splits(count: int, most: int) -> list[int]:
    """The numbers of parts to cut `count` into, such that fewer parts would have to be larger."""
    parts = {ceil(count / size) for size in range(1, count + 1)}
    return sorted(number for number in parts if number <= most)


@cache
def units(shape: LayerShape) -> list[Unit]:
    """The folds worth having: no other is as quick and as small in every way."""
    lanes, found = shape.taps * shape.in_lanes, []
    for passes, slices in product(
        _even_splits(shape.out_lanes, shape.out_lanes), _even_splits(lanes, _MOST_SLICES)
    ):
        chain_counts = sorted({ceil(lanes / (slices * longest)) for longest in _CHAIN_LIMITS})
        for chains, block in product(chain_counts, (False, True)):
            unit = Unit(shape, MatrixFold(passes, slices, chains, block))
            if unit.buildable:
                found.append(unit)
    return _undominated(found)


def _undominated(found: list[Unit]) -> list[Unit]:
    def costs(unit: Unit) -> tuple[float, ...]:
        resources = unit.resources
        return unit.cycles, unit.latency, resources.lut, resources.dsp, resources.bram36

    left = sorted(found, key=costs)  # so the first is never dominated
    table, kept = np.array([costs(unit) for unit in left]), []
    indices = np.arange(len(left))
    while len(indices):
        kept.append(left[indices[0]])
        indices = indices[(table[indices] < table[indices[0]]).any(1)]
    return kept
