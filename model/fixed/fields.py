"""A code of unequal fields: all share one step, and each saturates at its own width."""

from collections.abc import Sequence

import torch
from torch import Tensor

from fpnet.model.fixed.step import fixed_step


@fixed_step("Saturate")
def saturate_fields(code: Tensor, *, bits: Sequence[int]) -> Tensor:
    """[frames, fields] of whole numbers, each clipped to two's complement of its `bits`."""
    half = torch.tensor([2.0 ** (width - 1) for width in bits], device=code.device)
    return code.float().clamp(-half, half - 1)


def saturate(code: Tensor, scale: Tensor, bits: Sequence[int]) -> Tensor:
    """The same, for a code whose step is `scale`. Its gradient is a clamp's."""
    return saturate_fields(code / scale, bits=list(bits)) * scale
