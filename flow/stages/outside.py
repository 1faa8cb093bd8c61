"""The stage that stores the frames from outside the zones. They only score the detector."""

from pathlib import Path

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.base.files import read_json
from fpnet.flow.run.folder import Outcome, Run
from fpnet.flow.settings import UNSET, Settings
from fpnet.wifi.bfm import Bfms
from fpnet.wifi.dataset import load_outside
from fpnet.wifi.office import simulate_office
from fpnet.wifi.readers.contents import Shape


def make(run: Run, folder: Path) -> Outcome:
    """The simulated office brings its own corridor."""
    settings, spec = run.settings, read_json(run.path / "train/spec.json")
    shape = spec["tones"], spec["antennas"], spec["streams"]
    if settings.outside:
        v = read_outside(settings, shape)
    elif not settings.data:
        _, v = simulate_office(settings.seed, streams=settings.streams)
    else:
        v = np.zeros((0, *shape), np.complex64)
    np.save(folder / "frames.npy", v)
    return Outcome({"data": {"outside": settings.outside, "frames": {"outside": len(v)}}})


def read_outside(settings: Settings, shape: Shape, quiet: bool = False) -> Bfms:
    assert settings.outside
    try:
        return load_outside(settings.outside, shape, settings.selection(), quiet)
    except FpnetError as error:  # the setting may be one that the run kept from other data
        raise FpnetError(f"{error}\nTo do without these captures, pass --outside {UNSET}.") from error
