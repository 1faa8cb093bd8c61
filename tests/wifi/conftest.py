import pytest

from fpnet.wifi.captures import Selection, read_capture


@pytest.fixture
def read(tmp_path):
    """Read bytes as a capture, from a file whose name says nothing of its format."""

    def read(content, like=None, csi=False, **selection):
        path = tmp_path / "capture"
        path.write_bytes(content)
        return read_capture(path, Selection(**selection), like, csi=csi)

    return read
