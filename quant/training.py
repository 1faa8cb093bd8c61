"""The whole training of a preset, float and then quantisation-aware, and the saved result."""

from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from fpnet.base.files import read_json, write_json
from fpnet.model.layers import Layers
from fpnet.model.network import Network, Spec
from fpnet.model.presets import PRESETS
from fpnet.model.training.trainer import Trainer
from fpnet.quant.calibrate import quantise
from fpnet.quant.layers import QuantLayers


def train(spec: Spec, trainer: Trainer) -> tuple[Network, Network]:
    """The float network and the quantised one."""
    preset = PRESETS[spec.preset]
    spec = replace(spec, options=preset.options(spec, trainer.train))
    network = preset.build(spec, Layers()).to(trainer.train.bfm.device)
    preset.train(network, trainer)
    quantised = quantise(network, trainer.train.bfm)
    preset.tune(quantised, trainer)
    return network, quantised


def save(network: Network, folder: Path) -> None:
    """Plain arrays and JSON, so that loading runs no code from the files."""
    write_json(folder / "spec.json", asdict(network.spec))
    arrays = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
    np.savez(folder / "weights.npz", allow_pickle=False, **arrays)


def load(folder: Path) -> Network:
    spec = Spec(**read_json(folder / "spec.json"))
    network = PRESETS[spec.preset].build(spec, QuantLayers())
    with np.load(folder / "weights.npz") as arrays:
        network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    return network.eval()
