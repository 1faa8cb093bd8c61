"""A command redoes what a change reaches, and nothing else."""

import shutil

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.flow import api
from fpnet.flow.run import staleness as stages
from fpnet.flow.run.folder import Run
from tests.flow.support import ZONES, Project


def change_code(monkeypatch, stage):
    real = stages.sources_digest
    monkeypatch.setattr(stages, "sources_digest", lambda name: "new" if name == stage else real(name))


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


def test_verify_simulates_even_when_it_is_current(project):
    before = project.written()
    api.build(project.run, "verify")
    assert project.redone(before) == {"verify"}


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


@pytest.mark.parametrize("change", ["captures", "bits", "fpnet's code"])
def test_retraining_says_why_and_keeps_the_earlier_run_whole(project, change, monkeypatch, capsys):
    report, predicted = project.report(), api.predict(project.run, project.outside)
    if change == "captures":
        shutil.copy(project.capture, project.capture.with_name("second"))
    elif change == "fpnet's code":
        change_code(monkeypatch, "train")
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
    assert not list(project.run.glob(".cache/training-*"))


def test_new_code_that_writes_the_same_files_redoes_no_later_stage(project, monkeypatch):
    before = project.written()
    change_code(monkeypatch, "export")
    change_code(monkeypatch, "rtl")
    api.run(project.run, "latency")
    assert project.redone(before) == {"export", "rtl"}


def test_damaged_and_deleted_files_are_made_anew(project):
    api.run(project.run)
    contents = project.contents()
    (project.run / "export/ap.onnx").write_bytes(b"")
    (project.run / "rtl/fpnet_ap.sv").unlink()
    assert len(api.predict(project.run, project.capture).frame) == 100
    api.build(project.run, "latency")
    assert project.contents() == contents


def test_damaged_weights_are_named(project):
    (project.run / "train/weights.npz").write_bytes(b"PK")
    with pytest.raises(FpnetError, match=r"weights.npz: changed or deleted since training"):
        api.predict(project.run, project.capture)
    assert not (project.run / "report.json").exists()


def test_the_same_seed_gives_the_same_model(small, tmp_path):
    other = Project(tmp_path)
    api.run(other.run, "train", data=small.data, bits=40, schedule="quick")
    assert Run.open(other.run).digest("train") == Run.open(small.run).digest("train")


@pytest.mark.parametrize("name", stages.STAGES)
def test_every_source_pattern_finds_files(name):
    assert [source for source in stages.STAGES[name].sources if not stages.source_files(source)] == []
