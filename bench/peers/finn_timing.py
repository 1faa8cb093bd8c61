"""The stock FINN operators that a folded layer becomes, their DSPs, and when their beats move.

FINN's own estimates count busy cycles only, so they cannot rank foldings by latency. The delays here are
those of its RTL. The model takes back-pressure to cost nothing, and the bench has the last word.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fpnet.bench.peers.parts import Integers, Layer, Part, Range

Kind = Literal[
    "converter", "fork", "fifo", "padding", "window", "matrix", "thresholds", "requant", "add", "clip"
]

_DSP_A_BITS = 27  # the DSP48E2's wide operand, which holds several weights side by side
_DELAYS = {"fork": 0, "fifo": 2, "requant": 6, "add": 3}
_LONG_AGO = -(10**9)


@dataclass(frozen=True)
class Fold:
    pe: int
    simd: int
    requant: bool = False  # FINN's Requant in place of its Thresholding: sooner, for a DSP a lane


@dataclass(frozen=True)
class Unit:
    kind: Kind
    layer: Layer
    lanes_in: int
    lanes_out: int


def weight_bits(layer: Layer) -> int:
    return max(2, Range(min(int(layer.weights.min()), -1), int(layer.weights.max())).bits)


def products_per_dsp(layer: Layer) -> int:
    bits = weight_bits(layer)
    guard = int(layer.weights.min() == -(2 ** (bits - 1)))
    return 1 + (_DSP_A_BITS - guard - bits) // (bits + layer.source.bits - 1)


def dsps(layer: Layer, fold: Fold) -> int:
    return -(-fold.pe // products_per_dsp(layer)) * fold.simd + fold.pe * fold.requant


def _converted(layer: Layer, lanes: int, wanted: int | None) -> Iterator[Unit]:
    if wanted and wanted != lanes:
        yield Unit("converter", layer, lanes, wanted)


def layer_units(part: Part, layer: Layer, fold: Fold, lanes: int) -> Iterator[Unit]:
    """From a stream of `lanes` values a beat."""
    outputs, inputs = layer.weights.shape
    if layer.image:
        pixel = layer.channels
        yield from _converted(layer, lanes, pixel)
        if layer.opens_block:
            yield Unit("fork", layer, pixel, pixel)
        # Padding takes nothing while it writes a margin, and a window gives nothing while it crosses one.
        if layer is not part.layers[0]:
            yield Unit("fifo", layer, pixel, pixel)
        yield Unit("padding", layer, pixel, pixel)
        yield Unit("window", layer, pixel, lanes := inputs)
        if (fold.pe, fold.simd) != (outputs, inputs):
            yield Unit("fifo", layer, inputs, inputs)
    yield from _converted(layer, lanes, fold.simd)
    yield Unit("matrix", layer, fold.simd, lanes := fold.pe)
    if layer.activation:
        yield Unit("requant" if fold.requant else "thresholds", layer, lanes, lanes)
    if layer.closes_block:
        yield from _converted(layer, lanes, lanes := outputs)
        yield Unit("add", layer, lanes, lanes)
        yield Unit("clip", layer, lanes, lanes)
    if layer is part.layers[-1]:
        yield from _converted(layer, lanes, part.lanes_out)


def units(part: Part, folds: Sequence[Fold]) -> list[Unit]:
    found: list[Unit] = []
    for layer, fold in zip(part.layers, folds, strict=True):
        found += layer_units(part, layer, fold, found[-1].lanes_out if found else part.lanes_in)
    return found


def _in_turn(ready: Integers) -> Integers:
    """One a cycle, and none before it is ready."""
    order = np.arange(len(ready))
    return np.maximum.accumulate(ready - order) + order


def _step(unit: Unit, times: Integers) -> Integers:
    layer = unit.layer
    (tones, columns), (rows, taps) = layer.image or (1, 1), layer.kernel
    match unit.kind:
        case "converter":
            last_values = np.arange(unit.lanes_out - 1, len(times) * unit.lanes_in, unit.lanes_out)
            return _in_turn(times[last_values // unit.lanes_in] + 1)
        case "padding":
            padded = np.full((tones + rows - 1, columns + taps - 1), _LONG_AGO)
            padded[rows // 2 :, taps // 2 :][:tones, :columns] = times.reshape(tones, columns) + 1
            return _in_turn(padded.ravel())
        case "window":
            return times.reshape(tones + rows - 1, -1)[rows - 1 :, taps - 1 :].ravel() + 1
        case "matrix":
            passes, beats = len(layer.weights) // unit.lanes_out, len(times) // layer.vectors
            replay = 2 * (passes > 1)
            steps = _in_turn(np.repeat(times.reshape(-1, beats), passes, axis=0).ravel() + replay)
            return steps[beats - 1 :: beats] + 6 + max(1, (unit.lanes_in - 1).bit_length())
        case "thresholds" | "clip":
            assert layer.activation
            return times + layer.activation.range.bits + 2
        case _:
            return times + _DELAYS[unit.kind]


def offered(chain: Sequence[Unit], times: Integers) -> Integers:
    """When the last unit offers each beat, given when the first is offered each of its own."""
    for unit in chain:
        times = _step(unit, times)
    return times


def port_times(part: Part) -> Integers:
    return np.arange(part.frames.shape[1] // part.lanes_in)


def latency(part: Part, folds: Sequence[Fold]) -> int:
    return int(offered(units(part, folds), port_times(part))[-1]) + 1
