"""Table V and Fig. 11: a changed room. Models trained before and after the change, and moved across it."""

from dataclasses import asdict

from matplotlib.figure import Figure

from fpnet.bench.experiments import plots, published
from fpnet.bench.experiments.findings import Findings, Table
from fpnet.bench.experiments.fine_tuning import fine_tune
from fpnet.bench.experiments.jobs import Job
from fpnet.bench.experiments.schedules import BITS
from fpnet.bench.experiments.study import JOINT_METHODS, Study, quality

_SAMPLE_COLOURS = (plots.SKY, plots.GREEN, plots.ORANGE, "black")


def measure(study: Study) -> Findings:
    schedule, later = study.schedule, study.later
    trained = {
        (method, scene, bits): quality(study.model(method, data, bits), data.test)
        for method in JOINT_METHODS
        for scene, data in {"before": study.data, "after": later}.items()
        for bits in schedule.drift_bits
    }
    scenes = [
        {"method": method, "scene": scene, "bits": bits, **asdict(result)}
        | published.beside(published.SCENES.get((scene, bits)) if method == "FPNet" else None)
        for (method, scene, bits), result in study.runner.gather(trained).items()
    ]
    models = {method: study.model(method, study.data) for method in JOINT_METHODS}
    tuning = {
        (method, count): Job(
            f"{method} on {count} new samples", fine_tune, (model, later, count, schedule.budget)
        )
        for method, model in models.items()
        for count in {min(count, len(later.train)) for count in schedule.samples}
    }
    tuned = dict(sorted(study.runner.gather(tuning).items()))
    results = study.runner.gather(
        {(method, 0): quality(model, later.test) for method, model in models.items()}
    )
    results |= {case: result.quality for case, result in tuned.items()}
    moved = [
        {"method": method, "samples": count, **asdict(result)}
        | published.beside(published.FINE_TUNING.get(count) if method == "FPNet" else None)
        for (method, count), result in sorted(results.items())
    ]
    curves = [
        {"method": method, "samples": count, **asdict(x.curves)} for (method, count), x in tuned.items()
    ]
    change = study.later_folder.resolve().name if study.later_folder else "moving people"
    tables = {
        "scenes": Table("Table V. Trained and tested before the change, or after it.", scenes),
        "fine_tuning": Table(
            f"Fig. 11. Trained before at {BITS} bits, then fine-tuned and tested after.", moved
        ),
    }
    return Findings(f"{study.source}; after: {change}", tables, {"curves": curves})


def plot(findings: Findings, figure: Figure) -> None:
    grid = plots.panels(figure, 3, 2)
    for method, (sgcs, accuracy, loss) in zip(JOINT_METHODS, (grid[:3], grid[3:]), strict=True):
        curves = [curve for curve in findings.series["curves"] if curve["method"] == method]
        for curve, colour in zip(curves, _SAMPLE_COLOURS, strict=False):
            for axes, key in (sgcs, "sgcs"), (accuracy, "accuracy"):
                axes.plot(curve["step"], curve[key], color=colour, label=f"{curve['samples']:,} samples")
                plots.label_y(axes, key)
            for steps, losses in curve["losses"].values():
                loss.plot(steps, losses, color=colour)
        loss.set(yscale="log", ylabel="Training loss of each phase")
        for axes in sgcs, accuracy, loss:
            axes.set_xlabel(f"Step of {method}")
    plots.legend(figure, grid[0])
