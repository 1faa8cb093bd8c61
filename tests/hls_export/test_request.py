"""DEADLINE, BUDGET, CLOCK and the part, as users type them."""

import pytest

from fpnet.base.errors import FpnetError
from fpnet.hls_export.family import ECP5, ULTRASCALE_PLUS, family_of_part
from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.request import Sizing, parse_budget, parse_deadline

BOARD = Resources(lut=10_000, ff=20_000, dsp=100, bram36=50)


@pytest.mark.parametrize(
    "text", ["16us", " 16 US\r\n", "16\xb5s", "16 \u03bcs", "0.016ms", "16000ns", "16usec", '"16us"', "16us,"]
)
def test_a_deadline_is_read_however_it_is_spelt(text):
    assert parse_deadline(text) == {"sta": 16, "ap": 16}


@pytest.mark.parametrize("text", ["sta=2us,ap=16us", "AP = 16 us; STA: 2us", "sta=2us 16us", "16us, sta=2us"])
def test_each_core_may_have_its_own_deadline(text):
    assert parse_deadline(text) == {"sta": 2, "ap": 16}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("16", "needs a unit"),
        ("1,5us", "needs a unit"),
        ("0us", "above zero"),
        ("-1us", "above zero"),
        ("fast", "no time"),
        ("station=2us", "'station' is no core"),
        ("sta=1us,sta=2us", "the STA two times"),
    ],
)
def test_a_bad_deadline_is_named(text, cause):
    with pytest.raises(FpnetError, match=f"DEADLINE={text}: .*{cause}"):
        parse_deadline(text)


@pytest.mark.parametrize(
    "text", ["lut=3000,dsp=16", "LUTs = 3,000, DSPs = 16", "lut=3k dsp=16", "dsp:16;lut:3_000"]
)
def test_a_budget_is_read_however_it_is_spelt(text):
    assert parse_budget(text) == dict.fromkeys(("sta", "ap"), {"lut": 3000, "dsp": 16})  # noqa: RUF024


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3000", "none of lut"),
        ("lot=3000", "'lot' is none of"),
        ("stb.lut=1", "'stb' is no core"),
        ("lut=-1", "no count"),
        ("lut=3.5", "no whole number"),
        ("bram=1,bram36=2", "twice"),
    ],
)
def test_a_bad_budget_is_named(text, cause):
    with pytest.raises(FpnetError, match=f"BUDGET={text}: .*{cause}"):
        parse_budget(text)


def test_a_request_has_its_own_core_s_limits_within_the_board_s():
    sizing = Sizing(220, "sta=0.35us", "sta.lut=3000,lut=5000,dsp=900,bram=1.5")
    sta, ap = (sizing.request(core, "board", ULTRASCALE_PLUS, BOARD) for core in ("sta", "ap"))
    assert (sta.deadline_cycles, sta.budget) == (77, Resources(3000, 20_000, 100, 1.5))
    assert (ap.deadline_cycles, ap.budget.lut) == (None, 5000)


@pytest.mark.parametrize("clock", [0, -5, float("nan"), 300])
def test_a_clock_that_the_pipelines_are_not_cut_for_is_refused(clock):
    with pytest.raises(FpnetError, match="CLOCK="):
        Sizing(clock).request("sta", "zcu102", ULTRASCALE_PLUS, BOARD)


def test_a_part_names_its_family_or_is_refused():
    assert {family_of_part(part) for part in ("xczu9eg-ffvb1156-2-e", "XCKU5P-ffvb676")} == {ULTRASCALE_PLUS}
    assert family_of_part("LFE5U-85F-6BG381C") == ECP5
    for part in ("xc7z020clg400-1", "xcku040-ffva1156-2-e", "ice40up5k"):
        with pytest.raises(FpnetError, match=part):
            family_of_part(part)
