"""The bytes that the self-test's bridge takes and gives. docs/selftest.md describes them."""

import struct
import zlib
from dataclasses import dataclass
from enum import IntEnum

from fpnet.hw.driver import IDS, Model

IDENTITY = 0x5345_4C01  # "SEL", then the protocol's version
REPLY_HEAD = struct.Struct("<BI")  # outcome, value
CRC_BYTES = 4
_REQUEST_HEAD = struct.Struct("<BBHI")  # command, core, address, value
_LEAST_BUFFER_BYTES = 8192


class Command(IntEnum):
    IDENTIFY = 1
    VERDICT = 2
    READ = 3
    WRITE = 4
    SEND = 5
    SEND_LAST = 6


class Outcome(IntEnum):
    DONE = 0xA0
    DAMAGED = 0xA1
    STALLED = 0xA2


class Slip(IntEnum):
    END = 0xC0
    ESC = 0xDB
    ESC_END = 0xDC
    ESC_ESC = 0xDD


END, _ESC = bytes([Slip.END]), bytes([Slip.ESC])


@dataclass(frozen=True)
class Request:
    command: Command
    core: str = "sta"
    address: int = 0
    value: int = 0
    words: bytes = b""

    def to_bytes(self) -> bytes:
        head = _REQUEST_HEAD.pack(self.command, list(IDS).index(self.core), self.address, self.value)
        escaped = with_crc(head + self.words).replace(_ESC, bytes([Slip.ESC, Slip.ESC_ESC]))
        return END + escaped.replace(END, bytes([Slip.ESC, Slip.ESC_END])) + END


def with_crc(content: bytes) -> bytes:
    return content + zlib.crc32(content).to_bytes(CRC_BYTES, "little")


def right_reply(value: int = 0, words: bytes = b"") -> bytes:
    return with_crc(REPLY_HEAD.pack(Outcome.DONE, value) + words)


def buffer_bytes(model: Model) -> int:
    """The size of each of the bridge's two buffers: a power of two that holds any frame or record."""
    largest = max(size for core in IDS for size in model.frame_bytes(core))
    return max(_LEAST_BUFFER_BYTES, 1 << (largest - 1).bit_length())


def batch_requests(model: Model, core: str, data: bytes, reply_bytes: int) -> list[Request]:
    """One batch, a buffer at a time. Only the last of them is answered with words."""
    word, step = model.word_bytes, buffer_bytes(model)
    *parts, last = (data[start : start + step] for start in range(0, len(data), step))
    padding = -len(last) % word
    final = Request(Command.SEND_LAST, core, word - padding, reply_bytes // word, last + bytes(padding))
    return [*(Request(Command.SEND, core, words=part) for part in parts), final]
