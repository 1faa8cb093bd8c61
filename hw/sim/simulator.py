"""Builds RTL with Verilator and runs a cocotb bench on it.

cocotb's own runner exposes every internal signal, which halves the speed, and cannot build under a path
with a space. So the build happens here, in a temporary folder, and only the program is kept.
"""

import hashlib
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cocotb
from cocotb_tools import config
from cocotb_tools.check_results import get_results
from find_libpython import find_libpython

from fpnet.base.errors import FpnetError, naming
from fpnet.base.files import replacing
from fpnet.hw import tools

_OPTIONS = (
    *("--cc", "--exe", "--vpi", "--assert", "--prefix", "Vtop", "--timescale", "1ns/1ps"),
    *("--x-assign", "unique", "--x-initial", "unique", "-Wno-lint", "-Wno-style"),
    *("-Wno-fatal", "-Werror-USERERROR", "-Werror-USERFATAL"),  # but bad parameters do stop the build
    *("-CFLAGS", "-DVL_VALUE_STRING_MAX_WORDS=2048"),  # or cocotb reads only 2,048 bits of a signal
    *("-LDFLAGS", "-L../libs -Wl,-rpath-link,../libs -lcocotbvpi_verilator"),
)
_MAKE_SETTINGS = ("CXX=c++", "LINK=c++", "AR=ar", "OPT_FAST=-O1", "OPT_GLOBAL=-O1")
_EXCHANGE = "FPNET_EXCHANGE"
_PROGRESS = "fpnet-progress "


@dataclass(frozen=True)
class Simulator:
    program: Path
    top: str


def _tail(log: str) -> str:
    return "\n".join(log.splitlines()[-40:])


def _visibility(top: str, others: Sequence[str]) -> str:
    readable = "".join(f'public_flat_rd -module "{module}" -var "*"\n' for module in (top, *others))
    return f'`verilator_config\n{readable}public_flat_rw -module "{top}" -port "*"\n'


def build(
    sources: Sequence[Path], top: str, cache: Path, flags: Sequence[str] = (), visible: Sequence[str] = ()
) -> Simulator:
    """Compile `top`, or take it from `cache`. `flags` go to Verilator.

    A bench sees only the signals of `top` and of the `visible` modules.
    """
    verilator = tools.find("verilator")
    options = [*_OPTIONS, *flags, "--top-module", top]
    toolchain = repr(
        (_OPTIONS, flags, _MAKE_SETTINGS, tools.version("verilator"), cocotb.__version__)
    ).encode()
    key = hashlib.sha256(toolchain + repr(options).encode())
    for source in sources:
        with naming(source):
            key.update(source.read_bytes())
    program = cache.resolve() / f"{top}-{key.hexdigest()[:16]}"
    if program.exists():
        return Simulator(program, top)

    with tempfile.TemporaryDirectory(prefix="fpnet-build-") as name:
        work = Path(name)
        for source in (*sources, config.share_dir / "lib/verilator/verilator.cpp"):
            shutil.copy(source, work)
        (work / "libs").symlink_to(config.libs_dir)
        (work / "ports.vlt").write_text(_visibility(top, visible))
        files = ["ports.vlt", "verilator.cpp", *(source.name for source in sources)]
        _call([str(verilator), *options, *files], work, top)
        # Verilator's own library is most of a small build, and the same for all.
        runtime = cache / f"runtime-{hashlib.sha256(toolchain).hexdigest()[:16]}"
        for compiled in runtime.glob("*.o"):
            shutil.copyfile(compiled, work / "obj_dir" / compiled.name)
        _call(["make", "-f", "Vtop.mk", "-j", str(os.cpu_count()), *_MAKE_SETTINGS], work / "obj_dir", top)
        runtime.mkdir(parents=True, exist_ok=True)
        for built, kept in [
            *((o, runtime / o.name) for o in work.glob("obj_dir/verilated*.o")),
            (work / "obj_dir/Vtop", program),
        ]:
            with replacing(kept) as draft:
                shutil.copy(built, draft)
    return Simulator(program, top)


def _call(command: list[str], folder: Path, top: str) -> None:
    environment = os.environ | {"MAKEFLAGS": ""}  # not those of an outer make
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise FpnetError(f"Verilator could not build {top}:\n{_tail(done.stderr)}")


def run(
    simulator: Simulator,
    bench: str,
    job: Any,
    memories: Path,
    seed: int = 0,
    on_progress: Callable[[int], None] = lambda count: None,
    bench_folder: Path | None = None,
) -> Any:
    """Run the cocotb module `bench`, from a random power-up state, where the RTL's `memories` lie.

    The bench gets `job` from `take_job()`. What it hands to `give_answer()` is returned.
    """
    with tempfile.TemporaryDirectory(prefix="fpnet-bench-") as name:
        work = Path(name)
        (work / "job").write_bytes(pickle.dumps(job))
        environment = os.environ | {
            _EXCHANGE: name,
            "GPI_USERS": f"{find_libpython()};{config.pygpi_entry_point()}",
            "LD_LIBRARY_PATH": _prepended(config.libs_dir, "LD_LIBRARY_PATH"),
            "PYGPI_PYTHON_BIN": sys.executable,
            "PYTHONPATH": _prepended(bench_folder or work, "PYTHONPATH"),
            "COCOTB_TOPLEVEL": simulator.top,
            "COCOTB_TEST_MODULES": bench,
            "COCOTB_RANDOM_SEED": str(seed),
            "COCOTB_RESULTS_FILE": str(work / "results.xml"),
            "COCOTB_TRUST_INERTIAL_WRITES": "1",
            "COCOTB_LOG_LEVEL": "WARNING",
            "COCOTB_REWRITE_ASSERTION_FILES": "",
            "COCOTB_ANSI_OUTPUT": "0",
        }
        command = [str(simulator.program), "+verilator+rand+reset+2", f"+verilator+seed+{seed % 2**30 + 1}"]
        command.append(f"+exchange={name}")
        log = ""
        with subprocess.Popen(
            command,
            cwd=memories,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            for line in process.stdout or ():
                if line.startswith(_PROGRESS):
                    on_progress(int(line.removeprefix(_PROGRESS)))
                else:
                    log += line
        results, answer = work / "results.xml", work / "answer"
        if process.returncode or not results.exists() or get_results(results)[1] or not answer.exists():
            raise FpnetError(f"The simulation of {simulator.top} failed:\n{_tail(log)}")
        return pickle.loads(answer.read_bytes())


def _prepended(folder: Path, variable: str) -> str:
    return os.pathsep.join(filter(None, (str(folder), os.environ.get(variable))))


# The bench's side, inside the simulator's process.


def exchange_folder() -> Path:
    return Path(os.environ[_EXCHANGE])


def take_job() -> Any:
    return pickle.loads((exchange_folder() / "job").read_bytes())


def give_answer(answer: Any) -> None:
    (exchange_folder() / "answer").write_bytes(pickle.dumps(answer))


def tell_progress(count: int) -> None:
    print(f"{_PROGRESS}{count}", flush=True)
