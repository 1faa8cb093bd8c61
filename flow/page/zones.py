"""The report page's confusion matrix, and its figures for each zone."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fpnet.flow.deployed import Exported
from fpnet.flow.page.scored import Scored

_SHADES = 10


@dataclass(frozen=True)
class Zone:
    index: int
    name: str
    counts: list[int]  # its test frames, by predicted zone
    alarms: int
    mistaken_for: str | None

    @property
    def frames(self) -> int:
        return sum(self.counts)

    @property
    def accuracy(self) -> float:
        return self.counts[self.index] / self.frames

    @property
    def cells(self) -> list[tuple[int, int]]:
        """Each count, with its shade from 0 to 10. Only a count of none has shade 0."""
        frames = max(self.frames, 1)
        return [(count, -(-_SHADES * count // frames)) for count in self.counts]


@dataclass(frozen=True)
class Zones:
    rows: list[Zone]

    @property
    def worst_first(self) -> list[Zone]:
        """A zone may have no test frames. It has no accuracy then, and comes last."""
        return sorted(self.rows, key=lambda zone: zone.accuracy if zone.frames else 2)

    @property
    def paths(self) -> dict[str, str]:
        """The matrix as one SVG path for each CSS class: 256 zones would be too many cells for a table."""
        strokes: dict[str, list[str]] = {}
        for zone in self.rows:
            for column, (count, shade) in enumerate(zone.cells):
                if count:
                    style = f"{'right' if column == zone.index else 'wrong'} s{shade}"
                    strokes.setdefault(style, []).append(f"M{column} {zone.index}h1")
        return {style: "".join(parts) for style, parts in strokes.items()}


def zones(model: Exported, truth: NDArray[np.int64], scored: Scored) -> Zones:
    size = len(model.zones)
    counts = np.bincount(truth * size + scored.zone, minlength=size * size).reshape(size, size)
    alarms = np.bincount(truth[scored.score > model.threshold], minlength=size).tolist()
    errors = counts * (1 - np.eye(size, dtype=np.int64))
    others = [model.zones[row.argmax()] if row.any() else None for row in errors]
    return Zones(
        [Zone(i, name, counts[i].tolist(), alarms[i], others[i]) for i, name in enumerate(model.zones)]
    )
