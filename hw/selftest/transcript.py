"""The power-up test, as a conversation with the bridge that its player repeats from a table."""

from collections.abc import Iterator
from dataclasses import dataclass

from fpnet.hw.driver import IDS, Frames, Model, Register
from fpnet.hw.selftest import protocol
from fpnet.hw.selftest.protocol import Command, Request

_USUAL_ENTRIES = 1 << 14  # four block RAMs of 36 Kib
_FRAMING_ENTRIES = 256  # ample for the requests' heads and CRCs, and the reads of both identities
_EXPECTED = 0x100


@dataclass(frozen=True)
class Transcript:
    entries: list[int]  # each a byte to send or, with bit 8 set, a byte to expect
    frames: int  # how many of the golden frames it holds, counted from the last


def table_entries(model: Model) -> int:
    """It depends on shapes alone. Two frames fit even if every byte that is sent needs an escape."""
    frame = sum(2 * sent + expected for sent, expected in map(model.frame_bytes, IDS))
    return max(_USUAL_ENTRIES, 1 << (2 * frame + _FRAMING_ENTRIES).bit_length())


def record(model: Model, golden: Frames) -> Transcript:
    """As many frames as fit the table. Delimiters, which the bridge ignores, fill its start."""
    size = table_entries(model)
    frame_bytes = sum(sum(model.frame_bytes(core)) for core in IDS)
    count = min(len(golden["code"]), size // frame_bytes)
    while len(entries := _entries(model, {name: frames[-count:] for name, frames in golden.items()})) > size:
        count -= 1
    return Transcript([int(protocol.Slip.END)] * (size - len(entries)) + entries, count)


def _entries(model: Model, frames: Frames) -> list[int]:
    entries: list[int] = []
    for request, reply in _conversation(model, frames):
        entries += [*request.to_bytes(), *(_EXPECTED | byte for byte in reply)]
    return entries


def _conversation(model: Model, frames: Frames) -> Iterator[tuple[Request, bytes]]:
    for core, identity in IDS.items():
        yield Request(Command.READ, core, Register.ID), protocol.right_reply(identity)
        batch, records = model.batch(core, frames), model.records(core, frames)
        step = protocol.buffer_bytes(model) // max(model.frame_bytes(core))
        for first in range(0, len(batch), step):
            sent, expected = batch[first : first + step].tobytes(), records[first : first + step].tobytes()
            (request,) = protocol.batch_requests(model, core, sent, len(expected))
            yield request, protocol.right_reply(words=expected)
