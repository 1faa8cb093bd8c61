"""Fig. 10: the weight of reconstruction in FPNet's joint loss. `compact` has no such weight."""

from dataclasses import asdict

from matplotlib.figure import Figure

from fpnet.bench.experiments import plots
from fpnet.bench.experiments.findings import Findings, Row, Table
from fpnet.bench.experiments.jobs import Job
from fpnet.bench.experiments.results import Trained
from fpnet.bench.experiments.schedules import BITS
from fpnet.bench.experiments.study import Study, quality


def measure(study: Study) -> Findings:
    data = study.data
    jobs: dict[tuple[str, int | None], Job[Trained]] = {("compact", None): study.model("compact", data)}
    jobs |= {("FPNet", alpha): study.model("FPNet", data, alpha=alpha) for alpha in study.schedule.alphas}
    results = study.runner.gather({case: quality(model, data.test) for case, model in jobs.items()})
    rows: list[Row] = [
        {"method": method, "alpha": alpha, **asdict(result)} for (method, alpha), result in results.items()
    ]
    return Findings(study.source, {"alpha": Table(f"Fig. 10. Alpha, at {BITS} bits.", rows)})


def plot(findings: Findings, figure: Figure) -> None:
    table, panels = findings.tables["alpha"], plots.panels(figure, 2)
    (compact,) = table.where(method="compact")
    for axes, key in zip(panels, ("sgcs", "accuracy"), strict=True):
        axes.axhline(compact[key], color=plots.colour("compact"), label="compact")
        plots.line(axes, table.where(method="FPNet"), "alpha", key, "FPNet")
        axes.set(xscale="log", xlabel="Alpha")
    plots.legend(figure, panels[0])
