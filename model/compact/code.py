"""What `compact` reads from the training data before any step: the code's layout and the first encoder."""

from dataclasses import replace

import torch
from torch import Tensor

from fpnet.model.choices import NetworkChoices
from fpnet.model.compact.network import Compact, code_values
from fpnet.model.fixed.quadrants import QUADRANT_BITS, upright
from fpnet.model.network import Examples
from fpnet.model.spec import Spec, format_1_compact

SAMPLE_FRAMES = 4096
_VALUE_BITS = range(4, 9)
_QUADRANT_SHARE = 1 / 3  # of the feedback bits, at most
_QUADRANT_GAIN = 0.7  # the step must shrink the scatter within zones to this fraction
_CODE_SPREAD = 0.75  # standard deviation of a code value, whose range is -2 to 2


def design(spec: Spec, train: Examples, choices: NetworkChoices) -> Spec:
    chosen = options(spec, train)
    usual = format_1_compact(spec.bits, **chosen)
    encoder, decoder, head = (
        getattr(choices, x).over(getattr(usual, x)) for x in ("encoder", "decoder", "head")
    )
    return replace(
        spec, options=chosen, architecture=replace(usual, encoder=encoder, decoder=decoder, head=head)
    )


def options(spec: Spec, train: Examples) -> dict[str, int]:
    """The quadrant step, if a zone's frames differ by quadrants; and the value width that loses least."""
    every = -(-len(train) // SAMPLE_FRAMES)
    bfm, zone = train.bfm[::every], train.zone[::every]
    entries = (spec.antennas - 1) * spec.streams
    affordable = QUADRANT_BITS * entries <= _QUADRANT_SHARE * spec.bits
    pays = _scatter(upright(bfm, entries), zone) < _QUADRANT_GAIN * _scatter(bfm, zone)
    turned = entries if affordable and pays else 0
    x = upright(bfm, turned).flatten(1)
    variance, _ = _principal_axes(x, code_values(spec.bits, _VALUE_BITS[0], turned))

    def distortion(bits: int) -> float:
        """Of the best linear code of n equal fields, less a constant: (sum sqrt(l))^2 / (n snr) - sum l."""
        kept = variance[: code_values(spec.bits, bits, turned)]
        snr = 0.75 * 3.3**bits  # fits the best uniform quantiser of a Gaussian
        return (kept.sqrt().sum().square() / (len(kept) * snr) - kept.sum()).item()

    return {"turned": turned, "value_bits": min(_VALUE_BITS, key=distortion)}


@torch.no_grad()
def start_from_klt(network: Compact, bfm: Tensor) -> None:
    """The encoder starts as the KLT of upright frames `bfm`, mixed so that all values have a like spread."""
    x = bfm.flatten(1)
    variance, axes = _principal_axes(x, network.values)
    mixing = torch.nn.init.orthogonal_(x.new_empty(network.values, len(axes)))
    encoder, last = network.encoder.op, network.decoder.last.op
    assert encoder.bias is not None and last.bias is not None
    encoder.weight.copy_(mixing @ axes * _CODE_SPREAD * (variance.sum() / network.values).rsqrt())
    encoder.bias.copy_(-encoder.weight @ x.mean(0))
    last.bias.copy_(x.mean(0))


def _principal_axes(x: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The variances [count], largest first, and axes [count, size] of x[frames, size], or all it has."""
    _, singular, axes = torch.pca_lowrank(x, q=min(2 * count, *x.shape))
    return singular[:count].square() / len(x), axes.T[:count]


def _scatter(bfm: Tensor, zone: Tensor) -> float:
    """The summed squared distance of frames from their zone's mean."""
    groups = (bfm[zone == number] for number in zone.unique())
    return sum((group - group.mean(0)).square().sum().item() for group in groups)
