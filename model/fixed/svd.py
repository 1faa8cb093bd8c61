"""From channel estimates to the BFM: the right singular vectors of each tone's H, for one or two receivers.

With rows h1 and h2, the eigenvectors u of H H^H have a closed form, and a column of the BFM is along H^H u:

    d = |h1|^2 - |h2|^2        p = 2 h1^H h2        m = sqrt(d^2 + |p|^2) + |d|
    u = (m, p) and then (-p*, m) if d >= 0;   (p*, m) and then (m, -p) if not

Products are exact, and are then shifted to a fixed width, so the level of H does not matter. Each column is
rotated so that its last entry is real and not negative, as in 802.11. A zero channel gives (0, ..., 0, 1).
"""

import torch
from torch import Tensor

from fpnet.model.fixed.arithmetic import ANTENNA_AXIS, ONE, Complex, look_up, magnitude, rescale, to_port
from fpnet.model.fixed.orthonormal import normalised
from fpnet.model.fixed.step import fixed_step, sizes
from fpnet.model.lanes import LANE_BITS

CSI_BITS = 16
_GRAM_BITS = 12  # of d and p
_COLUMN_BITS = 10
_ROOT_CELL = 2**14  # of d^2 + |p|^2, which is at most 3 x 2**22
_ROOT_STEP = 4
_ROOTS = _ROOT_STEP * (((torch.arange(1024).double() + 0.5) * _ROOT_CELL).sqrt() / _ROOT_STEP).round()


def _weights(h1: Complex, h2: Complex, streams: int) -> tuple[Complex, Complex]:
    """The two entries of u, for each stream."""
    inner, gap = h1.inner(h2), h1.power() - h2.power()
    gram = rescale(_stacked(Complex(gap, gap * 0), Complex(2 * inner.re, 2 * inner.im)), _GRAM_BITS)
    d, p = gram.re[:, :, :1], gram[:, :, 1:]
    size = look_up(_ROOTS, (gram.power() / _ROOT_CELL).floor()) + magnitude(d)
    m, minus_p = Complex(size, size * 0), Complex(-p.re, -p.im)
    first, second = _pick(d < 0, p.conjugate(), m), _pick(d < 0, m, p)
    if streams == 1:
        return first, second
    return first.beside(_pick(d < 0, m, minus_p.conjugate())), second.beside(_pick(d < 0, minus_p, m))


def _pick(condition: Tensor, yes: Complex, no: Complex) -> Complex:
    return Complex(torch.where(condition, yes.re, no.re), torch.where(condition, yes.im, no.im))


def _stacked(top: Complex, bottom: Complex) -> Complex:
    return Complex(torch.cat([top.re, bottom.re], ANTENNA_AXIS), torch.cat([top.im, bottom.im], ANTENNA_AXIS))


@fixed_step("Svd")
def svd_lanes(csi: Tensor, *, receivers: int, streams: int) -> Tensor:
    """Whole numbers: [frames, tones, (receiver, antenna, real or imaginary)] to [frames, tones, lanes]."""
    rows = Complex.of(csi.double(), sizes(csi)[2] // (2 * receivers))
    h = Complex(rows.re.transpose(2, 3), rows.im.transpose(2, 3))
    if receivers == 1:
        v = h.conjugate()
    else:
        h1, h2 = h[:, :, :, :1], h[:, :, :, 1:]
        u1, u2 = _weights(h1, h2, streams)
        v = h1.conjugate() * u1 + h2.conjugate() * u2
    v = rescale(v, _COLUMN_BITS)
    last = Complex((v.re[:, :, -1:] / 2).floor() * 2 + 1, v.im[:, :, -1:])  # odd, and so never zero
    return to_port(normalised(rescale(_stacked(v[:, :, :-1], last) * last.conjugate(), LANE_BITS + 1)))


def svd(csi: Tensor, receivers: int, streams: int) -> Tensor:
    """From the port's 16-bit integers, as floats, to a BFM on the port's grid. It has no gradient."""
    return svd_lanes(csi.detach(), receivers=receivers, streams=streams) / ONE
