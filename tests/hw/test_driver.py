"""The driver's use of PYNQ and of the build folder. test_shell.py runs the rest of it against the RTL."""

import json
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest

from fpnet.hw import driver
from fpnet.hw.driver import Register, overlay, script
from tests.hw.shell_support import build_folder


@pytest.fixture
def built(tmp_path):
    folder, _, golden = build_folder(tmp_path)
    for name in ("sta.bit", "sta.hwh", "ap.bit", "ap.hwh"):
        (folder / name).write_text("test double")
    return SimpleNamespace(folder=folder, golden=golden)


@pytest.fixture
def pynq(monkeypatch):
    module = MagicMock()
    module.GPIO.return_value.read.return_value = 1
    monkeypatch.setitem(sys.modules, "pynq", module)
    monkeypatch.setattr(overlay.time, "sleep", lambda seconds: None)
    return module


@pytest.fixture
def accelerator(monkeypatch, built):
    """One that answers with the golden vectors."""

    def make(model, core, link):
        fake = MagicMock(model=model, core=core, loadable=False)
        fake.exchange.return_value = np.array([[0, driver.Record.TRUNCATED]])
        fake.run.return_value = {port.payload: built.golden[port.payload] for port in model.ports(core)[1:]}
        fake.latency.return_value = 44
        return fake

    monkeypatch.setattr(overlay, "Accelerator", make)


def test_golden_vectors_survive_the_folder(built):
    golden = driver.read_golden(built.folder)
    for name, wanted in built.golden.items():
        np.testing.assert_array_equal(golden[name], wanted, strict=True)


def test_the_clock_is_set_before_the_download_and_buffers_are_freed(built, pynq, accelerator):
    loaded, seen = pynq.Overlay.return_value, []
    loaded.download.side_effect = lambda: seen.append((pynq.Clocks.fclk0_mhz, loaded.clock_dict))
    frames = driver.run_frames(built.folder, built.golden["bfm_in"])
    assert frames["code"] is built.golden["code"]
    assert seen == [(100, {}), (100, {})]
    assert [call.args[0] for call in pynq.Overlay.call_args_list] == [
        str(built.folder / name) for name in ("sta.bit", "ap.bit")
    ]
    assert pynq.allocate.return_value.__exit__.call_count == 4


def test_a_reference_clock_that_misses_its_frequency_is_refused(built, pynq):
    type(pynq.Clocks).fclk0_mhz = property(lambda self: 96.97, lambda self, mhz: None)
    with pytest.raises(driver.DriverError, match=r"96\.97 MHz instead of 100"):
        driver.run_frames(built.folder, built.golden["bfm_in"])
    pynq.Overlay.return_value.download.assert_not_called()


def test_self_test_prints_latency_and_pass(built, pynq, accelerator, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["driver.py", str(built.folder)])
    script.main()
    assert capsys.readouterr().out.endswith("ap: 12 frames bit-exact; latency 44 cycles, 0.200 us\nPASS\n")


def test_the_fabric_is_not_touched_until_the_mmcm_has_locked(built, pynq, accelerator):
    lock, accesses = pynq.GPIO.return_value, []
    lock.read.side_effect = lambda: accesses.append(pynq.MMIO.call_count) or len(accesses) > 3
    with driver.load(built.folder, "sta"):
        assert accesses == [0] * 4
    pynq.MMIO.reset_mock()
    lock.read.side_effect = lambda: 0
    with pytest.raises(driver.DriverError, match="MMCM did not lock"):
        driver.run_frames(built.folder, built.golden["bfm_in"])
    pynq.MMIO.assert_not_called()


def test_files_go_in_and_out_and_none_is_overwritten(built, pynq, accelerator, monkeypatch, tmp_path):
    def run(source, target):
        files = ["--input", str(tmp_path / source), "--output", str(tmp_path / target)]
        monkeypatch.setattr(sys, "argv", ["driver.py", str(built.folder), *files])
        script.main()

    np.save(tmp_path / "in.npy", built.golden["bfm_in"])
    run("in.npy", "out.npz")
    with np.load(tmp_path / "out.npz") as found:
        assert list(found) == ["code", "bfm_out", "zone", "score", "anomalous"]
        np.testing.assert_array_equal(found["zone"], built.golden["result"]["zone"])
    with pytest.raises(SystemExit, match=r"in\.npy exists already"):
        run("in.npy", "in.npy")
    with pytest.raises(SystemExit, match=r"Cannot read .*out\.npz .* with 'bfm_in'"):
        run("out.npz", "again.npz")


def test_a_dead_dma_times_out(built):
    model = driver.read_model(built.folder)
    shell = MagicMock(read={Register.ID: driver.IDS["sta"]}.get)
    dma = MagicMock(read=lambda offset: 0xFFFF_FFFF)
    with pytest.raises(driver.DriverError, match=r"reset did not finish within 0\.01 s"):
        driver.Accelerator(model, "sta", driver.DmaLink(shell, dma, None, None, 220, grace=0.01))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("manifest.json", "{", "Cannot read .*manifest.json"),
        ("manifest.json", json.dumps({"format": 2}), "its format is 2"),
        ("golden/code.hex", "abcd", "Cannot read .*code.hex"),
        ("golden/result.hex", "0" * 16, "same number of frames"),
    ],
)
def test_a_damaged_folder_is_named(built, name, text, cause):
    (built.folder / name).write_text(text)
    with pytest.raises(driver.DriverError, match=cause):
        driver.read_golden(built.folder)


def test_an_unbuilt_folder_is_named(built):
    (built.folder / "sta.hwh").unlink()
    with pytest.raises(driver.DriverError, match=r"sta\.hwh is missing"):
        driver.run_frames(built.folder, built.golden["bfm_in"])


def test_an_xsa_beside_the_bitstream_is_named(built, pynq):
    (built.folder / "sta.xsa").write_text("test double")
    with pytest.raises(driver.DriverError, match=r"sta\.xsa lies beside it"):
        driver.run_frames(built.folder, built.golden["bfm_in"])
    pynq.Overlay.assert_not_called()


def test_any_error_from_pynq_is_a_driver_error(built, pynq):
    pynq.Overlay.side_effect = KeyError("s_axi")
    with pytest.raises(driver.DriverError, match=r"Cannot load .*sta\.bit: KeyError\('s_axi'\)"):
        driver.run_frames(built.folder, built.golden["bfm_in"])


def test_the_copy_runs_without_fpnet_and_says_that_it_needs_a_board(built):
    hide = "import runpy, sys; sys.modules.update(fpnet=None, pynq=None)"
    script = f"{hide}; runpy.run_path('driver.py', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", script], cwd=built.folder, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("FAIL: Cannot load")
    assert "needs a board with PYNQ" in done.stderr
