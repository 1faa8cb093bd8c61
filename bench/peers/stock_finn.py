"""The FINN project's RTL, simulated and mapped. The same with Requant, which is smaller but not exact."""

from dataclasses import replace

from fpnet.base.progress import say
from fpnet.base.sources import digest
from fpnet.bench.peers.figures import FINN, FINN_REQUANT, Cache, Figures, contents, together
from fpnet.bench.peers.sim import simulate
from fpnet.hls_export.finn.chains import Chain, Vectors
from fpnet.hls_export.finn.graph import execute, graph
from fpnet.hls_export.finn.project import Target, write_network
from fpnet.hls_export.finn.stitch import Rtl
from fpnet.hw import tools
from fpnet.hw.yosys import mapping
from fpnet.hw.yosys.netlist import Size

_READ_OPTIONS = "--allow-use-before-declare --ignore-assertions --ignore-timing -Wno-undefined-param-override"
_FEWEST_FRAMES = 3
_CYCLES_SIMULATED = 5000  # about, before stalls


def fastest(chain: Chain, vectors: Vectors, target: Target, cache: Cache) -> list[Figures]:
    """Such a design fills the chip, so it is not mapped."""
    designs = [_measured(FINN, chain, vectors, target, cache, mapped=False)]
    if relaxed := _with_requant(chain):
        plan = target.plan(relaxed)
        designs.append(Figures(FINN_REQUANT, plan.cycles, dsps=plan.dsps))
    return designs


def smallest(vectors: dict[Chain, Vectors], target: Target, cache: Cache, exact_too: bool) -> list[Figures]:
    """A core's networks side by side. Each has the whole deadline, even one that waits for another.

    Where Requant can stand in for thresholds, the exact design is far larger, and is built only if asked for.
    """
    relaxed = {chain: _with_requant(chain) for chain in vectors}
    designs = []
    if exact_too or not any(relaxed.values()):
        parts = [_measured(FINN, chain, own, target, cache) for chain, own in vectors.items()]
        designs.append(together(FINN, parts))
    if any(relaxed.values()):
        parts = []
        for chain, own in vectors.items():
            given = relaxed[chain] or chain
            expected = replace(own, outputs=execute(graph(given), own.inputs))
            parts.append(_measured(FINN_REQUANT, given, expected, target, cache))
        designs.append(together(FINN_REQUANT, parts))
    return designs


def size(rtl: Rtl) -> Size:
    sources = [source for source in rtl.sources if source.suffix != ".vlt"]
    return mapping.map_to_cells(
        mapping.Rtl(sources, rtl.top, has_primitives=True, read_options=_READ_OPTIONS)
    ).size()


def _with_requant(chain: Chain) -> Chain | None:
    """Not in a chain with convolutions, where FINN would spend a DSP on each residual sum's clip."""
    relaxed = chain.relaxed()
    return relaxed if not chain.convolves and any(layer.requantised for layer in relaxed.layers) else None


def _measured(
    design: str, chain: Chain, vectors: Vectors, target: Target, cache: Cache, mapped: bool = True
) -> Figures:
    plan, deadline = target.plan(chain), target.deadlines.get(chain.core)
    if deadline and plan.cycles > deadline:
        return Figures(design, plan.cycles, note=f"no folding of the {chain.name} meets the deadline")
    say(f"{design}: the {chain.name} in {plan.cycles:,} cycles...")
    count = max(_FEWEST_FRAMES, _CYCLES_SIMULATED // plan.cycles)
    vectors = Vectors(vectors.inputs[:count], vectors.outputs[:count])
    folder = cache.workplace(
        f"{'requant' if design == FINN_REQUANT else 'finn'}-{chain.name}-{deadline or 0}"
    )
    rtl, last = write_network(chain, plan, target, vectors, folder), chain.layers[-1]
    if not last.activation:
        vectors = replace(vectors, outputs=vectors.outputs - last.bias)
    files = contents((folder / "rtl").iterdir())
    cycles = cache.kept(int, lambda: simulate(rtl, vectors, plan.cycles), files, vectors)
    flow = digest(mapping.__name__), tools.version("yosys")
    counted = cache.kept(Size, lambda: size(rtl), files, flow) if mapped else None
    late = deadline and cycles > deadline
    note = (
        f"back-pressure makes the {chain.name} {cycles - plan.cycles} cycles slower than modelled"
        if late
        else ""
    )
    return Figures(design, cycles, len(vectors.inputs), counted, plan.dsps, note)
