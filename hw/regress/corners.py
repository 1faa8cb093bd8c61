"""Inputs built to reach a core's corners: rounding ties, saturation, extreme accumulators and argmax ties.

A layer next to the port has its extremes where the input follows the signs of its weights. For deeper layers
an evolutionary search on the reference keeps, for each corner, the frame that came nearest.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpnet.hls_export.frontend.probe import Probe, Values

Inputs = NDArray[np.signedinteger[Any]]
Merits = Callable[[Inputs], Values]  # [frames, corners]: the higher, the nearer

_BROOD = 128
_GENERATIONS = 80
_TIE_GENERATIONS = 4000


def corners(
    path: Path, seeds: Inputs, limits: NDArray[np.int64], rng: np.random.Generator
) -> tuple[Inputs, dict[str, str]]:
    """Frames for the reference at `path`, shaped like `seeds`, and what they reach.

    A value of a frame runs from -limit to limit - 1.
    """
    probe = Probe(path)
    sums = [node.output[0] for node in probe.graph.node if node.op_type in ("MatMul", "Conv")]
    rounded = {node.output[0]: node.input[0] for node in probe.graph.node if node.op_type == "Round"}
    clips = [node for node in probe.graph.node if node.op_type == "Clip" and node.input[0] in rounded]
    bounds = [[probe.constants[name] for name in node.input[1:]] for node in clips]
    read = probe.reader([*sums, *(rounded[node.input[0]] for node in clips)])

    def merits(frames: Inputs) -> Values:
        values = read(frames)
        extremes = [merit for x in values[: len(sums)] for merit in (x.max(1), -x.min(1))]
        unrounded = list(zip(values[len(sums) :], bounds, strict=True))
        ties = [((x % 1 == 0.5) & (low < x) & (x < high)).sum(1) for x, (low, high) in unrounded]
        beyond = [np.maximum(low - x, x - high).max(1) - 0.5 for x, (low, high) in unrounded]
        return np.stack([*ties, *beyond, *extremes], axis=1)

    aligned = np.concatenate([seeds[:0], *_aligned(probe, seeds, limits)])
    best, merit = _evolve(merits, np.concatenate([seeds, aligned]), limits, rng, _GENERATIONS)
    tied, saturated = (merit[: 2 * len(clips)] > 0).reshape(2, -1).sum(1)
    reached = {
        "rounding ties": f"{tied} of {len(clips)} layers",
        "saturation": f"{saturated} of {len(clips)} layers",
    }
    found = [best, aligned]
    for node in (node for node in probe.graph.node if node.op_type == "ArgMax"):
        logits = probe.reader(node.input)

        def closeness(frames: Inputs, logits: Callable[[Inputs], list[Values]] = logits) -> Values:
            return -np.diff(np.sort(logits(frames)[0])[:, -2:])

        tie, gap = _evolve(closeness, seeds, limits, rng, _TIE_GENERATIONS, enough=0)
        found.append(tie)
        reached["argmax tie"] = "no" if gap.item() else "yes"
    return np.concatenate(found), reached


def _aligned(probe: Probe, like: Inputs, limits: NDArray[np.int64]) -> Iterator[Inputs]:
    """For each sum of a dense layer at the port, the frames that make it largest and smallest."""
    deep: set[str] = set()
    for node in probe.graph.node:
        at_port = deep.isdisjoint(node.input)
        if node.op_type in ("MatMul", "Conv") or not at_port:
            deep.update(node.output)
        weights = probe.constants.get(node.input[1]) if node.op_type == "MatMul" and at_port else None
        if weights is not None and len(weights) <= like[0].size:
            # A layer that reads fewer values than a frame has reads the first ones.
            signs = np.zeros((weights.shape[1], like[0].size))
            signs[:, : len(weights)] = weights.T
            signs = signs.reshape(-1, *like.shape[1:])
            if like.ndim == 3:  # tones are complex, and j times one has sums of its own
                times_j = signs.reshape(*signs.shape[:2], -1, 2)[..., ::-1] * [-1, 1]
                signs = np.concatenate([signs, times_j.reshape(signs.shape)])
            yield np.where(np.concatenate([signs, -signs]) > 0, limits - 1, -limits).astype(like.dtype)


def _evolve(
    merits: Merits,
    frames: Inputs,
    limits: NDArray[np.int64],
    rng: np.random.Generator,
    generations: int,
    enough: float = np.inf,
) -> tuple[Inputs, Values]:
    """The best frame for each corner, and its merit."""
    scores = merits(frames)
    for _ in range(generations):
        kept = len(frames) - 1 - scores[::-1].argmax(0)  # the newest of equals, so that the search can drift
        frames, scores = frames[kept], scores[kept]
        if (scores.diagonal() >= enough).all():
            break
        parents = frames[rng.integers(len(frames), size=_BROOD)]
        changes = (
            parents + rng.choice([-1, 1], parents.shape),
            rng.integers(-limits, limits, parents.shape),
            np.where(rng.random(parents.shape) < 0.5, -limits, limits - 1),
        )
        each = (_BROOD, *[1] * (parents.ndim - 1))
        rate = 2.0 ** rng.integers(1, 5, each) / parents[0].size
        changed = np.choose(rng.integers(len(changes), size=each), changes).clip(-limits, limits - 1)
        brood = np.where(rng.random(parents.shape) < rate, changed, parents).astype(frames.dtype)
        frames, scores = np.concatenate([frames, brood]), np.concatenate([scores, merits(brood)])
    return frames[scores.argmax(0)], scores.max(0)
