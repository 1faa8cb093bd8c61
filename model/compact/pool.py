"""The frames that `compact` trains on: captured ones, and channels made from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from fpnet.model.compact.network import Compact
from fpnet.model.fixed.quadrants import upright
from fpnet.model.network import Examples
from fpnet.model.training.augment import blended, drifted, foreign, spliced, warped

NO_ZONE = -1
_CHUNK_VALUES = 2**18


@dataclass(frozen=True)
class Kind:
    """A share of a pool: captured frames, put through `change` if there is one, then drifted or not."""

    share: float
    drift: tuple[float, float] | None = None  # echo and phase
    change: Callable[[Tensor, int], Tensor] | None = None
    zoned: bool = True  # whether it keeps its zone
    normal: bool = True  # whether the detector should accept it


CODEC_MIX = (Kind(0.5), Kind(0.4, (0.3, 0.2)), Kind(0.1, (0.3, 0.2), foreign, zoned=False, normal=False))

# Warped frames carry a zone over to new recordings. Foreign ones alone are too easy to reject: the detector
# then accepts all that lies between the captured frames. Far-drifted, spliced and blended ones lie there.
HEAD_MIX = (
    Kind(0.15),
    Kind(0.15, (0.15, 0.1)),
    Kind(0.07, (0.4, 0.3), normal=False),
    Kind(0.44, (0.2, 0.4), warped, normal=False),
    Kind(0.07, (0.15, 0.1), foreign, zoned=False, normal=False),
    Kind(0.08, (0.05, 0.03), spliced, zoned=False, normal=False),
    Kind(0.04, (0.05, 0.03), blended, zoned=False, normal=False),
)


@torch.no_grad()
def pool(
    network: Compact,
    examples: Examples,
    mix: Sequence[Kind],
    size: int,
    keep: Callable[[Tensor], Tensor] = lambda bfm: bfm,
) -> tuple[Tensor, Tensor, Tensor]:
    """What `keep` makes of about `size` upright frames; their zones, or NO_ZONE; and which are normal."""
    bfm, zone = upright(examples.bfm, network.turned), examples.zone
    weight = torch.bincount(zone)[zone].rsqrt()  # halfway to equal zones, so that a rare one is still learnt
    kept, zones, normal = [], [], []
    for kind in mix:
        chosen = torch.multinomial(weight, 1 + int(kind.share * size), replacement=True)
        zones.append(zone[chosen] if kind.zoned else torch.full_like(chosen, NO_ZONE))
        normal.append(torch.full_like(chosen, kind.normal, dtype=torch.bool))
        for chunk in chosen.split(_CHUNK_VALUES // bfm[0].numel()):
            made = _make(kind, bfm[chunk], network.spec.streams)
            kept.append(keep(upright(network.port(made), network.turned)))
    return torch.cat(kept), torch.cat(zones), torch.cat(normal)


def _make(kind: Kind, bfm: Tensor, streams: int) -> Tensor:
    if kind.change:
        bfm = kind.change(bfm, streams)
    return drifted(bfm, streams, *kind.drift) if kind.drift else bfm
