"""The cocotb side of `shell_sim`: gives the board's driver a simulated board, and runs a task on it."""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, First, Timer, with_timeout
from cocotbext.axi import AxiLiteBus, AxiLiteMaster

from fpnet.hw import driver
from fpnet.hw.sim import simulator
from fpnet.hw.sim.shell_dma import Buffer, Dma

_ACCESS_CYCLES = 40  # about what the processor needs to reach a register
_GRACE_CYCLES = 10_000
_BUFFER_ADDRESSES = 0x7000_0000, 0x8_4000_0000  # one in each of the processor's DDR regions
_SEND_BYTES, _RECEIVE_BYTES = 4 << 20, 1 << 16  # any weights file, but batches that are soon full


@dataclass(frozen=True)
class SimulatedBoard:
    link: driver.DmaLink
    dma: Dma
    shell: AxiLiteMaster
    cycle: Callable[[], int]  # the present one

    def send_part(self, data: bytes) -> None:
        """Bytes with no `tlast` after them, as from a transfer that dies."""

        async def send() -> None:
            await self.dma.send(data, last=False)

        resume(send)()


def _connect(dut: Any, clock_mhz: float, period_ps: int) -> SimulatedBoard:
    send, receive = map(Buffer, _BUFFER_ADDRESSES, (_SEND_BYTES, _RECEIVE_BYTES), strict=True)
    dma = Dma(dut, [send, receive], cocotb.RANDOM_SEED)
    shell = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi"), dut.aclk)

    def blocking(access: Any) -> Any:
        """The driver has its own thread, and simulated time passes only while it waits on the bus."""

        async def limited(*arguments: int) -> Any:
            return await with_timeout(access(*arguments), _GRACE_CYCLES * period_ps, "ps")

        return resume(limited)

    async def write(offset: int, value: int) -> None:
        await Timer(_ACCESS_CYCLES * period_ps, "ps")
        dma.write(offset, value)

    async def read(offset: int) -> int:
        """A poll costs far more than a cycle does here, so one of a busy DMA waits a while for news."""
        await Timer(_ACCESS_CYCLES * period_ps, "ps")
        if dma.busy:
            await First(dma.finished.wait(), Timer(_GRACE_CYCLES // 4 * period_ps, "ps"))
        return dma.read(offset)

    link = driver.DmaLink(
        SimpleNamespace(read=blocking(shell.read_dword), write=blocking(shell.write_dword)),
        SimpleNamespace(read=resume(read), write=resume(write)),
        send,
        receive,
        clock_mhz,
        seconds=lambda: get_sim_time("sec"),
        grace=_GRACE_CYCLES / (clock_mhz * 1e6),
    )
    return SimulatedBoard(link, dma, shell, lambda: int(get_sim_time("ps")) // period_ps)


@cocotb.test()
async def run_task(dut: Any) -> None:
    model, core, task = simulator.take_job()
    for valid in (dut.s_axi_awvalid, dut.s_axi_wvalid, dut.s_axi_arvalid, dut.s_axis_tvalid):
        valid.value = 0
    dut.aresetn.value = 0
    period_ps = 2 * round(0.5e6 / model.clock_mhz)
    Clock(dut.aclk, period_ps, "ps", impl="gpi").start()
    await ClockCycles(dut.aclk, 16)
    dut.aresetn.value = 1
    board = _connect(dut, model.clock_mhz, period_ps)

    def work() -> Any:
        try:
            return task(driver.Accelerator(model, core, board.link), board)
        except driver.DriverError as error:
            return error

    simulator.give_answer(await bridge(work)())
