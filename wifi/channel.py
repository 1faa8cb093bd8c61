"""What a model must know of the channel that it was trained on, to tell whether a capture is of the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

Shape = tuple[int, int, int]

_SIDES = {"rx": "receiver", "tx": "transmitter"}


@dataclass(frozen=True)
class Channel:
    """A field is None where the captures do not say, and then agrees with anything."""

    shape: Shape  # of the BFM: (tones, antennas, streams)
    mhz: int | None = None
    plan: str | None = None  # which of the band's tones these are
    band: str | None = None
    csi: tuple[int, int] | None = None  # (receive, transmit) antennas of the CSI behind the BFM
    beamformer: str | None = None  # the side of that CSI: "rx" or "tx"
    ports: str | None = None  # the receiver's antenna ports or cores
    station_antennas: int | None = None  # only where the STA takes the CSI itself

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Channel:
        """The inverse of `dataclasses.asdict` and JSON."""
        values = dict(stored)
        values.update({key: tuple(values[key]) for key in ("shape", "csi") if values.get(key)})
        return cls(**values)

    def __str__(self) -> str:
        return ", ".join(self._phrases().values())

    def differences(self, other: Channel) -> dict[str, tuple[str, str]]:
        """By field, this channel's value and the other's in words, where both are known and they differ."""
        ours, theirs = self._phrases(), other._phrases()
        return {key: (ours[key], theirs[key]) for key in ours if theirs.get(key, ours[key]) != ours[key]}

    def _phrases(self) -> dict[str, str]:
        phrases = {
            "shape": f"BFMs of {shape_text(self.shape)}",
            "mhz": self.mhz and f"{self.mhz} MHz",
            "plan": self.plan,
            "band": self.band and f"the {self.band} band",
            "csi": self.csi and f"CSI of {shape_text(self.csi)} (rx x tx)",
            "beamformer": self.beamformer and f"the {_SIDES[self.beamformer]} as beamformer",
            "ports": self.ports,
            "station_antennas": self.station_antennas and f"{self.station_antennas} station antenna(s)",
        }
        return {key: phrase for key, phrase in phrases.items() if phrase}


def common_channel(channels: Sequence[Channel]) -> Channel:
    """What channels of one BFM shape have in common: the value of each field that all which know it share."""
    shared: dict[str, Any] = {}
    for field in vars(channels[0]):
        known = {getattr(channel, field) for channel in channels} - {None}
        shared[field] = known.pop() if len(known) == 1 else None
    return replace(channels[0], **shared)


def shape_text(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape))
