"""Two runs side by side, as a gate for a user's CI. It reads their reports, and builds nothing."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.flow.deployed import HeldOut, Trained
from fpnet.flow.junit import TestCase, write_junit
from fpnet.flow.run import staleness
from fpnet.flow.run.folder import Report, Run
from fpnet.flow.run.report import current_report
from fpnet.hls_export.folding.resources import KINDS, Resources
from fpnet.hw.design import CORES

# How much worse a figure may be. Those of latency and area are shares of the base's figure.
MARGINS = {
    "sgcs": 0.001,
    "accuracy": 0.02,
    "detection": 0.05,
    "false_alarms": 0.02,
    "bits": 0.0,
    "latency": 0.05,
    "area": 0.05,
}
_RELATIVE = ("bits", "latency", "area")
_HIGHER_IS_BETTER = ("sgcs", "accuracy", "detection")


@dataclass(frozen=True)
class Figure:
    name: str
    kind: str  # the margin that applies, or "exactness", which has none
    base: float | None  # None: that run has not measured it
    run: float | None
    allowed: float  # how much worse it may be

    @property
    def failure(self) -> str | None:
        """A figure that the base has and the run lacks fails, or skipping a stage would pass the gate."""
        if self.run is None:
            return "not measured in the run"
        if self.kind == "exactness":
            return "not bit-exact" if self.run else None
        if self.base is None:
            return None
        loss = self.base - self.run if self.kind in _HIGHER_IS_BETTER else self.run - self.base
        worse = loss > self.allowed and not np.isclose(loss, self.allowed, rtol=1e-9, atol=1e-12)
        return f"worse by {loss:.4g}, of {self.allowed:.4g} allowed" if worse else None


@dataclass(frozen=True)
class Comparison:
    figures: list[Figure]

    @property
    def passed(self) -> bool:
        return not any(figure.failure for figure in self.figures)


def compare(
    base: Path | str,
    run: Path | str,
    margins: Mapping[str, float] | None = None,
    junit: Path | str | None = None,
) -> Comparison:
    """`margins` replace those of `MARGINS`. Runs that were not scored on the same frames are refused."""
    for name, margin in (margins or {}).items():
        if name not in MARGINS or not margin >= 0:
            raise FpnetError(
                f"--margin {name}={margin:g}: give one of {', '.join(MARGINS)}, and zero or more"
            )
    runs = Run.open(base), Run.open(run)
    _check_comparable(*runs)
    reports = [current_report(each) for each in runs]
    by_yosys = "resources" in reports[0] and "resources" in reports[1]
    same_outside = runs[0].digest("outside") == runs[1].digest("outside")
    old, new = (dict(_figures(report, by_yosys, same_outside)) for report in reports)
    figures = []
    for name, kind in old | new:
        before, margin = old.get((name, kind)), (MARGINS | dict(margins or {})).get(kind, 0)
        allowed = margin * (before or 0) if kind in _RELATIVE else margin
        figures.append(Figure(name, kind, before, new.get((name, kind)), allowed))
    if junit:
        cases = [TestCase(f.kind, f.name, f.failure, {"base": f.base, "run": f.run}) for f in figures]
        write_junit(Path(junit), "fpnet compare", {}, cases)
    return Comparison(figures)


def parse_margins(items: Iterable[str]) -> dict[str, float]:
    """From such texts as `sgcs=0.002` and `area=10%`."""
    margins = {}
    for item in (item for text in items for item in text.split(",")):
        name, _, value = (part.strip() for part in item.lower().partition("="))
        try:
            margins[name.replace("-", "_")] = float(value.removesuffix("%")) / (100 if "%" in value else 1)
        except ValueError:
            raise FpnetError(f"--margin {item}: write it like sgcs=0.002 or area=10%") from None
    return margins


def _check_comparable(base: Run, run: Run) -> None:
    def refuse(cause: str) -> FpnetError:
        return FpnetError(f"{base.path} and {run.path} cannot be compared: {cause}.")

    for each in (base, run):
        if "export" not in staleness.current(each):
            raise refuse(f"{each.path} has no current export. Make it with `fpnet export`")
    old, new = (Trained.read(each.path / "train") for each in (base, run))
    if old.spec.shape != new.spec.shape:
        raise refuse(f"their BFMs are {old.spec.shape} and {new.spec.shape}")
    if old.zones != new.zones:
        raise refuse("they have other zones")
    ours, theirs = (HeldOut.read(each.path / "train").test for each in (base, run))
    if ours.shape != theirs.shape or not np.allclose(ours, theirs, atol=1e-4):
        raise refuse("they were scored on other test frames. Give both the same data and split")
    if (boards := [each.settings.board().family for each in (base, run)])[0] != boards[1]:
        raise refuse(f"one counts the resources of {boards[0]} parts, and the other those of {boards[1]}")


def _figures(report: Report, by_yosys: bool, outside: bool) -> Iterator[tuple[tuple[str, str], float]]:
    """Each figure that the run has, by its name and kind."""
    quality = report["quality"]
    yield ("Feedback bits", "bits"), quality["feedback_bits"]
    yield ("SGCS", "sgcs"), quality["sgcs"]
    if anomaly := quality.get("anomaly"):
        yield ("Zone accuracy", "accuracy"), quality["accuracy"]
        yield ("False alarms", "false_alarms"), anomaly["fpr"]
        if outside and anomaly["tpr"] is not None:
            yield ("Detected outside", "detection"), anomaly["tpr"]
            yield ("Anomaly AUC", "detection"), anomaly["auc"]
    if latency := report.get("latency"):
        for name, key in (("STA latency", "sta"), ("AP latency", "ap"), ("Frame interval", "interval")):
            yield (f"{name}, simulated, us", "latency"), latency[f"{key}_cycles"] / latency["clock_mhz"]
    if sizes := report["resources"] if by_yosys else report.get("compile", {}).get("estimated"):
        for core in CORES:
            area = Resources(**{kind: sizes[core][kind] for kind in KINDS}).area
            yield (f"{core.upper()} area, {'by Yosys' if by_yosys else 'estimated'}", "area"), area
    yield ("Brevitas mismatches", "exactness"), report["export"]["brevitas_mismatches"]
    for name, key in (("RTL", "verify"), ("Shell", "shell")):
        if key in report:
            yield (f"{name} mismatches", "exactness"), report[key]["mismatches"]
    if report.get("reload", {}).get("mismatches"):
        yield ("Mismatches after a load", "exactness"), report["reload"]["mismatches"]
