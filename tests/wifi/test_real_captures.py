"""Run when FPNET_DATA names a folder of the public captures that docs/data.md lists."""

import numpy as np
import pytest
from scipy.io import loadmat

from fpnet.base.errors import FpnetError
from fpnet.wifi.captures import Selection, read_capture
from fpnet.wifi.dataset import load_captures, load_dataset
from fpnet.wifi.describe import describe
from fpnet.wifi.readers.contents import Reading
from fpnet.wifi.readers.formats import read_contents
from fpnet.wifi.splits import default_split
from fpnet.wifi.tones import tone_plan
from tests.wifi.checks import assert_standard, sgcs


def matrices(path):
    """Every frame as the reader decodes it, in file order."""
    contents = read_contents(path, Reading())
    found = {
        row[0]: contents.decode(series, row[None, 1:])[0]
        for series, frames in contents.frames.items()
        for row in frames.rows()
    }
    return [found[position] for position in sorted(found)]


def test_intel_equals_the_matlab_tools(data):
    expected = loadmat(data / "formats/intel/mixed-tx.expected.mat")["csi"].ravel()
    for ours, theirs in zip(matrices(data / "formats/intel/mixed-tx.dat"), expected, strict=True):
        np.testing.assert_array_equal(ours, theirs["csi"].item().T[1:-1])


def test_nexmon_equals_the_matlab_tools_but_for_their_scaling_and_rounding(data):
    tones = [tone for tone in tone_plan("VHT", 80)[1] if abs(tone) > 2]
    theirs = loadmat(data / "formats/nexmon/bcm4366c0.expected.mat")["csi_buff"][:, tones]
    ours = np.array(matrices(data / "formats/nexmon/bcm4366c0.pcap"))[:, :, 0, 0]
    scale = 2 ** np.round(np.log2(np.abs(theirs).max(axis=1) / np.abs(ours).max(axis=1)))
    np.testing.assert_allclose(ours * scale[:, None], theirs, atol=1.5)


def test_atheros_axes_are_the_right_way_round(data):
    """A receive chain's delay shows in the phase slope, alike for both transmit antennas."""
    csi = np.array(matrices(data / "formats/atheros/sample.dat"))
    slope = np.angle((csi[:, 1:] * csi[:, :-1].conj()).sum(axis=1))
    relative = np.median(slope - slope[:, :1], axis=0)
    assert np.abs(relative[:, 0] - relative[:, 1]).max() < np.abs(relative).max() / 2


@pytest.mark.parametrize(
    ("name", "selection", "shape"),
    [
        ("intel/mixed-rx.dat", {}, (1359, 28, 3, 1)),
        ("intel/cut-short.dat", {"streams": 2}, (400, 28, 2, 2)),
        ("atheros/sample.dat", {"streams": 2}, (401, 56, 3, 2)),
        ("nexmon/bcm4358.pcap", {"streams": 2}, (1, 232, 2, 2)),
        ("feitcsi/vht-40.csi", {}, (26, 108, 2, 1)),
        ("feitcsi/he-80.csi", {}, (28, 490, 2, 1)),
        ("intel/mixed-tx.expected.mat", {"axes": "frames,tx,rx,tones", "beamformer": "rx"}, (10, 30, 3, 1)),
        ("picoscenes/qca9300.csi", {}, (1000, 56, 3, 1)),
        ("reports/mixed-vht-he.pcap", {"streams": 2, "shape": "3x3"}, (19, 234, 3, 2)),
        ("reports/mixed-vht-he.pcap", {"streams": 2, "shape": "8x2"}, (5, 250, 8, 2)),
        ("reports/he-4x4.pcap", {"streams": 2, "station": "02:00:00:00:00:01"}, (3, 250, 4, 2)),
    ],
)
def test_samples_give_orthonormal_columns_that_vary_smoothly(data, name, selection, shape):
    v = read_capture(data / "formats" / name, Selection(**selection)).v
    assert v.shape == shape
    assert_standard(v)
    assert sgcs(v[:, 1:], v[:, :-1]).mean(axis=(0, 1)).min() > 0.9


def test_samples_that_need_a_word(data):
    with pytest.raises(FpnetError, match="single-antenna"):
        read_capture(data / "formats/nexmon/bcm4366c0.pcap")
    assert len(describe(data / "formats/reports/he-4x4.pcap")["stations"]) == 2


@pytest.mark.parametrize(("name", "frames", "zones"), [("office", 67_986, 8), ("arc", 30_000, 15)])
def test_data_sets(data, name, frames, zones):
    dataset = load_dataset(data / name)
    assert (dataset.v.shape, len(dataset.zones)) == ((frames, 28, 3, 1), zones)
    assert default_split(dataset) == "recording"


def test_outside(data):
    assert len(load_captures(data / "office-outside", Selection(), (28, 3, 1)).v) == 5157
