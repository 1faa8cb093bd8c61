"""The CSI of Intel's AX200 and AX210, as FeitCSI and PicoScenes both log it: int16 [rx, tx, tones, 2]."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpnet.wifi.bfm import Indices, Matrices
from fpnet.wifi.limits import LIMITS
from fpnet.wifi.readers.contents import Series
from fpnet.wifi.tones import plan_name, tone_plan

_FILLED_160 = {498: 256, 2020: 1024}  # some firmware pads the lower 80 MHz: its padded length, by the total


class Layout(NamedTuple):
    series: Series
    places: Indices  # of the tones to keep, among those sent


@cache
def ax200_layout(standard: str, mhz: int, tones: int, receive: int, transmit: int) -> Layout | None:
    """None if the card sends no such frame. It measures next to nothing on the pilots, so they go."""
    mhz = 20 if standard == "legacy" else mhz  # such a frame bears the width of the channel that it came in
    plan = tone_plan(standard, mhz)
    if plan is None:
        return None
    occupied, data = plan
    places = np.searchsorted(occupied, data)
    if tones == len(data):
        places = np.arange(tones)
    elif tones in _FILLED_160 and tones - _FILLED_160[tones] == len(occupied) // 2:
        places[data > 0] += tones - len(occupied)
    elif tones != len(occupied):
        return None
    step = thinning(len(places))
    shape, layout = (len(places[::step]), receive, transmit), f"AX200 or AX210, {mhz} MHz"
    return Layout(Series(shape, layout, mhz=mhz, plan=plan_name(standard, step)), places[::step])


def ax200_csi(pairs: NDArray[np.int16], places: Indices) -> Matrices:
    """[..., tones, rx, tx] from [..., rx, tx, tones, (real, imaginary)]."""
    csi = np.ascontiguousarray(pairs[..., places, :], np.float32).view(np.complex64)[..., 0]
    return np.moveaxis(csi, -1, -3)


def thinning(tones: int) -> int:
    """The step that brings a wide 802.11ax channel within the limit, as grouping does in a report."""
    return math.ceil(tones / LIMITS["tones"][1])
