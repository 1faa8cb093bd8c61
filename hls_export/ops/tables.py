"""A matrix's weights and biases as the words of rtl/fpnet_table.sv: in files, and on the table bus."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fpnet.hls_export.ops.layer import Integers
from fpnet.hls_export.ops.matrix_fold import Unit, set_stride

_MOST_LOADS = 64  # multipliers that one register may drive
_SHALLOW_WORDS = 12


@dataclass(frozen=True)
class Table:
    width: int
    words: NDArray[np.uint8]  # [depth, bytes], the lowest byte first

    @staticmethod
    def of(values: Integers, bits: int) -> Table:
        """From [set, word, field]: field 0 lowest, in two's complement."""
        sets, words, fields = values.shape
        rows = _pad(values, 1, set_stride(words, sets)).reshape(-1, fields)
        planes = np.stack([(rows >> bit & 1).astype(np.uint8) for bit in range(bits)], axis=2)
        return Table(fields * bits, np.packbits(planes.reshape(len(rows), -1), axis=1, bitorder="little"))

    def hex(self) -> str:
        """For $readmemh. A single word stands twice."""
        digits = -(-self.width // 4)
        lines = [word[::-1].tobytes().hex()[-digits:] + "\n" for word in self.words]
        return "".join(lines * (2 if len(lines) == 1 else 1))

    def image(self) -> bytes:
        """For the table bus: words, and the bytes of each, padded to powers of two."""
        depth, size = self.words.shape
        padded_depth, padded_size = (1 << (count - 1).bit_length() for count in (depth, size))
        return np.pad(self.words, ((0, padded_depth - depth), (padded_size - size, 0))).tobytes()


def weight_tables(unit: Unit, weights: Integers) -> list[Table]:
    """One for each position in a chain, with the order and the borrows of rtl/fpnet_mac_array.sv."""
    by_position = _digits(unit, weights).reshape(unit.chain, unit.shape.sets, unit.steps, -1)
    return [Table.of(digits, unit.shape.w_bits) for digits in by_position]


def needs_opaque_tables(unit: Unit, weights: Integers) -> bool:
    """Whether synthesis, if it saw these fixed weights, could change the DSP count or make a heavy net."""
    words = unit.shape.sets * unit.steps
    digits = _digits(unit, weights).reshape(unit.chain, words, unit.fold.chains, unit.groups, unit.pack)
    for by_input in digits.transpose(0, 2, 3, 1, 4).reshape(-1, unit.groups, words, unit.pack):
        constant = (by_input == by_input[:, :1]).all((1, 2)).any()
        if constant or len({operand.tobytes() for operand in by_input}) < unit.groups:
            return True
    # A shallow table has few different columns, and synthesis would merge the registers of equal ones.
    return words <= _SHALLOW_WORDS and unit.fold.chains * unit.groups * unit.shape.vectors > _MOST_LOADS


def _digits(unit: Unit, weights: Integers) -> Integers:
    """[position, set, round, beat, slice, chain, group, packed output]"""
    shape, fold = unit.shape, unit.fold
    w = _by_round(unit, weights)
    w = _pad(w, 2, unit.groups * unit.pack).reshape(shape.sets, unit.rounds, unit.groups, unit.pack, -1)
    for k in range(1, unit.pack):
        w[:, :, :, k] -= w[:, :, :, k - 1] < 0
    w = _pad(w.reshape(*w.shape[:4], shape.in_beats, -1), 5, fold.slices * fold.chains * unit.chain)
    w = w.reshape(*w.shape[:5], fold.slices, fold.chains, unit.chain)
    return np.einsum("srgkblcj->jsrblcgk", w)


def bias_table(unit: Unit, bias: Integers) -> Table:
    """Less the offset that every chain adds at every step."""
    chain_sums = unit.shape.in_beats * unit.fold.slices * unit.fold.chains
    offset = chain_sums * 2 ** (unit.field - 1)
    return Table.of(_by_round(unit, bias[:, :, None])[..., 0] - offset, unit.shape.acc_bits)


def _by_round(unit: Unit, rows: Integers) -> Integers:
    """[set, output, column] to [set, round, output of that round, column]."""
    shape = unit.shape
    beats = rows.reshape(shape.sets, shape.out_beats, shape.out_lanes, -1)
    return _pad(beats, 2, unit.fold.passes * unit.outputs).reshape(shape.sets, unit.rounds, unit.outputs, -1)


def _pad(array: Integers, axis: int, size: int) -> Integers:
    return np.pad(array, [(0, size - length if i == axis else 0) for i, length in enumerate(array.shape)])
