"""Small made-up data sets, and recipes cut short."""

from dataclasses import replace

import numpy as np

from fpnet.model.network import Examples
from fpnet.model.training.trainer import Phase
from fpnet.wifi.bfm import bfm_from_csi

ZONES = 4


def channels(count, antennas=3, streams=1, places=range(ZONES), seed=0, tones=16):
    """Noisy frames of one three-path channel a place."""

    def normal(rng, *shape):
        return rng.normal(size=shape) + 1j * rng.normal(size=shape)

    paths = np.exp(2j * np.pi * np.outer(np.linspace(0, 1, tones), [0, 0.3, 0.7]))
    gains = np.stack([normal(np.random.default_rng(place), 3, 2, antennas) for place in places])
    zone = np.arange(count) % len(places)
    noisy = gains[zone] + 0.05 * normal(np.random.default_rng(100 + seed), count, 3, 2, antennas)
    return Examples.of(bfm_from_csi(np.einsum("tp,fpra->ftra", paths, noisy), streams), zone, zone)


def shorten(monkeypatch, recipe, steps, batch, **longer):
    """Give every phase of the module `recipe` so many steps, but for those named in `longer`."""
    for name, phase in vars(recipe).copy().items():
        if isinstance(phase, Phase):
            monkeypatch.setattr(recipe, name, replace(phase, steps=longer.get(name, steps), batch=batch))
