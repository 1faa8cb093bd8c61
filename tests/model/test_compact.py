"""The compact networks."""

import numpy as np
import pytest
import torch

from fpnet.model.compact.network import Compact
from fpnet.model.fixed.quadrants import derotate, rotate
from fpnet.model.lanes import from_lanes
from fpnet.model.layers import Layers
from fpnet.quant.training import untrained
from tests.model.support import channels, compact_spec


def test_quadrant_jumps_change_nothing_but_the_quadrants():
    network = Compact(compact_spec(turned=2), Layers())
    bfm, jump = derotate(torch.rand(64, 16, 6) * 2 - 1, 2), torch.randint(-2, 2, (64, 2))
    code, decoded, logits, score = network(bfm)
    jumped = network(rotate(bfm, jump))
    assert torch.equal(jumped[0], torch.cat([code[:, :-2], jump * network.code.scale], dim=1))
    assert torch.equal(jumped[1], rotate(decoded, jump))
    assert torch.equal(jumped[2], logits)
    assert torch.equal(jumped[3], score)


@pytest.mark.parametrize(
    "spec",
    [
        compact_spec(turned=2, aligned=True),
        compact_spec(2, value_bits=(5, 5, 5)),
        compact_spec(8, 2, turned=14, taps=3, companded=True, value_bits=(8, 7, 3, 1)),
        compact_spec(receivers=2, turned=2, level_bits=(7, 2)),
    ],
)
def test_quantised_outputs_are_integers_that_fit_their_fields(spec):
    network, examples = untrained(spec), channels(64, spec.antennas, spec.streams, csi=spec.receivers > 0)
    code, decoded, logits, score = network(examples.inputs)
    fields, half = code / network.code.scale, 2 ** (torch.tensor(spec.code_bits) - 1)
    assert ((-half <= fields) & (fields < half)).all()
    assert decoded.shape == examples.bfm.shape
    assert (decoded * 128).abs().max() <= 127
    for integers in fields, decoded * 128, logits / network.head.last.scale:
        assert torch.equal(integers, integers.round())
    assert torch.equal(2**23 - score, (logits / network.head.last.scale).amax(1))


def test_a_codec_alone_has_no_head_and_gives_a_precoder():
    network = untrained(compact_spec(4, 2, zones=0, orthonormal=True))
    _, decoded = network(channels(64, 4, 2).bfm)
    v = from_lanes(decoded.detach().numpy(), 2)
    assert np.abs(v.conj().swapaxes(2, 3) @ v - np.eye(2)).max() < 0.05
    assert not [name for name, _ in network.named_parameters() if name.startswith("head")]
