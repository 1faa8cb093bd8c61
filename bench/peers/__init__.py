"""Stock FINN and alkaid on a run's own weights. See docs/peers.md."""

from fpnet.bench.peers.measure import compare
from fpnet.bench.peers.table import render

__all__ = ["compare", "render"]
