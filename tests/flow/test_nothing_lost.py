"""Kills, Ctrl-C, a full disk and a second command leave earlier results whole; the next command recovers."""

import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.flow import api
from fpnet.flow.run.folder import Run
from tests.flow.support import TIMEOUT, Project, call, fpnet, refused, succeeded, write_zones

_SIMULATOR = "/cache/fpnet/"

# The command, which sends itself a signal just before it first opens, renames or starts a path that matches.
_SIGNALLED = """
import os, re, signal, sys
from fpnet.cli.main import main
number, event, pattern = sys.argv[1:4]
del sys.argv[1:4]
sent = []
def hook(name, arguments):
    if name == event and not sent and re.search(pattern, str(arguments[0])):
        sent.append(True)
        os.kill(os.getpid(), int(number))
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(hook)
main()
"""


def signalled(number, event, pattern, *arguments):
    return [sys.executable, "-c", _SIGNALLED, *map(str, (int(number), event, pattern, *arguments))]


@contextmanager
def disk_that_takes(size):
    """A write beyond `size` bytes of a file fails half done, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture
def project(project):
    api.run(project.run)  # it notes where its captures are now
    return project


def test_a_stopped_training_goes_on_only_when_its_options_are_given_again(project, capsys):
    report, scores = project.report(), api.predict(project.run, project.capture).score
    command = signalled(
        signal.SIGKILL, "open", r"draft-train/zones", "train", "--out", project.run, "--bits=48"
    )
    assert call(*command).returncode == -signal.SIGKILL
    assert api.run(project.run, "latency") == report
    np.testing.assert_array_equal(api.predict(project.run, project.capture).score, scores)

    assert api.run(project.run, "export", bits=48)["quality"]["feedback_bits"] == 48
    assert "resuming at step" in capsys.readouterr().err
    assert not list(project.run.glob(".draft*"))


def test_a_kill_while_the_earlier_model_moves_loses_neither(project):
    weights = (project.run / "train/weights.npz").read_bytes()
    command = signalled(
        signal.SIGKILL, "os.rename", r"draft-train$", "train", "--out", project.run, "--bits=48"
    )
    assert call(*command).returncode == -signal.SIGKILL
    assert not (project.run / "report.json").exists()
    assert [path.read_bytes() for path in project.run.glob("earlier/*/train/weights.npz")] == [weights]
    report = api.run(project.run, "export")
    assert report["quality"]["feedback_bits"] == 48 and "compile" not in report


def test_ctrl_c_says_so_and_the_resumed_training_ends_in_the_same_model(small, tmp_path):
    fresh = Project(tmp_path)
    options = "--out", fresh.run, "--data", small.data, "--bits=40", "--schedule=quick"
    done = call(*signalled(signal.SIGINT, "open", r"draft-train/.*spec", "train", *options))
    assert done.returncode == 130
    assert "interrupted" in done.stderr and "Traceback" not in done.stderr
    with pytest.raises(FpnetError, match="no trained model yet"):
        api.build(fresh.run, "export")
    api.run(fresh.run, "train")
    assert Run.open(fresh.run).digest("train") == Run.open(small.run).digest("train")


@pytest.mark.parametrize(
    ("event", "pattern", "arguments"),
    [
        ("open", r"draft-rtl/fpnet_ap\.sv", ["compile", "--target=zcu104"]),
        ("subprocess.Popen", _SIMULATOR, ["verify", "--frames=20"]),
        ("open", r"draft-vivado/.*stage\.json", ["bitstream"]),
    ],
    ids=["compile", "verify", "bitstream"],
)
def test_a_kill_in_mid_stage_changes_nothing(project, event, pattern, arguments):
    before = project.contents()
    assert call(*signalled(signal.SIGKILL, event, pattern, *arguments, project.run)).returncode < 0
    assert project.contents() == before
    assert api.run(project.run)["verify"] == {"frames": 32, "mismatches": 0}


def test_a_killed_export_shows_no_stale_figure(project):
    np.save(project.outside, np.load(project.outside)[:50])
    done = call(*signalled(signal.SIGKILL, "open", r"draft-export/ap", "run", "--out", project.run))
    assert done.returncode == -signal.SIGKILL
    assert project.report().keys() == {"model", "data", "quality"}
    assert "anomaly" not in project.report()["quality"]
    assert api.run(project.run, "export")["quality"]["anomaly"]["tpr"] is not None


def test_a_kill_between_two_renames_is_recovered(project):
    (project.run / "rtl/my_top.sv").write_text("mine")
    done = call(
        *signalled(signal.SIGKILL, "os.rename", r"\.draft-rtl$", "compile", project.run, "--prefix=a")
    )
    assert done.returncode == -signal.SIGKILL
    assert "compile" in api.run(project.run, "compile")
    assert [path.read_text() for path in project.run.rglob("my_top.sv")] == ["mine"]


@pytest.mark.parametrize("change", [{"seed": 1}, {"target": "zcu104"}, {"outside": "hall.npy"}], ids=str)
def test_a_full_disk_is_named_and_costs_nothing(project, change):
    if "outside" in change:
        change = {"outside": project.root / change["outside"]}
        np.save(change["outside"], write_zones(project.root / "elsewhere", seed=1))
    before = {name: content for name, content in project.contents().items() if name.name != "run.json"}
    with disk_that_takes(4000), pytest.raises(FpnetError, match=r"/run/.*: .*(too large|written)"):
        api.run(project.run, "compile", **change)
    assert project.contents().items() >= before.items()
    assert not list(project.run.glob(".draft*"))
    assert api.run(project.run, "train", **change)["data"]["zones"] == 3


def test_a_report_that_cannot_be_rewritten_is_not_left_stale(project):
    (project.run / "rtl/fpnet_ap.sv").unlink()
    with disk_that_takes(0), pytest.raises((FpnetError, OSError), match="too large"):
        api.run(project.run)
    assert not (project.run / "report.json").exists()


def test_a_second_command_is_refused_while_predict_still_works(project):
    command = signalled(signal.SIGSTOP, "subprocess.Popen", _SIMULATOR, "verify", project.run, "--frames=20")
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as first:
        try:
            assert os.WIFSTOPPED(os.waitpid(first.pid, os.WUNTRACED)[1])
            assert "another command is working" in refused(fpnet("train", "--out", project.run, "--seed=1"))
            assert len(succeeded(fpnet("predict", project.run, project.capture)).splitlines()) == 101
        finally:
            first.send_signal(signal.SIGCONT)
        assert first.wait(TIMEOUT) == 0
    assert project.report()["verify"]["frames"] == 20 and project.report()["model"]["seed"] == 0


def test_users_files_stay_where_they_are_and_their_edits_are_kept(project):
    api.build(project.run, "folder")
    own = [
        "rtl/my_top.sv",
        "verify/notes.txt",
        "vivado/my_pins.xdc",
        "vivado/out/sta.bit",
        "vivado/rtl/.mine",
    ]
    for name in (*own, "vivado/rtl/fpnet_sta.sv", "regress/junit.xml"):
        (project.run / name).parent.mkdir(exist_ok=True)
        (project.run / name).write_text(name)
    assert "verify" in api.build(project.run, "compile")
    api.build(project.run, "folder", target="zcu104")
    assert [(project.run / name).read_text() for name in own] == own
    for name in ("vivado/rtl/fpnet_sta.sv", "regress/junit.xml"):
        assert [path.read_text() for path in project.run.glob(f"earlier/*/{name}")] == [name]
    assert len(list(project.run.glob("earlier/*"))) == 2


def test_predictions_are_not_saved_where_they_would_count_as_a_capture(project):
    saved = project.capture.with_name("predicted.npz")
    with pytest.raises(FpnetError, match="apart from the captures"):
        api.predict(project.run, project.capture, save=saved)
    assert not saved.exists()
