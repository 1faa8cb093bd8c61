"""The frames that `compact` trains on: captured ones, and channels made from them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from fpnet.model.compact import klt
from fpnet.model.compact.losses import NO_ZONE
from fpnet.model.compact.network import Compact
from fpnet.model.fixed.quadrants import derotate, quadrants
from fpnet.model.fixed.svd import svd
from fpnet.model.network import Examples
from fpnet.model.spec import Spec
from fpnet.model.training.augment import (
    blended,
    csi_to_columns,
    drifted,
    foreign,
    reflected,
    spliced,
    to_bfm,
    to_columns,
    to_csi,
    warped,
)

_CHUNK_VALUES = 2**18
_PROBED_FRAMES, _PROBED_VALUES = 4096, 256
_ALIKE = 1.1


@dataclass(frozen=True)
class Kind:
    """A share of a pool: captured frames, put through `change` if there is one, then drifted or not."""

    share: float
    drift: tuple[float, float] | None = None  # echo and phase
    change: Callable[[Tensor], Tensor] | None = None
    zoned: bool = True  # whether it keeps its zone
    normal: bool = True  # whether the detector should accept it

    def make(self, v: Tensor) -> Tensor:
        v = self.change(v) if self.change else v
        return drifted(v, *self.drift) if self.drift else v


CODEC_MIX = (Kind(0.5), Kind(0.4, (0.3, 0.2)), Kind(0.1, (0.3, 0.2), foreign, zoned=False, normal=False))
CLOSE_MIX = (Kind(0.8), Kind(0.2, (0.15, 0.1)))
ANY_ROOM_MIX = (Kind(1, change=reflected),)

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


def is_any_room(spec: Spec, frames: Tensor, turned: int) -> bool:
    """Whether the frames are of no room in particular, as a channel model's are.

    Then a KLT of half of them codes the others' reflections about as well as it codes the others.
    """
    if spec.zones or len(frames) < _PROBED_VALUES:
        return False
    bfm = frames[:: math.ceil(len(frames) / _PROBED_FRAMES), :: math.ceil(frames[0].numel() / _PROBED_VALUES)]
    fitted, others = bfm[::2], bfm[1::2]
    mirrored = to_bfm(reflected(to_columns(others, spec.streams)))
    fitted, others, mirrored = (klt.steady(x, spec.streams, True, turned) for x in (fitted, others, mirrored))
    transform = klt.fit(fitted, torch.ones(spec.lanes))
    lost = klt.ERROR[klt.allocate(transform.variance, spec.bits)].to(bfm)

    def error(x: Tensor) -> float:
        return (((x.flatten(1) - transform.mean) @ transform.analysis).square() @ lost).mean().item()

    return error(mirrored) < _ALIKE * error(others)


@torch.no_grad()
def pool(
    network: Compact,
    examples: Examples,
    mix: Sequence[Kind],
    size: int,
    keep: Callable[[Tensor, Tensor | None], Tensor],
) -> tuple[Tensor, Tensor, Tensor]:
    """What `keep` makes of about `size` steady BFMs and their CSI; each one's zone; and which are normal."""
    zone, spec, architecture = examples.zone, network.spec, network.architecture
    weight = torch.bincount(zone)[zone].rsqrt()  # halfway to equal zones, so that a rare one is still learnt
    kept, zones, normal = [], [], []
    for kind in mix:
        chosen = torch.multinomial(weight, 1 + int(kind.share * size), replacement=True)
        zones.append(zone[chosen] if kind.zoned else torch.full_like(chosen, NO_ZONE))
        normal.append(torch.full_like(chosen, kind.normal, dtype=torch.bool))
        for chunk in chosen.split(_CHUNK_VALUES // examples.bfm[0].numel()):
            bfm, csi = examples.bfm[chunk], None
            if examples.csi is None:
                bfm = network.port(to_bfm(kind.make(to_columns(derotate(bfm, network.turned), spec.streams))))
            else:
                csi = to_csi(kind.make(_derotated_columns(network, examples.csi[chunk], bfm)))
                bfm = svd(csi, spec.receivers, spec.streams)
            kept.append(keep(klt.steady(bfm, spec.streams, architecture.aligned, network.turned), csi))
    return torch.cat(kept), torch.cat(zones), torch.cat(normal)


def _derotated_columns(network: Compact, csi: Tensor, bfm: Tensor) -> Tensor:
    """Each antenna is turned back by the quadrant that it has in the first stream."""
    v = csi_to_columns(csi, network.spec.receivers)
    if network.turned:
        q = quadrants(bfm, network.turned)[:, :: network.spec.streams].T
        v[: len(q)] *= torch.exp(-0.5j * torch.pi * q)[:, None, :, None]
    return v
