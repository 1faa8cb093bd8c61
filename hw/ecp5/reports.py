"""Reads nextpnr's JSON report."""

from dataclasses import dataclass
from pathlib import Path

from fpnet.base.files import read_json


@dataclass(frozen=True)
class Routed:
    fmax_mhz: float
    start: str  # the first net of the slowest path between two registers
    end: str  # and its last cell
    logic_ns: float
    routing_ns: float
    utilisation: dict[str, float]


def report_files(design: str) -> list[str]:
    return [f"reports/{design}_nextpnr.json"]


def read_report(path: Path) -> Routed:
    report = read_json(path)
    clock, timing = min(report["fmax"].items(), key=lambda item: item[1]["achieved"])
    edge = f"posedge {clock}"
    steps = next(path["path"] for path in report["critical_paths"] if path["from"] == path["to"] == edge)
    wires = [step for step in steps if step["type"] == "routing"]
    routing_ns = sum(step["delay"] for step in wires)
    used = {cell: count["used"] for cell, count in report["utilization"].items()}
    return Routed(
        fmax_mhz=round(timing["achieved"], 2),
        start=wires[0]["net"],
        end=steps[-1]["to"]["cell"],
        logic_ns=sum(step["delay"] for step in steps) - routing_ns,
        routing_ns=routing_ns,
        utilisation={
            "lut": used["TRELLIS_COMB"],
            "ff": used["TRELLIS_FF"],
            "dsp": used["MULT18X18D"],
            "bram36": used["DP16KD"] / 2,
        },
    )


def read_figures(folder: Path, design: str, clock_mhz: float) -> tuple[dict[str, float], dict[str, float]]:
    """The timing and the utilisation."""
    routed = read_report(folder / report_files(design)[0])
    return {"clock_mhz": clock_mhz, "fmax_mhz": routed.fmax_mhz}, routed.utilisation
