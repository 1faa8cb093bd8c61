"""An upgrade of fpnet never replaces a model, and the runs of earlier releases open whole."""

import os
import shutil
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest

from fpnet.base.files import read_json
from fpnet.flow import api
from tests.flow.page.dom import Page
from tests.flow.support import Project, call, succeeded

ROOT = Path(__file__).parents[2]
PACKAGES = ("base", "wifi", "model", "quant", "hls_export", "hw", "flow", "bench", "cli")


def upgraded(folder, *changed):
    """The `fpnet` command of a copy of the source, in which each file `changed` has one more line."""
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / "fpnet" / package)
    for name in changed:
        with (folder / "fpnet" / name).open("a") as file:
            file.write("\n")
    command = sys.executable, "-c", "from fpnet.cli.main import main; main()"
    return lambda *arguments: call(*command, *arguments, env=os.environ | {"PYTHONPATH": str(folder)})


def test_new_code_retrains_nothing_and_what_comes_out_the_same_disturbs_nothing(project, tmp_path):
    api.run(project.run, "latency")
    changed = "wifi/readers/nexmon.py", "model/training/trainer.py", "hls_export/folding/search.py"
    before, files = project.written(), project.contents()
    succeeded(upgraded(tmp_path / "new", *changed)("run", "--out", project.run, "--until", "latency"))
    assert project.redone(before) == {"outside", "export", "rtl"}
    assert project.contents().keys() == files.keys()


def test_new_rtl_in_a_sub_folder_is_noticed_but_costs_no_edit_by_hand(project, tmp_path):
    fpnet, shipped = (
        upgraded(tmp_path / "new", "hls_export/rtl/fpnet_fifo.sv"),
        project.run / "rtl/fpnet_fifo.sv",
    )
    original = shipped.read_text()
    shipped.write_text(f"// mine\n{original}")
    assert "Edited by hand" in fpnet("verify", project.run).stderr
    assert shipped.read_text().startswith("// mine")
    shipped.write_text(original)
    succeeded(fpnet("compile", project.run))
    assert shipped.read_text() == f"{original}\n"


@pytest.fixture(params=["compact", "paper"])
def stored(request, tmp_path):
    """A run of format 1 with its captures, and what it predicted then. See fixtures/README.md."""
    with tarfile.open(Path(__file__).with_name("fixtures") / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    (tmp_path / request.param).rename(tmp_path / "run")
    return Project(tmp_path), dict(np.load(tmp_path / f"{request.param}.npz"))


def test_a_format_1_run_opens_whole_without_a_change(stored):
    project, predicted = stored
    before = project.contents()
    np.testing.assert_equal(vars(api.predict(project.run, project.outside)), predicted)
    api.report(project.run)
    assert project.contents() == before
    assert "stale" not in Page(project.run).says("stages")


def test_a_format_1_model_keeps_its_bits_through_todays_flow(stored):
    project, predicted = stored
    model, quality = project.contents(), project.report()["quality"]
    until = "verify" if "verify" in project.report() else "compile"
    report = api.run(
        project.run,
        until,
        data=project.data,
        outside=project.outside,
        deadline="1us" if until == "verify" else None,
    )
    assert read_json(project.run / "run.json")["format"] == 2
    assert project.contents().items() >= {n: c for n, c in model.items() if n.parts[0] == "train"}.items()
    assert report["quality"].items() >= quality.items()
    np.testing.assert_equal(vars(api.predict(project.run, project.outside)), predicted)


def test_a_format_1_model_adapts(stored, tmp_path):
    project, predicted = stored
    api.adapt(project.run, project.data, tmp_path / "adapted", freeze_encoder=True)
    np.testing.assert_equal(api.predict(tmp_path / "adapted", project.outside).code, predicted["code"])
