"""What `compact`'s codec and head minimise."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

NO_ZONE = -1
_NORM_WEIGHT = 0.003
_TINY = 1e-9


def beam_loss(estimate: Tensor, bfm: Tensor, streams: int, orthonormal: bool) -> Tensor:
    """1 - SGCS for unit columns `bfm`, and a weak pull towards unit norm, which SGCS alone leaves free.

    With `orthonormal`, SGCS is that of the estimate after Gram-Schmidt.
    """
    columns, truths = _columns(estimate, streams), _columns(bfm, streams)
    if orthonormal and streams == 2:
        (re, im), (second_re, second_im) = columns
        power = (re * re + im * im).sum(0) + _TINY
        along_re, along_im = (part / power for part in _inner(*columns))
        columns[1] = second_re - re * along_re + im * along_im, second_im - re * along_im - im * along_re
    losses = []
    for (re, im), truth in zip(columns, truths, strict=True):
        power = (re * re + im * im).sum(0)
        inner_re, inner_im = _inner((re, im), truth)
        sgcs = (inner_re.square() + inner_im.square()) / (power + _TINY)
        losses.append(1 - sgcs.mean() + _NORM_WEIGHT * (power - 1).square().mean())
    return torch.stack(losses).mean()


def head_loss(logits: Tensor, zone: Tensor, normal: Tensor) -> Tensor:
    """Cross-entropy of the zone, where there is one, and of `normal`, whose log odds are log sum exp(logits).

    The first fixes only the logits' differences and the second their level, so a frame can have a zone and
    still be anomalous.
    """
    logits = logits.T.contiguous()  # sums over a short last axis are slow
    odds = logits.logsumexp(0)
    naming = (odds - logits.gather(0, zone.clamp(min=0)[None])[0]) * (zone != NO_ZONE)
    return (naming + softplus(torch.where(normal, -odds, odds))).mean()


def _columns(bfm: Tensor, streams: int) -> list[tuple[Tensor, Tensor]]:
    """Each stream's real and imaginary parts, as [antennas, frames x tones]."""
    lanes = bfm.flatten(0, 1).T.contiguous().unflatten(0, (-1, 2 * streams)).unbind(1)
    return list(zip(lanes[::2], lanes[1::2], strict=True))


def _inner(a: tuple[Tensor, Tensor], b: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    """a^H b."""
    return (a[0] * b[0] + a[1] * b[1]).sum(0), (a[0] * b[1] - a[1] * b[0]).sum(0)
