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
from fpnet.hw.yosys import mapping, synth
from fpnet.hw.yosys.mapping import Rtl
from fpnet.hw.yosys.timing import LogicPath
from tests.hls_export import networks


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
    results = synth.synthesise(designs[0], tmp_path)
    sta, ap = results["sta"], results["ap"]
    assert synth.violations(results, designs[0]) == []
    assert set(ap.networks) == {"decoder", "head", "shell", "streams"}
    assert sum(size.lut for size in ap.networks.values()) == ap.lut
    assert sta.networks["encoder"].dsp == sta.dsp > 0

    too_deep = replace(ap, dsp=2269, deepest_path=LogicPath(7, "here", "there", "7 x LUT6"))
    assert synth.violations({"ap": too_deep}, designs[0]) == [
        "The AP needs 2,269 DSP, but a design may use 2,268 on the zcu102.",
        "The AP has 7 logic levels from here to there: 7 x LUT6.",
    ]


@pytest.mark.regress
def test_the_netlist_simulates_to_the_same_bits(designs, tmp_path, simulators):
    design = designs[0]
    data = subprocess.check_output([tools.find("yosys").with_name("yosys-config"), "--datdir"], text=True)
    (tmp_path / "cells.v").write_bytes(Path(data.strip(), "xilinx/cells_sim.v").read_bytes())
    for core in CORES:
        # Yosys has no model of DSP48E2 or block RAM.
        rtl = Rtl(design.source_paths(core), f"fpnet_{core}", map_options="-nodsp -nobram")
        with mapping.mapped(rtl, "splitnets; opt_clean -purge; write_verilog -noattr") as verilog:
            cells = verilog.read_text()
        assert "LUT6" in cells
        (tmp_path / f"{core}.v").write_text(cells)
    sources = {core: ["cells.v", f"{core}.v"] for core in CORES}
    mapped = replace(design, folder=tmp_path, sources=sources, operators={})

    bfm = networks.random_bfms(networks.drawn_spec(2), 50)
    expected = expected_frames(design, bfm, run_reference(design.folder.parent, bfm))
    assert list(mismatches(design, expected, core_sim.simulate(mapped, bfm, simulators).frames)) == []
