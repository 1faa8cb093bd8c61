"""The verdicts of the regression, and of a comparison of two runs."""

from typing import TYPE_CHECKING

from fpnet.cli.tables.layout import table
from fpnet.flow.comparison import Comparison

if TYPE_CHECKING:
    from fpnet.flow.regress import Regression


def show_regression(result: Regression) -> None:
    rows = []
    for case in result.cases:
        reached = "; ".join(f"{corner}: {extent}" for corner, extent in case.reached.items())
        verdict = "FAILED" if case.failure else "passed"
        rows.append(
            [case.name, case.core.upper(), f"{case.frames:,}", f"{case.seconds:.0f}", verdict, reached]
        )
    print("\n" + table(["Case", "core", "frames", "seconds", "", ""], *rows, left=(0, 1, 4, 5)))
    for case in (case for case in result.cases if case.failure):
        print(f"\n{case.name}, {case.core.upper()}: {case.failure}")
    print(f"\nSeed {result.seed}. JUnit XML is in {result.junit}")


def show_comparison(comparison: Comparison) -> None:
    def cell(value: float | None) -> str:
        return "-" if value is None else f"{round(value, 4):,.10g}"

    rows = [
        [
            figure.name,
            cell(figure.base),
            cell(figure.run),
            f"FAILED: {figure.failure}" if figure.failure else "ok",
        ]
        for figure in comparison.figures
    ]
    print(table(["", "base", "run", ""], *rows, left=(0, 3)))
