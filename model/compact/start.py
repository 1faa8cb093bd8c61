"""Weights with which an untrained `compact` codec is the KLT of its training frames."""

from itertools import groupby

import torch
from torch import Tensor, nn

from fpnet.model.compact import klt
from fpnet.model.compact.fields import Fields
from fpnet.model.compact.network import Compact
from fpnet.model.layers import Dense
from fpnet.model.network import in_batches, sample
from fpnet.model.spec import CompactArchitecture
from fpnet.model.training.augment import reflections, to_bfm, to_columns

_BASIS_VALUES = 2**23
_FITTED_VALUES = 2**26
_GAIN_FRAMES = 4096
_GAINS = 2 ** torch.linspace(-1.5, 0.75, 19)
_HEADROOM = 3.5  # standard deviations between a hidden unit's mean and its ReLU's corner


@torch.no_grad()
def start_from_klt(network: Compact, bfm: Tensor, any_room: bool = False) -> None:
    """With `any_room`, each frame counts with its reflections."""
    architecture, spec = network.architecture, network.spec

    def steady(frames: Tensor) -> Tensor:
        return klt.steady(frames, spec.streams, architecture.aligned, architecture.turned)

    def taps(frames: Tensor) -> Tensor:
        if any_room:
            frames = to_bfm(torch.cat(reflections(to_columns(frames, spec.streams)), dim=2))
        return network.to_taps(steady(frames))

    if architecture.taps:
        basis = klt.tone_basis(in_batches(steady, sample(bfm, _BASIS_VALUES)))
        _set_tone_maps(network, basis[:, : architecture.taps])
    x = in_batches(taps, sample(bfm, _FITTED_VALUES))
    transform = klt.fit(x, klt.lane_weights(spec, architecture.orthonormal))
    mixing = _mixing(architecture, x)
    analysis = transform.analysis[:, : network.values] @ mixing
    synthesis = mixing.T @ transform.synthesis[: network.values]
    mean = transform.mean
    if architecture.taps:  # the two tone maps were rounded apart, so the decoder makes up the difference
        undo = torch.linalg.pinv(network.encoder_tones.op.weight @ network.decoder_tones.op.weight)
        synthesis, mean = ((undo @ y.unflatten(-1, x.shape[1:])).flatten(-2) for y in (synthesis, mean))
    z = (sample(x, _GAIN_FRAMES * x[0].numel()).flatten(1) - transform.mean) @ analysis

    half_step = network.code.scale / 2  # two's complement has one more number below zero than above
    gain, back = best_gains(network.bfm_fields, z)
    set_weights(network.encoder, (analysis * gain).T, -transform.mean @ analysis * gain - half_step)
    _set_decoder(network, back, half_step, z.std(0), synthesis, mean)


@torch.no_grad()
def fit_encoder_to_decoder(network: Compact, before: nn.Module) -> None:
    """Make the encoder's values mean to a linear decoder, as nearly as they can, what they did `before`.

    The decoder's weights have been rounded since. Most of that error lies along its own columns.
    """
    encoder, now = network.encoder.op, network.decoder.last.op
    wanted, have = (torch.column_stack(list(op.parameters())).double() for op in (before, now))
    columns = have[:, :-1]
    gram = columns.T @ columns
    rounding_noise = network.decoder.last.weights.scale.square() * len(columns) / 12
    gram.diagonal().add_(rounding_noise)
    change = torch.linalg.solve(gram, columns.T @ (wanted - have)).to(encoder.weight)
    assert encoder.bias is not None
    encoder.bias.add_(change[:, :-1] @ encoder.bias + change[:, -1])
    encoder.weight.add_(change[:, :-1] @ encoder.weight)


def _set_tone_maps(network: Compact, basis: Tensor) -> None:
    """The taps are mixed, so that all have a like spread and one 8-bit grid serves them.

    Their sum stays the sum over tones, from which the quadrants come.
    """
    tones, taps = basis.shape
    mixing = torch.linalg.qr(torch.cat([basis.new_ones(taps, 1), _rotation(taps, basis)[:, 1:]], 1)).Q
    basis = basis * (basis[0, 0] * mixing[0, 0]).sign() @ mixing.T
    forward = _on_grid(basis.T, network.encoder_tones)
    set_weights(network.encoder_tones, forward, basis.new_zeros(taps))
    set_weights(network.decoder_tones, _on_grid(basis, network.decoder_tones), basis.new_zeros(tones))


def _on_grid(weights: Tensor, layer: Dense) -> Tensor:
    """Scaled by less than two so as to fill the layer's format, and rounded to it."""
    step = weights.abs().max() / layer.weights.highest
    return (weights / step).round() * step.log2().round().exp2()


def _mixing(architecture: CompactArchitecture, like: Tensor) -> Tensor:
    """Components of one width are mixed, which shortens their tails towards those of a bell curve."""
    return torch.block_diag(*(_rotation(len(list(run)), like) for _, run in groupby(architecture.value_bits)))


def best_gains(fields: Fields, z: Tensor) -> tuple[Tensor, Tensor]:
    """For each component: the gain into its field that loses least, and the best gain out of it."""
    half_step = fields.grid.scale / 2
    top = fields.limits()[1] + half_step
    gains = _GAINS.to(z)[:, None] * top / fields.reach() / z.std(0).clamp(min=1e-3)
    backs, explained = [], []
    for gain in gains:
        heard = in_batches(fields.heard, z * gain - half_step) + half_step
        backs.append((heard * z).sum(0) / heard.square().sum(0))
        explained.append((heard * z).sum(0) * backs[-1])
    best = torch.stack(explained).argmax(0, keepdim=True)
    return gains.gather(0, best)[0], torch.stack(backs).gather(0, best)[0]


def _set_decoder(
    network: Compact, back: Tensor, half_step: Tensor, spread: Tensor, synthesis: Tensor, mean: Tensor
) -> None:
    """The strongest components pass each hidden layer mixed, and raised clear of the ReLU's corner.

    The units that are left over start at random and all but unheard.
    """
    *hidden, last = network.decoder.layers
    passed = min([network.values, *network.architecture.decoder.widths])
    weight, bias = back.diag()[:passed], (back * half_step)[:passed]  # from a layer's input to the components
    for layer in hidden:
        units = len(layer.op.weight)
        mixing = _rotation(passed, back) / spread[:passed].square().mean().sqrt().clamp(min=1e-3)
        spare = back.new_empty(units - passed, passed).normal_(0, passed**-0.5) @ mixing
        rise = torch.cat([_HEADROOM * (mixing * spread[:passed]).norm(dim=1), back.new_zeros(len(spare))])
        rows = torch.cat([mixing, spare])
        set_weights(layer, rows @ weight, rows @ bias + rise)
        weight = nn.functional.pad(mixing.inverse(), (0, len(spare)))
        bias = -weight @ rise
    set_weights(last, synthesis[:passed].T @ weight, synthesis[:passed].T @ bias + mean)


def _rotation(size: int, like: Tensor) -> Tensor:
    return nn.init.orthogonal_(like.new_empty(size, size))


def set_weights(layer: Dense, weight: Tensor, bias: Tensor) -> None:
    assert layer.op.bias is not None
    layer.op.weight.copy_(weight)
    layer.op.bias.copy_(bias)
