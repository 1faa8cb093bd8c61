"""Table VI and Figs. 12 to 15: frames from outside the zones."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray
from sklearn.decomposition import PCA

from fpnet.bench.experiments import fingerprints, plots, published, scoring, training
from fpnet.bench.experiments.data import NO_ZONE, SEED, Data
from fpnet.bench.experiments.findings import Findings, Row, Series, Table
from fpnet.bench.experiments.jobs import Job
from fpnet.bench.experiments.results import Verdicts
from fpnet.bench.experiments.scores import Scores
from fpnet.bench.experiments.study import Study
from fpnet.model.metrics import FALSE_ALARMS, alarm_threshold, detection
from fpnet.wifi.bfm import Indices

ALGORITHM_2 = "ADBlock, Algorithm 2"
_SHOWN = ("compact", ALGORITHM_2)  # by zone, and as codewords
_CODEWORDS = 1500


def measure(study: Study) -> Findings:
    data, outside = study.inside_and_outside
    ends = np.cumsum([len(data.validation), len(outside.validation), len(data.test)])
    deployed, best, by_zone = [], [], []
    series: Series = {"sweeps": {}, "best_f1_thresholds": {}, "codewords": {}}
    for method, result in study.runner.gather(_jobs(study)).items():
        scores = np.split(result.score, ends)
        validation, test = Scores(*scores[:2]), Scores(*scores[2:])
        threshold, tuned = alarm_threshold(validation.normal), validation.best_f1_threshold()
        deployed.append({"method": method} | detection(test.normal, test.outside, threshold))
        theirs = published.beside(published.DETECTION if method == ALGORITHM_2 else None, ("tpr", "fpr"))
        best.append({"method": method} | test.rates(tuned) | theirs)
        series["sweeps"][method], series["best_f1_thresholds"][method] = test.sweep(), tuned
        if method in _SHOWN:
            assert result.code is not None and result.zone is not None
            alarms = test.normal > threshold
            *_, normal_codes, outside_codes = np.split(result.code, ends)
            by_zone += _by_zone(method, data, result.zone[ends[-1] :], alarms)
            series["codewords"][method] = _codewords(data, normal_codes, outside_codes, alarms)
    rule = f"the threshold for {FALSE_ALARMS:.1%} false alarms on normal validation frames"
    tables = {
        "deployed": Table(f"Fig. 13. {len(outside.test):,} outside test frames, at {rule}.", deployed),
        "best_f1": Table("Fig. 12. The same, at the threshold with the best F1 on validation frames.", best),
        "zones": Table(f"Table VI and Fig. 14. Where outside frames land; false alarms at {rule}.", by_zone),
    }
    where = ", ".join(outside.zones) if study.folder else "the corridor"
    if study.outside_folder:
        where = study.outside_folder.resolve().name
    return Findings(f"{study.source}; outside: {where}", tables, series)


def _jobs(study: Study) -> dict[str, Job[Verdicts]]:
    """Each scores the normal and outside validation frames, and then the normal and outside test frames."""
    (data, outside), schedule = study.inside_and_outside, study.schedule
    everywhere = replace(
        data, train=data.train + replace(outside.train, zone=np.full(len(outside.train), NO_ZONE))
    )
    models = {"compact": study.model("compact", data)}
    ways = {"ADBlock": (data, True), "ADBlock, no decoys": (data, False), ALGORITHM_2: (everywhere, False)}
    for method, (seen, decoys) in ways.items():
        fpnet = study.model("FPNet", seen)
        models[method] = Job(method, training.detector, (fpnet, data, schedule.budget, decoys))
    held_out = data.validation + outside.validation + data.test + outside.test
    jobs = {
        name: Job(f"scores of {name}", scoring.verdicts, (model, held_out)) for name, model in models.items()
    }
    limits = schedule.search_frames, schedule.detector_frames
    for name in fingerprints.DETECTORS:
        jobs[name] = Job(name, fingerprints.detector, (name, data, outside, held_out, *limits))
    return jobs


def _by_zone(method: str, data: Data, landed: Indices, alarms: NDArray[np.bool_]) -> list[Row]:
    rows = []
    for zone, name in enumerate(data.zones):
        own = alarms[data.test.zone == zone]
        share, fpr = float(np.mean(landed == zone)), float(own.mean()) if len(own) else None
        rows.append({"method": method, "zone": name, "share": share, "fpr": fpr})
    return rows


def _codewords(data: Data, normal: NDArray[Any], outside: NDArray[Any], alarms: NDArray[np.bool_]) -> Series:
    """A sample of the test frames' codewords, on the first two principal axes of the normal ones."""
    pca, worst = PCA(2, random_state=SEED).fit(normal), np.bincount(data.test.zone, alarms).argmax()
    groups = {
        "others": normal[data.test.zone != worst],
        "worst": normal[data.test.zone == worst],
        "outside": outside,
    }
    every = 1 + len(normal) // _CODEWORDS
    points = {name: (codes[::every] - pca.mean_) @ pca.components_.T for name, codes in groups.items()}
    return {name: x.astype(float).round(2).tolist() for name, x in points.items()} | {
        "worst_zone": data.zones[worst]
    }


def plot(findings: Findings, figure: Figure) -> None:
    roc, sweep, landing, alarms, *codewords = plots.panels(figure, 2, 3)
    series, zones = findings.series, findings.tables["zones"]
    for method, curve in series["sweeps"].items():
        roc.plot(curve["fpr"], curve["tpr"], color=plots.colour(method), label=method)
    roc.plot(
        *published.DETECTION[::-1], "o", color="black", markerfacecolor="white", label="ADBlock, published"
    )
    roc.set(xscale="log", xlim=(1e-3, 1), xlabel="FPR", ylabel="TPR")

    curve = series["sweeps"][ALGORITHM_2]
    for key, style in {"tpr": "-", "fpr": "--", "f1": ":"}.items():
        sweep.plot(curve["threshold"], curve[key], style, color=plots.colour(ALGORITHM_2), label=key.upper())
    sweep.axvline(series["best_f1_thresholds"][ALGORITHM_2], color="gray", linewidth=0.8, label="Chosen")
    sweep.set(xscale="log", xlabel="Threshold of Algorithm 2 (8-bit squared error)")
    sweep.legend(fontsize="small", frameon=False)

    for method, shift, axes in zip(_SHOWN, (-0.2, 0.2), codewords, strict=True):
        rows = zones.where(method=method)
        for panel, key in (landing, "share"), (alarms, "fpr"):
            heights = [row[key] or 0 for row in rows]
            panel.bar(np.arange(len(rows)) + 1 + shift, heights, 0.4, color=plots.colour(method))
        _plot_codewords(axes, method, series["codewords"][method])
    for panel, label in (landing, "Outside frames put here"), (alarms, "False alarms"):
        panel.set(xlabel="Zone, in name order", ylabel=label)
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    for panel in roc, sweep, landing, alarms:
        panel.yaxis.set_major_formatter(PercentFormatter(1))
    plots.legend(figure, roc, columns=3)


def _plot_codewords(axes: Axes, method: str, points: Series) -> None:
    groups = {
        "others": ("Other zones", "lightgray"),
        "worst": (f"{points['worst_zone']}: most false alarms", plots.colour(method)),
        "outside": ("Outside", "black"),
    }
    for name, (label, colour) in groups.items():
        x, y = np.reshape(points[name], (-1, 2)).T
        axes.scatter(x, y, s=4, color=colour, label=label)
    axes.set(xlabel=f"PCA of codewords ({method})")
    axes.legend(fontsize="x-small", markerscale=2, framealpha=0.8)
