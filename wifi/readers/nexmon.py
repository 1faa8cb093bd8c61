"""Nexmon CSI: UDP packets in a pcap, one for each core and spatial stream of a measurement.

The values are unpacked here, with their exponents as sent. csiread's Nexmon reader needs to be told the chip
and the bandwidth, checks no length, and joins no packets.
"""

import struct
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache, partial
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpnet.wifi.bfm import Indices, Matrices
from fpnet.wifi.readers.buffers import Buffer, release_pages
from fpnet.wifi.readers.contents import CUT_SHORT, DAMAGED, OTHER_TRAFFIC, Contents, Series
from fpnet.wifi.readers.pcap import Packet, packets
from fpnet.wifi.tones import plan_name, tone_plan

_IP_OFFSETS = {1: 14, 101: 0, 113: 16, 276: 20}  # by link type: Ethernet, raw IP, and `tcpdump -i any`
_UDP, _PORT, _MAGIC = b"\x11", (5500).to_bytes(2), b"\x11\x11"
_IP_AND_UDP = 28  # bytes
_HEADER = struct.Struct("<4x6s4H")  # sender, sequence number, core and stream, chanspec, chip
_PLAIN_TONES = range(3, 27)  # they hold CSI at every bandwidth
_BANDWIDTHS = {2: 20, 3: 40, 4: 80}  # MHz, by bits 11 to 13 of the chanspec
_BANDS = {0: "2.4 GHz", 3: "5 GHz"}  # by its bits 14 and 15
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
_IMDEA_TRAILER = 128  # bytes of time stamps after the CSI
_PROBED_PACKETS = 256
_BATCH_VALUES = 2**16


class _Source(NamedTuple):
    """What the packets of one measurement share."""

    station: bytes
    sequence: int
    code: int  # the chip's, or IMDEA's frame counter
    chanspec: int
    chip: str


class _Measurement(NamedTuple):
    position: int
    source: _Source
    parts: dict[tuple[int, int], int]  # where the values lie in the file, by (core, stream)


def holds_nexmon(data: Buffer) -> bool:
    return any(_payload(packet) for packet in packets(data, Counter()))


def read_nexmon(data: Buffer, screened: bool) -> Contents:
    contents = Contents("Nexmon", partial(_decode, data))
    imdea_chip = _imdea_chip(data) if screened else None
    if imdea_chip:
        contents.notes.append(
            "read as IMDEA's variant of Nexmon, which counts frames where others name the chip"
        )
    dead = 0
    for measurement in _measurements(data, contents.left_out, imdea_chip):
        parts, source = measurement.parts, measurement.source
        samples = {
            part: data[at + 4 * _PLAIN_TONES.start : at + 4 * _PLAIN_TONES.stop] for part, at in parts.items()
        }
        live = {
            part: sample
            for part, sample in samples.items()
            if not (screened and _is_dead(sample, source.chip))
        }
        dead += len(parts) - len(live)
        kept = _without_copies(live)
        if not kept:
            contents.left_out["all zero"] += 1
        elif series := _series(source.station, source.chanspec, source.chip, kept):
            contents.frames[series].add(measurement.position, *(parts[part] for part in kept))
        else:
            contents.left_out["parts of incomplete measurements"] += len(kept)
    if dead:
        contents.notes.append(
            f"{dead:,} packet(s) of dead cores or streams hold only zeros, and are no antennas"
        )
    if screened:
        _drop_narrow_frames(contents)
    return contents


def unpack_values(raw: bytes, chip: str) -> Matrices:
    """One complex value from each four bytes."""
    if chip not in _FLOAT_BITS:
        return np.frombuffer(raw, "<i2").astype(np.float64).view(np.complex128)
    width, exponent_bits = _FLOAT_BITS[chip]
    words = np.frombuffer(raw, "<i4")
    exponent = words << 32 - exponent_bits >> 32 - exponent_bits  # signed
    real, imaginary = (
        (field & (1 << width - 1) - 1) * (1 - 2 * (field >> width - 1 & 1))
        for field in (words >> exponent_bits + width, words >> exponent_bits)
    )
    return np.ldexp(real, exponent) + 1j * np.ldexp(imaginary, exponent)


def _payload(packet: Packet) -> bytes:
    """The UDP payload if it is Nexmon's, else nothing."""
    if packet.link not in _IP_OFFSETS:
        return b""
    ip = packet.data[_IP_OFFSETS[packet.link] :]
    ours = (ip[:1], ip[9:10], ip[22:24], ip[28:30]) == (b"\x45", _UDP, _PORT, _MAGIC)
    return ip[_IP_AND_UDP:] if ours else b""


def _value_bytes(chanspec: int) -> int:
    """Four for each point of the FFT; 0 for an unknown bandwidth."""
    return _BANDWIDTHS.get(chanspec >> 11 & 7, 0) * 64 // 5


def _imdea_chip(data: Buffer) -> str | None:
    """If this is the output of IMDEA's extractor, a chip with its number format: the one that reads smoothly.

    It is known by a chip field that counts up or, as a single measurement needs, by its trailer.
    """
    found = (payload for payload in map(_payload, packets(data, Counter())) if len(payload) >= _HEADER.size)
    payloads = list(islice(found, _PROBED_PACKETS))
    if not payloads:
        return None
    *_, chanspecs, codes = zip(*map(_HEADER.unpack_from, payloads), strict=True)
    rises = [(after - before) % 65536 < 256 for before, after in pairwise(codes) if after != before]
    counts = 2 * sum(rises) > len(rises) and not set(codes) <= set(_CHIPS)
    size = _value_bytes(chanspecs[0])
    trailer = len(payloads[0]) == _HEADER.size + size + _IMDEA_TRAILER
    if not size or not (counts or (trailer and len(payloads) <= 16)):
        return None
    raw = b"".join(
        payload[_HEADER.size :][:size] for payload in payloads if len(payload) >= _HEADER.size + size
    )

    def smoothness(chip: str) -> float:
        by_20_mhz = unpack_values(raw, chip).reshape(-1, size // 256, 64)
        return float(_coherence(by_20_mhz).max(axis=1).sum())

    return max(("bcm4366c0", "bcm43455c0"), key=smoothness)


def _measurements(data: Buffer, left_out: Counter[str], imdea_chip: str | None) -> Iterator[_Measurement]:
    """Join the neighbouring packets that one Wi-Fi frame caused."""
    current = None
    for packet in packets(data, left_out):
        single = _single(packet, imdea_chip)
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
    if single.source.sequence == 0 and part == (0, 0):  # some firmware leaves every sequence number at 0
        return False
    return current.source == single.source and part not in current.parts


def _single(packet: Packet, imdea_chip: str | None) -> _Measurement | str:
    """A measurement of this packet alone, or the reason why there is none."""
    payload = _payload(packet)
    if not payload:
        return OTHER_TRAFFIC
    if len(payload) < _HEADER.size:
        return CUT_SHORT
    station, sequence, config, chanspec, code = _HEADER.unpack_from(payload)
    chip, size = imdea_chip or _CHIPS.get(code), _value_bytes(chanspec)
    if not size:
        return DAMAGED
    if chip is None:
        return f"from an unknown chip ({code:#06x})"
    if len(payload) < _HEADER.size + size:
        return CUT_SHORT
    config = config & 0xFF | config >> 8  # which of the two bytes is used depends on the chip
    part = (config >> 2 & 3, config & 3) if imdea_chip else (config & 7, config >> 3 & 7)
    values = packet.start + len(packet.data) - len(payload) + _HEADER.size
    return _Measurement(packet.position, _Source(station, sequence, code, chanspec, chip), {part: values})


def _is_dead(sample: bytes, chip: str) -> bool:
    """A floating-point zero may have any exponent."""
    return sample == sample[:4] * len(_PLAIN_TONES) and not unpack_values(sample[:4], chip).any()


def _without_copies(samples: dict[tuple[int, int], bytes]) -> tuple[tuple[int, int], ...]:
    """The parts in order. Asked for more streams than a frame had, the chip repeats one that it has."""
    first: dict[tuple[int, bytes], tuple[int, int]] = {}
    for core, stream in sorted(samples):
        first.setdefault((core, samples[core, stream]), (core, stream))
    return tuple(first.values())


@lru_cache
def _series(station: bytes, chanspec: int, chip: str, parts: tuple[tuple[int, int], ...]) -> Series | None:
    """None unless every core has every stream."""
    cores, streams = (sorted(set(numbers)) for numbers in zip(*parts, strict=True))
    if len(parts) < len(cores) * len(streams):
        return None
    mhz = _BANDWIDTHS[chanspec >> 11 & 7]
    return Series(
        shape=(len(_usable_tones(mhz)), len(cores), len(streams)),
        layout=f"{chip}, {mhz} MHz, cores {cores}, streams {streams}",
        station=station.hex(":"),
        mhz=mhz,
        plan=plan_name("legacy") if mhz == 20 else "Nexmon's data tones",
        band=_BANDS.get(chanspec >> 14),
        ports=f"cores {cores}",
    )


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


def _decode(data: Buffer, series: Series, rows: Indices) -> Matrices:
    assert series.mhz
    chip, size = series.layout.partition(",")[0], series.mhz * 64 // 5
    raw = b"".join(data[start : start + size] for start in rows.ravel().tolist())
    values = unpack_values(raw, chip).reshape(len(rows), *series.shape[1:], -1)
    return np.moveaxis(
        values[..., _usable_tones(series.mhz)], -1, 1
    )  # in FFT order, negative tones come last


def _drop_narrow_frames(contents: Contents) -> None:
    """The chip reports the whole channel even for a frame that filled only 20 or 40 MHz of it."""
    for series in list(contents.frames):
        tones, cores, streams = series.shape
        if series.mhz == 20 or cores * streams == 1:  # a single antenna is the graver fault
            continue
        rows, step = contents.frames.pop(series).rows(), max(1, _BATCH_VALUES // (tones * cores * streams))
        for batch in np.split(rows, range(step, len(rows), step)):
            narrow = _is_narrow(contents.decode(series, batch[:, 1:]), series.mhz or 0)
            contents.left_out[f"narrower than the capture's {series.mhz} MHz"] += int(narrow.sum())
            if not narrow.all():
                contents.frames[series].extend(batch[~narrow])
            release_pages()


def _is_narrow(csi: Matrices, mhz: int) -> NDArray[np.bool_]:
    """By frame: whether some 20 MHz of it is weak and rough, as noise is, or far weaker than any fade."""
    subbands = np.array_split(csi, mhz // 20, axis=1)
    levels = np.array([np.abs(subband).mean(axis=(1, 2, 3)) for subband in subbands])
    narrow = (levels < levels.max(axis=0) / 30).any(axis=0)
    for subband, weak in zip(subbands, levels < levels.max(axis=0) / 2, strict=True):
        narrow[weak] |= _coherence(np.moveaxis(subband[weak], 1, -1)).mean(axis=(1, 2)) < 0.4
    return np.asarray(narrow)


def _coherence(values: Matrices) -> NDArray[np.floating]:
    """How steadily the phase advances along the last axis: about 0.9 for a channel, and 0.1 for noise."""
    return np.abs(np.sign(values[..., 1:] * values[..., :-1].conj()).mean(axis=-1))
