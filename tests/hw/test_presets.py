"""Both presets, untrained, through the compiler."""

from dataclasses import replace

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.hls_export.folding.dataflow import Dataflow
from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.frontend.qonnx_export import run_brevitas
from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.hls_export.lowering import lower
from fpnet.hls_export.ops.node import operators
from fpnet.hw.boards import board
from fpnet.hw.design import CORES
from fpnet.hw.shell import shell_sources, shell_top
from fpnet.hw.sim import core_sim
from fpnet.hw.sim.compare import expected_frames, mismatches
from fpnet.model.network import Spec
from tests.hls_export import networks


def compact(tones=28, antennas=3, zones=20):
    return Spec("compact", tones, antennas, 1, zones, 100, {"value_bits": 4, "turned": antennas - 1})


def folded(folder, target="zcu102"):
    """The cost model's latencies, interval and resources."""
    cores = lower(folder, Resources(**board(target).budget), target)
    flows = [Dataflow.of(model) for model in cores.values()]
    area = sum((op.resources() for model in cores.values() for op in operators(model)), Resources())
    return [flow.latency() for flow in flows], max(flow.interval() for flow in flows), area


def test_paper_is_bit_exact_through_all_four_networks(tmp_path, simulators):
    """A small board keeps the simulator small."""
    spec = Spec("paper", 16, 2, 1, 3, 40)
    network = networks.export(spec, tmp_path)
    design = networks.compile_to_rtl(network, tmp_path, replace(board("zcu102"), dsp=150))
    bfm = networks.random_bfms(spec, 10)
    reference = run_reference(tmp_path, bfm)
    assert len(np.unique(reference.score)) > 5
    for name, values in vars(run_brevitas(network, bfm)).items():
        np.testing.assert_array_equal(values, getattr(reference, name), name)
    simulation = core_sim.simulate(design, bfm, simulators)
    assert list(mismatches(design, expected_frames(design, bfm, reference), simulation.frames)) == []
    assert core_sim.latency(simulation)["ap_cycles"] == design.cycles["ap"]
    assert len(design.operators["ap"]["block_merge"][0]) == 6
    for core in CORES:
        networks.lint(shell_sources(design, core), shell_top(core))


def test_compact_folds_to_near_the_limit_of_its_ports(tmp_path):
    networks.export(compact(), tmp_path)
    (sta, ap), interval, area = folded(tmp_path)
    assert (sta <= 44, sta + ap <= 110, interval) == (True, True, 28)
    assert (area.lut <= 70_000, area.dsp <= 1000) == (True, True)


def test_folding_follows_the_budget_and_refuses_with_numbers(tmp_path):
    network = networks.export(compact(16, 2, 4), tmp_path)
    models = lower(tmp_path, Resources(200_000, 200_000, 160, 100), "tiny")
    assert 80 < sum(op.resources().dsp for model in models.values() for op in operators(model)) <= 160
    with pytest.raises(FpnetError, match=r"does not fit the zcu102.* \d+ DSP of 2\b"):
        networks.compile_to_rtl(network, tmp_path, replace(board("zcu102"), dsp=3))
