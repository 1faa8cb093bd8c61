"""The jobs that fit a codec without a network. Validation SGCS makes every choice."""

from fpnet.bench.experiments.data import Data
from fpnet.wifi import classical
from fpnet.wifi.angles import Codebook
from fpnet.wifi.bfm import sgcs
from fpnet.wifi.classical import AngleCodec, Klt
from fpnet.wifi.classical.klt import quadrant_bits

_CHOICE_FRAMES = 2000


def grouped(data: Data, codebook: Codebook, grouping: int) -> AngleCodec:
    return classical.grouped(data.shape, codebook, grouping)


def few_tones(data: Data, bits: int) -> AngleCodec:
    return classical.few_tones(data.validation.v, bits)


def klt(data: Data, bits: int, aligned: bool) -> Klt:
    """With or without `compact`'s quadrant step, so that the comparison is not about that step."""
    options = (False, True) if quadrant_bits(*data.shape[1:]) < bits else (False,)
    codecs = (classical.fit_klt(data.train.v, bits, aligned, quadrants) for quadrants in options)
    v = data.validation.sample(_CHOICE_FRAMES).v
    return max(codecs, key=lambda codec: sgcs(v, codec.reconstruct(v)))
