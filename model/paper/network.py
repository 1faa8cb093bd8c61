"""The networks of the FPNet paper, section III-D.

They see a BFM as an image: [frames, tones, antennas x streams, (real, imaginary)].
"""

from dataclasses import replace
from itertools import pairwise

import torch
from torch import Tensor, nn

from fpnet.model.choices import NO_CHOICES, NetworkChoices
from fpnet.model.layers import Layers, Quantiser, Weighted, leaky_relu
from fpnet.model.network import Network
from fpnet.model.spec import PaperArchitecture, Part, Spec


def published(bits: int, choices: NetworkChoices = NO_CHOICES) -> PaperArchitecture:
    """With as many values as fit in `bits`."""
    usual = PaperArchitecture(bits // PaperArchitecture.value_bits)
    return replace(usual, **{role: part.over(getattr(usual, role)) for role, part in vars(choices).items()})


def _architecture(spec: Spec) -> PaperArchitecture:
    assert isinstance(spec.architecture, PaperArchitecture)
    return spec.architecture


class Encoder(nn.Module):
    """Convolution, batch norm, LeakyReLU and a dense layer. The paper names no activation here, but
    without one the path to the zone is linear, and its own linear classifier scores 25%."""

    def __init__(self, spec: Spec, layers: Layers, source: Quantiser, part: Part) -> None:
        super().__init__()
        architecture = _architecture(spec)
        self.slope = architecture.slope
        self.image = (-1, spec.tones, spec.lanes // 2, 2)
        self.conv = layers.conv(source, 2, 2, architecture.kernel, part.weight_bits, batch_norm=True)
        self.features = layers.quantiser(part.activation_bits)
        self.dense = layers.dense(
            self.features, spec.tones * spec.lanes, architecture.values, part.weight_bits
        )

    @torch.no_grad()
    def start_as_slope(self) -> None:
        """Start near the difference of neighbouring tones, which the best random starts learn. With only two
        filters, the others settle in poor minima: validation accuracy after step 1 ran from 66% to 82%."""
        kernel = self.conv.op.weight.mul_(0.3)
        for channel in range(2):
            kernel[channel, channel, :, 1] += torch.tensor([-0.7, 0, 0.7])

    def forward(self, bfm: Tensor) -> Tensor:
        return self.dense(
            self.features(leaky_relu(self.conv(bfm.reshape(self.image)), self.slope)).flatten(1)
        )


class ResBlock(nn.Module):
    """x + convolutions, each with LeakyReLU. Input, branch and sum all lie on the grid of `trunk`."""

    def __init__(self, architecture: PaperArchitecture, layers: Layers, trunk: Quantiser, part: Part) -> None:
        super().__init__()
        self.slope = architecture.slope
        self.hidden = nn.ModuleList(layers.quantiser(part.activation_bits) for _ in part.widths)
        self.grids = [trunk, *(grid for grid in self.hidden if isinstance(grid, Quantiser)), trunk]
        convs = [
            layers.conv(source, inputs, outputs, architecture.block_kernel, part.weight_bits)
            for source, (inputs, outputs) in zip(self.grids, pairwise((2, *part.widths, 2)), strict=False)
        ]
        self.conv = nn.ModuleList(convs)
        for conv in convs:
            nn.init.kaiming_normal_(conv.op.weight)
        for parameter in convs[-1].op.parameters():
            nn.init.zeros_(parameter)  # so a new block is the identity

    def forward(self, x: Tensor) -> Tensor:
        branch = x
        for conv, grid in zip(self.conv, self.grids[1:], strict=True):
            branch = grid(leaky_relu(conv(branch), self.slope))
        return self.grids[0](x + branch)


class Decoder(nn.Module):
    """A dense layer, residual blocks and a last convolution."""

    def __init__(self, spec: Spec, layers: Layers, source: Quantiser, part: Part, blocks: int) -> None:
        super().__init__()
        architecture = _architecture(spec)
        self.image = (-1, spec.tones, spec.lanes // 2, 2)
        self.dense = layers.dense(source, architecture.values, spec.tones * spec.lanes, part.weight_bits)
        self.trunk = layers.quantiser(part.activation_bits)
        self.block = nn.Sequential(*(ResBlock(architecture, layers, self.trunk, part) for _ in range(blocks)))
        self.conv = layers.conv(self.trunk, 2, 2, architecture.kernel, part.weight_bits)
        with torch.no_grad():
            nn.init.dirac_(self.conv.op.weight)

    def forward(self, code: Tensor, skip_blocks: bool = False) -> Tensor:
        """`skip_blocks` gives the same result, far sooner, while the blocks are still the identity."""
        x = self.trunk(self.dense(code)).reshape(self.image)
        return self.conv(x if skip_blocks else self.block(x)).flatten(2)


class ADBlock(nn.Module):
    """A second autoencoder at the AP. Its latent never crosses the air, so it has the activations' width."""

    def __init__(self, spec: Spec, layers: Layers, source: Quantiser) -> None:
        super().__init__()
        part, blocks = _architecture(spec).adblock, _architecture(spec).adblock_blocks
        self.encoder = Encoder(spec, layers, source, part)
        self.latent = layers.quantiser(part.activation_bits)
        self.decoder = Decoder(spec, layers, self.latent, part, blocks)

    def forward(self, bfm: Tensor, skip_blocks: bool = False) -> Tensor:
        return self.decoder(self.latent(self.encoder(bfm)), skip_blocks)


class Paper(Network):
    def __init__(self, spec: Spec, layers: Layers) -> None:
        spec = replace(spec, architecture=spec.architecture or published(spec.bits))
        super().__init__(spec, layers)
        self.architecture = architecture = _architecture(spec)
        self.code = layers.quantiser(
            architecture.value_bits, exponent=architecture.code_exponent, always=True
        )
        self.code_bits = spec.code_bits
        self.encoder = Encoder(spec, layers, self.port, architecture.encoder)
        self.encoder.start_as_slope()
        self.decoder = Decoder(spec, layers, self.code, architecture.decoder, architecture.decoder_blocks)
        self.head = layers.dense(self.code, architecture.values, spec.zones, architecture.head.weight_bits)
        self.adblock = ADBlock(spec, layers, self.port)

    @property
    def logit_layer(self) -> Weighted:
        return self.head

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
