"""The handshake blocks, proved for all time and from any power-up state with Yosys and its ABC."""

import subprocess
from pathlib import Path

import pytest

from fpnet.hls_export.ops.node import RTL
from fpnet.hw import tools

SOURCES = [
    *(
        RTL / f"fpnet_{name}.sv"
        for name in ("pkg", "counter", "divider", "pointer", "fifo", "fork", "merge", "demux")
    ),
    Path(__file__).with_name("handshake_proof.sv"),
]


def prove(folder, block, depth=2, through=0, fault=("", "")):
    for source in SOURCES:
        (folder / source.name).write_text(source.read_text().replace(*fault))
    parameters = f'-G BLOCK="{block}" -G DEPTH={depth} -G THROUGH={through}'
    (folder / "options").write_text(parameters.replace('"', '\\"'))
    files = " ".join(source.name for source in SOURCES)
    script = [
        f"read_slang --allow-use-before-declare --top handshake_proof -f options {files}",
        "prep -flatten; memory_map; techmap; dffunmap; setundef -anyseq; aigmap; opt_clean",
        "write_aiger -zinit proof.aig",
    ]
    yosys = tools.find("yosys")
    subprocess.run([yosys, "-q", "-p", "; ".join(script)], cwd=folder, check=True)
    command = [yosys.with_name("yosys-abc"), "-c", "read proof.aig; pdr -T 200"]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("block", "depth", "through"),
    [("fifo", 1, 0), ("fifo", 2, 0), ("fifo", 3, 0), ("fork", 2, 0), ("fork", 2, 1)]
    + [(block, 2, 0) for block in ("merge", "demux")],
)
def test_no_beat_is_lost_repeated_or_reordered(tmp_path, block, depth, through):
    assert "Property proved" in prove(tmp_path, block, depth, through)


@pytest.mark.parametrize(
    ("block", "fault"),
    [
        ("fifo", ("pop || free != 1", "1'b1")),
        ("fifo", ("push || filled != 1", "push")),
        ("fork", ("s_ready = &room", "s_ready = |room")),
        ("merge", ("step(take && last)", "step(take)")),
        ("demux", ("s_ready = room[current]", "s_ready = room[0]")),
    ],
)
def test_the_proof_fails_for_a_faulty_block(tmp_path, block, fault):
    assert "was asserted in frame" in prove(tmp_path, block, fault=fault)
