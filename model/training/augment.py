"""Channels made from captured ones: as they might be on another day, and as they might be somewhere else.

All take and give [frames, tones, lanes], with orthonormal columns and a real last row.
"""

import math

import torch
from torch import Tensor

_ECHOES = 7
_LONGEST_ECHO = 1.5  # turns of phase across the band
_BLEND = (0.3, 0.7)
# Standard deviations of a warp.
_SLIDE = 0.14  # of the band
_GAIN = 0.15  # nepers
_SLOPE = 0.3  # radians at the band's edges
_TINY = 1e-12


def drifted(bfm: Tensor, streams: int, echo: float, phase: float) -> Tensor:
    """Add weak echoes, of a strength from 0 to `echo`, and turn each antenna by about `phase` radians."""
    v = _columns(bfm, streams)
    antennas, _, frames, tones = v.shape
    delay = torch.linspace(-1, 1, _ECHOES, device=v.device)[:, None]
    profile = torch.nn.functional.normalize(torch.exp(-delay.square()), dim=0)
    band = torch.arange(tones, device=v.device) / tones
    echoes = profile * _phasor(2 * math.pi * _LONGEST_ECHO * delay * band)
    strength = echo * math.sqrt(3 / antennas) * bfm.new_empty(frames, 1).uniform_()
    gains = strength * v.new_empty(antennas, streams, frames, _ECHOES).normal_()
    return _lanes((v + gains @ echoes) * _phasor(bfm.new_empty(antennas, 1, frames, 1).normal_(0, phase)))


def warped(bfm: Tensor, streams: int) -> Tensor:
    """Slide the channel along the band, and give each antenna a gain and a delay.

    A path that grows by part of a wavelength moves the fades across the band, but leaves their pattern.
    """
    frames, tones, _ = bfm.shape
    slide = bfm.new_empty(frames, 1).normal_(0, _SLIDE * tones)
    source = (torch.arange(tones, device=bfm.device) + slide).clamp(0, tones - 1)[..., None]
    below, above = (bfm.gather(1, tone.long().expand_as(bfm)) for tone in (source.floor(), source.ceil()))
    v = _columns(below.lerp(above, source.frac()), streams)
    gain, slope = bfm.new_empty(2, len(v), 1, frames, 1).normal_()
    band = torch.linspace(-1, 1, tones, device=bfm.device)
    return _lanes(v * (_GAIN * gain).exp() * _phasor(_SLOPE * slope * band))


def foreign(bfm: Tensor, streams: int) -> Tensor:
    """A channel as plausible as the given one, but of no known place.

    The beam is steered to a random angle. Then, each for half of the frames: the antennas are shuffled and
    get random phases, the band is mirrored, and the channel is conjugated.
    """
    v = _columns(bfm, streams)
    antennas, _, frames, _ = v.shape
    shuffled, mirrored, conjugated = bfm.new_empty(3, frames, 1).uniform_() < 0.5
    place = torch.arange(antennas, device=v.device).view(-1, 1, 1, 1)
    order, phase = bfm.new_empty(2, antennas, 1, frames, 1).uniform_(0, 2 * math.pi)
    v = v.gather(0, torch.where(shuffled, order.argsort(0), place).expand_as(v))
    v = v * _phasor(torch.where(shuffled, phase, place * phase[0]))
    v = torch.where(mirrored, v.flip(3), v)
    return _lanes(torch.where(conjugated, v.conj(), v))


def spliced(bfm: Tensor, streams: int) -> Tensor:
    """Each frame with one antenna of the frame before it. The frames should be in random order."""
    v = _columns(bfm, streams)
    antennas, _, frames, _ = v.shape
    place = torch.arange(antennas, device=v.device).view(-1, 1, 1, 1)
    taken = place == torch.randint(antennas, (frames, 1), device=v.device)
    return _lanes(torch.where(taken, v.roll(1, 2), v))


def blended(bfm: Tensor, streams: int) -> Tensor:
    """Each frame moved about halfway to the frame before it. The frames should be in random order."""
    return _lanes(
        _columns(bfm.lerp(bfm.roll(1, 0), bfm.new_empty(len(bfm), 1, 1).uniform_(*_BLEND)), streams)
    )


def _phasor(angle: Tensor) -> Tensor:
    return torch.complex(angle.cos(), angle.sin())


def _columns(bfm: Tensor, streams: int) -> Tensor:
    """Complex [antennas, streams, frames, tones]: sums over a short last axis are slow."""
    return torch.view_as_complex(bfm.unflatten(2, (-1, streams, 2))).permute(2, 3, 0, 1).contiguous()


def _lanes(v: Tensor) -> Tensor:
    """Back from `_columns`, by way of Gram-Schmidt and 802.11's phase convention."""
    done: list[Tensor] = []
    for column in v.unbind(1):
        for earlier in done:
            column = column - earlier * (earlier.conj() * column).sum(0)
        power = (column.real.square() + column.imag.square()).sum(0)
        done.append(column * (_phasor(-column[-1].angle()) * (power + _TINY).rsqrt()))
    return torch.view_as_real(torch.stack(done, dim=1).permute(2, 3, 0, 1).contiguous()).flatten(2)
