"""Small made-up data sets, and recipes cut short."""

from dataclasses import replace

import numpy as np

from fpnet.model.network import Examples
from fpnet.model.spec import CompactArchitecture, Part, Spec
from fpnet.model.training.trainer import Phase
from fpnet.wifi.bfm import bfm_from_csi

ZONES = 4


def channels(count, antennas=3, streams=1, places=range(ZONES), seed=0, tones=16, csi=False):
    """Noisy frames of one three-path channel a place."""

    def normal(rng, *shape):
        return rng.normal(size=shape) + 1j * rng.normal(size=shape)

    paths = np.exp(2j * np.pi * np.outer(np.linspace(0, 1, tones), [0, 0.3, 0.7]))
    gains = np.stack([normal(np.random.default_rng(place), 3, 2, antennas) for place in places])
    zone = np.arange(count) % len(places)
    noisy = gains[zone] + 0.05 * normal(np.random.default_rng(100 + seed), count, 3, 2, antennas)
    h = np.einsum("tp,fpra->ftra", paths, noisy).astype(np.complex64)
    return Examples.of(bfm_from_csi(h, streams), zone, zone, h if csi else None)


def compact_spec(antennas=3, streams=1, zones=ZONES, receivers=0, value_bits=(6, 5, 4, 4, 2, 1), **steps):
    architecture = CompactArchitecture(value_bits, -2, Part(), Part((16,)), Part((12, 8)), **steps)
    bits = sum(architecture.code_bits)
    return Spec("compact", 16, antennas, streams, zones, bits, architecture=architecture, receivers=receivers)


def shorten(monkeypatch, recipe, steps, batch, **longer):
    """Give every phase of the module `recipe` so many steps, but for those named in `longer`."""
    for name, phase in vars(recipe).copy().items():
        if isinstance(phase, Phase):
            monkeypatch.setattr(recipe, name, replace(phase, steps=longer.get(name, steps), batch=batch))
