"""Very small untrained models, taken through export and the compiler."""

import shutil
import subprocess
import warnings
from dataclasses import replace

import numpy as np
import torch

from fpnet.hls_export.frontend.graphs import write_graphs
from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.hls_export.request import Sizing
from fpnet.hw import tools
from fpnet.hw.boards import board
from fpnet.hw.regress.case import Compiled, Subject
from fpnet.hw.regress.cases import CASES, cases_for
from fpnet.hw.stitch import compile_cores
from fpnet.model.spec import CompactArchitecture, Part, Spec
from fpnet.quant.training import randomise, untrained


def spec(zones=3, streams=1, receivers=0, **steps):
    architecture = CompactArchitecture((4,) * 5, -2, Part(), Part((6,)), Part((5,), 4, 4))
    return Spec(
        "compact", 4, 2, streams, zones, 30, architecture=replace(architecture, **steps), receivers=receivers
    )


def inputs(spec, count):
    rng = np.random.default_rng(0)
    if spec.receivers:
        return rng.integers(-3000, 3000, (count, spec.tones, 2 * spec.receivers * spec.antennas), np.int16)
    return rng.integers(-64, 64, (count, spec.tones, spec.lanes), np.int8)


def shuffled(network):
    """Other weights of the same formats."""
    generator = torch.Generator().manual_seed(1)
    for parameter in network.parameters():
        order = torch.randperm(parameter.numel(), generator=generator)
        parameter.data = parameter.data.flatten()[order].reshape(parameter.shape)


def extreme(network):
    randomise(network, 1)


def compiled(folder, spec, change=lambda network: None, prefix="fpnet", deadline="0.4us", loadable=False):
    """With a threshold that some frames exceed."""
    (folder / "rtl").mkdir(parents=True)
    with warnings.catch_warnings(action="ignore"):
        network = untrained(spec)
    change(network)
    write_graphs(network, folder)
    threshold = int(np.median(run_reference(folder, inputs(spec, 15)).score)) if spec.zones else 0
    sizing = Sizing(220, deadline, loadable=loadable)
    design = compile_cores(folder, spec.code_bits, threshold, board("zcu102"), folder / "rtl", sizing, prefix)
    return Compiled(design, folder)


def subject(model, spec, cache, others=()):
    return Subject(model.design, model.exported, inputs(spec, 64), 1000, cache, model.exported, others=others)


def lint(sources, top):
    command = [tools.find("verilator"), "--lint-only", "-Wall", "--top-module", top, *sources]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def with_fault(subject, folder, module, old, new):
    """A copy of the subject, with one replacement in a module's text."""
    shutil.copytree(subject.design.folder, folder / "rtl")
    path = folder / f"rtl/fpnet_{module}.sv"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return replace(subject, design=replace(subject.design, folder=folder / "rtl"), waveforms=folder)


def first_failure(subject, core, names=CASES):
    cases = (case.run() for case in cases_for(subject, 1, names) if case.core == core)
    failure = next((case.failure for case in cases if case.failure), None)
    assert "could not build" not in (failure or "")
    return failure
