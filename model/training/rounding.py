"""Rounding a dense layer's weights so that its outputs, and not the weights themselves, change least.

Each input's weights are rounded in turn, and the error is passed to the inputs that are still free, as far as
they predict that input (Frantar et al., GPTQ, 2022). Neighbouring tones predict each other well.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from fpnet.model.layers import Dense, Quantiser
from fpnet.model.network import in_batches

_DAMPING = 0.01  # of the inputs' mean variance
_OCTAVES = 3  # from the calibrated step up, which may clip the weights of the strongest inputs


@torch.no_grad()
def round_weights(layer: Dense, network: Callable[[Tensor], Tensor], frames: Tensor) -> None:
    """For the inputs that a quantised `layer` gets when `network` runs on `frames`."""
    seen: list[Tensor] = []
    with layer.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].flatten(0, -2))):
        in_batches(network, frames)
    x = torch.cat(seen)
    covariance = torch.atleast_2d(x.T.cov(correction=0)).double()
    covariance.diagonal().add_(_DAMPING * covariance.diagonal().mean() + layer.sources[0].scale.square() / 12)
    feedback = torch.linalg.cholesky(covariance.inverse(), upper=True).to(x)

    grid, wanted = layer.weights, layer.op.weight
    grid.exponent.add_(
        min(range(_OCTAVES), key=lambda up: _error(wanted, grid, 2**up, covariance.diagonal()))
    )
    weights = (wanted / grid.scale).T.contiguous()
    for index, row in enumerate(weights):
        rounded = row.round().clamp(grid.lowest, grid.highest)
        weights[index + 1 :].addr_(feedback[index, index + 1 :], (rounded - row) / feedback[index, index])
        row.copy_(rounded)
    assert layer.op.bias is not None
    layer.op.bias.add_((wanted - weights.T * grid.scale) @ x.mean(0))
    wanted.copy_(weights.T * grid.scale)


def _error(weights: Tensor, grid: Quantiser, coarser: int, variance: Tensor) -> float:
    """In the outputs, if the inputs were independent."""
    step = grid.scale * coarser
    rounded = (weights / step).round().clamp(grid.lowest, grid.highest) * step
    return ((rounded - weights).square().sum(0) * variance).sum().item()
