"""A model's life: designed from the data, trained in float and then quantised, adapted, saved and loaded."""

from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import torch
from torch import nn

from fpnet.base.errors import FpnetError, naming
from fpnet.model.choices import NO_CHOICES, NetworkChoices
from fpnet.model.layers import Layers, Weighted
from fpnet.model.network import Examples, Network
from fpnet.model.presets import PRESETS
from fpnet.model.spec import Spec, read_spec, write_spec
from fpnet.model.training.trainer import Trainer
from fpnet.quant.calibrate import calibrated_exponents, quantise
from fpnet.quant.layers import QuantLayers


def design(spec: Spec, train: Examples, choices: NetworkChoices = NO_CHOICES) -> Spec:
    """`spec` with its architecture. It depends on the data and the choices, and on no seed."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return PRESETS[spec.preset].design(spec, train, choices)


def untrained(spec: Spec) -> Network:
    """A quantised network with random weights, to size its hardware before any time goes into training."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = PRESETS[spec.preset].build(spec, Layers())
        for layer in _weighted(network):
            nn.init.kaiming_normal_(layer.op.weight, nonlinearity="linear")
        if spec.receivers:
            return quantise(
                network, torch.randint(-999, 999, (64, spec.tones, 2 * spec.receivers * spec.antennas))
            )
        return quantise(network, torch.rand(64, spec.tones, spec.lanes) * 2 - 1)


def train(spec: Spec, trainer: Trainer) -> tuple[Network, Network]:
    """The float network and the quantised one."""
    preset = PRESETS[spec.preset]
    if not spec.architecture:
        spec = design(spec, trainer.train)
    network = preset.build(spec, Layers()).to(trainer.train.bfm.device)
    preset.train(network, trainer)
    quantised = quantise(network, trainer.train.inputs)
    preset.tune(quantised, trainer)
    return network, quantised


def adapt(network: Network, trainer: Trainer, freeze_encoder: bool) -> None:
    """Fit a quantised network to new captures. Its spec stays, so the same logic can run the new weights.

    The captures may have fewer zones than were built. A spare logit then repeats zone 0's, and since the
    zone is the first of the largest logits, it can neither win nor change the score.
    """
    used, built = trainer.train.zones, network.spec.zones
    if used > built > 0:
        raise FpnetError(f"The captures have {used} zones, but the model was built for {built}")
    PRESETS[network.spec.preset].adapt(network, trainer, freeze_encoder)
    if built:
        for parameter in network.logit_layer.op.parameters():
            parameter.data[used:] = parameter.data[0]


@torch.no_grad()
def randomise(network: Network, seed: int) -> None:
    """Give a quantised network weights and biases at the limits of their formats.

    In each layer, one row is all the largest numbers and one all the smallest, for the widest sums. A third
    of the others have such a bias too; the rest have none, so that not every result saturates.
    """
    rng = torch.Generator().manual_seed(seed)
    for layer in _weighted(network):
        weight, bias = layer.op.weight, layer.op.bias
        assert bias is not None
        signs = torch.randint(2, weight.shape, generator=rng) * 2.0 - 1
        bias_signs = torch.tensor([-1.0, 1, 0, 0, 0, 0])[torch.randint(6, bias.shape, generator=rng)]
        for row, sign in zip(torch.randperm(len(bias), generator=rng), (1, -1), strict=False):
            signs[row] = bias_signs[row] = sign
        limit = 2 ** (layer.bias_bits - 1)
        weight.copy_(signs * layer.weights.highest * layer.weights.scale)
        bias.copy_((bias_signs * limit).clamp(max=limit - 1) * layer.scale)


def save(network: Network, folder: Path) -> None:
    """Plain arrays and JSON, so that loading runs no code from the files."""
    write_spec(replace(network.spec, exponents=calibrated_exponents(network)), folder)
    arrays = {name: parameter.detach().cpu().numpy() for name, parameter in network.named_parameters()}
    np.savez(folder / "weights.npz", allow_pickle=False, **arrays)


def load(folder: Path) -> Network:
    spec, path = read_spec(folder), folder / "weights.npz"
    network = PRESETS[spec.preset].build(spec, QuantLayers(spec.bias_bits))
    with naming(path):
        try:
            with np.load(path) as arrays:
                state = {name: torch.from_numpy(arrays[name]) for name, _ in network.named_parameters()}
            for name in calibrated_exponents(network):
                state[f"{name}.exponent"] = torch.tensor(float(spec.exponents[name]))
            network.load_state_dict(network.state_dict() | state)
        except (BadZipFile, EOFError, KeyError, RuntimeError, ValueError) as error:
            raise FpnetError(f"damaged, or not the model that spec.json describes ({error})") from None
    return network.eval()


def _weighted(network: Network) -> list[Weighted]:
    return [layer for layer in network.modules() if isinstance(layer, Weighted)]
