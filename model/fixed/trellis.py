"""Trellis-coded quantisation (Marcellin and Fischer, 1990): a field of b bits picks from 2**(b + 1) levels.

The levels are the compander's. A field holds its level's number without the lowest bit, the parity, which the
fields before it in its block decide:

    number[k] = 2 field[k] + parity[k]        parity[k] = (field[k-1] + field[k-3] + ...) mod 2

So each choice also opens the even or the odd levels to the next value. The STA finds the sequence of least
squared error with Viterbi's algorithm. Its four states are the last two parities.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from fpnet.model.fixed import compander
from fpnet.model.fixed.arithmetic import look_up
from fpnet.model.fixed.step import fixed_step

BLOCK = 30  # fields; in hardware, two more steps end the block
WIDEST_FIELD = 6  # the levels of a wider one would lie closer than the grid's integers

_HALF = 2 ** (compander.GRID_BITS - 1)
_LARGEST_COST = 31
_UNREACHED = 2 * (_LARGEST_COST + 1)  # the cost with which a block starts in any state but the first
# For a branch from the parities (older, newer) to the next, at [next, newer, older]: its numbers, modulo 4.
_SUBSETS = [2 * (after ^ older) + newer for after in (0, 1) for newer in (0, 1) for older in (0, 1)]


def _tables() -> tuple[Tensor, Tensor]:
    """At [bits, value + 128]: the first of the four numbers nearest the value; and each subset's cost.

    A cost is the squared error beyond the best of the four, with the same unit for all widths. A width of
    zero fills up the last block, at no cost.
    """
    values = torch.arange(_HALF).float()
    firsts, costs = [torch.zeros(2 * _HALF)], [torch.zeros(2 * _HALF, 4)]
    for bits in range(1, WIDEST_FIELD + 1):
        levels, half = compander.levels(bits + 1), 2**bits
        first = (torch.bucketize(values, levels, right=True) - half - 2).clamp(-half, half - 4)
        numbers = first[:, None] + (torch.arange(4) - first[:, None]) % 4
        error = (levels[numbers + half] - values[:, None]).square() * 4 ** max(0, bits - 4)
        cost = ((error - error.amin(1, keepdim=True)) / 4).floor().clamp(max=_LARGEST_COST)
        firsts.append(torch.cat([-4 - first.flip(0), first]))  # negative values mirror the others
        costs.append(torch.cat([cost.flip(0, 1), cost]))
    return torch.cat(firsts), torch.cat(costs)


_FIRSTS, _COSTS = _tables()
_BRANCH_COSTS = _COSTS[:, _SUBSETS].double() * 2.0**BLOCK
_PLACES = 2.0 ** torch.arange(BLOCK).double()


def _remainder(x: Tensor, divisor: int) -> Tensor:
    return x - divisor * (x / divisor).floor()


def _filled(x: Tensor, fields: int) -> Tensor:
    """To whole blocks, with copies of the first field."""
    places = torch.tensor([*range(fields), *[0] * (-fields % BLOCK)], device=x.device)
    return x.float().index_select(1, places)


def _from_blocks(x: Tensor, fields: int) -> Tensor:
    return x.reshape(-1, fields + -fields % BLOCK)[:, :fields]


@fixed_step("TrellisEncode")
def encode_values(values: Tensor, *, bits: Sequence[int]) -> Tensor:
    """[frames, fields] of 8-bit whole numbers to fields of `bits`."""
    widths = [*bits, *[0] * (-len(bits) % BLOCK)]
    zeros = torch.tensor([(2.0 * width + 1) * _HALF for width in widths], device=values.device)
    entries = (_filled(values, len(bits)) + zeros).reshape(-1, BLOCK)

    # A path is one number: its cost, above a bit for each parity. Of equal costs, the minimum thus takes the
    # path whose latest differing parity is even.
    odd = torch.tensor([0.0] * 4 + [1.0] * 4).double() * _PLACES[:, None]
    branches = _BRANCH_COSTS.to(values.device)[entries.long()] + odd.to(values.device)
    paths = torch.tensor([[0.0] + [_UNREACHED * 2.0**BLOCK] * 3]).double().to(values.device)
    for branch in branches.reshape(-1, BLOCK, 2, 4).unbind(1):
        paths = torch.minimum(*(paths[:, None] + branch).reshape(-1, 4, 2).unbind(2))

    best = paths.amin(1, keepdim=True) / _PLACES.to(paths)
    after, newer, older = (_remainder((best * 2**back).floor(), 2).float() for back in range(3))
    first = look_up(_FIRSTS, entries)
    numbers = first + _remainder(2 * (after + older) + newer - first, 4)
    return _from_blocks((numbers / 2).floor(), len(bits))


@fixed_step("TrellisDecode")
def decode_fields(fields: Tensor, *, bits: Sequence[int]) -> Tensor:
    """The number of each field's level."""
    blocks = _filled(fields, len(bits)).reshape(-1, BLOCK)
    counted = [[float(k > j and (k - j) % 2) for k in range(BLOCK)] for j in range(BLOCK)]
    parities = _remainder(blocks @ torch.tensor(counted, device=fields.device), 2)
    return _from_blocks(2 * blocks + parities, len(bits))


def level_bits(bits: Sequence[int]) -> list[int]:
    """The widths of the numbers that fields of `bits` stand for."""
    return [width + 1 for width in bits]


def encode(values: Tensor, scale: Tensor, bits: Sequence[int]) -> Tensor:
    """For values whose step is `scale`. Neither this nor `decode` has a gradient."""
    return encode_values(values.detach() / scale, bits=list(bits)) * scale


def decode(fields: Tensor, scale: Tensor, bits: Sequence[int]) -> Tensor:
    """Each field's level."""
    numbers = decode_fields(fields.detach() / scale, bits=list(bits))
    return compander.expand_fields(numbers, bits=level_bits(bits)) * scale
