"""What a user may ask of training. It is apart from the presets so that checking a request needs no torch."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from pydantic.dataclasses import dataclass

from fpnet.base.errors import FpnetError, naming
from fpnet.model.spec import Part

SCHEDULES = ("default", "paper", "quick")
FEWEST_BITS, MOST_BITS = 40, 2048

_NUMBER_BITS = range(2, 9)
_MOST_LAYERS = 4
_LARGEST_FILE = 2**16
_ALL = ("widths", "weight_bits", "activation_bits")


@dataclass(frozen=True)
class Capabilities:
    """What a preset can do."""

    tables: Mapping[str, tuple[str, ...]]  # of a network file, each with its keys
    widest: int  # hidden layer
    codec_alone: bool = False
    csi_input: bool = False


CAPABILITIES = {
    "compact": Capabilities(
        {"encoder": _ALL[1:], "decoder": _ALL, "head": _ALL}, widest=2048, codec_alone=True, csi_input=True
    ),
    "paper": Capabilities(
        {"encoder": _ALL[1:], "decoder": _ALL, "head": ("weight_bits",), "adblock": _ALL},
        widest=64,
        csi_input=True,
    ),
}
PRESET_NAMES = tuple(CAPABILITIES)


@dataclass(frozen=True)
class PartChoices:
    """None leaves a choice to the preset."""

    widths: tuple[int, ...] | None = None
    weight_bits: int | None = None
    activation_bits: int | None = None

    def over(self, part: Part) -> Part:
        return replace(part, **{key: value for key, value in vars(self).items() if value is not None})


@dataclass(frozen=True)
class NetworkChoices:
    """A network file's contents. `NetworkChoices(**asdict(choices))` gives them back, through JSON too."""

    encoder: PartChoices = PartChoices()
    decoder: PartChoices = PartChoices()
    head: PartChoices = PartChoices()
    adblock: PartChoices = PartChoices()


NO_CHOICES = NetworkChoices()


def read_network(path: Path, preset: str) -> NetworkChoices:
    """Layer widths and bit widths from a TOML file. Names may be in any case."""
    with naming(path):
        if path.stat().st_size > _LARGEST_FILE:
            raise FpnetError("too large for a network file")
        try:
            document = tomllib.loads(path.read_text("utf-8-sig"))
        except ValueError as error:
            raise FpnetError(f"not TOML in UTF-8: {error}") from None
        if not document:
            raise FpnetError("it is empty: it has no table, such as [head]")
        tables = _by_name(document, CAPABILITIES[preset].tables, f"table of the {preset} preset")
        return NetworkChoices(**{name: _part(preset, name, table) for name, table in tables.items()})


def _part(preset: str, name: str, table: object) -> PartChoices:
    if not isinstance(table, dict):
        raise FpnetError(f"'{name}' must be a table: write [{name}], and its keys on the lines below")
    widest, known = CAPABILITIES[preset].widest, CAPABILITIES[preset].tables[name]
    values = _by_name(table, known, f"key of [{name}]")
    bits = {key: _whole(x, _NUMBER_BITS, f"[{name}] {key}") for key, x in values.items() if key != "widths"}
    if (widths := values.get("widths")) is None:
        return PartChoices(None, **bits)
    if not isinstance(widths, list) or len(widths) > _MOST_LAYERS:
        raise FpnetError(f"[{name}] widths must list up to {_MOST_LAYERS} hidden layers, such as [32, 16]")
    return PartChoices(tuple(_whole(x, range(1, widest + 1), f"A width of [{name}]") for x in widths), **bits)


def _by_name(table: Mapping[str, object], known: Collection[str], kind: str) -> dict[str, object]:
    found = {}
    for typed, value in table.items():
        name = typed.lower().replace("-", "_")
        if name not in known:
            guess = "".join(f"Did you mean '{near}'? " for near in get_close_matches(name, known, 1))
            raise FpnetError(f"'{typed}' is no {kind}. {guess}It has {', '.join(known)}.")
        if name in found:
            raise FpnetError(f"'{name}' is given twice, as a {kind}")
        found[name] = value
    return found


def _whole(value: object, allowed: range, what: str) -> int:
    if type(value) is not int or value not in allowed:
        raise FpnetError(f"{what} is {value!r}; it must be a whole number from {allowed[0]} to {allowed[-1]}")
    return value
