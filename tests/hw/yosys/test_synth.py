"""Yosys on generated RTL."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.hw import tools
from fpnet.hw.sim import core_sim
from fpnet.hw.sim.compare import expected_frames, mismatches
from fpnet.hw.yosys import mapping, synth
from fpnet.hw.yosys.cells import RESOURCES
from fpnet.hw.yosys.mapping import Rtl
from fpnet.hw.yosys.timing import LogicPath
from fpnet.model.spec import Part
from tests.hw import tiny

SPEC = tiny.spec(turned=1, head=Part((5,), 6, 4))  # Yosys leaves a product of 8 bits to LUTs


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny.compiled(tmp_path_factory.mktemp("model"), SPEC, prefix="room")


@pytest.fixture(scope="module")
def results(model, tmp_path_factory):
    return synth.synthesise(model.design, tmp_path_factory.mktemp("logs"))


def test_a_design_is_counted_by_role_and_keeps_the_rules(model, results):
    assert synth.violations(results, model.design) == []
    for name, core in model.design.cores.items():
        assert set(results[name].networks) == {"shell", *(each.role for each in core.operators.values())}
        assert sum(size.lut for size in results[name].networks.values()) == results[name].lut
        assert results[name].dsp == core.estimate["dsp"]


def test_the_self_test_holds_both_cores_and_its_buffers(results):
    parts = results["selftest"].networks
    for core in ("sta", "ap"):
        assert vars(parts[core]) == {kind: getattr(results[core], kind) for kind in RESOURCES}
    assert parts["selftest"].bram36 >= 8
    assert results["selftest"].logic_levels >= max(results[core].logic_levels for core in ("sta", "ap"))


def test_a_broken_rule_is_named(model, results):
    too_deep = replace(results["ap"], dsp=2269, deepest_path=LogicPath(7, "here", "there", "7 x LUT6"))
    assert synth.violations({"ap": too_deep}, model.design) == [
        "The AP needs 2,269 DSP, but a design may use 2,268 on the zcu102.",
        "The AP has 7 logic levels from here to there: 7 x LUT6.",
    ]


@pytest.mark.regress
def test_the_netlist_simulates_to_the_same_bits(model, tmp_path, simulators):
    design, cores = model.design, {}
    data = subprocess.check_output([tools.find("yosys").with_name("yosys-config"), "--datdir"], text=True)
    shutil.copyfile(Path(data.strip(), "xilinx/cells_sim.v"), tmp_path / "cells.v")
    for name, core in design.cores.items():
        # Yosys has no model of DSP48E2 or block RAM.
        rtl = Rtl(design.paths(core.sources), core.module, map_options="-nodsp -nobram")
        with mapping.mapped(rtl, "splitnets; opt_clean -purge; write_verilog -noattr") as verilog:
            assert "LUT6" in verilog.read_text()
            shutil.copyfile(verilog, tmp_path / f"{name}.v")
        cores[name] = replace(core, sources=["cells.v", f"{name}.v"], memories=[], operators={}, taps=[])

    tones = tiny.inputs(SPEC, 50)
    expected = expected_frames(design, tones, run_reference(model.exported, tones))
    simulation = core_sim.simulate(replace(design, folder=tmp_path, cores=cores), tones, simulators)
    assert list(mismatches(design, expected, simulation.frames)) == []
