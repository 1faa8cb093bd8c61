"""The stage that stores the frames from outside the zones. They only score the detector."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.base.progress import say
from fpnet.flow.deployed import Trained
from fpnet.flow.run.folder import Outcome, Run
from fpnet.flow.settings import UNSET, Settings
from fpnet.wifi.channel import Channel, Shape
from fpnet.wifi.dataset import Dataset, load_captures
from fpnet.wifi.office import simulate_office


def make(run: Run, folder: Path) -> Outcome:
    """The simulated office brings its own corridor."""
    settings, trained = run.settings, Trained.read(run.path / "train")
    if settings.outside:
        v = read_outside(settings, trained.like, trained.zones).v
        if settings.data and Path(settings.outside) in (Path(settings.data, zone) for zone in trained.zones):
            say(f"{settings.outside}: the model learnt it as a zone. `fpnet train --again` leaves it out.")
    elif not settings.data and not settings.channel:
        _, v = simulate_office(settings.seed, streams=settings.streams)
    else:
        v = np.zeros((0, *trained.spec.shape), np.complex64)
    np.save(folder / "frames.npy", v)
    return Outcome({"data": {"outside": settings.outside, "frames": {"outside": len(v)}}})


def read_outside(
    settings: Settings, like: Channel | Shape, zones: Sequence[str], apart_from: Dataset | None = None
) -> Dataset:
    """With `apart_from`, the captures are only checked, against that data set too, and nothing is said."""
    assert settings.outside
    try:
        if not zones:
            raise FpnetError(f"{settings.outside}: a codec alone has no zones, and no detector to score")
        quiet = apart_from is not None
        return load_captures(settings.outside, settings.selection(), like, apart_from=apart_from, quiet=quiet)
    except FpnetError as error:  # the setting may be one that the run kept from other data
        raise FpnetError(f"{error}\nTo do without these captures, pass --outside {UNSET}.") from error
