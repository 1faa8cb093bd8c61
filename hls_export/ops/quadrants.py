"""The quadrant step in hardware: the STA takes it after its dense layer, and the AP undoes it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.folding.timing import Passage, Times, Timing, paced, steady
from fpnet.hls_export.ops.matrix import Layer
from fpnet.hls_export.ops.matrix_fold import sum_stages
from fpnet.hls_export.ops.node import Operator, Parameters, Stream


def partial_layers(layer: Layer, tones: int, entries: int) -> list[Layer]:
    """The layers whose sums `Upright` picks from: one for each of the first `entries`, one for the rest."""
    weights = layer.weights[0].reshape(-1, tones, layer.weights.shape[2] // tones)
    sums = np.broadcast_to([[[1, 1]], [[1, -1]]], (2, tones, 2))
    parts = []
    for entry in range(entries):
        straight = weights[:, :, 2 * entry : 2 * entry + 2]
        rows = np.concatenate([straight, straight[:, :, ::-1] * [-1, 1], sums])
        parts.append(Layer(rows.reshape(1, len(rows), -1), np.zeros((1, len(rows)), np.int64)))
    rest = weights[:, :, 2 * entries :].reshape(1, len(weights), -1)
    return [*parts, replace(layer, weights=rest, requant=None)]


class Upright(Operator):
    module = "fpnet_upright"
    attributes = dict.fromkeys(("shift", "leak", "low", "high"), ("i", False, 0))

    def summary(self) -> str:
        return "Finds the quadrants, and picks the sums of the BFM without them: the codeword"

    def parameters(self) -> Parameters:
        return {
            "ENTRIES": len(self.inputs) - 1,
            "VALUES": self.inputs[-1].lanes,
            "BITS": self.inputs[-1].bits,
            "OUT_BITS": self.outputs[0].bits,
            **{key.upper(): self.get_nodeattr(key) for key in self.attributes},
            "DEPTH": self.depths[0],
        }

    def timing(self, inputs: Sequence[Stream]) -> Timing:
        return steady(3 + sum_stages(len(inputs)))

    def resources(self) -> Resources:
        term_bits = len(self.inputs) * self.inputs[-1].width
        return Resources(lut=2.2 * term_bits, ff=1.5 * term_bits)


class Turn(Operator):
    module = "fpnet_turn"

    def summary(self) -> str:
        return "Puts the quadrants back"

    def parameters(self) -> Parameters:
        bfm, q = self.inputs
        sizes = {"LANES": bfm.lanes, "BEATS": bfm.beats, "BITS": bfm.bits}
        return {**sizes, "ENTRIES": q.lanes, "Q_BITS": q.bits, "DEPTH": self.depths[0]}

    def timing(self, inputs: Sequence[Stream]) -> Timing:
        beats = inputs[0].beats

        def timing(offered: list[Times]) -> Passage:
            taken = paced(np.maximum(offered[0], offered[1].repeat(beats)), 1)
            return Passage([taken, taken[beats - 1 :: beats]], [taken + 1], 1)

        return timing
