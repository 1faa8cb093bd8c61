"""The top of the report page: bit-exact or not, quality, latency and fit."""

from dataclasses import dataclass, field
from typing import Any, Literal

from fpnet.flow.page.plot import number, percent
from fpnet.flow.page.status import Status
from fpnet.hw.boards import Board
from fpnet.hw.design import CORES

# Quality and latency have no pass mark, so they are only "measured".
Mark = Literal["pass", "fail", "measured", "unknown"]
_TITLES = {"sta": "STA", "ap": "AP", "selftest": "Self-test"}


@dataclass(frozen=True)
class Card:
    mark: Mark
    value: str
    lines: list[str] = field(default_factory=list)
    basis: str = ""  # what kind of figure this is
    command: str = ""  # of an unknown one


@dataclass(frozen=True)
class Verdict:
    mark: Mark
    headline: str
    failed: list[Status]
    clock: str  # what a figure in microseconds rests on
    cards: dict[str, Card]


def verdict(status: dict[str, Status], target: Board) -> Verdict:
    clock = _clock(status)
    cards = {
        "Exactness": _exactness(status),
        "Quality": _quality(status),
        "Latency": _latency(status["verify"], clock),
        "Fit": _fit(status["synth"], status["build"], target),
    }
    exact, fit = cards["Exactness"], cards["Fit"]
    first = "Not verified" if exact.mark == "unknown" else exact.value
    second = "Fit unknown" if fit.mark == "unknown" else f"{fit.value} ({fit.basis})"
    failed = [own for own in status.values() if own.state == "failed"]
    mark = "fail" if failed or fit.mark == "fail" else exact.mark
    return Verdict(mark, f"{first}. {second}.", failed, clock, cards)


def _unknown(status: Status) -> Card:
    return Card("unknown", status.state.capitalize(), command=status.command)


def _exactness(status: dict[str, Status]) -> Card:
    export, verify, shell = (status[name] for name in ("export", "verify", "shell"))
    reload = status.get("reload")
    wrong = any(own and own.state == "failed" for own in (export, verify, shell, reload))
    if not (wrong or verify.record):
        return _unknown(verify)
    comparisons = (
        ("RTL", verify.report.get("verify"), "mismatches"),
        ("Board shell", shell.report.get("shell"), "mismatches"),
        ("After a load", reload and reload.report.get("reload"), "mismatches"),
        ("Brevitas", export.report.get("export"), "brevitas_mismatches"),
    )
    lines = [
        f"{name}: {counts[key]:,} wrong in {counts['frames']:,} frames"
        for name, counts, key in comparisons
        if counts
    ]
    basis = "simulated, against ONNX Runtime"
    return Card("fail", "Not bit-exact", lines, basis) if wrong else Card("pass", "Bit-exact", lines, basis)


def _quality(status: dict[str, Status]) -> Card:
    if not status["export"].record:
        return _unknown(status["export"])
    trained, quality = status["train"].report, status["export"].report["quality"]
    lines = [f"From {quality['feedback_bits']:,} feedback bits"]
    if baseline := trained["quality"].get("baseline"):
        lines.append(f"{baseline['sgcs']:.4f} with the best classical codec")
    if anomaly := quality.get("anomaly"):
        lines.append(f"{percent(quality['accuracy'])} zone accuracy")
        lines += [] if anomaly["tpr"] is None else [f"{percent(anomaly['tpr'])} detected outside"]
        lines.append(f"{percent(anomaly['fpr'])} false alarms")
    basis = f"{'simulated' if trained['data']['simulated'] else 'captured'} data"
    return Card(
        "measured", f"SGCS {quality['sgcs']:.4f}", lines, f"{basis}, {trained['quality']['split']} split"
    )


def _timing_met(results: dict[str, Any]) -> bool:
    timings = (design["timing"] for design in results.values())
    return all(value >= 0 for timing in timings for key, value in timing.items() if "slack" in key)


def _clock(status: dict[str, Status]) -> str:
    if not status["verify"].record:
        return ""
    mhz, results = status["verify"].report["latency"]["clock_mhz"], status["build"].report
    if "vivado" in results and _timing_met(results["vivado"]):
        return f"simulated, at {mhz:g} MHz, met in Vivado"
    if "routed" in results:
        return f"simulated, at {mhz:g} MHz, met in nextpnr"
    return f"simulated, at an assumed {mhz:g} MHz"


def _latency(verify: Status, clock: str) -> Card:
    if not verify.record:
        return _unknown(verify)
    latency = verify.report["latency"]
    lines = [
        "{total_cycles:,} cycles: STA {sta_cycles:,}, AP {ap_cycles:,}".format(**latency),
        "A frame every {interval_cycles:,} cycles".format(**latency),
    ]
    value = f"{latency['total_cycles'] / latency['clock_mhz']:.3f} µs"
    if verify.state == "failed":
        return Card("fail", value, [*lines, "Of RTL that gives wrong values"], clock)
    return Card("measured", value, lines, clock)


def _fit(synth: Status, build: Status, target: Board) -> Card:
    name = target.name.upper()
    if build.state == "failed":
        return Card("fail", "No bitstream", [build.reason], build.title)
    if routed := build.report.get("routed"):
        used, basis = {"selftest": routed}, "routed by an open tool"
        speed, fault = f"Up to {routed['fmax_mhz']:.1f} MHz", ""
    elif results := build.report.get("vivado"):
        used, basis = {name: own["utilisation"] for name, own in results.items()}, "vendor report"
        slack = min(own["timing"]["setup_slack_ns"] for own in results.values())
        speed, fault = f"Setup slack {number(slack)} ns", "" if _timing_met(results) else "Misses timing"
    elif synth.record:
        used, basis = {core: synth.report["resources"][core] for core in CORES}, "Yosys estimate"
        speed = f"{max(used[core]['logic_levels'] for core in CORES)} logic levels"
        fault = "Logic too deep" if synth.state == "failed" else ""
    else:
        return _unknown(synth)
    if any(used[core][kind] > most for core in used.keys() & CORES for kind, most in target.budget.items()):
        fault = f"Too large for the {name}"
    lines = [*(f"{_TITLES[design]}: {_fullest(own, target)}" for design, own in used.items()), speed]
    return Card("fail", fault, lines, basis) if fault else Card("pass", f"Fits the {name}", lines, basis)


def _fullest(used: dict[str, float], target: Board) -> str:
    """The resource that is nearest to its limit."""
    kind = max(target.budget, key=lambda kind: used[kind] / target.budget[kind])
    return f"{percent(used[kind] / getattr(target, kind))} of the chip's {kind.upper()}s"
