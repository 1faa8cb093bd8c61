"""Table VII: a run's measured latency beside the paper's estimates, and each network's multiplies."""

from collections.abc import Callable
from pathlib import Path

import torch
from matplotlib.figure import Figure
from torch import Tensor, nn

from fpnet.base.errors import FpnetError
from fpnet.base.files import read_json
from fpnet.bench.experiments import plots, published
from fpnet.bench.experiments.findings import Findings, Row, Table
from fpnet.bench.experiments.networks import build
from fpnet.bench.experiments.schedules import BITS
from fpnet.bench.experiments.study import Study
from fpnet.bench.experiments.training import examples, spec_for
from fpnet.model.paper.network import Paper
from fpnet.model.presets import PRESETS
from fpnet.quant.training import design

_NETWORKS = {"compact": "compact", "FPNet": "paper", "S-FPNet": "S-FPNet", "EFNet": "EFNet"}


def measure(study: Study) -> Findings:
    rows = measured(study.run_folder) if study.run_folder else []
    estimates = published.LATENCY
    both = tuple(a + b for a, b in zip(estimates["FPNet"], estimates["ADBlock"], strict=True))
    for method, (sta, ap) in {**estimates, "FPNet and ADBlock": both}.items():
        rows.append({"method": method, "origin": "the paper's estimate", **_times(sta, ap)})
    title = "Table VII. Latency." + (
        "" if study.run_folder else " Name a run to see ours beside the paper's."
    )
    note = f"Multiplies a frame at {BITS} bits, padding included. S-FPNet and EFNet count their LeNet."
    return Findings(
        study.source, {"latency": Table(title, rows), "multiplies": Table(note, _multiplies(study))}
    )


def measured(folder: Path) -> list[Row]:
    path = folder / "report.json"
    try:
        report = read_json(path)
        latency, preset = report["latency"], report["model"]["preset"]
        sta, ap, decoder = (
            latency[f"{part}_cycles"] / latency["clock_mhz"] for part in ("sta", "ap", "decoder")
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise FpnetError(f"{path}: no latency can be read from it. Run `fpnet latency {folder}`.") from error
    origin = f"our RTL, simulated, at an assumed {latency['clock_mhz']} MHz"
    return [
        {"method": f"{preset}, to the BFM", "origin": origin, **_times(sta, decoder)},
        {"method": f"{preset}, all outputs", "origin": origin, **_times(sta, ap)},
    ]


def multiplies(network: nn.Module, step: Callable[[Tensor], Tensor], x: Tensor) -> tuple[int, Tensor]:
    """How many the network's weights take part in during `step(x)`, and its result."""
    counts = []

    def count(layer: nn.Module, inputs: object, output: Tensor) -> None:
        assert isinstance(layer, nn.Linear | nn.Conv2d)
        counts.append(output.numel() * layer.weight[0].numel())

    layers = [layer for layer in network.modules() if isinstance(layer, nn.Linear | nn.Conv2d)]
    hooks = [layer.register_forward_hook(count) for layer in layers]
    with torch.no_grad():
        result = step(x)
    for hook in hooks:
        hook.remove()
    return sum(counts), result


def _multiplies(study: Study) -> list[Row]:
    train, rows = examples(study.data.train), []
    bfm = train.bfm[:1].cpu()
    lenet = build(spec_for("LeNet", study.data, BITS)).eval()
    for method, preset in _NETWORKS.items():
        spec = spec_for(preset, study.data, BITS)
        network = build(design(spec, train) if preset in PRESETS else spec).eval()
        sta, code = multiplies(network, network.encode, network.port(bfm))
        decoder, decoded = multiplies(network, network.decode, code)
        namer, seen = (network, code) if preset in PRESETS else (lenet, bfm)
        head, _ = multiplies(namer, namer.locate, seen)
        rows.append({"method": method, "sta_multiplies": sta, "ap_multiplies": decoder + head})
        if type(network) is Paper:
            detector, _ = multiplies(network, network.adblock, decoded)
            rows.append({"method": "ADBlock", "sta_multiplies": 0, "ap_multiplies": detector})
    return rows


def _times(sta: float, ap: float) -> Row:
    return {"sta_us": sta, "ap_us": ap, "total_us": sta + ap}


def plot(findings: Findings, figure: Figure) -> None:
    time, work = plots.panels(figure, 2)
    for origin, colour in zip(
        findings.tables["latency"].distinct("origin")[::-1], ("gray", plots.BLUE), strict=False
    ):
        rows = findings.tables["latency"].where(origin=origin)
        bars = time.barh(
            [row["method"] for row in rows], [row["total_us"] for row in rows], color=colour, label=origin
        )
        time.bar_label(bars, fmt="{:.3g}", padding=2, fontsize="small")
    rows = findings.tables["multiplies"].rows[::-1]
    totals = [row["sta_multiplies"] + row["ap_multiplies"] for row in rows]
    bars = work.barh(
        [row["method"] for row in rows], totals, color=[plots.colour(row["method"]) for row in rows]
    )
    work.bar_label(bars, fmt="{:,.0f}", padding=2, fontsize="small")
    for axes, label in (time, "STA and AP, us"), (work, "Multiplies a frame"):
        widths = [bar.get_width() for bars in axes.containers for bar in bars]
        axes.set(xscale="log", xlabel=label, xlim=(min(widths) / 10, max(widths) * 20))
    plots.legend(figure, time)
