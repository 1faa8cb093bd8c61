import json
import re
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from fpnet.base.errors import FpnetError
from fpnet.hw import boards
from fpnet.hw.boards import Board, board, known_boards

ZCU102 = Path(boards.__file__).with_name("zcu102.toml").read_text()


def test_budget_leaves_room_for_routing():
    assert board("zcu102").budget == {"lut": 219_264, "ff": 548_160, "dsp": 2_268, "bram36": 820}
    assert board("ZCU104").budget == {"lut": 184_320, "ff": 460_800, "dsp": 1_555, "bram36": 280}


def test_the_part_gives_the_family():
    families = {name: board(name).family for name in known_boards()}
    assert families == {"ulx3s": "ecp5", "zcu102": "ultrascale+", "zcu104": "ultrascale+"}


@pytest.mark.parametrize("name", known_boards())
def test_a_board_survives_json(name):
    assert Board.from_json(json.loads(json.dumps(asdict(board(name))))) == board(name)


def test_unknown_board_lists_the_known_ones():
    with pytest.raises(FpnetError, match=r"'pynq-z2'.*zcu102, zcu104"):
        board("pynq-z2")


def test_a_users_file_is_read_as_typed_and_its_name_made_plain(tmp_path):
    typed = ZCU102.replace("xczu9eg-ffvb1156-2-e", " XCZU9EG-FFVB1156-2-E").replace('"G21"', '"g21 "')
    path = tmp_path / "my [board] $1.toml"
    path.write_text(typed, encoding="utf-8-sig", newline="\r\n")
    assert board(str(path)) == replace(board("zcu102"), name="my_board_1")


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("xczu9eg-ffvb1156-2-e", "xc7z020clg400-1", "'xc7z020clg400-1' is of no family"),
        ("xczu9eg-ffvb1156-2-e", "xcku040-ffva1156-2-e", "is of no family"),
        ("xczu9eg-ffvb1156-2-e", "xczu9eg-ffvb1156-2-e} [exit]", "must be a device with its package"),
        ("xczu9eg-ffvb1156-2-e", "xcku5p-ffvb676-2-e", "xcku5p-ffvb676-2-e has none"),
        ("\npart =", "\nprat =", "`part` is missing"),
        ("lut =", "LUTs =", "`lut` is missing. `LUTs` is unknown. Did you mean `lut`?"),
        ("uart_tx =", "uart_txd =", "`pins.uart_txd` is unknown. Did you mean `uart_tx`?"),
        ("dsp = 2_520", "dsp = 0", "`dsp` is 0. Input should be greater than 0"),
        ("dsp = 2_520", "dsp = 2.520", "`dsp` is 2.52"),
        ("dsp = 2_520", "dsp = 2,520", "line 7"),
        ("clock_mhz = 220", "clock_mhz = nan", "`clock_mhz` is nan"),
        ("zcu102:part0", "zcu102:[exit]", "`board_part` is 'xilinx.com:zcu102:[exit]'"),
        ('"E13"', '"$E13"', "`pins.uart_rx.site` is '$E13'"),
        ('"E13"', '"F13"', "Two pins are at the site F13"),
        ('"E13"', '"E13", active_low = true', "only an LED"),
    ],
)
def test_a_fault_in_a_board_file_is_named(tmp_path, right, wrong, cause):
    (path := tmp_path / "mine.toml").write_text(ZCU102.replace(right, wrong))
    with pytest.raises(FpnetError, match=r"mine\.toml: .*" + re.escape(cause)):
        board(str(path))
