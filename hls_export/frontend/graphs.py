"""A network's three graphs for each core: QONNX, streamlined, and the integer reference."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import onnx

from fpnet.hls_export.frontend.qonnx_export import export
from fpnet.hls_export.frontend.reference import reference
from fpnet.hls_export.frontend.streamline import streamline
from fpnet.model.network import Network


def write_graphs(network: Network, folder: Path) -> None:
    with _same_names():
        cores = export(network)
    for core, qonnx in cores.items():
        qonnx.save(str(folder / f"{core}.qonnx.onnx"))
        graph = streamline(qonnx)
        graph.save(str(folder / f"{core}.finn.onnx"))
        onnx.save(reference(graph), folder / f"{core}.onnx")


@contextmanager
def _same_names() -> Iterator[None]:
    """QONNX draws tensor names at random, and a file that differs would make every later stage stale."""
    state = random.getstate()
    random.seed(0)
    try:
        yield
    finally:
        random.setstate(state)
