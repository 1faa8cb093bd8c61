"""The optimiser."""

import pytest
import torch

from fpnet.model.training.muon import Muon, orthogonalise


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_orthogonalise_evens_out_singular_values(shape):
    singular = torch.linalg.svdvals(orthogonalise(torch.randn(shape) * torch.logspace(0, -1.5, shape[1])))
    assert 0.6 < singular.min() <= singular.max() < 1.3


@pytest.mark.parametrize("scale", [1e-3, 10])
def test_muon_moves_a_matrix_in_proportion_to_its_size(scale):
    first = scale * torch.randn(8, 40)
    weight = torch.nn.Parameter(first.clone())
    weight.grad = torch.randn(8, 40)
    optimiser = Muon([weight])
    optimiser.param_groups[0]["lr"] = 0.01
    optimiser.step()
    assert ((weight - first).norm() / first.norm()).item() == pytest.approx(0.01, rel=0.3)
    assert ((weight - first) * weight.grad).sum() < 0
