"""The cost model against Yosys, along a run's curve: `python -m fpnet.bench.sizing RUN [DEADLINE...]`.

Without deadlines it takes every point of the sweep. `default` stands for no deadline. The run's other
settings hold, and the run is only read.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from fpnet.base.errors import FpnetError
from fpnet.flow.deployed import Exported
from fpnet.flow.run.folder import Run
from fpnet.flow.stages.rtl import compile_exported
from fpnet.hls_export.lowering import sweep_core
from fpnet.hw.design import CORES
from fpnet.hw.stitch import requests
from fpnet.hw.yosys import synth

_COLUMNS = (
    "Core",
    "DEADLINE",
    "Cycles",
    "Estimated LUTs",
    "LUTs",
    "Error",
    "DSPs",
    "BRAM36",
    "Levels",
    "Fan-out",
)


def swept(run: Run, core: str) -> list[str]:
    exported = run.path / "export"
    asked = requests(exported, Exported.read(exported).code_bits, run.settings.board(), run.settings.sizing())
    return [point.deadline or "default" for point in sweep_core(exported / f"{core}.finn.onnx", asked[core])]


def row(run: Run, core: str, deadline: str) -> list[str]:
    """The other core is given all the time that it can use, which makes it quick to compile."""
    times = [f"{other}=1s" for other in CORES if other != core] + [f"{core}={deadline}"] * (
        deadline != "default"
    )
    with TemporaryDirectory() as folder:
        design = compile_exported(
            run.path / "export", run.settings.changed(deadline=",".join(times)), Path(folder)
        )
        counted = synth.measure(synth.map_core(design, core))
    estimate = design.cores[core].estimate["lut"]
    counts = (counted.dsp, counted.bram36, counted.logic_levels, counted.fan_out)
    return [
        core.upper(),
        deadline,
        *(f"{figure:,.0f}" for figure in (design.cores[core].cycles, estimate, counted.lut)),
        f"{estimate / counted.lut - 1:+.0%}",
        *(f"{count:,g}" for count in counts),
    ]


def table(run: Run, deadlines: Sequence[str]) -> Iterator[Sequence[str]]:
    yield from (_COLUMNS, ["---"] * len(_COLUMNS))
    for core in CORES:
        yield from (row(run, core, deadline) for deadline in deadlines or swept(run, core))


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    try:
        for cells in table(Run.open(sys.argv[1]), sys.argv[2:]):
            print(f"| {' | '.join(cells)} |", flush=True)
    except FpnetError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
