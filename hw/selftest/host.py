"""What a PC does with a board that runs selftest.bit: read its verdict, load weights, and run frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from fpnet.base.errors import FpnetError
from fpnet.hw import driver
from fpnet.hw.build.plan import BuildPlan
from fpnet.hw.driver import Accelerator, Frames
from fpnet.hw.selftest.link import Bridge, SerialLink, connect
from fpnet.hw.selftest.protocol import Command, Request

_PASSED = 1  # in the verdict, whose bits from 8 on are a position in the transcript


@dataclass(frozen=True)
class Status:
    digest: str  # of the model that the board holds now
    cycles: dict[str, int]  # each core's latency, as its shell counted it
    clock_mhz: float
    frames: int  # golden frames that matched over the UART: none if the board holds another model

    def lines(self) -> list[str]:
        checked = f"{self.frames} golden frames are bit-exact over the UART"
        other = "not the run's model, which --load sends"
        return [
            "Power-up test: PASS",
            f"Model {self.digest}: {checked if self.frames else other}",
            *(
                f"{core.upper()} latency: {cycles:,} cycles, {cycles / self.clock_mhz:.3f} us"
                for core, cycles in self.cycles.items()
            ),
        ]


@dataclass(frozen=True)
class Connection:
    """A board that has passed its power-up test."""

    folder: Path
    cores: dict[str, Accelerator]

    def holds_model(self) -> bool:
        return all(core.holds(core.model.digest) for core in self.cores.values())

    def load_weights(self) -> None:
        for name, core in self.cores.items():
            core.load_weights(self.folder / f"{name}.weights")

    def status(self) -> Status:
        ap, frames = self.cores["ap"], 0
        if self.holds_model():
            golden = driver.read_golden(self.folder)
            for core in self.cores.values():
                driver.self_test(core, golden)
            frames = len(golden["code"])
        cycles = {name: core.latency() for name, core in self.cores.items()}
        return Status(self.cores["sta"].digest()[:8] + ap.digest()[8:], cycles, ap.model.clock_mhz, frames)

    def run_frames(self, tones: NDArray[Any]) -> Frames:
        """The STA's input through both cores, to what each of their outputs carries."""
        if not self.holds_model():
            raise FpnetError("The board holds another model. Send it this one with `fpnet board --load`.")
        encoded = self.cores["sta"].run(tones)
        return encoded | self.cores["ap"].run(encoded["code"])


@contextmanager
def open_board(folder: Path, port: str) -> Iterator[Connection]:
    """The board at the serial port, which must run a bitstream that serves the build folder's model."""
    plan = BuildPlan.load(folder)
    if plan.no_selftest or not plan.board.pins:
        raise FpnetError(f"There is no self-test to talk to: {plan.no_selftest}.")
    try:
        model = driver.read_model(folder)
        with connect(port, plan.board.pins.baud) as bridge:
            _check_verdict(bridge)
            cores = {name: Accelerator(model, name, SerialLink(bridge, model, name)) for name in driver.IDS}
            yield Connection(folder, cores)
    except driver.DriverError as error:
        raise FpnetError(str(error)) from None


def _check_verdict(bridge: Bridge) -> None:
    verdict, _ = bridge.ask(Request(Command.VERDICT))
    if not verdict & _PASSED:
        raise FpnetError(
            f"Power-up test: FAIL, at line {(verdict >> 8) + 1:,} of its transcript in selftest/."
        )
