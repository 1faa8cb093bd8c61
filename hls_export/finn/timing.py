"""The operators that a folded layer becomes in FINN, and when their beats move.

FINN's own estimates count busy cycles only, so they cannot rank foldings by latency. The delays here are
those of its RTL. The model takes back-pressure to cost nothing, and the bench has the last word.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fpnet.hls_export.finn.chains import Chain, Integers, Layer

Kind = Literal["converter", "fifo", "padding", "window", "matrix", "thresholds", "requant", "add", "clip"]

_DELAYS = {"fifo": 2, "requant": 6, "add": 3}
_LONG_AGO = -(10**9)


@dataclass(frozen=True)
class Folding:
    pe: int  # outputs at a time
    simd: int  # inputs at a time


@dataclass(frozen=True)
class Unit:
    kind: Kind
    layer: Layer
    lanes_in: int
    lanes_out: int


def busy_cycles(layer: Layer, folding: Folding) -> int:
    return layer.vectors * layer.weights.size // (folding.pe * folding.simd)


def layer_units(chain: Chain, layer: Layer, folding: Folding, lanes: int | None) -> Iterator[Unit]:
    """From a stream of `lanes` values a beat, or of as many as the layer likes."""
    outputs, inputs = layer.weights.shape
    if layer.kernel:
        pixel = layer.channels
        yield from _converted(layer, lanes, pixel)
        # Padding takes nothing while it writes a margin, and a window gives nothing while it crosses one.
        if layer is not chain.layers[0]:
            yield Unit("fifo", layer, pixel, pixel)
        yield Unit("padding", layer, pixel, pixel)
        yield Unit("window", layer, pixel, lanes := inputs)
        if folding != Folding(outputs, inputs):
            yield Unit("fifo", layer, inputs, inputs)
    yield from _converted(layer, lanes, folding.simd)
    yield Unit("matrix", layer, folding.simd, lanes := folding.pe)
    if layer.activation:
        yield Unit("requant" if layer.requantised else "thresholds", layer, lanes, lanes)
    if layer.closes_block:
        yield from _converted(layer, lanes, lanes := outputs)
        yield Unit("add", layer, lanes, lanes)
        yield Unit("clip", layer, lanes, lanes)
    if layer is chain.layers[-1]:
        yield from _converted(layer, lanes, chain.result.lanes)


def _converted(layer: Layer, lanes: int | None, wanted: int | None) -> Iterator[Unit]:
    if lanes and wanted and wanted != lanes:
        yield Unit("converter", layer, lanes, wanted)


def offered(units: Sequence[Unit], times: Integers | None) -> Integers:
    """When the last unit offers each beat, given when the first is offered each of its own, or at once."""
    if times is None:
        times = np.arange(np.prod(units[0].layer.input_shape) // units[0].lanes_in)
    for unit in units:
        times = _step(unit, times)
    return times


def _in_turn(ready: Integers) -> Integers:
    """One a cycle, and none before it is ready."""
    order = np.arange(len(ready))
    return np.maximum.accumulate(ready - order) + order


def _step(unit: Unit, times: Integers) -> Integers:
    layer = unit.layer
    match unit.kind:
        case "converter":
            last_values = np.arange(unit.lanes_out - 1, len(times) * unit.lanes_in, unit.lanes_out)
            return _in_turn(times[last_values // unit.lanes_in] + 1)
        case "padding" | "window":
            assert layer.kernel
            (tones, columns), (rows, taps) = layer.positions, layer.kernel
            if unit.kind == "window":
                return times.reshape(tones + rows - 1, -1)[rows - 1 :, taps - 1 :].ravel() + 1
            padded = np.full((tones + rows - 1, columns + taps - 1), _LONG_AGO)
            padded[rows // 2 :, taps // 2 :][:tones, :columns] = times.reshape(tones, columns) + 1
            return _in_turn(padded.ravel())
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
