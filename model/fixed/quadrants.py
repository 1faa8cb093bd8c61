"""The quadrant step. Some cards turn each antenna's phase by a random multiple of 90 degrees on every packet.

The STA takes that turn out and sends it in two bits, so that the networks see one channel as one BFM.
It applies to every entry but those of the last antenna, which are real.
Both steps are torch operators, so that each is exported as one node. Neither has a gradient.
"""

import torch
from torch import Tensor

QUADRANT_BITS = 2


@torch.library.custom_op("fpnet::quadrants", mutates_args=())
def quadrants(bfm: Tensor, entries: int) -> Tensor:
    """For each of the first `entries`, the q in -2..1 whose j**q is nearest to the entry's sum over tones.

    [frames, tones, lanes] to [frames, entries]. A tie goes to the real axis, and a zero sum gives 0.
    """
    real, imaginary = bfm.sum(1)[:, : 2 * entries].unflatten(1, (entries, 2)).unbind(2)
    on_real_axis = real.abs() >= imaginary.abs()
    q = torch.where(on_real_axis, torch.where(real < 0, -2, 0), torch.where(imaginary < 0, -1, 1))
    return q.to(bfm.dtype)


@torch.library.custom_op("fpnet::turn", mutates_args=())
def turn(bfm: Tensor, q: Tensor) -> Tensor:
    """Multiply the first entries of [frames, tones, lanes] by j**q on every tone. q is [frames, entries]."""
    values = torch.view_as_complex(bfm.unflatten(2, (-1, 2)))
    q = torch.nn.functional.pad(q.long(), (0, values.shape[2] - q.shape[1]))
    return torch.view_as_real(values * values.new_tensor([1, 1j, -1, -1j])[q % 4][:, None]).flatten(2)


def upright(bfm: Tensor, entries: int) -> Tensor:
    """The BFM with its quadrants taken out."""
    return turn(bfm, -quadrants(bfm, entries))
