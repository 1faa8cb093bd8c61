import os
import subprocess

from fpnet.hw import tools
from fpnet.hw.build import folder as build_folder
from tests.hw.shell_support import ORIGIN, random_frames


def write_folder(design, folder, golden=None):
    """The golden frames default to those of the stand-in cores."""
    build_folder.write(design, golden or random_frames(design, 12), ORIGIN, folder)
    return folder


def verilate(folder, *options, optimise="-O0"):
    """Builds obj_dir/bench in the folder."""
    settings = f"CXX=c++ LINK=c++ AR=ar OPT_FAST={optimise} OPT_GLOBAL=-O0"
    command = [tools.find("verilator"), "--build", "-o", "bench", "-MAKEFLAGS", settings, *options]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"MAKEFLAGS": ""}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-4000:]
    return folder / "obj_dir/bench"
