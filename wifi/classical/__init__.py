"""Codecs without a network, and the baseline that they set for a learned one."""

from fpnet.wifi.classical.angle_codec import AngleCodec, few_tones, grouped, standard_report
from fpnet.wifi.classical.baseline import Baselines, Codec, Score, baselines, best_codec, score
from fpnet.wifi.classical.klt import Klt, fit_klt

__all__ = [
    "AngleCodec",
    "Baselines",
    "Codec",
    "Klt",
    "Score",
    "baselines",
    "best_codec",
    "few_tones",
    "fit_klt",
    "grouped",
    "score",
    "standard_report",
]
