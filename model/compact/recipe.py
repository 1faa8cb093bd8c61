"""How the `compact` preset trains: the codec on SGCS, then the head on the finished codec's codewords.

The codec starts as the KLT, and keeps a phase's result only if it validates better than what came before.

Both learn from captured frames and from channels made from them. The codec must serve all of these. The head
must name the zone where there is one, and tell the normal ones from the others, which makes it the detector.
"""

import math
from copy import deepcopy
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import pad

from fpnet.model.compact.amplitudes import round_levels, start_levels
from fpnet.model.compact.klt import sample
from fpnet.model.compact.losses import NO_ZONE, beam_loss, head_loss
from fpnet.model.compact.network import Compact
from fpnet.model.compact.pool import ANY_ROOM_MIX, CODEC_MIX, HEAD_MIX, is_any_room, pool
from fpnet.model.compact.start import start_from_klt
from fpnet.model.training.muon import Muon
from fpnet.model.training.rounding import round_weights
from fpnet.model.training.trainer import Phase, Trainer, codec_sgcs

LINEAR_CODEC = Phase("Linear codec", 2000, 3e-4, 256)
# Without decay a few weights grow large, and coarsen the 8-bit grid.
CODEC = Phase("Codec", 6000, 2e-2, 256, optimiser=partial(Muon, decay=0.03))
HEAD = Phase("Head and detector", 14_000, 3e-2, 1024, optimiser=partial(Muon, decay=0.02))
QUANTISED_DECODER = Phase("Quantised: decoder", 800, 5e-4, 256, optimiser=Muon)
QUANTISED_HEAD = Phase("Quantised: head and detector", 600, 5e-4, 1024, optimiser=Muon)
ADAPTED_CODEC = Phase("Adapting: codec", 1000, 2e-3, 256, optimiser=Muon)
ADAPTED_HEAD = Phase("Adapting: head and detector", 1500, 1e-2, 512, optimiser=Muon)

_RANDOM_CODEWORDS = 0.02  # of the head's pool
_CODEC_POOL_VALUES = 2**28  # BFM values; it is held in memory, a byte each
_HEAD_POOL_VALUES = 3 * 2**26  # only its codewords are
_SAMPLE_VALUES = 2**22  # of the frames that validate a phase, or guide the rounding of weights
_COUNTED_VALUES = 2**12  # of one frame, at most: the largest BFMs would otherwise leave too few frames
_FULL_SCHEDULE_VALUES = 512  # a codec for larger BFMs takes fewer of its slower steps
_SCORED_TONES = 32  # of a frame in one step: neighbours are alike
_REUSE = 4  # a pool is no larger than gives each frame this many turns


def train(network: Compact, trainer: Trainer) -> None:
    start_from_klt(network, trainer.train.bfm, is_any_room(network, trainer.train))
    _fit_codec(network, trainer, CODEC if network.architecture.decoder.widths else LINEAR_CODEC, False)
    if network.architecture.level_bits:
        start_levels(network, trainer.train.inputs)
    _fit_head(network, trainer, HEAD)


def tune(network: Compact, trainer: Trainer) -> None:
    """Carefully rounded, a codec of 8-bit numbers loses next to nothing. A narrower one trains on."""
    frames = sample(trainer.train.bfm, _SAMPLE_VALUES)
    for layer in network.encoder, *network.decoder.layers:
        round_weights(layer, lambda bfm: network.decode(network.encode(network.port(bfm))), frames)
    decoder = network.architecture.decoder
    if min(decoder.weight_bits, decoder.activation_bits) < network.port.bits:
        _fit_codec(network, trainer, QUANTISED_DECODER, freeze_encoder=True)
    if network.architecture.level_bits:
        round_levels(network)
    _fit_head(network, trainer, QUANTISED_HEAD)


def adapt(network: Compact, trainer: Trainer, freeze_encoder: bool) -> None:
    """Fit a quantised network to new captures."""
    _fit_codec(network, trainer, ADAPTED_CODEC, freeze_encoder)
    _fit_head(network, trainer, ADAPTED_HEAD)


def _fit_codec(network: Compact, trainer: Trainer, phase: Phase, freeze_encoder: bool) -> None:
    spec, step, bits = network.spec, network.port.scale, network.architecture.value_bits
    share = min(1, math.sqrt(_FULL_SCHEDULE_VALUES / trainer.train.bfm[0].numel()))
    phase = replace(phase, steps=math.ceil(share * phase.steps))
    mix = ANY_ROOM_MIX if is_any_room(network, trainer.train) else CODEC_MIX
    size = _pool_size(trainer, phase, _CODEC_POOL_VALUES)
    bfms = replace(trainer.train, csi=None)
    frames, *_ = pool(network, bfms, mix, size, lambda x, _: (x / step).round().clamp(max=127).char())
    stride = max(1, spec.tones // _SCORED_TONES)
    lowest, highest = network.limits(bits)
    margin = (highest - lowest) / (2 ** torch.tensor(bits).to(lowest) - 1) / 2

    def loss(batch: Tensor) -> Tensor:
        bfm = _draw(len(batch), frames)[0] * step
        sums = network.analyse(bfm)
        heard = network.heard(sums.detach(), bits)
        unclipped = sums.clamp(lowest - margin, highest + margin)  # where the gradient passes the quantiser
        estimate = network.reconstruct(unclipped + (heard - unclipped).detach())
        tones = slice(int(batch[0]) % stride, None, stride)
        return beam_loss(estimate[:, tones], bfm[:, tones], spec.streams, network.architecture.orthonormal)

    validation = sample(trainer.validation.bfm, _SAMPLE_VALUES)
    earlier, quality = deepcopy(network.state_dict()), codec_sgcs(network, validation)
    parts = [network.decoder] if freeze_encoder else [network.encoder, network.decoder]
    trainer.fit(phase, network, parts, loss)
    if codec_sgcs(network, validation) < quality:
        network.load_state_dict(earlier)


def _fit_head(network: Compact, trainer: Trainer, phase: Phase) -> None:
    if not network.spec.zones:
        return

    def fields(bfm: Tensor, csi: Tensor | None) -> Tensor:
        values = network.to_fields(network.analyse(bfm), network.architecture.value_bits)
        return values if csi is None else torch.cat([values, network.level_fields(csi)], dim=1)

    size = _pool_size(trainer, phase, _HEAD_POOL_VALUES)
    values, zone, normal = pool(network, trainer.train, HEAD_MIX, size, fields)
    half = 2.0 ** torch.tensor(network.code_bits[: network.sensed]).to(values) / 2
    noise = (values.new_empty(int(_RANDOM_CODEWORDS * size), network.sensed).uniform_(-1, 1) * half).floor()
    values = torch.cat([values, noise * network.code.scale])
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
