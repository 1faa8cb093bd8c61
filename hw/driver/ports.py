"""The cores' ports, and how their beats lie in the shell's words. See docs/ports.md and shell.md."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

RESULT = np.dtype([("score", "<u4"), ("zone", "<u2"), ("anomalous", "u1"), ("reserved", "u1")])

Frames = dict[str, NDArray[Any]]
"""What crosses the ports for some frames, by each port's payload."""


class DriverError(Exception):
    """A fault of the board, the build folder or the input. The message names it."""


@dataclass(frozen=True)
class Port:
    """A stream of a core. A frame is `beats` beats of `lanes` values, lane 0 lowest."""

    name: str
    payload: str
    beats: int
    lanes: int

    @property
    def carries_tones(self) -> bool:
        return self.payload not in ("code", "result")

    @property
    def lane_type(self) -> np.dtype[Any]:
        types: dict[str, Any] = {"csi_in": "<i2", "code": "u1", "result": RESULT}
        return np.dtype(types.get(self.payload, "i1"))

    @property
    def beat_bytes(self) -> int:
        return self.lanes * self.lane_type.itemsize

    @property
    def bits(self) -> int:
        return 8 * self.beat_bytes

    @property
    def record_bytes(self) -> int:
        """Of a beat in a record, which leaves out the result's reserved byte."""
        return self.beat_bytes - (self.payload == "result")

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one frame's array."""
        if self.carries_tones:
            return self.beats, self.lanes
        return (self.lanes,) if self.payload == "code" else ()

    def to_bytes(self, frames: NDArray[Any]) -> NDArray[np.uint8]:
        """[frames, beats, beat_bytes]."""
        return np.ascontiguousarray(frames).view(np.uint8).reshape(len(frames), self.beats, self.beat_bytes)

    def from_bytes(self, data: NDArray[np.uint8]) -> NDArray[Any]:
        return np.ascontiguousarray(data).ravel().view(self.lane_type).reshape(-1, *self.shape)


def core_ports(
    tones: int, lanes: int, code_bytes: int, csi_lanes: int = 0, has_result: bool = True
) -> dict[str, tuple[Port, ...]]:
    """Each core's input, then its outputs, in the order in which a frame meets the cores."""
    channel = (
        Port("s_csi", "csi_in", tones, csi_lanes) if csi_lanes else Port("s_bfm", "bfm_in", tones, lanes)
    )
    result = [Port("m_result", "result", 1, 1)] if has_result else []
    return {
        "sta": (channel, Port("m_code", "code", 1, code_bytes)),
        "ap": (Port("s_code", "code", 1, code_bytes), Port("m_bfm", "bfm_out", tones, lanes), *result),
    }


@dataclass(frozen=True)
class Model:
    """What a driver must know of a design. A build folder's manifest.json holds it."""

    digest: str
    tones: int
    lanes: int
    code_bytes: int
    threshold: int
    cycles: dict[str, int]  # each core's expected latency, for timeouts
    clock_mhz: float = 220  # the first release's manifests name none
    csi_lanes: int = 0  # of an STA that takes channel estimates
    has_result: bool = True
    architectures: dict[str, str] = field(default_factory=dict)  # of loadable cores

    @staticmethod
    def digest_in(core: str, digest: str) -> str:
        """The part of a model's digest that concerns the core. An STA serves every model with its encoder."""
        return digest[:8] + "0" * 8 if core == "sta" else digest

    def ports(self, core: str) -> tuple[Port, ...]:
        return core_ports(self.tones, self.lanes, self.code_bytes, self.csi_lanes, self.has_result)[core]

    @property
    def word_bytes(self) -> int:
        """The width of both shells' streams: a tone is always one word."""
        widest = max(self.lanes, self.ports("sta")[0].beat_bytes)
        return max(8, 1 << (widest - 1).bit_length())

    def body_and_tail(self, core: str) -> tuple[Port | None, Port | None]:
        """A record is a word for each beat of the body, then a block that holds the tail and the status."""
        sinks = self.ports(core)[1:]
        body = next((port for port in sinks if port.carries_tones), None)
        return body, next((port for port in sinks if not port.carries_tones), None)

    def frame_bytes(self, core: str) -> tuple[int, int]:
        """The sizes of one frame in and one record out."""
        body, tail = self.body_and_tail(core)
        return self._size(self.ports(core)[0]), (self._size(body) if body else 0) + self._size(tail)

    def batch(self, core: str, frames: Frames) -> NDArray[np.uint8]:
        """[frames, bytes]: the core's input as the shell takes it."""
        source = self.ports(core)[0]
        return self._words(source, frames[source.payload])

    def records(self, core: str, frames: Frames) -> NDArray[np.uint8]:
        """[frames, bytes]: the core's outputs as the shell gives them."""
        words = np.hstack([self._words(port, frames[port.payload]) for port in self.ports(core)[1:]])
        return np.pad(words, ((0, 0), (0, self.frame_bytes(core)[1] - words.shape[1])))

    def outputs(self, core: str, records: NDArray[np.uint8]) -> Frames:
        """The reverse of `records`."""
        found, start = {}, 0
        for port in self.ports(core)[1:]:
            size = self._size(port)
            words = records[:, start : start + size].reshape(len(records), port.beats, size // port.beats)
            beats = np.zeros((len(records), port.beats, port.beat_bytes), np.uint8)
            beats[..., : port.record_bytes] = words[..., : port.record_bytes]
            found[port.payload], start = port.from_bytes(beats), start + size
        return found

    def _size(self, port: Port | None) -> int:
        """A word a tone, or a block of whole words with room for the status."""
        if port and port.carries_tones:
            return port.beats * self.word_bytes
        return ((port.record_bytes if port else 0) // self.word_bytes + 1) * self.word_bytes

    def _words(self, port: Port, frames: NDArray[Any]) -> NDArray[np.uint8]:
        size = self._size(port)
        words = np.zeros((len(frames), port.beats, size // port.beats), np.uint8)
        words[..., : port.beat_bytes] = port.to_bytes(frames)
        return words.reshape(len(frames), size)
