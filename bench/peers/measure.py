"""Stock FINN and alkaid on a run's own weights, beside our designs for the same layers."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from importlib import metadata, util
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fpnet.base.errors import FpnetError
from fpnet.base.files import write_json
from fpnet.bench.peers import alkaid, ours, stock_finn
from fpnet.bench.peers.figures import OURS, Cache, Comparison, Contest, together
from fpnet.flow.run.folder import Run
from fpnet.flow.stages.vectors import stimulus
from fpnet.hls_export.finn.chains import Chain, Vectors
from fpnet.hls_export.finn.cut import chains
from fpnet.hls_export.finn.project import Target, reference_vectors
from fpnet.hw.design import Design
from fpnet.model.spec import read_spec

DEADLINES_US = (16, 4, 1)
_FRAMES = 16


@dataclass(frozen=True)
class _Field:
    """What every contest shares."""

    built: Design
    export: Path
    frames: NDArray[np.signedinteger]
    vectors: dict[Chain, Vectors]
    cache: Cache

    @property
    def target(self) -> Target:
        board = self.built.board
        return Target(board.name, board.part, self.built.clock_mhz, board.budget["dsp"])

    def ours(self, deadline: str, mapped: bool = True) -> ours.Measured:
        return ours.measure(self.built, self.export, self.frames, deadline, mapped, self.cache)


def compare(run_folder: Path, with_alkaid: bool = True) -> Comparison:
    """Measure, or take what the run's cache holds, and write peers/peers.json in the run."""
    run = Run.open(run_folder)
    if not run.record("rtl"):
        raise FpnetError(f"{run.path}: not compiled yet. Finish it with `fpnet run --out {run.path}`.")
    built, export = Design.load(run.path / "rtl"), run.path / "export"
    frames = stimulus(run, _FRAMES, outside=False)
    vectors = {chain: reference_vectors(export, chain, frames) for chain in chains(export)}
    field = _Field(built, export, frames, vectors, Cache(run.cache / "peers"))

    no_alkaid = _why_no_alkaid(list(vectors)) if with_alkaid else "It was not asked for."
    contests = [contest for deadline in DEADLINES_US for contest in _at_deadline(field, deadline)]
    contests += _fastest(field, with_alkaid=not no_alkaid)
    result = Comparison(
        read_spec(run.path / "train").preset,
        built.board.name,
        built.clock_mhz,
        {name: metadata.version(name) for name in ["finn-plus", *([] if no_alkaid else ["alkaid"])]},
        contests,
        [f"alkaid was not measured. {no_alkaid}"] if no_alkaid else [],
    )
    (run.path / "peers").mkdir(exist_ok=True)
    write_json(run.path / "peers/peers.json", asdict(result))
    return result


def _why_no_alkaid(networks: list[Chain]) -> str:
    if any(layer.positions for chain in networks for layer in chain.layers):
        return "It is given plain dense layers only."
    return "" if util.find_spec("alkaid") else "It is optional; `pip install alkaid` adds it."


def _fastest(field: _Field, with_alkaid: bool) -> Iterator[Contest]:
    own = field.ours("", mapped=with_alkaid)  # FINN's designs are not mapped here, but alkaid's are
    for chain, vectors in field.vectors.items():
        designs = [own[chain.role]] if chain.name == chain.role else []
        designs += stock_finn.fastest(chain, vectors, field.target, field.cache)
        if with_alkaid:
            designs.append(alkaid.measure(chain, vectors, field.cache))
        yield Contest(chain.name, None, designs)
    for core in field.built.cores:
        yield Contest(core.upper(), None, [own[core]])


def _at_deadline(field: _Field, deadline_us: float) -> Iterator[Contest]:
    cycles = int(deadline_us * field.built.clock_mhz)
    target = replace(field.target, deadlines=dict.fromkeys(field.built.cores, cycles))
    own = field.ours(f"{deadline_us}us")
    for core in field.built.cores:
        vectors = {chain: each for chain, each in field.vectors.items() if chain.core == core}
        designs = [together(OURS, [own[role] for role in {chain.role for chain in vectors}])]
        designs += [own[core]] if own[core].size else []
        designs += stock_finn.smallest(vectors, target, field.cache, exact_too=deadline_us == DEADLINES_US[0])
        yield Contest(core.upper(), deadline_us, designs)
