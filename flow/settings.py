"""A run's settings. One that a command leaves out keeps the run's own value."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from fpnet.base.errors import FpnetError
from fpnet.hls_export.request import Sizing
from fpnet.hw.boards import Board, board, known_boards
from fpnet.hw.design import check_prefix
from fpnet.model.choices import (
    CAPABILITIES,
    FEWEST_BITS,
    MOST_BITS,
    PRESET_NAMES,
    SCHEDULES,
    NetworkChoices,
    read_network,
)
from fpnet.wifi.channel_models import CHANNEL_MODELS
from fpnet.wifi.selection import Selection
from fpnet.wifi.splits import SPLITS

CAPTURES = ("data", "outside")
PATHS = (*CAPTURES, "network", "board_file", "origin")  # the settings that may move along with the run
UNSET = "none"  # as the value of a setting that may be None
FEWEST_FRAMES, MOST_FRAMES = 16, 1_000_000

_CHOICES = {
    "preset": PRESET_NAMES,
    "split": SPLITS,
    "schedule": SCHEDULES,
    "channel": CHANNEL_MODELS,
    "input": ("bfm", "csi"),
    "weights": ("fixed", "loadable"),
}
_RANGES = {
    "bits": (FEWEST_BITS, MOST_BITS),
    "seed": (0, 2**32 - 1),
    "frames": (FEWEST_FRAMES, MOST_FRAMES),
    "samples": (1, 1_000_000_000),
}


@dataclass(frozen=True)
class Settings:
    """The defaults are part of the run format: a run that lacks a setting was made with its default."""

    # The frames
    data: str | None = None  # None: the channel model, or else the simulated office
    outside: str | None = None
    left_out: str | None = None  # the place in `data` that `outside` has named. It stays no zone
    channel: str | None = None
    streams: int = 1
    beamformer: str = "auto"
    station: str | None = None
    shape: str | None = None
    axes: str | None = None
    mix_channels: bool = False
    split: str | None = None  # None: by recording where there are enough, else by time
    # The model
    preset: str = "compact"
    network: str | None = None
    network_contents: dict[str, Any] | None = None  # the run's own copy, since the file may be gone later
    input: str = "bfm"
    bits: int = 100
    seed: int = 0
    schedule: str = "default"
    # The hardware
    target: str = "zcu102"
    board_file: str | None = None  # of a user's own target
    board_contents: dict[str, Any] | None = None
    deadline: str | None = None  # None, here and for the next two: the board's
    budget: str | None = None
    clock: float | None = None
    weights: str = "fixed"
    prefix: str = "fpnet"
    frames: int | None = None  # to verify; None: as many as take about a minute
    # Of an adapted run
    base: str | None = None  # the folder in it with the model that training starts from
    origin: str | None = None  # the run that was first adapted, whose bitstreams may serve this one
    samples: int | None = None  # training frames to adapt on; None: all
    freeze_encoder: bool = False

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise FpnetError(f"--{name} is '{value}'; choose from {', '.join(choices)}")
        for name, (least, most) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise FpnetError(f"--{name} is {value}; it must be from {least:,} to {most:,}")
        check_prefix(self.prefix)
        self.selection()
        self.sizing()

    @property
    def loadable(self) -> bool:
        return self.weights == "loadable"

    @property
    def takes_csi(self) -> bool:
        return self.input == "csi"

    @property
    def not_data(self) -> Path | None:
        return Path(self.data, self.left_out) if self.data and self.left_out else None

    def selection(self) -> Selection:
        return Selection(
            self.streams, self.beamformer, self.station, self.shape, self.axes, self.mix_channels
        )

    def board(self) -> Board:
        return Board.from_json(self.board_contents) if self.board_contents else board(self.target)

    def sizing(self) -> Sizing:
        target = self.board()
        clock = target.clock_mhz if self.clock is None else self.clock
        return Sizing(clock, self.deadline or target.deadline or "", self.budget or "", self.loadable)

    def network_choices(self) -> NetworkChoices:
        return NetworkChoices(**self.network_contents or {})

    def changed(self, **changes: Any) -> Settings:
        """None leaves a setting as it is, and `UNSET` clears it."""
        given = {name: _parsed(name, value) for name, value in changes.items() if value is not None}
        if given.get("data") and given.get("channel"):
            raise FpnetError("Give --data or --channel, not both: a channel model stands in for captures.")
        if given.get("channel"):
            given = {"data": None, "outside": None} | given
        elif self.channel and "data" in given:
            given = {"channel": None, "shape": None} | given
        if "target" in given:
            given |= _target(given["target"])
        if "network" in given:
            given["network_contents"] = _network(given["network"], given.get("preset", self.preset))
        changed = replace(self, **given)
        return replace(changed, left_out=changed._left_out_after(self))

    def _left_out_after(self, earlier: Settings) -> str | None:
        if self.data and self.outside and Path(self.data) in Path(self.outside).parents:
            return str(Path(self.outside).relative_to(self.data))
        same_or_moved = self.data == earlier.data or not Path(earlier.data or "").exists()
        return earlier.left_out if same_or_moved else None

    def with_files_reread(self, network: bool) -> Settings:
        """Take up the edits of the user's board file and, if the model may change, of the network file."""
        files = {"target": self.board_file, "network": self.network if network else None}
        return self.changed(**{name: path for name, path in files.items() if path and Path(path).is_file()})

    def check_trainable(self) -> None:
        """Refuse settings that are each right, but do not go together."""
        if self.channel and not self.shape:
            raise FpnetError("--channel needs --shape, as tones x antennas x streams: 250x4x2, say.")
        if self.channel and self.outside:
            raise FpnetError("A channel model has no zones, so nothing is outside them: pass --outside none.")
        if self.channel and not CAPABILITIES[self.preset].codec_alone:
            raise FpnetError(f"The {self.preset} preset needs zones, and a channel model has none.")


def _parsed(name: str, value: Any) -> Any:
    if str(value).lower() == UNSET and getattr(Settings, name) is None:
        return None
    if name in (*CAPTURES, "network"):
        return _existing(name, value)
    if name in _CHOICES:
        return str(value).strip().lower()
    if name == "clock":
        try:
            return float(str(value).lower().removesuffix("mhz"))
        except ValueError:
            raise FpnetError(f"--clock is '{value}'; give it in MHz, such as 220") from None
    return value


def _existing(option: str, name: Path | str) -> str:
    path = Path(name).expanduser()
    if name == "":
        raise FpnetError(f"--{option} is empty; name a file or folder")
    if not path.exists():
        raise FpnetError(f"{path}: no such file or folder (--{option})")
    return str(path.resolve())


def _target(target: Path | str) -> dict[str, Any]:
    path = Path(target).expanduser()
    found = board(str(path))
    if str(target).lower() in known_boards():
        return {"target": found.name, "board_file": None, "board_contents": None}
    return {"target": found.name, "board_file": str(path.resolve()), "board_contents": _contents(found)}


def _network(path: str | None, preset: str) -> dict[str, Any] | None:
    if preset not in PRESET_NAMES or not path:
        return None
    return _contents(read_network(Path(path), preset)) or None


def _contents(record: Board | NetworkChoices) -> dict[str, Any]:
    """As JSON holds it, and only what the file set: a key that a later fpnet adds must change nothing."""

    def only_set(items: list[tuple[str, Any]]) -> dict[str, Any]:
        return {key: value for key, value in items if value not in (None, {})}

    return json.loads(json.dumps(asdict(record, dict_factory=only_set)))
