"""Each fault is named before any training starts."""

import re
import shutil

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.base.files import read_json, write_json
from fpnet.flow import api
from fpnet.hw import tools
from tests.flow.support import ZONES, Project, npy, write_zones
from tests.wifi import writers


@pytest.fixture
def fresh(tmp_path):
    write_zones(tmp_path / "zones")
    return Project(tmp_path)


def assert_refused(project, cause, **settings):
    with pytest.raises(FpnetError, match=cause):
        api.run(project.run, **{"data": project.data} | settings)
    assert not list(project.run.glob("[!.]*"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (bytes(range(256)), "not a capture"),
        (npy(writers.random_bfms(20, 18, 2, 1)), "it has BFMs of 18x2x1"),
        (npy(np.full((20, 16, 2, 1), np.nan, complex)), "NaN"),
        (writers.intel_dat(writers.random_csi((20, 30, 1, 1))), "single-antenna"),
        (writers.pcap([writers.radiotap(writers.mac_header(), 0)]), "no .*reports"),
    ],
    ids=["empty", "no capture", "shape", "NaN", "one antenna", "no reports"],
)
def test_a_bad_capture_is_named(fresh, content, cause):
    (fresh.data / ZONES[1] / "bad.dat").write_bytes(content)
    assert_refused(fresh, rf"bad\.dat: .*{cause}")


def test_an_empty_zone_is_named(fresh):
    (fresh.data / "hall").mkdir()
    assert_refused(fresh, "hall: the zone folder is empty")


def test_outside_captures_of_another_shape_are_named(fresh):
    np.save(fresh.outside, writers.random_bfms(20, 18, 2, 1))
    assert_refused(fresh, r"(?s)corridor.npy: does not match.*--outside none", outside=fresh.outside)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"bits": 39}, "--bits is 39; it must be from 40 to"),
        ({"preset": "none"}, "choose from compact, paper"),
        ({"split": "recording"}, "try --split time"),
        ({"streams": 2}, "2 streams are needed"),
        ({"target": "zcu1"}, "known boards are ulx3s, zcu102, zcu104"),
        ({"until": "rtl"}, "--until is 'rtl'"),
        ({"data": "nowhere"}, r"nowhere: no such file or folder \(--data\)"),
        ({"deadline": "16"}, "16 needs a unit"),
        ({"budget": "luts=many"}, "no count"),
        ({"clock": "fast"}, "--clock is 'fast'"),
        ({"prefix": "a b"}, "cannot start a Verilog name"),
        ({"channel": "wide"}, "--data or --channel, not both"),
        ({"channel": "wide", "data": None}, "--channel needs --shape"),
        ({"channel": "wide", "data": None, "shape": "16x2x1", "preset": "paper"}, "paper preset needs zones"),
        ({"deadline": "20ns"}, "(?s)STA.*Nothing was trained"),
        ({"budget": "ap.lut=100"}, "(?s)AP.*LUT.*Nothing was trained"),
        ({"data": ""}, "--data is empty"),
    ],
    ids=str,
)
def test_a_bad_setting_is_named(fresh, settings, cause):
    assert_refused(fresh, cause, **settings)


def test_a_missing_simulator_is_named(fresh, monkeypatch):
    monkeypatch.setitem(tools.OLDEST, "verilator", "99.0")
    assert_refused(fresh, "verilator 99.0 or newer is needed")


def test_a_missing_compiler_is_named(fresh, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(
        shutil, "which", lambda name, **where: None if name == "c++" else which(name, **where)
    )
    assert_refused(fresh, re.escape("verilator needs c++"))


def test_a_run_takes_over_no_folder_and_stays_out_of_the_captures(fresh):
    with pytest.raises(FpnetError, match="not empty, and not a run folder"):
        api.run(fresh.root, data=fresh.data)
    with pytest.raises(FpnetError, match="inside the folder of --data"):
        api.run(fresh.data / "run", data=fresh.data)
    assert sorted(path.name for path in fresh.data.iterdir()) == ZONES


def test_a_failed_command_keeps_the_settings_and_results(project):
    api.run(project.run)
    before = project.contents()
    with pytest.raises(FpnetError, match="2 streams are needed"):
        api.run(project.run, streams=2)
    assert project.contents() == before


def test_a_run_of_a_newer_format_is_named(project):
    write_json(project.run / "run.json", read_json(project.run / "run.json") | {"format": 3})
    with pytest.raises(FpnetError, match="its format is 3, so it needs a newer fpnet"):
        api.predict(project.run, project.capture)


def test_a_model_too_large_for_its_budget_still_predicts(project):
    with pytest.raises(FpnetError, match="LUT"):
        api.build(project.run, "compile", target="zcu104", budget="lut=100")
    assert project.report()["compile"]["target"] == "zcu102"
    assert len(api.predict(project.run, project.capture).frame) == 100


def test_a_cut_design_is_named_with_its_remedy(project):
    design = project.run / "rtl/design.json"
    design.write_text(design.read_text()[:100])
    with pytest.raises(FpnetError, match=r"design.json: .*Compile the run again"):
        api.build(project.run, "verify")
    assert "compile" in api.build(project.run, "compile")


def test_outside_captures_among_the_data_are_no_zone(fresh):
    (fresh.data / "corridor").mkdir()
    np.save(fresh.data / "corridor/walk.npy", writers.random_bfms(20, 16, 2, 1))
    settings = {"data": fresh.data, "outside": fresh.data / "corridor", "bits": 40, "schedule": "quick"}
    assert api.run(fresh.run, "train", **settings)["data"]["zones"] == len(ZONES)
    before = fresh.written()
    np.save(fresh.data / "corridor/walk.npy", writers.random_bfms(30, 16, 2, 1))
    assert api.run(fresh.run, "train")["data"]["frames"]["outside"] == 30
    api.run(fresh.run, "train", data=fresh.data, outside="none")
    assert fresh.redone(before) == {"outside"}


def test_outside_captures_that_were_trained_on_are_refused_after_training_too(project, tmp_path):
    copy = shutil.copy(project.capture, tmp_path / "copy.npy")
    with pytest.raises(FpnetError, match="it is not from outside the zones"):
        api.run(project.run, "export", outside=copy)
