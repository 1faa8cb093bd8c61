"""The `compact` preset's quality on the public captures: `python -m fpnet.bench.quality DATA_ROOT OUT`.

DATA_ROOT holds `office`, `office-outside` and `arc`. Runs in OUT that are current are not made again.
"""

import argparse
import shutil
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from fpnet.base.errors import FpnetError
from fpnet.flow import api
from fpnet.flow.deployed import HeldOut
from fpnet.flow.run.folder import Run
from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.model.lanes import to_port
from fpnet.model.metrics import alarm_threshold
from fpnet.wifi.folders import zone_folders

Figures = dict[str, float]

SEEDS = (0, 1, 2)
HELD_OUT = (2, 7, 12)  # places among arc's zones, by name


@dataclass(frozen=True)
class Target:
    case: str
    figure: str  # `detection`, or a key of report.json under `quality` or `quality.anomaly`
    limit: float
    at_most: bool = False


TARGETS = (
    Target("office-time", "sgcs", 0.9935),
    Target("office-time", "accuracy", 0.992),
    Target("office-time", "auc", 0.93),
    Target("office-time", "detection", 0.20),
    Target("office-recording", "sgcs", 0.9865),
    Target("office-recording", "accuracy", 0.82),
    Target("office-recording", "fpr", 0.04, at_most=True),
    Target("arc-held-out", "tpr", 0.99),
    Target("arc-held-out", "fpr", 0.02, at_most=True),
    Target("arc-recording", "sgcs", 0.997),
    Target("arc-recording", "accuracy", 0.98),
)


def hold_out(data: Path, folder: Path) -> tuple[Path, Path]:
    """Two folders of links to the zones of `data`: those to train on, and those that count as outside."""
    shutil.rmtree(folder, ignore_errors=True)
    inside, outside = folder / "inside", folder / "outside"
    for place, zone in enumerate(zone_folders(data)):
        link = (outside if place in HELD_OUT else inside) / zone.name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(zone.resolve(), target_is_directory=True)
    return inside, outside


def detection(folder: Path) -> float:
    """The outside frames flagged at 1.5% false alarms on the test frames, not at the deployed threshold."""
    frames = HeldOut.of(Run.open(folder))
    test, outside = (
        run_reference(folder / "export", to_port(v)).score for v in (frames.test, frames.outside)
    )
    return float((outside > alarm_threshold(test)).mean())


def measure(root: Path, out: Path) -> dict[str, list[Figures]]:
    """For each case, the figures of every seed's run."""
    cases = {
        "office-time": ("time", root / "office", root / "office-outside"),
        "office-recording": ("recording", root / "office", None),
        "arc-held-out": ("time", *hold_out(root / "arc", out / "arc-links")),
        "arc-recording": ("recording", root / "arc", None),
    }

    def quality(case: str, seed: int) -> Figures:
        split, data, outside = cases[case]
        folder = out / f"{case}-{seed}"
        found = api.run(folder, "export", data=data, outside=outside, split=split, seed=seed)["quality"]
        return found | found["anomaly"] | ({"detection": detection(folder)} if outside else {})

    return {case: [quality(case, seed) for seed in SEEDS] for case in cases}


def table(results: dict[str, list[Figures]]) -> str:
    lines = ["| Case | Figure | Median | Seeds | Target | Met |", "|---|---|---|---|---|---|"]
    for target in TARGETS:
        values = [figures[target.figure] for figures in results[target.case]]
        middle, seeds = median(values), ", ".join(f"{value:.4f}" for value in values)
        met = middle <= target.limit if target.at_most else middle >= target.limit
        bound = f"{target.limit:.4f} or {'less' if target.at_most else 'more'}"
        cells = target.case, target.figure, f"{middle:.4f}", seeds, bound, "yes" if met else "no"
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_root", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    try:
        print(table(measure(arguments.data_root, arguments.out)))
    except FpnetError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    main()
