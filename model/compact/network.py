"""The `compact` networks: the quadrant step and three short chains of dense layers.

The code holds the encoder's values and then the quadrants. The AP's dense layers see the values only.
"""

from dataclasses import replace
from itertools import pairwise

import torch
from torch import Tensor, nn

from fpnet.model.fixed.quadrants import QUADRANT_BITS, quadrants, turn
from fpnet.model.layers import Dense, Layers, Quantiser
from fpnet.model.network import Network
from fpnet.model.spec import CompactArchitecture, Part, Spec, format_1_compact


class Chain(nn.Module):
    """Dense layers with ReLU between them: `dense[i]`, ReLU, `hidden[i]`, and last `dense[-1]` alone."""

    def __init__(self, layers: Layers, source: Quantiser, inputs: int, part: Part, outputs: int) -> None:
        super().__init__()
        grids = [layers.quantiser(part.activation_bits, signed=False) for _ in part.widths]
        shapes = zip([source, *grids], pairwise((inputs, *part.widths, outputs)), strict=True)
        self.hidden = nn.ModuleList(grids)
        self.dense = nn.ModuleList(layers.dense(grid, *shape, part.weight_bits) for grid, shape in shapes)

    @property
    def last(self) -> Dense:
        last = self.dense[-1]
        assert isinstance(last, Dense)
        return last

    def forward(self, x: Tensor) -> Tensor:
        for dense, grid in zip(self.dense, self.hidden, strict=False):
            x = grid(dense(x).relu())
        return self.last(x)


def code_values(bits: int, value_bits: int, turned: int) -> int:
    """How many values fit in `bits` beside the quadrants of `turned` entries."""
    return (bits - QUADRANT_BITS * turned) // value_bits


class Compact(Network):
    def __init__(self, spec: Spec, layers: Layers) -> None:
        spec = replace(spec, architecture=spec.architecture or format_1_compact(spec.bits, **spec.options))
        super().__init__(spec, layers)
        assert isinstance(spec.architecture, CompactArchitecture)
        self.architecture = architecture = spec.architecture
        self.values, self.turned = len(architecture.value_bits), architecture.turned
        self.code_bits = spec.code_bits
        self.code = layers.quantiser(max(self.code_bits), exponent=architecture.code_exponent, always=True)
        size = spec.tones * spec.lanes
        self.encoder = layers.dense(self.port, size, self.values, architecture.encoder.weight_bits)
        self.decoder = Chain(layers, self.code, self.values, architecture.decoder, size)
        if spec.zones:
            self.head = Chain(layers, self.code, self.values, architecture.head, spec.zones)

    @property
    def logit_layer(self) -> Dense:
        return self.head.last

    def compress(self, upright: Tensor) -> Tensor:
        """From a BFM without its quadrants to the code's values."""
        return self.code(self.encoder(upright.flatten(1)))

    def expand(self, values: Tensor) -> Tensor:
        """From the code's values to a BFM without its quadrants."""
        return self.port(self.decoder(values)).reshape(-1, self.spec.tones, self.spec.lanes)

    def encode(self, bfm: Tensor) -> Tensor:
        if not self.turned:
            return self.compress(bfm)
        q = quadrants(bfm, self.turned)
        return torch.cat([self.compress(turn(bfm, -q)), q * self.code.scale], dim=1)

    def decode(self, code: Tensor) -> Tensor:
        bfm = self.expand(code[:, : self.values])
        return turn(bfm, code[:, self.values :] / self.code.scale) if self.turned else bfm

    def locate(self, code: Tensor) -> Tensor:
        return self.head(code[:, : self.values])

    def score(self, decoded: Tensor, logits: Tensor) -> Tensor:
        """An offset less the head's largest accumulator.

        The head is trained so that a zone's logit is its log odds against an anomaly.
        """
        return self.architecture.score_offset - (logits / self.head.last.scale).amax(1)
