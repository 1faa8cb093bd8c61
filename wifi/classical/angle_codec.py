"""802.11's own angles, on all tones or on a few between which the AP interpolates."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from fpnet.wifi import angles
from fpnet.wifi.bfm import Bfms, align_phases, evenly_spaced, sgcs, standard_form
from fpnet.wifi.channel import Shape

_INSETS = (0, 0.25, 0.5)  # of the outer tones from the band's edges, in spacings
_CHOICE_VALUES = 2**20  # BFM values on which the tones and the codebook are chosen


@dataclass(frozen=True)
class AngleCodec:
    shape: Shape
    codebook: angles.Codebook
    sent: tuple[int, ...]  # tones

    @property
    def name(self) -> str:
        tones = "all" if len(self.sent) == self.shape[0] else len(self.sent)
        return f"802.11 angles on {tones} tone{'s' * (tones != 1)}"

    @property
    def bits(self) -> int:
        return len(self.sent) * sum(angles.angle_widths(*self.shape[1:], self.codebook))

    def reconstruct(self, v: Bfms) -> Bfms:
        """What the AP makes of the feedback for `v`. It aligns the phases before it blends two tones."""
        tones, antennas, streams = self.shape
        known = angles.decode(angles.encode(v[:, self.sent], self.codebook), antennas, streams, self.codebook)
        if len(self.sent) == tones:
            return known.astype(np.complex64)
        weights = np.array([np.interp(np.arange(tones), self.sent, row) for row in np.eye(len(self.sent))])
        flat = align_phases(known.astype(np.complex64)).reshape(len(v), len(self.sent), -1)
        return standard_form((weights.T.astype(np.complex64) @ flat).reshape(v.shape))


def standard_report(shape: Shape) -> AngleCodec:
    """Every tone, with the finer single-user codebook."""
    return grouped(shape, angles.SINGLE_USER[1], grouping=1)


def grouped(shape: Shape, codebook: angles.Codebook, grouping: int) -> AngleCodec:
    """One tone from the middle of each group."""
    middles = np.minimum(np.arange(0, shape[0], grouping) + grouping // 2, shape[0] - 1)
    return AngleCodec(shape, codebook, tuple(middles.tolist()))


def few_tones(validation: Bfms, bits: int) -> AngleCodec:
    """The best of the four codebooks, on as many evenly spread tones as fit. With none that fit, on one."""
    _, tones, antennas, streams = validation.shape
    codecs = []
    for codebook, inset in product(angles.SINGLE_USER + angles.MULTI_USER, _INSETS):
        count = min(tones, bits // sum(angles.angle_widths(antennas, streams, codebook)))
        if count or codebook == angles.SINGLE_USER[0]:
            places = (np.arange(count) + inset) / (count - 1 + 2 * inset) if count > 1 else np.array([0.5])
            sent = np.unique(np.rint(places * (tones - 1)).astype(int))
            codecs.append(AngleCodec((tones, antennas, streams), codebook, tuple(sent.tolist())))
    v = evenly_spaced(validation, _CHOICE_VALUES // validation[0].size)
    return max(dict.fromkeys(codecs), key=lambda codec: sgcs(v, codec.reconstruct(v)))
