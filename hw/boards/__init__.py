"""The boards that a design can target: the TOML files in this folder, or a user's own of the same form."""

import re
import tomllib
from collections import Counter
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field, StringConstraints, TypeAdapter, ValidationError, with_config
from pydantic_core import ErrorDetails

from fpnet.base.errors import FpnetError, naming
from fpnet.hls_export.family import ECP5, family_of_part

_HERE = Path(__file__).parent
_MOST_BYTES = 1 << 20
# The rest is left to the router. Flip-flops never run out first, so they have no margin.
_USABLE_PERCENT = {"lut": 80, "ff": 100, "dsp": 90, "bram36": 90}

ECP5_PART = re.compile(
    r"LFE5(?P<kind>U|UM|UM5G)-(?P<size>12|25|45|85)F-(?P<speed>[678])(?P<package>[BM]G\d{3})[CI]"
)
_ULTRASCALE_PART = re.compile(r"[0-9a-z]+-[a-z]{4}\d+-[0-9a-z-]+")
_ZYNQ_PART = re.compile(r"x[caq](zu|k2)")

# These go into Tcl, constraints and command lines, so they may hold nothing that those would act on.
_Name = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z0-9][A-Za-z0-9_.:-]*$")]
_Upper = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True, pattern=r"^[A-Za-z0-9_]+$")]
_Count = Annotated[int, Field(gt=0, strict=True)]
_Mhz = Annotated[float, Field(ge=1, le=1000, strict=True)]
_NO_OTHER_KEYS = ConfigDict(extra="forbid")


@with_config(_NO_OTHER_KEYS)
@dataclass(frozen=True)
class Pin:
    site: _Upper
    standard: _Upper
    negative: _Upper | None = None  # the other site of a differential pair
    active_low: bool = False


@with_config(_NO_OTHER_KEYS)
@dataclass(frozen=True)
class Pins:
    """What the self-test design needs of a board. `uart_rx` is the FPGA's input."""

    oscillator_mhz: _Mhz
    oscillator: Pin
    alive_led: Pin
    pass_led: Pin
    fail_led: Pin
    uart_rx: Pin
    uart_tx: Pin
    baud: _Count = 921_600

    @property
    def by_port(self) -> dict[str, Pin]:
        return {port: pin for port, pin in vars(self).items() if isinstance(pin, Pin)}


@with_config(_NO_OTHER_KEYS)
@dataclass(frozen=True)
class Board:
    name: str
    part: _Name
    family: str  # "ultrascale+" or "ecp5"
    lut: _Count
    ff: _Count
    dsp: _Count
    bram36: _Count
    clock_mhz: _Mhz  # the default of CLOCK
    deadline: str | None = None  # the default of DEADLINE
    board_part: _Name | None = None  # Vivado's name for a Zynq board's file, without its version
    programmer: _Name | None = None  # openFPGALoader's name for an ECP5 board
    pins: Pins | None = None

    @property
    def budget(self) -> dict[str, int]:
        """The most of each resource that one design may use."""
        return {kind: getattr(self, kind) * percent // 100 for kind, percent in _USABLE_PERCENT.items()}

    @staticmethod
    def from_json(values: dict[str, Any]) -> Board:
        """The inverse of `dataclasses.asdict`."""
        try:
            return TypeAdapter(Board).validate_python(values)
        except ValidationError as error:
            raise FpnetError(" ".join(map(_explained, error.errors()))) from None


def known_boards() -> list[str]:
    return sorted(path.stem for path in _HERE.glob("*.toml"))


def board(target: str) -> Board:
    """The board of that name, or the one that the file at that path describes."""
    if target.lower() in known_boards():
        path = _HERE / f"{target.lower()}.toml"
    elif not (path := Path(target)).is_file():
        raise FpnetError(
            f"Unknown target {target!r}. The known boards are {', '.join(known_boards())}, "
            "and there is no board file at that path."
        )
    with naming(path):
        values = _read(path)
        if stray := {"name", "family"} & set(values):
            raise FpnetError(f"Leave out `{min(stray)}`: the file's name and the part give it.")
        if "part" not in values:
            raise FpnetError("`part` is missing. It must come before any [table].")
        part, family = _identified(str(values["part"]).strip())
        name = re.sub(r"[^A-Za-z0-9_-]+", "_", path.stem)
        found = Board.from_json(values | {"name": name, "part": part, "family": family})
        _check(found)
    return found


def _read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > _MOST_BYTES:
        raise FpnetError("It is too large for a board file.")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise FpnetError(f"A board file is TOML in UTF-8, and this is not: {error}") from None


def _identified(part: str) -> tuple[str, str]:
    """The part as its maker's tools spell it, and its family."""
    family = family_of_part(part)
    spelt, form = (part.upper(), ECP5_PART) if family is ECP5 else (part.lower(), _ULTRASCALE_PART)
    if not form.fullmatch(spelt):
        raise FpnetError(
            f"The part {part!r} must be a device with its package and speed grade, such as "
            "xczu9eg-ffvb1156-2-e or LFE5U-85F-6BG381C."
        )
    return spelt, family.name


def _check(found: Board) -> None:
    if found.board_part and not _ZYNQ_PART.match(found.part):
        raise FpnetError(f"`board_part` is for a Zynq's processor, and {found.part} has none.")
    if not found.pins:
        return
    pins = found.pins.by_port
    sites = Counter(site for pin in pins.values() for site in (pin.site, pin.negative) if site)
    if shared := [site for site, uses in sites.items() if uses > 1]:
        raise FpnetError(f"Two pins are at the site {shared[0]}.")
    for port, pin in pins.items():
        if pin.negative and port != "oscillator":
            raise FpnetError(f"`pins.{port}` has a `negative`, but only the oscillator may be differential.")
        if pin.active_low and not port.endswith("_led"):
            raise FpnetError(f"`pins.{port}` is `active_low`, which only an LED may be.")


def _explained(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "missing":
        return f"`{key}` is missing."
    if error["type"] == "unexpected_keyword_argument":
        table = (Board, Pins, Pin)[len(error["loc"]) - 1]
        near = get_close_matches(str(error["loc"][-1]).lower(), [field.name for field in fields(table)], n=1)
        return f"`{key}` is unknown." + (f" Did you mean `{near[0]}`?" if near else "")
    if error["type"] == "string_pattern_mismatch":
        return f"`{key}` is {error['input']!r}, which holds a character that no such name has."
    return f"`{key}` is {error['input']!r}. {error['msg']}."
