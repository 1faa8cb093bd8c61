"""Section IV-C2: classic fingerprinting against the networks."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fpnet.bench.experiments import fingerprints, plots, published
from fpnet.bench.experiments.findings import Findings, Table
from fpnet.bench.experiments.jobs import Job
from fpnet.bench.experiments.results import Classified
from fpnet.bench.experiments.schedules import BITS
from fpnet.bench.experiments.study import JOINT_METHODS, Study, quality


def measure(study: Study) -> Findings:
    data, schedule = study.data, study.schedule
    jobs: dict[str, Job[Classified]] = {}
    for name in fingerprints.CLASSIFIERS:
        limits = (len(data.train),) * 2 if name == "KNN" else (schedule.search_frames, schedule.svm_frames)
        jobs[name] = Job(name, fingerprints.classifier, (name, data, *limits))
    results = study.runner.gather(jobs | {"LeNet": study.lenet(None)})
    joint = study.runner.gather({name: quality(study.model(name, data), data.test) for name in JOINT_METHODS})
    results |= {name: Classified(result.accuracy, len(data.train)) for name, result in joint.items()}
    rows = [
        {
            "method": method,
            "chosen": ", ".join(f"{name} {value}" for name, value in result.chosen.items()),
            "frames": result.frames,
            "accuracy": result.accuracy,
            "published_accuracy": published.POSITIONING.get(method),
        }
        for method, result in results.items()
    ]
    title = f"Section IV-C2. compact and FPNet see {BITS} bits; the others see the unquantised BFM."
    return Findings(study.source, {"positioning": Table(title, rows)})


def plot(findings: Findings, figure: Figure) -> None:
    table, (axes,) = findings.tables["positioning"], plots.panels(figure, 1)
    methods = table.distinct("method")
    bars = axes.barh(methods, [row["accuracy"] for row in table.rows], color=list(map(plots.colour, methods)))
    axes.bar_label(bars, fmt="{:.1%}", label_type="center", color="white", fontsize="small")
    theirs = published.POSITIONING
    axes.plot(
        list(theirs.values()), list(theirs), "o", color="black", markerfacecolor="white", label="Published"
    )
    axes.set(xlabel="Accuracy", xlim=(0, 1.03))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
    figure.set_figwidth(6)
    plots.legend(figure, axes)
