"""Nexmon CSI: UDP packets in a pcap, one for each core and spatial stream of a measurement.

csiread scales each packet by a power of two of its own, which would change the ratios between antennas and
so the BFM. The values are therefore unpacked here, with their exponents as sent.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from fpnet.wifi.bfm import Indices, Matrices
from fpnet.wifi.readers.contents import CUT_SHORT, DAMAGED, OTHER_TRAFFIC, Contents, Series
from fpnet.wifi.readers.pcap import Packet, packets
from fpnet.wifi.tones import tone_plan

_IP_OFFSETS = {1: 14, 101: 0, 113: 16, 276: 20}  # by link type: Ethernet, raw IP, and `tcpdump -i any`
_UDP, _PORT, _MAGIC = b"\x11", (5500).to_bytes(2), b"\x11\x11"
_HEADER = 18
_PLAIN_TONES = slice(4 * 3, 4 * 27)  # bytes that hold CSI at every bandwidth
_BANDWIDTHS = {2: 20, 3: 40, 4: 80}  # MHz, by bits 11 to 13 of the chanspec
# Older firmware sent other codes for the same chips.
_CHIPS = {
    0x0001: "bcm4339",
    0x0065: "bcm43455c0",
    0xA6DC: "bcm43455c0",
    0x0003: "bcm4358",
    0xDEAD: "bcm4358",
    0x006A: "bcm4366c0",
    0xE834: "bcm4366c0",
}
_FLOAT_BITS = {"bcm4358": (9, 5), "bcm4366c0": (12, 6)}  # mantissa with sign, exponent; the rest send int16


@dataclass(frozen=True)
class _Measurement:
    position: int
    station: str
    sequence: int
    chip: str
    mhz: int
    parts: dict[tuple[int, int], bytes]  # by (core, stream)


def holds_nexmon(data: bytes) -> bool:
    return any(_payload(packet) for packet in packets(data, Counter()))


def read_nexmon(data: bytes) -> Contents:
    contents = Contents("Nexmon", _decode)
    for measurement in _measurements(data, contents.left_out):
        _drop_copies(measurement.parts)
        cores, streams = (sorted(set(numbers)) for numbers in zip(*measurement.parts, strict=True))
        if len(measurement.parts) < len(cores) * len(streams):
            contents.left_out["parts of incomplete measurements"] += len(measurement.parts)
            continue
        shape = (len(_usable_tones(measurement.mhz)), len(cores), len(streams))
        layout = f"{measurement.chip}, {measurement.mhz} MHz, cores {cores}, streams {streams}"
        contents.frames[Series(shape, layout, measurement.station)].append(
            (measurement.position, measurement)
        )
    return contents


def _drop_copies(parts: dict[tuple[int, int], bytes]) -> None:
    """Asked for more streams than a frame had, the chip repeats one that it has."""
    seen = set()
    for core, stream in sorted(parts):
        sample = (core, parts[core, stream][_PLAIN_TONES])
        if sample in seen:
            del parts[core, stream]
        seen.add(sample)


def _payload(packet: Packet) -> bytes:
    """The UDP payload if it is Nexmon's, else nothing."""
    if packet.link not in _IP_OFFSETS:
        return b""
    ip = packet.data[_IP_OFFSETS[packet.link] :]
    return ip[28:] if (ip[:1], ip[9:10], ip[22:24], ip[28:30]) == (b"\x45", _UDP, _PORT, _MAGIC) else b""


def _measurements(data: bytes, left_out: Counter[str]) -> Iterator[_Measurement]:
    """Join the neighbouring packets that one Wi-Fi frame caused."""
    current = None
    for packet in packets(data, left_out):
        single = _single(packet)
        if isinstance(single, str):
            left_out[single] += 1
        elif current and _continues(current, single):
            current.parts.update(single.parts)
        else:
            if current:
                yield current
            current = single
    if current:
        yield current


def _continues(current: _Measurement, single: _Measurement) -> bool:
    (part,) = single.parts
    if single.sequence == 0 and part == (0, 0):  # some firmware leaves every sequence number at 0
        return False
    keys = [(each.station, each.sequence, each.chip, each.mhz) for each in (current, single)]
    return keys[0] == keys[1] and part not in current.parts


def _single(packet: Packet) -> _Measurement | str:
    """A measurement of this packet alone, or the reason why there is none."""
    payload = _payload(packet)
    if not payload:
        return OTHER_TRAFFIC
    sequence, chanspec, code = (int.from_bytes(payload[at : at + 2], "little") for at in (10, 14, 16))
    mhz = _BANDWIDTHS.get(chanspec >> 11 & 7)
    if mhz is None:
        return DAMAGED
    if code not in _CHIPS:
        return f"from an unknown chip ({code:#06x})"
    size = 4 * _fft_size(mhz)
    if len(payload) < _HEADER + size:
        return CUT_SHORT
    config = payload[12] | payload[13]  # which of the two bytes is used depends on the chip
    parts = {(config & 7, config >> 3 & 7): payload[_HEADER : _HEADER + size]}
    return _Measurement(packet.position, payload[4:10].hex(":"), sequence, _CHIPS[code], mhz, parts)


def _fft_size(mhz: int) -> int:
    return mhz * 16 // 5


@cache
def _usable_tones(mhz: int) -> Indices:
    """The data tones, less those that may hold something else.

    At 20 MHz, legacy frames leave 27 and 28 empty. The firmware writes its PHY status over tone 28 at 20 MHz,
    and over tone 2 otherwise.
    """
    plan = tone_plan("legacy" if mhz == 20 else "VHT", mhz)
    assert plan
    _, data = plan
    return data if mhz == 20 else data[np.abs(data) > 2]


def _decode(series: Series, measurements: Sequence[_Measurement]) -> Matrices:
    _, cores, streams = series.shape
    first = measurements[0]
    raw = b"".join(each.parts[part] for each, part in product(measurements, sorted(first.parts)))
    values = unpack_values(raw, first.chip).reshape(len(measurements), cores, streams, -1)
    return np.moveaxis(values[..., _usable_tones(first.mhz)], -1, 1)  # in FFT order, negative tones come last


def unpack_values(raw: bytes, chip: str) -> Matrices:
    """One complex value from each four bytes."""
    if chip not in _FLOAT_BITS:
        return np.frombuffer(raw, "<i2").astype(np.float64).view(np.complex128)
    width, exponent_bits = _FLOAT_BITS[chip]
    words = np.frombuffer(raw, "<u4").astype(np.int64)
    half = 1 << exponent_bits - 1
    exponent = (words + half) % (2 * half) - half
    real, imaginary = (
        (field & (1 << width - 1) - 1) * (1 - 2 * (field >> width - 1 & 1))
        for field in (words >> exponent_bits + width, words >> exponent_bits)
    )
    return (real + 1j * imaginary) * 2.0**exponent
