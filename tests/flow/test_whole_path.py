"""From captures to RTL, the board shell and the bitstream folder."""

import re
import shlex
import shutil

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.base.files import read_json
from fpnet.flow import api
from fpnet.hw import driver
from fpnet.wifi.bfm import sgcs
from tests.flow.support import ZONES, npy, write_zones
from tests.hw.vivado.support import double
from tests.wifi import writers


def test_the_report_holds_what_each_stage_measured(small):
    report = small.report()
    quality, latency = report["quality"], report["latency"]
    assert (quality["feedback_bits"], quality["split"]) == (40, "time")
    assert quality["sgcs"] > 0.8 and quality["accuracy"] > 0.8
    assert quality["baseline"]["bits"] <= 40 < quality["standard"]["bits"]
    assert quality["baseline"]["sgcs"] < quality["standard"]["sgcs"]
    assert report["data"]["frames"] == {"train": 240, "validation": 30, "test": 30, "outside": 200}
    assert report["export"] == {"frames": 30, "brevitas_mismatches": 0}
    assert report["verify"] == {"frames": 32, "mismatches": 0}
    assert latency["total_cycles"] == latency["sta_cycles"] + latency["ap_cycles"]
    assert latency["ap_cycles"] >= latency["decoder_cycles"] >= 16  # a beat for each tone
    assert min(latency["sta_cycles"], latency["interval_cycles"]) >= 16
    predicted = report["compile"]["predicted"]
    assert predicted.pop("interval_cycles") >= latency["interval_cycles"]  # with a deadline, a bound
    assert predicted.items() <= latency.items() and max(predicted.values()) <= 220
    shell = report["shell"]
    assert (shell["frames"], shell["mismatches"]) == (16, 0)
    for core in ("sta", "ap"):
        assert shell[f"{core}_cycles"] > shell[f"{core}_core_cycles"] == latency[f"{core}_cycles"]


def test_predictions_on_the_test_frames_give_the_reported_quality(small, tmp_path):
    v = np.concatenate([api.convert(small.data / zone / "capture").v[90:] for zone in ZONES])
    np.save(tmp_path / "test.npy", v)
    found, quality = api.predict(small.run, tmp_path / "test.npy"), small.report()["quality"]
    assert np.mean(found.zone == np.repeat(ZONES, 10)) == quality["accuracy"]
    assert sgcs(v, found.v) == pytest.approx(quality["sgcs"])
    assert found.anomalous.mean() == quality["anomaly"]["fpr"]
    assert api.predict(small.run, small.outside).anomalous.mean() == quality["anomaly"]["tpr"]


def test_both_engines_predict_the_same_and_write_nothing_to_the_run(project):
    before = project.contents()
    onnx, rtl = (api.predict(project.run, project.outside, engine) for engine in ("onnx", "rtl"))
    assert set(onnx.anomalous) == {False, True}
    for name, values in vars(onnx).items():
        np.testing.assert_array_equal(getattr(rtl, name), values, strict=True, err_msg=name)
    assert project.contents() == before


def test_one_changed_weight_fails_verify_until_the_rtl_is_written_anew(project):
    memory = min((project.run / "rtl").glob("fpnet_encoder*_w*.mem"))
    first, *rest = memory.read_text().splitlines()
    edited = "\n".join([f"{int(first, 16) ^ 0x80:0{len(first)}x}", *rest, ""])
    memory.write_text(edited)
    for command in (lambda: api.build(project.run, "verify"), lambda: api.run(project.run, "bitstream")):
        with pytest.raises(FpnetError) as caught:
            command()
        values = re.search(r"frame \d+, codeword field \d+: RTL (\S+), ONNX Runtime (\S+)", str(caught.value))
        assert values[1] != values[2]
    assert project.report()["verify"]["mismatches"] > 0
    assert "shell" not in project.report() and not (project.run / "vivado").exists()

    assert "verify" not in api.build(project.run, "compile")
    assert api.run(project.run)["verify"]["mismatches"] == 0
    assert [path.read_text() for path in project.run.glob(f"earlier/*/rtl/{memory.name}")] == [edited]


def test_bitstreams_are_built_once_and_never_overwritten(project, tmp_path):
    folder = project.run / "vivado"
    with pytest.raises(FpnetError, match="No bitstream was made"):
        api.build(project.run, "bitstream", vivado="no-such-vivado")
    assert "vivado" not in project.report()
    assert driver.read_model(folder).digest == project.report()["compile"]["digest"]
    assert read_json(folder / "manifest.json")["origin"]["zones"] == ZONES

    report = api.build(project.run, "bitstream", vivado=shlex.join(double()))
    assert report["vivado"]["ap"]["timing"]["setup_slack_ns"] > 0
    bitstream = (folder / "ap.bit").read_bytes()
    np.save(project.outside, np.load(project.outside)[:50])
    assert api.run(project.run, "export")["vivado"] == report["vivado"]

    elsewhere = shutil.move(folder, tmp_path / "elsewhere")
    assert "vivado" not in api.run(project.run, "compile")
    shutil.copytree(elsewhere, folder)
    assert api.build(project.run, "bitstream", vivado="no-such-vivado")["vivado"] == report["vivado"]

    assert "vivado" not in api.build(project.run, "folder", target="zcu104")
    assert [path.read_bytes() for path in project.run.glob("earlier/*/vivado/ap.bit")] == [bitstream]
    assert not (folder / "ap.bit").exists()

    for pattern in ("*.bit", "*.hwh", "xsa/*", "reports/*", "built/*"):
        for product in elsewhere.glob(pattern):
            (folder / product.relative_to(elsewhere)).parent.mkdir(exist_ok=True)
            shutil.copy(product, folder / product.relative_to(elsewhere))
    assert "vendor report" not in api.report(project.run).read_text() and "vivado" not in project.report()


def test_an_edit_in_the_build_folder_is_refused(project):
    api.build(project.run, "folder")
    memory = min((project.run / "vivado/rtl").glob("fpnet_encoder*_w*.mem"))
    memory.write_text(re.sub(r"\w", "0", memory.read_text()))
    with pytest.raises(FpnetError, match=memory.name):
        api.build(project.run, "bitstream", vivado=shlex.join(double()))
    assert not list(project.run.glob("vivado/*.bit"))


def test_an_edit_of_the_rtl_is_verified_and_changes_the_digest(project):
    source, digest = project.run / "rtl/fpnet_sta.sv", project.report()["compile"]["digest"]
    original = source.read_text()
    source.write_text(f"// mine\n{original}")
    report = api.build(project.run, "folder")
    assert driver.read_model(project.run / "vivado").digest == report["compile"]["digest"] != digest
    assert (project.run / "vivado/rtl/fpnet_sta.sv").read_text() == source.read_text()
    source.write_text(original)
    assert api.build(project.run, "compile")["compile"]["digest"] == digest


def test_the_board_engine_needs_bitstreams(small):
    with pytest.raises(FpnetError, match="no bitstreams of its model"):
        api.predict(small.run, small.capture, "board")


def reports(v):
    return writers.reports_pcap(v, grouping=4)


def intel(v):
    """As the real card does, turn each antenna's phase by a multiple of 90 degrees in each packet."""
    return writers.intel_dat_from_bfms(v * 1j ** np.random.default_rng(0).integers(4, size=(len(v), 1, 3, 1)))


@pytest.mark.parametrize(
    ("write", "shape", "zones", "settings"),
    [
        pytest.param(reports, (16, 8, 1), 5, {"bits": 60, "deadline": "2us"}, marks=pytest.mark.regress),
        (npy, (19, 3, 2), 2, {"bits": 120, "target": "zcu104", "deadline": "4us", "prefix": "lab"}),
        pytest.param(
            intel,
            (28, 3, 1),
            7,
            {"bits": 47, "split": "random", "budget": "dsp=16"},
            marks=pytest.mark.regress,
        ),
    ],
    ids=["reports", "two-streams", "intel"],
)
def test_unlike_shapes_reach_bit_exact_rtl(tmp_path, write, shape, zones, settings):
    tones, antennas, streams = shape
    data, run = tmp_path / "data", tmp_path / "run"
    write_zones(data, [str(zone) for zone in range(zones)], write, 1, tones, antennas, streams)
    report = api.run(run, data=data, streams=streams, schedule="quick", frames=40, **settings)
    assert (report["data"]["shape"], report["data"]["zones"]) == (list(shape), zones)
    assert settings["bits"] - 8 < report["quality"]["feedback_bits"] <= settings["bits"]
    assert report["verify"] == {"frames": 40, "mismatches": 0}
    assert api.predict(run, data / "0/capture").v.shape == (100, *shape)


def test_real_captures_train_and_predict(data, tmp_path):
    report = api.run(tmp_path, "export", data=data / "arc", schedule="quick")
    assert report["quality"]["split"] == "recording"
    assert report["quality"]["sgcs"] > 0.9 and report["quality"]["accuracy"] > 0.5
    assert len(api.predict(tmp_path, data / "formats/intel/mixed-rx.dat").frame) == 1359
    with pytest.raises(FpnetError, match=r"sample.dat: does not match the run: it has BFMs of 56x3x1"):
        api.predict(tmp_path, data / "formats/atheros/sample.dat")
