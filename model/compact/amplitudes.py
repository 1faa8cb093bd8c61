"""The part of the code that carries the CSI's amplitudes, which tell places apart where the BFM cannot.

Each value is a weighted sum of log amplitudes. The weights sum to zero, so gain control changes nothing.
They learn with the head, but only within the amplitudes' strongest components: the rest is mostly noise.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from fpnet.model.compact import klt
from fpnet.model.compact.network import Compact
from fpnet.model.compact.start import best_gains, set_weights
from fpnet.model.network import in_batches, sample

_COMPONENTS = 40
_SAMPLE_VALUES = 2**23
_LARGEST_FIT = 512  # amplitudes of a frame; more are first mapped to taps


@dataclass(frozen=True)
class Components:
    mean: Tensor  # [amplitudes]
    axes: Tensor  # [amplitudes, components], orthonormal; each sums to zero

    def of(self, amplitudes: Tensor) -> Tensor:
        return (amplitudes - self.mean) @ self.axes


@torch.no_grad()
def start_levels(network: Compact, csi: Tensor) -> Components:
    """The layer starts with the strongest components. Its bias is for amplitudes less their mean."""
    x = in_batches(lambda frames: network.amplitudes(frames.float()), sample(csi, _SAMPLE_VALUES))
    x = (x - x.mean(1, keepdim=True)).unflatten(1, (network.spec.tones, -1))
    entries, bits = x.shape[2], network.architecture.level_bits
    basis = klt.tone_basis(x)[:, : _LARGEST_FIT // entries].contiguous()
    within_taps = klt.fit(basis.T @ x, torch.ones(entries)).analysis[:, :_COMPONENTS]
    axes = torch.kron(basis, torch.eye(entries).to(x)) @ within_taps
    components = Components(x.flatten(1).mean(0), axes - axes.mean(0))

    gain, _ = best_gains(network.level_fields, components.of(x.flatten(1))[:, : len(bits)])
    half_step = network.code.scale.expand(len(bits)) / 2
    set_weights(network.encoder_levels, (components.axes[:, : len(bits)] * gain).T, -half_step)
    return components


@torch.no_grad()
def round_levels(network: Compact) -> None:
    """Round each row's running sum, so that the rounded weights still sum to zero."""
    layer = network.encoder_levels
    weights = (layer.op.weight / layer.weights.scale).double()
    weights = weights - weights.mean(1, keepdim=True)
    weights = weights * ((layer.weights.highest - 0.01) / weights.abs().amax(1, keepdim=True)).clamp(max=1)
    totals = weights.cumsum(1).round()
    layer.op.weight.copy_(totals.diff(prepend=totals.new_zeros(len(totals), 1)) * layer.weights.scale)
