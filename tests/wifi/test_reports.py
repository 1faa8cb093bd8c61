import io
import struct

import dpkt
import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from tests.wifi import writers as w
from tests.wifi.checks import assert_standard, sgcs

V = w.random_bfms(3, 52, 4, 2)
ACK = b"\xd4\0\0\0" + w.mac(w.AP)
BEACON = w.mac_header(0x80) + bytes(60)


def assert_reports(capture, v, floor=0.97):
    assert capture.v.shape == v.shape
    assert_standard(capture.v)
    assert sgcs(capture.v, v).mean(axis=1).min() > floor


def flipped(frame):
    return frame[:60] + bytes([frame[60] ^ 0xFF]) + frame[61:]


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((52, 2, 1), {"fine": 0}),
        ((30, 3, 2), {"grouping": 2, "multi_user": True, "fine": 0}),
        ((30, 4, 1), {"mhz": 40, "grouping": 4, "fcs": False}),
        ((234, 3, 2), {"mhz": 80, "ht_control": True}),
        ((468, 8, 2), {"mhz": 160, "multi_user": True, "segments": 3}),
        ((20, 2, 2), {"he": True, "grouping": 16}),
        ((122, 5, 1), {"he": True, "mhz": 40, "multi_user": True}),
        ((61, 4, 2), {"he": True, "mhz": 80, "units": (0, 8)}),
        ((500, 8, 2), {"he": True, "mhz": 160, "segments": 2, "fcs": False}),
    ],
)
def test_shape_and_codebook_come_from_the_frame(read, shape, options):
    v = w.random_bfms(2, *shape)
    capture = read(w.reports_pcap(v, **options), streams=shape[2])
    assert_reports(capture, v)
    assert capture.left_out == {}


@pytest.mark.parametrize("container", [w.pcap, w.pcapng])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("fcs", [False, True])
@pytest.mark.parametrize(
    ("link", "header"),
    [
        (105, b""),
        (127, struct.pack("<2xHI", 8, 0)),
        (119, struct.pack("<II", 0x44, 144) + bytes(136)),
        (163, struct.pack(">II", 0x80211001, 64) + bytes(56)),
        (192, struct.pack("<2xHI", 8, 105)),
    ],
    ids=["bare", "radiotap", "prism", "avs", "ppi"],
)
def test_containers_and_radio_headers(read, container, order, fcs, link, header):
    packets = [header + frame for frame in w.report_frames(V, fcs=fcs, segments=2)]
    assert_reports(read(container(packets, link, order), streams=2), V)


@pytest.mark.parametrize("writer", [dpkt.pcap.Writer, dpkt.pcapng.Writer])
def test_files_from_another_writer(read, writer):
    file = io.BytesIO()
    writer(file, snaplen=65535, linktype=127).writepkts([(1.5, w.radiotap(f)) for f in w.report_frames(V)])
    assert_reports(read(file.getvalue(), streams=2), V)


def test_mess_is_counted_and_changes_nothing(read):
    first, second, third = w.report_frames(V)
    retry = w.action_frame(second[24:-4], retry=True, sequence=1)
    packets = [
        w.radiotap(BEACON, 0),
        w.radiotap(first),
        w.radiotap(ACK, 0),
        w.radiotap(flipped(second)),
        w.radiotap(flipped(second)[:-4], 0x40),
        w.radiotap(flipped(second), 0),
        w.radiotap(second),
        w.radiotap(retry),
        w.radiotap(w.action_frame(second[24:-30])),
        w.radiotap(w.action_frame(b"\x15\0\0\x70\0")),
        w.radiotap(w.action_frame(third[24:-4], retry=True, sequence=2)),
        w.radiotap(first),
    ]
    capture = read(w.pcap(packets)[:-9], streams=2)
    np.testing.assert_array_equal(capture.v, read(w.reports_pcap(V), streams=2).v)
    assert capture.positions.tolist() == [1, 6, 10]
    assert capture.left_out == {
        "of other traffic": 2,
        "with a bad checksum": 3,
        "repeated by a retry": 1,
        "reports whose length does not fit their shape": 1,
        "reports without a matrix": 1,
        "cut short": 1,
    }


def test_an_anonymised_capture_keeps_its_reports(read):
    frames = [frame.replace(w.mac(w.STATION), w.mac(w.OTHER_STATION)) for frame in w.report_frames(V)]
    assert_reports(read(w.pcap(map(w.radiotap, frames)), streams=2), V)


def test_segments_of_different_reports_never_mix(read):
    frames = w.report_frames(V, segments=3)
    capture = read(w.pcap([frames[i] for i in (0, 1, 5, 6, 8, 7, 3)], w.BARE), streams=2)
    assert_reports(capture, V[2:])
    assert capture.left_out == {"segments of incomplete reports": 4}


def test_stations_are_listed_and_picked(read):
    ours = w.report_frames(V, segments=2)
    theirs = w.report_frames(V[::-1], segments=2, sender=w.OTHER_STATION)
    content = w.pcap([frame for pair in zip(ours, theirs, strict=True) for frame in pair], w.BARE)
    with pytest.raises(FpnetError, match=f"(?s)several stations.*{w.STATION}.*{w.OTHER_STATION}"):
        read(content)
    assert_reports(read(content, station=w.OTHER_STATION.replace(":", "-"), streams=2), V[::-1])
    with pytest.raises(FpnetError, match="no frames match --station 02:ff"):
        read(content, station="02:ff")


def test_reports_to_two_beamformers_are_two_links(read):
    content = w.pcap(w.report_frames(V) + w.report_frames(V[:1], addressee=w.OTHER_STATION), w.BARE)
    with pytest.raises(FpnetError, match=f"--station {w.STATION}/{w.AP}"):
        read(content, station=w.STATION)
    assert len(read(content, station=f"{w.STATION}/{w.OTHER_STATION}").v) == 1


def test_shapes_are_listed_and_picked_by_the_user_or_the_run(read):
    narrow = w.random_bfms(2, 16, 3, 1)
    content = w.pcap(w.report_frames(V) + w.report_frames(narrow, grouping=4), w.BARE)
    with pytest.raises(FpnetError, match=r"(?s)several shapes.*52x4x2.*16x3x1"):
        read(content)
    assert_reports(read(content, shape="4x2"), V[..., :1])
    assert_reports(read(content, shape="16x3x1"), narrow)
    assert_reports(read(content, like=(16, 3, 1)), narrow)


def test_codebooks_may_change_between_frames(read):
    frames = w.report_frames(V[:1], fine=0) + w.report_frames(V[1:], multi_user=True)
    assert_reports(read(w.pcap(frames, w.BARE), streams=2), V, floor=0.9)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (w.pcap([]), "no beamforming reports"),
        (w.pcap([BEACON, ACK], w.BARE), "no beamforming reports.*2 of other traffic"),
        (w.pcap([bytes(60)], w.ETHERNET), "not captured in monitor mode"),
        (w.pcap(w.report_frames(V), w.BARE, snap=128), "3 reports cut by the capture's snap length"),
        (w.pcap([w.action_frame(b"\x24\0" + bytes(99))], w.BARE), r"802\.11be"),
    ],
    ids=["empty", "traffic", "ethernet", "snap length", "EHT"],
)
def test_a_pcap_without_reports_says_why(read, content, cause):
    with pytest.raises(FpnetError, match=cause):
        read(content)


def test_a_station_may_change_how_many_columns_it_sends(read):
    v = w.random_bfms(200, 52, 2, 2)
    frames = [w.report_frames(one[None, :, :, : 1 + (number % 3 > 0)])[0] for number, one in enumerate(v)]
    content = w.pcap(frames, w.BARE)
    assert_reports(read(content), v[..., :1])
    capture = read(content, streams=2)
    assert_reports(capture, v[np.arange(200) % 3 > 0])
    assert capture.left_out == {"of shape 52x2x1, not 52x2x2": 67}
