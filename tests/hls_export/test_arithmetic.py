"""Properties of the compiler's integer arithmetic and of its clock."""

from itertools import product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fpnet.hls_export.family import FAMILIES
from fpnet.hls_export.folding.speculate import partial_layers
from fpnet.hls_export.folding.timing import paced
from fpnet.hls_export.ops.layer import Layer
from fpnet.hls_export.ops.matrix_fold import LayerShape, units
from fpnet.hls_export.ops.stream import Stream, signed_bits

WEIGHT = st.integers(-127, 127)


@given(arrays(np.int64, (2, 3, 3), elements=WEIGHT), arrays(np.int64, (2, 3), elements=WEIGHT), st.booleans())
def test_no_input_can_overflow_an_accumulator(weights, bias, signed):
    source = Stream("x", 1, 3, 3, signed)
    every = np.array(list(product(range(source.bounds[0], source.bounds[1] + 1), repeat=3)))
    sums, layer = weights @ every.T + bias[..., None], Layer(weights, bias)
    assert layer.accumulator_bounds(source) == (sums.min(), sums.max())
    low, high = layer.output("y", 1, source).bounds
    assert low <= sums.min() <= sums.max() <= high


@given(st.integers(-(2**40), 0), st.integers(0, 2**40))
def test_signed_bits_are_enough_and_no_more(low, high):
    half = 2 ** (signed_bits(low, high) - 1)
    assert -half <= low <= high < half
    assert half == 2 or low < -half // 2 or high >= half // 2


@given(
    st.integers(1, 60), st.integers(1, 9), st.integers(2, 8), st.booleans(), st.sampled_from(list(FAMILIES))
)
@settings(max_examples=30, deadline=None)
def test_every_fold_covers_its_lanes_and_fits_a_dsp(lanes, in_bits, w_bits, signed, name):
    family = FAMILIES[name]
    shape = LayerShape(lanes, 2, 7, 3, 1, 1, 1, 1, in_bits, signed, w_bits, 30, 8, True, False, False, family)
    largest = (2 ** (w_bits - 1) - 1) * max(map(abs, Stream("x", 1, 1, in_bits, signed).bounds))
    assert min(unit.resources.dsp for unit in units(shape)) == 1
    for unit in units(shape):
        assert unit.fold.slices * unit.fold.chains * unit.chain >= lanes
        assert unit.fold.passes * unit.groups * unit.pack >= 7
        assert unit.chain * largest < 2 ** (unit.field - 1)
        assert (unit.pack - 1) * unit.field + w_bits <= family.multiplier_bits[0]
        assert unit.pack * unit.field <= 48


@given(arrays(np.int64, (1, 2, 12), elements=WEIGHT), arrays(np.int64, (3, 4), elements=WEIGHT))
def test_partial_sums_equal_the_layer_on_the_turned_bfm(weights, bfm):
    entry, others = partial_layers(Layer(weights, np.array([[5, -7]])), tones=3, entries=1)
    sums = entry.weights[0] @ bfm[:, :2].ravel()
    rest = others.weights[0] @ bfm[:, 2:].ravel() + others.bias[0]
    for q, picked in enumerate((sums[:2], sums[2:4], -sums[:2], -sums[2:4])):
        turned = (bfm.astype(float).view(complex) * [(-1j) ** q, 1]).view(float)
        np.testing.assert_array_equal(picked + rest, weights[0] @ turned.ravel() + [5, -7])


@given(st.lists(st.integers(0, 50), min_size=1), st.integers(1, 5))
def test_paced_beats_wait_for_their_offer_and_for_the_gap(offered, gap):
    expected = [offered[0]]
    for time in offered[1:]:
        expected.append(max(time, expected[-1] + gap))
    assert paced(np.array(offered, float), gap).tolist() == expected
