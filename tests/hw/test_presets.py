"""Both presets, untrained, through the compiler."""

import numpy as np

from fpnet.hls_export.frontend.qonnx_export import run_brevitas
from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.hls_export.request import Sizing
from fpnet.hw.design import CORES
from fpnet.hw.shell import shell_sources, shell_top
from fpnet.hw.sim import core_sim
from fpnet.hw.sim.compare import expected_frames, mismatches
from fpnet.model.spec import Spec
from tests.hls_export import networks


def test_paper_is_bit_exact_through_all_four_networks(tmp_path, simulators):
    """A small budget keeps the simulator small."""
    spec = Spec("paper", 16, 2, 1, 3, 40)
    network = networks.export(spec, tmp_path)
    design = networks.compile_to_rtl(network, tmp_path, sizing=Sizing(220, budget="dsp=100"))
    bfm = networks.random_bfms(spec, 10)
    reference = run_reference(tmp_path, bfm)
    assert len(np.unique(reference.score)) > 5
    for name, values in vars(run_brevitas(network, bfm)).items():
        np.testing.assert_array_equal(values, getattr(reference, name), name)
    simulation = core_sim.simulate(design, bfm, simulators)
    assert list(mismatches(design, expected_frames(design, bfm, reference), simulation.frames)) == []
    assert core_sim.latency(design, simulation).report()["ap_cycles"] == design.cores["ap"].cycles
    assert len(design.cores["ap"].operators["block_merge"].inputs) == 6
    for core in CORES:
        networks.lint(shell_sources(design, core), shell_top(design, core))
