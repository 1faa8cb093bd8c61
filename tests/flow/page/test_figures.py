"""What the page draws, read back as a reader would."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix, roc_auc_score

from fpnet.flow.deployed import HeldOut
from fpnet.flow.page import anomaly as page_anomaly
from fpnet.flow.page import bfm as page_bfm
from fpnet.flow.page import scored as page_scored
from fpnet.flow.page.plot import percent
from fpnet.flow.page.scored import Scored
from fpnet.flow.run.folder import Run
from fpnet.hls_export.frontend.runtime import Outputs
from tests.flow.page.dom import Page, lengths, read_off, rows, styled, text
from tests.flow.page.staged import THRESHOLD, bfms, record, staged


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return Page(staged(tmp_path_factory.mktemp("page") / "run"))


def test_each_phase_has_its_curve(page):
    plots = styled(page["training"], "plot")
    assert [text(plot[0]) for plot in plots] == ["Codec ends at 0.5", "Head ends at 0.1", "Short ends at 0"]
    _, loss = read_off(plots[0], plots[0].find(".//polyline"))
    assert loss == pytest.approx([3, 2, 0.5], abs=0.01)
    assert rows(page["models"])[1:] == [
        ["Float", "0.9900", "90.0%"],
        ["Integer, as deployed", "0.9876", "83.3%"],
    ]


@pytest.mark.parametrize("shape", [(16, 2, 1), (512, 8, 2)])
def test_every_bfm_entry_is_drawn_with_the_common_phase_removed(tmp_path, shape):
    page = Page(staged(tmp_path / "run", shape=shape))
    tones, antennas, streams = shape
    plots = styled(page["bfm"].find("div"), "plot")
    assert len(plots) == antennas * streams
    assert text(plots[-1][0]) == ("Antenna 8, stream 2" if streams == 2 else "Antenna 2")
    for plot, entry in zip(plots, bfms(shape).T.reshape(-1, tones), strict=True):
        for colour, wanted in ("first", entry.real), ("second", entry.imag):
            for kind in "original", "decoded":
                tone, value = read_off(plot, *styled(plot, colour, kind))
                np.testing.assert_allclose(tone, np.arange(tones), atol=0.1)
                np.testing.assert_allclose(value[1:], wanted[1:], atol=0.01)
    assert page.path.stat().st_size < 1_000_000


def test_examples_are_the_median_and_a_poor_frame(monkeypatch, tmp_path):
    """Frame i is decoded at an angle that grows with i."""
    angles = np.linspace(0, np.pi / 2, 21)
    lanes = np.zeros((21, 16, 4), np.int8)
    lanes[..., 0], lanes[..., 2] = np.rint(127 * np.array([np.cos(angles), np.sin(angles)]))[..., None]
    monkeypatch.setattr(page_bfm, "run_reference", lambda *_: Outputs(None, lanes, None, None))
    v = np.zeros((21, 16, 2, 1), np.complex64)
    v[:, :, 0] = 1
    median, poor = page_bfm.examples(tmp_path, HeldOut(v, v, np.arange(21)), [*"abcdefghijklmnopqrstu"])
    assert (median.frame, median.zone, poor.frame, poor.zone) == (10, "k", 19, "t")
    assert median.sgcs == pytest.approx(0.5, abs=0.01)
    assert median.plots[1].lines[2].y == pytest.approx([np.sin(np.pi / 4)] * 16, abs=0.01)


def test_the_confusion_matrix_has_true_zones_as_rows(page):
    matrix, zones = page["zones"].iter("table")
    assert rows(matrix) == [["", "door", "desk"], ["door", "3", "1"], ["desk", "", "2"]]
    assert rows(zones)[1:] == [["door", "4", "75.0%", "0.0%", "desk"], ["desk", "2", "100.0%", "50.0%", "—"]]


def test_256_zones_show_every_error_and_every_name(tmp_path):
    random = np.random.default_rng(0)
    truth = np.arange(255).repeat(20)  # the last zone has no test frames
    predicted = np.where(random.random(len(truth)) < 0.8, truth, random.integers(256, size=len(truth)))
    names = [f"seat {number}" for number in range(256)]
    page = Page(staged(tmp_path / "run", names, truth, predicted, scores=truth % 50))
    drawn = {
        (int(row), int(column))
        for path in page["zones"].iter("path")
        for column, row in re.findall(r"M(\d+) (\d+)", path.get("d"))
    }
    assert drawn == {*map(tuple, np.argwhere(confusion_matrix(truth, predicted, labels=range(256))))}
    listed = [row for table in page["zones"].iter("table") for row in rows(table)[1:]]
    assert {row[0] for row in listed} == {f"#{number} {name}" for number, name in enumerate(names)}
    assert listed[-1][:3] == ["#255 seat 255", "0", "—"]
    accuracies = [float(row[2].removesuffix("%")) for row in listed[:-1]]
    assert accuracies == sorted(accuracies)
    assert page.path.stat().st_size < 200_000


def test_the_threshold_is_marked_on_the_scores_and_on_the_roc(page):
    scores, roc = styled(page["anomaly"], "plot")
    assert read_off(scores, *styled(scores, "guide"))[0] == pytest.approx([THRESHOLD + 0.5] * 2, abs=0.1)
    for colour, (least, most) in ("first", (10, 41)), ("second", (25, 90)):
        score, share = read_off(scores, *styled(scores, colour))
        assert score[share > 0.01][[0, -1]] == pytest.approx([least, most], abs=2)
    assert lengths(*styled(roc, "dot")) == pytest.approx({"left": 100 / 6, "bottom": 50}, abs=0.01)
    assert "flags 16.7% of the test frames and 50.0% of 4 frames" in page.says("anomaly")


_SCORES = st.lists(st.integers(0, 5) | st.integers(100, 2**32 - 1), min_size=1, max_size=300).map(np.array)


@given(_SCORES, _SCORES, st.sampled_from([0, 2**23]))
def test_any_scores_give_whole_histograms_and_the_right_area(normal, outside, offset):
    scored = Scored(normal, normal + offset, outside + offset)
    plot = page_anomaly.scores(scored, int(scored.score[0]))
    for line in plot.lines[:2]:
        assert np.sum(line.y) / 2 == pytest.approx(1)
    assert all(0 <= plot.x.place(value) <= 100 for value, _ in plot.x.ticks)
    assert len(plot.x.ticks) >= min(2, len({*normal, *outside}))
    curve = page_anomaly.roc(scored, 0).lines[-1]
    area = roc_auc_score([0] * len(normal) + [1] * len(outside), [*normal, *outside])
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(area, abs=0.002)


def test_a_run_without_outside_captures_has_scores_but_no_roc(tmp_path):
    page = Page(staged(tmp_path / "run", outside=()))
    assert [text(plot[0]) for plot in styled(page["anomaly"], "plot")] == ["Anomaly scores"]
    assert "fpnet run --out run --outside FOLDER" in page.says("anomaly")
    assert "detected" not in page.says("verdict")
    assert "16.7% false alarms" in page.says("verdict")


def test_the_timeline_is_in_order_and_to_scale(page):
    timeline = page["timeline-ap"]
    assert [text(name) for name in timeline.iter("code")] == ["head", "block_conv0", "adblock_conv"]
    assert [(bar.get("class"), lengths(bar)) for bar in timeline.iter("i")] == [
        ("head", {"left": 0, "right": 75}),
        ("decoder", {"left": 25, "right": 50}),
        ("adblock", {"left": 50, "right": 0}),
    ]
    assert ["Total", "220", "1.000"] in rows(page["cycles"])
    assert ["AP in the board shell", "209", "0.950"] in rows(page["cycles"])


def test_resources_stand_against_the_chip_and_the_budget(page):
    assert rows(page["estimate-ap"])[1:] == [
        ["Decoder", "100", "10", "252", "0.5"],
        ["Shell and glue", "200", "20", "0", "1"],
        ["Total", "300", "30", "252", "1.5"],
        ["Allowed", "219,264", "548,160", "2,268", "820"],
        ["On the chip", "274,080", "548,160", "2,520", "912"],
    ]
    dsp = styled(page["estimate-ap"], "track")[2]
    assert [lengths(part) for part in dsp] == [{"width": 10}, {"width": 0}, {"left": 90}]


def test_rounding_hides_no_error():
    assert [percent(x) for x in (0, 1e-4, 0.5, 1 - 1e-4, 1)] == ["0.0%", "<0.1%", "50.0%", ">99.9%", "100.0%"]


def test_frames_are_scored_once_and_again_when_they_change(tmp_path, monkeypatch):
    folder = staged(tmp_path / "run")
    before = Page(folder)
    with monkeypatch.context() as patch:
        patch.delattr(page_scored, "run_reference")
        assert Page(folder).says("zones") == before.says("zones")
    other = staged(tmp_path / "other", predicted=(1, 1, 1, 1, 0, 0))
    (other / "train/frames.npz").replace(folder / "train/frames.npz")
    for stage in "train", "outside", "export":
        record(folder, stage, Run.open(other).record(stage).report)
    assert rows(Page(folder)["zones"].find(".//table"))[1:] == [["door", "", "4"], ["desk", "2", ""]]
    assert len(list((folder / ".cache").iterdir())) == 1
