"""The integer front end against the SVD and the logarithm in floating point."""

import numpy as np
import pytest
import torch

from fpnet.model.fixed.levels import levels
from fpnet.model.fixed.svd import svd
from fpnet.wifi.bfm import bfm_from_csi, sgcs
from tests.model.fixed.inputs import as_complex, awkward_csi, smooth_csi

SHAPES = [(1, 2, 1), (1, 8, 1), (2, 2, 2), (2, 3, 1), (2, 4, 2), (2, 8, 2)]


def integer_bfm(csi, receivers, streams):
    return as_complex(svd(torch.tensor(csi).float(), receivers, streams).numpy(), streams)


@pytest.mark.parametrize("peak", [32767, 256], ids=["full scale", "42 dB down"])
@pytest.mark.parametrize(("receivers", "antennas", "streams"), SHAPES)
def test_it_gives_the_float_svd_at_any_level(receivers, antennas, streams, peak):
    h = smooth_csi(np.random.default_rng(0), 100, 16, receivers, antennas)
    parts = h.reshape(100, 16, -1).view(float)
    found = integer_bfm(np.rint(parts * peak / abs(parts).max((1, 2), keepdims=True)), receivers, streams)
    expected = bfm_from_csi(h, streams)
    assert sgcs(expected, found) > 0.9995
    assert np.quantile(abs(found - expected), 0.95) < 0.03  # so the phase is 802.11's too


@pytest.mark.parametrize(("receivers", "antennas", "streams"), SHAPES)
def test_any_channel_gives_unit_columns_that_end_real(receivers, antennas, streams):
    csi = awkward_csi(np.random.default_rng(1), 40, 16, receivers, antennas)
    v = integer_bfm(csi, receivers, streams)
    assert abs(np.linalg.norm(v, axis=2) - 1).max() < 0.025
    assert (v[:, :, -1].imag == 0).all()
    assert (v[:, :, -1].real >= 0).all()
    assert (v[0, :, :-1] == 0).all()  # the zero channel

    h = as_complex(csi, antennas)[1:]
    gain = np.linalg.norm(h @ v[1:, ..., :1], axis=(2, 3)) / np.linalg.norm(v[1:, ..., 0], axis=2)
    assert (gain >= 0.999 * np.linalg.norm(h, 2, axis=(2, 3))).all()  # even where the vector is not unique


def test_levels_are_logarithms():
    csi = awkward_csi(np.random.default_rng(2), 100, 16, 2, 3)
    found, power = levels(torch.tensor(csi).float()).numpy(), abs(as_complex(csi, 1)[..., 0]) ** 2
    error = found[power > 100] - (8 * np.log2(power[power > 100]) - 128)
    assert -1.2 < error.min() < error.max() < 0.3
    assert (found[0] == -128).all()
    assert (found[1] == 120).all()
