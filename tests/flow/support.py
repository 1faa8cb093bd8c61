"""Small data sets, and the `fpnet` command as a user starts it."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fpnet.base.files import read_json
from fpnet.flow import api
from fpnet.wifi.office import simulate_office
from tests.wifi import writers

FPNET = Path(sys.executable).with_name("fpnet")
ZONES = ["-30deg", "desk 1, left", "会议室"]
TIMEOUT = 600


@dataclass(frozen=True)
class Project:
    root: Path

    @property
    def run(self):
        return self.root / "run"

    @property
    def data(self):
        return self.root / "zones"

    @property
    def outside(self):
        return self.root / "corridor.npy"

    @property
    def capture(self):
        return self.data / ZONES[1] / "capture"

    def report(self):
        return read_json(self.run / "report.json")

    def contents(self):
        """Every visible file of the run but its page, which says when it was written."""
        paths = (path for path in self.run.rglob("*") if path.is_file() and path.name != "report.html")
        names = (path.relative_to(self.run) for path in paths)
        return {name: (self.run / name).read_bytes() for name in names if not name.parts[0].startswith(".")}

    def written(self):
        """When each stage last ran."""
        return {path.parent.name: path.stat().st_mtime_ns for path in self.run.glob("[!.]*/stage.json")}

    def redone(self, before):
        return {stage for stage, time in self.written().items() if before.get(stage) != time}


def npy(v):
    return writers.array_file("npy", v=v)


def write_zones(folder, names=ZONES, write=npy, seed=0, tones=16, antennas=2, streams=1):
    """A capture of 100 frames for each zone, from the simulated office. Returns the corridor's BFMs."""
    shape = {"tones": tones, "antennas": antennas, "streams": streams}
    dataset, corridor = simulate_office(seed, zones=len(names), frames_per_zone=100, **shape)
    for number, name in enumerate(names):
        (folder / name).mkdir(parents=True)
        (folder / name / "capture").write_bytes(write(dataset.v[dataset.zone == number]))
    return corridor


def make_small(root):
    project = Project(root)
    np.save(project.outside, write_zones(project.data))
    settings = {"bits": 40, "schedule": "quick", "frames": 32, "deadline": "1us"}
    api.run(project.run, "latency", data=project.data, outside=project.outside, **settings)
    # Copies must use their own captures, not these.
    moved = root.with_name(f"{root.name}-moved")
    return Project(root.rename(moved))


def call(*command, **options):
    words = list(map(str, command))
    return subprocess.run(words, capture_output=True, encoding="utf-8", timeout=TIMEOUT, **options)


def fpnet(*arguments, **options):
    return call(FPNET, *arguments, **options)


def succeeded(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def refused(done):
    """The message of a command that failed cleanly."""
    assert done.returncode == 1, done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr[done.stderr.index("fpnet: ") :]
