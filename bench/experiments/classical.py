"""Codecs without a network: 802.11's angles on all or some tones, and the KLT.

A job here returns the codec's settings and its `bits`. Validation SGCS makes every choice.
"""

import warnings
from dataclasses import astuple
from itertools import product

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2
from sklearn.decomposition import PCA

from fpnet.bench.experiments.data import SEED, Data
from fpnet.bench.experiments.jobs import Result
from fpnet.model.fixed.quadrants import QUADRANT_BITS, quadrants, turn
from fpnet.model.lanes import from_lanes, to_lanes
from fpnet.model.metrics import sgcs
from fpnet.wifi import angles
from fpnet.wifi.bfm import Bfms, standard_form

_INSETS = (0, 0.25, 0.5)  # of the outer tones from the band's edges, in spacings
_CHOICE_FRAMES = 2000
_KLT_FRAMES = 20_000
_MOST_BITS = 8  # of one KLT coefficient
_LLOYD_STEPS = 30


def unquantised(data: Data) -> Result:
    return {"kind": "unquantised", "bits": None}


def grouped(data: Data, codebook: angles.Codebook, grouping: int) -> Result:
    """One tone from the middle of each group."""
    tones = data.shape[0]
    return _angle_codec(data, codebook, np.minimum(np.arange(0, tones, grouping) + grouping // 2, tones - 1))


def few_tones(data: Data, bits: int) -> Result:
    """The best of the four codebooks, on as many evenly spread tones as fit. With none that fit, on one."""
    tones, antennas, streams = data.shape
    codecs = []
    for codebook, inset in product(angles.SINGLE_USER + angles.MULTI_USER, _INSETS):
        count = min(tones, bits // sum(angles.angle_widths(antennas, streams, codebook)))
        if count or codebook == angles.SINGLE_USER[0]:
            place = (np.arange(count) + inset) / (count - 1 + 2 * inset) if count > 1 else np.array([0.5])
            codecs.append(_angle_codec(data, codebook, np.unique(np.rint(place * (tones - 1)).astype(int))))
    return _best(codecs, data)


def klt(data: Data, bits: int) -> Result:
    """With or without `compact`'s quadrant step, so that the comparison is not about that step."""
    _, antennas, streams = data.shape
    options = [turned for turned in (0, (antennas - 1) * streams) if QUADRANT_BITS * turned < bits]
    return _best([_fit_klt(data.train.sample(_KLT_FRAMES).v, bits, turned) for turned in options], data)


def reconstruct(codec: Result, v: Bfms) -> Bfms:
    """What the AP makes of the feedback for `v`."""
    if codec["kind"] == "unquantised":
        return v
    return _through_angles(codec, v) if codec["kind"] == "angles" else _through_klt(codec, v)


def allocate(variance: NDArray[np.floating], bits: int) -> NDArray[np.int64]:
    """Give each bit to the coefficient with the largest error left. A bit quarters that error."""
    widths = np.zeros(len(variance), np.int64)
    for _ in range(min(bits, _MOST_BITS * len(variance))):
        widths[np.where(widths < _MOST_BITS, variance / 4.0**widths, -1).argmax()] += 1
    return widths


def _best(codecs: list[Result], data: Data) -> Result:
    v = data.validation.sample(_CHOICE_FRAMES).v
    return max(codecs, key=lambda codec: sgcs(v, reconstruct(codec, v)))


def _angle_codec(data: Data, codebook: angles.Codebook, sent: NDArray[np.integer]) -> Result:
    bits = len(sent) * sum(angles.angle_widths(*data.shape[1:], codebook))
    return {"kind": "angles", "codebook": astuple(codebook), "sent": sent, "bits": bits}


def _through_angles(codec: Result, v: Bfms) -> Bfms:
    _, tones, antennas, streams = v.shape
    codebook, sent = angles.Codebook(*codec["codebook"]), codec["sent"]
    known = angles.decode(angles.encode(v[:, sent], codebook), antennas, streams, codebook)
    # A column's phase is free, and jumps where the last antenna fades: align neighbours before blending them.
    step = np.angle((known[:, 1:].conj() * known[:, :-1]).sum(2, keepdims=True))
    known[:, 1:] *= np.exp(1j * step.cumsum(1))
    weights = np.array([np.interp(np.arange(tones), sent, row) for row in np.eye(len(sent))])
    return standard_form(np.einsum("fkas,kt->ftas", known, weights, optimize=True))


def _upright(v: Bfms, turned: int) -> tuple[NDArray[np.float32], torch.Tensor]:
    """[frames, values] without the quadrants, and the quadrants."""
    lanes = torch.tensor(to_lanes(v))
    q = quadrants(lanes, turned)
    return turn(lanes, -q).flatten(1).numpy(), q


def _fit_klt(v: Bfms, bits: int, turned: int) -> Result:
    x, _ = _upright(v, turned)
    pca = PCA(min(bits, *x.shape), random_state=SEED).fit(x)
    widths = allocate(pca.explained_variance_, bits - QUADRANT_BITS * turned)
    axes = pca.components_[widths > 0]
    levels = np.full((len(axes), 2**_MOST_BITS), np.inf)
    for row, values, width in zip(levels, axes @ (x - pca.mean_).T, widths[widths > 0], strict=True):
        start = np.quantile(values, (np.arange(2**width) + 0.5) / 2**width).astype(values.dtype)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # an unused level stays put
            row[: 2**width] = np.sort(kmeans2(values, start, _LLOYD_STEPS, minit="matrix")[0])
    spent = int(widths.sum()) + QUADRANT_BITS * turned
    return {"kind": "klt", "turned": turned, "mean": pca.mean_, "axes": axes, "levels": levels, "bits": spent}


def _through_klt(codec: Result, v: Bfms) -> Bfms:
    x, q = _upright(v, codec["turned"])
    coefficients = codec["axes"] @ (x - codec["mean"]).T
    for values, levels in zip(coefficients, codec["levels"], strict=True):
        values[:] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, values)]
    lanes = torch.tensor(coefficients.T @ codec["axes"] + codec["mean"]).view(*v.shape[:2], -1)
    return from_lanes(turn(lanes, q).numpy(), v.shape[3])
