"""A chain of dense layers as alkaid's adder graph, fully unrolled, pipelined to our rule for logic depth."""

import shutil
import tempfile
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from fpnet.base.templates import render
from fpnet.bench.peers.parts import Part, Range
from fpnet.bench.peers.sim import TOP, WIDEST_BEAT, Built
from fpnet.hw.yosys import netlist, synth

_HERE = Path(__file__).parent
_MODULE = "unrolled"
_SOLVER = {"hard_dc": 0, "search_all_decompose_dc": False}  # no adder deeper than it has to be
_OWN_STAGE_DELAY = 5  # the default of its --latency-cutoff
_MOST_ADDERS = 2  # in a row; Yosys maps three to eight levels

# alkaid's opcodes.
_NEGATE, _ADD, _SUBTRACT, _ADD_CONSTANT = -2, 0, 1, 4
_ADDERS = (_NEGATE, _ADD, _SUBTRACT, _ADD_CONSTANT)
_WIRES = (-1, 3, 5)  # input, slice and constant


def trace(part: Part) -> Any:
    """The part as one combinational program. Ties round up, which takes no logic beyond the bias."""
    from alkaid.trace import FVArray, trace

    source, size = part.layers[0].source, part.frames.shape[1]
    bounds = (np.full(size, value) for value in (source.low, source.high, 1))
    x = inputs = FVArray.from_lhs(*bounds, solver_options=_SOLVER)
    for layer in part.layers:
        x = x @ layer.weights.T.astype(np.float64)
        if not (activation := layer.activation):
            x = x + layer.bias.astype(np.float64)
            continue
        x = (x + layer.bias.astype(np.float64)) * 2.0**-activation.shift + 0.5 * (activation.shift > 0)
        signed, overflow = activation.range.signed, "SAT" if activation.range.full else "SAT_SYM"
        x = x.quantize(int(signed), activation.range.bits - signed, 0, overflow, "TRN")
    return trace(inputs, x, keep_dead_inputs=True)


def own_estimates(program: Any) -> dict[str, int]:
    """What alkaid expects of Vivado with its defaults: three-input adders, and its own delay model."""
    from alkaid.trace.passes import add_surrogate, dead_code_elimin, fuse_ternary_adders

    fused = add_surrogate(dead_code_elimin(fuse_ternary_adders(program)))
    return {"lut": round(fused.cost), "stages": max(1, ceil(fused.latency[1] / _OWN_STAGE_DELAY))}


def _adder_levels(op: Any, skipped_bits: int = 0) -> int:
    return 1 + max(1, ceil((sum(op.qint.kif) - skipped_bits) / 16))


def _levels(op: Any, ops: list[Any]) -> int:
    """As `fpnet.hw.yosys.netlist` counts them in what Yosys makes of alkaid's RTL."""
    if op.opcode in (_ADD, _SUBTRACT):
        a, b = (ops[index].qint.kif.fractional for index in op.addr)
        shift = op.data[0] + a - b
        # A difference has an inverter, and a second carry chain if the subtrahend has the lower bits.
        return _adder_levels(op, abs(shift)) + (op.opcode == _SUBTRACT) * (1 + 2 * (shift < 0))
    if op.opcode in _ADDERS:
        return _adder_levels(op)
    return int(op.opcode not in _WIRES)


def staged(program: Any, most: int, output_levels: int) -> tuple[Any, int]:
    """The program with each operation in the earliest stage that has room, and the number of stages.

    alkaid cuts a pipeline by its own delay model, which knows nothing of our rule. So it gets ours.
    """
    after = {
        index: output_levels + negated * _adder_levels(program.ops[index])
        for index, negated in zip(program.out_idxs, program.out_negs, strict=True)
    }
    stages: list[int] = []
    depths: list[tuple[int, int]] = []  # levels and adders from the start of the stage
    for index, op in enumerate(program.ops):
        stage = max((stages[source] for source in op.input_ids), default=1)
        own = _levels(op, program.ops) + after.get(index, 0), int(op.opcode in _ADDERS)
        before = [(0, 0), *(depths[source] for source in op.input_ids if stages[source] == stage)]
        levels, adders = (max(depth[kind] for depth in before) + own[kind] for kind in (0, 1))
        fits = len(before) == 1 or (levels <= most and adders <= _MOST_ADDERS)
        stages.append(stage if fits else stage + 1)
        depths.append((levels, adders) if fits else own)
    ops = [op._replace(latency=float(stage)) for op, stage in zip(program.ops, stages, strict=True)]
    return program._replace(ops=ops), max(stages)


def generate(part: Part, program: Any, most_levels: int, folder: Path) -> tuple[Built, int]:
    """Write the RTL of `trace(part)` to `folder`. Also returns its number of stages."""
    from alkaid.codegen import RTLModel
    from alkaid.trace import to_pipeline

    # alkaid pads every output to one format, and drops low bits that are always zero.
    signed, integers, fraction = (int(most) for most in np.max([q.kif for q in program.out_qint], axis=0))
    values = Range(-signed * 2 ** (integers + fraction), 2 ** (integers + fraction) - 1)
    size = program.shape[1]
    lanes = part.lanes_out or max(
        n for n in range(1, size + 1) if size % n == 0 and n * values.bits <= WIDEST_BEAT
    )
    program, stages = staged(program, most_levels, output_levels=int(lanes < size))
    pipeline = to_pipeline(program, n_stages=stages, verbose=False, reg_inp=False, reg_out=False)
    with tempfile.TemporaryDirectory(prefix="fpnet-alkaid-") as scratch:
        RTLModel(pipeline, scratch, _MODULE, print_latency=False, ternary_fuse=False).write()
        sources = [Path(shutil.copy(file, folder)) for file in sorted(Path(scratch).glob("src/**/*.v"))]
    beats_in, top = program.shape[0] // part.lanes_in, folder / f"{TOP}.sv"
    top.write_text(
        render(
            _HERE / "templates/alkaid.sv.j2",
            module=f"{_MODULE}_wrapper",
            width_in=part.lanes_in * part.layers[0].source.bits,
            beats_in=beats_in,
            width_out=lanes * values.bits,
            beats_out=size // lanes,
            stages=stages,
        )
    )
    sources += [Path(shutil.copy(_HERE / "rtl/peer_ports.sv", folder)), top]
    expected = part.outputs(ties_up=[layer.name for layer in part.layers]) >> -fraction
    return Built(sources, lanes, values, expected, beats_in + stages + size // lanes - 1), stages


def count(built: Built, log: Path) -> dict[str, float]:
    """Resources and logic depth, by the Yosys flow that counts our cores."""
    # There is no multiplier, and the search for adders to pack into DSPs takes quadratic time.
    cells = synth.map_to_cells(built.sources, TOP, [], log, "-nodsp")
    levels = netlist.deepest_path(cells, netlist.lut_levels).levels
    return netlist.sizes(cells, lambda cell: TOP)[TOP] | {"logic_levels": levels}
