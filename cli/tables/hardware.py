"""A run's cores: their speed, size and exactness, and what was built of them."""

from collections import defaultdict
from itertools import chain

from fpnet.cli.tables.layout import table
from fpnet.flow.bitstreams import build_stage
from fpnet.flow.run.folder import Report, Run
from fpnet.hw.build import products
from fpnet.hw.design import CORES

_TIMELINE_COLUMNS = 50
_SIZE_TITLES = ("LUTs", "DSPs", "BRAM36")


def _time(cycles: int, mhz: float) -> list[str]:
    return [f"{cycles:,}", f"{cycles / mhz:.3f}"]


def _size(size: Report) -> list[str]:
    return [f"{round(size['lut']):,}", f"{size['dsp']:,g}", f"{size['bram36']:,g}"]


def compiled(run: Run, report: Report) -> str:
    own = report["compile"]
    where = f"The RTL for the {own['target']} is in {run.path / 'rtl'}"
    if "estimated" not in own:  # RTL of format 1
        return where
    rows = [
        [core.upper(), *_time(own["predicted"][f"{core}_cycles"], own["clock_mhz"]), *_size(size)]
        for core, size in own["estimated"].items()
    ]
    title = f"By the cost model, at {own['clock_mhz']:g} MHz, with the shell"
    return f"{table([title, 'cycles', 'us', *_SIZE_TITLES], *rows)}\n\n{where}"


def sweep(run: Run, report: Report) -> str:
    mhz, tables = report["sweep"]["clock_mhz"], []
    for core in CORES:
        own = report["compile"]["predicted"][f"{core}_cycles"]
        rows = [
            [
                f"DEADLINE={core}={point['deadline']}" if point["deadline"] else "No deadline",
                *_time(point["cycles"], mhz),
                *_size(point),
                f"{round(point['area']):,}",
                "this run" if point["cycles"] == own else "",
            ]
            for point in report["sweep"][core]
        ]
        title = f"{core.upper()}, by the cost model, at {mhz:g} MHz"
        tables.append(table([title, "cycles", "us", *_SIZE_TITLES, "area", ""], *rows))
    return "\n\n".join([*tables, f"The plot is {run.path / 'sweep/sweep.png'}"])


def finn(run: Run, report: Report) -> str:
    return "\n".join([*report["finn"]["summary"], "", f"The project is in {run.path / 'finn'}"])


def latency(run: Run, report: Report) -> str:
    own = report["latency"]
    names = {
        "sta_cycles": "STA",
        "ap_cycles": "AP",
        "decoder_cycles": "  until the BFM is out",
        "head_cycles": "  until the zone is known",
        "adblock_cycles": "  until the anomaly score is known",
        "total_cycles": "Total",
        "interval_cycles": "From frame to frame, at full rate",
    }
    rows = [[name, *_time(own[key], own["clock_mhz"])] for key, name in names.items() if key in own]
    return table([f"Latency in simulation, at an assumed {own['clock_mhz']:g} MHz", "cycles", "us"], *rows)


def timelines(run: Run, report: Report) -> str:
    own = report["latency"]
    return "\n\n".join(
        _timeline(core, own["timeline"][core], own.get("roles", {}).get(core, {})) for core in CORES
    )


def _timeline(core: str, spans: dict[str, list[int]], roles: dict[str, str]) -> str:
    """Each operator from its first beat in to its last beat out. A column is a whole number of cycles."""
    end = max(last for _, last in spans.values())
    step = end // _TIMELINE_COLUMNS + 1
    by_role = defaultdict(list)
    for name, (first, last) in sorted(spans.items(), key=lambda item: item[1]):
        bar = ("·" * (first // step)).ljust(last // step + 1, "█")
        by_role[roles.get(name)].append([name, f"{first:,}", f"{last:,}", bar])
    scale = f"█ is {step} cycles" if step > 1 else "█ is one cycle"
    return table([f"{core.upper()} timeline", "from", "to", scale], *chain(*by_role.values()), left=(0, 3))


def verified(run: Run, report: Report) -> str:
    return "RTL against ONNX Runtime: {frames:,} frames, {mismatches} mismatches".format(**report["verify"])


def shell(run: Run, report: Report) -> str:
    return (
        "Through the board shell and driver: {frames:,} frames, {mismatches} mismatches; "
        "STA {sta_cycles:,} cycles and AP {ap_cycles:,}, between the DMA's ports"
    ).format(**report["shell"])


def reloaded(run: Run, report: Report) -> str:
    if not (own := report.get("reload")):
        return ""
    mhz = report["latency"]["clock_mhz"]
    times = " and ".join(
        f"{cycles / mhz:,.0f} us for the {core.upper()}" for core, cycles in own["load_cycles"].items()
    )
    lines = [f"Before and after loading a second model: {own['mismatches']} mismatches. A load takes {times}"]
    if "accuracy_after" in (adapted := own.get("adapted", {})):
        lines.append(
            "Loading this model into the earlier one's cores: accuracy goes from {accuracy_before:.1%} to "
            "{accuracy_after:.1%}, on {frames:,} test frames in one simulation".format(**adapted)
        )
    return "\n".join(lines)


def resources(run: Run, report: Report) -> str:
    target, parts = run.settings.board(), []
    for name, own in report["resources"].items():
        rows = {**own["networks"], "Total": own, f"Allowed on the {target.name}": target.budget}
        sizes = table(
            [f"{name.upper() if name in CORES else 'Self-test'}, by Yosys", *map(str.upper, target.budget)],
            *([row, *(f"{size[kind]:,.10g}" for kind in target.budget)] for row, size in rows.items()),
            ["Share of the chip", *(f"{own[kind] / getattr(target, kind):.0%}" for kind in target.budget)],
        )
        lines = [sizes, "{levels} logic levels, from {start} to {end}".format(**own["deepest_path"])]
        if "heaviest_net" in own:
            lines.append("The largest fan-out is {loads:,}, of {name}".format(**own["heaviest_net"]))
        parts.append("\n".join(lines))
    return "\n\n".join(parts)


def build_folder(run: Run, report: Report) -> str:
    return f"The build folder is {run.path / build_stage(run)}. Its README.md says how to build it."


def bitstreams(run: Run, report: Report) -> str:
    folder, parts = run.path / build_stage(run), []
    if designs := report.get("vivado"):
        keys = "clock_mhz", "setup_slack_ns", "hold_slack_ns"
        rows = [[name, *(f"{own['timing'][key]:g}" for key in keys)] for name, own in designs.items()]
        parts.append(table(["By Vivado", "MHz", "setup slack, ns", "hold slack, ns"], *rows))
    if routed := report.get("routed"):
        row = ["Self-test, with both cores", f"{routed['fmax_mhz']:.1f}", *_size(routed)]
        parts.append(table(["Routed by nextpnr", "highest MHz", *_SIZE_TITLES], row))
    if files := [str(product.file) for product in products.read(folder).designs.values()]:
        parts.append(f"Bitstreams: {', '.join(files)}")
    return "\n\n".join(parts)
