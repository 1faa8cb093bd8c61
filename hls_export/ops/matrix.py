"""Our matrix operator: a dense layer or a convolution over tones, with its activation and requantiser."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from qonnx.core.modelwrapper import ModelWrapper

from fpnet.base.errors import FpnetError
from fpnet.hls_export.ops.layer import Layer, Requant
from fpnet.hls_export.ops.matrix_fold import LayerShape, MatrixFold, Unit, units
from fpnet.hls_export.ops.node import Operator, Option, Parameters, Role
from fpnet.hls_export.ops.stream import Stream, signed_bits
from fpnet.hls_export.ops.tables import Table, bias_table, needs_opaque_tables, weight_tables

_LAYER_ARRAYS = ("weights", "bias")
_LAYER_NUMBERS = ("taps", "weight_bits", "bias_bits", "loadable", "vectors")
_LAYER_FIELDS = (*_LAYER_ARRAYS, *_LAYER_NUMBERS)
_SHAPE_PARAMETERS = (
    *("in_lanes", "in_beats", "out_lanes", "out_beats", "vectors", "taps", "tones", "sets"),
    *("in_bits", "in_signed", "w_bits", "acc_bits", "out_bits", "requant"),
)


class Matrix(Operator):
    module = "fpnet_matrix"
    attributes = {  # noqa: RUF012
        **dict.fromkeys(_LAYER_ARRAYS, ("t", True, None)),
        **dict.fromkeys(_LAYER_NUMBERS, ("i", True, 0)),
        "requant": ("ints", False, []),  # leak, low, high, shifts
        **dict.fromkeys(("bus_bits", "weights_base", "biases_base"), ("i", False, 0)),
    }

    @classmethod
    def of(
        cls,
        model: ModelWrapper,
        name: str,
        layer: Layer,
        source: Stream,
        output: Stream,
        role: Role = Role.STREAMS,
    ) -> Self:
        _check_formats(name, layer)
        fields = {field: getattr(layer, field) for field in _LAYER_FIELDS}
        operator = cls.add(
            model, name, [source], [output], role, **fields | {"loadable": int(layer.loadable)}
        )
        if requant := layer.requant:
            operator.set_nodeattr("requant", [requant.leak, requant.low, requant.high, *requant.shifts])
        return operator

    @cached_property
    def layer(self) -> Layer:
        requant = None
        if numbers := self.get_nodeattr("requant"):
            leak, low, high, *shifts = numbers
            requant = Requant(tuple(shifts), leak, low, high)
        return Layer(requant=requant, **{field: self.get_nodeattr(field) for field in _LAYER_FIELDS})

    # ---- Folding

    @property
    def lane_step(self) -> int | None:
        return self.layer.vectors if self.layer.taps == 1 else None

    @cached_property
    def _accumulator_bits(self) -> int:
        return signed_bits(*self.layer.accumulator_bounds(self.inputs[0]))

    def shape(self, source: Stream, output: Stream) -> LayerShape:
        layer = self.layer
        tones = source.beats if layer.taps > 1 else 1
        return LayerShape(
            in_lanes=source.lanes // layer.vectors,
            in_beats=source.beats // tones,
            out_lanes=output.lanes // layer.vectors,
            out_beats=output.beats // tones,
            vectors=layer.vectors,
            taps=layer.taps,
            tones=tones,
            sets=len(layer.weights),
            in_bits=source.bits,
            in_signed=source.signed,
            w_bits=layer.weight_bits,
            acc_bits=self._accumulator_bits,
            out_bits=output.bits,
            requant=layer.requant is not None,
            gain_stage=layer.requant is not None and len(set(layer.requant.shifts)) > 1,
            loadable=bool(layer.loadable),
            family=self.family,
        )

    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> list[Option]:
        return [_option(unit) for unit in units(self.shape(inputs[0], outputs[0]))]

    @property
    def option(self) -> Option:
        return _option(self.unit)

    @property
    def unit(self) -> Unit:
        return Unit(self.shape(self.inputs[0], self.outputs[0]), self.chosen(MatrixFold))

    # ---- The instance

    def summary(self) -> str:
        unit, (sets, outputs, inputs) = self.unit, self.layer.weights.shape
        kind = "Convolution over tones" if self.layer.taps > 1 else "Dense layer"
        shared = f", shared by {sets} layers" if sets > 1 else ""
        vectors = f", for each of {self.layer.vectors} lanes" if self.layer.vectors > 1 else ""
        work = f"{unit.resources.dsp:g} DSPs for {unit.cycles} cycles a frame"
        return f"{kind}, {inputs} to {outputs}{vectors}{shared}: {work}"

    def parameters(self) -> Parameters:
        unit, requant = self.unit, self.layer.requant
        values: Parameters = {"name": f"fpnet_{self.name}"}
        values |= {key: getattr(unit.shape, key) for key in _SHAPE_PARAMETERS}
        if requant:
            shift = max(0, *requant.shifts)
            values |= {"gain": [shift - own for own in requant.shifts], "shift": shift}
            values |= {"leak": requant.leak, "low": requant.low, "high": requant.high}
        values |= {
            "passes": unit.fold.passes,
            "slices": unit.fold.slices,
            "chains": unit.fold.chains,
            "chain": unit.chain,
            "pack": unit.pack,
            "field": unit.field,
            "staged": unit.staged,
            "product_stage": self.family.product_stage,
            "block": unit.fold.block,
            "block_biases": unit.block_biases,
            "block_replay": unit.block_replay,
            "depth": self.depths[0],
        }
        if self.layer.loadable:
            values |= {key: self.get_nodeattr(key) for key in ("bus_bits", "weights_base", "biases_base")}
        else:
            values["opaque"] = needs_opaque_tables(unit, self.layer.weights)
        return {key.upper(): value for key, value in values.items()}

    def side_connections(self) -> dict[str, str]:
        return {"table_bus": "{table_write, 32'(table_address), table_data}" if self.layer.loadable else "'0"}

    def tables(self) -> tuple[list[Table], Table]:
        """The weights' and the biases'."""
        unit = self.unit
        return weight_tables(unit, self.layer.weights), bias_table(unit, self.layer.bias)

    def memories(self) -> dict[str, str]:
        weights, biases = self.tables()
        named = {f"w{position:x}": table for position, table in enumerate(weights)} | {"b": biases}
        return {f"fpnet_{self.name}_{name}.mem": table.hex() for name, table in named.items()}


class _Region(NamedTuple):
    """Tables of one size that lie one after another on the bus."""

    matrix: Matrix
    attribute: str  # that holds where they start
    table_size: int
    image: bytes


def place_tables(matrices: Sequence[Matrix]) -> bytes:
    """Give each table its addresses on the table bus, and return the bytes that load them all.

    A table takes a power of two of addresses. With the largest first, each starts at a multiple of its size.
    """
    regions = []
    for matrix in matrices:
        weights, biases = matrix.tables()
        for attribute, tables in (("weights_base", weights), ("biases_base", [biases])):
            images = [table.image() for table in tables]
            regions.append(_Region(matrix, attribute, len(images[0]), b"".join(images)))
    image = b""
    for region in sorted(regions, key=lambda region: -region.table_size):
        region.matrix.set_nodeattr(region.attribute, len(image))
        image += region.image
    for matrix in matrices:
        matrix.set_nodeattr("bus_bits", (len(image) - 1).bit_length())
    return image


def _option(unit: Unit) -> Option:
    return Option(unit.timing, unit.resources, unit.cycles, unit.fold, unit.latency)


def _check_formats(name: str, layer: Layer) -> None:
    if (largest := np.abs(layer.weights).max()) > layer.largest_weight:
        raise FpnetError(
            f"{name} has a weight of magnitude {largest}, which {layer.weight_bits} bits do not allow."
        )
    bits = signed_bits(int(layer.bias.min()), int(layer.bias.max()))
    if bits > layer.bias_bits:
        raise FpnetError(f"{name} has a bias of {bits} bits, but its format has {layer.bias_bits}.")
