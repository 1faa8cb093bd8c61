import subprocess
from dataclasses import replace

import pytest

from fpnet.base.errors import FpnetError
from fpnet.bench import public_data
from fpnet.bench.public_data import first_packets, rebuild
from tests.wifi.writers import intel_dat, random_csi

LOG = intel_dat(random_csi((450, 30, 3, 1)))
RECORD = len(LOG) // 450
TRIALS = "experimental-data/lgtm-distance-angle-experiments-monitor-data/lgtm-monitor.dat--"
PERIODS = [("02", "02"), ("02", "03"), ("03", "01"), ("25", "01"), ("25", "02")]
FILES = {
    "office": [
        "LICENSE",
        *(f"01_rawdata/d{d}/d{d}_p{p}_l0{zone}.dat" for d, p in PERIODS for zone in (1, 2)),
        *(f"01_rawdata/d{d}/d{d}_background{n:02}.dat" for d in (98, 99) for n in range(1, 21)),
    ],
    "arc": [
        "README.md",
        f"{TRIALS}1m-neg-10-degrees--laptop-1--test-3",
        f"{TRIALS}2m-0-degrees--laptop-1--test-10",
        f"{TRIALS}2m-0-degrees--laptop-2--test-1",
    ],
}


@pytest.fixture
def clones(tmp_path, monkeypatch):
    """Stand-ins with the two repositories' file names. Their commits become the pinned ones."""
    for name, paths in FILES.items():
        for path in paths:
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_bytes(LOG)
        git = ["git", "-C", tmp_path / name, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for command in ["init"], ["add", "."], ["commit", "--no-verify", "-m", "Data"], ["rev-parse", "HEAD"]:
            commit = subprocess.run(git + command, check=True, capture_output=True, text=True).stdout.strip()
        pinned = replace(public_data.REPOSITORIES[name], url=(tmp_path / name).as_uri(), commit=commit)
        monkeypatch.setitem(public_data.REPOSITORIES, name, pinned)
    return {name: str(tmp_path / name) for name in FILES}


@pytest.mark.parametrize("local", [True, False])
def test_the_selection_is_rebuilt_from_a_clone_or_a_url(clones, local, tmp_path):
    out = tmp_path / "out"
    rebuild(out, **clones if local else {})
    packets = {path.relative_to(out).as_posix(): path.stat().st_size / RECORD for path in out.rglob("*.dat")}
    outside = {name: packets.pop(name) for name in list(packets) if name.startswith("office-outside/")}
    assert list(outside.values()) == [400] * 13
    assert packets == {
        **{f"office/zone-{zone}/{name}.dat": 160 for zone in (1, 2) for name in ("d02-p02", "d03-p01")},
        **{f"office-later/zone-{zone}/d25-p01.dat": 160 for zone in (1, 2)},
        "arc/1m-minus10/trial-03.dat": 200,
        "arc/2m-plus00/trial-10.dat": 200,
    }
    assert sorted(path.name for path in (out / "licences").iterdir()) == ["arc.txt", "office.txt"]


def test_a_folder_that_exists_is_left_alone(clones, tmp_path):
    (tmp_path / "out/office").mkdir(parents=True)
    (tmp_path / "out/office/mine.dat").touch()
    rebuild(tmp_path / "out", **clones)
    assert [path.name for path in (tmp_path / "out/office").iterdir()] == ["mine.dat"]
    assert (tmp_path / "out/office-later/zone-1/d25-p01.dat").exists()


def test_a_wrong_source_is_named(clones, tmp_path):
    cases = {
        clones["arc"]: "arc: not a clone of",
        str(tmp_path / "nowhere"): "nowhere: no such folder",
        (tmp_path / "nowhere").as_uri(): "nowhere: cannot fetch commit",
    }
    for source, message in cases.items():
        with pytest.raises(FpnetError, match=message):
            rebuild(tmp_path / "out", source, clones["arc"])


def test_a_log_is_cut_after_a_whole_packet():
    assert first_packets(LOG, 3) == LOG[: 3 * RECORD]
    assert first_packets(LOG[: 2 * RECORD + 50], 3) == LOG[: 2 * RECORD]
    assert first_packets(b"no log", 3) == b""
