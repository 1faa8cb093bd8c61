"""Writes Vivado's scripts, their settings and the constraints into a build folder."""

import shutil
from pathlib import Path

from fpnet.base.templates import render
from fpnet.hw import driver
from fpnet.hw.build.plan import SELFTEST, BuildPlan
from fpnet.hw.design import Design
from fpnet.hw.selftest.sources import SelfTest

_HERE = Path(__file__).parent
_SETTINGS = "settings.tcl"


def write_scripts(design: Design, plan: BuildPlan, selftest: SelfTest | None, folder: Path) -> str:
    """Returns the name of the settings' file, which unlike the scripts is not the user's to edit."""
    for script in (_HERE / "files").iterdir():
        shutil.copyfile(script, folder / script.name)
    for name in ["core.xdc", *(["selftest.xdc"] if selftest else [])]:
        (folder / name).write_text(render(_HERE / f"templates/{name}.j2", design=design))
    settings = _settings(design, plan)
    if selftest:
        settings["bench"] = f"{SELFTEST}/{selftest.bench}.sv"
    (folder / _SETTINGS).write_text("".join(f"set settings({k}) {{{v}}}\n" for k, v in settings.items()))
    return _SETTINGS


def _settings(design: Design, plan: BuildPlan) -> dict[str, float | str]:
    settings: dict[str, float | str] = {
        "part": design.board.part,
        "board_part": design.board.board_part or "",
        "designs": " ".join(plan.bitstreams),
        "reference_mhz": driver.REFERENCE_MHZ,
        "word_bits": 8 * design.model.word_bytes,
        "base,dma": f"0x{driver.DMA_BASE:08X}",
        "base,shell": f"0x{driver.SHELL_BASE:08X}",
        "window": f"0x{driver.WINDOW:08X}",
    }
    for name, bitstream in plan.bitstreams.items():
        settings |= {
            f"top,{name}": bitstream.top,
            f"sources,{name}": " ".join(bitstream.sources),
            f"memories,{name}": " ".join(bitstream.memories),
            f"dsp,{name}": bitstream.dsp,
            f"clock_mhz,{name}": f"{bitstream.clock_mhz:g}",
        }
    for name, core in design.cores.items():
        settings |= {
            f"top,core_{name}": core.module,
            f"sources,core_{name}": " ".join(f"rtl/{source}" for source in core.sources),
            f"memories,core_{name}": " ".join(f"rtl/{memory}" for memory in core.memories),
            f"dsp,core_{name}": int(core.estimate["dsp"]),
        }
    return settings
