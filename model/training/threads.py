"""How many cores torch may use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def one_thread() -> Iterator[None]:
    """Unless OMP_NUM_THREADS asks for more.

    The layers are so small that threads mostly wait for each other, and on a busy machine that makes training
    many times slower. One thread also gives the same weights whatever the number of cores.
    """
    before = torch.get_num_threads()
    if "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
