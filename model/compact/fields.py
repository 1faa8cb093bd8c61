"""How an encoder layer's sums cross the air, in fields of unequal widths."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from fpnet.model.fixed import compander, trellis
from fpnet.model.fixed.fields import saturate
from fpnet.model.layers import Quantiser

_Step = Callable[[Tensor, Tensor, Sequence[int]], Tensor]


@dataclass(frozen=True)
class Fields(ABC):
    grid: Quantiser  # that the sums are rounded to first
    bits: tuple[int, ...]

    @abstractmethod
    def of(self, sums: Tensor) -> Tensor:
        """The fields that the STA sends."""

    @abstractmethod
    def values(self, fields: Tensor) -> Tensor:
        """What they stand for."""

    def heard(self, sums: Tensor) -> Tensor:
        """The sums as the AP gets to know them."""
        return self.values(self.of(sums))

    def limits(self) -> tuple[Tensor, Tensor]:
        """The lowest and the highest value that each field can stand for."""
        far = self.grid.scale.expand(1, len(self.bits)) * 2**self.grid.bits
        return self.heard(-far)[0], self.heard(far)[0]

    def reach(self) -> Tensor:
        """About how many deviations of a bell curve each field's highest level should lie from its mean."""
        return 0.5 * (torch.tensor(self.bits).to(self.grid.scale) + 0.7)


class EvenFields(Fields):
    def of(self, sums: Tensor) -> Tensor:
        rounded = self.grid(sums)
        return rounded if min(self.bits) == self.grid.bits else saturate(rounded, self.grid.scale, self.bits)

    def values(self, fields: Tensor) -> Tensor:
        return fields


class LloydFields(Fields):
    def of(self, sums: Tensor) -> Tensor:
        return compander.compress(self.grid(sums), self.grid.scale, self.bits)

    def values(self, fields: Tensor) -> Tensor:
        return compander.expand(fields, self.grid.scale, self.bits)


class TrellisFields(Fields):
    """Those too wide for the trellis must come first, and have Lloyd levels."""

    def of(self, sums: Tensor) -> Tensor:
        return self._by_width(self.grid(sums), compander.compress, trellis.encode)

    def values(self, fields: Tensor) -> Tensor:
        return self._by_width(fields, compander.expand, trellis.decode)

    def limits(self) -> tuple[Tensor, Tensor]:
        return self._levels.limits()

    def reach(self) -> Tensor:
        return self._levels.reach()

    @property
    def _wide(self) -> int:
        return sum(width > trellis.WIDEST_FIELD for width in self.bits)

    @property
    def _levels(self) -> LloydFields:
        return LloydFields(
            self.grid, (*self.bits[: self._wide], *trellis.level_bits(self.bits[self._wide :]))
        )

    def _by_width(self, x: Tensor, wide: _Step, narrow: _Step) -> Tensor:
        cut, scale = self._wide, self.grid.scale
        if cut in (0, len(self.bits)):
            return (wide if cut else narrow)(x, scale, self.bits)
        parts = wide(x[:, :cut], scale, self.bits[:cut]), narrow(x[:, cut:], scale, self.bits[cut:])
        return torch.cat(parts, dim=1)
