"""Beyond the paper: SGCS against bits at a Wi-Fi 6 shape, on the wide channel model. Always simulated."""

from matplotlib.figure import Figure

from fpnet.bench.experiments import plots, scoring
from fpnet.bench.experiments.data import SEED, split_data
from fpnet.bench.experiments.findings import Findings, Row, Table
from fpnet.bench.experiments.jobs import Job
from fpnet.bench.experiments.study import CLASSICAL_METHODS, Study, classical_codec
from fpnet.wifi.channel import shape_text
from fpnet.wifi.channel_models import simulate_channel


def measure(study: Study) -> Findings:
    schedule = study.schedule
    data = split_data(simulate_channel("wide", schedule.wide_shape, SEED, schedule.wide_frames), "time")
    jobs = {}
    for method in "compact", *CLASSICAL_METHODS:
        for bits in schedule.wide_bits:
            codec = (
                study.model(method, data, bits)
                if method == "compact"
                else classical_codec(method, data, bits)
            )
            jobs[method, bits] = Job(f"beams of {codec.label}", scoring.beams, (codec, data.test))
    rows: list[Row] = [
        {"method": method, "bits": beams.bits, "sgcs": beams.sgcs}
        for (method, _), beams in study.runner.gather(jobs).items()
    ]
    title = f"The codec alone, trained on {len(data.train):,} frames."
    return Findings(f"the wide channel model, {shape_text(data.shape)}", {"wide": Table(title, rows)})


def plot(findings: Findings, figure: Figure) -> None:
    table, (axes,) = findings.tables["wide"], plots.panels(figure, 1)
    for method in table.distinct("method"):
        plots.line(axes, table.where(method=method), "bits", "sgcs", method)
    axes.set(xscale="log", xlabel="Feedback bits")
    figure.set_figwidth(6)
    plots.legend(figure, axes)
