"""design.json, the codeword's packing, the digest's stamp, and what an earlier release stored."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fpnet.base.errors import FpnetError
from fpnet.hw import driver
from fpnet.hw.design import CORES, Design, check_prefix
from fpnet.hw.stamp import restamp, stamped_files
from tests.hw.shell_support import random_frames, stand_in

FORMAT_1 = Path(__file__).with_name("format1")  # written by 78a1883


def test_a_design_survives_its_file(tmp_path):
    assert stand_in(tmp_path) == Design.load(tmp_path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: "",
        lambda text: "[]",
        lambda text: "{}",
        lambda text: text.replace('"cycles"', '"cycle"'),
        lambda text: text.replace('"ap": {', '"other": {'),
        lambda text: text.replace("fpnet_masks.mem", "../masks.mem"),
        lambda text: json.dumps(json.loads(text) | {"code_bits": [8]}),
        lambda text: json.dumps(json.loads(text) | {"format": 3}),
    ],
)
def test_a_damaged_file_is_named(tmp_path, damage):
    path = stand_in(tmp_path).folder / "design.json"
    path.write_text(damage(path.read_text()))
    with pytest.raises(FpnetError, match=r"design\.json: It"):
        Design.load(tmp_path)


def test_a_design_of_format_1_opens():
    design = Design.load(FORMAT_1)
    assert (design.tones, design.lanes, design.code_bytes, design.clock_mhz) == (28, 6, 13, 220)
    assert [core.cycles for core in design.cores.values()] == [36, 44]
    assert {each.role for each in design.cores["ap"].operators.values()} == {"streams", "decoder", "head"}


def test_golden_vectors_of_format_1_open(tmp_path):
    design = stand_in(tmp_path, 4, 4, 5)
    assert driver.read_model(FORMAT_1) == design.model
    np.testing.assert_equal(driver.read_golden(FORMAT_1), random_frames(design, 3))


def test_an_edit_changes_both_halves_of_the_digest_until_it_is_undone(tmp_path):
    def files():
        return {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    design, before = stand_in(tmp_path), files()
    edited = restamp(design, "an edit")
    assert edited == Design.load(tmp_path)
    assert edited.digest[:8] != design.digest[:8] and edited.digest[8:] != design.digest[8:]
    assert {name for name, content in files().items() if content != before[name]} == set(
        stamped_files(design)
    )
    assert (restamp(edited, ""), files()) == (design, before)


@pytest.mark.parametrize("prefix", ["", "2x", "a-b", "a b", "a_", "a__b", "é", "x" * 33, "a\n"])
def test_a_prefix_that_is_no_name_is_refused(prefix):
    with pytest.raises(FpnetError, match="cannot start a Verilog name"):
        check_prefix(prefix)


@given(
    tones=st.integers(1, 9),
    lanes=st.integers(2, 32),
    code_bytes=st.integers(1, 256),
    csi_lanes=st.sampled_from([0, 4, 32]),
    has_result=st.booleans(),
)
def test_records_give_back_what_went_into_them(tones, lanes, code_bytes, csi_lanes, has_result):
    model = driver.Model("", tones, lanes, code_bytes, 0, {}, csi_lanes=csi_lanes, has_result=has_result)
    rng, frames = np.random.default_rng(0), {}
    for port in (port for core in CORES for port in model.ports(core)):
        data = rng.integers(1, 256, (3, port.beats, port.beat_bytes), np.uint8)
        data[..., port.record_bytes :] = 0
        frames[port.payload] = port.from_bytes(data)
    for core in CORES:
        records = model.records(core, frames)
        assert (model.batch(core, frames).shape[1], records.shape[1]) == model.frame_bytes(core)
        assert not records[:, -1].any()
        np.testing.assert_equal(frames | model.outputs(core, records), frames)
    np.testing.assert_array_equal(model.records("sta", frames), model.batch("ap", frames))
