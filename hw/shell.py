"""Wraps each core for a board: AXI DMA streams and AXI4-Lite registers. docs/shell.md has the contract."""

from dataclasses import dataclass
from pathlib import Path

from fpnet.hls_export.family import Family
from fpnet.hls_export.folding.resources import Resources
from fpnet.hw import driver
from fpnet.hw.design import Core, Design
from fpnet.hw.emit import RTL, copy_source, fill, write_source

_PACKAGE = "fpnet_shell_pkg.sv"
_MODULES = [f"fpnet_shell_{name}.sv" for name in ("ingress", "egress", "meter", "stream", "registers")]
_DIVERTER = "fpnet_shell_diverter.sv"  # of a loadable core
MODEL_MODULE = "fpnet_shell_model.sv"  # of a fixed one
_FORMAT_1_MODULE = "fpnet_shell_slice.sv"


@dataclass(frozen=True)
class Pin:
    name: str
    direction: str
    bits: int


def shell_top(design: Design, core: str) -> str:
    return design.prefixed(f"fpnet_shell_{core}")


def is_format_1(design: Design) -> bool:
    """Whether a run of format 1 stored this shell. It has the same ports and registers, in other files."""
    return (
        not (design.folder / design.prefixed(_PACKAGE)).exists()
        and (design.folder / _FORMAT_1_MODULE).exists()
    )


def shell_area(model: driver.Model, core: str, loadable: bool, family: Family) -> Resources:
    """An estimate, fitted to Yosys's counts, of all that lies around a core's operators."""
    frame_bytes, _ = model.frame_bytes(core)
    _, tail = model.body_and_tail(core)
    tail_bits = tail.bits if tail else 0
    lut = (
        110 + 3 * model.word_bytes + 8 * min(model.word_bytes, model.lanes + 2) + max(0, tail_bits - 128) / 3
    )
    ff = 260 + 8 * frame_bytes / model.ports(core)[0].beats + 8 * model.word_bytes + tail_bits
    narrow_luts = 1 if family.lut_inputs >= 6 else 2
    return Resources(lut=narrow_luts * (lut + 185 * loadable), ff=ff + 200 * loadable)


def shell_sources(design: Design, core: str) -> list[Path]:
    """Every HDL file under `shell_top`, in compile order."""
    modules = [_PACKAGE, *_MODULES, _DIVERTER if design.loadable else MODEL_MODULE]
    if is_format_1(design):
        modules = [_FORMAT_1_MODULE, *_MODULES]
    shell = [*map(design.prefixed, modules), f"{shell_top(design, core)}.v"]
    return design.paths([*design.cores[core].sources, *shell])


def write_shell(design: Design) -> None:
    folder, prefix = design.folder, design.prefix
    write_source(folder, prefix, _PACKAGE, fill("shell_pkg.sv", driver=driver))
    for name in (*_MODULES, *([_DIVERTER] if design.loadable else [])):
        copy_source(folder, prefix, RTL / name)
    if not design.loadable:
        write_source(folder, prefix, MODEL_MODULE, fill("shell_model.sv", design=design))
    for core in design.cores.values():
        write_source(folder, prefix, f"fpnet_shell_{core.name}.v", _top_level(design.model, core))


def _top_level(model: driver.Model, core: Core) -> str:
    body, tail = model.body_and_tail(core.name)
    return fill(
        "shell_top.v",
        core=core,
        id=driver.IDS[core.name],
        word_bytes=model.word_bytes,
        frame_words=model.frame_bytes(core.name)[0] // model.word_bytes,
        body=body,
        tail=tail,
        register_pins=_register_pins(),
        stream_pins=_stream_pins(model.word_bytes),
    )


def _channel(prefix: str, inward: bool, **payload: int) -> list[Pin]:
    along, against = ("input", "output") if inward else ("output", "input")
    pins = [Pin(prefix + name, along, bits) for name, bits in (payload | {"valid": 1}).items()]
    return [*pins, Pin(f"{prefix}ready", against, 1)]


def _register_pins() -> list[Pin]:
    return [
        *_channel("s_axi_aw", True, addr=12),
        *_channel("s_axi_w", True, data=32, strb=4),
        *_channel("s_axi_b", False, resp=2),
        *_channel("s_axi_ar", True, addr=12),
        *_channel("s_axi_r", False, data=32, resp=2),
    ]


def _stream_pins(word_bytes: int) -> list[Pin]:
    payload = {"data": 8 * word_bytes, "keep": word_bytes, "last": 1}
    return [*_channel("s_axis_t", True, **payload), *_channel("m_axis_t", False, **payload)]
