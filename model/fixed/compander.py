"""Lloyd quantisers for a code of bell-shaped values: levels lie close near zero, and far apart in the tails.

A field of b bits has the 2**b levels floor(s Phi^-1((k + 1/2) / 2**b)) on an 8-bit grid, where Phi is the
normal distribution and s = 1.6 x 2**min(b, 5). A field of 8 bits has every integer. A value takes the nearest
level, and a tie the one nearer to zero.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from fpnet.model.fixed.arithmetic import look_up
from fpnet.model.fixed.step import fixed_step

GRID_BITS = 8
_HALF = 2 ** (GRID_BITS - 1)


def levels(bits: int) -> Tensor:
    """Ascending, for the fields -2**(bits - 1) to 2**(bits - 1) - 1."""
    if bits == GRID_BITS:
        return torch.arange(-_HALF, _HALF).float()
    quantiles = (torch.arange(2**bits).double() + 0.5) / 2**bits
    return (1.6 * 2 ** min(bits, 5) * torch.special.ndtri(quantiles)).floor().clamp(-_HALF, _HALF - 1).float()


def _tables() -> tuple[Tensor, Tensor]:
    """Values to fields, and back. Each is flat: [bits - 1, integer + 128]."""
    grid = torch.arange(-_HALF, _HALF)
    fields, values = [], []
    for bits in range(1, GRID_BITS + 1):
        own, half = levels(bits), 2 ** (bits - 1)
        fields.append(torch.bucketize(grid + (grid < 0) * 0.25, (own[1:] + own[:-1]) / 2) - half)
        values.append(own[grid.clamp(-half, half - 1) + half])
    return torch.cat(fields).float(), torch.cat(values)


_FIELDS, _VALUES = _tables()


def _by_width(table: Tensor, x: Tensor, bits: Sequence[int]) -> Tensor:
    zeros = torch.tensor([(2.0 * width - 1) * _HALF for width in bits], device=x.device)
    return look_up(table, x.float() + zeros)


@fixed_step("CompressFields")
def compress_values(values: Tensor, *, bits: Sequence[int]) -> Tensor:
    """[frames, fields] of 8-bit whole numbers to fields of `bits`."""
    return _by_width(_FIELDS, values, bits)


@fixed_step("ExpandFields")
def expand_fields(fields: Tensor, *, bits: Sequence[int]) -> Tensor:
    """Each field's level."""
    return _by_width(_VALUES, fields, bits)


def compress(values: Tensor, scale: Tensor, bits: Sequence[int]) -> Tensor:
    """For values whose step is `scale`. Neither this nor `expand` has a gradient."""
    return compress_values(values.detach() / scale, bits=list(bits)) * scale


def expand(fields: Tensor, scale: Tensor, bits: Sequence[int]) -> Tensor:
    return expand_fields(fields.detach() / scale, bits=list(bits)) * scale
