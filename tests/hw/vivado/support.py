import shutil
import subprocess
from pathlib import Path

from fpnet.hw import tools


def double(fault="none"):
    """The command that stands in for Vivado."""
    tclsh = shutil.which("tclsh", path=tools.find("yosys").parent) or "tclsh"
    return [tclsh, str(Path(__file__).with_name("double.tcl")), fault]


def run_script(folder, script, *arguments, fault="none"):
    command = [*double(fault), "-mode", "batch", "-source", script, "-tclargs", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")


def calls(folder):
    return (folder / "calls.log").read_text()
