"""How ADBlock learns to reproduce normal frames, and no others.

Its input is a function of the code, its latent is as wide as the code, and its encoder is nearly linear. So
the squared error alone teaches it the identity, which reproduces an outsider as well as a normal frame. It
therefore also learns to miss decoys: channels made from the normal frames, and far from all of them.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss, softplus

from fpnet.model.metrics import FALSE_ALARMS
from fpnet.model.network import in_batches, sample
from fpnet.model.paper.network import Paper
from fpnet.model.training.augment import blended, drifted, foreign, spliced, to_bfm, to_columns, warped
from fpnet.model.training.muon import Muon
from fpnet.model.training.trainer import NOT_PUBLISHED, Phase, Trainer

LINEAR = Phase("ADBlock, without blocks", 2_000, 5e-3, 128, published=NOT_PUBLISHED)
WHOLE = Phase("ADBlock", 800, 2e-4, published=(200, 1e-4))
QUANTISED = Phase("Quantised: ADBlock", 300, 5e-5, published=(20, 2e-5))
DECOYS = Phase("ADBlock, against decoys", 2_000, 1e-2, 32, optimiser=partial(Muon, decay=0.02))
QUANTISED_DECOYS = Phase("Quantised: ADBlock, against decoys", 1_000, 4e-3, 32, optimiser=Muon)
ADAPTED = replace(QUANTISED_DECOYS, name="Adapting: ADBlock")

_CHANGES = (lambda v: drifted(v, 0.4, 0.3), lambda v: drifted(warped(v), 0.2, 0.4), spliced, blended, foreign)
_DECOY_VALUES = 2**23
_NORMAL_VALUES = 2**22
_MARGIN = 2  # the least squared distance of a decoy, over that of the farthest normal frames
_STEEPNESS = 2  # of the odds that a frame is a decoy, as a power of its error


def train(network: Paper, trainer: Trainer, decoys: bool) -> None:
    """Without `decoys`, as published."""
    _reproduce(network, trainer, LINEAR, [network.adblock])
    if decoys:
        _contrast(network, trainer, DECOYS, [network.adblock])
    else:
        _reproduce(network, trainer, WHOLE, [network.adblock])


def tune(network: Paper, trainer: Trainer, decoys: bool) -> None:
    if decoys:
        _contrast(network, trainer, QUANTISED_DECOYS, _tunable(network))
    else:
        _reproduce(network, trainer, QUANTISED, _tunable(network))


def adapt(network: Paper, trainer: Trainer) -> None:
    _contrast(network, trainer, ADAPTED, _tunable(network))


def _tunable(network: Paper) -> list[nn.Module]:
    return [network.adblock.encoder.dense, network.adblock.decoder]


def _reproduce(network: Paper, trainer: Trainer, phase: Phase, parts: Sequence[nn.Module]) -> None:
    """Algorithm 2: the squared error, on what the decoder makes of normal frames."""
    normal = _decoded(network, sample(trainer.train.bfm, _NORMAL_VALUES))

    def loss(batch: Tensor) -> Tensor:
        x = normal[batch % len(normal)]
        return mse_loss(network.port(network.adblock(x, skip_blocks=phase is LINEAR)), x)

    trainer.fit(phase, network, parts, loss)


def _contrast(network: Paper, trainer: Trainer, phase: Phase, parts: Sequence[nn.Module]) -> None:
    """Logistic regression on the score itself: low for normal frames, and high for decoys."""
    bfm = trainer.train.bfm
    normal = _decoded(network, sample(bfm, _NORMAL_VALUES))
    count = min(trainer.plan(phase)[0] * phase.batch, _DECOY_VALUES // bfm[0].numel())
    picks = torch.randint(len(bfm), (len(_CHANGES), 1 + count // len(_CHANGES)), device=bfm.device)
    columns = (to_columns(bfm[frames], network.spec.streams) for frames in picks)
    decoys = _decoded(
        network, torch.cat([to_bfm(make(v)) for make, v in zip(_CHANGES, columns, strict=True)])
    )

    # The gap between the two is as wide as unseen normal frames need, but leaves half of the decoys.
    unseen = _nearest(_decoded(network, sample(trainer.validation.bfm, _NORMAL_VALUES)), normal)
    distance = _nearest(decoys, normal)
    least = torch.minimum(_MARGIN * unseen.quantile(1 - FALSE_ALARMS), distance.median())
    decoys = decoys[distance >= least]
    noise = bfm[0].numel() * network.port.scale.square()
    boundary = least / _MARGIN + noise

    def loss(batch: Tensor) -> Tensor:
        drawn = torch.randint_like(batch, len(decoys))
        x = torch.cat([normal[batch % len(normal)], decoys[drawn]])
        error = (network.port(network.adblock(x)) - x).square().sum((1, 2))
        of_normal, of_decoys = (_STEEPNESS * ((error + noise / 12) / boundary).log()).chunk(2)
        return (softplus(of_normal) + softplus(-of_decoys)).mean()

    trainer.fit(phase, network, parts, loss)


def _decoded(network: Paper, bfm: Tensor) -> Tensor:
    return in_batches(lambda x: network.decode(network.encode(network.port(x))), bfm)


def _nearest(frames: Tensor, others: Tensor) -> Tensor:
    """The squared distance from each frame to the nearest of the others."""
    return in_batches(lambda x: torch.cdist(x.flatten(1), others.flatten(1)).amin(1).square(), frames)
