import pytest
import torch

from fpnet.bench.experiments.data import split_data
from fpnet.wifi.office import simulate_office


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """These networks are so small that more threads only wait for each other."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def office():
    return split_data(simulate_office(zones=4, frames_per_zone=200)[0], "time")
