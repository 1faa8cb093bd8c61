import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from tests.wifi.checks import assert_bfms_of
from tests.wifi.writers import array_file, random_bfms, random_csi

KINDS = ["npy", "npz", "mat", "mat7", "mat73"]
CSI = random_csi((5, 20, 2, 4))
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
        ({"csi": CSI[:0]}, "empty"),
        ({"csi": 0 * CSI}, "all zeros"),
        ({"csi": CSI.transpose(0, 2, 3, 1)}, r"5x2x4x20, but CSI is \[frames, tones, rx, tx\]"),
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
