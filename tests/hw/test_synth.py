"""Lint and Yosys on generated RTL."""

import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.hls_export.ops.node import RTL
from fpnet.hw import tools
from fpnet.hw.design import CORES
from fpnet.hw.shell import shell_sources, shell_top
from fpnet.hw.sim import core_sim
from fpnet.hw.sim.compare import expected_frames, mismatches
from fpnet.hw.yosys import netlist, synth
from tests.hls_export import networks

DEEP = """
module deep (input wire clk, input wire [{bits}-1:0] a, b, output logic [{bits}-1:0] y);
  logic [{bits}-1:0] p, q;
  always_ff @(posedge clk) {{p, q, y}} <= {{a, b, {bits}'({expression})}};
endmodule
"""


@pytest.fixture(scope="module")
def designs(tmp_path_factory):
    """Between them, these use every operator."""
    made = []
    for seed in (2, 3):
        folder, spec = tmp_path_factory.mktemp("design"), networks.drawn_spec(seed)
        with networks.random_folding(seed):
            made.append(networks.compile_to_rtl(networks.export(spec, folder), folder))
    return made


def test_verilator_lints_every_module_clean(designs):
    linted = set()
    for design in designs:
        for core in CORES:
            sources = shell_sources(design, core)
            networks.lint(sources, shell_top(core))
            linted |= {source.name for source in sources}
    assert linted >= {path.name for path in RTL.glob("*.sv")}


def test_a_design_is_counted_and_judged(designs, tmp_path):
    resources = synth.synthesise(designs[0], tmp_path)
    sta, ap = resources["sta"], resources["ap"]
    assert synth.violations(resources, "zcu102") == []
    assert set(ap["networks"]) == {"decoder", "head", "shell", "streams"}
    assert min(sta["networks"]["encoder"][kind] for kind in ("lut", "ff", "dsp")) > 0
    assert sta["networks"]["shell"]["dsp"] == 0
    assert 2 <= ap["logic_levels"] <= 6

    too_deep = ap | {"dsp": 1556, "deepest_path": {"levels": 7, "start": "here", "end": "there"}}
    assert synth.violations(resources | {"ap": too_deep}, "zcu104") == [
        "The AP needs 1,556 DSP, but a design may use 1,555 on the zcu104.",
        "The AP has 7 logic levels from here to there.",
    ]


@pytest.mark.parametrize(
    ("bits", "expression", "levels", "multiply_is_legal"),
    [
        (16, "p + q", 2, True),
        (112, "p + q", 8, True),
        (12, "p * q + p", 2, True),
        (12, "(p ^ q) * q", 1, False),
    ],
)
def test_depth_follows_the_rule(tmp_path, bits, expression, levels, multiply_is_legal):
    (source := tmp_path / "deep.sv").write_text(DEEP.format(bits=bits, expression=expression))
    cells = synth.map_to_cells([source], "deep", [], tmp_path / "log")
    assert netlist.deepest_path(cells, netlist.lut_levels).levels == levels
    assert (netlist.deepest_path(cells, netlist.multiply_levels).levels <= 6) == multiply_is_legal


@pytest.mark.regress
def test_the_netlist_simulates_to_the_same_bits(designs, tmp_path, simulators):
    design = designs[0]
    data = subprocess.check_output([tools.find("yosys").with_name("yosys-config"), "--datdir"], text=True)
    (tmp_path / "cells.v").write_bytes(Path(data.strip(), "xilinx/cells_sim.v").read_bytes())
    for core in CORES:
        cells = synth.simulation_netlist(design.source_paths(core), f"fpnet_{core}", tmp_path / "log")
        assert "LUT6" in cells
        (tmp_path / f"{core}.v").write_text(cells)
    sources = {core: ["cells.v", f"{core}.v"] for core in CORES}
    mapped = replace(design, folder=tmp_path, sources=sources, operators={})

    bfm = networks.random_bfms(networks.drawn_spec(2), 50)
    expected = expected_frames(design, bfm, run_reference(design.folder.parent, bfm))
    assert list(mismatches(design, expected, core_sim.simulate(mapped, bfm, simulators).frames)) == []
