"""The verdict, the labels, and what the page says of stages that are missing, stale or failed."""

import os
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest

from fpnet.base.files import read_json
from fpnet.flow.run import staleness
from fpnet.flow.run.folder import Run
from fpnet.flow.settings import Settings
from fpnet.hw.build import products
from tests.flow.page.dom import Page, rows, styled, text
from tests.flow.page.staged import LATENCY, amend, record, resources, staged

# The sections in order, with the stage that each shows.
SECTIONS = {
    "training": "train",
    "bfm": "export",
    "zones": "export",
    "anomaly": "export",
    "latency": "verify",
    "resources": "synth",
}
COMMANDS = {"train": "train --out", "export": "export", "verify": "verify", "synth": "synth"}


@pytest.fixture
def folder(tmp_path):
    return staged(tmp_path / "my run")


def label(page, section):
    return text(*styled(page[section].find("h2"), "tag"))


def routed(slack):
    timing = {"clock_mhz": 220.0, "setup_slack_ns": slack, "hold_slack_ns": 0.01, "pulse_width_slack_ns": 1.0}
    own = {"timing": timing, "utilisation": {"lut": 137_040, "ff": 5, "dsp": 6, "bram36": 7.5}}
    return {"vivado": {"sta": own, "ap": own}}


def test_a_passing_run(folder):
    page = Page(folder)
    assert page.path == folder / "report.html"
    assert [part.get("id") for part in page.root.iter("section")] == [
        "verdict",
        *list(SECTIONS)[:-1],
        "sweep",
        "resources",
        "vendor",
        "provenance",
    ]
    assert page.headline == ("pass", "Bit-exact. Fits the ZCU102 (Yosys estimate).")
    assert "RTL: 0 wrong in 2,048 frames" in page.says("card-exactness")
    assert "SGCS 0.9876 From 100 feedback bits 83.3% zone accuracy 50.0% detected" in page.says(
        "card-quality"
    )
    assert "1.000 µs 220 cycles: STA 20, AP 200" in page.says("card-latency")
    assert "AP: 10.0% of the chip's DSPs" in page.says("card-fit")
    assert label(page, "latency") == "simulated, at an assumed 220 MHz"
    assert label(page, "resources") == "Yosys estimate"
    assert not styled(page["verdict"], "notice")


@pytest.mark.parametrize(("data", "origin"), [(None, "simulated data"), ("/data/lab", "captured data")])
def test_every_figure_from_data_says_which_kind(tmp_path, data, origin):
    page = Page(staged(tmp_path / "run", data=data))
    assert all(label(page, section).startswith(origin) for section in ("training", "bfm", "zones", "anomaly"))
    assert origin in page.says("card-quality")
    assert ("the simulated corridor" if data is None else "(lab-hall)") in page.says("anomaly")


@pytest.mark.parametrize("stage", ["train", "outside", "export", "rtl", "verify", "synth"])
@pytest.mark.parametrize("missing", [True, False])
def test_nothing_is_shown_of_a_missing_or_stale_stage_or_of_what_rests_on_it(folder, stage, missing):
    Page(folder)
    if missing:
        shutil.rmtree(folder / stage)
    else:
        amend(folder, stage, files={"lost": "0"})
    page = Page(folder)
    for section, own in SECTIONS.items():
        lost = stage in staleness.needed(own)
        assert (page[section].find(".//figure") is None and page[section].find(".//table") is None) == lost
        assert (f"fpnet {COMMANDS[own]} {shlex.quote(folder.name)}" in page.says(section)) == lost
        if lost:
            assert ("has not run" if missing and own == stage else "is stale") in page.says(section)
    whole = text(page.root.find("body"))
    for own, figure in (
        ("export", "0.9876"),
        ("verify", "Bit-exact"),
        ("verify", "1.000 µs"),
        ("synth", "Fits"),
    ):
        assert (figure not in whole) == (stage in staleness.needed(own))


def test_a_stale_stage_says_what_changed(folder):
    amend(folder, "verify", inputs={"frames": 20})
    page = Page(folder)
    assert page.headline == ("unknown", "Not verified. Fits the ZCU102 (Yosys estimate).")
    assert "Changed since it ran: frames." in page.says("latency")
    Run.open(folder).changed(target="zcu104").save()
    page = Page(folder)
    assert page.headline == ("unknown", "Not verified. Fit unknown.")
    assert "not current: RTL." in page.says("resources")


def test_a_run_with_no_model_yet(tmp_path):
    Run(tmp_path, Settings()).save()
    page = Page(tmp_path)
    assert page.headline == ("unknown", "Not verified. Fit unknown.")
    assert all("not run" in state for _, state in rows(page["stages"]))


@pytest.mark.parametrize(
    ("stage", "key", "line"),
    [
        ("verify", "mismatches", "RTL: 3 wrong"),
        ("shell", "mismatches", "Board shell: 3 wrong"),
        ("export", "brevitas_mismatches", "Brevitas: 3 wrong"),
    ],
)
def test_one_failed_comparison_spoils_the_verdict(folder, stage, key, line):
    report = Run.open(folder).record(stage).report
    report[stage][key] = 3
    amend(folder, stage, report=report, failure="frame 7: <RTL> 1, ONNX Runtime 2")
    page = Page(folder)
    assert page.headline == ("fail", "Not bit-exact. Fits the ZCU102 (Yosys estimate).")
    assert line in page.says("card-exactness")
    assert "frame 7: <RTL> 1, ONNX Runtime 2" in page.says("verdict")
    assert "failed" in page.says(f"stage-{stage}")
    assert "failed" in page.says("bfm" if stage == "export" else "latency")


@pytest.mark.parametrize(
    ("sizes", "words", "marked"),
    [({"dsp": 2269}, "Too large for the ZCU102", ["90.0%", "2,269"]), ({"levels": 7}, "Logic too deep", [])],
)
def test_a_failed_synthesis(folder, sizes, words, marked):
    amend(folder, "synth", report=resources(**sizes), failure="The AP breaks a rule.")
    page = Page(folder)
    assert page.headline == ("fail", f"Bit-exact. {words} (Yosys estimate).")
    assert [text(cell) for cell in styled(page["estimate-ap"], "over")] == marked


def test_the_clock_is_assumed_until_vivado_meets_it(folder, monkeypatch):
    def built(report):
        monkeypatch.setattr(products.Built, "report", lambda self: report)

    monkeypatch.setattr(products, "read", lambda folder: products.Built())
    record(folder, "vivado", {})
    page = Page(folder)
    assert "has not run. The build folder is ready. Run fpnet bitstream" in page.says("vendor")
    assert "assumed" in label(page, "latency")

    (folder / "vivado/vivado.log").write_text("ERROR: setup slack")
    assert Page(folder).headline == ("fail", "Bit-exact. No bitstream (Vivado build).")

    built(routed(-0.2))
    page = Page(folder)
    assert page.headline == ("fail", "Bit-exact. Misses timing (vendor report).")
    assert "assumed" in label(page, "latency")

    built(routed(0.125))
    page = Page(folder)
    assert page.headline == ("pass", "Bit-exact. Fits the ZCU102 (vendor report).")
    assert label(page, "latency") == f"simulated, at {LATENCY['clock_mhz']} MHz, met in Vivado"
    assert label(page, "vendor") == "vendor report"
    assert "AP: 50.0% of the chip's LUTs Setup slack 0.125 ns" in page.says("card-fit")
    assert ["Total", "137,040", "5", "6", "7.5"] in rows(page["vendor-ap"])

    built({"routed": {"fmax_mhz": 71.25, "lut": 1000, "ff": 5, "dsp": 6, "bram36": 7.5}})
    page = Page(folder)
    assert page.headline == ("pass", "Bit-exact. Fits the ZCU102 (routed by an open tool).")
    assert "Timing holds up to 71.2 MHz" in page.says("vendor")


def test_hand_edits_are_declared(folder):
    (folder / "rtl/fpnet_ap.sv").write_text("// mine\n")
    page = Page(folder)
    assert "edited by hand after it was compiled: fpnet_ap.sv" in page.says("verdict")
    assert page.headline[0] == "unknown"


def test_an_adapted_run_is_compared_with_the_model_before(folder):
    report = Run.open(folder).record("train").report
    report["quality"] = {"split": "time", "unadapted": {"sgcs": 0.8, "accuracy": 0.25}}
    amend(folder, "train", report=report)
    assert rows(Page(folder)["models"])[1] == ["Before adapting", "0.8000", "25.0%"]


def test_users_text_stays_text_and_the_page_loads_nothing(tmp_path):
    names = ['<script>"a" & $b$ {{ 1 }}', "会议室 غرفة </svg>"]
    page = Page(staged(tmp_path / "<img src='x'> $HOME", names, data="/home/someone/<b>lab"))
    assert rows(page["zones"].find(".//table"))[0][1:] == names
    assert text(page.root.find(".//h1")) == "<img src='x'> $HOME"
    assert "trained on <b>lab:" in text(page.root.find(".//header"))
    assert shlex.split(text(*styled(page["vendor"], "command"))) == [
        "fpnet",
        "bitstream",
        page.path.parent.name,
    ]
    assert not {"script", "img", "iframe"} & {element.tag for element in page.root.iter()}
    links = {element.get(key) for element in page.root.iter() for key in ("href", "src")}
    assert links == {None, "data:,"}
    source = page.path.read_text(encoding="utf-8")
    assert not any(word in source for word in ("url(", "@import", "http", "someone", str(tmp_path)))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_folder_whose_name_is_not_unicode(folder):
    amend(folder, "export", files={"lost": "0"})  # ONNX Runtime opens no such path
    page = Page(folder.rename(folder.with_name(os.fsdecode(b"caf\xe9"))))
    assert text(page.root.find(".//h1")) == "caf?"


def test_the_page_of_a_real_run_agrees_with_its_report_and_needs_no_torch(project):
    script = """if True:
        import sys
        from fpnet.flow.run.folder import Run
        from fpnet.flow.page.html import write_page
        write_page(Run.open(sys.argv[1]))
        assert not {"torch", "finn", "cocotb"} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", script, project.run], check=True, timeout=120)
    page, report = Page(project.run), project.report()
    assert page.headline == ("pass", "Bit-exact. Fit unknown.")
    assert "The quick schedule" in page.says("verdict")
    header, *body = rows(page["zones"].find(".//table"))
    assert header[1:] == read_json(project.run / "train/zones.json")
    counts = np.array([[int(cell or 0) for cell in row[1:]] for row in body])
    assert counts.sum() == report["data"]["frames"]["test"]
    assert counts.trace() / counts.sum() == pytest.approx(report["quality"]["accuracy"])
    assert f"{report['latency']['total_cycles']:,} cycles" in page.says("card-latency")
    for core, operators in report["latency"]["timeline"].items():
        assert {text(name) for name in page[f"timeline-{core}"].iter("code")} == operators.keys()


def test_a_failure_is_quoted_without_the_machines_paths(folder):
    amend(folder, "verify", failure=f"{folder}/rtl/a.sv:3: wrong. See /home/someone/tools/bin/log, or 1/2.")
    assert "my run/rtl/a.sv:3: wrong. See log, or 1/2." in Page(folder).says("verdict")


def test_the_sweep_shows_where_the_run_lies(folder):
    size = {"lut": 900, "ff": 0, "dsp": 1, "bram36": 0}
    compiled = {"digest": "0", "predicted": {"sta_cycles": 220, "ap_cycles": 2200}}
    amend(folder, "rtl", report={"compile": compiled | {"estimated": {"sta": size, "ap": size}}})
    curve = [{"cycles": 220, "area": 1000}, {"cycles": 2200, "area": 400}]
    record(folder, "sweep", {"sweep": {"clock_mhz": 220, "sta": curve, "ap": curve}})
    sta, _ = Page(folder)["sweep"].iter("figure")
    x, y = map(float, sta.find(".//polyline").get("points").split()[0].split(","))
    assert styled(sta, "dot")[0].get("style") == f"left:{x}%;bottom:{round(100 - y, 2)}%"
