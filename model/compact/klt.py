"""The classical codec that `compact` starts from: the KLT, with more bits for the stronger components."""

from dataclasses import dataclass

import torch
from torch import Tensor

from fpnet.model.fixed.align import align
from fpnet.model.fixed.quadrants import derotate
from fpnet.model.network import in_batches
from fpnet.model.spec import Spec

# The squared error of Lloyd's quantiser for a unit Gaussian, from 0 to 8 bits (Max, 1960).
ERROR = torch.tensor([1, 0.3634, 0.1175, 0.03455, 0.009501, 0.002505, 0.000668, 0.000175, 0.000045])
# The same for trellis-coded fields, measured on the code's 8-bit grid.
TRELLIS_ERROR = torch.tensor([1, 0.343, 0.096, 0.026, 0.0069, 0.0018, 0.00052, 0.00022, 0.00007])
_PORT_NOISE = 2.0**-14 / 12
_MILD_KURTOSIS = 5  # mixing the components of one width takes such tails away
_TAIL_EXPONENT = 0.55  # fitted, for kurtoses up to 27
_LEAST_WEIGHT = 0.02


@dataclass(frozen=True)
class Klt:
    """x is about mean + z @ synthesis, with z = (x - mean) @ analysis. The strongest component is first."""

    mean: Tensor  # [size]
    analysis: Tensor  # [size, components]
    synthesis: Tensor  # [components, size]
    variance: Tensor  # [components]


def steady(bfm: Tensor, streams: int, aligned: bool, turned: int) -> Tensor:
    """Frames as the encoder's weights see them: without the jumps of phase that the fixed steps take out."""
    return derotate(align(bfm, streams) if aligned else bfm, turned)


def to_taps(bfm: Tensor, basis: Tensor | None) -> Tensor:
    return bfm if basis is None else in_batches(lambda x: basis.T @ x, bfm)


def tone_basis(bfm: Tensor) -> Tensor:
    """Orthonormal [tones, tones]: the constant, and then the shapes along the band that hold most energy."""
    tones = bfm.shape[1]
    rows = bfm.transpose(1, 2).reshape(-1, tones)
    rows = rows - rows.mean(1, keepdim=True)
    energy = (rows.T @ rows).double() / len(rows)
    return torch.linalg.eigh(energy + 1).eigenvectors.flip(1).float()  # the ones put the constant first


def lane_weights(spec: Spec, orthonormal: bool) -> Tensor:
    """What an error in each lane costs, in amplitude.

    Gram-Schmidt replaces the second column's error along the first with the first's error along the second.
    So of a column's n - 1 wrong directions, the first column pays for n and the second for n - 2.
    """
    second = max(_LEAST_WEIGHT, 1 - 2 / spec.antennas) if orthonormal else 1
    by_stream = torch.tensor([1, second][: spec.streams]).sqrt()
    return by_stream.repeat_interleave(2).repeat(spec.antennas)


def fit(x: Tensor, weights: Tensor) -> Klt:
    """Of x[frames, rows, lanes], for the least squared error once each lane is multiplied by its weight."""
    weights = weights.to(x).repeat(x.shape[1])
    x = x.flatten(1)
    mean = x.mean(0)
    covariance = sum((part - mean).T @ (part - mean) for part in x.split(1024)) / len(x)
    variance, axes = torch.linalg.eigh(covariance * weights * weights[:, None])
    axes = axes.flip(1)
    return Klt(mean, axes * weights[:, None], axes.T / weights, variance.flip(0).clamp(min=0) + _PORT_NOISE)


def trellis_errors(z: Tensor) -> Tensor:
    """TRELLIS_ERROR for each component of z[frames, components]. Long tails gain less from a bit."""
    kurtosis = z.pow(4).mean(0) / z.square().mean(0).square().clamp(min=_PORT_NOISE**2)
    return TRELLIS_ERROR ** ((_MILD_KURTOSIS / kurtosis.cpu()[:, None]).clamp(max=1) ** _TAIL_EXPONENT)


def allocate(variance: Tensor, bits: int, error: Tensor = ERROR) -> Tensor:
    """Each component's width, when every next bit goes where it removes the most error."""
    gains = variance[:, None].cpu() * -error.diff()
    best = gains.flatten().argsort(descending=True, stable=True)[:bits]
    return torch.bincount(best // gains.shape[1], minlength=len(variance))
