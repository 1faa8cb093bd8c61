"""The best classical codec for a number of bits, and its figures beside the standard report's."""

from dataclasses import dataclass

import numpy as np

from fpnet.wifi.bfm import Bfms, evenly_spaced, sgcs
from fpnet.wifi.classical.angle_codec import AngleCodec, few_tones, standard_report
from fpnet.wifi.classical.klt import Klt, fit_klt, quadrant_bits
from fpnet.wifi.link import sum_rate

Codec = AngleCodec | Klt

_CHOICE_VALUES = 2**21  # BFM values on which the best is chosen
_BATCH_VALUES = 2**20


@dataclass(frozen=True)
class Score:
    name: str
    bits: int
    sgcs: float
    sum_rate: float  # bit/s/Hz, as `link.sum_rate` defines it


@dataclass(frozen=True)
class Baselines:
    best: Score  # with no more bits than were given
    standard: Score  # the full 802.11 report


def baselines(train: Bfms, validation: Bfms, test: Bfms, bits: int) -> Baselines:
    """Fit on `train`, choose on `validation`, and score `test`."""
    _, tones, antennas, streams = test.shape
    best, standard = best_codec(train, validation, bits), standard_report((tones, antennas, streams))
    return Baselines(score(best, test), score(standard, test))


def best_codec(train: Bfms, validation: Bfms, bits: int) -> Codec:
    """By SGCS: the KLT with and without quadrants and alignment, or 802.11's angles on a few tones."""
    v = evenly_spaced(validation, _CHOICE_VALUES // validation[0].size)

    def rated(codec: Codec) -> tuple[float, Codec]:
        return sgcs(v, codec.reconstruct(v)) if codec.bits <= bits else 0, codec

    options = (False, True) if quadrant_bits(*train.shape[2:]) < bits else (False,)
    aligned = {quadrants: rated(fit_klt(train, bits, quadrants=quadrants)) for quadrants in options}
    quadrants = max(aligned, key=lambda option: aligned[option][0])
    plain = rated(fit_klt(train, bits, aligned=False, quadrants=quadrants))
    return max(aligned[quadrants], plain, rated(few_tones(v, bits)), key=lambda pair: pair[0])[1]


def score(codec: Codec, v: Bfms) -> Score:
    step = _BATCH_VALUES // v[0].size
    estimate = np.concatenate(
        [codec.reconstruct(v[first : first + step]) for first in range(0, len(v), step)]
    )
    return Score(codec.name, codec.bits, sgcs(v, estimate), sum_rate(v, estimate))
