"""A precoded OFDM link: what a reconstructed BFM costs in EVM, and what its bits cost in air time.

EVM and rates follow the paper's eqs. 14 to 16. A BFM holds no singular values, so every stream of every tone
has the same gain and the channel is V^H. Rates are in Mb/s and times in microseconds.
"""

import math

import numpy as np
from scipy.optimize import brentq

from fpnet.base.errors import FpnetError
from fpnet.wifi.bfm import Bfms, Matrices, standard_form

# Where the station's equaliser comes from. "preamble": from the packet's own precoded training fields, as in
# 802.11. "sounding": from the sounding, on trust that the AP precodes with the true BFM.
RECEIVERS = ("preamble", "sounding")
PACKET_BYTES = 300
SUM_RATE_SNR_DB = 20.0

# 802.11's MCS 0 to 7: the highest EVM in dB, and the data bits a tone
MCS = ((-5, 0.5), (-10, 1.0), (-13, 1.5), (-16, 2.0), (-19, 3.0), (-22, 4.0), (-25, 4.5), (-27, 5.0))

_SYMBOL_US = (64 + 16) / 40  # eq. 15: FFT points and cyclic prefix, over 40 MHz
_SOUNDING_US = 131.94  # NDPA, NDP, ACK and the report's header: the value that the paper's Table III implies
_QAM16 = np.array([-3, -1, 1, 3]) / math.sqrt(10)
_SYMBOLS = 2**18  # sent in all, at least: the EVM is then good to about 0.01 dB
_SNR_RANGE_DB = (-20.0, 80.0)


def precoded_channel(v: Bfms, estimate: Matrices) -> Matrices:
    """G[..., streams, streams] = V^H W, where the precoder W is `estimate` in 802.11's standard form."""
    return np.einsum("...as,...at->...st", v.conj(), standard_form(estimate))


def evm_db(channel: Matrices, snr_db: float, receiver: str = "preamble", seed: int = 0) -> float:
    """Send 16-QAM through y = G x + n on every tone, equalise for least mean squared error, apply eq. 14."""
    if receiver not in RECEIVERS:
        raise FpnetError(f"there is no receiver '{receiver}'; choose from {', '.join(RECEIVERS)}")
    streams = channel.shape[-1]
    g = channel.reshape(-1, streams, streams)
    rng, noise_power = np.random.default_rng(seed), 10 ** (-snr_db / 10)
    shape = (len(g), streams, math.ceil(_SYMBOLS / (len(g) * streams)))
    sent = rng.choice(_QAM16, shape) + 1j * rng.choice(_QAM16, shape)
    noise = math.sqrt(noise_power / 2) * (rng.standard_normal(shape) + 1j * rng.standard_normal(shape))
    assumed = g if receiver == "preamble" else np.eye(streams)
    matched = assumed.conj().swapaxes(-1, -2)
    equaliser = np.linalg.solve(matched @ assumed + noise_power * np.eye(streams), matched)
    error = equaliser @ (g @ sent + noise) - sent
    return 10 * math.log10(np.sum(np.abs(error) ** 2) / np.sum(np.abs(sent) ** 2))


def snr_for_evm(channel: Matrices, evm: float, receiver: str = "preamble") -> float:
    """The SNR in dB at which `channel` has an EVM of `evm` dB."""
    worst, best = (evm_db(channel, snr, receiver) for snr in _SNR_RANGE_DB)
    if not best <= evm <= worst:
        raise FpnetError(f"no SNR gives an EVM of {evm} dB: this link spans {best:.1f} to {worst:.1f} dB")
    return float(brentq(lambda snr: evm_db(channel, snr, receiver) - evm, *_SNR_RANGE_DB, xtol=1e-3))


def sum_rate(v: Bfms, estimate: Matrices, snr_db: float = SUM_RATE_SNR_DB) -> float:
    """Bit/s/Hz of two users whom the AP serves at once by zero forcing, knowing only their estimates.

    Each frame's partner lies half the frames further on. A user has its first stream, and half the power.
    What the estimates miss comes back as interference: the rate is the mean of 2 log2(1 + SINR).
    """
    own, known = v[..., 0], standard_form(estimate[..., :1])[..., 0]
    half = len(v) // 2
    first, second = slice(half), slice(half, 2 * half)
    beams = _avoiding(known[first], known[second]), _avoiding(known[second], known[first])
    noise, rates = 2 * 10 ** (-snr_db / 10), []
    for user, wanted, unwanted in ((own[first], *beams), (own[second], *beams[::-1])):
        signal, interference = (np.abs(np.vecdot(user, beam)) ** 2 for beam in (wanted, unwanted))
        rates.append(np.log2(1 + signal / (interference + noise)))
    return float(np.mean(rates[0] + rates[1], dtype=np.float64)) if half else 0.0


def _avoiding(toward: Matrices, other: Matrices) -> Matrices:
    """The unit beam [..., antennas] nearest to `toward` that has a null at `other`; zero if they are one."""
    beam = toward - other * np.vecdot(other, toward)[..., None]
    size = np.linalg.norm(beam, axis=-1, keepdims=True)
    return np.divide(beam, size, out=np.zeros_like(beam), where=size > 1e-4)


def gross_rate(evm: float, tones: int, streams: int = 1) -> float:
    """Eq. 15, at the fastest MCS that an EVM of `evm` dB allows; 0 if it allows none."""
    bits = max((bits for limit, bits in MCS if evm <= limit), default=0)
    return tones * streams * bits / _SYMBOL_US


def net_rate(gross: float, feedback_bits: int, tones: int, packet_bytes: int = PACKET_BYTES) -> float:
    """Eq. 16. Every packet pays for one sounding, whose report goes at MCS 0 on one stream."""
    if not gross:
        return 0.0
    overhead = _SOUNDING_US + feedback_bits / gross_rate(MCS[0][0], tones)
    data = 8 * packet_bytes / gross
    return gross * data / (data + overhead)
