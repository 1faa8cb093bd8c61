import struct

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from tests.wifi import writers as w
from tests.wifi.checks import assert_bfms_of

INTEL = w.random_csi((6, 30, 3, 2))
DATA_TONES_20 = [tone for tone in range(-28, 29) if abs(tone) not in (0, 7, 21)]


@pytest.mark.parametrize(
    ("ports", "transmit", "side"),
    [((0, 1, 2), 1, "rx"), ((2, 0, 1), 2, "rx"), ((1, 2, 0), 3, "rx"), ((2, 0), 2, "rx"), ((1,), 3, "tx")],
)
def test_intel_antennas_come_in_port_order(read, ports, transmit, side):
    csi = w.random_csi((4, 30, len(ports), transmit))
    capture = read(w.intel_dat(csi, ports))
    assert capture.beamformer == side
    assert_bfms_of(capture.v, csi[:, 1:-1], side)


@pytest.mark.parametrize("side", ["rx", "tx"])
def test_the_user_chooses_the_beamformer_and_streams(read, side):
    assert_bfms_of(read(w.intel_dat(INTEL), beamformer=side, streams=2).v, INTEL[:, 1:-1], side)


def test_intel_mess_is_counted_and_changes_nothing(read):
    mac_frame = struct.pack(">HB", 41, 0xC1) + bytes(40)
    parts = [
        mac_frame,
        w.intel_dat(INTEL[:2]),
        w.intel_dat(INTEL[:1, :, :2]),
        w.intel_dat(INTEL[:1], ports=(0, 0, 3)),
        w.intel_dat(0 * INTEL[:1]),
        w.intel_dat(INTEL[:1])[:200],
        w.intel_dat(INTEL[2:4]),
        b"\xff" * 77,
        w.intel_dat(INTEL[4:]),
        w.intel_dat(INTEL[:1])[:-1],
    ]
    capture = read(b"".join(parts))
    np.testing.assert_array_equal(capture.v, read(w.intel_dat(INTEL)).v)
    assert capture.positions.tolist() == [0, 1, 5, 6, 7, 8]
    assert capture.left_out == {
        "cut short": 2,
        "damaged": 2,
        "of shape 28x2x2, not 28x3x2": 1,
        "without signal on some tone": 1,
    }


def test_intel_packets_from_other_ports_are_not_mixed_in(read):
    pair = INTEL[:, :, :2]
    capture = read(w.intel_dat(pair, (0, 2)) + w.intel_dat(pair[:1], (0, 1)))
    assert capture.left_out == {"of another layout (20 MHz, ports AB)": 1}


def test_a_rarer_csi_shape_can_be_picked(read):
    content = w.intel_dat(INTEL) + w.intel_dat(INTEL[:2, :, :2, :1])
    assert_bfms_of(read(content, shape="2x1").v, INTEL[:2, 1:-1, :2, :1])


@pytest.mark.parametrize(("order", "mark"), [("<", b""), (">", b""), ("<", b"\x00"), (">", b"\xff")])
@pytest.mark.parametrize("shape", [(56, 3, 2), (114, 3, 1), (56, 2, 2)])
def test_atheros_in_either_byte_order(read, order, mark, shape):
    csi = w.random_csi((3, *shape)) * 4
    without_csi = struct.pack(order + "H23xH", 35, 10) + bytes(10)
    capture = read(mark + without_csi + w.atheros_dat(csi, order) + w.atheros_dat(csi[:1], order)[:90])
    assert_bfms_of(capture.v, csi)
    assert capture.left_out == {"without CSI": 1, "cut short": 1}
    assert capture.series.station == w.STATION


@pytest.mark.parametrize("container", [w.pcap, w.pcapng])
def test_nexmon_regroups_cores_and_streams_and_skips_null_and_pilot_tones(read, container):
    csi = w.random_csi((4, 64, 3, 2))
    packets = w.nexmon_packets(csi)
    packets[:6] = packets[5::-1]
    del packets[8]
    capture = read(container([bytes(60), *packets], w.ETHERNET), streams=2)
    assert_bfms_of(capture.v, csi[[0, 2, 3]][:, DATA_TONES_20[2:-2]])
    assert capture.left_out == {"of other traffic": 1, "parts of incomplete measurements": 5}


def test_nexmon_floats_keep_the_ratio_between_cores(read):
    def packet(core, real, imaginary, exponent):
        word = (
            (real < 0) << 22 | abs(real) << 14 | (imaginary < 0) << 13 | abs(imaginary) << 5 | exponent % 32
        )
        return w.nexmon_packet(struct.pack("<I", word) * 256, core, chip=3)

    capture = read(w.pcap([packet(0, -200, 100, -9), packet(1, 30, -250, -6)], w.ETHERNET))
    csi = np.array([[-200 + 100j], [8 * (30 - 250j)]])
    assert_bfms_of(capture.v, np.broadcast_to(csi, (1, 232, 2, 1)))


def test_nexmon_streams_that_repeat_are_one_stream(read):
    csi = w.random_csi((2, 128, 1, 1)).repeat(3, axis=3)
    with pytest.raises(FpnetError, match="single-antenna"):
        read(w.pcap(w.nexmon_packets(csi), w.ETHERNET))


def test_nexmon_from_an_unknown_chip_is_not_guessed_at(read):
    with pytest.raises(FpnetError, match=r"unknown chip \(0x03ea\)"):
        read(w.pcap([w.nexmon_packet(bytes(256), chip=1002)], w.ETHERNET))


@pytest.mark.parametrize("version", range(1, 8))
def test_picoscenes_qca9300_in_every_version(read, version):
    csi = w.random_csi((2, 56, 3, 2))
    frames = [w.picoscenes_frame(0x9300, w.atheros_payload(one), one.shape, version=version) for one in csi]
    capture = read(b"".join(frames) + frames[0][:100])
    assert_bfms_of(capture.v, csi)
    assert (capture.series.station, capture.left_out) == (w.STATION, {"cut short": 1})


def test_picoscenes_intel_5300_antennas_come_in_port_order(read):
    payload = w.intel_payload(INTEL[0][:, [2, 0, 1]])
    assert_bfms_of(read(w.picoscenes_frame(0x5300, payload, (30, 3, 2), order=0b010010)).v, INTEL[:1, 1:-1])


def ax200_frame(csi, **options):
    pairs = np.stack([csi.imag, csi.real], axis=-1).transpose(1, 2, 0, 3).astype("<i2")
    return w.picoscenes_frame(0x2000, pairs.tobytes(), csi.shape, **options)


def test_picoscenes_ax200_loses_its_pilots(read):
    csi = w.random_csi((1, 56, 2, 2))
    assert_bfms_of(read(ax200_frame(csi[0])).v, np.delete(csi, [7, 21, 34, 48], axis=1))


def test_picoscenes_wide_channels_are_thinned_and_lose_their_filler(read):
    csi = np.ones((2020, 2, 1), complex)
    csi[996:1024] = 0
    assert read(ax200_frame(csi, packet_format=3, mhz=160)).v.shape == (1, 490, 2, 1)


@pytest.mark.parametrize(("version", "number_type", "dtype"), [(2, b"CD\x40", "<c16"), (7, b"CF\x20", "<c8")])
def test_picoscenes_sdr(read, version, number_type, dtype):
    csi = w.random_csi((1, 56, 3, 2))
    matrix = b"BBv2" + struct.pack("<B3Q", 3, 56, 2, 3) + number_type + b"C"
    matrix += csi[0].swapaxes(1, 2).astype(dtype).tobytes(order="F")
    buffer = bytes(2 * 56 * (version < 7)) + matrix
    assert_bfms_of(read(w.picoscenes_frame(0x1234, buffer, (56, 3, 2), version=version)).v, csi)


def test_picoscenes_of_a_later_version_is_not_guessed_at(read):
    with pytest.raises(FpnetError, match=r"unknown version \(8\)"):
        read(w.picoscenes_frame(0x9300, bytes(420), (56, 3, 1), version=8))


def test_picoscenes_legacy_frames_bear_the_width_of_their_channel(read):
    csi = w.random_csi((1, 52, 2, 1))
    capture = read(ax200_frame(csi[0], packet_format=0, mhz=80))
    assert_bfms_of(capture.v, np.delete(csi, [5, 19, 32, 46], axis=1))
    assert capture.channel.mhz == 20


def test_feitcsi_loses_its_pilots_and_survives_damage(read):
    csi = w.random_csi((4, 114, 2, 2))
    parts = [w.feitcsi_dat(part, 2, 40) for part in (csi[:2], csi[2:])]
    capture = read(parts[0] + parts[0][:500] + parts[1] + w.feitcsi_dat(csi[:1], 5, 40), streams=2)
    assert_bfms_of(capture.v, np.delete(csi, [5, 33, 47, 66, 80, 108], axis=1))
    assert capture.left_out == {"cut short": 1, "of an unknown tone plan (114 tones)": 1}
    assert capture.series.station == w.STATION


def test_a_wide_feitcsi_frame_is_thinned_aloud_and_never_taken_for_picoscenes(read, capsys):
    csi = w.random_csi((1, 996, 2, 1))
    ours, theirs = read(w.feitcsi_dat(csi, 4, 80)), read(ax200_frame(csi[0], packet_format=3, mhz=80))
    np.testing.assert_array_equal(ours.v, theirs.v)
    assert list(ours.channel.differences(theirs.channel)) == ["plan"]
    assert "kept 490 tones" in capsys.readouterr().err


@pytest.mark.parametrize("phantom", ["0b:11:22:33:44:55", "0a:11:22:33:44:55"])
def test_an_atheros_payload_that_looks_like_a_frame_is_no_station(read, phantom):
    csi = w.random_csi((4, 56, 2, 2))
    stray = w.atheros_dat(csi[1:2], sender=phantom)
    assert_bfms_of(read(stray + w.atheros_dat(csi)).v, csi)
    nameless = [w.atheros_dat(part, kind=0x37) for part in (csi[:1], csi[2:])]
    assert_bfms_of(read(stray.join(nameless)).v, csi)
    with pytest.raises(FpnetError, match="several stations"):
        read(w.atheros_dat(csi) + w.atheros_dat(csi[:2], sender=w.OTHER_STATION))


@pytest.mark.parametrize("streams", [1, 2])
def test_dead_nexmon_cores_are_no_antennas(read, streams):
    csi = w.random_csi((3, 64, 4, streams)) * np.array([1, 0, 1, 0])[:, None]
    capture = read(w.pcap(w.nexmon_packets(csi), w.ETHERNET))
    assert_bfms_of(capture.v, csi[:, DATA_TONES_20[2:-2], ::2])
    assert capture.channel.ports == "cores [0, 2]"


def test_a_run_of_format_1_keeps_the_dead_cores_that_it_was_trained_with(read):
    csi = w.random_csi((3, 64, 4, 1)) * np.array([1, 1, 0, 0])[:, None]
    assert read(w.pcap(w.nexmon_packets(csi), w.ETHERNET), like=(48, 4, 1)).v.shape == (3, 48, 4, 1)


def bcm4366c0_words(values):
    real, imaginary = (((part < 0) << 11 | np.abs(part).astype(int)) for part in (values.real, values.imag))
    return (real << 18 | imaginary << 6 | 60).astype("<u4").tobytes()


def int16_words(values):
    return np.stack([values.real, values.imag], axis=-1).astype("<i2").tobytes()


@pytest.mark.parametrize("words", [bcm4366c0_words, int16_words])
@pytest.mark.parametrize("first_count", [0x64, 0xFFFF])
def test_imdeas_nexmon_counts_frames_and_numbers_parts_its_own_way(read, words, first_count):
    csi = w.smooth_csi((3, 64, 4, 2))
    packets = [
        w.nexmon_packet(
            words(csi[frame, :, core, stream]), 4 * core + stream, chip=(first_count + frame) % 65536
        )
        for frame, core, stream in np.ndindex(3, 4, 2)
    ]
    assert_bfms_of(read(w.pcap(packets, w.ETHERNET)).v, csi[:, DATA_TONES_20[2:-2]])


@pytest.mark.parametrize(("points", "filled", "noise"), [(256, 64, 1), (256, 128, 8), (128, 64, 0)])
def test_narrow_nexmon_frames_are_left_out_even_where_they_are_the_most(read, points, filled, noise):
    fade = np.geomspace(0.2, 4, points)[:, None, None]
    wide = (w.smooth_csi((2, points, 2, 2)) * fade).round()
    narrow = w.random_csi((3, points, 2, 1), scale=noise)
    narrow[:, points // 2 :][:, :filled] += w.smooth_csi((3, filled, 2, 1))
    packets = [packet for csi in (wide, narrow) for packet in w.nexmon_packets(np.fft.ifftshift(csi, 1))]
    capture = read(w.pcap(packets, w.ETHERNET))
    assert capture.positions.tolist() == [0, 4]
    assert capture.left_out == {f"narrower than the capture's {points * 5 // 16} MHz": 3}


def test_a_flood_of_like_reasons_or_stations_is_cut_short(read):
    csi = w.random_csi((1, 64, 2, 1))
    strange = [w.nexmon_packet(bytes(256), chip=0x9000 - code) for code in range(50)]
    capture = read(w.pcap(w.nexmon_packets(csi) + strange, w.ETHERNET))
    assert capture.left_out == {"from an unknown chip (0x9000), and the like": 50}
    with pytest.raises(FpnetError, match=r"and 40 more$"):
        read(
            b"".join(w.feitcsi_dat(csi[:, :56], sender=f"02:00:00:00:01:{number:02}") for number in range(50))
        )
