import bz2
import re

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.wifi.captures import Selection, read_capture, write_bfms
from fpnet.wifi.limits import MAX_FILE_BYTES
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
