"""Stock FINN and alkaid on a run's own weights. See docs/peers.md."""

from fpnet.bench.peers.measure import compare, render

__all__ = ["compare", "render"]
