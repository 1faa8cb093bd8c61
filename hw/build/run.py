"""Builds a folder's bitstreams with the board's tools, and programs the self-test."""

from pathlib import Path

from fpnet.base.errors import FpnetError
from fpnet.base.progress import say
from fpnet.hw.build import products, stamps
from fpnet.hw.build.plan import SELFTEST, BuildPlan
from fpnet.hw.build.products import NOT_BUILT, Built
from fpnet.hw.design import CORES
from fpnet.hw.ecp5 import runner as nextpnr
from fpnet.hw.vivado import runner as vivado


def build(folder: Path, vivado_command: str | None = None) -> Built:
    """Build what is not validly built yet."""
    verified, plan = stamps.check_verified(folder), BuildPlan.load(folder)
    if not plan.bitstreams:
        raise FpnetError(f"There is no bitstream to build: {plan.no_selftest}. The cores are in {folder}.")
    if plan.no_selftest:
        say(f"There is no self-test: {plan.no_selftest}.")
    if missing := products.read(folder).missing:
        for design, reason in missing.items():
            if reason != NOT_BUILT:
                say(f"{design}.bit must be built again: {reason}.")
        if plan.tool == "nextpnr":
            nextpnr.build(folder, plan, verified)
        else:
            vivado.build(folder, list(missing), vivado_command)

    built = products.read(folder)
    if built.missing:
        design, reason = next(iter(built.missing.items()))
        raise FpnetError(f"{folder}: the build left no valid {design}.bit: {reason}.")
    for design, product in built.designs.items():
        say(f"{product.file} {_advice(design, product.model, verified.model)}")
    return built


def _advice(design: str, built_with: str, model: str) -> str:
    """A digest is 8 hex digits for the STA's encoder, then 8 for the AP, whose file names the encoder too."""
    if built_with == model:
        return f"holds model {model}."
    same_encoder = built_with[:8] == model[:8]
    cores = CORES if design == SELFTEST else (design,)
    files = [f"{core}.weights" for core in cores if not (core == "sta" and same_encoder)]
    return f"serves model {model}: " + (f"load {' and '.join(files)}." if files else "it needs nothing new.")


def program(folder: Path, vivado_command: str | None = None) -> None:
    """Put selftest.bit into the FPGA over JTAG, where it stays until the power goes."""
    plan, built = BuildPlan.load(folder), products.read(folder)
    if SELFTEST not in built.designs:
        reason = built.missing.get(SELFTEST, plan.no_selftest)
        raise FpnetError(f"{folder} has no selftest.bit to program: {reason}.")
    if plan.tool == "nextpnr":
        nextpnr.program(folder, plan.board)
    else:
        vivado.program(folder, vivado_command)
    say("Programmed. The pass or the fail LED shows the self-test's verdict.")
