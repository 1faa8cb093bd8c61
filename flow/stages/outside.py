"""The stage that stores the frames from outside the zones. They only score the detector."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.base.progress import say
from fpnet.flow.deployed import Trained
from fpnet.flow.run.folder import Outcome, Run
from fpnet.flow.settings import UNSET, Settings
from fpnet.model.lanes import to_csi_port
from fpnet.wifi.channel import Channel, Shape
from fpnet.wifi.dataset import Dataset, digest, load_captures, load_dataset
from fpnet.wifi.office import simulate_rooms


def make(run: Run, folder: Path) -> Outcome:
    """The simulated office brings its own corridor."""
    settings, trained = run.settings, Trained.read(run.path / "train")
    learnt = settings.left_out in trained.zones and settings.outside == str(settings.not_data)
    if learnt:  # by a model of format 1
        say(f"{settings.outside}: not scored, as it is a zone of the model. See `fpnet train --again`.")
    if settings.outside and not learnt:
        _check_apart(run, trained)
        outside = read_outside(settings, trained.like, trained.zones)
    elif not settings.data and not settings.channel:
        _, outside = simulate_rooms(settings.seed, streams=settings.streams, csi=settings.takes_csi)
    else:
        none = np.zeros(0, np.int64)
        outside = Dataset(np.zeros((0, *trained.spec.shape), np.complex64), none, none, ())
    np.save(folder / "frames.npy", outside.v if outside.h is None else to_csi_port(outside.h))
    return Outcome({"data": {"outside": settings.outside, "frames": {"outside": len(outside.v)}}})


def _check_apart(run: Run, trained: Trained) -> None:
    """Training checks the outside captures that it is given. This is for those that come later."""
    settings, record = run.settings, run.record("outside")
    if not (settings.data and settings.outside and Path(settings.data).exists()):
        return
    if record and record.inputs["captures"] != digest(settings.outside):
        data = load_dataset(settings.data, settings.selection(), trained.like, without=settings.not_data)
        read_outside(settings, trained.like, trained.zones, apart_from=data)


def read_outside(
    settings: Settings, like: Channel | Shape, zones: Sequence[str], apart_from: Dataset | None = None
) -> Dataset:
    """With `apart_from`, the captures are only checked, against that data set too, and nothing is said."""
    assert settings.outside
    try:
        if not zones:
            raise FpnetError(f"{settings.outside}: a codec alone has no zones, and no detector to score")
        quiet = apart_from is not None
        return load_captures(
            settings.outside,
            settings.selection(),
            like,
            apart_from=apart_from,
            csi=settings.takes_csi,
            quiet=quiet,
        )
    except FpnetError as error:  # the setting may be one that the run kept from other data
        raise FpnetError(f"{error}\nTo do without these captures, pass --outside {UNSET}.") from error
