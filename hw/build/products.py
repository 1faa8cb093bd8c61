"""What is validly built in a build folder, wherever it was built, and why the rest is not."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fpnet.base.errors import FpnetError
from fpnet.hw.build import stamps
from fpnet.hw.build.plan import PLAN, SELFTEST, BuildPlan
from fpnet.hw.build.stamps import Checksums
from fpnet.hw.ecp5 import reports as nextpnr
from fpnet.hw.vivado import reports as vivado

OUTPUTS = ("*.bit", "*.hwh", "*.dcp", "xsa", "reports", "built", "vivado*.log")  # what the tools write
NOT_BUILT = "not built"


@dataclass(frozen=True)
class Product:
    file: Path
    tool: str  # "vivado" or "nextpnr"
    model: str  # the digest that it powers up with: with loadable weights, maybe not the folder's
    timing: dict[str, float]
    utilisation: dict[str, float]


@dataclass(frozen=True)
class Built:
    designs: dict[str, Product] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)  # the other designs, and why

    @property
    def complete(self) -> bool:
        return bool(self.designs) and not self.missing

    def report(self) -> dict[str, Any]:
        """The keys that report.json gains."""
        if (routed := self.designs.get(SELFTEST)) and routed.tool == "nextpnr":
            return {"routed": routed.timing | routed.utilisation}
        figures = {
            name: {"timing": product.timing, "utilisation": product.utilisation}
            for name, product in self.designs.items()
        }
        return {"vivado": figures} if figures else {}


def read(folder: Path) -> Built:
    try:
        plan, verified = BuildPlan.load(folder), Checksums.load(folder / stamps.VERIFIED)
    except FpnetError:
        return Built(missing={"any": f"the folder has no whole {PLAN} and {stamps.VERIFIED}"})
    built = Built()
    for design in plan.bitstreams:
        try:
            built.designs[design] = _product(folder, plan, verified, design)
        except FpnetError as reason:
            built.missing[design] = str(reason)
    return built


def _product(folder: Path, plan: BuildPlan, verified: Checksums, design: str) -> Product:
    bitstream, stamp_name = f"{design}.bit", stamps.stamp_of(design)
    reports = nextpnr if plan.tool == "nextpnr" else vivado
    if not (folder / stamp_name).exists():
        if (folder / bitstream).exists():
            raise FpnetError(f"nothing shows what {bitstream} was built from: {stamp_name} is missing")
        tried = any((folder / name).exists() for name in reports.report_files(design))
        raise FpnetError("its build failed or was stopped" if tried else NOT_BUILT)

    stamp, fixed = Checksums.load(folder / stamp_name), verified.of("fixed")
    inputs = {
        name: digest for name, digest in stamp.of("input").items() if name not in verified.of("loadable")
    }
    outputs = stamp.of("output")
    if PLAN not in inputs or not {bitstream, *reports.report_files(design)} <= set(outputs):
        raise FpnetError(f"{stamp_name} is cut short")
    unverified = [name for name, digest in inputs.items() if fixed.get(name, digest) != digest]
    if names := unverified or stamps.changed(folder, inputs):
        raise FpnetError(f"it was built from another {names[0]}")
    if names := stamps.changed(folder, outputs):
        raise FpnetError(f"{names[0]} is missing, or is not the file that was built")
    figures = reports.read_figures(folder, design, plan.bitstreams[design].clock_mhz)
    return Product(folder / bitstream, plan.tool, stamp.model, *figures)
