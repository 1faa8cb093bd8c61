"""Which frames of a file to use, and which BFM to make of them."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from fpnet.base.errors import FpnetError
from fpnet.wifi.channel import Channel, Shape, shape_text
from fpnet.wifi.limits import MOST_STATION_ANTENNAS, check_limits
from fpnet.wifi.readers.axes import parse_axes
from fpnet.wifi.readers.contents import Contents, Reading, Series
from fpnet.wifi.wording import counts_text, shortened

BEAMFORMERS = ("auto", "rx", "tx")

_LINES_SHOWN = 10


@dataclass(frozen=True)
class Selection:
    streams: int = 1
    beamformer: str = "auto"  # the side of a CSI matrix; "auto" is the one with more antennas
    station: str | None = None  # the sender's MAC address, or "sender/addressee"
    shape: str | None = None  # as `describe` lists it, such as "234x3x3"; the tones may be left out
    axes: str | None = None  # of an array, such as "frames,rx,tx,tones,re-im"
    mix_channels: bool = False  # whether a data set's captures may differ in all but the BFM's shape

    def __post_init__(self) -> None:
        check_limits("--streams", streams=self.streams)
        if self.beamformer not in BEAMFORMERS:
            raise FpnetError(f"--beamformer is '{self.beamformer}'; choose from {', '.join(BEAMFORMERS)}")
        if self.shape is not None and not re.fullmatch(r"\d+( ?[xX] ?\d+){1,2}", self.shape):
            raise FpnetError(f"--shape is '{self.shape}'; write it like 234x3x3 or 3x3")
        if self.axes is not None:
            parse_axes(self.axes)


DEFAULT_SELECTION = Selection()


@dataclass(frozen=True)
class CaptureRequest:
    """All that decides what is made of a capture."""

    selection: Selection = DEFAULT_SELECTION
    like: Channel | Shape | None = None  # what a run needs. One of format 1 knows only its BFM's shape.
    usual: Selection = DEFAULT_SELECTION  # the run's own, whose station, shape and axes fill in
    csi: bool = False  # whether the CSI is wanted beside the BFMs

    @property
    def needed(self) -> Channel | None:
        return self.like if self.like is None or isinstance(self.like, Channel) else Channel(self.like)

    @property
    def streams(self) -> int:
        return self.needed.shape[2] if self.needed else self.selection.streams

    @property
    def reading(self) -> Reading:
        axes = self.selection.axes or self.usual.axes
        return Reading(
            parse_axes(axes) if axes else None, self.like is None or isinstance(self.like, Channel)
        )


@dataclass(frozen=True)
class ChosenFrames:
    series: tuple[Series, ...]  # several only if they give the same BFMs; the commonest first
    side: str | None  # of the CSI matrix that beamforms, "rx" or "tx"; None if the file holds BFMs
    channel: Channel


def choose(contents: Contents, request: CaptureRequest) -> ChosenFrames:
    """The frames to use: of those that the options and the run allow, the commonest kind.

    CSI shapes change with rate control. Stations, and the sizes of reports, stand for different devices or
    settings, so there the user chooses.
    """
    if not contents.frames:
        raise FpnetError(
            f"no usable frames in this {contents.format} file ({counts_text(contents.left_out)})"
        )
    if request.csi and contents.holds_bfms:
        raise FpnetError(
            f"it holds only BFMs ({contents.format}), and --input csi needs the channel estimates that they "
            "were made from. Use a CSI capture, or --input bfm"
        )
    wanted = _asked_for(contents, request)
    wanted = [series for series in wanted if min(series.shape[1:]) >= request.streams] or wanted
    if request.needed:
        wanted = _fitting(contents, wanted, request, request.needed)
    if len({(series.station, series.peer) for series in wanted if series.station}) > 1:
        raise FpnetError(f"frames from several stations; pick one with --station:{_listing(contents)}")
    if contents.holds_bfms and len({series.shape[:2] for series in wanted}) > 1:
        raise FpnetError(f"frames of several shapes; pick one with --shape:{_listing(contents)}")
    series = _commonest(contents, wanted, request)
    choice = ChosenFrames(series, _side(contents, series[0], request), _channel(contents, series[0], request))
    _check_usable(choice)
    return choice


def passed_over(contents: Contents, choice: ChosenFrames) -> Counter[str]:
    """The frames of every other series, by the way in which they differ."""
    reasons: Counter[str] = Counter()
    chosen = choice.series[0]
    for series, frames in contents.frames.items():
        if series in choice.series:
            continue
        if (series.station, series.peer) != (chosen.station, chosen.peer):
            reasons["from other stations" if series.station else "from no named station"] += len(frames)
        elif series.shape != chosen.shape:
            reasons[f"of shape {shape_text(series.shape)}, not {shape_text(chosen.shape)}"] += len(frames)
        else:
            reasons[f"of another layout ({layout_text(series.layout, series.band)})"] += len(frames)
    return reasons


def layout_text(layout: str, band: str | None) -> str:
    return ", ".join(filter(None, [layout, band]))


def _asked_for(contents: Contents, request: CaptureRequest) -> list[Series]:
    """A station or shape that the user leaves open is the run's own, if there are such frames."""
    selection = request.selection
    for name in ("station", "shape"):
        narrowed = replace(selection, **{name: getattr(selection, name) or getattr(request.usual, name)})
        if any(_matches(series, narrowed) for series in contents.frames):
            selection = narrowed
    wanted = [series for series in contents.frames if _matches(series, selection)]
    if not wanted:
        options = {"--station": selection.station, "--shape": selection.shape}
        asked = " ".join(f"{option} {value}" for option, value in options.items() if value)
        raise FpnetError(f"no frames match {asked}. The file holds:{_listing(contents)}")
    return wanted


def _matches(series: Series, selection: Selection) -> bool:
    station = (selection.station or "").lower().replace("-", ":")
    if station and station not in (series.station, f"{series.station}/{series.peer}"):
        return False
    shape = tuple(map(int, re.findall(r"\d+", selection.shape or "")))
    return shape in ((), series.shape, series.shape[1:])


def _fitting(
    contents: Contents, wanted: list[Series], request: CaptureRequest, needed: Channel
) -> list[Series]:
    """The series of the run's channel. Where there is none, the refusal speaks of the nearest."""
    differences = {series: _channel(contents, series, request).differences(needed) for series in wanted}
    nearest = min(wanted, key=lambda series: (len(differences[series]), -len(contents.frames[series])))
    if differences[nearest] and max(nearest.shape[1:]) > 1:
        found, needs = (", ".join(side) for side in zip(*differences[nearest].values(), strict=True))
        raise FpnetError(f"does not match the run: it has {found}, and the run needs {needs}")
    return [series for series in wanted if not differences[series]] or [nearest]


def _commonest(contents: Contents, wanted: list[Series], request: CaptureRequest) -> tuple[Series, ...]:
    """Reports count together whatever their columns, and for a run of format 1 frames whatever their band."""
    groups = defaultdict(list)
    for series in sorted(wanted, key=lambda series: -len(contents.frames[series])):
        shape = (*series.shape[:2], request.streams) if contents.holds_bfms else series.shape
        groups[replace(series, shape=shape, band=series.band if request.reading.screened else None)].append(
            series
        )

    def rank(kind: Series) -> tuple[bool, int, Shape]:
        return bool(kind.station), sum(len(contents.frames[series]) for series in groups[kind]), kind.shape

    in_file_order = sorted(groups, key=lambda kind: wanted.index(groups[kind][0]))
    return tuple(groups[max(in_file_order, key=rank)])


def _side(contents: Contents, series: Series, request: CaptureRequest) -> str | None:
    if contents.holds_bfms:
        return None
    if request.selection.beamformer != "auto":
        return request.selection.beamformer
    if request.needed and request.needed.beamformer:
        return request.needed.beamformer
    _, receive, transmit = series.shape
    if receive == transmit:
        return contents.square_beamformer
    return "rx" if receive > transmit else "tx"


def _channel(contents: Contents, series: Series, request: CaptureRequest) -> Channel:
    tones, rows, columns = series.shape
    side = _side(contents, series, request)
    antennas, station_antennas = (columns, rows) if side == "tx" else (rows, columns)
    csi, beamformer = ((rows, columns), side) if side else contents.converted_from
    return Channel(
        shape=(tones, antennas, request.streams),
        mhz=series.mhz,
        plan=series.plan,
        band=series.band,
        csi=csi,
        beamformer=beamformer,
        ports=series.ports,
        station_antennas=station_antennas if request.csi else None,
    )


def _check_usable(choice: ChosenFrames) -> None:
    shape, (tones, antennas, streams) = choice.series[0].shape, choice.channel.shape
    frames = f"frames of shape {shape_text(shape)}"
    if antennas == 1:
        cause = "this is a single-antenna capture"
        if choice.side and max(shape[1:]) > 1:
            cause = f"--beamformer {choice.side} names a side with a single antenna"
        raise FpnetError(f"{cause} ({frames}); a BFM needs two or more")
    if streams > min(shape[1:]):
        raise FpnetError(f"{streams} streams are needed, but {frames} give only {min(shape[1:])}")
    check_limits(frames, tones=tones, antennas=antennas)
    if (choice.channel.station_antennas or 0) > MOST_STATION_ANTENNAS:
        raise FpnetError(
            f"in {frames} the station has {choice.channel.station_antennas} antennas. --input csi takes "
            "one or two, for which the SVD is a single rotation. Pick others with --shape, or use --input bfm"
        )


def _listing(contents: Contents) -> str:
    peers = defaultdict(set)
    for series in contents.frames:
        peers[series.station].add(series.peer)
    lines = []
    for series, frames in sorted(contents.frames.items(), key=lambda item: -len(item[1])):
        link = f"{series.station}/{series.peer}" if len(peers[series.station]) > 1 else series.station
        options = (f"--station {link} " if link else "") + f"--shape {shape_text(series.shape)}"
        details = ", ".join(filter(None, [f"{len(frames):,} frames", series.layout, series.band]))
        lines.append(f"{options}  ({details})")
    return "".join(f"\n  {line}" for line in shortened(lines, _LINES_SHOWN))
