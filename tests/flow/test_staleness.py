"""A command redoes what a change reaches, and nothing else."""

import shutil

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.flow import api
from fpnet.flow.run.folder import Run
from tests.flow.support import ZONES
from tests.wifi import writers


def test_a_moved_run_is_current_and_finds_the_captures_that_moved_with_it(project, capsys):
    (project.data / ZONES[0] / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    (project.data / "README.md").write_text("Notes\n")
    project.capture.touch()
    before, report = project.written(), project.report()
    assert api.run(project.run, "latency") == report
    assert project.redone(before) == set() and capsys.readouterr().err == ""
    assert Run.open(project.run).settings.data == str(project.data.resolve())


def test_a_run_moved_away_from_its_captures_still_sees_them_change(project, tmp_path):
    api.run(project.run)
    moved = shutil.move(project.run, tmp_path / "elsewhere")
    np.save(project.outside, np.load(project.outside)[:50])
    assert api.run(moved, "train")["data"]["frames"]["outside"] == 50


def test_a_run_outlives_its_captures(project, tmp_path, capsys):
    data = shutil.move(project.data, tmp_path / "archive")
    project.outside.unlink()
    before = project.written()
    assert api.run(project.run)["verify"]["mismatches"] == 0
    assert "is gone. If it has moved, name its new place with --data" in capsys.readouterr().err
    with pytest.raises(FpnetError, match=r"zones: No such file"):
        api.run(project.run, seed=1)
    api.run(project.run, data=data)
    assert project.redone(before) == set()


def test_new_frames_to_verify_redo_verify_alone_and_are_kept(project):
    before = project.written()
    api.run(project.run, "latency", frames=20)
    assert project.redone(before) == {"verify"}
    assert api.build(project.run, "verify")["verify"]["frames"] == 20


def test_verify_simulates_even_when_it_is_current(project, capsys):
    api.build(project.run, "verify")
    assert capsys.readouterr().err == "Verifying the cores...\n"


def test_a_new_target_recompiles_and_drops_the_old_figures(project):
    before = project.written()
    report = api.build(project.run, "compile", target="zcu104")
    assert project.redone(before) == {"rtl"}
    assert report["compile"]["target"] == "zcu104"
    assert not {"verify", "latency", "shell"} & report.keys()


def test_without_its_outside_captures_a_run_keeps_its_model_and_rtl(project):
    before = project.written()
    assert "anomaly" not in api.run(project.run, "train", outside="none")["quality"]
    report = api.build(project.run, "compile")
    assert project.redone(before) == {"outside", "export"}
    assert report["quality"]["anomaly"]["tpr"] is None and "verify" not in report


@pytest.mark.parametrize("change", ["captures", "bits"])
def test_retraining_says_why_and_keeps_the_earlier_run_whole(project, change, capsys):
    report, predicted = project.report(), api.predict(project.run, project.outside)
    if change == "captures":
        np.save(project.capture.with_name("second.npy"), writers.random_bfms(20, 16, 2, 1))
        (project.run / "regress").mkdir()
    before = project.written()
    assert api.build(project.run, "latency") == report
    assert project.redone(before) == set()

    new = api.run(project.run, "train", bits=48 if change == "bits" else None)
    assert new.keys() == {"model", "data", "quality"} and new["model"]["schedule"] == "quick"
    (earlier,) = project.run.glob("earlier/*")
    said = capsys.readouterr().err
    assert f"changed: {change}" in said and str(earlier) in said
    assert api.build(earlier, "latency") == report
    np.testing.assert_array_equal(api.predict(earlier, project.outside).score, predicted.score)
    assert not list(project.run.glob(".cache/training-*")) and not (project.run / "regress").exists()


def test_damaged_and_deleted_files_are_made_anew(project):
    api.run(project.run)
    contents = project.contents()
    (project.run / "export/ap.onnx").write_bytes(b"")
    (project.run / "rtl/fpnet_ap.sv").unlink()
    assert len(api.predict(project.run, project.capture).frame) == 100
    api.build(project.run, "latency")
    assert project.contents().items() >= contents.items()


def test_damaged_weights_are_named(project):
    (project.run / "train/weights.npz").write_bytes(b"PK")
    for command in (lambda: api.predict(project.run, project.capture), lambda: api.run(project.run)):
        with pytest.raises(FpnetError, match=r"weights.npz: changed or deleted since training.*--again"):
            command()
    assert not (project.run / "report.json").exists()


def test_training_again_gives_the_same_model_and_so_disturbs_nothing(project, capsys):
    before, report = project.written(), project.report()
    report["data"]["path"] = str(project.data)
    assert api.run(project.run, "latency", again=True) == report
    assert "Training" in capsys.readouterr().err
    assert project.redone(before) <= {"train", "outside"} and not (project.run / "earlier").exists()


@pytest.mark.parametrize("stage", ["outside", "export", "rtl", "verify"])
def test_a_stage_with_an_empty_record_is_made_anew(project, stage):
    report = api.run(project.run, "latency")
    (project.run / stage / "stage.json").write_text("")
    assert api.build(project.run, "latency") | {"data": None} == report | {"data": None}


def test_a_model_with_an_empty_record_is_kept_and_the_remedy_named(project):
    weights = (project.run / "train/weights.npz").read_bytes()
    (project.run / "train/stage.json").write_text("")
    with pytest.raises(FpnetError, match=r"train/stage.json: damaged.*--again"):
        api.run(project.run)
    api.run(project.run, "train", seed=1, again=True)
    assert [path.read_bytes() for path in project.run.glob("earlier/*/train/weights.npz")] == [weights]
