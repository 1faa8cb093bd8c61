"""The experiments of the paper's section IV, with `compact` beside `paper`. See docs/evaluation.md."""

from collections.abc import Sequence
from pathlib import Path

NAMES = ("feedback", "throughput", "alpha", "positioning", "zones", "drift", "anomaly", "latency", "wide")


def run(
    out: Path,
    names: Sequence[str] = (),
    data: Path | None = None,
    outside: Path | None = None,
    later: Path | None = None,
    split: str | None = None,
    schedule: str = "default",
    jobs: int | None = None,
    cluster: str | None = None,
    run_folder: Path | None = None,
) -> str:
    """Run the experiments `names`, or all, write `out`/NAME.json and .png, and return the tables as Markdown.

    Real `data` without `outside` has every fifth zone held out as the anomalies.
    The default data, the simulated office, has a corridor for `outside` and moving people for `later`.
    Jobs run on `jobs` local cores (all, by default), or on the Dask scheduler at `cluster`.
    `run_folder` is a run whose measured latency is set beside the paper's. Without `data`, the
    experiments also take that run's captures and split.
    """
    from fpnet.bench.experiments.sweep import sweep  # torch, scikit-learn and matplotlib take seconds to load

    return sweep(Path(out), names, data, outside, later, split, schedule, jobs, cluster, run_folder)
