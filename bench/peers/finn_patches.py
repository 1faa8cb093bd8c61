"""The edits without which FINN's RTL does not run in Verilator. They go into copies and cost no cycle."""

import re
from pathlib import Path

from fpnet.base.errors import FpnetError

_PATCHES = {
    # Under back-pressure the output queue overflows, and results are lost.
    "mvu_vvu_axi.sv": (r"(MAX_IN_FLIGHT = CORE_PIPELINE_DEPTH);", r"\1 + 2;"),
    # Verilator evaluates no constant function that is declared in a generate block: move it to the module.
    "add_multi.sv": (
        r"(\tuwire \[SUM_WIDTH-1:0\]  sum0;.*?)"
        r"(\t\ttypedef [^\n]*leaf_load_t.*?endfunction : init_leaf_loads\n)",
        r"\2\1",
    ),
    # Nor one that returns an unpacked structure.
    "fifo.sv": (r"typedef struct( \{[^}]*\} abits_t;)", r"typedef struct packed\1"),
}


def patched(source: Path) -> str:
    text = source.read_text(encoding="utf-8")
    if source.name not in _PATCHES:
        return text
    text, count = re.subn(*_PATCHES[source.name], text, flags=re.DOTALL)
    if count != 1:
        raise FpnetError(f"{source}: not the file that the peer benchmark knows. It needs finn-plus 1.6.1.")
    return text
