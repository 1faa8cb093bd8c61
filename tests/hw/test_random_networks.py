"""Seeded random networks, at random folds and deadlines, are bit-exact and as fast as the cost model says."""

from contextlib import nullcontext

import numpy as np
import pytest

from fpnet.hls_export.frontend.qonnx_export import run_brevitas
from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.hls_export.lowering import lower_core
from fpnet.hls_export.request import Sizing
from fpnet.hw.boards import board
from fpnet.hw.design import CORES
from fpnet.hw.shell import shell_sources, shell_top
from fpnet.hw.sim import core_sim
from fpnet.hw.sim.compare import expected_frames, mismatches
from fpnet.hw.stitch import requests
from tests.hls_export import networks
from tests.hw.long import quick_first

CLOCK_MHZ = 100


def drawn_deadlines(network, folder, target, rng):
    """Cycles for each core: from those of its default design to thirty times as many."""
    asked = requests(folder, network.code_bits, target, Sizing(CLOCK_MHZ))
    fastest = {core: lower_core(folder / f"{core}.finn.onnx", asked[core]).cycles for core in CORES}
    return {core: 8 + int(cycles * 30 ** rng.random()) for core, cycles in fastest.items()}


@pytest.mark.parametrize("seed", quick_first([32, *range(32), *range(33, 50)], 2))
def test_brevitas_onnx_and_rtl_agree(seed, tmp_path, simulators):
    """Odd seeds meet a random deadline, and even ones take a random plan. Some are loadable, or for ECP5.

    Seed 32 has a convolution to a single channel.
    """
    spec, target = networks.drawn_spec(seed), board("ulx3s" if seed % 5 == 2 else "zcu102")
    network = networks.export(spec, tmp_path)
    deadlines = drawn_deadlines(network, tmp_path, target, np.random.default_rng(seed)) if seed % 2 else {}
    typed = ",".join(f"{core}={cycles / CLOCK_MHZ}us" for core, cycles in deadlines.items())
    with nullcontext() if deadlines else networks.random_folding(seed):
        design = networks.compile_to_rtl(
            network, tmp_path, target, Sizing(CLOCK_MHZ, typed, "", seed % 3 == 1)
        )
    bfm = networks.random_bfms(spec, 60, seed)
    bfm[1], bfm[2], bfm[3] = 0, -128, 127
    reference = run_reference(tmp_path, bfm)
    assert len(np.unique(reference.code, axis=0)) > 1

    for name, values in vars(run_brevitas(network, bfm)).items():
        np.testing.assert_array_equal(values, getattr(reference, name), name)
    for core in CORES:
        networks.lint(shell_sources(design, core), shell_top(design, core))
    simulation = core_sim.simulate(design, bfm, simulators, seed)
    assert list(mismatches(design, expected_frames(design, bfm, reference), simulation.frames)) == []
    latency = core_sim.latency(design, simulation).report()
    for name, core in design.cores.items():
        assert latency[f"{name}_cycles"] == core.cycles <= deadlines.get(name, core.cycles)
    assert latency["interval_cycles"] <= max(core.interval for core in design.cores.values())
