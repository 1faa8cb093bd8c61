"""From a float network to its quantised twin: fold batch norm, even out channels, choose every free scale."""

from collections import defaultdict
from copy import deepcopy
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from fpnet.model.layers import Conv, Quantiser, Weighted
from fpnet.model.network import Network
from fpnet.model.presets import PRESETS
from fpnet.quant.layers import QuantLayers

_SAMPLE_VALUES = 100_000  # BFM values to calibrate on
_TRIED_CLIPS = 4  # octaves below the scale that clips nothing
_SMALLEST_RANGE = 2.0**-6  # an all but zero tensor must not drag the biases after it onto a tiny grid
_UNCLIPPED = 0.9998  # of an equalised channel's values


def best_exponent(values: Tensor, grid: Quantiser) -> Tensor:
    """The exponent that quantises `values` with the least squared error."""
    widest = torch.log2(values.abs().max().clamp(min=_SMALLEST_RANGE) / grid.highest).ceil()

    def error(exponent: Tensor) -> float:
        scale = exponent.exp2()
        return (
            ((values / scale).round().clamp(grid.lowest, grid.highest) * scale - values).square().sum().item()
        )

    return min((widest - octaves for octaves in range(_TRIED_CLIPS)), key=error)


@torch.no_grad()
def equalise(first: Weighted, second: Weighted, values: Tensor) -> None:
    """Set the grid between two layers, and scale each channel to fill it. The float result stays the same.

    In `values`, which the grid saw, and in the inputs of the dense `second`, the channel varies fastest.
    """
    (grid,) = second.sources
    reach = values.view(-1, len(first.op.weight)).abs().quantile(_UNCLIPPED, dim=0).clamp(min=_SMALLEST_RANGE)
    grid.exponent.copy_(torch.log2(reach.max() / grid.highest).round())
    gain = grid.highest * grid.scale / reach
    for parameter in first.op.parameters():
        parameter.movedim(0, -1).mul_(gain)
    second.op.weight.view(-1, len(gain)).div_(gain)


@torch.no_grad()
def quantise(network: Network, inputs: Tensor) -> Network:
    """A Brevitas copy of `network`, calibrated on a random sample of the STA's `inputs`."""
    folded = deepcopy(network).eval()
    for conv in list(folded.modules()):
        if isinstance(conv, Conv) and isinstance(conv.norm, nn.BatchNorm2d):
            assert isinstance(conv.op, nn.Conv2d)
            conv.op, conv.norm = fuse_conv_bn_eval(conv.op, conv.norm), nn.Identity()

    seen = _activations(
        folded, inputs[torch.randperm(len(inputs))[: max(64, _SAMPLE_VALUES // inputs[0].numel())]]
    )
    for first, second in folded.uneven_pairs():
        equalise(first, second, seen.pop(second.sources[0]))
    seen |= {layer.weights: layer.op.weight for layer in folded.modules() if isinstance(layer, Weighted)}
    for grid, values in seen.items():
        if grid.calibrated:
            grid.exponent.copy_(best_exponent(values, grid))

    spec = replace(network.spec, exponents=calibrated_exponents(folded))
    twin = PRESETS[spec.preset].build(spec, QuantLayers(spec.bias_bits)).to(inputs.device)
    twin.load_state_dict(folded.state_dict())
    return twin.eval()


def calibrated_exponents(network: Network) -> dict[str, int]:
    modules = network.named_modules()
    return {name: int(x.exponent) for name, x in modules if isinstance(x, Quantiser) and x.calibrated}


def _activations(network: Network, frames: Tensor) -> dict[Quantiser, Tensor]:
    """All values that reach each quantiser, flat."""
    seen: dict[Quantiser, list[Tensor]] = defaultdict(list)

    def record(grid: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        assert isinstance(grid, Quantiser)
        seen[grid].append(inputs[0].flatten())

    for module in network.modules():
        if isinstance(module, Quantiser):
            module.register_forward_pre_hook(record)
    network(frames)
    return {grid: torch.cat(values) for grid, values in seen.items()}
