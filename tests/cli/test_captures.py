"""inspect, convert and predict."""

import csv
import io
import json
import signal
import subprocess
import sys

import numpy as np
import pytest

from fpnet.cli.main import main
from fpnet.flow import api
from fpnet.flow.run.folder import Run
from tests.flow.support import FPNET, TIMEOUT, ZONES, fpnet, npy, refused, succeeded
from tests.wifi import writers
from tests.wifi.writers import OTHER_STATION, STATION


def reports(path, **counts):
    """A pcap with that many reports of 16 x 2 x 1 from `own` and from `other`."""
    senders = {"own": STATION, "other": OTHER_STATION}
    frames = [
        writers.radiotap(frame)
        for name, count in counts.items()
        for frame in writers.report_frames(
            writers.random_bfms(count, 16, 2, 1), sender=senders[name], grouping=4
        )
    ]
    path.write_bytes(writers.pcap(frames))
    return path


def test_inspect_lists_stations_and_convert_takes_one(tmp_path):
    capture, out = reports(tmp_path / "MONITOR", own=3, other=2), tmp_path / "out.npz"
    assert json.loads(succeeded(fpnet("inspect", capture, "--json")))["stations"] == [STATION, OTHER_STATION]
    assert f"--station {OTHER_STATION}" in refused(fpnet("convert", capture, out))
    assert "2 BFM(s) of 16x2x1" in succeeded(fpnet("convert", capture, out, "--station", OTHER_STATION))
    assert np.load(out)["positions"].tolist() == [3, 4]


def test_inspect_lists_zones(small):
    assert f"{ZONES[2]}: 100 frames in 1 recording(s)" in succeeded(fpnet("inspect", small.data))


@pytest.mark.parametrize(
    ("out", "cause"), [("a.npz", "would overwrite"), ("b.dat", "must end in .npz"), ("no/b.npz", "no folder")]
)
def test_convert_overwrites_no_capture(tmp_path, out, cause):
    content = npy(writers.random_bfms(2, 16, 2, 1))
    (tmp_path / "a.npz").write_bytes(content)
    assert cause in refused(fpnet("convert", "a.npz", out, cwd=tmp_path))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [content]


def test_convert_reads_a_real_report(data, tmp_path):
    capture, out = data / "formats/reports/mixed-vht-he.pcap", tmp_path / "out.npz"
    succeeded(fpnet("convert", capture, out, "--shape", "8x2", "--streams", "2"))
    assert np.load(out)["v"].shape == (5, 250, 8, 2)


def test_predict_prints_csv_and_saves_the_arrays(small, tmp_path):
    text = succeeded(fpnet("predict", small.run, small.outside, "--save", tmp_path / "out.npz"))
    header, *rows = csv.reader(io.StringIO(text))
    found = api.predict(small.run, small.outside)
    assert header == ["frame", "zone", "score", "anomalous"]
    columns = found.frame, found.zone, found.score, found.anomalous.astype(int)
    assert rows == [list(map(str, row)) for row in zip(*columns, strict=True)]
    assert set(found.zone) == set(ZONES)
    np.testing.assert_equal(dict(np.load(tmp_path / "out.npz")), vars(found))
    assert succeeded(fpnet("predict", small.run, small.outside, "--engine", "rtl")) == text


def test_a_zone_that_a_spreadsheet_would_run_is_escaped():
    names, text = ["=1+1", "@x", "-2+cmd|' /C calc'!A0", "-30deg", "+1", "a=b"], io.StringIO()
    zeros = np.zeros(len(names), int)
    api.Predictions(zeros, np.array(names), zeros, zeros, zeros, zeros).write_csv(text)
    cells = [row["zone"] for row in csv.DictReader(io.StringIO(text.getvalue()))]
    assert cells == [*(f"'{name}" for name in names[:3]), *names[3:]]


def test_predict_takes_the_runs_own_station_where_there_is_a_choice(project, tmp_path):
    both, other = reports(tmp_path / "both", other=2, own=3), reports(tmp_path / "other", other=2)
    assert "pick one with --station" in refused(fpnet("predict", project.run, both))
    Run.open(project.run).changed(station=STATION).save()
    assert api.predict(project.run, both).frame.tolist() == [2, 3, 4]
    assert api.predict(project.run, both, station=OTHER_STATION).frame.tolist() == [0, 1]
    assert api.predict(project.run, other).frame.tolist() == [0, 1]


@pytest.mark.parametrize("options", [[], ["--save", "out.npz"]])
def test_predict_ends_quietly_when_its_reader_does(small, tmp_path, options):
    np.save(tmp_path / "long.npy", np.tile(np.load(small.outside), (100, 1, 1, 1)))
    command = [FPNET, "predict", small.run, tmp_path / "long.npy", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=tmp_path) as process:
        assert process.stdout.readline() == b"frame,zone,score,anomalous\n"
        process.stdout.close()
        process.wait(TIMEOUT)
        assert b"rror" not in process.stderr.read()
    assert (tmp_path / "out.npz").exists() == bool(options)


def test_predict_names_what_is_wrong(small, tmp_path):
    np.save(tmp_path / "wide.npy", writers.random_bfms(2, 18, 2, 1))
    for arguments, cause in [
        ((small.run, tmp_path / "wide.npy"), "wide.npy: does not match the run: it has BFMs of 18x2x1"),
        ((small.run, tmp_path / "none.dat"), "none.dat: No such file"),
        ((small.run, small.data), "zones: this is a folder"),
        ((small.capture, small.run), "capture: not a run folder"),
        ((small.run, small.capture, "--engine=gpu"), "choose from onnx, rtl, board"),
    ]:
        done = fpnet("predict", *arguments)
        assert cause in refused(done) and done.stdout == ""


def test_only_fpnets_own_output_of_the_same_kind_is_replaced(small, tmp_path):
    capture, converted, predicted = (
        tmp_path / f"{name}.npz" for name in ("capture", "converted", "predicted")
    )
    np.savez(capture, v=np.load(small.outside))
    writers = {
        converted: lambda out: api.convert(small.outside, out),
        predicted: lambda out: api.predict(small.run, small.outside, save=out),
    }
    for own, write in (*writers.items(), *writers.items()):
        write(own)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for own, write in writers.items():
        for other in before.keys() - {own}:
            with pytest.raises(api.FpnetError, match="it exists, and holds no"):
                write(other)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    api.convert(small.capture, tmp_path / "monday.npz")
    with pytest.raises(api.FpnetError, match="Both are kept"):
        api.convert(tmp_path / "monday.npz", converted)


def test_a_long_capture_comes_in_batches_and_is_saved_whole(small, tmp_path, capsys):
    np.save(tmp_path / "long.npy", np.tile(np.load(small.outside), (50, 1, 1, 1)))
    batches = list(api.predict_batches(small.run, tmp_path / "long.npy", save=tmp_path / "out.npz"))
    whole, expected = api.Predictions.joined(batches), small.report()["quality"]["anomaly"]["fpr"]
    assert len(batches) > 1 and whole.frame.tolist() == list(range(10_000))
    np.testing.assert_equal(dict(np.load(tmp_path / "out.npz")), vars(whole))
    flags = whole.anomalous
    summary = f"Flagged {flags.sum():,} of 10,000 frames: {flags.mean():.1%}, against {expected:.1%}"
    assert capsys.readouterr().err.splitlines()[-1].startswith(summary)


def test_exhausted_memory_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(api, "describe", lambda *arguments: np.empty(2**50))
    monkeypatch.setattr(sys, "argv", ["fpnet", "inspect", str(tmp_path)])
    monkeypatch.setattr(signal, "signal", lambda *arguments: None)
    with pytest.raises(SystemExit, match="out of memory"):
        main()
