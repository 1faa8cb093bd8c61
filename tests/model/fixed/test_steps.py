"""Each integer step against the same job done in floating point."""

import numpy as np
import pytest
import torch

from fpnet.model.compact import klt
from fpnet.model.compact.fields import TrellisFields
from fpnet.model.compact.start import best_gains
from fpnet.model.fixed import compander, trellis
from fpnet.model.fixed.align import align_lanes
from fpnet.model.fixed.fields import saturate
from fpnet.model.fixed.orthonormal import orthonormalise_lanes
from fpnet.model.layers import Quantiser
from tests.model.fixed.inputs import as_complex, awkward, smooth_bfms

SHAPES = [(2, 1), (3, 1), (2, 2), (4, 2), (8, 1), (8, 2)]


def run(step, lanes, streams):
    return as_complex(step(torch.tensor(lanes).float(), streams=streams).numpy(), streams) / 128


def inner(a, b):
    return (a.conj() * b).sum(2)


@pytest.mark.parametrize(("antennas", "streams"), SHAPES)
def test_alignment_removes_the_jumps_and_keeps_each_column(antennas, streams):
    lanes = smooth_bfms(np.random.default_rng(0), 50, 64, antennas, streams)
    v, aligned = as_complex(lanes, streams) / 128, run(align_lanes, lanes, streams)
    before, after = inner(v[:, :-1], v[:, 1:]), inner(aligned[:, :-1], aligned[:, 1:])
    alike = abs(before) > 0.9
    assert abs(np.angle(before[alike])).max() > 1
    assert abs(np.angle(after[alike])).max() < 0.12
    assert (abs(inner(v, aligned)) ** 2 / (inner(v, v) * inner(aligned, aligned)).real).min() > 0.9995
    np.testing.assert_array_equal(aligned[:, 0], v[:, 0])


@pytest.mark.parametrize(("antennas", "streams"), SHAPES)
def test_any_input_comes_out_orthonormal(antennas, streams):
    q = run(orthonormalise_lanes, awkward(np.random.default_rng(1), 200, 50, 2 * antennas * streams), streams)
    assert abs(np.linalg.norm(q, axis=2) - 1).max() < 0.025
    if streams == 2:
        assert abs(inner(q[..., 0], q[..., 1])).max() < 0.025


@pytest.mark.parametrize(("antennas", "streams"), SHAPES)
def test_orthonormal_columns_are_those_of_gram_schmidt(antennas, streams):
    v = as_complex(smooth_bfms(np.random.default_rng(2), 20, 16, antennas, streams), streams)
    skewed = v @ np.array([[0.5, 0.2j], [0, 0.8]])[:streams, :streams]
    q = run(orthonormalise_lanes, np.rint(skewed.view(float)).reshape(20, 16, -1), streams)
    assert abs(q - v / 128).max() < 0.03


def test_each_field_saturates_at_its_own_width():
    code = torch.tensor([[-9.0, -9, -9], [9, 9, 9], [-8, 1, 0]]).div(4).requires_grad_()
    saturated = saturate(code, torch.tensor(0.25), (4, 3, 1))
    assert (saturated * 4).tolist() == [[-8, -4, -1], [7, 3, 0], [-8, 1, 0]]
    saturated.sum().backward()
    assert code.grad[:, 1].tolist() == [0, 0, 1]


@pytest.mark.parametrize("bits", range(1, 9))
def test_a_value_takes_its_nearest_level(bits):
    values = torch.arange(-128.0, 128)[:, None]
    fields = compander.compress_values(values, bits=[bits])
    assert fields.unique().tolist() == list(range(-(2 ** (bits - 1)), 2 ** (bits - 1)))
    error = (compander.expand_fields(fields, bits=[bits]) - values).abs()
    assert torch.equal(error, (compander.levels(bits) - values).abs().amin(1, keepdim=True))
    assert torch.equal(fields.flip(0), -1 - fields)


@pytest.mark.parametrize("bits", range(1, trellis.WIDEST_FIELD + 1))
def test_the_trellis_loses_less_than_lloyds_quantiser_can(bits):
    fields = TrellisFields(Quantiser(8, True, False, 0, True), (bits,) * 70)
    z = torch.randn(300, 70, generator=torch.Generator().manual_seed(0))
    gain, back = best_gains(fields, z)
    sent = fields.of(z * gain - 0.5)
    assert sent.min() == -(2 ** (bits - 1)) and sent.max() == 2 ** (bits - 1) - 1
    error = ((fields.values(sent) + 0.5) * back - z).square().mean().item()
    assert error == pytest.approx(klt.TRELLIS_ERROR[bits].item(), rel=0.1) and error < klt.ERROR[bits]


def test_viterbi_finds_the_best_of_all_sequences():
    """Up to the rounding of its costs, which are whole multiples of four."""
    bits, one = [3, 2, 2, 1, 1, 1], torch.tensor(1.0)
    every = torch.cartesian_prod(*(torch.arange(2.0**width) - 2 ** (width - 1) for width in bits))
    values = (4 * torch.randn(200, len(bits), generator=torch.Generator().manual_seed(0))).round()
    least = torch.cdist(values, trellis.decode(every, one, bits)).square().amin(1)
    found = (trellis.decode(trellis.encode(values, one, bits), one, bits) - values).square().sum(1)
    assert (found - least).max() < 4 * len(bits) and (found - least).mean() < 1
