"""How long the commands take, on a copy of a run: `python -m fpnet.bench.tools RUN`, in the checkout."""

import os
import resource
import shutil
import subprocess
import sys
import time
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.bench.loading import write_log
from fpnet.flow.deployed import HeldOut
from fpnet.flow.run import staleness
from fpnet.flow.run.folder import Run

_FPNET = Path(sys.executable).with_name("fpnet")
_REPEATS = 5  # of a command that changes nothing; the fastest counts
_INTEL_SHAPE = (28, 3, 1)
_FEWEST_FRAMES = 20
_FRAMES = {"compact": {"onnx": 200_000, "rtl": 2_000}, "paper": {"onnx": 2_000, "rtl": 20}}


def timed(*command: object) -> tuple[float, float]:
    """Seconds on the clock and on the CPU, those of its children included."""
    started, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    words = list(map(str, command))
    done = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        raise FpnetError(done.stderr.strip())
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - started, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def show(name: str, *command: object, repeats: int = 1, frames: int = 0) -> None:
    seconds, cpu = min(timed(*command) for _ in range(repeats))
    rate = f"{frames / seconds:17,.0f}" if frames else ""
    print(f"{name:<44}{seconds:9.2f}{cpu:13.2f}{rate}", flush=True)


def measure(original: Run, work: Path) -> None:
    if not original.record("train") or staleness.changes(original, "train", afresh=True):
        raise FpnetError(f"{original.path}: its model is not current. Run `make` on it first.")
    os.environ["XDG_CACHE_HOME"] = str(work / "cache")
    run = work / "run"
    for stage in ("train", "outside"):
        shutil.copytree(original.path / stage, run / stage)
    Run(run, original.settings).save()

    print(f"{'':<44}  seconds  CPU seconds  frames a second")
    show("--help", _FPNET, "--help", repeats=_REPEATS)
    show("export", _FPNET, "export", run)
    show("compile", _FPNET, "compile", run)
    show("sweep", _FPNET, "sweep", run)
    show("verify, building the simulators", _FPNET, "verify", run)
    show("verify, once they are built", _FPNET, "verify", run)
    show("make, with nothing changed", "make", f"RUN={run}", repeats=_REPEATS)

    test, counts = HeldOut.read(original.path / "train").test, _FRAMES[original.settings.preset]
    for engine, usual in counts.items():
        frames = max(
            _FEWEST_FRAMES, usual * prod(_INTEL_SHAPE) // test[0].size
        )  # as many values at any shape
        np.save(work / "bfms.npy", np.resize(test, (frames, *test.shape[1:])))
        command = _FPNET, "predict", run, work / "bfms.npy", "--engine", engine
        show(f"predict, {engine}, {frames:,} BFMs", *command, frames=frames)
    if test.shape[1:] == _INTEL_SHAPE:
        frames = counts["onnx"]
        write_log(work / "log.dat", frames)
        command_on_log = _FPNET, "predict", run, work / "log.dat"
        show(f"predict, onnx, {frames:,} Intel 3 x 2 packets", *command_on_log, frames=frames)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        with TemporaryDirectory() as work:
            measure(Run.open(sys.argv[1]), Path(work))
    except FpnetError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
