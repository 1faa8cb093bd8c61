"""How `compact` chooses its architecture from the training data, in closed form."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from fpnet.model.choices import NetworkChoices
from fpnet.model.compact import klt
from fpnet.model.compact.losses import beam_loss
from fpnet.model.compact.pool import is_any_room
from fpnet.model.fixed.quadrants import QUADRANT_BITS, derotate
from fpnet.model.fixed.trellis import BLOCK, WIDEST_FIELD
from fpnet.model.network import Examples, in_batches, sample, stride
from fpnet.model.spec import CompactArchitecture, Part, Spec

_SAMPLE_VALUES = 2**24
_SCORED_VALUES = 2**20
_QUADRANT_SHARE = 1 / 3  # of the feedback bits, at most
_QUADRANT_GAIN = 0.7  # the step must shrink the scatter to this fraction
_LARGEST_DENSE = 512  # values of a BFM; a larger one is first mapped from tones to taps
_MOST_TAP_VALUES = 2048
_SPARE_TAPS = 1.25
_LEVEL_SHARE = 0.2  # of the feedback bits, for the amplitudes
_MOST_LEVEL_PAIRS = 16
_DECODER_WIDTH = 64
# Around fields of 7 and 8 bits, 8-bit taps and weights would lose as much as the code does.
_FINE_ENCODER, _FINE_DECODER = Part(activation_bits=10), Part(weight_bits=12, activation_bits=10)
_HEAD = Part((96, 64))
_CODE_EXPONENT = -4


def design(spec: Spec, train: Examples, choices: NetworkChoices) -> Spec:
    """Alignment is taken if the KLT then loses less, and the quadrant step if the card causes such jumps."""
    bfm = sample(train.bfm, _SAMPLE_VALUES)
    entries = (spec.antennas - 1) * spec.streams
    affordable = QUADRANT_BITS * entries <= _QUADRANT_SHARE * spec.bits
    turned = entries if affordable and _has_jumps(train, entries) else 0
    if any_room := is_any_room(spec, train.bfm, turned):
        turned = 0  # such frames scatter over all phases, and not by jumps
    level_bits = _level_bits(spec)
    bits = spec.bits - QUADRANT_BITS * turned - sum(level_bits)
    drafts = [_draft(spec, bfm, bits, aligned, turned, any_room) for aligned in (False, True)]
    _, best = min(drafts, key=lambda draft: draft[0])
    best = replace(best, level_bits=level_bits)

    encoder, decoder = choices.encoder.over(best.encoder), choices.decoder.over(best.decoder)
    head = choices.head.over(best.head)
    best = replace(best, encoder=encoder, decoder=decoder, head=head, score_offset=_score_offset(best, head))
    return replace(spec, architecture=best)


def _draft(
    spec: Spec, bfm: Tensor, bits: int, aligned: bool, turned: int, any_room: bool
) -> tuple[float, CompactArchitecture]:
    """With these steps: the KLT's loss, and the architecture that holds it."""
    bfm = in_batches(lambda x: klt.steady(x, spec.streams, aligned, turned), bfm)
    weights = klt.lane_weights(spec, orthonormal=True)
    basis = _tap_basis(bfm, weights, bits)
    x = klt.to_taps(bfm, basis)
    transform = klt.fit(x, weights)
    linear = basis is not None or any_room  # a hidden layer would learn its training frames and little else
    companded = linear or not spec.zones
    trellis = linear or (companded and spec.tones > BLOCK + 1)  # a block of the trellis takes 32 cycles

    step = stride(bfm, _SCORED_VALUES)
    z = (x[::step].flatten(1) - transform.mean) @ transform.analysis
    errors = klt.trellis_errors(z) if trellis else klt.ERROR.expand(z.shape[1], -1)
    widths = klt.allocate(transform.variance, bits, errors).sort(descending=True).values
    lost = errors.gather(1, widths[:, None])[:, 0].to(z)
    heard = (1 - lost) * z + (lost * (1 - lost) * transform.variance).sqrt() * torch.randn_like(z)
    estimate = (heard @ transform.synthesis + transform.mean).unflatten(1, x.shape[1:])
    estimate = estimate if basis is None else basis @ estimate
    loss = beam_loss(estimate, bfm[::step], spec.streams, orthonormal=True).item()

    value_bits = tuple(widths[widths > 0].tolist())
    encoder, decoder = Part(), Part(() if linear else (max(_DECODER_WIDTH, 2 * len(value_bits)),))
    if linear and max(value_bits) > WIDEST_FIELD:
        encoder, decoder = _FINE_ENCODER, _FINE_DECODER
    return loss, CompactArchitecture(
        value_bits,
        _CODE_EXPONENT,
        encoder,
        decoder,
        _HEAD,
        turned,
        aligned,
        orthonormal=True,
        taps=0 if basis is None else basis.shape[1],
        companded=companded,
        trellis=trellis,
    )


def _tap_basis(bfm: Tensor, weights: Tensor, bits: int) -> Tensor | None:
    """[tones, taps], with a few more taps than would get bits. None where that saves too little."""
    _, tones, lanes = bfm.shape
    if tones * lanes <= _LARGEST_DENSE:
        return None
    basis = klt.tone_basis(bfm)
    taps = klt.to_taps(bfm, basis) * weights.to(bfm)
    taps = taps - taps.mean(0)
    variance = torch.linalg.eigvalsh(torch.einsum("fka,fkb->kab", taps, taps))
    with_bits = klt.allocate(variance.flatten(), bits, klt.TRELLIS_ERROR).view(tones, lanes).any(1)
    count = min(math.ceil(_SPARE_TAPS * with_bits.sum()) + 1, _MOST_TAP_VALUES // lanes)
    return basis[:, :count] if 2 * count <= tones else None


def _level_bits(spec: Spec) -> tuple[int, ...]:
    """Fields of three and of two bits. Only a head has a use for amplitudes."""
    if not (spec.receivers and spec.zones):
        return ()
    pairs = min(round(_LEVEL_SHARE * spec.bits / 5), spec.tones, _MOST_LEVEL_PAIRS)
    return (3,) * pairs + (2,) * pairs


def _has_jumps(train: Examples, entries: int) -> bool:
    """Whether the frames of a zone differ mostly by quadrants. Without zones, those of a recording."""
    step = stride(train.bfm, _SAMPLE_VALUES // 4)
    bfm, group = train.bfm[::step], (train.zone if train.zones > 1 else train.recording)[::step]

    def scatter(x: Tensor) -> float:
        groups = (x[group == number] for number in group.unique())
        return sum((frames - frames.mean(0)).square().sum().item() for frames in groups)

    return scatter(in_batches(lambda x: derotate(x, entries), bfm)) < _QUADRANT_GAIN * scatter(bfm)


def _score_offset(architecture: CompactArchitecture, head: Part) -> int:
    """A power of two above any logit: a sum of products, and a bias as wide as that sum."""
    products = head.widths[-1] if head.widths else len(architecture.code_bits)
    largest = products * 255 * 2 ** (head.weight_bits - 1)
    return max(architecture.score_offset, 2 << largest.bit_length())
