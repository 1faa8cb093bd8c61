"""Writes the project, and takes each network through the steps of its build.py that need no Vivado."""

import logging
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from finn.analysis.fpgadataflow.dataflow_performance import dataflow_performance
from finn.analysis.fpgadataflow.exp_cycles_per_layer import exp_cycles_per_layer
from finn.analysis.fpgadataflow.op_and_param_counts import aggregate_dict_keys
from finn.analysis.fpgadataflow.res_estimation import res_estimation
from finn.builder.build_dataflow_config import DataflowBuildConfig
from finn.transformation.fpgadataflow.annotate_cycles import AnnotateCycles
from finn.util.basic import pynq_part_map
from finn.util.logging import log
from numpy.typing import NDArray
from qonnx.core.modelwrapper import ModelWrapper

from fpnet.base.errors import FpnetError
from fpnet.base.files import write_json
from fpnet.base.progress import say
from fpnet.hls_export.finn import build, search
from fpnet.hls_export.finn.chains import Chain, Vectors
from fpnet.hls_export.finn.cut import chains
from fpnet.hls_export.finn.folding import folding_file
from fpnet.hls_export.finn.graph import execute, graph
from fpnet.hls_export.finn.search import Plan
from fpnet.hls_export.finn.stitch import Rtl, stitch
from fpnet.hls_export.frontend.probe import Probe
from fpnet.hls_export.frontend.runtime import run_reference


@dataclass(frozen=True)
class Target:
    board: str
    part: str
    clock_mhz: float
    dsps: int  # the most that one network may use
    deadlines: Mapping[str, int] = field(default_factory=dict)  # cycles, by core

    def plan(self, chain: Chain) -> Plan:
        """The least area by the core's deadline. Without one, the least latency."""
        deadline = self.deadlines.get(chain.core)
        return search.smallest(chain, self.dsps, deadline) if deadline else search.fastest(chain, self.dsps)


@dataclass(frozen=True)
class Summary:
    name: str
    layers: int
    cycles: int  # by our model of FINN's RTL
    deadline: int | None
    dsps: int
    frames: int  # on which FINN's execution equals the reference


def write(export: Path, folder: Path, frames: NDArray[np.signedinteger], target: Target) -> list[Summary]:
    """Fill the empty `folder`. `frames` are as the STA's port takes them."""
    Path(shutil.copy(build.__file__, folder)).chmod(0o755)  # or `finn run` refuses it
    summaries = []
    for chain in chains(export):
        say(f"FINN: the {chain.name}...")
        plan = target.plan(chain)
        write_network(chain, plan, target, reference_vectors(export, chain, frames), folder / chain.name)
        deadline = target.deadlines.get(chain.core)
        summaries.append(
            Summary(chain.name, len(chain.layers), plan.cycles, deadline, plan.dsps, len(frames))
        )
    return summaries


def lines(summaries: Sequence[Summary]) -> list[str]:
    found = []
    for each in summaries:
        late = each.deadline and each.cycles > each.deadline
        found.append(
            f"{each.name}: {each.cycles:,} cycles (modelled) on {each.dsps:,} DSPs; "
            f"FINN's execution equals the reference on {each.frames} frames."
            + (f" No folding meets the deadline of {each.deadline:,} cycles." if late else "")
        )
    return found


def reference_vectors(export: Path, chain: Chain, frames: NDArray[np.signedinteger]) -> Vectors:
    port = frames if chain.core == "sta" else run_reference(export, frames).code
    read = Probe(export / f"{chain.core}.onnx").reader([chain.source.tensor, chain.result.tensor])
    inputs, outputs = (values.astype(np.int64) for values in read(port))
    return Vectors(inputs[:, chain.source.order], outputs[:, chain.result.order])


def write_network(chain: Chain, plan: Plan, target: Target, vectors: Vectors, folder: Path) -> Rtl:
    """One network's new folder. FINN's converted graph must give the vectors' outputs."""
    folder.mkdir()
    graph(chain).save(str(folder / "model.onnx"))
    write_json(folder / "config.json", _config(chain, target))
    write_json(folder / "folding.json", {})
    with _finn_session() as scratch:
        config = build.configuration(folder.absolute())
        config.output_dir = scratch
        model = build.step_convert(ModelWrapper(str(folder / "model.onnx")), config)
        if wrong := int((execute(model, vectors.inputs) != vectors.outputs).sum()):
            raise FpnetError(
                f"FINN's execution of the {chain.name} differs from the reference in {wrong} values."
            )
        model = build.step_specialise(build.step_partition(model, config), config)
        write_json(folder / "folding.json", folding_file(model, chain, plan.foldings))
        model = build.step_fold(model, config)
        write_json(folder / "estimates.json", _estimates(model, config))
        rtl = stitch(model, target.part, config.synth_clk_period_ns, folder / "rtl")
    np.save(folder / "input.npy", vectors.inputs.reshape(-1, *chain.input_shape).astype(np.float32))
    np.save(
        folder / "expected_output.npy", vectors.outputs.reshape(-1, *chain.output_shape).astype(np.float32)
    )
    return rtl


def _config(chain: Chain, target: Target) -> dict[str, object]:
    requantised = any(layer.requantised for layer in chain.layers)
    boards = [board for board, part in pynq_part_map.items() if part == target.part]
    if not boards:
        raise FpnetError(
            f"FINN has no board with the {target.board}'s part, {target.part}. Use TARGET=zcu102."
        )
    return {
        "board": next((board for board in boards if board.lower() == target.board), boards[0]),
        "fpga_part": target.part,
        "shell_flow_type": "vivado_zynq",
        "synth_clk_period_ns": round(1000 / target.clock_mhz, 3),
        "folding_config_file": "folding.json",
        "standalone_thresholds": True,
        # From this width on, FINN puts its Requant in the place of thresholds that lie within 1% of evenly.
        "requant_bitwidth_threshold": 1 if requantised else 32,
        "generate_outputs": [
            *("estimate_reports", "stitched_ip", "rtlsim_performance"),
            *("bitfile", "pynq_driver", "deployment_package"),
        ],
    }


def _estimates(model: ModelWrapper, config: DataflowBuildConfig) -> dict[str, object]:
    resources = model.analysis(partial(res_estimation, fpgapart=config.fpga_part))
    return {
        "cycles": model.analysis(exp_cycles_per_layer),
        "performance": model.transform(AnnotateCycles()).analysis(dataflow_performance),
        "resources": resources | {"total": aggregate_dict_keys(resources)},
    }


@contextmanager
def _finn_session() -> Iterator[Path]:
    """A scratch folder, and silence from FINN's remarks on layouts and on FIFOs that it leaves out."""
    level = log.level
    with (
        tempfile.TemporaryDirectory(prefix="fpnet-finn-") as scratch,
        warnings.catch_warnings(action="ignore"),
    ):
        # FINN reads these when it first needs its settings. It writes to neither.
        os.environ.setdefault("FINN_BUILD_DIR", tempfile.gettempdir())
        os.environ.setdefault("FINN_SETTINGS", str(Path(scratch, "settings.yaml")))
        log.setLevel(logging.ERROR)
        try:
            yield Path(scratch)
        finally:
            log.setLevel(level)
