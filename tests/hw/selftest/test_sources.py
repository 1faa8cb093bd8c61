import subprocess
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fpnet.base.errors import FpnetError
from fpnet.hw.boards import board
from fpnet.hw.selftest import clocking, transcript
from tests.hw.build.support import verilate, write_folder
from tests.hw.selftest.support import sources, tables_of
from tests.hw.shell_support import random_frames, stand_in


@pytest.mark.parametrize(
    ("name", "mhz", "dividers"),
    [("zcu102", 220, (5, 44, 5)), ("zcu104", 220, (3, 11, 5)), ("ulx3s", 100, (1, 32, 8))],
)
def test_the_boards_clocks_come_out_exactly(name, mhz, dividers):
    target = board(name)
    assert clocking.choose_pll(target.family, target.pins.oscillator_mhz, mhz) == clocking.Pll(*dividers, mhz)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(20, 125))
def test_an_ecp5_clock_is_never_above_the_request_and_its_vco_is_in_range(mhz):
    pll = clocking.choose_pll("ecp5", 25, mhz)
    vco = 25 / pll.divide_in * pll.multiply
    assert 400 <= vco <= 800
    assert 0.98 * mhz <= vco / pll.divide_out <= mhz


def test_a_clock_or_a_bit_rate_that_cannot_be_made_is_refused():
    with pytest.raises(FpnetError, match="No PLL setting makes 2 MHz from 25 MHz"):
        clocking.choose_pll("ecp5", 25, 2)
    with pytest.raises(FpnetError, match="cannot give 921600 baud"):
        clocking.uart_divider(board("ulx3s").pins, 5)


@pytest.mark.parametrize(("tones", "lanes", "frames"), [(28, 6, 32), (500, 32, 4)])
def test_the_transcripts_size_follows_from_shapes_alone(tmp_path, tones, lanes, frames):
    design = stand_in(tmp_path, tones, lanes)
    usual = random_frames(design, 32)
    escaped = usual | {"bfm_in": usual["bfm_in"] * 0 - 64}  # 0xC0, the delimiter
    first, second = (transcript.record(design.model, golden) for golden in (usual, escaped))
    assert len(first.entries) == len(second.entries)
    assert first.frames == frames > second.frames >= 2


def test_the_zcu102s_self_test_passes_in_its_bench_with_wide_words_and_an_inverted_led(tmp_path):
    design = stand_in(tmp_path / "rtl", tones=5, lanes=20)
    pins = replace(design.board.pins, fail_led=replace(design.board.pins.fail_led, active_low=True))
    folder = write_folder(replace(design, board=replace(design.board, pins=pins)), tmp_path / "build")
    options = ["--binary", "-Wno-fatal", "--timescale", "1ns/1ps", "--top-module", "fpnet_selftest_tb"]
    bench = verilate(folder, *options, *sources(folder), "selftest/fpnet_selftest_tb.sv")
    with tables_of(folder) as tables:
        assert subprocess.check_output(bench, cwd=tables, text=True).startswith("PASS\n")
        (tables / "fpnet_masks.mem").write_text("00\n" * 5)
        assert subprocess.check_output(bench, cwd=tables, text=True).startswith("FAIL: the fail LED is lit\n")
