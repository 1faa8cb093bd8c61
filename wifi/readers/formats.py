"""Recognise a capture's format from its content, and hand it to its reader."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from fpnet.base.errors import FpnetError, naming
from fpnet.wifi.limits import check_bytes
from fpnet.wifi.readers.array_files import is_array
from fpnet.wifi.readers.arrays import read_array
from fpnet.wifi.readers.atheros import is_atheros, read_atheros
from fpnet.wifi.readers.buffers import Buffer, buffer_of, spooled
from fpnet.wifi.readers.contents import Contents, Reading
from fpnet.wifi.readers.feitcsi import is_feitcsi, read_feitcsi
from fpnet.wifi.readers.intel import is_intel, read_intel
from fpnet.wifi.readers.nexmon import holds_nexmon, read_nexmon
from fpnet.wifi.readers.pcap import is_pcap
from fpnet.wifi.readers.picoscenes import is_picoscenes, read_picoscenes
from fpnet.wifi.readers.reports import read_reports

HEAD_BYTES = 65536  # enough to tell the formats apart
ESP32_CAUSE = "this is ESP32 CSI, which has one antenna and so gives no BFM; a BFM needs two or more"

_GZIP = b"\x1f\x8b\x08"
_ARCHIVES = (_GZIP, b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")  # and bzip2, xz, zstd

_Reader = Callable[[Buffer, Reading], Contents]


def _read_pcap(data: Buffer, reading: Reading) -> Contents:
    return read_nexmon(data, reading.screened) if holds_nexmon(data) else read_reports(data)


# The formats that are known by their first bytes come first.
_READERS: tuple[tuple[Callable[[bytes], bool], _Reader], ...] = (
    (is_pcap, _read_pcap),
    (is_array, read_array),
    (is_picoscenes, lambda data, _: read_picoscenes(data)),
    (is_feitcsi, lambda data, _: read_feitcsi(data)),
    (is_intel, lambda data, _: read_intel(data)),
    (is_atheros, lambda data, _: read_atheros(data)),
)


def read_contents(path: Path, reading: Reading) -> Contents:
    with naming(path):
        size = path.stat().st_size
        if path.is_dir():
            raise FpnetError("this is a folder, not a capture file")
        if size == 0:
            raise FpnetError("the file is empty")
        check_bytes(size)
        with path.open("rb") as file:
            if file.read(len(_GZIP)) == _GZIP:
                return _read_gzipped(file, reading)
            data = buffer_of(file)
        return _reader_for(data[:HEAD_BYTES])(data, reading)


def is_esp32(head: bytes) -> bool:
    """The CSV of Espressif's esp-csi, or of the ESP32 CSI Tool: by its rows' first field, or a column."""
    return b"CSI_DATA" in head or b"sig_mode" in head


def _reader_for(head: bytes) -> _Reader:
    if head.startswith(_ARCHIVES) or head.startswith(b"ustar", 257):
        raise FpnetError("not a capture but an archive; unpack it")
    for recognises, read in _READERS:
        if recognises(head):
            return read
    if is_esp32(head):
        raise FpnetError(ESP32_CAUSE)
    raise FpnetError(
        "not a capture: fpnet reads pcap and pcapng (beamforming reports, Nexmon), "
        "Intel 5300, Atheros, FeitCSI and PicoScenes logs, and .npy, .npz, .mat and HDF5 arrays"
    )


def _read_gzipped(file: IO[bytes], reading: Reading) -> Contents:
    """A stream that is cut short gives what it has, as a plain file would."""
    notes: list[str] = []

    def chunks() -> Iterator[bytes]:
        file.seek(0)
        try:
            with gzip.GzipFile(fileobj=file) as stream:
                yield from iter(lambda: stream.read1(HEAD_BYTES), b"")
        except EOFError:
            notes[:] = ["its gzip stream is cut short"]
        except (gzip.BadGzipFile, zlib.error) as error:
            raise FpnetError(f"this gzip file is damaged: {error}") from None

    head = b""
    for chunk in chunks():  # what is no capture is refused before it is all unpacked
        if len(head := head + chunk) >= HEAD_BYTES:
            break
    contents = _reader_for(head[:HEAD_BYTES])(spooled(chunks()), reading)
    contents.notes.extend(notes)
    return contents
