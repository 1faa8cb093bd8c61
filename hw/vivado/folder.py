"""Writes the build folder: all that Vivado and the board need, to be used on a machine without fpnet."""

import json
import shutil
from collections.abc import Iterable
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.base.files import write_json
from fpnet.hw import driver
from fpnet.hw.boards import board
from fpnet.hw.design import CLOCK_MHZ, CORES, Design, Frames
from fpnet.hw.shell import model_of, shell_sources, shell_top


def write_project(design: Design, golden: Frames, origin: dict[str, Any], folder: Path) -> None:
    """Write into `folder`, over files of the same names. `design.folder` must already hold the shell."""
    settings = _settings(design)
    for name in ("rtl", "golden"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for path in (*Path(__file__).with_name("files").iterdir(), Path(driver.__file__)):
        shutil.copyfile(path, folder / path.name)
    _write_rtl(design, folder / "rtl")
    _write_golden(design, golden, folder / "golden")
    _write_lines(folder / "settings.tcl", (f"set settings({k}) {{{v}}}" for k, v in settings.items()))
    _write_lines(folder / "LICENSE-FINN.txt", _finn_licence().splitlines())

    manifest = {"format": driver.FORMAT, "target": design.target, "model": asdict(model_of(design))}
    write_json(folder / "manifest.json", manifest | {"code_bits": design.code_bits, "origin": origin})
    # Users' text goes only into files that the scripts print and never evaluate.
    facts = {"model": design.digest, "target": design.target} | origin
    _write_lines(
        folder / "origin.txt", (f"{k}: {json.dumps(v, ensure_ascii=False)}" for k, v in facts.items())
    )


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _settings(design: Design) -> dict[str, int | str]:
    target = board(design.target)
    settings: dict[str, int | str] = {
        "part": target.part,
        "board_part": target.board_part,
        "reference_mhz": driver.REFERENCE_MHZ,
        "clock_mhz": CLOCK_MHZ,
        "word_bits": 8 * model_of(design).word_bytes,
        "base,dma": f"0x{driver.DMA_BASE:08X}",
        "base,shell": f"0x{driver.SHELL_BASE:08X}",
        "window": f"0x{driver.WINDOW:08X}",
    }
    for core in CORES:
        settings[f"top,{core}"] = shell_top(core)
        settings[f"sources,{core}"] = " ".join(design.sources[core])
        settings[f"shell_sources,{core}"] = " ".join(path.name for path in shell_sources(design, core))
        settings[f"memories,{core}"] = " ".join(design.memories[core])
    return settings


def _write_rtl(design: Design, folder: Path) -> None:
    for core in CORES:
        for path in (*shell_sources(design, core), *(design.folder / name for name in design.memories[core])):
            if not path.is_file():
                raise FpnetError(f"{path} is missing. Compile the run again.")
            shutil.copyfile(path, folder / path.name)
        _write_lines(folder / f"{core}.f", design.sources[core])
    both = dict.fromkeys(name for core in CORES for name in design.sources[core])
    _write_lines(folder / "bench.f", [*both, "../golden/fpnet_golden_pkg.sv", "../fpnet_golden_tb.sv"])


def _write_golden(design: Design, golden: Frames, folder: Path) -> None:
    for name, frames in vars(golden).items():
        beat_bytes = frames.itemsize if name == "result" else frames.shape[-1]
        beats = np.frombuffer(frames.tobytes(), np.uint8).reshape(-1, beat_bytes)
        _write_lines(folder / f"{name}.hex", (beat[::-1].tobytes().hex() for beat in beats))
    sizes = {
        "FRAMES": len(golden.code),
        "TONES": design.tones,
        "LANES": design.lanes,
        "CODE_BYTES": design.code_bytes,
        "CYCLES": max(design.cycles.values()),
    }
    package = [
        "package fpnet_golden_pkg;",
        *(f"  localparam int {name} = {value};" for name, value in sizes.items()),
        f"  localparam logic [31:0] THRESHOLD = 32'd{design.threshold};",
        "endpackage",
    ]
    _write_lines(folder / "fpnet_golden_pkg.sv", package)


def _finn_licence() -> str:
    notice = metadata.distribution("finn-plus").read_text("licenses/LICENSE.txt")
    if notice is None:
        raise FpnetError("The installed finn-plus lacks its LICENSE.txt. Install it again.")
    return notice
