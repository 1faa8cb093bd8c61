"""The peer benchmark's result as text."""

import textwrap
from collections.abc import Iterator

from fpnet.bench.peers.figures import OURS, Comparison, Contest, Figures

_HEADINGS = ("Cycles", "LUTs", "Flip-flops", "DSPs", "BRAM36", "Area", "Frames checked")
_WIDTH = 110
_METHOD = (
    "Cycles run from the first beat in to the last beat out. They are simulated, or modelled where no frames "
    "were checked. Resources are Yosys estimates; DSPs alone follow from the folding. "
    "Area is LUTs + 100 a DSP + 300 a BRAM36.",
    "The peers get the weighted layers only, and the rows named fpnet count those same layers. A whole core "
    "adds the fixed steps, the result and the shell.",
    "FINN's Requant and alkaid round ties up and saturate at the data type, so their bits are not the "
    "reference's. FINN's head lacks its last bias.",
)


def render(result: Comparison) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in result.versions.items())
    lines = [
        f"Peers of the {result.preset} preset on the {result.target} at {result.clock_mhz:g} MHz ({versions})"
    ]
    fastest = [contest for contest in result.contests if not contest.deadline_us]
    smallest = [contest for contest in result.contests if contest.deadline_us]
    for title, contests in ("Least area at a deadline", smallest), ("Least latency", fastest):
        lines += ["", title, *_table(contests)] if contests else []
    notes = [*_notes(result.contests), *_METHOD, *result.notes]
    lines += [
        "",
        *(textwrap.fill(note, _WIDTH, initial_indent="- ", subsequent_indent="  ") for note in notes),
    ]
    return "\n".join(lines)


def _table(contests: list[Contest]) -> list[str]:
    rows = [["Part", "Design", *_HEADINGS, "Ours / FINN"]]
    for contest in contests:
        for index, figures in enumerate(contest.designs):
            ratio = contest.area_ratio if figures.design == OURS else None
            part = "" if index else _name(contest)
            rows.append([part, figures.design, *_cells(figures), f"{ratio:.2f}" if ratio else ""])
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    aligned = [
        [f"{cell:{'<' if index < 2 else '>'}{max(map(len, column))}}" for cell in column]
        for index, column in enumerate(columns)
    ]
    return ["  ".join(row).rstrip() for row in zip(*aligned, strict=True)]


def _cells(figures: Figures) -> list[str]:
    size = figures.size
    resources = (size.lut, size.ff, size.dsp, size.bram36) if size else (None, None, figures.dsps, None)
    numbers = figures.cycles, *resources, figures.area, figures.frames or None
    return ["-" if number is None else f"{number:,.1f}".removesuffix(".0") for number in numbers]


def _name(contest: Contest) -> str:
    return f"{contest.part}, {contest.deadline_us:g} us" if contest.deadline_us else contest.part


def _notes(contests: list[Contest]) -> Iterator[str]:
    for contest in contests:
        for figures in contest.designs:
            if figures.note:
                yield f"{_name(contest)}, {figures.design}: {figures.note}"
