"""The link through AXI DMA. PYNQ's own DMA driver waits without a limit, so this one sets the DMA's
registers (AMD PG021) itself."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .ports import DriverError

DMA_BASE, SHELL_BASE, WINDOW = 0xA000_0000, 0xA001_0000, 0x1000

_MM2S, _S2MM = 0x00, 0x30  # the two channels' registers start here
_CHANNELS = {_MM2S: "send", _S2MM: "receive"}
_DMACR, _DMASR, _ADDRESS, _ADDRESS_MSB, _LENGTH = 0x00, 0x04, 0x18, 0x1C, 0x28
_RUN, _RESET = 0x1, 0x4  # DMACR
_HALTED, _COMPLETE = 0x1, 0x1000  # DMASR
_DMA_ERRORS = {0x10: "an internal error", 0x20: "a slave error", 0x40: "a decode error"}


@dataclass(frozen=True)
class DmaLink:
    """All that it touches is shaped like PYNQ's objects, so that a simulator can stand in."""

    shell: Any  # read(offset) and write(offset, value)
    dma: Any
    send: Any  # byte arrays with physical_address, flush() and invalidate()
    receive: Any
    clock_mhz: float
    seconds: Callable[[], float] = time.monotonic
    grace: float = 2.0  # seconds that every wait gets beyond what its work needs

    @property
    def capacity(self) -> int:
        return len(self.receive)

    def read(self, offset: int) -> int:
        return int(self.shell.read(offset))

    def write(self, offset: int, value: int) -> None:
        self.shell.write(offset, value)

    def reset(self) -> None:
        dma = self.dma
        dma.write(_MM2S + _DMACR, _RESET)  # either channel's bit resets both
        self._wait("The DMA's reset", lambda: not dma.read(_MM2S + _DMACR) & _RESET)
        for channel in _CHANNELS:
            dma.write(channel + _DMACR, _RUN)
        self._wait("The DMA's start", lambda: not any(dma.read(c + _DMASR) & _HALTED for c in _CHANNELS))

    def exchange(self, data: bytes, reply_bytes: int, cycles: int) -> bytes:
        if len(data) > len(self.send):
            raise DriverError(f"The DMA's buffer holds {len(self.send):,} bytes, not {len(data):,}.")
        self.send[: len(data)] = np.frombuffer(data, np.uint8)
        self.send.flush()
        if reply_bytes:
            self.receive.flush()  # or a dirty cache line might later overwrite what the DMA stored
            self._start(_S2MM, self.receive.physical_address, reply_bytes)
        self._start(_MM2S, self.send.physical_address, len(data))
        channels = [_MM2S, _S2MM] if reply_bytes else [_MM2S]
        self._wait(f"A batch of {len(data):,} bytes", lambda: self._done(channels), cycles)
        if not reply_bytes:
            return b""
        if (received := self.dma.read(_S2MM + _LENGTH)) != reply_bytes:
            raise DriverError(f"The DMA received {received} bytes instead of {reply_bytes}.")
        self.receive.invalidate()
        return bytes(self.receive[:reply_bytes].tobytes())

    def _start(self, channel: int, address: int, length: int) -> None:
        self.dma.write(channel + _DMASR, _COMPLETE)  # writing 1 clears it
        self.dma.write(channel + _ADDRESS, int(address) & 0xFFFF_FFFF)
        self.dma.write(channel + _ADDRESS_MSB, int(address) >> 32)
        self.dma.write(channel + _LENGTH, int(length))  # this starts the transfer

    def _done(self, channels: list[int]) -> bool:
        statuses = {_CHANNELS[channel]: self.dma.read(channel + _DMASR) for channel in channels}
        for name, status in statuses.items():
            for bit, cause in _DMA_ERRORS.items():
                if status & bit:
                    raise DriverError(f"The DMA's {name} channel stopped with {cause} (DMASR {status:#x}).")
        return all(status & _COMPLETE for status in statuses.values())

    def _wait(self, what: str, done: Callable[[], bool], cycles: int = 0) -> None:
        limit = self.grace + cycles / (self.clock_mhz * 1e6)
        deadline = self.seconds() + limit
        while True:
            late = self.seconds() > deadline  # before the poll, in case this process is paused
            if done():
                return
            if late:
                raise DriverError(f"{what} did not finish within {limit:.3g} s.")
