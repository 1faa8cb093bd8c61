"""The build folder's Tcl and its runner, against the double in vivado_double.tcl."""

import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from fpnet.base.errors import FpnetError
from fpnet.hw import tools
from fpnet.hw.design import CLOCK_MHZ
from fpnet.hw.shell import shell_sources
from fpnet.hw.vivado import folder as vivado_folder
from fpnet.hw.vivado import runner as vivado
from fpnet.hw.vivado.reports import read_timing, read_utilisation
from tests.hw.shell_support import ORIGIN, build_folder, random_frames, stand_in

HERE = Path(__file__).parent
FIGURES = {
    "timing": {
        "clock_mhz": 219.978,
        "setup_slack_ns": 0.412,
        "hold_slack_ns": 0.011,
        "pulse_width_slack_ns": 0.772,
    },
    "utilisation": {"lut": 27408, "ff": 10963, "dsp": 252, "bram36": 4.5},
}


def double(fault="none"):
    tclsh = shutil.which("tclsh", path=tools.find("yosys").parent) or "tclsh"
    return [tclsh, str(HERE / "vivado_double.tcl"), fault]


def run_script(folder, script, *arguments):
    command = [*double(), "-mode", "batch", "-source", script, "-tclargs", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")


def calls(folder):
    return (folder / "calls.log").read_text()


@pytest.fixture
def folder(tmp_path):
    """Moved after it was written, with its source gone, to a path that Tcl or a shell would mangle."""
    written, design, _ = build_folder(tmp_path)
    shutil.rmtree(design.folder)
    return written.rename(tmp_path / "my run $HOME [exit] {;")


def test_build_gives_both_designs_and_their_figures(folder, capsys):
    assert vivado.build(folder, shlex.join(double())) == {"sta": FIGURES, "ap": FIGURES}
    assert {path.name for path in folder.glob("ap.*")} == {"ap.bit", "ap.hwh"}  # PYNQ trips on an ap.xsa
    assert {path.name for path in folder.glob("xsa/*")} == {"sta.xsa", "ap.xsa"}
    shown = capsys.readouterr().err
    assert re.search(r'(?s)sta: synthesis.*synth_design.*ap: implementation.*preset: "compact"', shown)
    assert "set_property CONFIG.ASSOCIATED_BUSIF" not in calls(folder)
    for text in ("zcu102:part0:3.4", "c_sg_length_width 26", "OUT_FREQ 220", "-offset 0xA0010000"):
        assert text in calls(folder)


def test_vivado_gets_the_simulated_files_for_the_target(tmp_path):
    design = replace(stand_in(tmp_path / "rtl", lanes=128), target="zcu104")
    folder = tmp_path / "build"
    vivado_folder.write_project(design, random_frames(design, 1), ORIGIN, folder)
    assert run_script(folder, "build.tcl", "ap").returncode == 0
    added = re.findall(r"add_files -norecurse (.*)", calls(folder))
    wanted = [*shell_sources(design, "ap"), design.folder / "fpnet_masks.mem"]
    assert [(folder / name).read_bytes() for name in added] == [path.read_bytes() for path in wanted]
    for text in ("-part xczu7ev-ffvc1156-2-e", "zcu104:part0:1.1", "tdata_width 1024", "burst_size 32"):
        assert text in calls(folder)
    assert not (folder / "sta.bit").exists()


def test_a_board_file_from_the_vivado_store_is_found(folder):
    vivado.build(folder, shlex.join(double("store")))
    assert "set_property board_part xilinx.com:zcu102:part0:3.4" in calls(folder)


def test_a_dropped_clock_association_is_restored(folder):
    vivado.build(folder, shlex.join(double("busif")))
    assert "set_property CONFIG.ASSOCIATED_BUSIF s_axi:s_axis:m_axis shell/aclk" in calls(folder)


def test_build_says_where_the_model_came_from(folder):
    shown = run_script(folder, "build.tcl").stdout
    assert 'preset: "compact"' in shown
    assert "$HOME [exit] {" in shown


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("max", "sta: setup slack is -0.125 ns, from core/sum_reg[3]/C to core/code_reg[7]/D"),
        ("min", "sta: hold slack is -0.125 ns"),
        ("pulse", "timing constraints are not met"),
        ("untimed", "no path has a setup constraint"),
        ("no_clock", "12 pins are not timed: see no_clock"),
        ("unconstrained_internal_endpoints", "12 pins are not timed: see unconstrained"),
        ("clock", "no clock runs at 220 MHz"),
        ("cdc", "unsafe clock crossing: CDC-1 Critical 1-bit unknown CDC circuitry 0 None x_reg[0]/C"),
        ("drc", "DRC error LUTLP-1#1"),
        ("synth_1", "A valid license was not found"),
        ("impl_1", "work/sta/sta.runs/impl_1/runme.log"),
        ("board", "no board file xilinx.com:zcu102:part0"),
        ("part", "no part xczu9eg-ffvb1156-2-e"),
        ("old", "2022.2 or later, not 2021.2"),
    ],
)
def test_a_fault_is_named_and_leaves_no_bitstream(folder, fault, cause):
    (folder / "ap.bit").write_text("from an earlier build")
    with pytest.raises(FpnetError, match=re.escape(cause)):
        vivado.build(folder, shlex.join(double(fault)))
    assert not list(folder.glob("*.bit"))


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("dma/axi_resetn", "dma/aresetn", "no pin dma/aresetn"),
        ("s2mm_aclk shell/aclk", "s2mm_aclk", "unconnected: shell/aclk"),
        ("c_addr_width", "c_address_width", "no parameter c_address_width"),
    ],
)
def test_the_double_notices_a_wrong_script(folder, right, wrong, complaint):
    script = folder / "block_design.tcl"
    script.write_text(script.read_text().replace(right, wrong))
    with pytest.raises(FpnetError, match=complaint):
        vivado.build(folder, shlex.join(double()))


def test_cores_synthesise_alone_at_the_design_clock(folder):
    assert run_script(folder, "synth_core.tcl").returncode == 0
    assert {path.name for path in folder.glob("*.dcp")} == {"fpnet_sta.dcp", "fpnet_ap.dcp"}
    assert "fpnet_shell" not in calls(folder)
    assert "set_property top fpnet_ap" in calls(folder)
    assert f"-period {1000 / CLOCK_MHZ:.3f} " in (folder / "core.xdc").read_text()
    assert "Unknown core 'both'" in run_script(folder, "synth_core.tcl", "both").stderr


def test_without_vivado_it_says_what_to_run_where(folder, monkeypatch):
    monkeypatch.setenv("PATH", str(folder))
    with pytest.raises(
        FpnetError, match=re.escape(str(folder)) + "(?s:.*)vivado -mode batch -source build.tcl"
    ):
        vivado.build(folder, None)


def test_a_launcher_that_hides_a_failure_is_caught(folder, monkeypatch):
    launcher = folder.parent / "my launcher"
    launcher.write_text('#!/bin/sh\necho "queue $1 is full"\n')
    launcher.chmod(0o755)
    monkeypatch.chdir(folder.parent)
    with pytest.raises(FpnetError, match=r"(?s)no sta\.bit.*queue \$HOME; is full"):
        vivado.build(folder, "'./my launcher' $HOME;")


def test_an_unbalanced_command_is_refused(folder):
    with pytest.raises(FpnetError, match="No closing quotation"):
        vivado.build(folder, "srun 'vivado")


@pytest.mark.parametrize("read", [read_timing, read_utilisation])
@pytest.mark.parametrize("name", ["absent.rpt", "origin.txt"])
def test_an_unreadable_report_is_named(folder, read, name):
    with pytest.raises(FpnetError, match=name):
        read(folder / name)


def test_a_missing_source_is_named(tmp_path):
    design = stand_in(tmp_path / "rtl")
    (design.folder / "fpnet_masks.mem").unlink()
    with pytest.raises(FpnetError, match=r"fpnet_masks\.mem is missing"):
        vivado_folder.write_project(design, random_frames(design, 1), ORIGIN, tmp_path / "build")


def test_folder_carries_finns_notice_and_no_path(tmp_path):
    folder, _, _ = build_folder(tmp_path)
    assert "Redistribution and use in source and binary forms" in (folder / "LICENSE-FINN.txt").read_text()
    assert not [path for path in folder.rglob("*.*") if str(tmp_path) in path.read_text()]


def test_plain_bench_passes_the_golden_vectors_and_fails_a_wrong_bit(tmp_path):
    folder, _, _ = build_folder(tmp_path)
    options = ["--binary", "-Wno-fatal", "--top-module", "fpnet_golden_tb", "-f", "bench.f"]
    quick = ["-MAKEFLAGS", "CXX=c++ LINK=c++ AR=ar OPT_FAST=-O0 OPT_GLOBAL=-O0"]
    subprocess.run([tools.find("verilator"), *options, *quick], cwd=folder / "rtl", check=True)

    def simulate():
        return subprocess.run("obj_dir/Vfpnet_golden_tb", cwd=folder / "rtl", capture_output=True, text=True)

    assert simulate().stdout.startswith("PASS\n")
    path = folder / "golden/result.hex"
    *others, last = path.read_text().split()
    path.write_text("\n".join([*others, f"{int(last, 16) ^ 1:016x}\n"]))
    failed = simulate()
    assert failed.returncode != 0
    assert "FAIL: line 12 of ../golden/result.hex" in failed.stdout
