"""The compact networks and the quadrant step."""

import numpy as np
import pytest
import torch

from fpnet.model.compact.network import Compact
from fpnet.model.fixed.quadrants import quadrants, turn, upright
from fpnet.model.layers import Layers
from fpnet.model.network import Spec
from fpnet.quant.calibrate import quantise


def build(antennas=3, streams=1, bits=100, value_bits=4, turned=2):
    options = {"value_bits": value_bits, "turned": turned}
    return Compact(Spec("compact", 16, antennas, streams, 5, bits, options), Layers())


def frames(lanes=6):
    return torch.rand(64, 16, lanes) * 2 - 1


@pytest.mark.parametrize(
    ("total", "q"),
    [(3 + 1j, 0), (1 + 3j, 1), (-3 + 1j, -2), (1 - 3j, -1), (2 + 2j, 0), (-2 - 2j, -2), (0j, 0)],
)
def test_quadrant_is_the_nearest_and_ties_go_to_the_real_axis(total, q):
    bfm = torch.tensor([[[total.real - 5, total.imag + 7, 1, 0], [5, -7, 1, 0]]])
    assert quadrants(bfm, 1).item() == q


def test_turn_multiplies_by_powers_of_j_and_spares_the_last_antenna():
    bfm, q = frames(), torch.randint(-2, 2, (64, 2))
    expected = bfm.numpy().view(np.complex64) * 1j ** np.pad(q.numpy(), ((0, 0), (0, 1)))[:, None]
    np.testing.assert_array_equal(turn(bfm, q).numpy().view(np.complex64), expected)


def test_quadrant_jumps_change_nothing_but_the_quadrants():
    network = build()
    bfm, jump = upright(frames(), 2), torch.randint(-2, 2, (64, 2))
    code, decoded, logits, score = network(bfm)
    jumped = network(turn(bfm, jump))
    assert torch.equal(jumped[0], torch.cat([code[:, :-2], jump * network.code.scale], dim=1))
    assert torch.equal(jumped[1], turn(decoded, jump))
    assert torch.equal(jumped[2], logits)
    assert torch.equal(jumped[3], score)


@pytest.mark.parametrize(
    ("antennas", "streams", "bits", "value_bits", "turned"),
    [(3, 1, 100, 4, 2), (2, 1, 40, 5, 0), (8, 2, 400, 8, 14)],
)
def test_quantised_outputs_are_integers_that_fit_their_fields(antennas, streams, bits, value_bits, turned):
    bfm = frames(2 * antennas * streams)
    network = quantise(build(antennas, streams, bits, value_bits, turned), bfm)
    code, decoded, logits, score = network(bfm)
    fields, half = code / network.code.scale, 2 ** (torch.tensor(network.code_bits) - 1)
    assert bits - value_bits < sum(network.code_bits) <= bits
    assert ((-half <= fields) & (fields < half)).all()
    assert decoded.shape == bfm.shape
    assert (decoded * 128).abs().max() <= 127
    for integers in fields, decoded * 128, logits / network.head.last.scale:
        assert torch.equal(integers, integers.round())
    assert torch.equal(2**23 - score, (logits / network.head.last.scale).amax(1))
