"""Searches FINN's foldings for the least latency within a number of DSPs, and then for the fewest DSPs.

It goes layer by layer. Of the ways to fold the layers so far, it keeps those that no other beats in DSPs and
in the cycles of both its first and its last beat.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.bench.peers.finn_timing import Fold, dsps, layer_units, offered, port_times, products_per_dsp
from fpnet.bench.peers.parts import Integers, Layer, Part
from fpnet.bench.peers.sim import WIDEST_BEAT

_KEPT = (8, 400)  # a narrow search first, whose result lets the wide one drop most of its options
_SUM_BITS = 32  # at most


@dataclass(frozen=True)
class _Prefix:
    folds: tuple[Fold, ...]
    dsps: int
    lanes: int
    times: Integers


def options(layer: Layer) -> list[Fold]:
    """Every folding that FINN accepts. Its Requant has no LeakyReLU and no narrow range."""
    activation = layer.activation
    requant = activation and activation.range.full and (activation.slope == 1 or not activation.range.signed)
    pes, simds = ([n for n in range(1, size + 1) if size % n == 0] for size in layer.weights.shape)
    if not activation:
        pes = [pe for pe in pes if pe * _SUM_BITS <= WIDEST_BEAT]
    return [Fold(*choice) for choice in product(pes, simds, (False, True) if requant else (False,))]


def search(part: Part, budget: int) -> list[Fold]:
    if budget < len(part.layers):
        raise FpnetError(f"FINN needs a DSP for each of the {part.name}'s {len(part.layers)} layers.")
    best = _balanced(part, budget)
    for kept in _KEPT:
        prefixes = [_start(part)]
        for index in range(len(part.layers)):
            prefixes = _pruned(_longer(part, index, prefixes, budget, int(best.times[-1])), kept)
        best = min([best, *prefixes], key=lambda found: (found.times[-1], found.dsps))
    return list(best.folds)


def _start(part: Part) -> _Prefix:
    return _Prefix((), 0, part.lanes_in, port_times(part))


def _extended(part: Part, prefix: _Prefix, fold: Fold) -> _Prefix:
    layer = part.layers[len(prefix.folds)]
    chain = list(layer_units(part, layer, fold, prefix.lanes))
    used = prefix.dsps + dsps(layer, fold)
    return _Prefix((*prefix.folds, fold), used, chain[-1].lanes_out, offered(chain, prefix.times))


def _busy(layer: Layer, fold: Fold) -> int:
    return layer.vectors * layer.weights.size // (fold.pe * fold.simd)


def _balanced(part: Part, budget: int) -> _Prefix:
    """FINN's own way: the least number of busy cycles that every layer can keep to."""
    choices = [[(dsps(layer, f), _busy(layer, f), f) for f in options(layer)] for layer in part.layers]
    for target in sorted({busy for row in choices for _, busy, _ in row}):
        fast = [[choice for choice in row if choice[1] <= target] for row in choices]
        if all(fast):
            cheapest = [min(row, key=lambda choice: choice[:2]) for row in fast]
            if sum(used for used, _, _ in cheapest) <= budget:
                break
    prefix = _start(part)
    for *_, fold in cheapest:
        prefix = _extended(part, prefix, fold)
    return prefix


def _longer(part: Part, index: int, prefixes: list[_Prefix], budget: int, limit: int) -> list[_Prefix]:
    """`prefixes` with layer `index` added, in each way that might still end by the cycle `limit`."""
    layer, later = part.layers[index], part.layers[index + 1 :]
    work = sum(each.vectors * each.weights.size / products_per_dsp(each) for each in later)
    folds = [(fold, dsps(layer, fold), _busy(layer, fold)) for fold in options(layer)]
    found = []
    for prefix, (fold, used, busy) in product(prefixes, folds):
        spare, time = budget - prefix.dsps - used, limit - prefix.times[0]
        if spare >= len(later) and busy <= time and work <= spare * time:
            longer = _extended(part, prefix, fold)
            if longer.times[-1] <= limit and work <= spare * (limit - longer.times[0]):
                found.append(longer)
    return found


def _pruned(prefixes: list[_Prefix], kept: int) -> list[_Prefix]:
    """Those that none with as many lanes beats; if more than `kept`, an even spread of them over DSPs."""
    front: list[_Prefix] = []
    ends: dict[int, list[tuple[int, int]]] = {}
    for prefix in sorted(prefixes, key=lambda each: (each.dsps, each.times[-1], each.times[0])):
        first, last = int(prefix.times[0]), int(prefix.times[-1])
        cheaper = ends.setdefault(prefix.lanes, [])
        if not any(a <= first and b <= last for a, b in reversed(cheaper)):
            cheaper.append((first, last))
            front.append(prefix)
    if len(front) <= kept:
        return front
    groups = np.array_split(np.arange(len(front)), kept)
    return [
        min((front[i] for i in group), key=lambda each: each.times[-1] + each.times[0]) for group in groups
    ]
