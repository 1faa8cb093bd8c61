import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.flow import api
from fpnet.flow.comparison import parse_margins
from fpnet.flow.run.folder import Run
from tests.flow.page.staged import amend, record
from tests.flow.support import fpnet, refused, succeeded


def scale(folder, stage, path, factor, offset=0):
    report = figures = Run.open(folder).record(stage).report
    *parents, key = path.split(".")
    for parent in parents:
        figures = figures[parent]
    figures[key] = figures[key] * factor + offset
    amend(folder, stage, report=report)


def failed(base, run, **margins):
    return [figure.name for figure in api.compare(base, run, margins).figures if figure.failure]


@pytest.mark.parametrize(
    ("stage", "path", "change", "name", "margin"),
    [
        ("export", "quality.sgcs", (1, -0.01), "SGCS", {"sgcs": 0.01}),
        ("export", "quality.accuracy", (1, -0.1), "Zone accuracy", {"accuracy": 0.1}),
        ("export", "quality.anomaly.fpr", (1, 0.1), "False alarms", {"false_alarms": 0.1}),
        ("export", "quality.anomaly.auc", (1, -0.1), "Anomaly AUC", {"detection": 0.1}),
        ("verify", "latency.ap_cycles", (2,), "AP latency, simulated, us", {"latency": 1}),
        ("rtl", "compile.estimated.sta.lut", (2,), "STA area, estimated", {"area": 1}),
    ],
)
def test_a_worse_figure_fails_beyond_its_margin_and_a_better_one_never(
    small, project, stage, path, change, name, margin
):
    scale(project.run, stage, path, *change)
    assert failed(small.run, project.run) == [name]
    assert failed(small.run, project.run, **margin) == failed(project.run, small.run) == []


def test_no_margin_excuses_a_wrong_bit_or_a_skipped_check(small, project):
    scale(project.run, "verify", "verify.mismatches", 1, 1)
    shutil.rmtree(project.run / "shell")
    assert failed(small.run, project.run) == ["RTL mismatches", "Shell mismatches"]


def test_runs_on_other_test_frames_cannot_be_compared(small, project):
    with np.load(project.run / "train/frames.npz") as stored:
        arrays = dict(stored)
    np.savez(project.run / "train/frames.npz", **arrays | {"test": arrays["test"][::-1]})
    for stage in ("train", "outside", "export"):
        record(project.run, stage, Run.open(project.run).record(stage).report)
    with pytest.raises(FpnetError, match="cannot be compared: they were scored on other test frames"):
        api.compare(small.run, project.run)


def test_margins_are_read_as_typed(small):
    assert parse_margins(["SGCS = 0.002, area=10%", "false-alarms=0"]) == {
        "sgcs": 0.002,
        "area": 0.1,
        "false_alarms": 0,
    }
    with pytest.raises(FpnetError, match="write it like"):
        parse_margins(["sgcs"])
    with pytest.raises(FpnetError, match="give one of sgcs"):
        api.compare(small.run, small.run, {"sgsc": 1})


def test_the_command_exits_with_1_and_writes_junit(small, project, tmp_path):
    junit = tmp_path / "compare.xml"
    assert "FAILED" not in succeeded(fpnet("compare", small.run, project.run, "--junit", junit))
    scale(project.run, "export", "quality.sgcs", 0.9)
    assert "is worse than" in refused(fpnet("compare", small.run, project.run, "--junit", junit))
    cases = ElementTree.parse(junit).iter("testcase")
    assert [case.get("name") for case in cases if case.find("failure") is not None] == ["SGCS"]
    with pytest.raises(FpnetError, match="no JUnit report"):
        api.compare(small.run, project.run, junit=project.outside)
