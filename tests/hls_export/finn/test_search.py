from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.hls_export.finn import search
from tests.hls_export.finn.chains import HIDDEN, PORT, chain, dense_chain, layer

CHAIN = chain(
    [layer(PORT, (6, 8), 6, HIDDEN), layer(HIDDEN, (4, 6), 7, HIDDEN), layer(HIDDEN, (3, 4))], 4, None
)


@pytest.fixture(scope="module")
def every_plan():
    return [search.planned(CHAIN, foldings) for foldings in product(*map(search.options, CHAIN.layers))]


@pytest.mark.parametrize("dsps", [3, 7, 20, 1000])
def test_the_fastest_folding_is_that_of_brute_force(every_plan, dsps):
    found = search.fastest(CHAIN, dsps)
    assert (found.cycles, found.dsps) == min((x.cycles, x.dsps) for x in every_plan if x.dsps <= dsps)


@pytest.mark.parametrize("deadline", [60, 75, 100, 1000])
def test_the_smallest_folding_is_that_of_brute_force(every_plan, deadline):
    found = search.smallest(CHAIN, 1000, deadline)
    assert found.cycles <= deadline
    assert found.area == pytest.approx(min(x.area for x in every_plan if x.cycles <= deadline))


def test_a_deadline_out_of_reach_gives_the_fastest_folding():
    assert search.smallest(CHAIN, 1000, 5).foldings == search.fastest(CHAIN, 1000).foldings


def test_too_few_dsps_are_refused():
    with pytest.raises(FpnetError, match="each layer needs its own"):
        search.fastest(dense_chain(), 1)


@pytest.mark.parametrize("slope", [1, 1 / 8])
@pytest.mark.parametrize("shift", [-1, 0, 3])
def test_thresholds_count_to_the_activation_with_ties_to_even(shift, slope):
    low, high = np.array([-128, -4, -1]), np.array([127, 3, 0])
    activation = replace(layer(PORT, (3, 1), shift, slope=slope).activation, low=low, high=high)
    sums = np.arange(-9000, 1100)[:, None]
    counted = (sums[..., None] >= activation.thresholds()).sum(2) - 128
    np.testing.assert_array_equal(
        counted, np.rint(np.where(sums < 0, sums * slope, sums) / 2.0**shift).clip(low, high)
    )
