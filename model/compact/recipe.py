"""How the `compact` preset trains: the codec on SGCS, then the head on the finished codec's codewords.

Both learn from captured frames and from channels made from them. The codec must serve all of these. The head
must name the zone where there is one, and tell the normal ones from the others, which makes it the detector.
"""

import math
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import pad, softplus

from fpnet.model.compact.code import SAMPLE_FRAMES, start_from_klt
from fpnet.model.compact.network import Compact
from fpnet.model.compact.pool import CODEC_MIX, HEAD_MIX, NO_ZONE, pool
from fpnet.model.training.muon import Muon
from fpnet.model.training.trainer import Phase, Trainer

# Without decay a few weights grow large, and coarsen the 8-bit grid.
CODEC = Phase("Codec", 9000, 2e-2, 256, optimiser=partial(Muon, decay=0.03))
HEAD = Phase("Head and detector", 14_000, 3e-2, 1024, optimiser=partial(Muon, decay=0.02))
QUANTISED_DECODER = Phase("Quantised: decoder", 800, 5e-4, 256, optimiser=Muon)
QUANTISED_HEAD = Phase("Quantised: head and detector", 600, 5e-4, 1024, optimiser=Muon)
ADAPTED_CODEC = Phase("Adapting: codec", 1000, 2e-3, 256, optimiser=Muon)
ADAPTED_HEAD = Phase("Adapting: head and detector", 1500, 1e-2, 512, optimiser=Muon)

_NORM_WEIGHT = 0.003
_RANDOM_CODEWORDS = 0.02  # of the head's pool
_CODEC_POOL_VALUES = 2**25  # BFM values; it is held in memory
_HEAD_POOL_VALUES = 3 * 2**26  # only its codewords are
_COUNTED_VALUES = 2**12  # of one frame, at most: the largest BFMs would otherwise leave too few frames
_FULL_SCHEDULE_VALUES = 512  # a codec for larger BFMs takes fewer of its slower steps
_REUSE = 4  # a pool is no larger than gives each frame this many turns


def train(network: Compact, trainer: Trainer) -> None:
    start_from_klt(network, pool(network, trainer.train, CODEC_MIX, SAMPLE_FRAMES)[0])
    _fit_codec(network, trainer, CODEC, freeze_encoder=False)
    _fit_head(network, trainer, HEAD)


def tune(network: Compact, trainer: Trainer) -> None:
    """Rounding costs the encoder next to nothing, so it stays as it is."""
    _fit_codec(network, trainer, QUANTISED_DECODER, freeze_encoder=True)
    _fit_head(network, trainer, QUANTISED_HEAD)


def adapt(network: Compact, trainer: Trainer, freeze_encoder: bool) -> None:
    """Fit a quantised network to new captures."""
    _fit_codec(network, trainer, ADAPTED_CODEC, freeze_encoder)
    _fit_head(network, trainer, ADAPTED_HEAD)


def beam_loss(estimate: Tensor, bfm: Tensor, streams: int) -> Tensor:
    """1 - SGCS for unit columns `bfm`, and a weak pull towards unit norm, which SGCS alone leaves free."""
    (a, b), (c, d) = (
        x.reshape(-1, x.shape[2]).T.contiguous().view(x.shape[2] // (2 * streams), streams, 2, -1).unbind(2)
        for x in (estimate, bfm)
    )
    power = (a * a + b * b).sum(0)
    inner = (a * c + b * d).sum(0).square() + (a * d - b * c).sum(0).square()
    return 1 - (inner / (power + 1e-9)).mean() + _NORM_WEIGHT * (power - 1).square().mean()


def head_loss(logits: Tensor, zone: Tensor, normal: Tensor) -> Tensor:
    """Cross-entropy of the zone, where there is one, and of `normal`, whose log odds are log sum exp(logits).

    The first fixes only the logits' differences and the second their level, so a frame can have a zone and
    still be anomalous.
    """
    logits = logits.T.contiguous()  # sums over a short last axis are slow
    odds = logits.logsumexp(0)
    naming = (odds - logits.gather(0, zone.clamp(min=0)[None])[0]) * (zone != NO_ZONE)
    return (naming + softplus(torch.where(normal, -odds, odds))).mean()


def _fit_codec(network: Compact, trainer: Trainer, phase: Phase, freeze_encoder: bool) -> None:
    share = min(1, math.sqrt(_FULL_SCHEDULE_VALUES / trainer.train.bfm[0].numel()))
    phase = replace(phase, steps=math.ceil(share * phase.steps))
    frames, *_ = pool(network, trainer.train, CODEC_MIX, _pool_size(trainer, phase, _CODEC_POOL_VALUES))

    def loss(batch: Tensor) -> Tensor:
        (bfm,) = _draw(len(batch), frames)
        return beam_loss(network.expand(network.compress(bfm)), bfm, network.spec.streams)

    parts = [network.decoder] if freeze_encoder else [network.encoder, network.decoder]
    trainer.fit(phase, network, parts, loss)


def _fit_head(network: Compact, trainer: Trainer, phase: Phase) -> None:
    if not network.spec.zones:
        return
    size = _pool_size(trainer, phase, _HEAD_POOL_VALUES)
    values, zone, normal = pool(network, trainer.train, HEAD_MIX, size, network.compress)
    noise = network.code(values.new_empty(int(_RANDOM_CODEWORDS * size), network.values).uniform_(-2, 2))
    values = torch.cat([values, noise])
    zone, normal = pad(zone, (0, len(noise)), value=NO_ZONE), pad(normal, (0, len(noise)), value=False)

    def loss(batch: Tensor) -> Tensor:
        codewords, *labels = _draw(len(batch), values, zone, normal)
        return head_loss(network.head(codewords)[:, : trainer.train.zones], *labels)

    trainer.fit(phase, network, [network.head], loss)


def _pool_size(trainer: Trainer, phase: Phase, values: int) -> int:
    steps, _ = trainer.plan(phase)
    return min(values // min(trainer.train.bfm[0].numel(), _COUNTED_VALUES), steps * phase.batch // _REUSE)


def _draw(count: int, *columns: Tensor) -> list[Tensor]:
    """The same random rows of each column of a pool."""
    rows = torch.randint(len(columns[0]), (count,), device=columns[0].device)
    return [column.index_select(0, rows) for column in columns]
