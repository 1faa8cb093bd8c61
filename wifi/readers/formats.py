"""Recognise a capture's format from its content, and hand it to its reader."""

from collections.abc import Callable
from pathlib import Path

from fpnet.base.errors import FpnetError, naming
from fpnet.wifi.limits import check_bytes
from fpnet.wifi.readers.arrays import is_array, read_array
from fpnet.wifi.readers.atheros import is_atheros, read_atheros
from fpnet.wifi.readers.contents import Contents
from fpnet.wifi.readers.intel import is_intel, read_intel
from fpnet.wifi.readers.nexmon import holds_nexmon, read_nexmon
from fpnet.wifi.readers.pcap import is_pcap
from fpnet.wifi.readers.picoscenes import is_picoscenes, read_picoscenes
from fpnet.wifi.readers.reports import read_reports

HEAD_BYTES = 65536  # enough to tell the formats apart

_ARCHIVES = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")  # gzip, bzip2, xz, zstd


def _read_pcap(data: bytes) -> Contents:
    return read_nexmon(data) if holds_nexmon(data) else read_reports(data)


# The formats with a magic number come first.
_READERS = (
    (is_pcap, _read_pcap),
    (is_array, read_array),
    (is_picoscenes, read_picoscenes),
    (is_intel, read_intel),
    (is_atheros, read_atheros),
)


def reader_for(head: bytes) -> Callable[[bytes], Contents] | None:
    return next((read for recognises, read in _READERS if recognises(head)), None)


def read_contents(path: Path) -> Contents:
    with naming(path):
        size = path.stat().st_size
        if path.is_dir():
            raise FpnetError("this is a folder, not a capture file")
        if size == 0:
            raise FpnetError("the file is empty")
        check_bytes(size)
        data = path.read_bytes()
        if data.startswith(_ARCHIVES) or data.startswith(b"ustar", 257):
            raise FpnetError("not a capture but an archive; unpack it")
        read = reader_for(data[:HEAD_BYTES])
        if read is None:
            raise FpnetError(
                "not a capture: fpnet reads pcap and pcapng (beamforming reports, Nexmon), "
                "Intel 5300, Atheros and PicoScenes logs, and .npy, .npz and .mat arrays"
            )
        return read(data)
