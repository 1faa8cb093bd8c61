"""What a user asks of each core: a deadline, a budget and a clock. It loads neither torch nor FINN."""

import math
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from fractions import Fraction

from fpnet.base.errors import FpnetError
from fpnet.hls_export.family import Family
from fpnet.hls_export.folding.resources import KINDS, Resources

_CORES = ("sta", "ap")
_NUMBER = r"(\d{1,12}\.?\d{0,12}|\.\d{1,12})"
_MICROSECONDS = {"ns": Fraction(1, 1000), "us": Fraction(1), "ms": Fraction(1000), "s": Fraction(10**6)}
_KIND_NAMES = {name + plural: name for name in KINDS for plural in ("", "s")}
_KIND_NAMES |= {"bram": "bram36", "brams": "bram36"}


@dataclass(frozen=True)
class Request:
    """For one core. Without a deadline it is made as fast as pays; with one, as small as meets it."""

    core: str
    family: Family
    clock_mhz: float
    budget: Resources  # for the core and its shell together
    deadline_us: float | None = None
    loadable: bool = False
    shell: Resources = field(default_factory=Resources)
    board: str = "board"
    available: Resources | None = None  # the board's own limit, if the user's budget may be less

    @property
    def deadline_cycles(self) -> int | None:
        if self.deadline_us is None:
            return None
        return math.floor(Fraction(str(self.deadline_us)) * Fraction(str(self.clock_mhz)))


@dataclass(frozen=True)
class Point:
    """A design on a core's curve of area against latency."""

    deadline: str  # the DEADLINE that gives it; empty for the default
    cycles: int
    resources: Resources  # estimated, with the shell


@dataclass(frozen=True)
class Sizing:
    """The settings for both cores, as the user typed them."""

    clock_mhz: float
    deadline: str = ""
    budget: str = ""
    loadable: bool = False

    def __post_init__(self) -> None:
        parse_deadline(self.deadline)
        parse_budget(self.budget)
        if not 1 <= self.clock_mhz < math.inf:
            raise FpnetError(f"CLOCK={self.clock_mhz:g}: give the clock in MHz, 1 or more, such as 220.")

    def request(
        self, core: str, board: str, family: Family, available: Resources, shell: Resources | None = None
    ) -> Request:
        if self.clock_mhz > family.fastest_mhz:
            raise FpnetError(
                f"CLOCK={self.clock_mhz:g} is too fast for the {board}: on {family.name} parts, the cores' "
                f"pipelines are cut for at most {family.fastest_mhz:g} MHz."
            )
        asked = parse_budget(self.budget).get(core, {})
        limits = {kind: min(most, asked.get(kind, most)) for kind, most in asdict(available).items()}
        return Request(
            core,
            family,
            self.clock_mhz,
            Resources(**limits),
            parse_deadline(self.deadline).get(core),
            self.loadable,
            shell or Resources(),
            board,
            available,
        )


def parse_deadline(text: str) -> dict[str, float]:
    """Microseconds by core, from `16us` or `sta=2us,ap=16us`. A named core overrides the unnamed time."""

    def refuse(cause: str) -> FpnetError:
        return FpnetError(f"DEADLINE={text}: {cause}. Write it like 16us, or sta=500ns,ap=16us.")

    times: dict[str, float] = {}
    for core, value in _items(text):
        if core not in ("", *_CORES):
            raise refuse(f"{core!r} is no core")
        if core in times:
            raise refuse(f"it gives {f'the {core.upper()}' if core else 'the cores'} two times")
        if re.fullmatch(_NUMBER, value):
            raise refuse(f"{value} needs a unit: ns, us or ms")
        match = re.fullmatch(rf"{_NUMBER}([num]?s)(ec)?", value)
        if not match or not Fraction(match[1]):
            raise refuse(f"{value!r} is no time above zero")
        times[core] = float(Fraction(match[1]) * _MICROSECONDS[match[2]])
    return {core: time for core in _CORES if (time := times.get(core, times.get("")))}


def parse_budget(text: str) -> dict[str, dict[str, float]]:
    """Limits by core and resource, from `lut=3000,ap.dsp=16`. A named core overrides the unnamed limit."""

    def refuse(cause: str) -> FpnetError:
        return FpnetError(f"BUDGET={text}: {cause}. Write it like lut=3000,dsp=16, or sta.lut=3000.")

    limits: dict[str, dict[str, float]] = {core: {} for core in ("", *_CORES)}
    without_separators = re.sub(r"(?<=\d)[,_](?=\d{3}(?!\d))", "", text)
    for key, value in _items(without_separators):
        core, _, name = key.rpartition(".")
        if core not in limits:
            raise refuse(f"{core!r} is no core")
        if name not in _KIND_NAMES:
            raise refuse(f"{name or value!r} is none of {', '.join(KINDS)}")
        if _KIND_NAMES[name] in limits[core]:
            raise refuse(f"it gives {key} twice")
        if not (match := re.fullmatch(rf"{_NUMBER}(k?)", value)):
            raise refuse(f"{value!r} is no count")
        count = Fraction(match[1]) * (1000 if match[2] else 1)
        if count.denominator > 1 and _KIND_NAMES[name] != "bram36":
            raise refuse(f"{value} is no whole number")
        limits[core][_KIND_NAMES[name]] = float(count)
    return {core: limits[""] | limits[core] for core in _CORES if limits[""] or limits[core]}


def _items(text: str) -> Iterator[tuple[str, str]]:
    """The key, perhaps empty, and the value of each item. Commas, semicolons or spaces part the items."""
    plain = text.casefold().replace("\N{GREEK SMALL LETTER MU}", "u").strip().strip("'\"")
    plain = re.sub(r"\s*[=:]\s*", "=", plain)
    plain = re.sub(r"(?<=\d)\s+(?=([num]?s(ec)?|k)\b)", "", plain)
    for item in re.findall(r"[^,;\s]+", plain):
        key, _, value = item.rpartition("=")
        yield key, value
