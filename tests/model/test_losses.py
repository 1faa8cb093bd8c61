"""What compact minimises."""

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy, pad

from fpnet.model.compact.losses import NO_ZONE, beam_loss, head_loss
from fpnet.model.lanes import from_lanes, to_lanes
from fpnet.wifi.bfm import sgcs
from tests.model.support import ZONES, channels


def test_head_loss_is_cross_entropy_with_a_class_for_anomalies():
    logits, zone = torch.randn(50, ZONES), torch.randint(NO_ZONE, ZONES, (50,))
    expected = cross_entropy(pad(logits, (0, 1)), zone % (ZONES + 1))
    torch.testing.assert_close(head_loss(logits, zone, zone != NO_ZONE), expected)


def test_an_anomalous_frame_with_a_zone_lowers_the_logits_but_keeps_its_own_on_top():
    logits = torch.zeros(1, ZONES, requires_grad=True)
    head_loss(logits, torch.tensor([2]), torch.tensor([False])).backward()
    assert logits.grad.sum() > 0
    assert logits.grad.argmin() == 2


@pytest.mark.parametrize("orthonormal", [False, True])
def test_beam_loss_is_one_less_sgcs_whatever_the_phase(orthonormal):
    bfm = channels(20, 4, 2).bfm
    estimate = from_lanes((bfm + 0.2 * torch.randn_like(bfm)).numpy(), 2)
    estimate *= np.exp(1j) / np.linalg.norm(estimate, axis=2, keepdims=True)
    loss = beam_loss(torch.from_numpy(to_lanes(estimate)), bfm, 2, orthonormal).item()
    scored = np.linalg.qr(estimate).Q if orthonormal else estimate
    assert loss == pytest.approx(1 - sgcs(from_lanes(bfm.numpy(), 2), scored), abs=2e-4)
