"""Programs a board that runs PYNQ."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .accelerator import Accelerator
from .dma import DMA_BASE, SHELL_BASE, WINDOW, DmaLink
from .folder import read_model
from .ports import DriverError, Frames

REFERENCE_MHZ = 100  # the processor's clock to the MMCM
_BUFFER_BYTES = 4 << 20
_LOCK_PIN = 0  # the EMIO GPIO input that carries the MMCM's `locked`
_LOCK_POLLS, _POLL_SECONDS = 100, 0.01


@contextmanager
def load(folder: Path | str, core: str) -> Iterator[Accelerator]:
    """Program the FPGA with the folder's `sta.bit` or `ap.bit`, in place of what it held.

    A loadable core that powers up with another model than the folder's gets the folder's weights.
    """
    model, bitstream = read_model(folder), Path(folder, f"{core}.bit").resolve()
    for path in (bitstream, bitstream.with_suffix(".hwh")):
        if not path.is_file():
            raise DriverError(f"{path} is missing. Build the folder with Vivado; its README.md says how.")
    if (platform := bitstream.with_suffix(".xsa")).exists():  # PYNQ would parse the .bit as that archive
        raise DriverError(
            f"PYNQ cannot load {bitstream.name} while {platform} lies beside it. Move that away."
        )
    try:
        import pynq

        _program(pynq, bitstream)
        shell, dma = pynq.MMIO(SHELL_BASE, WINDOW), pynq.MMIO(DMA_BASE, WINDOW)
        send, receive = (pynq.allocate((_BUFFER_BYTES,), np.uint8) for _ in range(2))
    except DriverError:
        raise
    except Exception as error:  # PYNQ's reader of the .hwh has error types of its own
        raise DriverError(
            f"Cannot load {bitstream}: {error!r}. This needs a board with PYNQ, and root."
        ) from error
    with send, receive:
        accelerator = Accelerator(model, core, DmaLink(shell, dma, send, receive, model.clock_mhz))
        if accelerator.loadable and not accelerator.holds(model.digest):
            accelerator.load_weights(Path(folder, f"{core}.weights"))
        yield accelerator


def _program(pynq: Any, bitstream: Path) -> None:
    overlay = pynq.Overlay(str(bitstream), download=False)
    # PYNQ would copy the design's clock dividers, which suit only the PLL that the design assumes, not
    # the one that the board booted with. So ask for the frequency, before the MMCM exists to lock on it.
    overlay.clock_dict = {}
    pynq.Clocks.fclk0_mhz = REFERENCE_MHZ
    if abs(pynq.Clocks.fclk0_mhz / REFERENCE_MHZ - 1) > 0.002:
        raise DriverError(f"PL clock 0 runs at {pynq.Clocks.fclk0_mhz} MHz instead of {REFERENCE_MHZ}.")
    overlay.download()
    # An access to fabric that has no clock hangs the processor. The GPIO lies outside the fabric.
    locked = pynq.GPIO(pynq.GPIO.get_gpio_pin(_LOCK_PIN), "in")
    for _ in range(_LOCK_POLLS):
        time.sleep(_POLL_SECONDS)
        if locked.read() == 1:
            time.sleep(_POLL_SECONDS)  # for the reset that follows the lock
            return
    raise DriverError(
        "The MMCM did not lock, so the fabric has no clock. If Linux has gated PL clock 0, "
        "boot with clk_ignore_unused."
    )


def run_frames(folder: Path | str, tones: NDArray[Any]) -> Frames:
    """Run frames through the STA, then the AP. Returns what crossed every port."""
    with load(folder, "sta") as sta:
        frames = {sta.model.ports("sta")[0].payload: tones} | sta.run(tones)
    with load(folder, "ap") as ap:
        return frames | ap.run(frames["code"])
