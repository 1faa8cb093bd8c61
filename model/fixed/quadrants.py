"""The quadrant step. Some cards rotate each antenna's phase by a random multiple of 90 degrees, per packet.

The STA takes that out and sends it in two bits, so that the networks see one channel as one BFM.
It applies to every entry but those of the last antenna, which is the others' reference.
"""

import torch
from torch import Tensor

from fpnet.model.fixed.arithmetic import look_up
from fpnet.model.fixed.step import fixed_step, sizes

QUADRANT_BITS = 2
_COSINES, _SINES = torch.tensor([1.0, 0, -1, 0]), torch.tensor([0.0, 1, 0, -1])


@fixed_step("Quadrants")
def _quadrants(bfm: Tensor, *, entries: int) -> Tensor:
    sums = bfm.float().sum(1)
    re, im = sums[:, 0 : 2 * entries : 2], sums[:, 1 : 2 * entries : 2]
    along_real = (re < 0).float() * -2 + 0  # adding zero makes -0 plain 0
    return torch.where(re.abs() >= im.abs(), along_real, im.sign())


def quadrants(bfm: Tensor, entries: int) -> Tensor:
    """For each of the first `entries`, the q in -2..1 whose j**q is nearest to the entry's sum over tones.

    [frames, tones, lanes] to [frames, entries]. A tie goes to the real axis, and a zero sum gives 0.
    """
    return _quadrants(bfm.detach(), entries=entries)


@fixed_step("Rotate")
def rotate(bfm: Tensor, q: Tensor) -> Tensor:
    """Multiply the first entries of [frames, tones, lanes] by j**q on every tone. q is [frames, entries]."""
    lanes, entries = sizes(bfm)[2], sizes(q)[1]
    if not entries:
        return bfm
    lane = torch.arange(lanes, device=bfm.device)
    lane_q = (q.float()[:, (lane // 2).clamp(max=entries - 1)] * (lane < 2 * entries)).unsqueeze(1)
    x = bfm.float()
    times_j = x.index_select(2, lane + 1 - lane % 2 * 2) * (lane % 2 * 2 - 1)
    return x * look_up(_COSINES, lane_q) + times_j * look_up(_SINES, lane_q)


def derotate(bfm: Tensor, entries: int) -> Tensor:
    """The BFM with its quadrants taken out."""
    return rotate(bfm, -quadrants(bfm, entries))
