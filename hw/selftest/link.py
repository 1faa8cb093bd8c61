"""The serial line to the self-test's bridge, as a link for the driver."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import serial

from fpnet.hw.driver import DriverError, Model
from fpnet.hw.selftest import protocol
from fpnet.hw.selftest.protocol import CRC_BYTES, REPLY_HEAD, Command, Outcome, Request

GRACE_SECONDS = 2.0  # that every wait gets beyond what its bytes and cycles need
_QUIET_SECONDS = 0.1  # well above a USB adapter's delay
_BITS_A_BYTE = 10


class Bridge:
    """One request at a time, each with a time limit."""

    def __init__(self, line: serial.Serial) -> None:
        self._line = line
        self._in_step = False

    def ask(self, request: Request, reply_bytes: int = 0, seconds: float = 0) -> tuple[int, bytes]:
        """The reply's value and words. `seconds` is how long the board may work on it."""
        line, sent = self._line, request.to_bytes()
        limit = GRACE_SECONDS + seconds + self._duration(len(sent) + reply_bytes)
        try:
            if not self._in_step:
                self._resynchronise()
            self._in_step = False  # until the whole reply is in, whatever interrupts it
            line.timeout = line.write_timeout = limit
            line.write(sent)
            head = self._read(REPLY_HEAD.size)
            outcome, value = REPLY_HEAD.unpack(head)
            if outcome not in list(Outcome):
                raise self._garbled()
            rest = self._read(CRC_BYTES + (reply_bytes if outcome == Outcome.DONE else 0))
        except OSError as error:
            raise DriverError(f"The line at {line.port} broke off. Is the cable in? ({error})") from error
        words = rest[:-CRC_BYTES]
        if protocol.with_crc(head + words) != head + rest:
            raise self._garbled()
        if outcome == Outcome.DAMAGED:
            raise DriverError(f"A request was damaged on its way through {line.port}: the line is noisy.")
        self._in_step = True
        if outcome == Outcome.STALLED:
            raise DriverError(f"The {request.core.upper()} did not answer a batch with its records.")
        return value, words

    def _duration(self, count: int) -> float:
        return count * _BITS_A_BYTE / self._line.baudrate

    def _read(self, count: int) -> bytes:
        if len(data := self._line.read(count)) < count:
            raise DriverError(
                f"The board fell silent on {self._line.port}. Check the cable, that this is the port of the "
                "FPGA's own UART, and that selftest.bit is programmed."
            )
        return bytes(data)

    def _garbled(self) -> DriverError:
        return DriverError(
            f"{self._line.port} gave no right reply: the line is noisy, or it is another device's."
        )

    def _resynchronise(self) -> None:
        """End whatever request the bridge has half heard, and drop whatever it has left to say."""
        line = self._line
        line.timeout, line.write_timeout = _QUIET_SECONDS, GRACE_SECONDS
        line.write(protocol.END)
        deadline = time.monotonic() + GRACE_SECONDS
        while line.read(4096):
            if time.monotonic() > deadline:
                raise self._garbled()


@dataclass(frozen=True)
class SerialLink:
    """The driver's `Link` to one of the two shells."""

    bridge: Bridge
    model: Model
    core: str

    @property
    def capacity(self) -> int:
        return protocol.buffer_bytes(self.model)

    def read(self, offset: int) -> int:
        return self.bridge.ask(Request(Command.READ, self.core, offset))[0]

    def write(self, offset: int, value: int) -> None:
        self.bridge.ask(Request(Command.WRITE, self.core, offset, value))

    def exchange(self, data: bytes, reply_bytes: int, cycles: int) -> bytes:
        *parts, last = protocol.batch_requests(self.model, self.core, data, reply_bytes)
        seconds = cycles / (self.model.clock_mhz * 1e6)
        for part in parts:
            self.bridge.ask(part, 0, seconds)
        return self.bridge.ask(last, reply_bytes, seconds)[1]

    def reset(self) -> None:
        """The bridge holds nothing between requests."""


@contextmanager
def connect(port: str, baud: int) -> Iterator[Bridge]:
    try:
        line = serial.Serial(port, baud, exclusive=True)
    except (OSError, ValueError) as error:
        raise DriverError(f"Cannot open {port} as a serial port: {error}") from error
    with line:
        bridge = Bridge(line)
        if (identity := bridge.ask(Request(Command.IDENTIFY))[0]) != protocol.IDENTITY:
            raise DriverError(
                f"The self-test at {port} is of another version, {identity:#010x}. Build it again."
            )
        yield bridge
