"""Synthetic captures, written from the formats' definitions, as the bytes of a file or of a part of one."""

import io
import struct
import zlib

import h5py
import numpy as np
from scipy.io import savemat

from fpnet.wifi import angles
from fpnet.wifi.bfm import bfm_from_csi

AP, STATION, OTHER_STATION = "02:00:00:00:00:01", "02:00:00:00:00:02", "02:00:00:00:00:03"
RADIOTAP, BARE, ETHERNET = 127, 105, 1


def random_csi(shape, seed=0, scale=30):
    """Gaussian integers that fit every format's fields."""
    parts = np.random.default_rng(seed).normal(0, scale, (2, *shape)).round().clip(-127, 127)
    return parts[0] + 1j * parts[1]


def smooth_csi(shape, seed=0):
    """[frames, tones, rx, tx] of one still room, as integers: a few paths, with a new phase in each frame."""
    rng, (frames, tones, receive, transmit) = np.random.default_rng(seed), shape
    paths = np.exp(-2j * np.pi * np.outer(np.arange(tones) / tones, [0, 0.7, 1.5]))
    room = np.einsum("tp,prs->trs", paths, random_csi((3, receive, transmit), seed, scale=15))
    phases = np.exp(2j * np.pi * rng.random((frames, 1, 1, 1)))
    return (room * phases).round() + random_csi(shape, seed + 1, scale=1)


def random_bfms(frames, tones, antennas, streams, seed=0):
    return bfm_from_csi(random_csi((frames, tones, antennas, antennas), seed), streams)


def mac(address):
    return bytes.fromhex(address.replace(":", ""))


def _bits(values, width):
    """Two's complement, low bit first, along a new last axis."""
    return np.asarray(values).astype(np.int64)[..., None] >> np.arange(width) & 1


def intel_payload(csi):
    """One packet's [30, chains, transmit]."""
    values = _bits(np.stack([csi.real, csi.imag], axis=-1), 8).reshape(30, -1)
    return np.packbits(np.pad(values, ((0, 0), (3, 0))), bitorder="little").tobytes()


def intel_dat(csi, ports=None, mhz=20):
    """csi[frames, 30, receive, transmit] of int8 values. `ports` gives the antenna of each chain."""
    _, _, receive, transmit = csi.shape
    ports = ports or range(receive)
    order = sum(port << 2 * chain for chain, port in enumerate(ports))
    rows = [sorted(ports).index(port) for port in ports]
    rate, records = 0x101 | 0x800 * (mhz == 40), []
    for count, packet in enumerate(csi):
        payload = intel_payload(packet[:, rows])
        fields = (count, count & 0xFFFF, receive, transmit, 40, 40, 40, -90, 30, order, len(payload), rate)
        body = b"\xbb" + struct.pack("<IH2x5BbBBHH", *fields) + payload
        records.append(struct.pack(">H", len(body)) + body)
    return b"".join(records)


def intel_dat_from_bfms(v):
    """A log whose BFMs are v[frames, 28, antennas, 1], to within the card's eight bits."""
    return intel_dat(np.pad(np.round(120 * v.conj()), ((0, 0), (1, 1), (0, 0), (0, 0)), mode="edge"))


def mac_header(kind=0x08, flags=0, sender=STATION, addressee=AP, sequence=0):
    addresses = mac(addressee) + mac(sender) + mac(addressee)
    return bytes([kind, flags, 0, 0]) + addresses + struct.pack("<H", sequence % 4096 << 4)


def atheros_payload(csi):
    """One packet's [tones, receive, transmit]: receive antennas run fastest, imaginary parts come first."""
    ordered = csi.swapaxes(1, 2)
    return np.packbits(
        _bits(np.stack([ordered.imag, ordered.real], axis=-1), 10), bitorder="little"
    ).tobytes()


def atheros_dat(csi, order="<", sender=STATION, carrier=2437, kind=0x08):
    _, tones, receive, transmit = csi.shape
    records = []
    for count, packet in enumerate(csi):
        payload, frame = atheros_payload(packet), mac_header(kind, sender=sender) + bytes(40)
        fields = (count, len(payload), carrier, 0, 0, 0x8F, tones > 56, tones, receive, transmit, len(frame))
        body = struct.pack(order + "QHH7B4xH", *fields) + payload + frame
        records.append(struct.pack(order + "H", len(body)) + body)
    return b"".join(records)


def picoscenes_frame(device, buffer, shape, *, version=4, packet_format=1, mhz=20, order=0, sender=STATION):
    """One frame around a device's CSI buffer, for shape (tones, receive, transmit)."""
    tones, receive, transmit = shape
    fields = struct.pack("<H", device) + bytes(version >= 4) + struct.pack("<bH", packet_format, mhz)
    fields += bytes(29 if version >= 5 else 20) + struct.pack("<HBBB", tones, transmit, receive, 0)
    fields += (
        b"\1\0" * (version >= 3) + bytes([order]) + bytes(2 * (version >= 2)) + struct.pack("<I", len(buffer))
    )
    segments = b""
    for name, number, content in ((b"RxSBasic\0", 1, bytes(30)), (b"CSI\0", version, fields + buffer)):
        segment = bytes([len(name)]) + name + struct.pack("<H", number) + content
        segments += struct.pack("<I", len(segment)) + segment
    mpdu = mac_header(sender=sender)
    if version >= 5:
        body = struct.pack("<IHBH", 0x20150315, 2, 2, 1) + segments + struct.pack("<I", len(mpdu)) + mpdu
    else:
        body = struct.pack("<IHB", 0x20150315, 1, 2) + segments + mpdu
    return struct.pack("<I", len(body)) + body


def feitcsi_dat(csi, packet_format=3, mhz=20, sender=STATION):
    """csi[frames, tones, rx, tx]. The formats are 1 for legacy, 2 for HT, 3 for VHT and 4 for HE."""
    _, tones, receive, transmit = csi.shape
    header = bytearray(272)
    header[46:48], header[68:74] = (receive, transmit), mac(sender)
    rate = packet_format << 8 | (20, 40, 80, 160).index(mhz) << 11
    for at, value in ((0, 4 * csi[0].size), (52, tones), (92, rate)):
        struct.pack_into("<I", header, at, value)
    pairs = np.stack([csi.real, csi.imag], axis=-1).transpose(0, 2, 3, 1, 4).astype("<i2")
    return b"".join(header + frame.tobytes() for frame in pairs)


def nexmon_packet(words, core=0, stream=0, sequence=1, chip=0x65, sender=STATION):
    """An Ethernet frame around one core and stream's bytes, four to a tone in FFT order."""
    chanspec = {256: 0x1024, 512: 0x1826, 1024: 0xE02A}[len(words)]
    header = (
        b"\x11\x11\xc6\x88" + mac(sender) + struct.pack("<4H", sequence, core | stream << 3, chanspec, chip)
    )
    udp = struct.pack(">4H", 5500, 5500, 8 + len(header + words), 0) + header + words
    ip = struct.pack(">BxH4xBB2x", 0x45, 20 + len(udp), 1, 17) + bytes([10] * 4 + [255] * 4)
    return b"\xff" * 6 + b"NEXMON\x08\x00" + ip + udp


def nexmon_packets(csi):
    """csi[frames, FFT size, cores, streams], in FFT order, as int16."""
    pairs = np.stack([csi.real, csi.imag], axis=-1).astype("<i2")
    return [
        nexmon_packet(pairs[frame, :, core, stream].tobytes(), core, stream, sequence=16 * frame + 16)
        for frame, core, stream in np.ndindex(len(csi), *csi.shape[2:])
    ]


def report_bodies(
    v, *, he=False, mhz=20, grouping=None, multi_user=False, fine=1, units=None, token=0, segments=1
):
    """The frame bodies of one report of v[tones, antennas, streams], whose tones must suit the options."""
    tones, rows, columns = v.shape
    codebook = (angles.MULTI_USER if multi_user else angles.SINGLE_USER)[fine]
    widths = angles.angle_widths(rows, columns, codebook)
    report = b"\x30" * columns + angles.pack(angles.encode(v[None], codebook), widths).tobytes()
    if multi_user:
        next_grouping = {52: 30, 30: 16, 108: 58, 234: 122, 468: 244}
        report += b"\x11" * -(-(tones if he else next_grouping[tones]) * columns // 2)
    field = columns - 1 | rows - 1 << 3 | (20, 40, 80, 160).index(mhz) << 6
    if he:
        first, last = units or (0, {20: 8, 40: 17, 80: 36, 160: 73}[mhz])
        field |= (
            (grouping == 16) << 8 | fine << 9 | multi_user << 10 | first << 16 | last << 23 | token % 64 << 30
        )
    else:
        field |= (1, 2, 4).index(grouping or 1) << 8 | fine << 10 | multi_user << 11 | token % 64 << 18
    size = -(-len(report) // segments)
    return [
        (b"\x1e\0" if he else b"\x15\0")
        + (field | segments - 1 - number << 12 | (number == 0) << 15).to_bytes(5 if he else 3, "little")
        + report[number * size : (number + 1) * size]
        for number in range(segments)
    ]


def action_frame(body, *, fcs=True, retry=False, ht_control=False, **header):
    frame = mac_header(0xE0, 0x08 * retry | 0x80 * ht_control, **header) + bytes(4 * ht_control) + body
    return frame + struct.pack("<I", zlib.crc32(frame)) * fcs


def radiotap(frame, flags=0x10, carrier=None):
    """Two presence words, then padding, a timer and the flags, as Linux drivers write."""
    if carrier:
        return struct.pack("<2xHIBxH2x", 14, 0b1010, flags, carrier) + frame
    return struct.pack("<2xHII4xQB", 25, 0xA0000003, 0, 0x4040404040404040, flags) + frame


def report_frames(v, *, sender=STATION, addressee=AP, fcs=True, ht_control=False, **options):
    """Bare 802.11 frames that report v[frames, tones, antennas, streams]; options as `report_bodies`."""
    bodies = [body for token, one in enumerate(v) for body in report_bodies(one, token=token, **options)]
    return [
        action_frame(
            body, fcs=fcs, ht_control=ht_control, sender=sender, addressee=addressee, sequence=number
        )
        for number, body in enumerate(bodies)
    ]


def reports_pcap(v, *, fcs=True, **options):
    """A radiotap pcap of v[frames, tones, antennas, streams]. By default VHT at 20 MHz, so 52 tones."""
    return pcap([radiotap(frame, 0x10 * fcs) for frame in report_frames(v, fcs=fcs, **options)])


def pcap(packets, link=RADIOTAP, order="<", snap=65535):
    header = struct.pack(order + "IHH8xII", 0xA1B2C3D4, 2, 4, snap, link)
    return header + b"".join(
        struct.pack(order + "4I", second, 0, len(packet[:snap]), len(packet)) + packet[:snap]
        for second, packet in enumerate(packets)
    )


def pcapng(packets, link=RADIOTAP, order="<"):
    """The packets come from the second of two interfaces, in enhanced and simple blocks by section."""

    def block(kind, body):
        body += bytes(-len(body) % 4)
        length = struct.pack(order + "I", len(body) + 12)
        return struct.pack(order + "I", kind) + length + body + length

    def section(*links):
        start = block(0x0A0D0D0A, struct.pack(order + "IHHq", 0x1A2B3C4D, 1, 0, -1))
        return start + b"".join(block(1, struct.pack(order + "H2xI", each, 0)) for each in links)

    *most, last = packets
    enhanced = [block(6, struct.pack(order + "I8xII", 1, len(each), len(each)) + each) for each in most]
    simple = block(3, struct.pack(order + "I", len(last)) + last)
    return section(147, link) + b"".join(enhanced) + block(5, bytes(12)) + section(link) + simple


def array_file(kind, **arrays):
    """`kind` is "npy", "npz", "mat", "mat7" (compressed), "mat73" or "h5"."""
    file = io.BytesIO()
    if kind == "npy":
        np.save(file, *arrays.values())
    elif kind == "npz":
        np.savez_compressed(file, **arrays)
    elif kind in ("mat", "mat7"):
        savemat(file, arrays, do_compression=kind == "mat7")
    elif kind == "h5":
        with h5py.File(file, "w") as hdf5:
            hdf5.update(arrays)
    else:
        with h5py.File(file, "w", userblock_size=512) as hdf5:
            for name, array in arrays.items():
                hdf5[name] = np.ascontiguousarray(array.T, complex).view([("real", "f8"), ("imag", "f8")])
        file.seek(0)
        file.write(b"MATLAB 7.3 MAT-file")
    return file.getvalue()
