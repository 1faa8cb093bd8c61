"""A run takes the frames of its own channel, or names the difference."""

import json
from dataclasses import asdict

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.wifi.captures import write_bfms
from fpnet.wifi.channel import Channel
from tests.wifi import writers as w
from tests.wifi.checks import assert_bfms_of

CSI = w.random_csi((6, 30, 3, 3))
INTEL, PAIR = CSI[..., :2], CSI[:, :, :2, :2]
WIDER = w.random_csi((2, 56, 2, 2))
V = w.random_bfms(2, 122, 2, 1)


def reports(carrier=5180, **options):
    return w.pcap([w.radiotap(frame, carrier=carrier) for frame in w.report_frames(V, **options)])


def test_a_channel_survives_json(read):
    channel = read(w.atheros_dat(WIDER)).channel
    assert Channel.from_json(json.loads(json.dumps(asdict(channel)))) == channel
    assert (channel.mhz, channel.band, channel.csi, channel.beamformer) == (20, "2.4 GHz", (2, 2), "rx")


def test_the_runs_frames_are_taken_where_others_outnumber_them(read):
    channel = read(w.intel_dat(INTEL)).channel
    content = w.intel_dat(CSI[..., :1]) + w.intel_dat(INTEL[:2])
    assert_bfms_of(read(content, like=channel).v, INTEL[:2, 1:-1])
    assert_bfms_of(read(content, like=channel.shape).v, CSI[:, 1:-1, :, :1])  # a run of format 1


def test_the_run_decides_which_side_beamforms(read):
    trained = read(w.intel_dat(CSI))
    np.testing.assert_array_equal(
        read(w.array_file("npy", any=CSI[:, 1:-1]), like=trained.channel).v, trained.v
    )


@pytest.mark.parametrize(
    ("trained", "given", "difference"),
    [
        (w.intel_dat(INTEL, mhz=40), w.intel_dat(INTEL), "it has 20 MHz, and the run needs 40 MHz"),
        (w.intel_dat(INTEL), w.intel_dat(INTEL.swapaxes(2, 3)), "CSI of 2x3.*needs.*CSI of 3x2"),
        (w.intel_dat(INTEL), w.intel_dat(CSI[..., :1]), "CSI of 3x1.*needs CSI of 3x2"),
        (w.intel_dat(PAIR), w.intel_dat(PAIR, (0, 2)), "ports AC, and the run needs ports AB"),
        (w.atheros_dat(WIDER), w.atheros_dat(WIDER, carrier=5180), "the 5 GHz band.*the 2.4 GHz band"),
        (reports(he=True, mhz=40), reports(5955, he=True, mhz=40), "the 6 GHz band.*the 5 GHz band"),
        (
            reports(he=True, mhz=40),
            reports(mhz=80, grouping=2),
            "80 MHz, VHT tones at grouping 2.*40 MHz, HE",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_channel_is_refused_by_name_even_once_converted(read, tmp_path, trained, given, difference):
    channel = read(trained).channel
    write_bfms(read(given), tmp_path / "converted.npz")
    for content in (given, (tmp_path / "converted.npz").read_bytes()):
        with pytest.raises(FpnetError, match=f"does not match the run: .*{difference}"):
            read(content, like=channel)


def test_what_a_capture_does_not_say_is_no_difference(read):
    trained = read(w.intel_dat(INTEL, mhz=40))
    assert len(read(w.array_file("npy", v=trained.v), like=trained.channel).v) == 6


def test_a_run_of_format_1_takes_frames_of_every_band(read):
    content = w.atheros_dat(WIDER) + w.atheros_dat(WIDER, carrier=5180) + w.atheros_dat(WIDER[:1])
    assert read(content).positions.tolist() == [0, 1, 4]
    assert read(content, like=(56, 2, 1)).positions.tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("csi", [INTEL, INTEL.swapaxes(2, 3)])
def test_csi_has_the_stations_antennas_first(read, csi):
    capture = read(w.intel_dat(csi), csi=True)
    np.testing.assert_array_equal(capture.h, INTEL[:, 1:-1].swapaxes(2, 3))
    assert_bfms_of(capture.v, capture.h, "tx")


@pytest.mark.parametrize(
    ("content", "like", "cause"),
    [
        (reports(he=True, mhz=40), None, "only BFMs.*--input csi needs"),
        (w.intel_dat(CSI), None, "the station has 3 antennas"),
        (w.intel_dat(CSI[..., :1]), Channel((28, 3, 1), station_antennas=2), "it has 1 station antenna"),
    ],
    ids=["reports", "three antennas", "one antenna"],
)
def test_what_cannot_feed_the_svd_is_told_why(read, content, like, cause):
    with pytest.raises(FpnetError, match=cause):
        read(content, like=like, csi=True)
