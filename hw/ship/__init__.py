"""What a user needs to take the cores into a design of their own, on a machine without fpnet."""

import ast
import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path

from fpnet.base.errors import FpnetError
from fpnet.base.files import write_json
from fpnet.base.templates import render
from fpnet.hw import driver
from fpnet.hw.design import Design, Frames
from fpnet.hw.driver.registers import WRITABLE
from fpnet.hw.emit import SPDX
from fpnet.hw.shell import shell_sources, shell_top

_HERE = Path(__file__).parent
_DRIVER_MODULES = ("registers", "ports", "weights", "accelerator", "dma", "folder", "overlay", "script")
_DRIVER_HEAD = f'''# {SPDX}
"""Drives the fpnet bitstreams from a board's Linux. It stands alone: it needs numpy and PYNQ only.

    python3 driver.py                                   test both bitstreams against the golden vectors
    python3 driver.py --input in.npy --output out.npz   run frames through both

Run it as root.
"""

from __future__ import annotations  # they are written for a newer numpy
'''


def write_shipped(design: Design, golden: Frames, origin: Mapping[str, object], folder: Path) -> None:
    """Write into `folder`, over files of the same names."""
    for name in ("rtl", "golden"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    shells = {name: shell_sources(design, name) for name in design.cores}
    for name, core in design.cores.items():
        _copy([*shells[name], *design.paths(core.memories)], folder / "rtl")
        _copy(design.paths([core.weights_file] if core.architecture else []), folder)
        (folder / f"rtl/{name}.f").write_text("".join(f"{source}\n" for source in core.sources))
    for payload, port in design.ports.items():
        beats = port.to_bytes(golden[payload])[..., ::-1].tobytes()
        (folder / f"golden/{payload}.hex").write_text(beats.hex("\n", port.beat_bytes) + "\n")

    manifest = {"format": driver.FORMAT, "target": design.target, "model": asdict(design.model)}
    write_json(folder / "manifest.json", manifest | {"code_bits": design.code_bits, "origin": origin})
    (folder / "driver.py").write_text(driver_script(), encoding="utf-8")
    (folder / f"{design.prefix}.h").write_text(_c_header(design), encoding="utf-8")
    (folder / f"{design.prefix}.core").write_text(_fusesoc_core(design, shells), encoding="utf-8")
    shutil.copyfile(_HERE / "LICENSE", folder / "LICENSE")


def model_files(design: Design) -> list[str]:
    """Those of the folder's files that differ between two models of one loadable architecture."""
    cores = design.cores.values()
    return [
        "manifest.json",
        *(core.weights_file for core in cores if core.architecture),
        *(f"rtl/{name}" for core in cores for name in core.memories),
        *(f"golden/{payload}.hex" for payload in design.ports),
    ]


def driver_script() -> str:
    """The driver's modules as one file, with their imports of other packages gathered at the top."""
    plain: set[str] = set()
    names: dict[str, set[str]] = defaultdict(set)  # by the module that they come from
    parts = []
    for module in _DRIVER_MODULES:
        text = Path(driver.__file__).with_name(f"{module}.py").read_text(encoding="utf-8")
        imports = [node for node in ast.parse(text).body if isinstance(node, ast.Import | ast.ImportFrom)]
        for node in imports:
            if isinstance(node, ast.Import):
                plain.add(ast.unparse(node))
            elif node.module and not node.level:
                names[node.module].update(map(ast.unparse, node.names))
        body = "\n".join(text.splitlines()[imports[-1].end_lineno :]).strip()
        parts.append(f"# ---- {module}\n\n{body}\n")
    gathered = [f"from {module} import {', '.join(sorted(names[module]))}" for module in sorted(names)]
    return "\n".join([_DRIVER_HEAD, *sorted(plain), *gathered, "\n", "\n\n".join(parts)])


def _copy(paths: Iterable[Path], folder: Path) -> None:
    for path in paths:
        if not path.is_file():
            raise FpnetError(f"{path} is missing. Compile the run again.")
        shutil.copyfile(path, folder / path.name)


def _c_header(design: Design) -> str:
    values = {"design": design, "model": design.model, "driver": driver, "writable": WRITABLE}
    return render(_HERE / "header.h.j2", spdx=SPDX, P=design.prefix.upper(), **values)


def _fusesoc_core(design: Design, shells: Mapping[str, list[Path]]) -> str:
    tops = {name: shell_top(design, name) for name in design.cores}
    return render(_HERE / "fusesoc.core.j2", spdx=SPDX, design=design, shells=shells, tops=tops)
