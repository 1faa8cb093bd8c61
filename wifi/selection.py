"""Which frames of a file to use, and which BFM to make of them."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from fpnet.base.errors import FpnetError
from fpnet.wifi.limits import check_limits
from fpnet.wifi.readers.contents import Contents, Series, Shape, counts_text, shape_text

BEAMFORMERS = ("auto", "rx", "tx")


@dataclass(frozen=True)
class Selection:
    streams: int = 1
    beamformer: str = "auto"  # the side of a CSI matrix; "auto" is the one with more antennas
    station: str | None = None  # the sender's MAC address, or "sender/addressee"
    shape: str | None = None  # as `describe` lists it, such as "234x3x3"; the tones may be left out

    def __post_init__(self) -> None:
        check_limits("--streams", streams=self.streams)
        if self.beamformer not in BEAMFORMERS:
            raise FpnetError(f"--beamformer is '{self.beamformer}'; choose from {', '.join(BEAMFORMERS)}")
        if self.shape is not None and not re.fullmatch(r"\d+( ?[xX] ?\d+){1,2}", self.shape):
            raise FpnetError(f"--shape is '{self.shape}'; write it like 234x3x3 or 3x3")


DEFAULT_SELECTION = Selection()


def beamformer_side(contents: Contents, series: Series, selection: Selection) -> str | None:
    """The side of the CSI matrix that beamforms, "rx" or "tx"; None for a file that holds BFMs already."""
    if contents.holds_bfms:
        return None
    if selection.beamformer != "auto":
        return selection.beamformer
    _, receive, transmit = series.shape
    if receive == transmit:
        return contents.square_beamformer
    return "rx" if receive > transmit else "tx"


def widest_bfm(contents: Contents, series: Series, selection: Selection) -> Shape:
    """(tones, antennas, the most streams) that a series can give."""
    tones, rows, columns = series.shape
    antennas = columns if beamformer_side(contents, series, selection) == "tx" else rows
    return tones, antennas, min(rows, columns)


def filled_in(selection: Selection, usual: Selection, contents: Contents) -> Selection:
    """A station or shape that `selection` leaves open is `usual`'s, if there are such frames."""
    for name in ("station", "shape"):
        narrowed = replace(selection, **{name: getattr(selection, name) or getattr(usual, name)})
        if any(_matches(series, narrowed) for series in contents.frames):
            selection = narrowed
    return selection


def choose_series(contents: Contents, selection: Selection, like: Shape | None) -> Series:
    """The one series to use.

    CSI shapes change with rate control, so the commonest wins. Stations, and the shapes of reports, stand for
    different devices or settings, so there the user chooses, unless only one fits the run.
    """
    if not contents.frames:
        causes = counts_text(contents.left_out)
        raise FpnetError(f"no usable frames in this {contents.format} file ({causes})")
    wanted = [series for series in contents.frames if _matches(series, selection)]
    if not wanted:
        options = {"--station": selection.station, "--shape": selection.shape}
        asked = " ".join(f"{option} {value}" for option, value in options.items() if value)
        raise FpnetError(f"no frames match {asked}. The file holds:{_listing(contents)}")
    if like and contents.holds_bfms:
        wanted = [series for series in wanted if series.shape[:2] == like[:2]] or wanted
    if len({(series.station, series.peer) for series in wanted if series.station}) > 1:
        raise FpnetError(f"frames from several stations; pick one with --station:{_listing(contents)}")
    if contents.holds_bfms and len({series.shape for series in wanted}) > 1:
        raise FpnetError(f"frames of several shapes; pick one with --shape:{_listing(contents)}")
    return max(wanted, key=lambda series: (bool(series.station), len(contents.frames[series]), series.shape))


def passed_over(contents: Contents, chosen: Series) -> Counter[str]:
    """The frames of every other series, by the way in which they differ."""
    reasons: Counter[str] = Counter()
    for series, frames in contents.frames.items():
        if (series.station, series.peer) != (chosen.station, chosen.peer):
            reasons["from other stations" if series.station else "from no named station"] += len(frames)
        elif series.shape != chosen.shape:
            reasons[f"of shape {shape_text(series.shape)}, not {shape_text(chosen.shape)}"] += len(frames)
        elif series != chosen:
            reasons[f"of another layout ({series.layout})"] += len(frames)
    return reasons


def _matches(series: Series, selection: Selection) -> bool:
    station = (selection.station or "").lower().replace("-", ":")
    if station and station not in (series.station, f"{series.station}/{series.peer}"):
        return False
    shape = tuple(map(int, re.findall(r"\d+", selection.shape or "")))
    return shape in ((), series.shape, series.shape[1:])


def _listing(contents: Contents) -> str:
    lines = []
    for series, frames in contents.frames.items():
        peers = {other.peer for other in contents.frames if other.station == series.station}
        link = f"{series.station}/{series.peer}" if len(peers) > 1 else series.station
        options = (f"--station {link} " if link else "") + f"--shape {shape_text(series.shape)}"
        details = ", ".join(filter(None, [f"{len(frames):,} frames", series.layout]))
        lines.append(f"\n  {options}  ({details})")
    return "".join(lines)
