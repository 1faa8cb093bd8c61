"""The settings that size the cores, shape the networks and choose what they learn from."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.base.files import read_json
from fpnet.cli import tables
from fpnet.flow import api
from fpnet.flow.deployed import HeldOut
from fpnet.hw import boards
from fpnet.wifi.office import simulate_rooms
from tests.flow.page.dom import Page
from tests.flow.support import ZONES, Project, fpnet, succeeded, write_zones


def test_each_point_of_the_sweep_is_what_its_deadline_compiles_to(project, capsys):
    report = api.build(project.run, "sweep")
    tables.show("sweep", project.run, report)
    assert capsys.readouterr().out.count("this run") == 2 and (project.run / "sweep/sweep.png").is_file()
    sta, ap = ([point for point in report["sweep"][core] if point["deadline"]][-2] for core in ("sta", "ap"))
    compiled = api.build(project.run, "compile", deadline=f"sta={sta['deadline']},ap={ap['deadline']}")[
        "compile"
    ]
    for core, point in (("sta", sta), ("ap", ap)):
        assert compiled["predicted"][f"{core}_cycles"] == point["cycles"]
        assert (
            compiled["estimated"][core]["lut"] == point["lut"] < report["compile"]["estimated"][core]["lut"]
        )


def test_a_users_files_are_read_anew_while_they_last_and_then_the_runs_own_copy_serves(project, tmp_path):
    network, board = tmp_path / "network.toml", tmp_path / "my board.toml"
    network.write_text("[head]\nwidths = [8]\n")
    shutil.copy(Path(boards.__file__).with_name("zcu104.toml"), board)
    assert api.run(project.run, "compile", network=network, target=board)["compile"]["target"] == "my_board"
    assert read_json(project.run / "train/spec.json")["architecture"]["head"]["widths"] == [8]

    before = project.written()
    network.write_text("# a remark\n[head]\nwidths = [8]\n")
    board.write_text(board.read_text().replace("clock_mhz = 220", "clock_mhz = 100"))
    assert api.run(project.run, "compile")["compile"]["clock_mhz"] == 100
    network.unlink()
    board.unlink()
    assert api.run(project.run, "compile")["compile"]["clock_mhz"] == 100
    assert project.redone(before) == {"rtl"}


def test_a_loadable_run_adapts_to_new_weights_for_the_same_logic(project, tmp_path, capsys):
    report = api.build(project.run, "folder", weights="loadable", deadline="2us")
    assert report["reload"]["mismatches"] == 0
    write_zones(tmp_path / "later", seed=1)
    adapted = Project(tmp_path).run
    api.adapt(project.run, tmp_path / "later", adapted, freeze_encoder=True)
    capsys.readouterr()
    new = api.build(adapted, "bitstream", frames=30, vivado="no-such-vivado")
    said = capsys.readouterr().err
    assert "The STA needs nothing" in said and f"Load {adapted / 'vivado/ap.weights'}" in said
    assert new["compile"]["architecture"] == report["compile"]["architecture"]
    loaded, quality = new["reload"]["adapted"], new["quality"]
    assert (loaded["accuracy_before"], loaded["accuracy_after"]) == pytest.approx(
        (quality["unadapted"]["accuracy"], quality["accuracy"])
    )


def test_a_channel_model_trains_a_codec_alone(tmp_path):
    run = tmp_path / "run"
    settings = {"channel": "tgn-b", "shape": "16x2x2", "bits": 60, "schedule": "quick", "deadline": "2us"}
    report = api.run(run, "latency", frames=16, **settings)
    assert report["data"]["zones"] == 0 and "accuracy" not in report["quality"]
    assert report["verify"]["mismatches"] == report["shell"]["mismatches"] == 0
    assert "m_result" not in (run / "rtl/fpnet_ap.sv").read_text()
    assert "a codec alone" in succeeded(fpnet("latency", run))
    assert "zones" not in {section.get("id") for section in Page(run).root.iter("section")}

    np.save(tmp_path / "test.npy", HeldOut.read(run / "train").test[:20])
    onnx, rtl = (api.predict(run, tmp_path / "test.npy", engine) for engine in ("onnx", "rtl"))
    np.testing.assert_equal(vars(rtl), vars(onnx))
    header, first, *_ = succeeded(fpnet("predict", run, tmp_path / "test.npy")).splitlines()
    assert header.startswith("frame,field0,") and first == ",".join(map(str, [0, *onnx.code[0]]))


def test_captures_without_zones_train_a_codec_with_no_detector_to_score(project):
    folder = project.data / ZONES[0]
    with pytest.raises(FpnetError, match=r"(?s)no detector to score.*--outside none"):
        api.run(project.run, "export", data=folder)
    assert api.run(project.run, "export", data=folder, outside="none")["data"]["zones"] == 0


def test_an_sta_that_takes_csi_trains_predicts_and_refuses_bfms(small, tmp_path):
    office, corridor = simulate_rooms(zones=2, frames_per_zone=100, tones=16, antennas=3, csi=True)
    for number, zone in enumerate(("desk", "door")):
        (tmp_path / "zones" / zone).mkdir(parents=True)
        np.save(tmp_path / "zones" / zone / "csi.npy", office.h[office.zone == number])
    np.save(tmp_path / "corridor.npy", corridor.h[:20])
    np.save(tmp_path / "louder.npy", 1024 * corridor.h[:20])
    run, settings = tmp_path / "run", {"input": "csi", "bits": 60, "schedule": "quick", "deadline": "4us"}
    with pytest.raises(FpnetError, match="BFMs"):
        api.run(run, data=small.data, **settings)
    report = api.run(run, data=tmp_path / "zones", outside=tmp_path / "corridor.npy", frames=16, **settings)
    assert report["verify"]["mismatches"] == 0 and "s_csi_tdata" in (run / "rtl/fpnet_sta.sv").read_text()
    onnx, rtl = api.predict(run, tmp_path / "corridor.npy"), api.predict(run, tmp_path / "louder.npy", "rtl")
    np.testing.assert_equal(vars(rtl), vars(onnx))
    assert onnx.anomalous.mean() == report["quality"]["anomaly"]["tpr"]
