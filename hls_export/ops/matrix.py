"""Our matrix operator: a dense layer or a convolution over tones, with its activation and requantiser."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from qonnx.core.modelwrapper import ModelWrapper

from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.folding.timing import Timing
from fpnet.hls_export.ops.matrix_fold import Fold, Shape, set_stride
from fpnet.hls_export.ops.node import Operator, Parameters, Stream, signed_bits

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Requant:
    """y = clip(round(f(x) / 2**shift), low, high), where f divides negative values by 2**leak."""

    shifts: tuple[int, ...]  # one for each set
    leak: int
    low: int
    high: int


@dataclass(frozen=True)
class Layer:
    weights: Integers  # [sets, outputs, taps x inputs]
    bias: Integers  # [sets, outputs]
    taps: int = 1
    requant: Requant | None = None

    def accumulator_bounds(self, source: Stream) -> tuple[int, int]:
        """The least and the most that W x + b can be, over every x that `source` can carry."""
        products = np.multiply.outer(source.bounds, self.weights)
        least, most = (extreme.sum(2) + self.bias for extreme in (products.min(0), products.max(0)))
        return int(least.min()), int(most.max())

    def output(self, name: str, beats: int, source: Stream) -> Stream:
        lanes = self.weights.shape[1] // (1 if self.taps > 1 else beats)
        if self.requant is None:
            return Stream(name, beats, lanes, signed_bits(*self.accumulator_bounds(source)))
        low, high = self.requant.low, self.requant.high
        return Stream(name, beats, lanes, signed_bits(low, high) - (low >= 0), signed=low < 0)


class Matrix(Operator):
    module = "fpnet_matrix"
    attributes = {  # noqa: RUF012
        "weights": ("t", True, None),
        "bias": ("t", True, None),
        "taps": ("i", True, 1),
        "requant": ("ints", False, []),  # leak, low, high, shifts
        "fold": ("ints", False, []),  # slices, chains, chain, pack, field
    }

    @classmethod
    def of(cls, model: ModelWrapper, name: str, layer: Layer, source: Stream, output: Stream) -> Self:
        operator = cls.add(
            model, name, [source], [output], weights=layer.weights, bias=layer.bias, taps=layer.taps
        )
        if requant := layer.requant:
            operator.set_nodeattr("requant", [requant.leak, requant.low, requant.high, *requant.shifts])
        return operator

    @cached_property
    def layer(self) -> Layer:
        weights, bias, taps, packed = map(self.get_nodeattr, ("weights", "bias", "taps", "requant"))
        return Layer(weights, bias, taps, Requant(tuple(packed[3:]), *packed[:3]) if packed else None)

    def shape(self, source: Stream, output: Stream) -> Shape:
        layer = self.layer
        tones = source.beats if layer.taps > 1 else 1
        return Shape(
            in_lanes=source.lanes,
            in_beats=source.beats // tones,
            out_lanes=output.lanes,
            out_beats=output.beats // tones,
            taps=layer.taps,
            tones=tones,
            sets=len(layer.weights),
            in_bits=source.bits,
            in_signed=source.signed,
            w_bits=signed_bits(0, int(np.abs(layer.weights).max())),
            acc_bits=signed_bits(*layer.accumulator_bounds(source)),
            out_bits=output.bits,
            gain_stage=layer.requant is not None and len(set(layer.requant.shifts)) > 1,
        )

    @property
    def fold(self) -> Fold:
        return Fold(self.shape(self.inputs[0], self.outputs[0]), *self.get_nodeattr("fold"))

    def set_fold(self, fold: Fold) -> None:
        self.set_nodeattr("fold", [fold.slices, fold.chains, fold.chain, fold.pack, fold.field])

    def timing(self, inputs: Sequence[Stream]) -> Timing:
        return self.fold.timing

    def resources(self) -> Resources:
        return self.fold.resources()

    def summary(self) -> str:
        fold, (sets, outputs, inputs) = self.fold, self.layer.weights.shape
        kind = "Convolution over tones" if self.layer.taps > 1 else "Dense layer"
        shared = f", shared by {sets} layers" if sets > 1 else ""
        work = f"{fold.resources().dsp} DSPs for {fold.cycles} cycles a frame"
        return f"{kind}, {inputs} to {outputs}{shared}: {work}"

    def parameters(self) -> Parameters:
        fold, requant = self.fold, self.layer.requant
        values = {key: value for key, value in asdict(fold.shape).items() if key != "gain_stage"}
        values["requant"] = requant is not None
        if requant:
            shift = max(0, *requant.shifts)
            gains = [shift - own for own in requant.shifts]
            values |= {
                "gain": gains,
                "shift": shift,
                "leak": requant.leak,
                "low": requant.low,
                "high": requant.high,
            }
        values |= {
            key: getattr(fold, key) for key in ("slices", "chains", "chain", "pack", "field", "block_rom")
        }
        return (
            {"NAME": self.name}
            | {key.upper(): value for key, value in values.items()}
            | {"DEPTH": self.depths[0]}
        )

    def memories(self) -> dict[str, str]:
        fold, layer = self.fold, self.layer
        shape = fold.shape
        words = _digits(fold, layer.weights)
        files = {f"{self.name}_w{j:x}.mem": _hex_table(words[j], shape.w_bits) for j in range(fold.chain)}
        offsets = fold.slices * shape.in_beats * fold.chains << fold.field - 1
        biases = (layer.bias - offsets).reshape(shape.sets, shape.out_beats, shape.out_lanes)
        return files | {f"{self.name}_b.mem": _hex_table(biases, shape.acc_bits)}


def _pad(array: Integers, axis: int, size: int) -> Integers:
    return np.pad(array, [(0, size - length if i == axis else 0) for i, length in enumerate(array.shape)])


def _digits(fold: Fold, weights: Integers) -> Integers:
    """[position in a chain, set, word, digit], with the order and borrows of rtl/fpnet_mac_array.sv."""
    shape = fold.shape
    w = weights.reshape(shape.sets, shape.out_beats, shape.out_lanes, shape.in_beats, -1)
    w = _pad(_pad(w, 2, fold.groups * fold.pack), 4, fold.slices * fold.chains * fold.chain)
    w = w.reshape(
        shape.sets, shape.out_beats, fold.groups, fold.pack, shape.in_beats, fold.slices, fold.chains, -1
    )
    for k in range(1, fold.pack):
        w[:, :, :, k] -= w[:, :, :, k - 1] < 0
    return np.einsum("sogkilcj->jsoilcgk", w).reshape(fold.chain, shape.sets, fold.set_words, -1)


def _hex_table(values: Integers, bits: int) -> str:
    """[set, word, field] as $readmemh text: a word a line, field 0 lowest, in two's complement."""
    sets, words, fields = values.shape
    rows = _pad(values, 1, set_stride(words, sets)).reshape(-1, fields, 1)
    packed = np.packbits((rows >> np.arange(bits) & 1).reshape(len(rows), -1), axis=1, bitorder="little")
    digits = -(-fields * bits // 4)
    return "".join(row[::-1].tobytes().hex()[-digits:] + "\n" for row in packed)
