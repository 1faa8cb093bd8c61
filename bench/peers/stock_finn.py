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


def smallest(vectors: dict[Chain, Vectors], target: Target, cache: Cache) -> list[Figures]:
    """A core's networks side by side. Each has the whole deadline, even one that waits for another."""
    exact, relaxed = [], []
    for chain, own in vectors.items():
        exact.append(_measured(FINN, chain, own, target, cache))
        relaxed.append(exact[-1])
        if other := _with_requant(chain):
            own = replace(own, outputs=execute(graph(other), own.inputs))
            relaxed[-1] = _measured(FINN_REQUANT, other, own, target, cache)
    best = [
        min(pair, key=lambda each: each.area or float("inf")) for pair in zip(exact, relaxed, strict=True)
    ]
    return [together(FINN, exact), *([together(FINN_REQUANT, best)] if best != exact else [])]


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
    return Figures(design, cycles, len(vectors.inputs), counted, plan.dsps)
