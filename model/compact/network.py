"""The `compact` networks: the quadrant step and three short chains of dense layers.

The code holds the encoder's values and then the quadrants. The AP's dense layers see the values only.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from fpnet.model.fixed.quadrants import QUADRANT_BITS, quadrants, turn
from fpnet.model.layers import Dense, Layers, Quantiser
from fpnet.model.network import Network, Spec

HIDDEN_BITS = 8
DECODER_WIDTH = 64
DECODER_WIDTH_PER_VALUE = 2  # a long code needs more: a ReLU passes only one sign of a value
HEAD_WIDTHS = (128, 64)
SCORE_OFFSET = 2**23  # above any accumulator of the head, yet the score stays exact in float32


class Chain(nn.Module):
    """Dense layers with ReLU between them: `dense[i]`, ReLU, `hidden[i]`, and last `dense[-1]` alone."""

    def __init__(self, layers: Layers, source: Quantiser, widths: Sequence[int]) -> None:
        super().__init__()
        grids = [layers.quantiser(HIDDEN_BITS, signed=False) for _ in widths[2:]]
        self.hidden = nn.ModuleList(grids)
        self.dense = nn.ModuleList(
            layers.dense(grid, *shape) for grid, shape in zip([source, *grids], pairwise(widths), strict=True)
        )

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
    """Options: `value_bits`, the width of a code value; `turned`, the entries that take the quadrant step."""

    def __init__(self, spec: Spec, layers: Layers) -> None:
        super().__init__(spec, layers)
        value_bits, self.turned = spec.options["value_bits"], spec.options["turned"]
        self.values = code_values(spec.bits, value_bits, self.turned)
        self.code = layers.quantiser(value_bits, exponent=2 - value_bits, always=True)  # from -2 to 2
        self.code_bits = [value_bits] * self.values + [QUADRANT_BITS] * self.turned
        size = spec.tones * spec.lanes
        width = max(DECODER_WIDTH, DECODER_WIDTH_PER_VALUE * self.values)
        self.encoder = layers.dense(self.port, size, self.values)
        self.decoder = Chain(layers, self.code, (self.values, width, size))
        self.head = Chain(layers, self.code, (self.values, *HEAD_WIDTHS, spec.zones))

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
        """SCORE_OFFSET less the head's largest accumulator.

        The head is trained so that a zone's logit is its log odds against an anomaly.
        """
        return SCORE_OFFSET - (logits / self.head.last.scale).amax(1)
