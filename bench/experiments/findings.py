"""What an experiment finds, and that as Markdown."""

from dataclasses import dataclass, field
from typing import Any

Row = dict[str, Any]  # a table's cells, by column
Series = dict[str, Any]  # what only the plot and the JSON show

# A row's keys: heading and format. Ratios are fractions from 0 to 1.
_COLUMNS = {
    "sgcs": ("SGCS", ".4f"),
    "accuracy": ("Accuracy", ".1%"),
    "evm_db": ("EVM, dB", ".2f"),
    "gross_mbps": ("Gross Mb/s", ".1f"),
    "net_mbps": ("Net Mb/s", ".2f"),
    "gain": ("Against Type 0", "+.1%"),
    "auc": ("AUC", ".3f"),
    "tpr": ("TPR", ".1%"),
    "fpr": ("FPR", ".2%"),
    "f1": ("F1", ".3f"),
    "share": ("Outside frames put here", ".1%"),
    "frames": ("Training frames", ","),
    "sta_us": ("STA, us", ".4g"),
    "ap_us": ("AP, us", ".4g"),
    "total_us": ("Total, us", ".4g"),
    "sta_multiplies": ("STA multiplies", ","),
    "ap_multiplies": ("AP multiplies", ","),
}
_PUBLISHED = "published_"


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[Row]

    def where(self, **cells: Any) -> list[Row]:
        return [row for row in self.rows if all(row.get(key) == value for key, value in cells.items())]

    def distinct(self, key: str) -> list[Any]:
        return list(dict.fromkeys(row[key] for row in self.rows))

    def markdown(self) -> str:
        keys = sorted(
            {key: 0 for row in self.rows for key in row}, key=lambda key: key.startswith(_PUBLISHED)
        )
        columns = []
        for key in keys:
            name = key.removeprefix(_PUBLISHED)
            heading, form = _COLUMNS.get(name, (name.capitalize(), ""))
            cells = [heading if name == key else f"Published: {heading}"]
            cells += ["" if row.get(key) is None else format(row[key], form) for row in self.rows]
            width = max(3, *map(len, cells))
            if any(isinstance(row.get(key), str) for row in self.rows):
                cells, rule = [cell.ljust(width) for cell in cells], "-" * width
            else:
                cells, rule = [cell.rjust(width) for cell in cells], "-" * (width - 1) + ":"
            columns.append([cells[0], rule, *cells[1:]])
        return "\n".join(
            [self.title, "", *(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))]
        )


@dataclass(frozen=True)
class Findings:
    source: str  # names the data, and whether they are simulated or real
    tables: dict[str, Table]
    series: Series = field(default_factory=dict)
