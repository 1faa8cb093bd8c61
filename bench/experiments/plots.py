"""What the experiments' plots share."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fpnet.bench.experiments.findings import Row

_PANEL_INCHES = (4.2, 3.1)
# Okabe and Ito's palette, which colour-blind readers can tell apart
BLUE, RED, GREEN, PINK, ORANGE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
_COLOURS = {
    "compact": BLUE,
    "FPNet": RED,
    "S-FPNet": GREEN,
    "EFNet": PINK,
    "KLT": ORANGE,
    "Aligned KLT": "saddlebrown",
    "Few tones": SKY,
    "ADBlock": RED,
    "ADBlock, no decoys": SKY,
    "ADBlock, Algorithm 2": PINK,
    "One-class SVM": GREEN,
    "Isolation forest": ORANGE,
}
_LABELS = {"sgcs": "SGCS", "accuracy": "Accuracy"}


def colour(method: str) -> str:
    return _COLOURS.get(method, "dimgray")


def panels(figure: Figure, columns: int, rows: int = 1) -> list[Axes]:
    figure.set_size_inches(_PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * rows + 0.5)
    grid: list[Axes] = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axes in grid:
        axes.grid(alpha=0.25)
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
    return grid


def label_y(axes: Axes, key: str) -> None:
    axes.set_ylabel(_LABELS[key])
    if key == "accuracy":
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def line(axes: Axes, rows: Sequence[Row], x: str, y: str, method: str) -> None:
    """Ours, solid; and what the paper published for the same rows, dotted."""
    styles: dict[str, dict[str, Any]] = {
        y: {"label": method},
        f"published_{y}": {"label": f"{method}, published", "linestyle": ":", "markerfacecolor": "white"},
    }
    for key, style in styles.items():
        if points := [(row[x], row[key]) for row in rows if key in row]:
            axes.plot(*zip(*points, strict=True), marker="o", markersize=4, color=colour(method), **style)
    label_y(axes, y)


def legend(figure: Figure, *sources: Axes, columns: int = 5) -> None:
    """One for the whole figure, below it."""
    entries = {
        text: mark for axes in sources for mark, text in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False, fontsize="small"
    )
