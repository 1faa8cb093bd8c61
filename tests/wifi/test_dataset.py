import gzip
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.wifi.captures import Selection, read_capture, write_bfms
from fpnet.wifi.dataset import digest, load_captures, load_dataset
from fpnet.wifi.describe import describe, render
from fpnet.wifi.splits import default_split, split
from tests.wifi import writers as w
from tests.wifi.checks import assert_bfms_of, sgcs

CSI = w.random_csi((15, 30, 3, 2))
OTHER = w.random_csi((6, 30, 3, 2), seed=1)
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

BLANK = np.ones((1, 56, 2, 1), complex)
DIGESTED = {
    "a/intel.txt": w.intel_dat(BLANK[:, :30]),
    "a/atheros.txt": w.atheros_dat(BLANK),
    "a/pico.txt": w.picoscenes_frame(0x2000, bytes(448), (56, 2, 1)),
    "a/readme.pcap": w.pcap([]),
    "a/timestamped.mat": b"MATLAB 5.0",
    "b/feit.dat": w.feitcsi_dat(BLANK),
    "b/feit.txt": w.feitcsi_dat(BLANK),
    "b/log.pcap.gz": b"\x1f\x8b\x08\0",
    "b/timestamps.gz": b"\x1f\x8b\x08\0",
    "b/timestamps.h5": b"\x89HDF\r\n\x1a\n\0",
    "b/esp.csv": b"CSI_DATA",
    "c/.keep": b"",
    "loose.npy": b"\x93NUMPY",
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
        ({"esp/run.csv": b"type,id,mac\nCSI_DATA,0,1a"}, r"run\.csv: this is ESP32 CSI"),
        ({os.fsdecode(b"B\xfcro/a.dat"): OTHER}, r"B\\xfcro: a zone's name must be UTF-8"),
        ({"hall/again.npy": w.array_file("npy", csi=CSI[3:, 1:-1])}, "same recording as .*, in another zone"),
        ({"hall/wide.dat": w.intel_dat(OTHER, mhz=40)}, "it has 40 MHz, and most captures have 20 MHz"),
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
    assert render(describe(folder)).encode()


def test_a_folder_that_is_no_data_set(folder):
    for name, cause in (
        ("会议室", "zones is 1"),
        ("gone", "No such file"),
    ):
        with pytest.raises(FpnetError, match=cause):
            load_dataset(folder / name)


def test_outside_is_a_file_or_a_folder_of_any_depth(folder):
    def load(path, like=(28, 3, 1)):
        return load_captures(path, Selection(), like).v

    assert [len(load(folder / name)) for name in ("", "desk 1, left", "desk 1, left/b")] == [15, 3, 1]
    with pytest.raises(FpnetError, match="does not match the run"):
        load(folder, (28, 2, 1))
    with pytest.raises(FpnetError, match="holds no captures"):
        load(write(folder / "notes", {"README": b"none"}))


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


def test_a_recording_counts_once_whatever_its_name_link_or_format(folder, capsys):
    clean, day = load_dataset(folder), folder / "会议室/day 1"
    write_bfms(read_capture(day / "a.txt"), day / "0.npz")
    (day / "0 link.dat").symlink_to(day / "a.txt")
    (day / "back").symlink_to(day)
    others = {
        "copy.dat": CSI[3:],
        "cut.dat": CSI[6:9],
        "packed.gz": gzip.compress(w.intel_dat(CSI[3:])),
        "scaled.mat": w.array_file("mat", csi=0.3j * CSI[3:, 1:-1]),
    }
    messy = load_dataset(write(day, others).parent.parent)
    np.testing.assert_array_equal(messy.v, clean.v)
    assert messy.files == clean.files
    assert "Counted once: 6 file(s)" in capsys.readouterr().err
    assert (describe(folder)["frames"], len(describe(folder)["copies"])) == (15, 6)


def test_recordings_that_share_frames_by_chance_are_not_copies(tmp_path):
    files = {"a/1.dat": CSI[[0, 0, 1, 0]], "a/2.dat": CSI[[0, 1, 1]], "b/1.dat": CSI[[0, 0, 0]]}
    assert len(load_dataset(write(tmp_path, files)).files) == 3


@pytest.mark.parametrize("place", ["outside", "more/outside", "会议室/outside"])
def test_outside_captures_within_the_data_are_no_part_of_it(folder, place):
    before, clean = digest(folder), load_dataset(folder)
    outside = write(folder / place, {"a.dat": OTHER})
    dataset = load_dataset(folder, without=outside)
    assert (dataset.zones, dataset.files) == (clean.zones, clean.files)
    assert digest(folder, without=outside) == before != digest(folder)
    assert len(load_captures(outside, Selection(), dataset.channel, apart_from=dataset).v) == 6


@pytest.mark.parametrize("frames", [CSI[3:], CSI[5:8], np.r_[OTHER, CSI[3:]]], ids=["same", "cut", "joined"])
def test_an_outside_capture_that_is_in_the_data_too_is_named(folder, tmp_path, frames):
    dataset, outside = load_dataset(folder), write(tmp_path / "outside", {"x.dat": frames})
    with pytest.raises(FpnetError, match=r"x\.dat: this is the same recording as .*a\.txt"):
        load_captures(outside, Selection(), dataset.channel, apart_from=dataset)


def test_captures_without_zones_are_a_data_set_for_a_codec(tmp_path):
    files = {f"{number}.dat": CSI[3 * number :][:3] for number in range(5)}
    dataset = load_dataset(write(tmp_path, files | {"photos/room.jpg": b"\xff\xd8"}))
    assert (dataset.zones, dataset.zone.tolist()) == ((), [0] * 15)
    assert split(dataset, default_split(dataset), 0).test.tolist() == [12, 13, 14]
    assert len(load_dataset(tmp_path / "0.dat").v) == 3


def test_every_file_gives_the_frames_of_the_commonest_channel(folder):
    write(folder, {"会议室/mostly narrow.dat": w.intel_dat(OTHER[:4, :, :, :1]) + w.intel_dat(OTHER[4:])})
    dataset = load_dataset(folder, csi=True)
    assert_bfms_of(dataset.v[15:], OTHER[4:, 1:-1])
    np.testing.assert_array_equal(dataset.h, np.r_[CSI, OTHER[4:]][:, 1:-1].swapaxes(2, 3))


def test_unlike_channels_mix_when_asked_and_then_the_model_takes_either(folder):
    write(folder, {"会议室/wide.dat": w.intel_dat(OTHER, mhz=40)})
    dataset = load_dataset(folder, Selection(mix_channels=True))
    assert (len(dataset.v), dataset.channel.mhz, dataset.channel.csi) == (21, None, (3, 2))


def test_many_files_with_one_note_or_problem_give_one_line(tmp_path, capsys):
    files = {
        f"{count}.npy": w.array_file("npy", any=w.random_csi((count, 16, 2, 1), count))
        for count in range(1, 30)
    }
    load_dataset(write(tmp_path, files))
    note, _ = capsys.readouterr().err.splitlines()
    assert note.endswith("as CSI of [1 frames, 16 tones, 2 rx, 1 tx] (and 28 more like it)")
    (problem,) = describe(tmp_path, Selection(streams=2))["problems"]
    assert problem.endswith("give only 1 (and 28 more file(s) like it)")


def test_the_digest_is_that_of_the_first_release_whatever_is_readable_now(tmp_path):
    """If this fails, an upgrade retrains deployed models."""
    write(tmp_path, DIGESTED)
    assert digest(tmp_path) == "ea6382b068388139e3e3631eeea9b04565bd39994f03ee46ac2426211c2ddf12"
