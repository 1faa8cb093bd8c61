"""The report page's original and reconstructed BFMs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fpnet.flow.deployed import HeldOut
from fpnet.flow.page.plot import Line, Plot, linear
from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.model.lanes import from_port
from fpnet.wifi.bfm import Bfms, sgcs

_CANDIDATES = 201
_SHOWN = {"median": 0.5, "5th percentile": 0.05}  # by SGCS: a fixed rule, so that no example flatters


@dataclass(frozen=True)
class Example:
    rank: str
    among: int
    frame: int  # its place in the test split
    zone: str
    sgcs: float
    plots: list[Plot]  # one for each antenna and stream


def examples(export: Path, held_out: HeldOut, zones: list[str]) -> list[Example]:
    count = min(len(held_out.test), _CANDIDATES)
    frames = np.arange(count) * len(held_out.test) // count
    v = held_out.test[frames]
    decoded = from_port(run_reference(export, held_out.test_input[frames]).bfm, v.shape[-1])
    similarity = [sgcs(a[None], b[None]) for a, b in zip(v, decoded, strict=True)]
    order = np.argsort(similarity, kind="stable")
    chosen = {rank: order[round(share * (count - 1))] for rank, share in _SHOWN.items()}
    return [
        Example(
            rank,
            count,
            frames[i],
            zones[held_out.zone[frames[i]]] if zones else "",
            similarity[i],
            _plots(v[i], decoded[i]),
        )
        for rank, i in chosen.items()
    ]


def _plots(v: Bfms, decoded: Bfms) -> list[Plot]:
    """Both are [tones, antennas, streams]."""
    # A column's common phase steers no beam, and training may leave it free; drawn, it would look like error.
    decoded = decoded * np.exp(1j * np.angle((decoded.conj() * v).sum(axis=1, keepdims=True)))
    tones, antennas, streams = v.shape
    reach = 1.05 * float(np.abs([v.real, v.imag, decoded.real, decoded.imag]).max())
    x, y = linear("tone", 0, tones - 1, whole=True), linear("", -reach, reach, steps=4)

    def plot(antenna: int, stream: int) -> Plot:
        lines = [
            Line(f"{colour} {kind}", np.arange(tones), part(values[:, antenna, stream]))
            for kind, values in (("original", v), ("decoded", decoded))
            for colour, part in (("first", np.real), ("second", np.imag))
        ]
        return Plot(f"Antenna {antenna + 1}" + f", stream {stream + 1}" * (streams > 1), x, y, lines)

    return [plot(antenna, stream) for stream in range(streams) for antenna in range(antennas)]
