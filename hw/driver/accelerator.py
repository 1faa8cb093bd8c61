"""One core in its shell, at the other end of a link."""

from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .ports import DriverError, Frames, Model
from .registers import IDS, Control, Record, Register, Status
from .weights import read_weights

_VERDICT_POLLS = 10_000  # a core judges a file some 40 cycles after its end, and a link may buffer that end


class Link(Protocol):
    """The way to one shell. Every call has a time limit, and raises DriverError on a fault."""

    @property
    def capacity(self) -> int:
        """The most bytes in a batch of frames, either way."""

    def read(self, offset: int) -> int: ...

    def write(self, offset: int, value: int) -> None: ...

    def exchange(self, data: bytes, reply_bytes: int, cycles: int) -> bytes:
        """Send one batch and take its records, if any, which the shell makes well within `cycles`."""

    def reset(self) -> None:
        """Drop all that is in flight. The shell is in reset meanwhile."""


class Accelerator:
    """One programmed core, "sta" or "ap"."""

    def __init__(self, model: Model, core: str, link: Link) -> None:
        self.model, self.core, self._link = model, core, link
        self._check_logic()
        self.reset()
        self._digest = self.digest() if self.loadable else model.digest
        if not self.loadable:
            self._check_digest()
        if self.holds(model.digest) and any(port.payload == "result" for port in model.ports(core)):
            self.set_threshold(model.threshold)

    @property
    def loadable(self) -> bool:
        return self.core in self.model.architectures

    def read(self, register: int) -> int:
        return int(self._link.read(int(register)))

    def digest(self) -> str:
        """Of the model that the core holds now."""
        return f"{self.read(Register.DIGEST_HIGH):08x}{self.read(Register.DIGEST_LOW):08x}"

    def holds(self, digest: str) -> bool:
        return Model.digest_in(self.core, self.digest()) == Model.digest_in(self.core, digest)

    def set_threshold(self, threshold: int) -> None:
        """From the next batch on, a frame is anomalous when its score exceeds `threshold`."""
        if not isinstance(threshold, (int, np.integer)) or not 0 <= threshold < 2**32:
            raise DriverError(f"The threshold must be an integer from 0 to 2^32 - 1, not {threshold!r}.")
        self._write(Register.THRESHOLD, threshold)

    def reset(self) -> None:
        """Drop all that is in flight and zero the counters. The threshold and a whole model stay."""
        self._write(Register.CONTROL, Control.RESET)
        self._link.reset()
        self._write(Register.CONTROL, 0)
        self.await_verdict()

    def load_weights(self, path: Path | str) -> None:
        """Replace the core's model. A file that is refused here never reaches the core."""
        if not self.loadable:
            raise DriverError(
                f"This {self.core.upper()}'s weights are fixed. Build it with WEIGHTS=loadable."
            )
        weights, architecture = read_weights(Path(path)), self.model.architectures[self.core]
        if weights.core != self.core:
            raise DriverError(f"{path} is for the {weights.core.upper()}, not the {self.core.upper()}.")
        if weights.architecture != architecture:
            raise DriverError(
                f"{path} is for architecture {weights.architecture}, but the core's is {architecture}. "
                "It needs a bitstream of its own."
            )
        if not self.send_weights(weights.to_bytes()):
            raise DriverError(f"The core refused {path}: it was damaged on the way. Load it again.")
        self._digest = weights.digest

    def send_weights(self, data: bytes) -> bool:
        """Send a file's bytes unchecked. Returns whether the core accepts them."""
        self._check_logic()
        self._write(Register.CONTROL, Control.LOAD)
        self._exchange(data, 0, 4 * len(data))
        return not self.await_verdict() & Status.NO_WEIGHTS

    def encode(self, tones: NDArray[Any]) -> NDArray[np.uint8]:
        """On the STA: [frames, tones, lanes] to codewords, [frames, code_bytes]."""
        self._require("sta")
        return self.run(tones)["code"]

    def decode(self, code: NDArray[np.uint8]) -> tuple[NDArray[np.int8], NDArray[np.void] | None]:
        """On the AP: codewords to BFMs, [frames, tones, lanes], and [frames] of RESULT, if it has zones."""
        self._require("ap")
        found = self.run(code)
        return found["bfm_out"], found.get("result")

    def run(self, frames: NDArray[Any]) -> Frames:
        """Any number of frames for the core's input, to what its outputs carry."""
        model, source = self.model, self.model.ports(self.core)[0]
        if frames.dtype != source.lane_type or frames.shape[1:] != source.shape:
            found = f"{frames.dtype} {frames.shape[1:]}"
            raise DriverError(f"Each frame must be {source.lane_type} of shape {source.shape}, not {found}.")
        records = np.empty((len(frames), model.frame_bytes(self.core)[1]), np.uint8)
        step = max(1, self._capacity())
        for first in range(0, len(frames), step):
            batch = model.batch(self.core, {source.payload: frames[first : first + step]})
            records[first : first + step] = self.exchange(batch)
        if (records[:, -1] & int(Record.NO_WEIGHTS)).any():
            raise DriverError(f"The {self.core.upper()} holds no whole model. Load {self.core}.weights.")
        if records[:, -1].any():
            raise DriverError(f"Frame {np.flatnonzero(records[:, -1])[0]} reached the shell cut short.")
        return model.outputs(self.core, records)

    def latency(self) -> int:
        """Cycles through the idle core, at its own ports. A gap on the link only adds, so the least wins."""
        frame, counts = np.zeros(self.model.frame_bytes(self.core)[0], np.uint8), []
        for _ in range(4):
            self.exchange(frame)
            counts.append(self.read(Register.LATENCY))
        return min(counts)

    def exchange(self, batch: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Send bytes as one batch. Returns [records, record bytes]: one for each frame that was begun."""
        frame_bytes, record_bytes = self.model.frame_bytes(self.core)
        frames = -(-batch.size // frame_bytes)
        if not 0 < frames <= self._capacity():
            raise DriverError(f"A batch holds 1 to {self._capacity()} frames, not {frames}.")
        self._check_logic()
        self._check_digest()
        words = (frame_bytes + record_bytes) // self.model.word_bytes
        cycles = 4 * frames * (self.model.cycles[self.core] + words)
        reply = self._exchange(batch.tobytes(), frames * record_bytes, cycles)
        return np.frombuffer(reply, np.uint8).reshape(frames, record_bytes)

    def _write(self, register: Register, value: int) -> None:
        self._link.write(int(register), int(value))  # PYNQ takes no other kind of integer

    def _exchange(self, data: bytes, reply_bytes: int, cycles: int) -> bytes:
        try:
            return self._link.exchange(data, reply_bytes, cycles)
        except BaseException as error:  # Ctrl-C too: a DMA must stop before its buffers are freed
            try:
                self.reset()
            except DriverError:
                raise error from None  # the link is dead, and the first fault says why
            raise

    def await_verdict(self) -> int:
        """STATUS, once no load is under way."""
        for _ in range(_VERDICT_POLLS):
            status = self.read(Register.STATUS)
            if not status & Status.LOADING:
                return status
        raise DriverError(f"The {self.core.upper()} never ended its load.")

    def _capacity(self) -> int:
        return self._link.capacity // max(self.model.frame_bytes(self.core))

    def _require(self, core: str) -> None:
        if core != self.core:
            raise DriverError(f"That needs {core}.bit, but {self.core}.bit is loaded.")

    def _check_logic(self) -> None:
        if (identity := self.read(Register.ID)) != IDS[self.core]:
            raise DriverError(f"The loaded design is not {self.core}.bit: its ID is {identity:#010x}.")
        if self.loadable:
            found, wanted = f"{self.read(Register.ARCHITECTURE):08x}", self.model.architectures[self.core]
            if found != wanted:
                raise DriverError(f"{self.core}.bit has architecture {found}, not {wanted}. Build it again.")

    def _check_digest(self) -> None:
        """Another program may have changed the FPGA. A core with no model says so in its records."""
        if not self.holds(self._digest) and not self.read(Register.STATUS) & Status.NO_WEIGHTS:
            remedy = f"Load {self.core}.weights again." if self.loadable else "Build it again."
            raise DriverError(f"{self.core}.bit holds model {self.digest()}, not {self._digest}. {remedy}")


def self_test(accelerator: Accelerator, golden: Frames) -> None:
    """Raise unless a cut batch is reported, and the golden vectors then match in every bit."""
    if not accelerator.exchange(np.zeros(1, np.uint8))[0, -1] & Record.TRUNCATED:
        raise DriverError("A batch that ended in mid-frame gave no error record.")
    check_frames(accelerator, golden)


def check_frames(accelerator: Accelerator, golden: Frames) -> None:
    """Raise unless the core, at the model's own threshold, gives what `golden` holds."""
    model, threshold = accelerator.model, accelerator.read(Register.THRESHOLD)
    accelerator.set_threshold(model.threshold)
    try:
        found = accelerator.run(golden[model.ports(accelerator.core)[0].payload])
    finally:
        accelerator.set_threshold(threshold)
    for name, frames in found.items():
        wrong = np.flatnonzero((frames != golden[name]).reshape(len(frames), -1).any(axis=1))
        if len(wrong):
            raise DriverError(
                f"{name} differs in {len(wrong)} of {len(frames)} frames, first in frame {wrong[0]}."
            )
