"""The `compact` preset's quality: `python -m fpnet.bench.quality DATA_ROOT OUT [--cases ...] [--seeds ...]`.

DATA_ROOT holds `office`, `office-later`, `office-outside` and `arc`. Current runs in OUT are not made again.
"""

import argparse
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.flow import api
from fpnet.flow.deployed import HeldOut, Trained, outside_input, sta_input
from fpnet.flow.run.folder import Run
from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.model.metrics import alarm_threshold
from fpnet.wifi.dataset import load_dataset
from fpnet.wifi.folders import zone_folders

Figures = dict[str, float]

HELD_OUT = (2, 7, 12)  # places among arc's zones, by name


@dataclass(frozen=True)
class Target:
    figure: str  # `detection`, `later`, `lead`, or a key of report.json under `quality` or `quality.anomaly`
    limit: float
    at_most: bool = False


@dataclass(frozen=True)
class Case:
    targets: tuple[Target, ...]
    data: str | None = None  # None: the `wide` channel model
    split: str | None = None
    input: str = "bfm"
    shape: str | None = None
    bits: int = 100
    holds_out: bool = False  # whether some zones count as outside


_LEADS = Target("lead", 0)  # of the SGCS over the best classical codec's
_FEW_ALARMS = Target("fpr", 0.03, at_most=True)

CASES = {
    "office": Case(
        (Target("sgcs", 0.9933), _LEADS, Target("accuracy", 0.84), Target("auc", 0.75), _FEW_ALARMS), "office"
    ),
    "office-csi": Case(
        (
            Target("sgcs", 0.9907),
            Target("accuracy", 0.87),
            Target("auc", 0.82),
            Target("later", 0.6),
            _FEW_ALARMS,
        ),
        "office",
        input="csi",
    ),
    "office-time": Case(
        (_LEADS, Target("accuracy", 0.992), Target("auc", 0.93), Target("detection", 0.2)), "office", "time"
    ),
    "arc": Case((Target("sgcs", 0.997), _LEADS, Target("accuracy", 0.98), _FEW_ALARMS), "arc"),
    "arc-csi": Case((Target("accuracy", 0.98), _FEW_ALARMS), "arc", input="csi"),
    "arc-held-out": Case(
        (Target("tpr", 0.99), Target("fpr", 0.02, at_most=True)), "arc", "time", holds_out=True
    ),
    "wide-400": Case((Target("sgcs", 0.970), _LEADS), shape="250x4x2", bits=400),
    "wide-1600": Case((Target("sgcs", 0.9945), _LEADS), shape="250x4x2", bits=1600),
    "widest-400": Case((_LEADS,), shape="500x8x2", bits=400),
}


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
    frames = HeldOut.read(folder / "train").test_input, outside_input(Run.open(folder))
    test, outside = (run_reference(folder / "export", inputs).score for inputs in frames)
    assert test is not None and outside is not None
    return float((outside > alarm_threshold(test)).mean())


def accuracy(folder: Path, data: Path) -> float:
    """On every frame of another data set of the same zones."""
    later = load_dataset(data, csi=Trained.read(folder / "train").spec.receivers > 0)
    return float(np.mean(run_reference(folder / "export", sta_input(later.v, later.h)).zone == later.zone))


def measure(case: Case, seed: int, root: Path, folder: Path) -> Figures:
    data = root / case.data if case.data else None
    outside = root / "office-outside" if case.data == "office" else None
    if data and case.holds_out:
        data, outside = hold_out(data, folder.with_name(f"{case.data}-links"))
    quality = api.run(
        folder,
        "export",
        data=data,
        outside=outside,
        channel=None if data else "wide",
        shape=case.shape,
        split=case.split,
        input=case.input,
        bits=case.bits,
        seed=seed,
    )["quality"]
    figures = quality | quality.get("anomaly", {}) | {"lead": quality["sgcs"] - quality["baseline"]["sgcs"]}
    if outside:
        figures["detection"] = detection(folder)
    if case.data == "office":
        figures["later"] = accuracy(folder, root / "office-later")
    return figures


def rows(name: str, runs: Sequence[Figures]) -> str:
    lines = []
    for target in CASES[name].targets:
        values = [figures[target.figure] for figures in runs]
        middle, seeds = median(values), ", ".join(f"{value:.4f}" for value in values)
        met = middle <= target.limit if target.at_most else middle >= target.limit
        bound = f"{target.limit:.4f} or {'less' if target.at_most else 'more'}"
        cells = name, target.figure, f"{middle:.4f}", seeds, bound, "yes" if met else "no"
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_root", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    arguments = parser.parse_args()
    root, out = arguments.data_root, arguments.out
    print("| Case | Figure | Median | Seeds | Target | Met |\n|---|---|---|---|---|---|")
    try:
        for name in arguments.cases:
            runs = [measure(CASES[name], seed, root, out / f"{name}-{seed}") for seed in arguments.seeds]
            print(rows(name, runs), flush=True)
    except FpnetError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    main()
