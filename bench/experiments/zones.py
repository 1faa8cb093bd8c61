"""Table IV: the number of zones. Only the simulated office can be divided anew, so this always runs there."""

from dataclasses import asdict

from matplotlib.figure import Figure

from fpnet.bench.experiments import plots, published
from fpnet.bench.experiments.findings import Findings, Table
from fpnet.bench.experiments.schedules import BITS
from fpnet.bench.experiments.study import JOINT_METHODS, Study, quality


def measure(study: Study) -> Findings:
    offices = {zones: study.simulated(zones) for zones in study.schedule.zones}
    jobs = {
        (method, zones): quality(study.model(method, office.data), office.data.test)
        for method in JOINT_METHODS
        for zones, office in offices.items()
    }
    rows = [
        {"method": method, "zones": zones, **asdict(result)}
        | published.beside(published.ZONES.get(zones) if method == "FPNet" else None)
        for (method, zones), result in study.runner.gather(jobs).items()
    ]
    return Findings(offices[min(offices)].source, {"zones": Table(f"Table IV. Zones, at {BITS} bits.", rows)})


def plot(findings: Findings, figure: Figure) -> None:
    table, panels = findings.tables["zones"], plots.panels(figure, 2)
    for axes, key in zip(panels, ("sgcs", "accuracy"), strict=True):
        for method in JOINT_METHODS:
            plots.line(axes, table.where(method=method), "zones", key, method)
        axes.set(xlabel="Zones", xticks=table.distinct("zones"))
    plots.legend(figure, panels[0])
