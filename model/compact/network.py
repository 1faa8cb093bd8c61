"""The `compact` networks: short chains of dense layers between fixed-function steps.

    STA   BFM -> [align] -> [tones to taps] -> [derotate] -> dense -> code
    AP    code -> dense layers -> [taps to tones] -> [rotate] -> [orthonormalise] -> BFM
               -> dense layers -> logits

An STA that takes CSI starts with the SVD, and a second dense layer makes values of the CSI's log amplitudes.
The code holds the BFM's values, then those, then the quadrants. Only the head reads the amplitudes.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from fpnet.model.compact.fields import EvenFields, Fields, LloydFields, TrellisFields
from fpnet.model.fixed import compander
from fpnet.model.fixed.align import align
from fpnet.model.fixed.levels import levels
from fpnet.model.fixed.orthonormal import orthonormalise
from fpnet.model.fixed.quadrants import quadrants, rotate
from fpnet.model.fixed.svd import svd
from fpnet.model.layers import Dense, Layers, Quantiser
from fpnet.model.network import Network
from fpnet.model.spec import CompactArchitecture, Part, Spec


class Chain(nn.Module):
    """Dense layers with ReLU between them: `dense[i]`, ReLU, `hidden[i]`, and last `dense[-1]` alone."""

    def __init__(self, layers: Layers, source: Quantiser, inputs: int, part: Part, outputs: int) -> None:
        super().__init__()
        grids = [layers.quantiser(part.activation_bits, signed=False) for _ in part.widths]
        shapes = zip([source, *grids], pairwise((inputs, *part.widths, outputs)), strict=True)
        self.hidden = nn.ModuleList(grids)
        self.dense = nn.ModuleList(layers.dense(grid, *shape, part.weight_bits) for grid, shape in shapes)

    @property
    def layers(self) -> list[Dense]:
        return [layer for layer in self.dense if isinstance(layer, Dense)]

    @property
    def last(self) -> Dense:
        return self.layers[-1]

    def forward(self, x: Tensor) -> Tensor:
        for dense, grid in zip(self.dense, self.hidden, strict=False):
            x = grid(dense(x).relu())
        return self.last(x)


class Compact(Network):
    def __init__(self, spec: Spec, layers: Layers) -> None:
        super().__init__(spec, layers)
        assert isinstance(spec.architecture, CompactArchitecture)
        self.architecture = architecture = spec.architecture
        encoder, decoder, taps = architecture.encoder, architecture.decoder, architecture.taps
        self.values, self.turned = len(architecture.value_bits), architecture.turned
        self.code_bits = spec.code_bits
        grid_bits = compander.GRID_BITS if architecture.companded else max(self.code_bits)
        self.code = layers.quantiser(grid_bits, exponent=architecture.code_exponent, always=True)
        plain = LloydFields if architecture.companded else EvenFields
        coded = TrellisFields if architecture.trellis else plain
        self.bfm_fields: Fields = coded(self.code, architecture.value_bits)
        self.level_fields: Fields = plain(self.code, architecture.level_bits)
        source, size = self.port, (taps or spec.tones) * spec.lanes
        if taps:
            self.encoder_tones = layers.dense(self.port, spec.tones, taps, encoder.weight_bits)
            self.encoder_taps = source = layers.quantiser(encoder.activation_bits, narrow=True)
            self.decoder_taps = layers.quantiser(decoder.activation_bits)
            self.decoder_tones = layers.dense(self.decoder_taps, taps, spec.tones, decoder.weight_bits)
        self.encoder = layers.dense(source, size, self.values, encoder.weight_bits)
        self.decoder = Chain(layers, self.code, self.values, decoder, size)
        self.sensed = self.values + len(architecture.level_bits)  # fields that the head reads
        if architecture.level_bits:
            self.levels = layers.quantiser(spec.lane_bits, exponent=spec.lane_exponent)
            entries = spec.tones * spec.receivers * spec.antennas
            self.encoder_levels = layers.dense(
                self.levels, entries, len(architecture.level_bits), encoder.weight_bits
            )
        if spec.zones:
            self.head = Chain(layers, self.code, self.sensed, architecture.head, spec.zones)

    @property
    def logit_layer(self) -> Dense:
        return self.head.last

    def to_taps(self, bfm: Tensor) -> Tensor:
        """[frames, tones, lanes] to [frames, taps, lanes], by one matrix for all lanes."""
        if not self.architecture.taps:
            return bfm
        return self.encoder_taps(self.encoder_tones(bfm.transpose(1, 2)).transpose(1, 2))

    def analyse(self, bfm: Tensor) -> Tensor:
        """The encoder's sums, for frames that are aligned and derotated already."""
        return self.encoder(self.to_taps(bfm).flatten(1))

    def amplitudes(self, csi: Tensor) -> Tensor:
        return (levels(csi) * self.levels.scale).flatten(1)

    def reconstruct(self, values: Tensor) -> Tensor:
        """From the code's values to a BFM without its quadrants, whose columns are only near orthonormal."""
        x = self.decoder(values)
        if not self.architecture.taps:
            return self.port(x).reshape(-1, self.spec.tones, self.spec.lanes)
        taps = self.decoder_taps(x).reshape(-1, self.architecture.taps, self.spec.lanes)
        return self.port(self.decoder_tones(taps.transpose(1, 2)).transpose(1, 2))

    def encode_levels(self, csi: Tensor) -> Tensor:
        return self.level_fields.of(self.encoder_levels(self.amplitudes(csi)))

    def encode(self, bfm: Tensor) -> Tensor:
        return self._code(bfm)

    def encode_csi(self, csi: Tensor) -> Tensor:
        return self._code(svd(csi, self.spec.receivers, self.spec.streams), csi)

    def _code(self, bfm: Tensor, csi: Tensor | None = None) -> Tensor:
        x = self.to_taps(align(bfm, self.spec.streams) if self.architecture.aligned else bfm)
        if self.turned:
            q = quadrants(x, self.turned)
            x = rotate(x, -q)
        parts = [self.bfm_fields.of(self.encoder(x.flatten(1)))]
        if self.architecture.level_bits:  # without CSI they are zero, which the decoder does not notice
            parts.append(
                x.new_zeros(len(x), self.sensed - self.values) if csi is None else self.encode_levels(csi)
            )
        if self.turned:
            parts.append(q * self.code.scale)
        return torch.cat(parts, dim=1) if len(parts) > 1 else parts[0]

    def decode(self, code: Tensor) -> Tensor:
        bfm = self.reconstruct(self.bfm_fields.values(code[:, : self.values]))
        if self.turned:
            bfm = rotate(bfm, code[:, self.sensed :] / self.code.scale)
        return orthonormalise(bfm, self.spec.streams) if self.architecture.orthonormal else bfm

    def locate(self, code: Tensor) -> Tensor:
        return self.head(code[:, : self.sensed])

    def score(self, decoded: Tensor, logits: Tensor) -> Tensor:
        """An offset less the head's largest accumulator.

        The head is trained so that a zone's logit is its log odds against an anomaly.
        """
        return self.architecture.score_offset - (logits / self.head.last.scale).amax(1)
