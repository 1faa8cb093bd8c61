"""The paper's networks have the paper's shapes."""

import pytest
import torch

from fpnet.model.layers import Layers
from fpnet.model.paper.network import Paper
from fpnet.model.spec import Spec


def build(tones=28, antennas=3, streams=1, zones=20, bits=100):
    return Paper(Spec("paper", tones, antennas, streams, zones, bits), Layers()).eval()


def test_layers_are_the_published_ones():
    network = build()
    assert network.code_bits == [5] * 20
    assert network.head.op.weight.shape == (20, 20)
    for owner, blocks in (network, 4), (network.adblock, 2):
        encoder, decoder = owner.encoder, owner.decoder
        layers = encoder.conv, encoder.dense, decoder.dense, decoder.conv
        assert [layer.op.weight.shape for layer in layers] == [
            (2, 2, 3, 3),
            (20, 168),
            (168, 20),
            (2, 2, 3, 3),
        ]
        shapes = [[conv.op.weight.shape for conv in block.conv] for block in decoder.block]
        assert shapes == blocks * [[(8, 2, 5, 5), (16, 8, 5, 5), (32, 16, 5, 5), (2, 32, 5, 5)]]


@pytest.mark.parametrize(("tones", "antennas", "streams", "bits"), [(16, 2, 1, 44), (30, 4, 2, 400)])
def test_shapes_follow_the_data(tones, antennas, streams, bits):
    bfm = torch.rand(3, tones, 2 * antennas * streams)
    code, decoded, logits, score = build(tones, antennas, streams, 7, bits)(bfm)
    assert (code.shape, decoded.shape, logits.shape, score.shape) == ((3, bits // 5), bfm.shape, (3, 7), (3,))


def test_new_blocks_are_the_identity():
    decoder, code = build().decoder, torch.randn(3, 20)
    assert torch.equal(decoder(code), decoder(code, skip_blocks=True))


def test_score_is_the_squared_error_in_port_units():
    network = build()
    torch.nn.init.zeros_(network.adblock.decoder.conv.op.weight)
    torch.nn.init.constant_(network.adblock.decoder.conv.op.bias, 5 / 128)
    decoded = torch.full((1, 28, 6), 5 / 128)
    decoded[0, 3, :2] = torch.tensor([8, 1]) / 128
    assert network.score(decoded, torch.zeros(1, 20)).item() == 3**2 + 4**2
