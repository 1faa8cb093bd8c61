"""Calibration, and the Brevitas layers that it fills."""

from copy import deepcopy

import pytest
import torch

from fpnet.model.layers import Layers, Weighted, leaky_relu, weight_format
from fpnet.model.paper.network import Paper
from fpnet.model.spec import Spec
from fpnet.model.training.rounding import round_weights
from fpnet.quant.calibrate import best_exponent, quantise
from fpnet.quant.layers import QuantLayers
from tests.model.support import ZONES, channels

BFM = channels(64).bfm


@pytest.fixture
def network():
    """A paper network whose batch norm makes one channel a hundred times the other."""
    network = Paper(Spec("paper", 16, 3, 1, ZONES, 100), Layers()).eval()
    gain, norm = torch.tensor([20, 0.2]), network.encoder.conv.norm
    with torch.no_grad():
        norm.running_mean.fill_(0.1)
        norm.weight.mul_(gain)
        network.encoder.dense.op.weight.view(-1, 2).div_(gain / 4)
    return network


def test_exponent_fits_the_range_but_clips_a_lone_outlier():
    values = torch.linspace(-0.99, 0.99, 200_000)
    assert best_exponent(values, weight_format(8)) == -7
    assert best_exponent(16 * values, weight_format(8)) == -3
    assert best_exponent(torch.cat([values, torch.tensor([2.0])]), weight_format(8)) == -7


def test_an_all_zero_tensor_gets_a_usable_exponent():
    assert -16 < best_exponent(torch.zeros(9), weight_format(8)) < 0


def test_folding_and_equalising_keep_the_function_and_fill_the_grid(network):
    before = deepcopy(network.state_dict())
    encoder = quantise(network, BFM).encoder
    torch.testing.assert_close(network.state_dict(), before, rtol=0, atol=0)

    image = BFM.reshape(encoder.image).permute(0, 3, 1, 2)
    features = leaky_relu(torch.conv2d(image, encoder.conv.op.weight, encoder.conv.op.bias, padding=1))
    dense = encoder.dense.op
    values = features.permute(0, 2, 3, 1).flatten(1) @ dense.weight.T + dense.bias
    torch.testing.assert_close(values, network.encoder(BFM), rtol=0, atol=1e-4)
    reach = features.abs().amax((0, 2, 3)) / encoder.features.scale
    assert reach.tolist() == pytest.approx([127, 127], rel=0.05)


def test_the_twin_stays_close_and_all_its_numbers_are_whole(network):
    twin = quantise(network, BFM)
    (code, decoded, logits, score), expected = twin(BFM), network(BFM)
    assert (code - expected[0]).abs().max() <= twin.code.scale
    assert (decoded - expected[1]).square().mean() < 0.02 * expected[1].square().mean()
    whole = [code / twin.code.scale, decoded / twin.port.scale, logits / twin.head.scale, score]
    for layer in twin.modules():
        if isinstance(layer, Weighted):
            whole += [layer.op.quant_weight().value / layer.weights.scale, layer.weights.exponent]
            assert whole[-2].abs().max() <= 127
    for numbers in whole:
        assert torch.equal(numbers, numbers.round())


def test_careful_rounding_halves_the_error_on_correlated_inputs(network):
    twin, code = quantise(network, BFM), torch.randn(500, 3) @ torch.randn(3, 20) + 2
    layer = twin.decoder.dense
    wanted = torch.nn.functional.linear(code, layer.op.weight, layer.op.bias)
    plain = (layer(code) - wanted).std()
    round_weights(layer, layer, code)
    assert (layer(code) - wanted).std() < plain / 2


def test_training_mode_computes_what_evaluation_does(network):
    for block in network.decoder.block:
        torch.nn.init.normal_(block.conv[-1].op.weight, std=0.02)
    twin = quantise(network, BFM)
    torch.testing.assert_close(twin.train()(BFM), twin.eval()(BFM), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("signed", "narrow", "low", "high"), [(True, False, -8, 7), (True, True, -7, 7), (False, False, 0, 15)]
)
def test_brevitas_rounds_ties_to_even_and_saturates_as_the_float_quantiser(signed, narrow, low, high):
    x = torch.arange(-40, 41) / 8
    for layers in Layers(), QuantLayers():
        grid = layers.quantiser(4, signed, narrow, exponent=-2, always=True)
        assert (4 * grid(x)).tolist() == [min(max(round(4 * value), low), high) for value in x.tolist()]
