"""`compact` at shapes that the compiler was not tuned on: `python -m fpnet.bench.shapes OUT [DEADLINE]`.

Each is a codec alone, trained on a channel model. Training is quick: the hardware depends on the networks'
shapes, and hardly on their weights.
"""

import sys
from pathlib import Path

from fpnet.base.errors import FpnetError
from fpnet.flow import api
from fpnet.hw.design import CORES

SHAPES = (("250x4x2", 400), ("500x8x2", 100))  # and bits
_VERIFIED_FRAMES = 32
_COLUMNS = (
    "Shape",
    "Bits",
    "Core",
    "Predicted",
    "Simulated",
    "Mismatches",
    "Estimated LUTs",
    "DSPs",
    "BRAM36",
)


def rows(out: Path, shape: str, bits: int, deadline: str | None) -> list[list[str]]:
    report = api.run(
        out / f"{shape}-{bits}",
        channel="wide",
        shape=shape,
        bits=bits,
        schedule="quick",
        deadline=deadline,
        frames=_VERIFIED_FRAMES,
    )

    def figures(core: str) -> list[float]:
        cycles = [source[f"{core}_cycles"] for source in (report["compile"]["predicted"], report["latency"])]
        size = report["compile"]["estimated"][core]
        return [*cycles, report["verify"]["mismatches"], round(size["lut"]), size["dsp"], size["bram36"]]

    return [[shape, str(bits), core.upper(), *(f"{each:,g}" for each in figures(core))] for core in CORES]


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    out, deadline, *_ = *sys.argv[1:], ""
    try:
        found = [row for shape, bits in SHAPES for row in rows(Path(out), shape, bits, deadline)]
    except FpnetError as error:
        sys.exit(str(error))
    for cells in (_COLUMNS, ["---"] * len(_COLUMNS), *found):
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
