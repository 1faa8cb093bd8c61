"""Damaged files give sound BFMs or an FpnetError: no other exception, no warning, no crash."""

import gzip
import struct

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from tests.wifi import writers as w

ROUNDS = 150
CSI = w.random_csi((3, 64, 2, 2))
V = w.random_bfms(3, 64, 3, 2)
SDR = (
    bytes(112)
    + b"BBv2"
    + struct.pack("<B3Q", 3, 56, 1, 2)
    + b"CF\x20C"
    + CSI[0, :56, 0].astype("<c8").tobytes()
)
SEEDS = {
    "intel": w.intel_dat(CSI[:, :30], (2, 0)),
    "atheros": w.atheros_dat(CSI[:, :56], ">"),
    "picoscenes qca9300": 2
    * w.picoscenes_frame(0x9300, w.atheros_payload(CSI[0, :56]), (56, 2, 2), version=7),
    "picoscenes iwl5300": 2 * w.picoscenes_frame(0x5300, w.intel_payload(CSI[0, :30]), (30, 2, 2), order=4),
    "picoscenes ax200": 2 * w.picoscenes_frame(0x2000, b"\1\2" * 224, (56, 2, 1)),
    "picoscenes sdr": 2 * w.picoscenes_frame(0x1234, SDR, (56, 2, 1)),
    "feitcsi": w.feitcsi_dat(CSI[:, :56]),
    "gzip": gzip.compress(w.intel_dat(CSI[:, :30], (2, 0)), mtime=0),
    "struct": w.array_file("mat", log={"csi": CSI[:1, :16], "mhz": 20}),
    "nexmon": w.pcap(w.nexmon_packets(CSI), w.ETHERNET),
    "vht": w.reports_pcap(V[:, :16], grouping=4, fcs=False),
    "he": w.pcapng([w.radiotap(each, 0) for each in w.report_frames(V, he=True, fcs=False, segments=2)]),
    **{kind: w.array_file(kind, csi=CSI[:1, :16]) for kind in ("npy", "npz", "mat", "mat7", "mat73", "h5")},
}


def damage(content, rng):
    """A few edits, more often near the start, where the headers are."""
    data = bytearray(content)
    for _ in range(rng.integers(1, 5)):
        at, size = int(len(data) * rng.random() ** 2), int(rng.choice([1, 1, 1, 2, 4, 40]))
        edits = [
            rng.bytes(size),
            bytes(size),
            b"\xff" * size,
            bytes([rng.integers(9)]),
            b"",
            rng.bytes(2 * size),
        ]
        data[at : at + size] = edits[rng.choice(len(edits), p=[0.3, 0.2, 0.2, 0.2, 0.05, 0.05])]
    return bytes(data[: rng.integers(len(data))] if rng.random() < 0.2 else data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SEEDS)
def test_damaged_files(read, name):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(ROUNDS):
        try:
            v = read(damage(SEEDS[name], rng)).v
        except FpnetError:
            refused += 1
        else:
            np.testing.assert_allclose(np.linalg.norm(v, axis=2), 1, atol=1e-4)
    assert refused > 0


@pytest.mark.parametrize("name", SEEDS)
def test_a_cut_anywhere_leaves_whole_frames_only(read, name):
    content = SEEDS[name]
    whole = read(content).v
    for end in [*range(64), *range(64, len(content), len(content) // 40)]:
        try:
            v = read(content[:end], shape="2x2" if name == "nexmon" else None).v
        except FpnetError:
            continue
        np.testing.assert_array_equal(v, whole[: len(v)])
