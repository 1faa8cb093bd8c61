"""The build folder's Tcl and its runner, against the double in double.tcl."""

import re
import shlex
import shutil
from dataclasses import replace

import pytest

from fpnet.base.errors import FpnetError
from fpnet.hw.boards import board
from fpnet.hw.build import products, run
from fpnet.hw.shell import shell_sources
from fpnet.hw.vivado.reports import read_timing, read_utilisation
from tests.hw.build.support import write_folder
from tests.hw.shell_support import stand_in
from tests.hw.vivado.support import calls, double, run_script

FIGURES = {
    "timing": {
        "clock_mhz": 219.978,
        "setup_slack_ns": 0.412,
        "hold_slack_ns": 0.011,
        "pulse_width_slack_ns": 0.772,
    },
    "utilisation": {"lut": 27408, "ff": 10963, "dsp": 252, "bram36": 4.5},
}


@pytest.fixture
def folder(tmp_path):
    """Moved after it was written, with its source gone, to a path that Tcl or a shell would mangle."""
    design = stand_in(tmp_path / "rtl")
    written = write_folder(design, tmp_path / "build")
    shutil.rmtree(design.folder)
    return written.rename(tmp_path / "my run $HOME [exit] {;")


def test_build_gives_every_design_and_its_figures(folder, capsys):
    built = run.build(folder, shlex.join(double()))
    assert built.report() == {"vivado": {"selftest": FIGURES, "sta": FIGURES, "ap": FIGURES}}
    assert {path.name for path in folder.glob("ap.*")} == {"ap.bit", "ap.hwh"}  # PYNQ trips on an ap.xsa
    assert {path.name for path in folder.glob("xsa/*")} == {"sta.xsa", "ap.xsa"}
    shown = capsys.readouterr().err
    assert re.search(r"(?s)selftest: simulation.*sta: synthesis.*synth_design.*ap: implementation", shown)
    assert "set_property CONFIG.ASSOCIATED_BUSIF" not in calls(folder)
    for text in (
        "zcu102:part0:3.4",
        "c_sg_length_width 26",
        "OUT_FREQ 220",
        "-offset 0xA0010000",
        "POST_ROUTE_PHYS_OPT_DESIGN.IS_ENABLED true",
    ):
        assert text in calls(folder)


def test_vivado_gets_the_simulated_files_for_the_target(tmp_path):
    design = replace(stand_in(tmp_path / "rtl", lanes=128), board=board("zcu104"))
    folder = write_folder(design, tmp_path / "build")
    assert run_script(folder, "build.tcl", "ap").returncode == 0
    added = re.findall(r"add_files -norecurse (.*)", calls(folder))
    wanted = [*shell_sources(design, "ap"), design.folder / "fpnet_masks.mem"]
    assert [(folder / name).read_bytes() for name in added] == [path.read_bytes() for path in wanted]
    for text in ("-part xczu7ev-ffvc1156-2-e", "zcu104:part0:1.1", "tdata_width 1024", "burst_size 32"):
        assert text in calls(folder)
    assert not (folder / "sta.bit").exists()


def test_a_board_file_from_the_vivado_store_is_found(folder):
    run.build(folder, shlex.join(double("store")))
    assert "set_property board_part xilinx.com:zcu102:part0:3.4" in calls(folder)


def test_a_dropped_clock_association_is_restored(folder):
    run.build(folder, shlex.join(double("busif")))
    assert "set_property CONFIG.ASSOCIATED_BUSIF s_axi:s_axis:m_axis shell/aclk" in calls(folder)


def test_build_says_where_the_model_came_from(folder):
    shown = run_script(folder, "build.tcl").stdout
    assert 'preset: "compact"' in shown
    assert "$HOME [exit] {" in shown


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("max", "selftest: setup slack is -0.125 ns, from core/sum_reg[3]/C to core/code_reg[7]/D"),
        ("max", "would pass with CLOCK=214"),
        ("table", "did not read the table rtl/fpnet_masks.mem"),
        ("dsp", "synthesis made 1 DSPs, but the compiler planned 0"),
        ("netlist", "the synthesised netlist does not pass"),
        ("min", "selftest: hold slack is -0.125 ns"),
        ("pulse", "timing constraints are not met"),
        ("untimed", "no path has a setup constraint"),
        ("no_clock", "12 pins are not timed: see no_clock"),
        ("unconstrained_internal_endpoints", "12 pins are not timed: see unconstrained"),
        ("clock", "no clock runs at 220 MHz"),
        ("cdc", "unsafe clock crossing: CDC-1 Critical 1-bit unknown CDC circuitry 0 None x_reg[0]/C"),
        ("drc", "DRC error LUTLP-1#1"),
        ("synth_1", "A valid license was not found"),
        ("impl_1", "work/selftest/1/selftest.runs/impl_1/runme.log"),
        ("part", "no part xczu9eg-ffvb1156-2-e"),
        ("old", "2022.2 or later, not 2021.2"),
    ],
)
def test_a_fault_is_named_and_leaves_no_bitstream(folder, fault, cause):
    with pytest.raises(FpnetError, match=re.escape(cause)):
        run.build(folder, shlex.join(double(fault)))
    assert not list(folder.glob("*.bit"))


def test_the_self_test_needs_no_board_file_and_is_not_built_twice(folder):
    with pytest.raises(FpnetError, match=r"no board file xilinx\.com:zcu102:part0"):
        run.build(folder, shlex.join(double("board")))
    assert list(products.read(folder).designs) == ["selftest"]
    assert run.build(folder, shlex.join(double())).complete
    assert "selftest" not in calls(folder)


@pytest.mark.parametrize(("fault", "waiver"), [("dsp", "any_dsp_count"), ("netlist", "no_simulation")])
def test_a_check_can_be_waived_by_name(folder, fault, waiver):
    assert run_script(folder, "build.tcl", "selftest", waiver, fault=fault).returncode == 0


def test_more_than_a_hundred_tables_are_all_seen_to_be_read(tmp_path):
    design = stand_in(tmp_path / "rtl")
    for name in (names := [f"fpnet_{number}.mem" for number in range(120)]):
        (design.folder / name).write_text("0\n1\n")
    design = replace(design, cores=design.cores | {"sta": replace(design.cores["sta"], memories=names)})
    assert run_script(write_folder(design, tmp_path / "build"), "build.tcl", "sta").returncode == 0


def test_the_self_test_is_programmed_into_the_right_device_alone(folder):
    with pytest.raises(FpnetError, match=r"no selftest\.bit to program: not built"):
        run.program(folder, shlex.join(double()))
    assert "no selftest.bit from build.tcl" in run_script(folder, "program.tcl").stderr
    run_script(folder, "build.tcl", "selftest")
    for fault, cause in (
        ("cable", "Found 0 JTAG cables"),
        ("device", "has xczu7_0, arm_dap_1, and not one xczu9"),
    ):
        with pytest.raises(FpnetError, match=cause):
            run.program(folder, shlex.join(double(fault)))
    run.program(folder, shlex.join(double()))
    assert "PROGRAM.FILE selftest.bit xczu9_0\nprogram_hw_devices xczu9_0" in calls(folder)


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("dma/axi_resetn", "dma/aresetn", "no pin dma/aresetn"),
        ("s2mm_aclk shell/aclk", "s2mm_aclk", "unconnected: shell/aclk"),
        (" ps/emio_gpio_i", "", "unconnected: ps/emio_gpio_i"),
        ("c_addr_width", "c_address_width", "no parameter c_address_width"),
    ],
)
def test_the_double_notices_a_wrong_script(folder, right, wrong, complaint):
    script = folder / "block_design.tcl"
    script.write_text(script.read_text().replace(right, wrong))
    with pytest.raises(FpnetError, match=complaint):
        run.build(folder, shlex.join(double()))


def test_cores_synthesise_alone_at_the_design_clock(folder):
    assert run_script(folder, "synth_core.tcl").returncode == 0
    assert {path.name for path in folder.glob("*.dcp")} == {"fpnet_sta.dcp", "fpnet_ap.dcp"}
    assert "fpnet_shell" not in calls(folder)
    assert "set_property top fpnet_ap" in calls(folder)
    assert "-period 4.545 " in (folder / "core.xdc").read_text()
    assert "Unknown argument 'both'" in run_script(folder, "synth_core.tcl", "both").stderr


def test_without_vivado_it_says_what_to_run_where(folder, monkeypatch):
    monkeypatch.setenv("PATH", str(folder))
    with pytest.raises(
        FpnetError, match=re.escape(str(folder)) + "(?s:.*)vivado -mode batch -source build.tcl"
    ):
        run.build(folder, None)


def test_a_launcher_that_hides_a_failure_is_caught(folder, monkeypatch):
    launcher = folder.parent / "my launcher"
    launcher.write_text('#!/bin/sh\necho "queue $1 is full"\n')
    launcher.chmod(0o755)
    monkeypatch.chdir(folder.parent)
    with pytest.raises(FpnetError, match=r"(?s)no selftest\.bit.*queue \$HOME; is full"):
        run.build(folder, "'./my launcher' $HOME;")


def test_an_unbalanced_command_is_refused(folder):
    with pytest.raises(FpnetError, match="No closing quotation"):
        run.build(folder, "srun 'vivado")


@pytest.mark.parametrize("read", [lambda path: read_timing(path, 220), read_utilisation])
@pytest.mark.parametrize("name", ["absent.rpt", "origin.txt"])
def test_an_unreadable_report_is_named(folder, read, name):
    with pytest.raises(FpnetError, match=name):
        read(folder / name)
