import json
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.bench.experiments import NAMES, jobs, run
from fpnet.flow.run.folder import Run
from fpnet.flow.settings import Settings
from fpnet.wifi.office import simulate_office
from tests.wifi.writers import intel_dat_from_bfms

LATENCY = {"clock_mhz": 220, "sta_cycles": 44, "ap_cycles": 110, "decoder_cycles": 88}


def read(out, name):
    return json.loads((out / f"{name}.json").read_text())


def rows(out, name, table=None, **cells):
    found = read(out, name)["tables"][table or name]["rows"]
    return [row for row in found if cells.items() <= row.items()]


def refuse_jobs(monkeypatch):
    monkeypatch.setattr(jobs, "_execute", lambda *job: pytest.fail("a job ran"))


def write_captures(folder, **options):
    dataset, corridor = simulate_office(zones=3, frames_per_zone=60, **options)
    for zone, name in enumerate(dataset.zones):
        (folder / "room" / name).mkdir(parents=True)
        (folder / "room" / name / "log.dat").write_bytes(intel_dat_from_bfms(dataset.v[dataset.zone == zone]))
    (folder / "corridor.dat").write_bytes(intel_dat_from_bfms(corridor))
    return folder / "room", folder / "corridor.dat"


def write_run(folder, **settings):
    folder.mkdir()
    Run(folder, Settings().changed(**settings)).save()
    (folder / "report.json").write_text(json.dumps({"model": {"preset": "compact"}, "latency": LATENCY}))
    return folder


def test_every_experiment_on_the_simulated_office(tmp_path, monkeypatch):
    """One test, so that a parallel test run sweeps only once."""
    out = tmp_path / "out"
    text = run(out, schedule="quick", jobs=1, run_folder=write_run(tmp_path / "run"))
    for name in NAMES:
        assert f"## {name}: the {'wide channel' if name == 'wide' else 'simulated office'}" in text
        assert read(out, name)["simulated"] and read(out, name)["schedule"]["name"] == "quick"
        assert (out / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    for check in check_feedback, check_throughput, check_sharing, check_drift, check_anomaly:
        check(out)
    assert rows(out, "latency", method="compact, all outputs")[0]["total_us"] == pytest.approx(0.7)
    assert rows(out, "latency", method="FPNet and ADBlock")[0]["total_us"] == 907

    assert rows(out, "wide", method="Aligned KLT")[0]["sgcs"] > rows(out, "wide", method="KLT")[0]["sgcs"]

    refuse_jobs(monkeypatch)
    assert run(out, ["drift"], schedule="quick", jobs=1) in text


def check_feedback(out):
    (type_0,), (fpnet,) = (
        rows(out, "feedback", method="Type 0"),
        rows(out, "feedback", method="FPNet", bits=100),
    )
    assert type_0["bits"] == 672 and type_0["sgcs"] > 0.999
    assert fpnet["published_sgcs"] == 0.9585
    assert all(row["sgcs"] > 0.6 and row["accuracy"] > 0.2 for row in rows(out, "feedback"))


def check_throughput(out):
    series = read(out, "throughput")["series"]
    for receiver in "preamble", "sounding":
        (type_0,) = rows(out, "throughput", receiver, method="Type 0")
        assert (type_0["evm_db"], type_0["net_mbps"]) == pytest.approx((-20.6, 8.42), abs=0.01)
        (compact,) = rows(out, "throughput", receiver, method="compact", bits=100)
        assert compact["evm_db"] > type_0["evm_db"]
        assert compact["gain"] == pytest.approx(compact["net_mbps"] / type_0["net_mbps"] - 1)
        assert (
            series["net_mbps"][receiver]["compact"][series["packet_bytes"].index(300)] == compact["net_mbps"]
        )


def check_sharing(out):
    """Five experiments report on one model of each kind."""
    cases = {
        "feedback": {"bits": 100},
        "positioning": {},
        "zones": {"zones": 20},
        "drift": {"table": "scenes", "scene": "before"},
    }
    for method, alpha in ("compact", None), ("FPNet", 70):
        found = [rows(out, name, method=method, **cells)[0] for name, cells in cases.items()]
        assert len({row["accuracy"] for row in found + rows(out, "alpha", alpha=alpha)}) == 1
    trained = Counter(path.name.split("-")[0] for path in (out / "cache").iterdir())
    assert trained["compact"] == 5  # 60 and 100 bits, 5 zones, moving people, the wide shape
    assert trained["fpnet"] == 6  # the first four, alpha 1, Algorithm 2


def check_drift(out):
    for curve in read(out, "drift")["series"]["curves"]:
        (before,) = rows(out, "drift", "fine_tuning", method=curve["method"], samples=0)
        (after,) = rows(out, "drift", "fine_tuning", method=curve["method"], samples=curve["samples"])
        assert (curve["sgcs"][0], curve["sgcs"][-1]) == pytest.approx((before["sgcs"], after["sgcs"]))
        assert curve["losses"]
        if curve["method"] == "FPNet":  # compact keeps its codec unless the new one validates better
            assert before["sgcs"] != after["sgcs"]


def check_anomaly(out):
    assert len(rows(out, "anomaly", "deployed")) == len(rows(out, "anomaly", "best_f1")) == 6
    assert rows(out, "anomaly", "deployed", method="One-class SVM")[0]["auc"] > 0.9
    assert sum(row["share"] for row in rows(out, "anomaly", "zones", method="compact")) == pytest.approx(1)
    for sweep in read(out, "anomaly")["series"]["sweeps"].values():
        assert (np.diff([sweep["tpr"], sweep["fpr"]]) <= 0).all()


def test_a_run_lends_its_captures_and_they_are_labelled_real(tmp_path):
    room, corridor = write_captures(tmp_path)
    later, _ = write_captures(tmp_path / "later", moving_people=3)
    lender = write_run(tmp_path / "run", data=room, outside=corridor, split="random")
    text = run(
        tmp_path / "out", ["drift", "anomaly"], later=later, schedule="quick", jobs=1, run_folder=lender
    )
    assert "## drift: room (real), random split; after: room" in text
    assert "outside: corridor.dat" in text
    assert not read(tmp_path / "out", "anomaly")["simulated"]
    assert len(rows(tmp_path / "out", "anomaly", "zones", method="compact")) == 3


def test_a_run_lends_its_streams(tmp_path):
    run(
        tmp_path / "out",
        ["latency"],
        schedule="quick",
        jobs=1,
        run_folder=write_run(tmp_path / "run", streams=2),
    )
    assert rows(tmp_path / "out", "latency", "multiplies", method="FPNet")[0]["sta_multiplies"] == 2 * 6384


def test_experiments_without_their_captures_are_left_out_aloud(tmp_path, monkeypatch):
    room, _ = write_captures(tmp_path)
    monkeypatch.setattr("fpnet.bench.experiments.sweep.NAMES", ("drift", "anomaly", "latency"))
    text = run(tmp_path / "out", data=room, schedule="quick", jobs=1)
    assert "Not run: drift, which needs --later" in text and "Not run: anomaly, which needs --outside" in text
    assert [path.name for path in (tmp_path / "out").glob("*.json")] == ["latency.json"]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"names": ["table-9"]}, "no experiment 'table-9'; choose from feedback"),
        ({"schedule": "slow"}, "no schedule 'slow'"),
        ({"split": "odd"}, "no split 'odd'"),
        ({"jobs": 0}, "--jobs is 0"),
        ({"cluster": "unused"}, "give one of the two"),
        ({"data": "nowhere"}, r"nowhere: no such file or folder \(--data\)"),
        ({"outside": "corridor.dat"}, "corridor.dat: real captures cannot be set against the simulated"),
        ({"data": "room", "names": ["drift"]}, "room: the drift experiment also needs --later"),
        ({"data": "room", "later": "fewer"}, "fewer: its zones differ from room's in 'zone-1'"),
        ({"data": "room", "later": "narrow/room"}, "28x2x1"),
        ({"data": "room", "outside": "short.dat"}, "short.dat: 3 frames"),
        ({"run_folder": "room"}, "room: not a run folder"),
        ({"data": "room", "run_folder": "room"}, "report.json: no latency can be read"),
        ({"out": "short.dat"}, "short.dat: File exists"),
    ],
)
def test_bad_requests_are_refused_before_any_training(request_, message, tmp_path, monkeypatch):
    room, _ = write_captures(tmp_path)
    write_captures(tmp_path / "narrow", antennas=2)
    shutil.copytree(room, tmp_path / "fewer", ignore=shutil.ignore_patterns("zone-1"))
    (tmp_path / "short.dat").write_bytes(
        intel_dat_from_bfms(simulate_office(zones=2, frames_per_zone=5)[1][:3])
    )
    monkeypatch.chdir(tmp_path)
    refuse_jobs(monkeypatch)
    with pytest.raises(FpnetError, match=message):
        run(**{"out": "out", "schedule": "quick", "jobs": 1} | request_)


def test_importing_stays_light():
    code = (
        "import sys, fpnet.bench.experiments; print(*{'torch', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout == b"\n"
