"""The part of the code that carries the CSI's amplitudes, which tell places apart where the BFM cannot.

Each value is a weighted sum of log amplitudes. The weights sum to zero, so gain control changes nothing.
"""

import torch
from torch import Tensor

from fpnet.model.compact import klt
from fpnet.model.compact.network import Compact
from fpnet.model.compact.start import best_gains, set_weights
from fpnet.model.fixed.levels import levels
from fpnet.model.network import in_batches

_SAMPLE_VALUES = 2**23
_LARGEST_FIT = 512  # levels of a frame; more are first mapped to taps


def fit_levels(csi: Tensor) -> klt.Klt:
    """The KLT of the log amplitudes less their frame's mean."""
    x = in_batches(lambda frames: levels(frames.float()), klt.sample(csi, _SAMPLE_VALUES))
    x = x - x.mean((1, 2), keepdim=True)
    entries = x.shape[2]
    basis = klt.tone_basis(x)[:, : _LARGEST_FIT // entries]
    taps = klt.fit(basis.T @ x, torch.ones(entries))
    to_tones = torch.kron(basis.contiguous(), torch.eye(entries).to(x))
    return klt.Klt(to_tones @ taps.mean, to_tones @ taps.analysis, taps.synthesis @ to_tones.T, taps.variance)


@torch.no_grad()
def start_levels(network: Compact, csi: Tensor) -> None:
    bits, transform = network.architecture.level_bits, fit_levels(csi)
    analysis = transform.analysis[:, : len(bits)]
    analysis = analysis - analysis.mean(0)
    z = in_batches(lambda x: network.amplitudes(x.float()) @ analysis, klt.sample(csi, _SAMPLE_VALUES))
    gain, _ = best_gains(network, z - z.mean(0), bits)
    set_weights(network.encoder_levels, (analysis * gain).T, -z.mean(0) * gain - network.code.scale / 2)


@torch.no_grad()
def round_levels(network: Compact) -> None:
    """Round each row's running sum, so that the rounded weights still sum to zero."""
    layer = network.encoder_levels
    weights = layer.op.weight / layer.weights.scale
    weights = weights * ((layer.weights.highest - 1) / weights.abs().amax(1, keepdim=True)).clamp(max=1)
    totals = weights.double().cumsum(1).round()
    layer.op.weight.copy_(totals.diff(prepend=totals.new_zeros(len(totals), 1)) * layer.weights.scale)
