"""A run's settings. One that a command leaves out keeps the run's own value."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fpnet.base.errors import FpnetError
from fpnet.hw.boards import board
from fpnet.model.choices import FEWEST_BITS, MOST_BITS, PRESET_NAMES, SCHEDULES
from fpnet.wifi.selection import Selection
from fpnet.wifi.splits import SPLITS

CAPTURES = ("data", "outside")
PATHS = CAPTURES  # the settings that may move along with the run
UNSET = "none"  # as the value of a setting that may be None
FEWEST_FRAMES, MOST_FRAMES = 16, 1_000_000

_CHOICES = {"preset": PRESET_NAMES, "split": SPLITS, "schedule": SCHEDULES}
_RANGES = {
    "bits": (FEWEST_BITS, MOST_BITS),
    "seed": (0, 2**32 - 1),
    "frames": (FEWEST_FRAMES, MOST_FRAMES),
    "samples": (1, 1_000_000_000),
}


@dataclass(frozen=True)
class Settings:
    data: str | None = None  # None: the simulated office
    outside: str | None = None
    preset: str = "compact"
    split: str | None = None  # None: by recording where there are enough, else by time
    bits: int = 100
    seed: int = 0
    schedule: str = "default"
    streams: int = 1
    beamformer: str = "auto"
    station: str | None = None
    shape: str | None = None
    target: str = "zcu102"
    frames: int | None = None  # to verify; None: as many as take about a minute
    base: str | None = None  # of an adapted run: the folder in it with the model that training starts from
    samples: int | None = None  # training frames to adapt on; None: all
    freeze_encoder: bool = False

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise FpnetError(f"--{name} is '{value}'; choose from {', '.join(choices)}")
        for name, (least, most) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise FpnetError(f"--{name} is {value}; it must be from {least:,} to {most:,}")
        board(self.target)
        self.selection()

    def selection(self) -> Selection:
        return Selection(self.streams, self.beamformer, self.station, self.shape)

    def changed(self, **changes: Any) -> "Settings":
        """None leaves a setting as it is, and `UNSET` clears it."""
        given = {name: value for name, value in changes.items() if value is not None}
        for name, value in given.items():
            if value == UNSET and getattr(Settings, name) is None:
                given[name] = None
            elif name in CAPTURES:
                given[name] = _existing(name, value)
        return replace(self, **given)


def _existing(option: str, name: Path | str) -> str:
    path = Path(name).expanduser()
    if name == "":
        raise FpnetError(f"--{option} is empty; name a folder")
    if not path.exists():
        raise FpnetError(f"{path}: no such file or folder (--{option})")
    return str(path.resolve())
