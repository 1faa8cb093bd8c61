"""A matrix's weights and biases as the words of rtl/fpnet_table.sv: in files, and on the table bus."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fpnet.hls_export.ops.layer import Integers
from fpnet.hls_export.ops.matrix_fold import Unit, set_stride


@dataclass(frozen=True)
class Table:
    width: int
    words: NDArray[np.uint8]  # [depth, bytes], the lowest byte first

    @staticmethod
    def of(values: Integers, bits: int) -> "Table":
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
    shape, fold = unit.shape, unit.fold
    w = _by_round(unit, weights)
    w = _pad(w, 2, unit.groups * unit.pack).reshape(shape.sets, unit.rounds, unit.groups, unit.pack, -1)
    for k in range(1, unit.pack):
        w[:, :, :, k] -= w[:, :, :, k - 1] < 0
    w = _pad(w.reshape(*w.shape[:4], shape.in_beats, -1), 5, fold.slices * fold.chains * unit.chain)
    w = w.reshape(*w.shape[:5], fold.slices, fold.chains, unit.chain)
    # set, round, group, packed output, beat, slice (l), chain, position (j)
    digits = np.einsum("srgkblcj->jsrblcgk", w).reshape(unit.chain, shape.sets, unit.steps, -1)
    return [Table.of(position, shape.w_bits) for position in digits]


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
