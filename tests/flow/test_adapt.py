import shutil

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.flow import api
from fpnet.flow.deployed import HeldOut
from tests.flow.support import ZONES, write_zones


@pytest.fixture
def later(tmp_path):
    """The same zones in another room."""
    write_zones(tmp_path / "later", seed=1)
    return tmp_path / "later"


def test_adapting_fits_the_new_captures_and_gives_a_run_that_stands_alone(project, later, tmp_path):
    before, out = project.contents(), tmp_path / "adapted"
    report = api.adapt(project.run, later, out, samples=120)
    quality = report["quality"]
    assert report["data"]["frames"]["train"] == 120
    assert quality["sgcs"] > quality["unadapted"]["sgcs"]
    assert quality["anomaly"]["threshold"] != project.report()["quality"]["anomaly"]["threshold"]
    assert quality["anomaly"]["tpr"] is None  # the first run's outside captures are not scored
    assert project.contents() == before

    shutil.rmtree(project.root)
    assert api.run(out, "compile")["quality"] == quality
    with pytest.raises(FpnetError, match="an adapted run keeps --bits 40"):
        api.run(out, bits=48)


@pytest.mark.parametrize("frozen", [False, True])
def test_only_a_frozen_encoder_keeps_the_codewords(small, later, tmp_path, frozen):
    api.adapt(small.run, later, tmp_path / "adapted", freeze_encoder=frozen)
    old, new = (api.predict(run, small.outside) for run in (small.run, tmp_path / "adapted"))
    assert np.array_equal(old.code, new.code) == frozen
    assert not np.array_equal(old.score, new.score)
    before, after = ((run / "export/sta.onnx").read_bytes() for run in (small.run, tmp_path / "adapted"))
    assert (before == after) == frozen  # the STA's half of the digest, which its bitstream must match


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ({"names": [*ZONES, "hall"]}, {}, "it has 4 zones, and the model was built for 3"),
        ({"tones": 20}, {}, "it has BFMs of 20x2x1, and the run needs BFMs of 16x2x1"),
        ({}, {"samples": 2}, "--samples 2 leaves the zone '会议室' without a frame"),
    ],
)
def test_captures_that_do_not_suit_the_model_are_refused(small, tmp_path, data, options, cause):
    write_zones(tmp_path / "later", seed=1, **data)
    with pytest.raises(FpnetError, match=cause):
        api.adapt(small.run, tmp_path / "later", tmp_path / "adapted", **options)


def test_a_run_is_not_adapted_in_place(project, later):
    with pytest.raises(FpnetError, match="another folder"):
        api.adapt(project.run, later, project.run)


def test_other_zones_take_the_place_of_the_old_and_the_old_frames_are_scored(small, tmp_path, capsys):
    write_zones(tmp_path / "other", [ZONES[0], "hall"], seed=1)
    report = api.adapt(small.run, tmp_path / "other", tmp_path / "adapted")
    assert f"these zones are dropped: {ZONES[1]}, {ZONES[2]}" in capsys.readouterr().err
    np.save(tmp_path / "old.npy", HeldOut.read(small.run / "train").test)
    found = api.predict(tmp_path / "adapted", tmp_path / "old.npy")
    assert set(found.zone) <= {ZONES[0], "hall"}
    old = report["quality"]["earlier_frames"]
    assert (old["accuracy"], old["fpr"]) == (
        np.mean(found.zone == np.repeat(ZONES, 10)),
        found.anomalous.mean(),
    )
