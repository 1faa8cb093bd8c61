"""The export stage: QONNX, the integer references, the anomaly threshold, and the quality of all that."""

from pathlib import Path

import numpy as np

from fpnet.base.files import read_json
from fpnet.flow.deployed import HeldOut, Model
from fpnet.flow.run.folder import Outcome, Run
from fpnet.hls_export.frontend import qonnx_export
from fpnet.hls_export.frontend.graphs import write_graphs
from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.model import metrics
from fpnet.model.lanes import from_port, to_port
from fpnet.model.training.threads import one_thread
from fpnet.quant import training


@one_thread()
def make(run: Run, folder: Path) -> Outcome:
    network, held_out = training.load(run.path / "train"), HeldOut.of(run)
    write_graphs(network, folder)

    bfm = to_port(held_out.test)
    test = run_reference(folder, bfm)
    threshold = metrics.alarm_threshold(run_reference(folder, to_port(held_out.validation)).score)
    outside = run_reference(folder, to_port(held_out.outside)).score if len(held_out.outside) else None
    zones = read_json(run.path / "train/zones.json")
    Model(zones, list(held_out.test.shape[1:]), network.code_bits, threshold).save(folder)

    brevitas = qonnx_export.run_brevitas(network, bfm)
    wrong = {name: int((values != getattr(brevitas, name)).sum()) for name, values in vars(test).items()}
    quality = {
        "feedback_bits": sum(network.code_bits),
        "sgcs": metrics.sgcs(held_out.test, from_port(test.bfm, network.spec.streams)),
        "accuracy": float(np.mean(test.zone == held_out.zone)),
        "anomaly": metrics.detection(test.score, outside, threshold) | {"threshold": threshold},
    }
    report = {"quality": quality, "export": {"frames": len(bfm), "brevitas_mismatches": sum(wrong.values())}}
    failure = f"Brevitas and the ONNX reference differ on the test frames, in these values: {wrong}"
    return Outcome(report, failure if any(wrong.values()) else None)
