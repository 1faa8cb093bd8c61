"""A tiny model, through Yosys, nextpnr and ecppack."""

import json
import re
import shutil
from dataclasses import replace

import pytest

from fpnet.base.errors import FpnetError
from fpnet.hw.build import products, run
from tests.hw import tiny
from tests.hw.build.support import write_folder
from tests.hw.build.tiny import tiny_design

ECP5_85F = bytes.fromhex("41113043")  # its JTAG identity


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_design(tmp_path_factory.mktemp("tiny"), tiny.spec(), loadable=True)


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    design, golden = model
    folder = write_folder(design, tmp_path_factory.mktemp("my run $HOME [;"), golden)
    (folder / "selftest.bit").write_text("my own")
    run.build(folder)
    return folder


def test_a_tiny_model_becomes_a_real_bitstream(model, folder):
    design, _ = model
    head = (folder / "selftest.bit").read_bytes()[:200]
    assert b"Part: LFE5U-85F-6CABGA381" in head and ECP5_85F in head
    routed = products.read(folder).report()["routed"]
    assert routed["fmax_mhz"] >= design.clock_mhz
    assert routed["dsp"] == sum(core.estimate["dsp"] for core in design.cores.values())
    assert (folder / "earlier/1/selftest.bit").read_text() == "my own"

    # nextpnr works the clock out from the PLL's dividers on its own.
    clocks = json.loads((folder / "reports/selftest_nextpnr.json").read_text())["fmax"].values()
    assert [clock["constraint"] for clock in clocks] == [pytest.approx(design.clock_mhz, rel=1e-3)]


def test_it_is_not_built_twice_and_goes_stale_with_its_pins(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    run.build(copy)
    assert not (copy / "earlier/2").exists()
    (copy / "selftest.lpf").write_text("")
    assert products.read(copy).missing == {"selftest": "it was built from another selftest.lpf"}


def test_it_serves_every_model_of_its_architecture_and_no_other(folder, tmp_path, capsys):
    copy = shutil.copytree(folder, tmp_path / "copy")
    design, golden = tiny_design(tmp_path / "other", tiny.spec(), tiny.shuffled, loadable=True)
    run.build(write_folder(design, copy, golden))
    assert f"serves model {design.digest}: load sta.weights and ap.weights" in capsys.readouterr().err

    design, golden = tiny_design(tmp_path / "wider", tiny.spec(zones=4), loadable=True)
    assert not products.read(write_folder(design, copy, golden)).designs


def test_it_is_programmed_with_openfpgaloader(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FpnetError, match="openFPGALoader is needed"):
        run.program(folder)
    (loader := tmp_path / "openFPGALoader").write_text('#!/bin/sh\ntest -s "$3" && echo "$@" > "$0.called"\n')
    loader.chmod(0o755)
    run.program(folder)
    assert loader.with_suffix(".called").read_text() == "--board ulx3s selftest.bit\n"


@pytest.mark.regress
def test_missed_timing_names_the_path_and_leaves_no_bitstream(model, tmp_path):
    design, golden = model
    folder = write_folder(replace(design, clock_mhz=300), tmp_path, golden)
    with pytest.raises(
        FpnetError, match=re.compile(r"short of 300.*from \S+\n  to \S+.*CLOCK=\d+", re.DOTALL)
    ):
        run.build(folder)
    assert not (folder / "selftest.bit").exists()
    assert products.read(folder).missing == {"selftest": "its build failed or was stopped"}
