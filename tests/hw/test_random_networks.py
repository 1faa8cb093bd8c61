"""Seeded random networks, at random folds, come out bit-exact and as fast as the cost model says."""

import numpy as np
import pytest

from fpnet.hls_export.frontend.qonnx_export import run_brevitas
from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.hw.sim import core_sim
from fpnet.hw.sim.compare import expected_frames, mismatches
from tests.hls_export import networks
from tests.hw.long import quick_first


@pytest.mark.parametrize("seed", quick_first(range(50), 3))
def test_brevitas_onnx_and_rtl_agree(seed, tmp_path, simulators):
    spec = networks.drawn_spec(seed)
    network = networks.export(spec, tmp_path)
    with networks.random_folding(seed):
        design = networks.compile_to_rtl(network, tmp_path)
    bfm = networks.random_bfms(spec, 60, seed)
    bfm[1], bfm[2], bfm[3] = 0, -128, 127
    reference = run_reference(tmp_path, bfm)
    assert len(np.unique(reference.code, axis=0)) > 1

    for name, values in vars(run_brevitas(network, bfm)).items():
        np.testing.assert_array_equal(values, getattr(reference, name), name)
    simulation = core_sim.simulate(design, bfm, simulators, seed)
    assert list(mismatches(design, expected_frames(design, bfm, reference), simulation.frames)) == []
    latency = core_sim.latency(simulation)
    assert {"sta": latency["sta_cycles"], "ap": latency["ap_cycles"]} == design.cycles
    assert latency["interval_cycles"] <= design.interval  # so the FIFOs are deep enough
