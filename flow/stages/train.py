"""The training stage: from captures to a model, with the frames that it never saw."""

import re
from dataclasses import asdict, replace
from math import prod
from pathlib import Path

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.base.progress import say
from fpnet.flow.deployed import HeldOut, Trained
from fpnet.flow.run.folder import Outcome, Report, Run
from fpnet.flow.settings import Settings
from fpnet.flow.stages.outside import read_outside
from fpnet.model.choices import CAPABILITIES
from fpnet.model.lanes import to_csi_port
from fpnet.wifi.channel import shape_text
from fpnet.wifi.channel_models import simulate_channel
from fpnet.wifi.classical import baselines
from fpnet.wifi.dataset import Dataset, load_dataset
from fpnet.wifi.office import simulate_rooms
from fpnet.wifi.splits import Split, default_split, split

_CHANNEL_VALUES = 60_000_000  # of all the BFMs drawn from a channel model, which bounds memory
_CHANNEL_FRAMES = (10_000, 30_000)  # and the bounds of their number


def make(run: Run, folder: Path) -> Outcome:
    settings = run.settings
    settings.check_trainable()
    base = Trained.read(run.path / settings.base) if settings.base else None
    dataset = _frames(settings, base)
    kind = settings.split or default_split(dataset)
    parts = split(dataset, kind, settings.seed)
    if base:
        _check_adaptable(run, base, dataset)
        parts = _sampled(parts, dataset, settings.samples)
    if not dataset.zones and not CAPABILITIES[settings.preset].codec_alone:
        raise FpnetError(f"{settings.data}: no zone folders, which the {settings.preset} preset needs")
    channel = base.channel if base else dataset.channel
    _, tones, antennas, streams = dataset.v.shape
    if settings.outside:  # a fault in these should not wait until training is over
        read_outside(settings, channel or (tones, antennas, streams), dataset.zones, apart_from=dataset)
    zones = f"{len(dataset.zones)} zones" if dataset.zones else "a codec alone"
    source = zones if settings.data else f"{zones}, simulated"
    say(f"Preset {settings.preset}, {source}, BFM {shape_text(dataset.v.shape[1:])}, {kind} split.")

    from fpnet.flow.stages.fit import fit  # only now, so that bad captures are refused before torch loads

    fitted = fit(run, dataset, parts, folder)
    Trained(fitted.spec, list(dataset.zones), channel, fitted.threshold).save(folder)
    csi = None if dataset.h is None else to_csi_port(dataset.h[parts.test])
    HeldOut(dataset.v[parts.validation], dataset.v[parts.test], dataset.zone[parts.test], csi).save(folder)
    data = {
        "path": settings.data,
        "simulated": dataset.simulated,
        "channel_model": settings.channel,
        "channel": channel and asdict(channel),
        "shape": [tones, antennas, streams],
        "zones": len(dataset.zones),
        "frames": {name: len(frames) for name, frames in vars(parts).items()},
    }
    model = {name: getattr(settings, name) for name in ("preset", "seed", "schedule")}
    quality = {"split": kind, **fitted.quality, **_classical(dataset, parts, sum(fitted.spec.code_bits))}
    return Outcome({"model": model, "data": data, "quality": quality})


def _frames(settings: Settings, base: Trained | None) -> Dataset:
    csi = settings.takes_csi
    if settings.data:
        like = base.like if base else None
        return load_dataset(settings.data, settings.selection(), like, without=settings.not_data, csi=csi)
    if settings.channel:
        assert settings.shape
        values = prod(map(int, re.findall(r"\d+", settings.shape)))
        frames = int(np.clip(_CHANNEL_VALUES // max(values, 1), *_CHANNEL_FRAMES))
        return simulate_channel(settings.channel, settings.shape, settings.seed, frames, csi=csi)
    return simulate_rooms(settings.seed, streams=settings.streams, csi=csi)[0]


def _classical(dataset: Dataset, parts: Split, bits: int) -> Report:
    found = baselines(dataset.v[parts.train], dataset.v[parts.validation], dataset.v[parts.test], bits)
    return {"baseline": asdict(found.best), "standard": asdict(found.standard)}


def _check_adaptable(run: Run, base: Trained, dataset: Dataset) -> None:
    data, built = run.settings.data or "The simulated frames", base.spec.zones
    for name in ("preset", "bits", "streams"):
        if getattr(run.settings, name) != (own := getattr(base.spec, name)):
            raise FpnetError(f"{run.path}: an adapted run keeps --{name} {own}. Train a new run.")
    if run.settings.takes_csi != bool(base.spec.receivers):
        raise FpnetError(f"{run.path}: an adapted run keeps its --input. Train a new run.")
    if run.settings.network:
        raise FpnetError(f"{run.path}: an adapted run keeps its layers, so it takes no --network.")
    if dataset.v.shape[1:] != base.spec.shape:
        found, needed = shape_text(dataset.v.shape[1:]), shape_text(base.spec.shape)
        raise FpnetError(f"{data}: its BFMs are {found}, and the model needs {needed}")
    if built and not dataset.zones:
        raise FpnetError(f"{data}: no zone folders, and the model names zones")
    if len(dataset.zones) > built:
        raise FpnetError(f"{data}: it has {len(dataset.zones)} zones, and the model was built for {built}")
    if dropped := [name for name in base.zones if name not in dataset.zones]:
        say(f"Without captures here, these zones are dropped: {', '.join(dropped)}")


def _sampled(parts: Split, dataset: Dataset, samples: int | None) -> Split:
    """Training frames at even steps, which gives each zone and recording its share."""
    if samples is None or samples >= len(parts.train):
        return parts
    chosen = parts.train[np.arange(samples) * len(parts.train) // samples]
    if missed := np.setdiff1d(dataset.zone[parts.train], dataset.zone[chosen]).tolist():
        raise FpnetError(f"--samples {samples} leaves the zone '{dataset.zones[missed[0]]}' without a frame")
    return replace(parts, train=chosen)
