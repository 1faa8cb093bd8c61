"""The edits without which Verilator or Yosys cannot take FINN's RTL. They go into copies."""

import re
from pathlib import Path

from fpnet.base.errors import FpnetError

_NETTYPE = re.compile(r"^`default_nettype.*$", re.MULTILINE)  # Yosys refuses it inside a module
_PATCHES = {
    # Under back-pressure the output queue overflows, and results are lost.
    "mvu_vvu_axi.sv": [(r"(MAX_IN_FLIGHT = CORE_PIPELINE_DEPTH);", r"\1 + 2;")],
    # Verilator evaluates no constant function that is declared in a generate block: move it to the module.
    "add_multi.sv": [
        (
            r"(\tuwire \[SUM_WIDTH-1:0\]  sum0;.*?)"
            r"(\t\ttypedef [^\n]*leaf_load_t.*?endfunction : init_leaf_loads\n)",
            r"\2\1",
        )
    ],
    # Nor one that returns an unpacked structure.
    "fifo.sv": [(r"typedef struct( \{[^}]*\} abits_t;)", r"typedef struct packed\1")],
    # Yosys takes no non-blocking assignment in an initial block, nor a slice that parameters leave empty.
    "mvu.sv": [(r"Dirty <= 0;", "Dirty = 0;")],
    "thresholding.sv": [(r"p\.ptr\[M-1:SN\+1\]", "(p.ptr[M-1:0] >> SN+1)")],
    "requant_decoupled.sv": [
        (r"\|P3\[\$left\(P3\)-1:SHIFT_MAX\+N\]", "|(P3[$left(P3)-1:0] >> SHIFT_MAX+N)"),
        (r"\|shifted\[\$left\(shifted\):N\]", "|(shifted >> N)"),
    ],
    # The weights' write port is tied off. Yosys does not see that through FINN's AXI-Lite, and would keep it.
    "memstream_axi.sv": [(r"mem_ce = config_ce;", "mem_ce = 0;")],
}


def patched(source: Path) -> str:
    text = _NETTYPE.sub("", source.read_text(encoding="utf-8"))
    for pattern, replacement in _PATCHES.get(source.name, ()):
        text, count = re.subn(pattern, replacement, text, flags=re.DOTALL)
        if count != 1:
            raise FpnetError(f"{source}: not the file that fpnet knows. It needs finn-plus 1.6.1.")
    return text
