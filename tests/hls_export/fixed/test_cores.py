"""Whole cores with fixed steps: Brevitas, ONNX Runtime and the RTL agree, in the predicted cycles."""

from contextlib import nullcontext

import numpy as np
import pytest

from fpnet.hls_export.frontend.graphs import write_graphs
from fpnet.hls_export.frontend.qonnx_export import run_brevitas
from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.hls_export.request import Sizing
from fpnet.hw.boards import board
from fpnet.hw.sim import core_sim
from fpnet.hw.sim.compare import expected_frames, mismatches
from fpnet.hw.stitch import compile_cores
from fpnet.model.spec import CompactArchitecture, Part, Spec
from fpnet.quant.training import untrained
from tests.hls_export.networks import random_folding
from tests.hw.long import quick_first
from tests.hw.tiny import lint
from tests.model.fixed.inputs import awkward, awkward_csi


def drawn_spec(seed):
    """The seed's lowest bits choose the steps, so that sixteen seeds cross them all."""
    rng = np.random.default_rng(seed)
    taps, companded, csi, two_streams = (not seed >> bit & 1 for bit in range(4))
    tones, antennas, streams = (
        int(rng.integers(3, 7)),
        int(rng.integers(2, 6 if seed else 3)),
        1 + two_streams,
    )
    trellis = companded and seed % 3 != 2
    fine = trellis and seed % 5 != 0
    widths = [8] * fine + rng.integers(1, 7 if trellis else 8, 33 if trellis else 4).tolist()
    architecture = CompactArchitecture(
        value_bits=tuple(sorted(widths, reverse=True)),
        code_exponent=-4,
        encoder=Part(activation_bits=10 if fine else 8),
        decoder=Part((), 12, 10) if fine and taps else Part((5,)),
        head=Part(),
        turned=int(rng.integers(antennas)),
        aligned=True,
        orthonormal=True,
        taps=2 * taps,
        companded=companded,
        trellis=trellis,
        level_bits=(4, 3) * csi,
    )
    receivers = int(rng.integers(streams, 3)) * csi
    zones = int(rng.choice([0, 3])) if not csi else 3
    return Spec(
        "compact", tones, antennas, streams, zones, 100, architecture=architecture, receivers=receivers
    )


@pytest.mark.parametrize("seed", quick_first([4, *range(4), *range(5, 16)]))
def test_brevitas_onnx_and_rtl_agree(seed, tmp_path, tmp_path_factory):
    """A third of the seeds take a random plan, and the others a deadline."""
    spec, rng = drawn_spec(seed), np.random.default_rng(seed)
    network = untrained(spec)
    write_graphs(network, tmp_path)
    if spec.receivers:
        frames = awkward_csi(rng, 30, spec.tones, spec.receivers, spec.antennas).astype(np.int16)
    else:
        frames = awkward(rng, 30, spec.tones, spec.lanes).astype(np.int8)
    reference = run_reference(tmp_path, frames)
    assert len(np.unique(reference.bfm, axis=0)) > 3
    assert not any(reference.mismatches(run_brevitas(network, frames)).values())

    (tmp_path / "rtl").mkdir()
    sizing = Sizing(100, "4us" if seed % 3 else "", loadable=seed % 5 == 0)
    with nullcontext() if seed % 3 else random_folding(seed):
        design = compile_cores(tmp_path, spec.code_bits, 0, board("zcu102"), tmp_path / "rtl", sizing)
    for core in design.cores.values():
        lint(design.paths(core.sources), core.module)
    simulation = core_sim.simulate(design, frames, tmp_path_factory.getbasetemp() / "simulators", seed)
    assert list(mismatches(design, expected_frames(design, frames, reference), simulation.frames)) == []
    latency = core_sim.latency(design, simulation).report()
    for name, core in design.cores.items():
        assert latency[f"{name}_cycles"] == core.cycles
