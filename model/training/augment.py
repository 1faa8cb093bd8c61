"""Channels made from captured ones: as they might be on another day, and as they might be somewhere else.

All take and give complex [antennas, columns, frames, tones], since sums over a short last axis are slow.
A column is a stream of a BFM, or the channel to one of the station's antennas; its norm is about one.
"""

import math

import torch
from torch import Tensor

from fpnet.model.lanes import CSI_PEAK

_ECHOES = 7
_LONGEST_ECHO = 1.5  # turns of phase across the band
_BLEND = (0.3, 0.7)
# Standard deviations of a warp.
_SLIDE = 0.14  # of the band
_GAIN = 0.15  # nepers
_SLOPE = 0.3  # radians at the band's edges
_TINY = 1e-12


def to_columns(bfm: Tensor, streams: int) -> Tensor:
    """From [frames, tones, lanes]."""
    return torch.view_as_complex(bfm.unflatten(2, (-1, streams, 2))).permute(2, 3, 0, 1).contiguous()


def to_bfm(v: Tensor) -> Tensor:
    """Back to [frames, tones, lanes], by way of Gram-Schmidt and 802.11's phase convention."""
    done: list[Tensor] = []
    for column in v.unbind(1):
        for earlier in done:
            column = column - earlier * (earlier.conj() * column).sum(0)
        power = (column.real.square() + column.imag.square()).sum(0)
        done.append(column * (_phasor(-column[-1].angle()) * (power + _TINY).rsqrt()))
    return torch.view_as_real(torch.stack(done, dim=1).permute(2, 3, 0, 1).contiguous()).flatten(2)


def csi_to_columns(csi: Tensor, receivers: int) -> Tensor:
    """From [frames, tones, (receiver, antenna, real or imaginary)]. The BFM stays what it was.

    A receiver's phase is arbitrary on every tone, so it is made smooth along the band, and on the whole real
    at the last antenna. Only then can frames be interpolated.
    """
    h = torch.view_as_complex(csi.float().unflatten(2, (receivers, -1, 2)))
    v = h.permute(3, 2, 0, 1).contiguous().conj_physical()
    steps = (v[..., :-1] * v[..., 1:].conj()).sum(0).angle()
    v = v * _phasor(torch.nn.functional.pad(steps.cumsum(2), (1, 0)))
    power = (v.real.square() + v.imag.square()).sum(0).mean((0, 2), keepdim=True)
    return v * (_phasor(-v[-1].sum(2, keepdim=True).angle()) * (power + _TINY).rsqrt())


def to_csi(v: Tensor) -> Tensor:
    """Back to the port's whole numbers."""
    lanes = torch.view_as_real(v.conj_physical().resolve_conj().permute(2, 3, 1, 0).contiguous()).flatten(2)
    return (lanes * (CSI_PEAK / (lanes.abs().amax((1, 2), keepdim=True) + _TINY))).round()


def drifted(v: Tensor, echo: float, phase: float) -> Tensor:
    """Add weak echoes, of a strength from 0 to `echo`, and turn each antenna by about `phase` radians."""
    antennas, columns, frames, tones = v.shape
    delay = torch.linspace(-1, 1, _ECHOES, device=v.device)[:, None]
    profile = torch.nn.functional.normalize(torch.exp(-delay.square()), dim=0)
    band = torch.arange(tones, device=v.device) / tones
    echoes = profile * _phasor(2 * math.pi * _LONGEST_ECHO * delay * band)
    strength = echo * math.sqrt(3 / antennas) * v.real.new_empty(frames, 1).uniform_()
    gains = strength * v.new_empty(antennas, columns, frames, _ECHOES).normal_()
    return (v + gains @ echoes) * _phasor(v.real.new_empty(antennas, 1, frames, 1).normal_(0, phase))


def warped(v: Tensor) -> Tensor:
    """Slide the channel along the band, and give each antenna a gain and a delay.

    A path that grows by part of a wavelength moves the fades across the band, but leaves their pattern.
    """
    antennas, _, frames, tones = v.shape
    slide = v.real.new_empty(frames, 1).normal_(0, _SLIDE * tones)
    source = (torch.arange(tones, device=v.device) + slide).clamp(0, tones - 1)
    below, above = (v.gather(3, tone.long().expand_as(v)) for tone in (source.floor(), source.ceil()))
    gain, slope = v.real.new_empty(2, antennas, 1, frames, 1).normal_()
    band = torch.linspace(-1, 1, tones, device=v.device)
    return (below + (above - below) * source.frac()) * ((_GAIN * gain).exp() * _phasor(_SLOPE * slope * band))


def reflections(v: Tensor) -> list[Tensor]:
    """The channel, that of the mirrored room, and both with the phase of every path negated.

    Over all rooms these four are equally likely. In one room they are not.
    """
    negated = v.flip(3).conj_physical()
    return [v, v.flip(0), negated, negated.flip(0)]


def reflected(v: Tensor) -> Tensor:
    """Each frame as one of its reflections."""
    return torch.cat([reflections(part)[index] for index, part in enumerate(v.chunk(4, dim=2))], dim=2)


def foreign(v: Tensor) -> Tensor:
    """A channel as plausible as the given one, but of no known place.

    The beam is steered to a random angle. Then, each for half of the frames: the antennas are shuffled and
    get random phases, the band is mirrored, and the channel is conjugated.
    """
    antennas, _, frames, _ = v.shape
    shuffled, mirrored, conjugated = v.real.new_empty(3, frames, 1).uniform_() < 0.5
    place = torch.arange(antennas, device=v.device).view(-1, 1, 1, 1)
    order, phase = v.real.new_empty(2, antennas, 1, frames, 1).uniform_(0, 2 * math.pi)
    v = v.gather(0, torch.where(shuffled, order.argsort(0), place).expand_as(v))
    v = v * _phasor(torch.where(shuffled, phase, place * phase[0]))
    v = torch.where(mirrored, v.flip(3), v)
    return torch.where(conjugated, v.conj(), v)


def spliced(v: Tensor) -> Tensor:
    """Each frame with one antenna of the frame before it. The frames should be in random order."""
    antennas, _, frames, _ = v.shape
    place = torch.arange(antennas, device=v.device).view(-1, 1, 1, 1)
    return torch.where(place == torch.randint(antennas, (frames, 1), device=v.device), v.roll(1, 2), v)


def blended(v: Tensor) -> Tensor:
    """Each frame moved about halfway to the frame before it. The frames should be in random order."""
    return v + (v.roll(1, 2) - v) * v.real.new_empty(v.shape[2], 1).uniform_(*_BLEND)


def _phasor(angle: Tensor) -> Tensor:
    return torch.complex(angle.cos(), angle.sin())
