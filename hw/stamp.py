"""The files that carry a model's digest, and how a hand edit of the RTL changes it."""

import hashlib
from dataclasses import replace

from fpnet.base.errors import FpnetError
from fpnet.hw import driver
from fpnet.hw.design import CORES, Core, Design
from fpnet.hw.driver.weights import HEADER_BYTES, Weights, read_weights
from fpnet.hw.shell import MODEL_MODULE, is_format_1, shell_top


def header_file(core: str) -> str:
    """The loader's power-up table, before the prefix."""
    return f"fpnet_{core}_header.mem"


def weights_of(design: Design, core: Core, tables: bytes) -> Weights:
    """An STA's file says nothing of the AP, so it stays the same for as long as the encoder does."""
    digest = driver.Model.digest_in(core.name, design.digest)
    return Weights(core.name, core.architecture, digest, design.threshold if core.has_result else 0, tables)


def write_weights(design: Design, core: Core, tables: bytes) -> None:
    data = weights_of(design, core, tables).to_bytes()
    (design.folder / core.weights_file).write_bytes(data)
    (design.folder / design.prefixed(header_file(core.name))).write_text(data[:HEADER_BYTES].hex("\n") + "\n")


def stamped_files(design: Design) -> list[str]:
    """All that `restamp` rewrites."""
    if design.loadable:
        headers = [design.prefixed(header_file(core)) for core in CORES]
        return ["design.json", *headers, *(core.weights_file for core in design.cores.values())]
    return ["design.json", *_stamped_rtl(design)]


def _stamped_rtl(design: Design) -> list[str]:
    """Where fixed cores have their digest as a constant."""
    if is_format_1(design):
        return [f"{shell_top(design, core)}.v" for core in CORES]
    return [design.prefixed(MODEL_MODULE)]


def restamp(design: Design, edits: str) -> Design:
    """Give the design a digest of its model and of `edits`. Without edits, that is the model's own."""
    halves = design.model_digest[:8], design.model_digest[8:]
    edited = "".join(hashlib.sha256(f"{half} {edits}".encode()).hexdigest()[:8] for half in halves)
    stamped = replace(design, digest=edited if edits else design.model_digest)
    if design.loadable:
        for core in design.cores.values():
            try:
                write_weights(stamped, core, read_weights(design.folder / core.weights_file).tables)
            except driver.DriverError as error:
                raise FpnetError(str(error)) from error
    else:
        for path in design.paths(_stamped_rtl(design)):
            path.write_bytes(path.read_bytes().replace(design.digest.encode(), stamped.digest.encode()))
    stamped.save()
    return stamped
