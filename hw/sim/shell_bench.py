"""The cocotb side of `shell_sim`: gives the board's driver a simulated board, and runs a task on it."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, Timer, with_timeout
from cocotbext.axi import AxiLiteBus, AxiLiteMaster

from fpnet.hw import driver
from fpnet.hw.sim import simulator
from fpnet.hw.sim.shell_dma import Buffer, Dma

_PERIOD_PS = 2 * round(0.5e12 / driver.CLOCK_HZ)
_ACCESS_CYCLES = 40  # about what the processor needs to reach a register
_GRACE_CYCLES = 10_000
_BUFFER_BYTES = 1 << 16
_BUFFER_ADDRESSES = 0x7000_0000, 0x8_4000_0000  # one in each of the processor's DDR regions


@dataclass(frozen=True)
class SimulatedBoard:
    hardware: driver.Hardware
    dma: Dma
    shell: AxiLiteMaster


def _connect(dut: Any) -> SimulatedBoard:
    send, receive = (Buffer(address, _BUFFER_BYTES) for address in _BUFFER_ADDRESSES)
    dma = Dma(dut, [send, receive], cocotb.RANDOM_SEED)
    shell = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi"), dut.aclk)

    def blocking(access: Any) -> Any:
        """The driver has its own thread, and simulated time passes only while it waits on the bus."""

        async def limited(*arguments: int) -> Any:
            return await with_timeout(access(*arguments), _GRACE_CYCLES * _PERIOD_PS, "ps")

        return resume(limited)

    def slow(access: Any) -> Any:
        async def delayed(*arguments: int) -> Any:
            await Timer(_ACCESS_CYCLES * _PERIOD_PS, "ps")
            return access(*arguments)

        return resume(delayed)

    hardware = driver.Hardware(
        SimpleNamespace(read=blocking(shell.read_dword), write=blocking(shell.write_dword)),
        SimpleNamespace(read=slow(dma.read), write=slow(dma.write)),
        send,
        receive,
        seconds=lambda: get_sim_time("sec"),
        grace=_GRACE_CYCLES / driver.CLOCK_HZ,
    )
    return SimulatedBoard(hardware, dma, shell)


@cocotb.test()
async def run_task(dut: Any) -> None:
    model, core, task = simulator.take_job()
    for valid in (dut.s_axi_awvalid, dut.s_axi_wvalid, dut.s_axi_arvalid, dut.s_axis_tvalid):
        valid.value = 0
    dut.aresetn.value = 0
    Clock(dut.aclk, _PERIOD_PS, "ps", impl="gpi").start()
    await ClockCycles(dut.aclk, 16)
    dut.aresetn.value = 1
    board = _connect(dut)

    def work() -> Any:
        try:
            return task(driver.Accelerator(model, core, board.hardware), board)
        except driver.DriverError as error:
            return error

    simulator.give_answer(await bridge(work)())
