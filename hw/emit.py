"""Writes the files that users get: under their prefix, and with the licence's line on top."""

from pathlib import Path
from typing import Any

from fpnet.base.templates import render
from fpnet.hw.design import prefixed

RTL = Path(__file__).parent / "rtl"
TEMPLATES = Path(__file__).parent / "templates"
SPDX = "SPDX-License-Identifier: MIT"


def write_source(folder: Path, prefix: str, name: str, text: str) -> str:
    """Returns the name that the file got."""
    name = prefixed(name, prefix)
    (folder / name).write_text(f"// {SPDX}\n{prefixed(text, prefix)}", encoding="utf-8")
    return name


def copy_source(folder: Path, prefix: str, source: Path) -> str:
    return write_source(folder, prefix, source.name, source.read_text(encoding="utf-8"))


def fill(template: str, **values: Any) -> str:
    return render(TEMPLATES / f"{template}.j2", **values)
