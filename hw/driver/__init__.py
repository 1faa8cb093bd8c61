"""Drives the cores in their shells, over any link. It needs numpy alone, and PYNQ for the DMA's link.

A build folder gets these modules joined into one driver.py, which must run on Python 3.10 and numpy 1.
"""

from .accelerator import Accelerator, Link, check_frames, self_test
from .dma import DMA_BASE, SHELL_BASE, WINDOW, DmaLink
from .folder import FORMAT, read_golden, read_model
from .overlay import REFERENCE_MHZ, load, run_frames
from .ports import RESULT, DriverError, Frames, Model
from .registers import IDS, Control, Record, Register, Status

__all__ = [
    "DMA_BASE",
    "FORMAT",
    "IDS",
    "REFERENCE_MHZ",
    "RESULT",
    "SHELL_BASE",
    "WINDOW",
    "Accelerator",
    "Control",
    "DmaLink",
    "DriverError",
    "Frames",
    "Link",
    "Model",
    "Record",
    "Register",
    "Status",
    "check_frames",
    "load",
    "read_golden",
    "read_model",
    "run_frames",
    "self_test",
]
