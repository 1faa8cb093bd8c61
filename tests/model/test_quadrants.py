"""The quadrant step."""

import numpy as np
import pytest
import torch

from fpnet.model.fixed.quadrants import quadrants, rotate


@pytest.mark.parametrize(
    ("total", "q"),
    [(3 + 1j, 0), (1 + 3j, 1), (-3 + 1j, -2), (1 - 3j, -1), (2 + 2j, 0), (-2 - 2j, -2), (0j, 0)],
)
def test_quadrant_is_the_nearest_and_ties_go_to_the_real_axis(total, q):
    bfm = torch.tensor([[[total.real - 5, total.imag + 7, 1, 0], [5, -7, 1, 0]]])
    assert quadrants(bfm, 1).item() == q


def test_rotate_multiplies_by_powers_of_j_and_spares_the_last_antenna():
    bfm, q = torch.rand(64, 16, 6) * 2 - 1, torch.randint(-2, 2, (64, 2))
    expected = bfm.numpy().view(np.complex64) * 1j ** np.pad(q.numpy(), ((0, 0), (0, 1)))[:, None]
    np.testing.assert_array_equal(rotate(bfm, q).numpy().view(np.complex64), expected)
