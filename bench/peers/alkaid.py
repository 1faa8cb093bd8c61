"""A chain of dense layers as alkaid's adder graph, fully unrolled, pipelined to our rule for logic depth."""

import shutil
import tempfile
from dataclasses import replace
from importlib import metadata
from math import ceil, prod
from pathlib import Path
from typing import Any

import numpy as np

from fpnet.base.progress import say
from fpnet.base.sources import digest
from fpnet.base.templates import render
from fpnet.bench.peers.figures import ALKAID, Cache, Figures
from fpnet.bench.peers.sim import simulate
from fpnet.hls_export.finn.chains import Chain, Range, Vectors
from fpnet.hls_export.finn.graph import execute, graph
from fpnet.hls_export.finn.stitch import Rtl, Stream
from fpnet.hw import tools
from fpnet.hw.yosys import mapping, synth
from fpnet.hw.yosys.timing import MOST_LEVELS

_HERE = Path(__file__).parent
_MODULE = "unrolled"
_SOLVER = {"hard_dc": 0, "search_all_decompose_dc": False}  # no adder deeper than it has to be
_OWN_STAGE_DELAY = 5  # the default of its --latency-cutoff
_LEVELS_TRIED = (MOST_LEVELS, MOST_LEVELS - 2)  # the second leaves one adder in a stage
_MOST_ADDERS = 2  # in a row; Yosys maps three to eight levels

# alkaid's opcodes.
_NEGATE, _ADD, _SUBTRACT, _ADD_CONSTANT = -2, 0, 1, 4
_ADDERS = (_NEGATE, _ADD, _SUBTRACT, _ADD_CONSTANT)
_WIRES = (-1, 3, 5)  # input, slice and constant


def measure(chain: Chain, vectors: Vectors, cache: Cache) -> Figures:
    """Ties round up, which takes no logic beyond the bias."""
    layers = [
        replace(x, activation=x.activation and replace(x.activation, ties_up=True)) for x in chain.layers
    ]
    chain = replace(chain, layers=tuple(layers)).relaxed()

    def measured() -> Figures:
        say(f"alkaid: the {chain.name}...")
        program = trace(chain)
        for levels in _LEVELS_TRIED:
            rtl, stages, dropped_bits = generate(
                chain, program, levels, cache.workplace(f"alkaid-{chain.name}")
            )
            # There is no multiplier, and the search for adders to pack into DSPs takes quadratic time.
            netlist = mapping.map_to_cells(mapping.Rtl(rtl.sources, rtl.top, map_options="-nodsp"))
            if (reached := synth.measure(netlist).logic_levels) <= MOST_LEVELS:
                break
        expected = Vectors(vectors.inputs, execute(graph(chain), vectors.inputs) >> dropped_bits)
        cycles = simulate(rtl, expected, sum(chain.input_shape) + stages + sum(chain.output_shape))
        own_stages, own_luts = own_estimates(program)
        note = (
            f"{stages} stages of up to {reached} logic levels. By its own estimates, which are for Vivado, "
            f"it needs {own_stages} stages and {own_luts:,} LUTs."
        )
        return Figures(ALKAID, cycles, len(vectors.inputs), netlist.size(), note=note)

    versions = metadata.version("alkaid"), tools.version("yosys"), digest(__name__)
    return cache.kept(Figures, measured, chain, vectors, versions)


def trace(chain: Chain) -> Any:
    """The chain as one combinational program."""
    from alkaid.trace import FVArray, trace

    source, size = chain.layers[0].source, prod(chain.input_shape)
    bounds = (np.full(size, value) for value in (source.low, source.high, 1))
    x = inputs = FVArray.from_lhs(*bounds, solver_options=_SOLVER)
    for layer in chain.layers:
        x = x @ layer.weights.T.astype(np.float64) + layer.bias.astype(np.float64)
        if activation := layer.activation:
            signed = int(activation.range.signed)
            bits = np.array(
                [Range(int(a), int(b)).bits for a, b in zip(activation.low, activation.high, strict=True)]
            )
            x = x * activation.gain + 0.5 * (activation.gain < 1)
            x = x.quantize(signed, bits - signed, 0, "SAT", "TRN")
    return trace(inputs, x, keep_dead_inputs=True)


def own_estimates(program: Any) -> tuple[int, int]:
    """The stages and LUTs that alkaid expects of Vivado: with three-input adders, by its own delay model."""
    from alkaid.trace.passes import add_surrogate, dead_code_elimin, fuse_ternary_adders

    fused = add_surrogate(dead_code_elimin(fuse_ternary_adders(program)))
    return max(1, ceil(fused.latency[1] / _OWN_STAGE_DELAY)), round(fused.cost)


def _adder_levels(op: Any, skipped_bits: int = 0) -> int:
    return 1 + max(1, ceil((sum(op.qint.kif) - skipped_bits) / 16))


def _levels(op: Any, ops: list[Any]) -> int:
    """As `fpnet.hw.yosys.timing` counts them in what Yosys makes of alkaid's RTL."""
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


def generate(chain: Chain, program: Any, most_levels: int, folder: Path) -> tuple[Rtl, int, int]:
    """Write `trace(chain)` to the new `folder`. Also returns its stages, and the low bits that it drops."""
    from alkaid.codegen import RTLModel
    from alkaid.trace import to_pipeline

    # alkaid pads every output to one format, and drops low bits that are always zero.
    signed, integers, fraction = (int(most) for most in np.max([q.kif for q in program.out_qint], axis=0))
    values_in, values_out = program.shape
    source_range = chain.layers[0].source
    source = Stream(chain.input_shape[-1], source_range.bits, source_range.signed)
    result = Stream(chain.output_shape[-1], signed + integers + fraction, bool(signed))
    program, stages = staged(program, most_levels, output_levels=int(result.lanes < values_out))
    pipeline = to_pipeline(program, n_stages=stages, verbose=False, reg_inp=False, reg_out=False)
    folder.mkdir()
    with tempfile.TemporaryDirectory(prefix="fpnet-alkaid-") as scratch:
        RTLModel(pipeline, scratch, _MODULE, print_latency=False, ternary_fuse=False).write()
        sources = [Path(shutil.copy(file, folder)) for file in sorted(Path(scratch).glob("src/**/*.v"))]
    top = folder / "peer.sv"
    top.write_text(
        render(
            _HERE / "templates/alkaid.sv.j2",
            module=f"{_MODULE}_wrapper",
            width_in=source.lanes * source.bits,
            beats_in=values_in // source.lanes,
            width_out=result.lanes * result.bits,
            beats_out=values_out // result.lanes,
            stages=stages,
        )
    )
    sources += [Path(shutil.copy(_HERE / "rtl/peer_ports.sv", folder)), top]
    return Rtl(sources, top.stem, source, result), stages, -fraction
