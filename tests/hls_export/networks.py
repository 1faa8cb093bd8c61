"""Untrained networks, taken through export and the compiler."""

import subprocess
import warnings
from dataclasses import replace
from functools import partial
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import torch
from torch import nn

from fpnet.hls_export.folding.sizing import Found, Sizer
from fpnet.hls_export.frontend.graphs import write_graphs
from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.hw import tools
from fpnet.hw.boards import board
from fpnet.hw.stitch import compile_cores
from fpnet.model.fixed.quadrants import quadrants, rotate
from fpnet.model.layers import Layers, leaky_relu
from fpnet.model.network import Network
from fpnet.model.presets import PRESETS
from fpnet.model.spec import Spec
from fpnet.quant.calibrate import quantise

ACTIVATIONS = (torch.relu, leaky_relu, lambda x: x)


class Stack(nn.Module):
    """Dense layers, or with `kernels` convolutions. The last has no activation."""

    def __init__(self, layers, rng, source, widths, kernels=None):
        super().__init__()
        kinds = rng.integers(len(ACTIVATIONS), size=len(widths) - 2)
        self.activations = [ACTIVATIONS[kind] for kind in kinds]
        self.grid = nn.ModuleList(layers.quantiser(int(rng.integers(3, 9)), bool(kind)) for kind in kinds)
        shapes = list(zip([source, *self.grid], pairwise(map(int, widths)), strict=True))
        if kernels:
            made = (layers.conv(grid, *shape, kernels) for grid, shape in shapes)
        else:
            made = (layers.dense(grid, *shape, int(rng.integers(3, 9))) for grid, shape in shapes)
        self.layer = nn.ModuleList(made)

    def forward(self, x):
        for layer, activation, grid in zip(self.layer, self.activations, self.grid, strict=False):
            x = grid(activation(layer(x)))
        return self.layer[-1](x)


class Drawn(Network):
    """A small network whose depths, widths, bit widths and optional parts follow from a seed."""

    def __init__(self, spec, layers, seed):
        super().__init__(spec, layers)
        rng = np.random.default_rng(seed)

        def hidden(most=2, widest=12):
            return rng.integers(1, widest + 1, rng.integers(most + 1))

        size, value_bits = spec.tones * spec.lanes, int(rng.integers(2, 9))
        self.values, self.turned = int(rng.integers(1, 9)), quadrant_entries(seed)
        self.code = layers.quantiser(value_bits)
        self.code_bits = [value_bits] * self.values + [2] * self.turned
        self.encoder = Stack(layers, rng, self.port, [size, *hidden(0 if self.turned else 2), self.values])
        self.decoder = Stack(layers, rng, self.code, [self.values, *hidden(), size])
        self.head = Stack(layers, rng, self.code, [self.values, *hidden(), spec.zones])
        self.decoder_block = nn.ModuleList()
        if blocks := int(rng.integers(4)):
            self.trunk = layers.quantiser(int(rng.integers(4, 9)))
            channels, kernel, alike = (
                [2, *hidden(1, 3), 2],
                int(rng.choice([3, 5])),
                rng.integers(2**30),
            )
            for _ in range(blocks):
                self.decoder_block.append(
                    Stack(layers, np.random.default_rng(alike), self.trunk, channels, kernel)
                )
            self.decoder_conv = layers.conv(self.trunk, 2, 2, 3)
        self.adblock = layers.conv(self.port, 2, 2, 3) if rng.integers(4) and not self.turned else None

    def image(self, x):
        return x.reshape(-1, self.spec.tones, self.spec.lanes // 2, 2)

    def encode(self, bfm):
        if not self.turned:
            return self.code(self.encoder(bfm.flatten(1)))
        q = quadrants(bfm, self.turned)
        return torch.cat([self.code(self.encoder(rotate(bfm, -q).flatten(1))), q * self.code.scale], dim=1)

    def decode(self, code):
        x = self.decoder(code[:, : self.values])
        if self.decoder_block:
            x = self.image(self.trunk(x))
            for block in self.decoder_block:
                x = self.trunk(x + self.trunk(block(x)))
            x = self.decoder_conv(x)
        bfm = self.port(x).reshape(-1, self.spec.tones, self.spec.lanes)
        return rotate(bfm, code[:, self.values :] / self.code.scale) if self.turned else bfm

    def locate(self, code):
        return self.head(code[:, : self.values])

    def score(self, decoded, logits):
        if self.adblock is None:
            return 2**23 - (logits / self.head.layer[-1].scale).amax(1)
        again = self.port(self.adblock(self.image(decoded)).flatten(2))
        return (decoded / self.port.scale - again / self.port.scale).pow(2).sum((1, 2))


def _drawn_shape(seed):
    rng = np.random.default_rng([seed, 1])
    tones, antennas, zones = (int(rng.integers(*bounds)) for bounds in ((3, 9), (2, 4), (2, 12)))
    return tones, antennas, zones, int(rng.integers(antennas))


def quadrant_entries(seed):
    return _drawn_shape(seed)[-1]


def drawn_spec(seed):
    """Its preset's name carries the seed."""
    tones, antennas, zones, _ = _drawn_shape(seed)
    return Spec(f"drawn {seed}", tones, antennas, 1, zones, 100)


def random_bfms(spec, count, seed=0):
    return np.random.default_rng(seed).integers(-128, 128, (count, spec.tones, spec.lanes), np.int8)


def export(spec, folder):
    """Returns the quantised network, whose weights are random."""
    seed = int(spec.preset.partition(" ")[2] or 0)
    torch.manual_seed(seed)
    drawn = {f"drawn {seed}": replace(PRESETS["compact"], build=partial(Drawn, seed=seed))}
    with patch.dict(PRESETS, drawn), warnings.catch_warnings(action="ignore"):
        network = PRESETS[spec.preset].build(spec, Layers())
        for weights in (parameter for parameter in network.parameters() if parameter.ndim > 1):
            nn.init.kaiming_normal_(weights, nonlinearity="linear")
        network = quantise(network, torch.rand(256, spec.tones, spec.lanes) * 2 - 1)
    folder.mkdir(parents=True, exist_ok=True)
    write_graphs(network, folder)
    return network


def compile_to_rtl(network, folder, target=None, sizing=None):
    """Into rtl/ of the exported `folder`, with a threshold that some frames exceed."""
    threshold = int(np.median(run_reference(folder, random_bfms(network.spec, 15)).score))
    (folder / "rtl").mkdir()
    return compile_cores(
        folder, network.code_bits, threshold, target or board("zcu102"), folder / "rtl", sizing
    )


def random_folding(seed):
    """While it is in force, the compiler takes a random feasible plan instead of the best."""
    rng = np.random.default_rng([seed, 2])

    def any_plan(sizer, goal):
        space, plan = sizer.searches[rng.integers(len(sizer.searches))].space, []
        for index in range(len(space.flow.operators)):
            choices = [choice for menu in space.menus(index, plan) for choice in menu.choices]
            plan.append(choices[rng.integers(len(choices))])
        return Found(space, tuple(plan), goal)

    return patch.object(Sizer, "plan", any_plan)


def lint(sources, top):
    options = ["--lint-only", "-Wall", "--top-module", top]
    done = subprocess.run([tools.find("verilator"), *options, *sources], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
