"""The files that take the cores into a user's own design."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.hw import driver, ship, tools
from fpnet.hw.design import CORES
from fpnet.hw.shell import shell_sources, shell_top
from fpnet.hw.sim.compare import expected_frames
from tests.hw import tiny

ROOT = Path(__file__).parents[2]
SPEC = tiny.spec(turned=1)

# A user's core: both models' stations side by side, fed one frame.
TOP = """module top;
  logic clk = 0, rst = 1;
  logic [31:0] tones[4] = '{%s};
  int cycle = 0;
  always #1 clk = !clk;
  always @(posedge clk) {rst, cycle} <= {1'b0, cycle + 32'd1};
  always @(posedge clk) if (cycle == 500) $finish;
%s
endmodule
"""
STATION = """  int {0}_sent = 0;
  wire [23:0] {0}_code;
  wire {0}_ready, {0}_valid;
  {0}_sta {0} (.clk, .rst, .s_bfm_tdata(tones[{0}_sent % 4]), .s_bfm_tvalid(!rst && {0}_sent < 4),
      .s_bfm_tready({0}_ready), .m_code_tdata({0}_code), .m_code_tvalid({0}_valid), .m_code_tready(1'b1));
  always @(posedge clk) if (!rst && {0}_ready && {0}_sent < 4) {0}_sent <= {0}_sent + 1;
  always @(posedge clk) if (!rst && {0}_valid) $display("{0} %h", {0}_code);
"""
CORE = """CAPI=2:
name: ::top:0
filesets:
  rtl:
    files: [top.sv]
    file_type: systemVerilogSource
    depend: ["fpnet:cores:kitchen", "fpnet:cores:fpnet_hall"]
targets:
  sim:
    filesets: [rtl]
    toplevel: top
    default_tool: verilator
    tools:
      verilator: {mode: binary, verilator_options: [-Wno-fatal], make_options: [CXX=c++, LINK=c++, AR=ar]}
"""


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    """Two models, each under its own prefix, in folders of those names."""
    root, made = tmp_path_factory.mktemp("shipped"), {}
    for prefix, change in (("kitchen", tiny.shuffled), ("fpnet_hall", tiny.extreme)):
        model = tiny.compiled(tmp_path_factory.mktemp(prefix), SPEC, change, prefix)
        tones = tiny.inputs(SPEC, 2)
        golden = expected_frames(model.design, tones, run_reference(model.exported, tones))
        ship.write_shipped(model.design, golden, {}, root / prefix)
        made[prefix] = model.design, golden
    return root, made


def fusesoc(root, *arguments):
    command = [sys.executable, "-m", "fusesoc.main", "--cores-root", ".", "run", *arguments]
    path = {"PATH": f"{tools.find('verilator').parent}:{os.environ['PATH']}", "MAKEFLAGS": ""}
    done = subprocess.run(command, cwd=root, env=os.environ | path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_two_models_live_in_one_design_and_stop_without_their_tables(shipped):
    root, made = shipped
    tones = ", ".join(f"32'h{tone[::-1].tobytes().hex()}" for tone in made["kitchen"][1]["bfm_in"][0])
    (root / "top.sv").write_text(TOP % (tones, "".join(map(STATION.format, made))))
    (root / "top.core").write_text(CORE)
    printed = fusesoc(root, "--target", "sim", "top")
    codes = {prefix: golden["code"][0][::-1].tobytes().hex() for prefix, (_, golden) in made.items()}
    assert len(set(codes.values())) == 2
    assert dict(re.findall(r"^(kitchen|fpnet_hall) (\w+)$", printed, re.MULTILINE)) == codes

    (program,) = root.glob("build/top_0/**/Vtop")
    elsewhere = subprocess.run([program], cwd=root, capture_output=True, text=True)
    assert elsewhere.returncode != 0
    assert re.search(r"Fatal.*\.mem", elsewhere.stdout + elsewhere.stderr)


def test_the_core_file_lints_a_shell(shipped):
    fusesoc(shipped[0], "--target", "lint_ap", "fpnet:cores:kitchen")


def test_every_file_has_the_prefix_and_the_licence(shipped):
    folder = shipped[0] / "kitchen"
    for path in folder.glob("rtl/*.*v"):
        assert "fpnet_" not in path.read_text()
    assert {path.name for path in folder.glob("rtl/*") if not path.name.startswith("kitchen_")} == {
        "sta.f",
        "ap.f",
    }
    for path in (
        *folder.glob("rtl/*.*v"),
        folder / "kitchen.h",
        folder / "kitchen.core",
        folder / "driver.py",
    ):
        assert "SPDX-License-Identifier: MIT" in path.read_text()[:60], path
    assert (folder / "LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()


@pytest.mark.parametrize("core", CORES)
def test_lint_is_clean_with_no_waiver(shipped, core):
    design, _ = shipped[1]["kitchen"]
    tiny.lint(design.paths(design.cores[core].sources), design.cores[core].module)
    tiny.lint(shell_sources(design, core), shell_top(design, core))


def test_both_headers_compile_together_and_agree_with_the_driver(shipped):
    root, made = shipped
    wanted = {f"REG_{register.name}": register.value for register in driver.Register}
    wanted |= {"CONTROL_LOAD": 2, "AP_RECORD_BYTES": 40, "THRESHOLD": made["kitchen"][0].threshold}
    lines = [f'#include "{prefix}/{prefix}.h"' for prefix in made]
    lines += [f'_Static_assert(KITCHEN_{name} == {value}, "{name}");' for name, value in wanted.items()]
    command = ["cc", "-std=c11", "-Wall", "-Werror", "-fsyntax-only", "-I", root, "-x", "c", "-"]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)


def test_the_manual_lists_the_registers_and_flags_as_they_are_described():
    page = (ROOT / "docs/shell.md").read_text()
    rows = [f"| `0x{each.value:02X}` | `{each.name}` | {each.meaning} |" for each in driver.Register]
    for flags in (driver.Control, driver.Status, driver.Record):
        rows += [f"| {flags.__name__.upper()} | {f.value} | `{f.name}` | {f.meaning} |" for f in flags]
    assert [line for line in page.splitlines() if re.match(r"\| (`0x|[A-Z]+ \| \d \| `)", line)] == rows


def test_the_script_suits_python_3_10_and_defines_each_name_once():
    body = ast.parse(ship.driver_script(), feature_version=(3, 10)).body
    names = [node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    assigned = [target for node in body if isinstance(node, ast.Assign) for target in node.targets]
    names += [name.id for target in assigned for name in ast.walk(target) if isinstance(name, ast.Name)]
    assert len(names) == len(set(names))
    assert set(driver.__all__) <= set(names)
