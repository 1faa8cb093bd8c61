"""Rows of text as a table."""

from collections.abc import Sequence


def table(*rows: Sequence[str], left: Sequence[int] = (0,)) -> str:
    """Never wrapped or cut, whatever the terminal's width. The columns `left` are aligned left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    forms = [f"{'<' if index in left else '>'}{width}" for index, width in enumerate(widths)]
    return "\n".join("  ".join(map(format, row, forms, strict=True)).rstrip() for row in rows)
