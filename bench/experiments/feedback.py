"""Table III: SGCS and accuracy against feedback bits."""

from matplotlib.figure import Figure

from fpnet.bench.experiments import plots, published
from fpnet.bench.experiments.findings import Findings, Row, Table
from fpnet.bench.experiments.jobs import Job
from fpnet.bench.experiments.results import Classified, Quality
from fpnet.bench.experiments.study import CLASSICAL_METHODS, JOINT_METHODS, Study, quality

_CURVES = (*JOINT_METHODS, "S-FPNet", "EFNet", *CLASSICAL_METHODS)


def measure(study: Study) -> Findings:
    codecs = study.codecs()
    naming: dict[int, Job[Quality | Classified]] = {
        row: quality(codec, study.data.test) if method in JOINT_METHODS else study.lenet(codec)
        for row, (method, codec) in enumerate(codecs)
    }
    named = study.runner.gather(naming)
    beams = study.runner.gather({row: study.beams(codec) for row, (_, codec) in enumerate(codecs)})
    rows: list[Row] = [
        {"method": method, "bits": beams[row].bits, "sgcs": beams[row].sgcs, "accuracy": named[row].accuracy}
        | published.beside(published.FEEDBACK.get((method, beams[row].bits)))
        for row, (method, _) in enumerate(codecs)
    ]
    title = "Table III. compact and FPNet use their own heads; every other method is followed by a LeNet."
    return Findings(study.source, {"feedback": Table(title, rows)})


def plot(findings: Findings, figure: Figure) -> None:
    table, panels = findings.tables["feedback"], plots.panels(figure, 2)
    (standard,) = table.where(method="Type 0")
    for axes, key in zip(panels, ("sgcs", "accuracy"), strict=True):
        for method in _CURVES:
            plots.line(axes, table.where(method=method), "bits", key, method)
        axes.axhline(standard[key], color="black", linewidth=1, label=f"Type 0, {standard['bits']} bits")
        axes.set_xlabel("Feedback bits")
    plots.legend(figure, panels[0])
