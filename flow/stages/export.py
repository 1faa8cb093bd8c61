"""The export stage: QONNX, the integer references, and their quality."""

from pathlib import Path

import numpy as np

from fpnet.flow.deployed import Exported, HeldOut, Trained, outside_input
from fpnet.flow.run.folder import Outcome, Report, Run
from fpnet.hls_export.frontend.graphs import write_graphs
from fpnet.hls_export.frontend.qonnx_export import run_brevitas
from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.model import metrics
from fpnet.model.lanes import from_port, to_port
from fpnet.model.network import Network
from fpnet.model.training.threads import one_thread
from fpnet.quant import training
from fpnet.wifi.bfm import sgcs
from fpnet.wifi.link import sum_rate

_FORMAT_1_QUANTILE = 0.985


@one_thread()
def make(run: Run, folder: Path) -> Outcome:
    network, held_out = training.load(run.path / "train"), HeldOut.read(run.path / "train")
    model = export(run.path / "train", network, folder)
    test = run_reference(folder, held_out.test_input)
    decoded = from_port(test.bfm, network.spec.streams)
    quality: Report = {
        "feedback_bits": sum(model.code_bits),
        "sgcs": sgcs(held_out.test, decoded),
        "sum_rate": sum_rate(held_out.test, decoded),
    }
    if model.zones:
        strangers = outside_input(run)
        outside = run_reference(folder, strangers).score if len(strangers) else None
        assert test.score is not None
        quality["accuracy"] = float(np.mean(test.zone == held_out.zone))
        quality["anomaly"] = metrics.detection(test.score, outside, model.threshold)
        quality["anomaly"]["threshold"] = model.threshold
    if run.settings.base and (run.path / run.settings.base / "frames.npz").exists():
        quality["earlier_frames"] = _on_earlier_frames(run.path / run.settings.base, model, folder)

    wrong = test.mismatches(run_brevitas(network, held_out.test_input))
    exactness = {"frames": len(held_out.test), "brevitas_mismatches": sum(wrong.values())}
    failure = f"Brevitas and the ONNX reference differ on the test frames, in these values: {wrong}"
    return Outcome({"quality": quality, "export": exactness}, failure if any(wrong.values()) else None)


def export(source: Path, network: Network, folder: Path) -> Exported:
    """Write the graphs of `network`, with the zones and threshold of the trained model in `source`."""
    trained = Trained.read(source)
    write_graphs(network, folder)
    threshold = trained.threshold
    if threshold is None:  # format 1 did not store it, but fixed it by this rule
        scores = run_reference(folder, to_port(HeldOut.read(source).validation)).score
        assert scores is not None
        threshold = int(np.quantile(scores, _FORMAT_1_QUANTILE, method="inverted_cdf"))
    model = Exported(trained.zones, list(trained.spec.shape), trained.spec.code_bits, threshold)
    model.save(folder)
    return model


def _on_earlier_frames(base: Path, model: Exported, folder: Path) -> Report:
    """What an adapted model makes of the test frames of the model that it came from."""
    earlier = HeldOut.read(base)
    outputs = run_reference(folder, earlier.test_input)
    figures = {"sgcs": sgcs(earlier.test, from_port(outputs.bfm, model.shape[2]))}
    if outputs.zone is not None and outputs.score is not None:
        named, truth = np.array(model.zones)[outputs.zone], np.array(Trained.read(base).zones)[earlier.zone]
        figures["accuracy"] = float(np.mean(named == truth))
        figures["fpr"] = float(np.mean(outputs.score > model.threshold))
    return figures
