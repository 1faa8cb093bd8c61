"""Phase alignment: each column is rotated to follow the same column of the tone before.

802.11 makes the last antenna real, so a column's phase jumps wherever that antenna fades. A linear encoder
would spend bits on the jumps. A precoder's phase does not matter, so nothing is sent and nothing undone.

    step[k] = angle(v[k-1]^H v[k])        aligned[k] = v[k] exp(-j (step[1] + ... + step[k]))

The steps depend on the input alone, so the only loop is an adder. Neighbouring unit columns have an inner
product of a size near one, so a small table gives its angle without a division.
"""

import torch
from torch import Tensor

from fpnet.model.fixed.arithmetic import ONE, Complex, look_up, magnitude, to_port
from fpnet.model.fixed.step import fixed_step

_CIRCLE = 512  # the unit of a step
_PHASORS = 128  # in the circle
_MINOR_CELLS, _MAJOR_CELLS = 64, 8  # from 0 to 1, of the inner product's smaller and larger part


def _arctangents() -> Tensor:
    """[major, minor], at the centre of each cell."""
    major, minor = ((torch.arange(cells).double() + 0.5) / cells for cells in (_MAJOR_CELLS, _MINOR_CELLS))
    return (torch.atan2(minor, major[:, None]) * _CIRCLE / (2 * torch.pi)).round()


ARCTANGENTS = _arctangents().flatten()
_ANGLES = torch.arange(_PHASORS).double() * 2 * torch.pi / _PHASORS
COSINES, SINES = (ONE * _ANGLES.cos()).round(), (ONE * _ANGLES.sin()).round()


def _angle(z: Complex) -> Tensor:
    re, im = (
        (magnitude(part) * (_MINOR_CELLS / ONE**2)).floor().clamp(max=_MINOR_CELLS - 1)
        for part in (z.re, z.im)
    )
    coarse_re, coarse_im = ((part * (_MAJOR_CELLS / _MINOR_CELLS)).floor() for part in (re, im))
    steep = coarse_im > coarse_re
    angle = look_up(
        ARCTANGENTS, torch.maximum(coarse_re, coarse_im) * _MINOR_CELLS + torch.where(steep, re, im)
    )
    angle = torch.where(steep, _CIRCLE / 4 - angle, angle)
    angle = torch.where(z.re < 0, _CIRCLE / 2 - angle, angle)
    return torch.where(z.im < 0, -angle, angle)


@fixed_step("Align")
def align_lanes(lanes: Tensor, *, streams: int) -> Tensor:
    """[frames, tones, lanes] of whole numbers, in and out. Tone 0 is not rotated."""
    v = Complex.of(lanes.float(), streams)
    steps = _angle(v[:, :-1].inner(v[:, 1:]))
    phase = torch.cat([steps[:, :1] * 0, steps], 1).cumsum(1)
    phase = phase - (phase / _CIRCLE).floor() * _CIRCLE
    phasor = (phase * (_PHASORS / _CIRCLE)).floor()
    return to_port(v * Complex(look_up(COSINES / ONE, phasor), look_up(-SINES / ONE, phasor)))


def align(bfm: Tensor, streams: int) -> Tensor:
    """The same, for a BFM on the port's grid. It has no gradient."""
    return align_lanes(bfm.detach() * ONE, streams=streams) / ONE
