"""The commands that take a run to a board, and to stock FINN."""

import shutil
from pathlib import Path

import numpy as np
from typer.testing import CliRunner

from fpnet.cli.main import app
from fpnet.hw import boards
from fpnet.hw.selftest import link
from tests.flow.support import fpnet, refused, succeeded
from tests.hw.selftest.support import CYCLES_A_BIT, build_board, powered, tables_of


def printed(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_a_simulated_board_passes_and_predicts_the_references_bits(project, tmp_path, monkeypatch):
    monkeypatch.setattr(link, "GRACE_SECONDS", 60)
    board_file = project.root / "slow.toml"
    board_file.write_text(Path(boards.__file__).with_name("ulx3s.toml").read_text() + "baud = 1_000_000\n")
    sizing = f"--target={board_file}", f"--clock={CYCLES_A_BIT}", "--deadline=30us"
    printed("bitstream", project.run, "--folder-only", *sizing)
    folder = shutil.copytree(project.run / "ecp5", tmp_path / "plain")  # Verilator would expand its $HOME
    capture = tmp_path / "short.npy"  # the simulated board sleeps if a batch keeps the line silent for long
    np.save(capture, np.load(project.capture)[:12])

    with tables_of(folder) as tables, powered(build_board(folder), tables) as cable:
        status = printed("board", project.run, "--port", cable.port)
        zones = printed("predict", project.run, capture, "--engine=board", "--port", cable.port)
    assert "PASS" in status and project.report()["compile"]["digest"] in status
    assert len(zones.splitlines()) == 13 and zones == printed("predict", project.run, capture)
    assert "Cannot open" in refused(fpnet("board", project.run, "--port", project.root / "ttyUSB0"))


def test_finn_gets_a_graph_and_a_folding_for_each_network(project):
    table = succeeded(fpnet("finn", project.run, "--deadline=16us"))
    for network in ("encoder", "decoder", "head"):
        assert network in table
        assert {"model.onnx", "folding.json", "estimates.json"} <= {
            path.name for path in (project.run / "finn" / network).iterdir()
        }
