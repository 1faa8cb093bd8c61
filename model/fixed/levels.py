"""The log amplitude of each entry of the CSI, in steps of 0.376 dB: 8 log2 |h|^2 - 128, rounded down.

A change of gain adds one number to all of a frame's levels. Weights that sum to zero do not see it.
"""

import torch
from torch import Tensor

from fpnet.model.fixed.arithmetic import Complex, floor_power, look_up
from fpnet.model.fixed.step import fixed_step, sizes

_STEPS_PER_OCTAVE = 8  # of power
_OCTAVES = 32
_MANTISSA_ONE = 32
_MANTISSAS = (torch.arange(2 * _MANTISSA_ONE).double().clamp(min=_MANTISSA_ONE) + 0.5) / _MANTISSA_ONE
_LOGARITHMS = (_STEPS_PER_OCTAVE * _MANTISSAS.log2()).floor()
_TO_MANTISSA = torch.tensor([_MANTISSA_ONE * 0.5**octave for octave in range(_OCTAVES)])


@fixed_step("Levels")
def levels(csi: Tensor) -> Tensor:
    """Whole numbers: [frames, tones, (entry, real or imaginary)] to [frames, tones, entries] of 8 bits.

    The power is made odd first, so that zero has a level too.
    """
    _, tones, lanes = sizes(csi)
    power = (Complex.of(csi.double(), lanes // 2).power() / 2).floor() * 2 + 1
    octave = floor_power(power, 2, _OCTAVES)
    fraction = look_up(_LOGARITHMS, (power * look_up(_TO_MANTISSA, octave)).floor())
    return ((octave - _OCTAVES / 2) * _STEPS_PER_OCTAVE + fraction).reshape(-1, tones, lanes // 2)
