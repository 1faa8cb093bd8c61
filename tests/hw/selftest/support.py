"""A simulated board at the end of a pseudo-terminal."""

import os
import select
import shutil
import subprocess
import tempfile
import threading
import tty
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fpnet.hw.boards import board
from fpnet.hw.build.plan import BuildPlan
from tests.hw.build.support import verilate

HERE = Path(__file__).parent
CYCLES_A_BIT = 10


def with_fast_uart(design):
    """For the ULX3S, with few cycles a bit."""
    ulx3s = board("ulx3s")
    return replace(
        design, board=replace(ulx3s, pins=replace(ulx3s.pins, baud=1_000_000)), clock_mhz=CYCLES_A_BIT
    )


def sources(folder):
    return [
        HERE / "primitives.sv",
        *(folder / name for name in BuildPlan.load(folder).bitstreams["selftest"].sources),
    ]


def build_board(folder):
    top = BuildPlan.load(folder).bitstreams["selftest"].top
    options = [
        "--cc",
        "--exe",
        "-Wno-fatal",
        "--x-initial",
        "unique",
        "--prefix",
        "Vtop",
        "--top-module",
        top,
    ]
    return verilate(folder, *options, *sources(folder), HERE / "board.cpp", optimise="-O1")


@contextmanager
def tables_of(folder):
    """A folder in which the RTL finds its memory files."""
    with tempfile.TemporaryDirectory() as name:
        for table in BuildPlan.load(folder).bitstreams["selftest"].memories:
            shutil.copy(folder / table, name)
        yield Path(name)


class Cable:
    """Carries bytes between the terminal `port` and the board. `up` and `down` may change them on the way."""

    def __init__(self, process):
        self.led = process.stderr.readline().decode().strip()
        self._process = process
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.port = os.ttyname(self._slave)
        self.up = self.down = bytes
        self.plugged = True
        self.thread = threading.Thread(target=self._carry)
        self.thread.start()

    def _carry(self):
        from_board, to_board = self._process.stdout.fileno(), self._process.stdin.fileno()
        while self.plugged:
            ready, _, _ = select.select([self._master, from_board], [], [], 0.05)
            if self._master in ready:
                os.write(to_board, self.down(os.read(self._master, 4096)))
            if from_board in ready:
                os.write(self._master, self.up(os.read(from_board, 4096)))
        os.close(self._master)
        os.close(self._slave)


@contextmanager
def powered(program, tables, baud_error=0.0):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([program, str(CYCLES_A_BIT * (1 + baud_error))], cwd=tables, **pipes) as process:
        cable = Cable(process)
        try:
            yield cable
        finally:
            cable.plugged = False
            cable.thread.join()
            process.kill()
