"""Streams beats through many unconnected operators at once, under random stalls."""

import random
from itertools import count

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource

from fpnet.hw.sim.simulator import give_answer, take_job


def stalls():
    while True:
        share = random.choice((0, 0, 0.3, 0.8, 1))
        yield from (random.random() < share for _ in range(random.randint(1, 30)))


@cocotb.test()
async def stream(dut):
    inputs, counts, threshold, table_image = take_job()
    dut.rst.value, dut.threshold.value = 1, threshold
    Clock(dut.clk, 4, "ns", impl="gpi").start(start_high=False)
    await ClockCycles(dut.clk, 1)
    await FallingEdge(dut.clk)
    for address, byte in enumerate(table_image):
        while random.random() < 0.1:
            dut.table_write.value, dut.table_data.value = 0, random.getrandbits(8)
            await FallingEdge(dut.clk)
        dut.table_write.value, dut.table_address.value, dut.table_data.value = 1, address, byte
        await FallingEdge(dut.clk)
    dut.table_write.value = 0
    await ClockCycles(dut.clk, 4)
    await FallingEdge(dut.clk)
    dut.rst.value = 0

    def port(kind, name):
        made = kind(AxiStreamBus.from_prefix(dut, name), dut.clk, byte_lanes=1)
        made.set_pause_generator(stalls())
        return made

    for name, beats in inputs.items():
        port(AxiStreamSource, name).send_nowait(AxiStreamFrame(beats))
    sinks = {name: port(AxiStreamSink, name) for name in counts}
    before = None
    for _ in count():
        await ClockCycles(dut.clk, 400)
        now = [sink.count() for sink in sinks.values()]
        if now == before or any(got > wanted for got, wanted in zip(now, counts.values(), strict=True)):
            break
        before = now
    give_answer(
        {name: [sink.recv_nowait().tdata[0] for _ in range(sink.count())] for name, sink in sinks.items()}
    )
