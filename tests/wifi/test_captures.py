import bz2
import gzip
import re

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.wifi.captures import Selection, is_converted, read_capture, stream_capture, write_bfms
from fpnet.wifi.limits import MAX_FILE_BYTES
from fpnet.wifi.readers import buffers
from tests.wifi import writers as w

CSI = w.random_csi((400, 30, 3, 2))
INTEL = w.intel_dat(CSI)


@pytest.mark.parametrize(
    "content",
    [w.intel_dat(CSI[:1, :, :1]) + INTEL, w.reports_pcap(w.random_bfms(3, 52, 8, 2))],
    ids=["CSI", "reports"],
)
def test_written_bfms_read_back_the_same(read, tmp_path, content):
    capture = read(content, streams=2)
    write_bfms(capture, tmp_path / "out")
    again = read_capture(tmp_path / "out", Selection(streams=2))
    np.testing.assert_array_equal(again.v, capture.v)
    assert again.channel == capture.channel
    np.testing.assert_array_equal(again.positions, capture.positions)
    np.testing.assert_array_equal(np.load(tmp_path / "out")["v"], capture.v)


def test_an_unwritable_target_is_named(read, tmp_path):
    with pytest.raises(FpnetError, match=r"out\.npz: No such file"):
        write_bfms(read(INTEL), tmp_path / "missing" / "out.npz")


def test_what_is_left_out_is_said_aloud(read, capsys):
    read(INTEL[:-1])
    assert "kept 399 frames; left out 1 cut short" in capsys.readouterr().err


def test_the_run_decides_the_streams(read):
    assert read(INTEL, like=(28, 3, 2)).v.shape == (400, 28, 3, 2)


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"", {}, "the file is empty"),
        (b"some words\n" * 99, {}, "not a capture"),
        (bz2.compress(INTEL), {}, "archive; unpack it"),
        (gzip.compress(bytes(257) + b"ustar"), {}, "archive; unpack it"),
        (gzip.compress(INTEL)[:-8] + bytes(8), {}, "gzip file is damaged"),
        (b"type,role,mac,len,CSI_DATA\nCSI_DATA,AP,3C:71:BF:6D:2A:78,4,[1 2 3 4]", {}, "ESP32.*one antenna"),
        (INTEL[:100], {}, "no usable frames.*1 cut short"),
        (w.intel_dat(CSI[:2, :, :1, :1]), {}, "single-antenna capture"),
        (w.intel_dat(CSI[:2, :, :, :1]), {"beamformer": "tx"}, "--beamformer tx names a side with a single"),
        (w.intel_dat(CSI[:2, :, :, :1]), {"streams": 2}, "2 streams are needed.*only 1"),
        (w.intel_dat(0 * CSI[:2]), {}, "no frame has signal"),
        (INTEL, {"like": (52, 4, 1)}, "does not match the run: it has BFMs of 28x3x1.*needs BFMs of 52x4x1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_file_and_the_cause(read, tmp_path, content, options, cause):
    with pytest.raises(FpnetError, match=f"^{re.escape(str(tmp_path / 'capture'))}: .*{cause}"):
        read(content, **options)


def test_missing_oversized_and_folder_paths(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    for name, cause in (
        ("missing", "No such file"),
        ("huge", "over the limit of 2 GiB"),
        ("", "is a folder"),
    ):
        with pytest.raises(FpnetError, match=cause):
            read_capture(tmp_path / name)


@pytest.mark.parametrize("option", [{"streams": 3}, {"beamformer": "ap"}, {"shape": "wide"}])
def test_a_bad_selection_names_its_option(option):
    with pytest.raises(FpnetError, match=f"--{next(iter(option))}"):
        Selection(**option)


def test_only_fpnets_own_conversions_count_as_such(read, tmp_path):
    capture = read(INTEL)
    write_bfms(capture, tmp_path / "ours.npz")
    np.savez(tmp_path / "older.npz", v=capture.v, positions=capture.positions)
    np.savez(tmp_path / "theirs.npz", v=capture.v)
    np.savez(tmp_path / "labelled.npz", **np.load(tmp_path / "ours.npz"), labels=np.zeros(400))
    names = ["ours.npz", "older.npz", "theirs.npz", "labelled.npz", "capture", "missing", ""]
    assert [name for name in names if is_converted(tmp_path / name)] == names[:2]


def test_a_gzipped_capture_reads_as_the_plain_one_even_if_cut_short(read, capsys):
    content = w.reports_pcap(w.random_bfms(20, 52, 3, 1))
    whole, cut = read(content).v, read(gzip.compress(content)[:-300]).v
    np.testing.assert_array_equal(read(gzip.compress(content)).v, whole)
    np.testing.assert_array_equal(cut, whole[: len(cut)])
    assert len(cut) > 15 and "gzip stream is cut short" in capsys.readouterr().err


SMALL = CSI[:20, :, :2]
BIG_FILES = {
    "intel": INTEL,
    "gzip": gzip.compress(INTEL),
    "atheros": w.atheros_dat(w.random_csi((9, 56, 2, 2))),
    "feitcsi": w.feitcsi_dat(w.random_csi((9, 56, 2, 2))),
    "picoscenes": 9 * w.picoscenes_frame(0x2000, b"\1\2" * 224, (56, 2, 1)),
    "nexmon": w.pcapng(w.nexmon_packets(w.random_csi((9, 128, 2, 1))), w.ETHERNET),
    "reports": w.reports_pcap(w.random_bfms(20, 52, 3, 1)),
    **{kind: w.array_file(kind, csi=SMALL) for kind in ("npy", "npz", "mat", "mat73", "h5")},
}


@pytest.mark.parametrize("name", BIG_FILES)
def test_a_file_that_is_mapped_reads_as_one_that_is_held(read, monkeypatch, name):
    held = read(BIG_FILES[name])
    monkeypatch.setattr(buffers, "CHUNK_BYTES", 1000)
    np.testing.assert_array_equal(read(BIG_FILES[name]).v, held.v)


def test_a_stream_gives_the_same_frames_in_bounded_batches(read, tmp_path):
    once = read(INTEL).v
    (tmp_path / "long").write_bytes(15 * INTEL)
    stream = stream_capture(tmp_path / "long")
    batches = list(stream)
    assert stream.most_frames == 6000 > len(batches[0].v)
    np.testing.assert_array_equal(
        np.concatenate([batch.v for batch in batches]), np.tile(once, (15, 1, 1, 1))
    )
    assert np.concatenate([batch.positions for batch in batches]).tolist() == list(range(6000))
