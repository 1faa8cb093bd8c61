"""The networks of the FPNet paper, section III-D.

They see a BFM as an image: [frames, tones, antennas x streams, (real, imaginary)].
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from fpnet.model.layers import Layers, Quantiser, Weighted, leaky_relu
from fpnet.model.network import Network, Spec

BITS = 8
CODE_BITS = 5
CODE_EXPONENT = -2
BLOCK_CHANNELS = (2, 8, 16, 32, 2)
BLOCK_KERNEL = 5
KERNEL = 3


class Encoder(nn.Module):
    """Convolution, batch norm, LeakyReLU and a dense layer. The paper names no activation here, but
    without one the path to the zone is linear, and its own linear classifier scores 25%."""

    def __init__(self, spec: Spec, layers: Layers, source: Quantiser, values: int) -> None:
        super().__init__()
        self.image = (-1, spec.tones, spec.lanes // 2, 2)
        self.conv = layers.conv(source, 2, 2, KERNEL, batch_norm=True)
        self.features = layers.quantiser(BITS)
        self.dense = layers.dense(self.features, spec.tones * spec.lanes, values)

    @torch.no_grad()
    def start_as_slope(self) -> None:
        """Start near the difference of neighbouring tones, which the best random starts learn. With only two
        filters, the others settle in poor minima: validation accuracy after step 1 ran from 66% to 82%."""
        kernel = self.conv.op.weight.mul_(0.3)
        for channel in range(2):
            kernel[channel, channel, :, 1] += torch.tensor([-0.7, 0, 0.7])

    def forward(self, bfm: Tensor) -> Tensor:
        return self.dense(self.features(leaky_relu(self.conv(bfm.reshape(self.image)))).flatten(1))


class ResBlock(nn.Module):
    """x + four convolutions, each with LeakyReLU. Input, branch and sum all lie on the grid of `trunk`."""

    def __init__(self, layers: Layers, trunk: Quantiser) -> None:
        super().__init__()
        self.hidden = nn.ModuleList(layers.quantiser(BITS) for _ in BLOCK_CHANNELS[2:])
        self.grids = [trunk, *(grid for grid in self.hidden if isinstance(grid, Quantiser)), trunk]
        convs = [
            layers.conv(source, inputs, outputs, BLOCK_KERNEL)
            for source, (inputs, outputs) in zip(self.grids, pairwise(BLOCK_CHANNELS), strict=False)
        ]
        self.conv = nn.ModuleList(convs)
        for conv in convs:
            nn.init.kaiming_normal_(conv.op.weight)
        for parameter in convs[-1].op.parameters():
            nn.init.zeros_(parameter)  # so a new block is the identity

    def forward(self, x: Tensor) -> Tensor:
        branch = x
        for conv, grid in zip(self.conv, self.grids[1:], strict=True):
            branch = grid(leaky_relu(conv(branch)))
        return self.grids[0](x + branch)


class Decoder(nn.Module):
    """A dense layer, residual blocks and a last convolution."""

    def __init__(self, spec: Spec, layers: Layers, source: Quantiser, values: int, blocks: int) -> None:
        super().__init__()
        self.image = (-1, spec.tones, spec.lanes // 2, 2)
        self.dense = layers.dense(source, values, spec.tones * spec.lanes)
        self.trunk = layers.quantiser(BITS)
        self.block = nn.Sequential(*(ResBlock(layers, self.trunk) for _ in range(blocks)))
        self.conv = layers.conv(self.trunk, 2, 2, KERNEL)
        with torch.no_grad():
            nn.init.dirac_(self.conv.op.weight)

    def forward(self, code: Tensor, skip_blocks: bool = False) -> Tensor:
        """`skip_blocks` gives the same result, far sooner, while the blocks are still the identity."""
        x = self.trunk(self.dense(code)).reshape(self.image)
        return self.conv(x if skip_blocks else self.block(x)).flatten(2)


class ADBlock(nn.Module):
    """A second autoencoder at the AP. Its latent never crosses the air, so it has the activations' width."""

    def __init__(self, spec: Spec, layers: Layers, source: Quantiser, values: int) -> None:
        super().__init__()
        self.encoder = Encoder(spec, layers, source, values)
        self.latent = layers.quantiser(BITS)
        self.decoder = Decoder(spec, layers, self.latent, values, blocks=2)

    def forward(self, bfm: Tensor, skip_blocks: bool = False) -> Tensor:
        return self.decoder(self.latent(self.encoder(bfm)), skip_blocks)


class Paper(Network):
    def __init__(self, spec: Spec, layers: Layers) -> None:
        super().__init__(spec, layers)
        values = spec.bits // CODE_BITS
        self.code = layers.quantiser(CODE_BITS, exponent=CODE_EXPONENT, always=True)
        self.code_bits = [CODE_BITS] * values
        self.encoder = Encoder(spec, layers, self.port, values)
        self.encoder.start_as_slope()
        self.decoder = Decoder(spec, layers, self.code, values, blocks=4)
        self.head = layers.dense(self.code, values, spec.zones)
        self.adblock = ADBlock(spec, layers, self.port, values)

    def uneven_pairs(self) -> list[tuple[Weighted, Weighted]]:
        """Batch norm lets an encoder's two channels drift far apart in range."""
        return [(encoder.conv, encoder.dense) for encoder in (self.encoder, self.adblock.encoder)]

    def encode(self, bfm: Tensor) -> Tensor:
        return self.code(self.encoder(bfm))

    def decode(self, code: Tensor) -> Tensor:
        return self.port(self.decoder(code))

    def locate(self, code: Tensor) -> Tensor:
        return self.head(code)

    def score(self, decoded: Tensor, logits: Tensor) -> Tensor:
        """The squared error of eq. 10, in the port's integers."""
        error = decoded / self.port.scale - self.port(self.adblock(decoded)) / self.port.scale
        return error.pow(2).sum((1, 2))
