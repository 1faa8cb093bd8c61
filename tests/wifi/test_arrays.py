import io
import re

import h5py
import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from tests.wifi.checks import assert_bfms_of, reference_bfms
from tests.wifi.writers import array_file, random_bfms, random_csi, smooth_csi

KINDS = ["npy", "npz", "mat", "mat7", "mat73", "h5"]
CSI = random_csi((5, 20, 2, 4))
ROOM = smooth_csi((40, 64, 3, 2))
GUARDS = np.r_[:4, 32, 61:64]  # and the carrier's tone, at 20 MHz
V = random_bfms(5, 20, 4, 2)


@pytest.mark.parametrize("kind", KINDS)
def test_csi(read, kind):
    assert_bfms_of(read(array_file(kind, measured=CSI), streams=2).v, CSI, "tx")


@pytest.mark.parametrize("kind", KINDS)
def test_bfms_are_recognised_and_kept_exactly(read, kind):
    np.testing.assert_array_equal(read(array_file(kind, measured=V), streams=2).v, V)
    np.testing.assert_array_equal(read(array_file(kind, measured=V[..., 0])).v, V[..., :1])


def test_the_name_decides_between_csi_and_bfms(read):
    np.testing.assert_allclose(
        read(array_file("mat", V=3j * V, other=CSI, note="text", setup={"mhz": 20}), streams=2).v,
        V,
        atol=1e-6,
    )
    assert_bfms_of(read(array_file("npz", H=V[..., :1], notes=np.array([{}]))).v, V[..., :1])


def test_a_square_matrix_has_the_transmitter_as_beamformer(read):
    assert_bfms_of(read(array_file("npy", csi=CSI[..., :2])).v, CSI[..., :2], "tx")


def test_null_tones_and_zero_padding_are_removed(read):
    padded = np.pad(CSI, ((0, 1), (3, 3), (0, 1), (0, 0)))
    padded[0, :, :, 3] = 0
    capture = read(array_file("npy", csi=padded))
    assert_bfms_of(capture.v, CSI[1:], "tx")
    assert capture.left_out == {"all zero": 1, "of shape 20x2x3, not 20x2x4": 1}


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"csi": np.nan * CSI}, "NaN or infinite on every tone"),
        ({"csi": CSI.real}, "float64 values, not complex"),
        ({"csi": np.stack([CSI.real, CSI.imag], -1)}, "not complex.*--axes frames,tones,rx,tx,re-im"),
        ({"csi": CSI[:0]}, "empty"),
        ({"csi": 0 * CSI}, "all zeros"),
        (
            {"csi": CSI.transpose(0, 2, 3, 1)},
            r"5x2x4x20, but CSI is \[frames, tones, rx, tx\].*--axes frames,rx,tx,tones",
        ),
        ({"csi": np.ones((1, 513, 2, 1), complex)}, "tones is 513; fpnet takes 16 to 512"),
        ({"csi": CSI[:, :, :1, :1]}, "single-antenna"),
        ({"a": CSI, "b": CSI}, r"several complex arrays \(a, b\)"),
        ({"times": np.arange(4.0)}, "no complex array.*times"),
    ],
)
def test_unusable_arrays_name_the_cause(read, arrays, cause):
    with pytest.raises(FpnetError, match=cause):
        read(array_file("npz", **arrays))


def test_a_pickle_is_never_loaded(read):
    with pytest.raises(FpnetError, match="cannot be read"):
        read(array_file("npy", csi=np.array([{}])))


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_unit_columns_are_bfms_whatever_their_phase(read, dtype):
    from_svd = np.linalg.svd(CSI).Vh.conj().swapaxes(2, 3)[..., :2].astype(dtype)
    capture = read(array_file("npy", any=from_svd), streams=2)
    np.testing.assert_allclose(capture.v, reference_bfms(CSI, 2), atol=1e-5)


@pytest.mark.parametrize(("bad", "reason"), [(0, "all zero"), (np.nan, "frame 3"), (7, "lack unit norm")])
def test_a_bad_frame_does_not_change_what_a_file_is(read, bad, reason):
    spoilt = V.copy()
    spoilt[3] *= bad
    capture = read(array_file("npy", any=spoilt), streams=2)
    np.testing.assert_allclose(capture.v, V[[0, 1, 2, 4]], atol=1e-6)
    assert [reason in text for text in capture.left_out] == [True]


def test_how_an_array_was_read_is_said(read, capsys):
    read(array_file("npz", measured=CSI))
    read(array_file("npy", any=V))
    read(array_file("npz", csi=V))
    first, second, third = capsys.readouterr().err.splitlines()
    assert first.endswith("read 'measured' as CSI of [5 frames, 20 tones, 2 rx, 4 tx]")
    assert second.endswith("read the array as BFMs of [5 frames, 20 tones, 4 antennas, 2 streams]")
    assert "as CSI" in third and "although its columns have unit norm" in third


@pytest.mark.parametrize(
    ("axes", "array"),
    [
        ("frames,tx,rx,tones", ROOM.transpose(0, 3, 2, 1)),
        ("[Tones, Frames, Rx, Tx]", ROOM.swapaxes(0, 1)),
        ("frames,tones,rx,tx,re-im", np.stack([ROOM.real, ROOM.imag], -1).astype(np.int16)),
        ("frames im-re tones rx tx", np.stack([ROOM.imag, ROOM.real], 1)),
        ("frames,frames,tones,rx,tx", ROOM.reshape(4, 10, 64, 3, 2)),
        ("frames,tones-fft,rx,tx", np.fft.ifftshift(ROOM, 1)),
        ("measured:frames,tones,rx,tx", np.asfortranarray(ROOM.astype(">c16"))),
    ],
)
def test_the_user_names_the_axes(read, axes, array):
    others = {"csi": CSI} if ":" in axes else {"times": np.arange(40)}
    assert_bfms_of(read(array_file("npz", measured=array, **others), axes=axes).v, ROOM)


def test_axes_left_out_have_length_one_and_their_names_say_what_is_held(read):
    assert_bfms_of(read(array_file("npy", one=ROOM[0, :, :, 0]), axes="tones,rx").v, ROOM[:1, :, :, :1])
    v = read(array_file("npy", any=3 * V.swapaxes(2, 3)), axes="frames,tones,streams,antennas", streams=2).v
    np.testing.assert_allclose(v, V, atol=1e-6)


@pytest.mark.parametrize(
    ("axes", "cause"),
    [
        ("frames,subcarriers,rx", "no axis 'subcarriers'"),
        ("frames,rx,tx", "must be the tones"),
        ("frames,tones,rx,streams", "CSI has rx and tx"),
        ("frames,tones,rx,rx", "only 'frames'"),
        ("frames,tones,rx", "no array with the 3 axes"),
        ("frames,tones,re-im,rx", "no axis of two real parts"),
        ("other:frames,tones,rx,tx", "no array named 'other'"),
    ],
)
def test_axes_that_cannot_be_are_refused(read, axes, cause):
    with pytest.raises(FpnetError, match=cause):
        read(array_file("npz", csi=CSI), axes=axes)


def test_swapped_frames_and_tones_are_named_and_may_be_insisted_on(read, capsys):
    content = array_file("npy", any=ROOM.swapaxes(0, 1))
    with pytest.raises(FpnetError, match=r"likely swapped\. Pass --axes tones,frames,rx,tx"):
        read(content)
    assert len(read(content, axes="frames,tones,rx,tx").v) == 64
    assert "likely swapped" in capsys.readouterr().err


def test_a_still_room_is_not_taken_for_swapped_axes(read):
    still = random_csi((1, 20, 3, 1)) + random_csi((40, 20, 3, 1), seed=1, scale=2)
    assert_bfms_of(read(array_file("npy", any=still)).v, still)


def with_guards(filler):
    csi = ROOM.copy()
    csi[:, GUARDS] = filler
    return csi


NOISE = random_csi((40, len(GUARDS), 3, 2), seed=5, scale=1)
NOISE_AND_SPIKE = NOISE + 90 * (GUARDS == 32)[:, None, None]


@pytest.mark.parametrize(
    ("filler", "words"), [(0, "zero"), (np.nan, "NaN"), (NOISE, "noise"), (NOISE_AND_SPIKE, "noise")]
)
def test_guard_bands_are_left_out_and_counted_and_show_the_order(read, capsys, filler, words):
    csi = with_guards(filler)
    assert_bfms_of(read(array_file("npy", any=csi)).v, np.delete(ROOM, GUARDS, axis=1))
    assert re.search(f"left out 8 tone.*{words}", capsys.readouterr().err)
    in_fft_order = array_file("npy", any=np.fft.ifftshift(csi, 1))
    with pytest.raises(FpnetError, match="FFT order: --axes frames,tones-fft,rx,tx"):
        read(in_fft_order)
    assert_bfms_of(read(in_fft_order, axes="frames,tones-fft,rx,tx").v, np.delete(ROOM, GUARDS, axis=1))


def test_a_fade_is_no_guard_band(read):
    faded = ROOM * np.geomspace(1e-2, 1, 64)[:, None, None] * (np.linspace(-1, 1, 64) + 0.01j)[:, None, None]
    assert_bfms_of(read(array_file("npy", any=faded)).v, faded)


def test_a_run_of_format_1_sees_arrays_as_it_was_trained_on_them(read):
    noisy, turned = with_guards(NOISE + 0.5), 1j * V[..., :1]
    assert_bfms_of(read(array_file("npy", any=noisy), like=(64, 3, 1)).v, noisy)
    assert_bfms_of(read(array_file("npy", any=turned), like=(20, 4, 1)).v, turned)
    padded = np.r_[V[..., :1], 0 * V[:1, :, :, :1]]
    assert_bfms_of(read(array_file("npy", any=padded), like=(20, 4, 1)).v, V[..., :1])


@pytest.mark.parametrize("kind", ["mat", "mat7", "h5", "mat73"])
def test_arrays_within_structures_and_groups(read, kind):
    nested = (
        {"log": {"first": {"csi": CSI, "note": "text"}}}
        if kind in ("mat", "mat7")
        else {"log/first/csi": CSI}
    )
    assert_bfms_of(read(array_file(kind, **nested)).v, CSI, "tx")


def test_a_structure_for_each_packet_as_the_matlab_tools_give(read):
    packets = [frame.T for frame in ROOM[:3]] + [ROOM[3, :, :, :1].T]
    cells = np.array([{"csi": packet, "rssi": 40} for packet in packets])
    structures = np.array([(packet,) for packet in packets], [("csi", object)])
    referenced = io.BytesIO(
        array_file("mat73", **{f"#refs#/{n}/csi": each for n, each in enumerate(packets)})
    )
    with h5py.File(referenced, "r+") as file:
        file["trace"] = np.array([file[f"#refs#/{number}"].ref for number in range(4)], h5py.ref_dtype)
    for content in (
        array_file("mat", trace=cells),
        array_file("mat", trace=structures),
        referenced.getvalue(),
    ):
        capture = read(content, axes="frames,tx,rx,tones")
        assert_bfms_of(capture.v, ROOM[:3])
        assert capture.left_out == {"of shape 64x3x1, not 64x3x2": 1}
