"""Takes a build folder's self-test through Yosys, nextpnr and ecppack, and into the board."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from fpnet.base.errors import FpnetError
from fpnet.base.progress import say
from fpnet.hw import tools
from fpnet.hw.boards import ECP5_PART, Board
from fpnet.hw.build import stamps
from fpnet.hw.build.plan import PLAN, SELFTEST, BuildPlan
from fpnet.hw.build.stamps import Checksums
from fpnet.hw.ecp5 import reports
from fpnet.hw.ecp5.constraints import CONSTRAINTS
from fpnet.hw.yosys.mapping import Rtl, mapped

_BITSTREAM = f"{SELFTEST}.bit"
(_REPORT,) = reports.report_files(SELFTEST)
_YOSYS_LOG, _NEXTPNR_LOG = (f"reports/{SELFTEST}_{tool}.log" for tool in ("yosys", "nextpnr"))
_PACKAGES = {"BG": "CABGA", "MG": "CSFBGA"}


def build(folder: Path, plan: BuildPlan, verified: Checksums) -> None:
    selftest, stamp = plan.bitstreams[SELFTEST], stamps.stamp_of(SELFTEST)
    nextpnr, ecppack = tools.ecp5_command("nextpnr_ecp5"), tools.ecp5_command("ecppack")
    inputs = stamps.checksums(folder, [PLAN, CONSTRAINTS, *selftest.sources, *selftest.memories])
    if earlier := stamps.set_aside(folder, [stamp, _BITSTREAM, _REPORT, _YOSYS_LOG, _NEXTPNR_LOG]):
        say(f"The earlier build moved to {earlier}")
    (folder / "reports").mkdir(exist_ok=True)
    log = folder / _NEXTPNR_LOG

    # These builds of the tools see the machine's files only under relative paths.
    with tempfile.TemporaryDirectory(prefix="fpnet-nextpnr-") as name:
        work = Path(name)
        say("Synthesising the self-test with Yosys...")
        rtl = Rtl.on_pins([folder / source for source in selftest.sources], plan.board.family)
        with mapped(rtl, "write_json", folder / _YOSYS_LOG) as netlist:
            shutil.copyfile(netlist, work / "netlist.json")
        shutil.copyfile(folder / CONSTRAINTS, work / CONSTRAINTS)

        say(f"Placing and routing it for {selftest.clock_mhz:g} MHz with nextpnr...")
        files = ["--json", "netlist.json", "--lpf", CONSTRAINTS, "--textcfg", "routed", "--report", "report"]
        try:
            _call("nextpnr", [*nextpnr, *_device(plan.board), *files], work, log)
        finally:  # it fails on missed timing too, but then with a report that names the path
            if (work / "report").exists():
                shutil.copyfile(work / "report", folder / _REPORT)
                _check_timing(reports.read_report(folder / _REPORT), selftest.clock_mhz, log)

        _call("ecppack", [*ecppack, "--compress", "routed", _BITSTREAM], work, log)
        shutil.copyfile(work / _BITSTREAM, folder / _BITSTREAM)
    outputs = stamps.checksums(folder, [_BITSTREAM, _REPORT])
    Checksums(verified.model, {"input": inputs, "output": outputs}).save(folder / stamp)


def _device(board: Board) -> list[str]:
    part = ECP5_PART.fullmatch(board.part)
    assert part
    kind = "" if part["kind"] == "U" else f"{part['kind'].lower()}-"
    package = _PACKAGES[part["package"][:2]] + part["package"][2:]
    return [f"--{kind}{part['size']}k", "--package", package, "--speed", part["speed"]]


def _call(tool: str, command: list[str], work: Path, log: Path) -> None:
    with log.open("a") as file:
        done = subprocess.run(command, cwd=work, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
    if done.returncode:
        lines = log.read_text(errors="replace").splitlines()
        causes = [line for line in lines if line.startswith("ERROR")] or lines[-10:]
        raise FpnetError(
            "\n  ".join([f"{tool} ended with status {done.returncode}. Its log is {log}.", *causes])
        )


def _check_timing(routed: reports.Routed, clock_mhz: float, log: Path) -> None:
    if routed.fmax_mhz < clock_mhz:
        raise FpnetError(
            f"The self-test routes at {routed.fmax_mhz:g} MHz, short of {clock_mhz:g}, so there is no "
            f"{_BITSTREAM}. Its slowest path has {routed.logic_ns:.1f} ns of logic and "
            f"{routed.routing_ns:.1f} ns of routing:\n  from {routed.start}\n  to {routed.end}\n"
            f"{log} has each step. Try CLOCK={int(routed.fmax_mhz * 0.95)}."
        )


def program(folder: Path, board: Board) -> None:
    if not board.programmer:
        raise FpnetError(
            f"The board file of {board.name} needs a `programmer`: openFPGALoader's name for it."
        )
    if not (loader := shutil.which("openFPGALoader")):
        raise FpnetError("openFPGALoader is needed on PATH. Debian's package of it is openfpgaloader.")
    command = [str(Path(loader).absolute()), "--board", board.programmer, _BITSTREAM]
    if status := subprocess.run(command, cwd=folder).returncode:
        raise FpnetError(f"openFPGALoader ended with status {status}. Is the board's USB cable in?")
