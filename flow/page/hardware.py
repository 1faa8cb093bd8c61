"""The report page's latency timelines, and its resources against the board."""

from dataclasses import dataclass

from fpnet.flow.page.plot import Axis, Line, Plot, linear, logarithmic
from fpnet.flow.run.folder import Report
from fpnet.hls_export.folding.resources import Resources
from fpnet.hw.boards import Board
from fpnet.hw.design import CORES

Sizes = dict[str, float]  # by kind of resource

_GLUE = ("shell", "streams")


def _network(role: str) -> str:
    return "other" if role in _GLUE else role


@dataclass(frozen=True)
class Span:
    operator: str
    network: str
    first: int
    last: int


@dataclass(frozen=True)
class Timeline:
    axis: Axis
    spans: list[Span]


def timelines(report: Report) -> dict[str, Timeline]:
    """For each core, or for none if `report` has no latency."""
    found = {}
    for core, operators in report.get("latency", {}).get("timeline", {}).items():
        roles = report["latency"].get("roles", {}).get(core, {})
        spans = [
            Span(name, _network(roles.get(name, "streams")), *cycles) for name, cycles in operators.items()
        ]
        axis = linear("cycle", 0, max(span.last for span in spans) + 1, whole=True)
        found[core] = Timeline(axis, sorted(spans, key=lambda span: (span.first, span.last)))
    return found


@dataclass(frozen=True)
class Usage:
    total: Sizes
    networks: dict[str, Sizes]  # they sum to `total`
    details: Report  # logic depth from Yosys, slacks from Vivado


def estimate(report: Report, target: Board) -> dict[str, Usage]:
    found = {}
    for core in CORES if "resources" in report else ():
        own = report["resources"][core]
        networks: dict[str, Sizes] = {}
        for name in sorted(own["networks"], key=lambda name: name in _GLUE):
            sizes = networks.setdefault(_network(name), dict.fromkeys(target.budget, 0))
            sizes.update({kind: size + own["networks"][name][kind] for kind, size in sizes.items()})
        found[core] = Usage(
            {kind: own[kind] for kind in target.budget},
            networks,
            own["deepest_path"] | {"fan_out": own.get("fan_out")},
        )
    return found


def routed(report: Report, target: Board) -> dict[str, Usage]:
    """Each design that was placed and routed, by Vivado or by nextpnr."""
    designs = {name: (own["utilisation"], own["timing"]) for name, own in report.get("vivado", {}).items()}
    if own := report.get("routed"):
        designs["selftest"] = own, own
    found = {}
    for name, (used, timing) in designs.items():
        total = {kind: used[kind] for kind in target.budget}
        found[name] = Usage(total, {"whole": total}, timing)
    return found


def sweeps(swept: Report, compiled: Report) -> list[Plot]:
    """Each core's curve of area against latency, with a dot where the run lies."""
    if not swept or "estimated" not in compiled.get("compile", {}):
        return []
    plots, mhz, own = [], swept["sweep"]["clock_mhz"], compiled["compile"]
    for core in CORES:
        times = [point["cycles"] / mhz for point in swept["sweep"][core]]
        areas = [point["area"] for point in swept["sweep"][core]]
        time, area = own["predicted"][f"{core}_cycles"] / mhz, Resources(**own["estimated"][core]).area
        x, y = _wide_axis("latency, µs (log)", [*times, time]), _wide_axis("area (log)", [*areas, area])
        plots.append(Plot(core.upper(), x, y, [Line("first", times, areas)], [(time, area)]))
    return plots


def _wide_axis(title: str, values: list[float]) -> Axis:
    low = min(values) / 1.5
    return logarithmic(title, low, max(1.5 * max(values), 10 * low))
