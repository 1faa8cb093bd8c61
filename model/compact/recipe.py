"""How the `compact` preset trains: the codec on SGCS, then the head on the finished codec's codewords.

The codec starts as the KLT, and keeps a phase's result only if it validates better than what came before.

Both learn from captured frames and from channels made from them. The codec must serve all of these. The head
must name the zone where there is one, and tell the normal ones from the others, which makes it the detector.
"""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import linear, pad

from fpnet.model.compact.amplitudes import round_levels, start_levels
from fpnet.model.compact.fields import Fields
from fpnet.model.compact.losses import NO_ZONE, beam_loss, head_loss
from fpnet.model.compact.network import Compact
from fpnet.model.compact.pool import ANY_ROOM_MIX, CLOSE_MIX, CODEC_MIX, HEAD_MIX, Kind, is_any_room, pool
from fpnet.model.compact.start import fit_encoder_to_decoder, start_from_klt
from fpnet.model.network import sample
from fpnet.model.training.muon import Muon
from fpnet.model.training.rounding import round_weights
from fpnet.model.training.trainer import Phase, Trainer, codec_sgcs

LINEAR_CODEC = Phase("Linear codec", 2000, 3e-4, 256)
# Without decay a few weights grow large, and coarsen the 8-bit grid.
CODEC = Phase("Codec", 5000, 2e-2, 256, optimiser=partial(Muon, decay=0.03))
CLOSE_CODEC = Phase("Codec, close to the captures", 2000, 5e-3, 256, optimiser=partial(Muon, decay=0.03))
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
_LEVEL_GAIN = 3  # brings the narrow fields of the amplitudes near the others, while the head learns
_REUSE = 8  # a pool is no larger than gives each frame this many turns


class _Best:
    """The weights with which a codec has validated best so far."""

    def __init__(self, network: Compact, trainer: Trainer) -> None:
        self.network, self.frames = network, sample(trainer.validation.bfm, _SAMPLE_VALUES)
        self.loss = math.inf
        self.offer()

    def offer(self) -> float:
        """The loss of the present weights, which are kept if it is the lowest."""
        loss = 1 - codec_sgcs(self.network, self.frames)
        if loss < self.loss:
            self.loss, self.weights = loss, deepcopy(self.network.state_dict())
        return loss

    def restore(self) -> None:
        self.network.load_state_dict(self.weights)


def train(network: Compact, trainer: Trainer) -> None:
    any_room = is_any_room(network.spec, trainer.train.bfm, network.turned)
    start_from_klt(network, trainer.train.bfm, any_room)
    best = _Best(network, trainer)
    linear_decoder = not network.architecture.decoder.widths
    _fit_codec(network, trainer, LINEAR_CODEC if linear_decoder else CODEC, CODEC_MIX)
    best.offer()
    if not any_room:
        phase = replace(LINEAR_CODEC, name=CLOSE_CODEC.name) if linear_decoder else CLOSE_CODEC
        _fit_codec(network, trainer, phase, CLOSE_MIX)  # where the made-up channels cost more than they gave
        best.offer()
    best.restore()
    if network.architecture.level_bits:
        _fit_head_and_levels(network, trainer)
    else:
        _fit_head(network, trainer, HEAD)


def tune(network: Compact, trainer: Trainer) -> None:
    """Carefully rounded, a codec of 8-bit numbers loses next to nothing. A narrower one trains on."""
    frames = sample(trainer.train.bfm, _SAMPLE_VALUES)
    decoder = network.architecture.decoder

    def codec(bfm: Tensor) -> Tensor:
        return network.decode(network.encode(network.port(bfm)))

    exact = deepcopy(network.decoder.last.op)
    for layer in network.decoder.layers:
        round_weights(layer, codec, frames)
    if not decoder.widths:
        fit_encoder_to_decoder(network, exact)
    round_weights(network.encoder, codec, frames)
    if min(decoder.weight_bits, decoder.activation_bits) < network.port.bits:
        _refit_codec(network, trainer, QUANTISED_DECODER, CODEC_MIX, freeze_encoder=True)
    if network.architecture.level_bits:
        round_levels(network)
    _fit_head(network, trainer, QUANTISED_HEAD)


def adapt(network: Compact, trainer: Trainer, freeze_encoder: bool) -> None:
    """Fit a quantised network to new captures."""
    _refit_codec(network, trainer, ADAPTED_CODEC, CLOSE_MIX, freeze_encoder)
    _fit_head(network, trainer, ADAPTED_HEAD)


def _refit_codec(
    network: Compact, trainer: Trainer, phase: Phase, mix: Sequence[Kind], freeze_encoder: bool
) -> None:
    best = _Best(network, trainer)
    _fit_codec(network, trainer, phase, mix, freeze_encoder)
    best.offer()
    best.restore()


def _fit_codec(
    network: Compact, trainer: Trainer, phase: Phase, mix: Sequence[Kind], freeze_encoder: bool = False
) -> None:
    spec, step = network.spec, network.port.scale
    share = min(1, math.sqrt(_FULL_SCHEDULE_VALUES / trainer.train.bfm[0].numel()))
    phase = replace(phase, steps=math.ceil(share * phase.steps))
    mix = ANY_ROOM_MIX if is_any_room(spec, trainer.train.bfm, network.turned) else mix
    size = _pool_size(trainer, phase, _CODEC_POOL_VALUES)
    bfms = replace(trainer.train, csi=None)
    frames, *_ = pool(network, bfms, mix, size, lambda x, _: (x / step).round().clamp(max=127).char())
    stride = max(1, spec.tones // _SCORED_TONES)
    heard = _straight_through(network.bfm_fields, network.bfm_fields.heard)

    def loss(batch: Tensor) -> Tensor:
        bfm = _draw(len(batch), frames)[0] * step
        estimate = network.reconstruct(heard(network.analyse(bfm)))
        tones = slice(int(batch[0]) % stride, None, stride)
        return beam_loss(estimate[:, tones], bfm[:, tones], spec.streams, network.architecture.orthonormal)

    parts = [network.decoder] if freeze_encoder else [network.encoder, network.decoder]
    trainer.fit(phase, network, parts, loss)


def _fit_head(network: Compact, trainer: Trainer, phase: Phase) -> None:
    if not network.spec.zones:
        return

    def fields(bfm: Tensor, csi: Tensor | None) -> Tensor:
        values = network.bfm_fields.of(network.analyse(bfm))
        return values if csi is None else torch.cat([values, network.encode_levels(csi)], dim=1)

    inputs, *labels = _head_pool(network, trainer, phase, fields)

    def loss(batch: Tensor) -> Tensor:
        codewords, zone, normal = _draw(len(batch), inputs, *labels)
        return head_loss(network.head(codewords)[:, : trainer.train.zones], zone, normal)

    trainer.fit(phase, network, [network.head], loss)


def _fit_head_and_levels(network: Compact, trainer: Trainer) -> None:
    """The head chooses what the code says of the amplitudes."""
    layer, values = network.encoder_levels.op, network.values
    components = start_levels(network, trainer.train.inputs)
    to_fields = _straight_through(network.level_fields, network.level_fields.of)

    def features(bfm: Tensor, csi: Tensor | None) -> Tensor:
        assert csi is not None
        fields = network.bfm_fields.of(network.analyse(bfm))
        return torch.cat([fields, components.of(network.amplitudes(csi))], dim=1)

    inputs, *labels = _head_pool(network, trainer, HEAD, features)

    def loss(batch: Tensor) -> Tensor:
        x, zone, normal = _draw(len(batch), inputs, *labels)
        levels = to_fields(linear(x[:, values:], layer.weight @ components.axes, layer.bias))
        return head_loss(network.head(torch.cat([x[:, :values], _LEVEL_GAIN * levels], dim=1)), zone, normal)

    trainer.fit(HEAD, network, [network.head, layer], loss)
    with torch.no_grad():
        assert layer.bias is not None
        layer.bias.sub_(layer.weight @ components.mean)
        network.head.layers[0].op.weight[:, values:] *= _LEVEL_GAIN


def _head_pool(
    network: Compact, trainer: Trainer, phase: Phase, features: Callable[[Tensor, Tensor | None], Tensor]
) -> tuple[Tensor, Tensor, Tensor]:
    """As `pool`, with some frames added whose BFM fields are random."""
    size = _pool_size(trainer, phase, _HEAD_POOL_VALUES)
    inputs, zone, normal = pool(network, trainer.train, HEAD_MIX, size, features)
    (noise,) = _draw(int(_RANDOM_CODEWORDS * size), inputs)
    half = 2 ** torch.tensor(network.architecture.value_bits).to(inputs) / 2
    noise[:, : len(half)].uniform_(-1, 1).mul_(half).floor_().mul_(network.code.scale)
    added = (0, len(noise))
    return torch.cat([inputs, noise]), pad(zone, added, value=NO_ZONE), pad(normal, added, value=False)


def _straight_through(fields: Fields, quantise: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    """`quantise`, with a gradient of one wherever a field does not saturate."""
    lowest, highest = fields.limits()
    margin = (highest - lowest) / (2 ** torch.tensor(fields.bits).to(lowest) - 1) / 2

    def passed(sums: Tensor) -> Tensor:
        unclipped = sums.clamp(lowest - margin, highest + margin)
        return unclipped + (quantise(sums.detach()) - unclipped).detach()

    return passed


def _pool_size(trainer: Trainer, phase: Phase, values: int) -> int:
    steps, _ = trainer.plan(phase)
    return min(values // min(trainer.train.inputs[0].numel(), _COUNTED_VALUES), steps * phase.batch // _REUSE)


def _draw(count: int, *columns: Tensor) -> list[Tensor]:
    """The same random rows of each column of a pool."""
    rows = torch.randint(len(columns[0]), (count,), device=columns[0].device)
    return [column.index_select(0, rows) for column in columns]
