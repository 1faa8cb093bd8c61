import shlex
import subprocess
from dataclasses import replace

import pytest

from fpnet.base.errors import FpnetError
from fpnet.hw.build import run
from fpnet.hw.build.plan import BuildPlan
from tests.hw.build.support import verilate, write_folder
from tests.hw.shell_support import stand_in
from tests.hw.vivado.support import double


@pytest.fixture
def design(tmp_path):
    return stand_in(tmp_path / "rtl")


def test_a_missing_source_is_named(design, tmp_path):
    (design.folder / "fpnet_masks.mem").unlink()
    with pytest.raises(FpnetError, match=r"fpnet_masks\.mem is missing"):
        write_folder(design, tmp_path / "build")


def test_it_carries_both_licences_and_no_path(design, tmp_path):
    folder = write_folder(design, tmp_path / "build")
    assert "Redistribution and use in source and binary forms" in (folder / "LICENSE-FINN.txt").read_text()
    assert "MIT License" in (folder / "LICENSE").read_text()
    assert not [path for path in folder.rglob("*.*") if str(tmp_path) in path.read_text()]


def test_the_board_decides_which_designs_there_are(design, tmp_path):
    def designs(**changes):
        write_folder(replace(design, board=replace(design.board, **changes)), tmp_path / "build")
        return list(BuildPlan.load(tmp_path / "build").bitstreams)

    assert designs() == ["selftest", "sta", "ap"]
    assert designs(board_part=None) == ["selftest"]
    assert designs(pins=None) == ["sta", "ap"]
    assert designs(pins=None, board_part=None) == []
    with pytest.raises(FpnetError, match=r"no bitstream to build.*has no \[pins\]"):
        run.build(tmp_path / "build")


def test_cores_that_fit_only_apart_get_no_self_test_and_are_still_built(design, tmp_path, capsys):
    large = {
        name: replace(core, estimate=core.estimate | {"dsp": 1200}) for name, core in design.cores.items()
    }
    folder = write_folder(replace(design, cores=large), tmp_path / "build")
    assert list(run.build(folder, shlex.join(double())).designs) == ["sta", "ap"]
    assert "no self-test: both cores together would need about 2,400 DSP" in capsys.readouterr().err


def test_plain_bench_passes_the_golden_vectors_and_fails_a_wrong_bit(design, tmp_path):
    folder = write_folder(design, tmp_path / "build")
    bench = verilate(
        folder / "rtl", "--binary", "-Wno-fatal", "--top-module", "fpnet_golden_tb", "-f", "bench.f"
    )

    def simulate():
        return subprocess.run(bench, cwd=folder / "rtl", capture_output=True, text=True)

    assert simulate().stdout.startswith("PASS\n")
    path = folder / "golden/result.hex"
    *others, last = path.read_text().split()
    path.write_text("\n".join([*others, f"{int(last, 16) ^ 1:016x}\n"]))
    failed = simulate()
    assert failed.returncode != 0
    assert "FAIL: line 12 of ../golden/result.hex" in failed.stdout
