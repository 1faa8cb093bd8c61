import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.wifi import link
from fpnet.wifi.bfm import bfm_from_csi
from tests.wifi import writers

# The paper's Table III: feedback bits, EVM in dB, gross and net rate in Mb/s
TABLE_III = [
    (60, -14.15, 21.5, 9.64),
    (70, -14.63, 21.5, 9.59),
    (80, -15.01, 21.5, 9.54),
    (90, -15.61, 21.5, 9.48),
    (100, -15.83, 21.5, 9.43),
    (100, -16.28, 28.0, 10.35),
    (672, -20.61, 42.0, 8.42),
    (896, -20.85, 42.0, 7.57),
]


def random_bfms(streams=1, seed=0):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, 500, 28, 2, 3))
    return bfm_from_csi(real + 1j * imaginary, streams)


def decibels(power):
    return 10 * np.log10(power)


@pytest.mark.parametrize(("bits", "evm", "printed_gross", "net"), TABLE_III)
def test_rates_are_those_of_table_iii(bits, evm, printed_gross, net):
    gross = link.gross_rate(evm, tones=28)
    # Eq. 15 gives 21.0 where the paper prints 21.5, and carries that into the factor in front of eq. 16.
    assert gross == (21.0 if printed_gross == 21.5 else printed_gross)
    assert link.net_rate(gross, bits, tones=28) * printed_gross / gross == pytest.approx(net, abs=0.006)


def test_the_papers_gain_is_gone_above_858_bytes():
    def gain(size):
        return link.net_rate(28, 100, 28, size) / link.net_rate(42, 672, 28, size) - 1

    assert gain(300) == pytest.approx(0.2292, abs=0.001)
    assert gain(857) > 0 > gain(859)


def test_a_link_too_poor_for_any_mcs_carries_nothing():
    assert link.gross_rate(-5, 28) == 7
    assert link.net_rate(link.gross_rate(-4.9, 28), 100, 28) == 0


@pytest.mark.parametrize("receiver", link.RECEIVERS)
@pytest.mark.parametrize("streams", [1, 2])
@pytest.mark.parametrize("snr_db", [5, 25])
def test_perfect_feedback_leaves_only_noise(receiver, streams, snr_db):
    v = random_bfms(streams)
    evm = link.evm_db(link.precoded_channel(v, 0.5j * v), snr_db, receiver)
    assert evm == pytest.approx(-decibels(1 + 10 ** (snr_db / 10)), abs=0.05)


def test_a_random_precoder_follows_theory():
    """For three antennas |v^H w|^2 is Beta(1, 2), over which 1 / (1 + snr |v^H w|^2) has a closed mean."""
    snr = 10
    expected = 2 * ((1 + snr) * np.log(1 + snr) - snr) / snr**2
    channel = link.precoded_channel(random_bfms(), random_bfms(seed=1))
    assert link.evm_db(channel, decibels(snr)) == pytest.approx(decibels(expected), abs=0.1)


def test_only_the_sounding_receiver_suffers_from_a_phase_error():
    channel = np.full((100, 28, 1, 1), np.exp(0.2j))
    assert link.evm_db(channel, 60, "preamble") == pytest.approx(-60, abs=0.05)
    assert link.evm_db(channel, 60, "sounding") == pytest.approx(decibels(4 * np.sin(0.1) ** 2), abs=0.05)


def test_the_snr_is_found_for_a_given_evm():
    channel = np.full((100, 28, 1, 1), 0.5 + 0j)
    assert link.snr_for_evm(channel, -20.6) == pytest.approx(decibels(4 * (10**2.06 - 1)), abs=0.05)
    with pytest.raises(FpnetError, match=r"no SNR gives an EVM of -20\.6 dB"):
        link.snr_for_evm(channel, -20.6, "sounding")


def test_an_unknown_receiver_is_refused():
    with pytest.raises(FpnetError, match="no receiver 'genie'"):
        link.evm_db(np.ones((1, 1, 1, 1), complex), 20, "genie")


def test_the_sum_rate_is_that_of_the_pseudo_inverse():
    v, estimate = (writers.random_bfms(2, 16, 4, 2, seed) for seed in (1, 2))
    estimate = v + 0.2 * estimate
    true, known = (each[..., 0].conj().swapaxes(0, 1) for each in (v, estimate))  # [tones, users, antennas]
    beams = np.linalg.pinv(known)
    gains = np.abs(true @ (beams / np.linalg.norm(beams, axis=1, keepdims=True))) ** 2 * 100 / 2
    wanted = np.diagonal(gains, axis1=1, axis2=2)
    expected = np.log2(1 + wanted / (1 + gains.sum(axis=2) - wanted)).sum(axis=1).mean()
    assert link.sum_rate(v, 3j * estimate) == pytest.approx(expected, rel=1e-4)


def test_orthogonal_users_lose_nothing_and_like_ones_cannot_be_served():
    v = np.broadcast_to(np.eye(2, dtype=np.complex64)[:, None, :, None], (2, 16, 2, 1))
    assert link.sum_rate(v, v) == pytest.approx(2 * np.log2(1 + 100 / 2))
    assert link.sum_rate(v, v[[0, 0]]) == 0
