"""Reads the parts off a quantised network, by watching frames pass through it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from fpnet.base.errors import FpnetError
from fpnet.bench.peers.parts import Activation, Integers, Layer, Part, Range
from fpnet.model.layers import Conv, Quantiser, Weighted, fold_columns
from fpnet.model.network import Network


@dataclass(frozen=True)
class _Call:
    module: Weighted | Quantiser
    x: Tensor
    y: Tensor


@torch.no_grad()
def parts(network: Network, bfm: NDArray[np.int8]) -> list[Part]:
    """Encoder, decoder and head, each from its first weights on. `network` becomes float64."""
    network, lanes = network.double().eval(), network.spec.lanes
    x = torch.from_numpy(bfm).double() * network.port.scale
    code = network.encode(x)
    return [
        _part("encoder", _calls(network, network.encode, x), lanes, None),
        _part("decoder", _calls(network, network.decode, code), None, lanes),
        replace(_part("head", _calls(network, network.locate, code), None, None), lanes_out=None),
    ]


def with_columns_folded(part: Part) -> Part:
    """The same function as our compiler computes it: convolutions over tones alone."""

    def folded(layer: Layer) -> Layer:
        if not layer.image:
            return layer
        tones, columns = layer.image
        kernel = torch.from_numpy(layer.weights).double().unflatten(1, (*layer.kernel, -1)).movedim(3, 1)
        weights, bias = _whole(fold_columns(kernel, columns).flatten(1)), np.tile(layer.bias, columns)
        return replace(layer, weights=weights, bias=bias, image=(tones, 1), kernel=(layer.kernel[0], 1))

    return replace(part, layers=[folded(layer) for layer in part.layers])


def _calls(network: Network, role: Callable[[Tensor], Tensor], x: Tensor) -> list[_Call]:
    calls: list[_Call] = []

    def note(module: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        if isinstance(module, Weighted | Quantiser):
            calls.append(_Call(module, inputs[0], output))

    hooks = [module.register_forward_hook(note) for module in network.modules()]
    role(x)
    for hook in hooks:
        hook.remove()
    return calls


def _part(name: str, calls: list[_Call], lanes_in: int | None, lanes_out: int | None) -> Part:
    """A port without a number of lanes takes or gives its whole vector in one beat."""
    layers: list[Layer] = []
    sources: list[Quantiser] = []
    for before, call in zip([calls[0], *calls], calls, strict=False):
        if isinstance(call.module, Weighted):
            sources.append(call.module.sources[0])
            layers.append(_layer(f"{name}{len(layers)}", call.module, call.x))
        elif isinstance(before.module, Weighted):
            shift = int((call.module.scale / before.module.scale).log2())
            negative = before.y.flatten() < 0
            slope = float((call.x.flatten() / before.y.flatten())[negative].mean()) if negative.any() else 1
            layers[-1] = replace(layers[-1], activation=Activation(shift, _range(call.module), slope))
        else:  # two quantisers in a row have a residual sum between them
            first = max(index for index, source in enumerate(sources) if source is call.module)
            layers[first] = replace(layers[first], opens_block=True)
            layers[-1] = replace(layers[-1], closes_block=True)
    frames = _whole(calls[0].x.flatten(1) / sources[0].scale)
    wanted = _whole(calls[-1].y.flatten(1) / calls[-1].module.scale)
    part = Part(name, layers, lanes_in or frames.shape[1], lanes_out or wanted.shape[1], frames)
    if not np.array_equal(part.outputs(), wanted):
        raise FpnetError(f"The {name} has a step between its layers that the peer benchmark does not know.")
    return part


def _layer(name: str, module: Weighted, x: Tensor) -> Layer:
    assert module.op.bias is not None
    grid = module.weights
    weights = _whole(module.op.weight / grid.scale).clip(grid.lowest, grid.highest)
    layer = Layer(name, _range(module.sources[0]), weights, _whole(module.op.bias / module.scale), None)
    if not isinstance(module, Conv):
        return layer
    rows = np.moveaxis(weights, 1, 3).reshape(len(weights), -1)
    return replace(layer, weights=rows, image=(x.shape[1], x.shape[2]), kernel=weights.shape[2:])


def _range(grid: Quantiser) -> Range:
    return Range(grid.lowest, grid.highest)


def _whole(values: Tensor) -> Integers:
    return values.round().long().numpy()
