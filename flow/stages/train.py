"""The training stage: from captures to a model, with the frames that it never saw."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.base.files import read_json, write_json
from fpnet.base.progress import say
from fpnet.flow.run.folder import Outcome, Run
from fpnet.flow.stages.outside import read_outside
from fpnet.wifi.dataset import Dataset, load_dataset
from fpnet.wifi.office import simulate_office
from fpnet.wifi.readers.contents import shape_text
from fpnet.wifi.splits import Split, default_split, split


def make(run: Run, folder: Path) -> Outcome:
    settings = run.settings
    if settings.data:
        dataset = load_dataset(settings.data, settings.selection())
    else:
        dataset, _ = simulate_office(settings.seed, streams=settings.streams)
    _, tones, antennas, streams = dataset.v.shape
    kind = settings.split or default_split(dataset)
    parts = split(dataset, kind, settings.seed)
    if settings.base:
        _check_adaptable(run, run.path / settings.base, dataset)
        parts = _sampled(parts, dataset, settings.samples)
    if settings.outside:  # a fault in these should not wait until training is over
        read_outside(settings, (tones, antennas, streams), quiet=True)
    if not (run.path / "train").exists():
        run.save()  # with no model to protect, a command without options resumes this training
    source = f"{len(dataset.zones)} zones" if settings.data else "the simulated office"
    say(f"Preset {settings.preset}, {source}, BFM {tones}x{antennas}x{streams}, {kind} split.")

    from fpnet.flow.stages.fit import fit  # only now, so that bad captures are refused before torch loads

    quality = fit(run, dataset, parts, folder)
    write_json(folder / "zones.json", dataset.zones)
    held_out = {"validation": dataset.v[parts.validation], "test": dataset.v[parts.test]}
    np.savez(folder / "frames.npz", allow_pickle=False, zone=dataset.zone[parts.test], **held_out)
    model = {name: getattr(settings, name) for name in ("preset", "seed", "schedule")}
    data = {
        "path": settings.data,
        "simulated": dataset.simulated,
        "shape": [tones, antennas, streams],
        "zones": len(dataset.zones),
        "frames": {name: len(frames) for name, frames in vars(parts).items()},
    }
    return Outcome({"model": model, "data": data, "quality": {"split": kind, **quality}})


def _check_adaptable(run: Run, base: Path, dataset: Dataset) -> None:
    spec, zones = read_json(base / "spec.json"), read_json(base / "zones.json")
    data = run.settings.data or "The simulated office"
    shape = spec["tones"], spec["antennas"], spec["streams"]
    for name in ("preset", "bits", "streams"):
        if getattr(run.settings, name) != spec[name]:
            raise FpnetError(f"{run.path}: an adapted run keeps --{name} {spec[name]}. Train a new run.")
    if dataset.v.shape[1:] != shape:
        found = shape_text(dataset.v.shape[1:])
        raise FpnetError(f"{data}: its BFMs are {found}, and the model needs {shape_text(shape)}")
    if odd := sorted(set(zones) ^ set(dataset.zones)):
        fault = "has no captures here" if odd[0] in zones else "is new to the model"
        raise FpnetError(f"{data}: adapting needs the model's own zones, but '{odd[0]}' {fault}")


def _sampled(parts: Split, dataset: Dataset, samples: int | None) -> Split:
    """Training frames at even steps, which gives each zone and recording its share."""
    if samples is None or samples >= len(parts.train):
        return parts
    chosen = parts.train[np.arange(samples) * len(parts.train) // samples]
    if missed := np.setdiff1d(dataset.zone[parts.train], dataset.zone[chosen]).tolist():
        raise FpnetError(f"--samples {samples} leaves the zone '{dataset.zones[missed[0]]}' without a frame")
    return replace(parts, train=chosen)
