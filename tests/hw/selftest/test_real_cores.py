"""The self-test around compiled cores of each kind of ports."""

import subprocess

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.hw.selftest import link, protocol
from fpnet.hw.selftest.host import open_board
from tests.hw import tiny
from tests.hw.build.support import verilate, write_folder
from tests.hw.build.tiny import tiny_design
from tests.hw.selftest.support import build_board, powered, sources, tables_of, with_fast_uart


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(link, "GRACE_SECONDS", 60)


def written(folder, spec, **options):
    design, golden = tiny_design(folder, spec, **options)
    return write_folder(with_fast_uart(design), folder / "build", golden), design, golden


def test_another_model_is_loaded_over_the_uart(tmp_path, monkeypatch):
    options = {"spec": tiny.spec(), "loadable": True, "prefix": "room"}
    first, own, _ = written(tmp_path / "first", **options)
    second, other, golden = written(tmp_path / "second", change=tiny.shuffled, **options)
    tiny.lint(sources(first)[1:-1], "room_selftest")
    monkeypatch.setattr(protocol, "buffer_bytes", lambda model: 64)  # so that a file goes in several parts

    with tables_of(first) as tables, powered(build_board(first), tables) as cable:
        with open_board(second, cable.port) as board:
            before = board.status()
            with pytest.raises(FpnetError, match="holds another model"):
                board.run_frames(golden["bfm_in"])
            board.load_weights()
            after, found = board.status(), board.run_frames(golden["bfm_in"])
        assert (before.digest, before.frames, after.digest, after.frames) == (own.digest, 0, other.digest, 8)
        assert after.cycles == {name: core.cycles for name, core in other.cores.items()}
        assert all(np.array_equal(found[name], golden[name]) for name in ("code", "bfm_out", "result"))


@pytest.mark.regress
@pytest.mark.parametrize(
    ("spec", "loadable"), [(tiny.spec(zones=0), False), (tiny.spec(receivers=2), True)], ids=["codec", "csi"]
)
def test_other_ports_pass_the_self_test_and_the_golden_bench(tmp_path, spec, loadable):
    folder, design, golden = written(tmp_path, spec, loadable=loadable)
    with (
        tables_of(folder) as tables,
        powered(build_board(folder), tables) as cable,
        open_board(folder, cable.port) as board,
    ):
        assert board.status().frames == 8
        assert {design.source.payload, *board.run_frames(golden[design.source.payload])} == set(golden)

    bench = verilate(folder / "rtl", "--binary", "-Wall", "--top-module", "fpnet_golden_tb", "-f", "bench.f")
    assert subprocess.check_output(bench, cwd=folder / "rtl", text=True).startswith("PASS\n")
