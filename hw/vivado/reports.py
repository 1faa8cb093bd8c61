"""Reads the figures out of Vivado's timing summary and utilisation report, for UltraScale+."""

import re
from pathlib import Path

from fpnet.base.errors import FpnetError

_SLACKS = {"setup_slack_ns": "WNS(ns)", "hold_slack_ns": "WHS(ns)", "pulse_width_slack_ns": "WPWS(ns)"}
_RESOURCES = {"lut": "CLB LUTs", "ff": "CLB Registers", "dsp": "DSPs", "bram36": "Block RAM Tile"}


def report_files(design: str) -> list[str]:
    return [f"reports/{design}_timing.rpt", f"reports/{design}_utilization.rpt"]


def read_figures(folder: Path, design: str, clock_mhz: float) -> tuple[dict[str, float], dict[str, float]]:
    timing, utilisation = report_files(design)
    return read_timing(folder / timing, clock_mhz), read_utilisation(folder / utilisation)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        raise FpnetError(f"Cannot read Vivado's report {path}: {error.strerror}.") from error


def read_timing(path: Path, clock_mhz: float) -> dict[str, float]:
    """The design's worst slacks, and the frequency that the MMCM really gives for `clock_mhz`."""
    text = _read(path)
    table = re.search(r"^ *(WNS\(ns\) .*)\n[- ]+\n(.*)", text, re.MULTILINE)
    clocks = re.findall(r"^ *\S+ +\{[\d. ]+\} +[\d.]+ +([\d.]+) *$", text, re.MULTILINE)
    try:
        if not table or not clocks:
            raise ValueError("it has no timing summary or no clock")
        row = dict(zip(re.split(r" {2,}", table[1].strip()), table[2].split(), strict=True))
        slacks = {key: float(row[column]) for key, column in _SLACKS.items()}
    except (ValueError, KeyError) as error:
        raise FpnetError(f"Cannot read the slacks in {path}: {error}.") from error
    return {"clock_mhz": min(map(float, clocks), key=lambda mhz: abs(mhz - clock_mhz))} | slacks


def read_utilisation(path: Path) -> dict[str, float]:
    """What the design uses. An 18 Kib block RAM counts as half a `bram36`."""
    text, used = _read(path), {}
    for key, label in _RESOURCES.items():
        row = re.search(rf"^\| {label}\*? +\| +(\d+(?:\.\d+)?) \|", text, re.MULTILINE)
        if not row:
            raise FpnetError(f"{path} has no row {label!r}, so it is no UltraScale+ utilisation report.")
        used[key] = float(row[1]) if key == "bram36" else int(row[1])
    return used
