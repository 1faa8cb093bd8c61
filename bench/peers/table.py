"""The peer benchmark's result as text."""

import textwrap
from collections.abc import Iterator
from typing import Any

_DESIGNS = {"ours": "fpnet", "finn": "stock FINN", "alkaid": "alkaid"}
_COLUMNS = {
    "cycles": "Cycles",
    "lut": "LUTs",
    "ff": "Flip-flops",
    "dsp": "DSPs",
    "bram36": "BRAM36",
    "logic_levels": "Levels",
    "frames": "Frames checked",
}
_WIDTH = 100


def render(result: dict[str, Any]) -> str:
    rows = [["Part", "Design", *_COLUMNS.values()]]
    for part, designs in result["parts"].items():
        for key, design in _DESIGNS.items():
            if (figures := designs[key]) is not None:
                cells = (f"{round(figures[k], 1):,}" if k in figures else "-" for k in _COLUMNS)
                rows.append([part if key == "ours" else "", design, *(c.removesuffix(".0") for c in cells)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = [
        "  ".join(f"{cell:{'<' if i < 2 else '>'}{widths[i]}}" for i, cell in enumerate(row)) for row in rows
    ]
    versions = ", ".join(f"{name} {version}" for name, version in result["versions"].items())
    title = f"Peers of the {result['preset']} preset on the {result['target']} ({versions})"
    notes = (
        textwrap.fill(note, _WIDTH, initial_indent="- ", subsequent_indent="  ") for note in _notes(result)
    )
    return "\n".join([title, "", *table, "", *notes])


def _notes(result: dict[str, Any]) -> Iterator[str]:
    parts = result["parts"]
    yield (
        "Cycles are simulated, from the first beat in to the last beat out. Resources and logic levels are "
        "Yosys estimates, and our levels are those of the whole core. FINN's DSPs follow from its folding; "
        "its other resources and its logic depth are not counted."
    )
    yield "Each peer has the whole board for each part. Ours share the AP's."
    detector = "ADBlock (FINN has no squared error)" if result["preset"] == "paper" else "the anomaly score"
    yield f"Not compared: the codeword's fork and the argmax, which FINN has only in HLS, and {detector}."
    yield "The head ends at its logits. FINN's lacks its last bias; our resources include the argmax."
    if result["quadrant_step"]:
        yield "FINN has no quadrant step, so both peers go without. Our encoder and decoder include it."
    if result["preset"] == "paper":
        yield "In FINN's decoder, a fork of ours that takes no cycle opens each residual block."
        yield "Our decoder's resources include any block that it shares with ADBlock."
    for part, designs in parts.items():
        if cycles := designs["finn"].get("modelled_cycles_antennas_folded"):
            yield (
                f"Given our rewrite of antennas as channels, FINN's {part} would take {cycles:,} cycles "
                "(modelled, not simulated)."
            )
    if result["no_alkaid"]:
        yield f"alkaid was not measured. {result['no_alkaid']}"
    else:
        yield from _alkaid_notes({part: designs["alkaid"] for part, designs in parts.items()}, result)
    for key, command in (("cycles", "latency"), ("logic_levels", "synth")):
        if any(key not in designs["ours"] for designs in parts.values()):
            yield f"Some of our figures are missing. `fpnet {command} RUN` measures them."


def _alkaid_notes(parts: dict[str, Any], result: dict[str, Any]) -> Iterator[str]:
    def each(figures: Iterator[int]) -> str:
        return " / ".join(f"{figure:,}" for figure in figures)

    own = [figures["own_estimates"] for figures in parts.values()]
    yield (
        f"alkaid has {each(figures['stages'] for figures in parts.values())} stages, for our rule of "
        f"{result['most_levels']} levels. By its own estimates, which are for Vivado, it needs "
        f"{each(figures['stages'] for figures in own)} stages and "
        f"{each(figures['lut'] for figures in own)} LUTs."
    )
    for part, figures in parts.items():
        if not figures["fits"]:
            yield f"alkaid's {part} does not fit the {result['target']}."
        if figures["logic_levels"] > result["most_levels"]:
            yield f"alkaid's {part} could not be pipelined to {result['most_levels']} levels."
