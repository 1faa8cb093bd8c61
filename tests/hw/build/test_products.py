"""What is shown as built is what was built from this folder, and a build deletes nothing."""

import re
import shlex
import shutil
from dataclasses import replace

import pytest

from fpnet.base.errors import FpnetError
from fpnet.hw.boards import board
from fpnet.hw.build import products, run
from tests.hw.build.support import write_folder
from tests.hw.shell_support import stand_in
from tests.hw.vivado.support import double, run_script

ALL = {"selftest", "sta", "ap"}


@pytest.fixture(scope="module")
def design(tmp_path_factory):
    return stand_in(tmp_path_factory.mktemp("rtl"))


@pytest.fixture(scope="module")
def built_elsewhere(design, tmp_path_factory):
    folder = write_folder(design, tmp_path_factory.mktemp("elsewhere"))
    assert run_script(folder, "build.tcl").returncode == 0
    return folder


@pytest.fixture
def folder(built_elsewhere, tmp_path):
    return shutil.copytree(built_elsewhere, tmp_path / "build", ignore=shutil.ignore_patterns("work"))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_folder_that_was_copied_back_needs_no_vivado(folder):
    for stamp in folder.glob("built/*"):  # as Tcl writes them on Windows
        stamp.write_text(stamp.read_text(), newline="\r\n")
    assert set(run.build(folder, "no-such-vivado").designs) == ALL


def test_another_targets_products_are_not_shown(design, folder):
    write_folder(replace(design, board=board("zcu104")), folder)
    built = products.read(folder)
    assert built.report() == {}
    assert built.missing == dict.fromkeys(ALL, "it was built from another build.json")


@pytest.mark.parametrize(
    ("name", "content", "stale", "reason"),
    [
        ("sta.bit", "", {"sta"}, "sta.bit is missing, or is not the file that was built"),
        ("reports/ap_timing.rpt", "met", {"ap"}, "reports/ap_timing.rpt is missing, or is not"),
        ("settings.tcl", "", ALL, "built from another settings.tcl"),
        ("rtl/fpnet_masks.mem", "00", {"selftest", "ap"}, "built from another rtl/fpnet_masks.mem"),
        ("block_design.tcl", "", {"sta", "ap"}, "built from another block_design.tcl"),
        ("selftest.xdc", "", {"selftest"}, "built from another selftest.xdc"),
        ("built/ap.txt", None, {"ap"}, "nothing shows what ap.bit was built from"),
        ("built/ap.txt", "", {"ap"}, "cut short"),
        ("built/ap.txt", "model 0123456789abcdef\n", {"ap"}, "cut short"),
    ],
)
def test_a_change_makes_stale_just_what_it_touches(folder, name, content, stale, reason):
    (folder / name).unlink()
    if content is not None:
        (folder / name).write_text(content)
    built = products.read(folder)
    assert set(built.missing) == stale
    assert set(built.designs) == ALL - stale
    assert all(reason in given for given in built.missing.values())


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("rtl/fpnet_masks.mem", "05", "00"),
        ("selftest/fpnet_selftest_transcript.mem", "1a0", "1a1"),
        ("settings.tcl", "xczu9eg", "xczu7ev"),
    ],
)
def test_an_edit_to_what_was_verified_is_refused_by_fpnet_and_by_the_script(folder, name, old, new):
    edit(folder / name, old, new)
    with pytest.raises(FpnetError, match=f"nothing was built: {re.escape(name)}"):
        run.build(folder, shlex.join(double()))
    for script in ("build.tcl", "synth_core.tcl"):
        done = run_script(folder, script)
        assert done.returncode and f"nothing was built: {name}" in done.stderr


def test_a_script_may_be_edited_and_the_next_build_deletes_nothing(folder):
    mine = ["sta.bit", "my.bit", "reports/sta_mine.rpt", "work/sta/1/sta.srcs/my_pins.xdc", "xsa/sta.xsa"]
    for name in mine:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"my own {name}")
    edit(folder / "project.tcl", "Performance_ExtraTimingOpt", "Performance_Explore")
    assert run.build(folder, shlex.join(double())).complete
    contents = {path.read_text() for path in folder.rglob("*") if path.is_file()}
    assert contents >= {f"my own {name}" for name in mine}


def test_a_failed_build_is_told_from_one_never_tried(design, tmp_path):
    folder = write_folder(design, tmp_path)
    run_script(folder, "build.tcl", fault="max")
    missing = products.read(folder).missing
    assert (missing["selftest"], missing["sta"]) == ("its build failed or was stopped", "not built")
