"""Orthonormal columns, by Gram-Schmidt: what makes a reconstructed BFM a precoder.

    u = 2 v + I        w = |u1|^2 u2 - (u1^H u2) u1        q1 = u1 / |u1|        q2 = w / |w|

Half a step on the diagonal makes the top 2 x 2 determinant of u odd. So u always has full rank, and zero
or parallel columns need no case of their own. w is exact, and so orthogonal to u1 however small it is.
"""

import torch
from torch import Tensor

from fpnet.model.fixed.arithmetic import ONE, Complex, floor_power, look_up, rescale, to_port
from fpnet.model.fixed.step import fixed_step, sizes
from fpnet.model.lanes import LANE_BITS

_MANTISSA_ONE = 32  # a column's power is taken as mantissa x 4**exponent, with a mantissa from 1 to 4
_EXPONENTS = 11  # eight entries of 9-bit parts have a power of 4**10 at most

_MANTISSAS = (torch.arange(4 * _MANTISSA_ONE).double().clamp(min=_MANTISSA_ONE) + 0.5) / _MANTISSA_ONE
INVERSE_ROOTS = (ONE / _MANTISSAS.sqrt()).round()
_HALVINGS = torch.tensor([0.5**exponent for exponent in range(_EXPONENTS)])


def normalised(u: Complex) -> Complex:
    """ONE u / |u| within 1.2%, not yet rounded. u's parts have 9 bits, and no column is zero."""
    power = u.power()
    shift = look_up(_HALVINGS, floor_power(power, 4, _EXPONENTS))
    mantissa = (power * shift * shift * _MANTISSA_ONE).floor()
    mantissa = mantissa.clamp(max=len(INVERSE_ROOTS) - 1)  # only a float network's columns can be larger
    return u * (look_up(INVERSE_ROOTS, mantissa) * shift)


@fixed_step("Orthonormalise")
def orthonormalise_lanes(lanes: Tensor, *, streams: int) -> Tensor:
    """[frames, tones, lanes] of whole numbers, in and out."""
    diagonal = [2 * (streams + 1) * stream for stream in range(streams)]
    identity = torch.tensor([lane in diagonal for lane in range(sizes(lanes)[2])])
    u = Complex.of(2 * lanes.double() + identity.to(lanes.device, torch.float64), streams)
    if streams == 2:
        first, second = u[:, :, :, :1], u[:, :, :, 1:]
        residual = second * first.power() - first * first.inner(second)
        u = first.beside(rescale(residual, LANE_BITS + 1))
    return to_port(normalised(u))


def orthonormalise(bfm: Tensor, streams: int) -> Tensor:
    """The same, for a BFM on the port's grid. It has no gradient."""
    return orthonormalise_lanes(bfm.detach() * ONE, streams=streams) / ONE
