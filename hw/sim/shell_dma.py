"""AXI DMA in direct register mode, as a cocotb model written from AMD's product guide, PG021.

It keeps the behaviour that catches drivers and framings out. MM2S raises `tlast` once a buffer, with
`tkeep` trimmed. S2MM ends at the first `tlast`, and takes four beats before it is armed. A length written
to a halted channel does nothing, and a soft reset takes time. What the guide calls undefined fails the
simulation.
"""

import random
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles, Event, RisingEdge

LENGTH_BITS = 26  # "Width of Buffer Length Register", at its largest
_DMACR, _DMASR, _ADDRESS, _ADDRESS_MSB, _LENGTH = 0x00, 0x04, 0x18, 0x1C, 0x28
_CHANNEL_STRIDE = 0x30
_RS, _RESET = 1 << 0, 1 << 2
_HALTED, _IDLE, _DECODE_ERROR, _IOC = 1 << 0, 1 << 1, 1 << 6, 1 << 12
_UNARMED_BEATS = 4
_RESET_CYCLES = 200  # the guide gives no figure; this outlasts several register accesses


class Buffer:
    """A PYNQ buffer behind a cache that is never written back or refreshed unless the driver says so."""

    def __init__(self, physical_address: int, size: int) -> None:
        self.physical_address = physical_address
        self.memory = np.full(size, 0xA5, np.uint8)
        self._cache = self.memory.copy()

    def __len__(self) -> int:
        return len(self._cache)

    def __getitem__(self, where: slice) -> Any:
        return self._cache[where]

    def __setitem__(self, where: slice, value: Any) -> None:
        self._cache[where] = value

    def flush(self) -> None:
        self.memory[:] = self._cache

    def invalidate(self) -> None:
        self._cache[:] = self.memory


class Dma:
    """Drives `dut`'s s_axis and m_axis ports. Each pauses in a cycle with the probability `stall`."""

    def __init__(self, dut: Any, buffers: list[Buffer], seed: int) -> None:
        self.stall = 0.0
        self._dut, self._buffers, self._random = dut, buffers, random.Random(seed)
        self._word_bytes = len(dut.s_axis_tkeep)
        self._tasks: list[Any] = []
        self._interlude: tuple[Callable[[], Awaitable[Any]], bytes] | None = None
        self.finished = Event()  # set when the last busy channel ends its transfer
        self._reset()

    @property
    def busy(self) -> bool:
        return any(self._busy)

    def in_mid_batch(self, action: Callable[[], Awaitable[Any]], queued: bytes) -> None:
        """After the next transfer's first word, await `action`. Straight after its last, send `queued`."""
        self._interlude = action, queued

    def read(self, offset: int) -> int:
        channel, register = divmod(offset, _CHANNEL_STRIDE)
        return self._registers[channel][register]

    def write(self, offset: int, value: int) -> None:
        channel, register = divmod(offset, _CHANNEL_STRIDE)
        registers = self._registers[channel]
        if register == _DMACR and value & _RESET:
            self._reset()
            self._tasks.append(cocotb.start_soon(self._finish_reset()))
            for registers in self._registers:
                registers[_DMACR] = _RESET
        elif registers[_DMACR] & _RESET:
            pass  # every register ends the reset at its default
        elif register == _DMACR:
            registers[_DMACR] = value
            registers[_DMASR] = registers[_DMASR] & ~_HALTED if value & _RS else _HALTED
        elif register == _DMASR:
            registers[_DMASR] &= ~(value & _IOC)
        elif register == _LENGTH:
            registers[_LENGTH] = value % 2**LENGTH_BITS
            if registers[_LENGTH] and not registers[_DMASR] & _HALTED:
                self._start(channel)
        else:
            registers[register] = value

    def _reset(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._dut.s_axis_tvalid.value = self._dut.m_axis_tready.value = 0
        self._registers = [
            {_DMACR: 0, _DMASR: _HALTED, _ADDRESS: 0, _ADDRESS_MSB: 0, _LENGTH: 0} for _ in range(2)
        ]
        self._busy = [False, False]
        self._beats: deque[tuple[bytes, bool]] = deque()  # received, and not yet stored
        self._arrival = Event()
        self._tasks = [cocotb.start_soon(self._accept())]

    async def _finish_reset(self) -> None:
        await ClockCycles(self._dut.aclk, _RESET_CYCLES)
        for registers in self._registers:
            registers[_DMACR] = 0

    def _start(self, channel: int) -> None:
        registers = self._registers[channel]
        address, length = registers[_ADDRESS_MSB] << 32 | registers[_ADDRESS], registers[_LENGTH]
        assert not self._busy[channel], "a transfer was started on a busy channel"
        assert address % self._word_bytes == 0, "without realignment, a buffer must start on a word"
        for buffer in self._buffers:
            start = address - buffer.physical_address
            if 0 <= start <= len(buffer) - length:
                self._busy[channel] = True
                self.finished.clear()
                registers[_DMASR] &= ~_IDLE
                self._tasks.append(cocotb.start_soon(self._transfer(channel, buffer.memory[start:][:length])))
                return
        registers[_DMACR] &= ~_RS
        registers[_DMASR] = _HALTED | _DECODE_ERROR

    async def _transfer(self, channel: int, memory: Any) -> None:
        if channel == 0 and self._interlude:
            (action, queued), self._interlude = self._interlude, None
            await self.send(memory[: self._word_bytes].tobytes(), last=False)
            await action()
            await self.send(memory[self._word_bytes :].tobytes())
            await self.send(queued)
        elif channel == 0:
            await self.send(memory.tobytes())
        else:
            self._registers[channel][_LENGTH] = await self._store(memory)
        self._busy[channel] = False
        self._registers[channel][_DMASR] |= _IDLE | _IOC
        if not self.busy:
            self.finished.set()

    async def send(self, data: bytes, last: bool = True) -> None:
        dut, edge, size = self._dut, RisingEdge(self._dut.aclk), self._word_bytes
        await edge
        for start in range(0, len(data), size):
            while self._random.random() < self.stall:
                dut.s_axis_tvalid.value = 0
                await edge
            word = data[start : start + size]
            dut.s_axis_tdata.value = int.from_bytes(word + self._random.randbytes(size - len(word)), "little")
            dut.s_axis_tkeep.value = 2 ** len(word) - 1
            dut.s_axis_tlast.value = last and start + size >= len(data)
            dut.s_axis_tvalid.value = 1
            await edge
            while not dut.s_axis_tready.value:
                await RisingEdge(dut.s_axis_tready)
                await edge
        dut.s_axis_tvalid.value = 0

    async def _accept(self) -> None:
        dut, edge = self._dut, RisingEdge(self._dut.aclk)
        while True:
            await edge
            valid, ready = dut.m_axis_tvalid.value, dut.m_axis_tready.value
            if valid and ready:
                assert int(dut.m_axis_tkeep.value) == 2**self._word_bytes - 1, "the shell sent a partial word"
                word = int(dut.m_axis_tdata.value).to_bytes(self._word_bytes, "little")
                self._beats.append((word, bool(dut.m_axis_tlast.value)))
                self._arrival.set()
            dut.m_axis_tready.value = (
                len(self._beats) < _UNARMED_BEATS and self._random.random() >= self.stall
            )
            if ready and not valid:
                await RisingEdge(dut.m_axis_tvalid)  # a slow core is silent for thousands of cycles

    async def _store(self, memory: Any) -> int:
        count, last = 0, False
        while not last:
            if not self._beats:
                self._arrival.clear()
                await self._arrival.wait()
            word, last = self._beats.popleft()
            assert count + len(word) <= len(memory), "a packet outgrew its buffer"
            memory[count : count + len(word)] = np.frombuffer(word, np.uint8)
            count += len(word)
        return count
