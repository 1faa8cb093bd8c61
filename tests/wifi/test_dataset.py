import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.wifi.dataset import digest, load_dataset, load_outside
from fpnet.wifi.describe import describe, render
from tests.wifi import writers as w
from tests.wifi.checks import assert_bfms_of, sgcs

CSI = w.random_csi((15, 30, 3, 2))
FILES = {"desk 1, left/a.DAT": CSI[:2], "desk 1, left/b": CSI[2:3], "会议室/day 1/a.txt": CSI[3:]}
SIDE_FILES = {
    ".DS_Store": b"\0\0\0\1Bud1",
    "README.md": b"# Notes\n",
    "__MACOSX/._a": b"\0\5",
    "会议室/.DS_Store": b"\0\0\0\1Bud1",
    "会议室/README": b"",
    "会议室/a.datstp": bytes(range(16)),
    "会议室/started": b"1700000000.25\n",
    "会议室/timestamps.npy": w.array_file("npy", times=np.arange(3.0)),
    "会议室/plan.docx": w.array_file("npz"),
}


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else w.intel_dat(content))
    return root


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "set", FILES)


def test_mess_gives_the_clean_result_and_one_summary(folder, capsys):
    write(folder, SIDE_FILES | {"desk 1, left/b": w.intel_dat(CSI[2:4])[:-5]})
    dataset = load_dataset(folder)
    assert_bfms_of(dataset.v, CSI[:, 1:-1])
    assert dataset.zones == ("desk 1, left", "会议室")
    assert dataset.zone.tolist() == [0] * 3 + [1] * 12
    assert dataset.recording.tolist() == [0, 0, 1] + [2] * 12
    assert not dataset.simulated
    (summary,) = capsys.readouterr().err.splitlines()
    assert all(part in summary for part in ("15 frames", "1 cut short", f"Skipped {len(SIDE_FILES)}"))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"empty/README": b"soon"}, "empty: the zone folder is empty"),
        ({"会议室/bad.dat": b"some words"}, r"bad\.dat: not a capture"),
        ({"会议室/blob": bytes(range(256))}, "blob: not a capture"),
        ({"会议室/zero.dat": b""}, r"zero\.dat: the file is empty"),
        ({"a/odd.dat": CSI[:, :, :2]}, r"odd\.dat: it has BFMs of 28x2x1.*most captures have BFMs of 28x3x1"),
        (
            {"a/odd.dat": CSI[:, ::-1].swapaxes(2, 3)},
            r"odd\.dat: it has CSI of 2x3.*transmitter as beamformer.*--mix-channels",
        ),
    ],
)
def test_a_bad_data_set_names_the_file_and_the_cause(folder, files, message):
    write(folder, files)
    with pytest.raises(FpnetError, match=message):
        load_dataset(folder)
    assert len(describe(folder)["problems"]) == 1


def test_a_folder_that_is_no_data_set(folder):
    for name, cause in (
        ("会议室", "zones is 1"),
        ("gone", "No such file"),
    ):
        with pytest.raises(FpnetError, match=cause):
            load_dataset(folder / name)


def test_outside_is_a_file_or_a_folder_of_any_depth(folder):
    like = (28, 3, 1)
    frames = [len(load_outside(folder / name, like)) for name in ("", "desk 1, left", "desk 1, left/b")]
    assert frames == [15, 3, 1]
    with pytest.raises(FpnetError, match="does not match the run"):
        load_outside(folder, (28, 2, 1))
    with pytest.raises(FpnetError, match="holds no captures"):
        load_outside(write(folder / "notes", {"README": b"none"}), like)


def test_bfms_survive_an_intel_log(read):
    v = w.random_bfms(3, 28, 3, 1)
    assert sgcs(read(w.intel_dat_from_bfms(v)).v, v).min() > 0.999


def test_the_digest_follows_captures_and_zone_names_only(folder, tmp_path):
    before = digest(folder)
    moved = write(shutil.move(folder, tmp_path / "moved"), SIDE_FILES)
    assert digest(moved) == before
    (moved / "会议室").rename(moved / "hall")
    renamed = digest(moved)
    changed = digest(write(moved, {"desk 1, left/b": CSI[:1]}))
    assert len({before, renamed, changed, digest(moved / "desk 1, left/b")}) == 4


def test_importing_stays_light():
    code = "import sys, fpnet.wifi.dataset; print(*{'scipy', 'h5py', 'torch', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


def test_describing_a_data_set(folder):
    description = describe(write(folder, {"README.md": b"words", "loose.dat": CSI[:1]}))
    assert json.loads(json.dumps(description)) == description
    assert (description["format"], description["frames"], description["shape"]) == (
        "Intel 5300",
        15,
        [28, 3, 1],
    )
    assert description["zones"][0] == {"name": "desk 1, left", "recordings": 2, "frames": 3}
    assert description["skipped"] == ["README.md", "loose.dat"]
    assert "会议室: 12 frames in 1 recording" in render(description)


def test_describing_a_file_lists_what_is_still_to_be_picked(tmp_path):
    v = w.random_bfms(2, 52, 3, 1)
    frames = w.report_frames(v) + w.report_frames(v[:1], sender=w.OTHER_STATION) + [bytes(10)]
    description = describe(write(tmp_path, {"two": w.pcap(frames, w.BARE)}) / "two")
    assert description["stations"] == [w.STATION, w.OTHER_STATION]
    assert description["left_out"] == {"of other traffic": 1}
    text = render(description)
    assert f"2 frames of shape 52x3x1 from {w.STATION} to {w.AP} (VHT 20 MHz, grouping 1)" in text
    assert "pick one with --station" in text
    with pytest.raises(FpnetError, match="the file is empty"):
        describe(write(tmp_path, {"none": b""}) / "none")
