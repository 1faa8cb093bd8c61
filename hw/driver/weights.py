"""A core's weights file. docs/weights.md has the format, and rtl/fpnet_loader.sv reads it in hardware."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

from .ports import DriverError
from .registers import IDS

_MAGIC = b"FPNETWT1"
_SIGNATURE = struct.Struct("<8sIII")  # magic, the core's ID, architecture, bytes of tables
_MODEL = struct.Struct("<QI")  # digest, threshold
_LARGEST_FILE = 1 << 26  # the most that the DMA sends at once
HEADER_BYTES = _SIGNATURE.size + _MODEL.size


@dataclass(frozen=True)
class Weights:
    core: str
    architecture: str  # 8 hex digits
    digest: str  # 16 hex digits
    threshold: int
    tables: bytes

    def signature(self) -> bytes:
        """The start of every file that this architecture takes."""
        return _SIGNATURE.pack(_MAGIC, IDS[self.core], int(self.architecture, 16), len(self.tables))

    def to_bytes(self) -> bytes:
        content = self.signature() + _MODEL.pack(int(self.digest, 16), self.threshold) + self.tables
        return with_checksum(content + bytes(-(len(content) + 4) % 8))


def with_checksum(content: bytes) -> bytes:
    return content + zlib.crc32(content).to_bytes(4, "little")


def read_weights(path: Path) -> Weights:
    try:
        with Path(path).open("rb") as file:
            data = file.read(_LARGEST_FILE)
    except OSError as error:
        raise DriverError(f"Cannot read {path}: {error.strerror}") from error
    if len(data) < HEADER_BYTES or not data.startswith(_MAGIC):
        raise DriverError(f"{path} is no fpnet weights file.")
    _, identity, architecture, size = _SIGNATURE.unpack_from(data)
    digest, threshold = _MODEL.unpack_from(data, _SIGNATURE.size)
    core = {value: name for name, value in IDS.items()}.get(identity)
    if not core or with_checksum(data[:-4]) != data:
        raise DriverError(f"{path} is damaged or cut short: its checksum is wrong. Copy it again.")
    return Weights(core, f"{architecture:08x}", f"{digest:016x}", threshold, data[HEADER_BYTES:][:size])
