import numpy as np
import pytest
from scipy.stats import rankdata

from gliomics.stats.ranks import average_ranks


@pytest.mark.parametrize("seed", range(20))
def test_ranks_are_scipys_with_ties_and_infinities(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=rng.integers(1, 60, 2)).round(rng.integers(0, 4)).T
    values[rng.random(values.shape) < 0.1] = np.inf
    np.testing.assert_array_equal(average_ranks(values), rankdata(values, axis=1))
