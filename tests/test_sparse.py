import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial import distance

import coterie as ct

METRICS = ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "hamming"]


def documents(n, d, dtype=float, seed=0):
    """Common and rare columns, short and long rows, both signs, ties, empty and equal rows."""
    rng = np.random.default_rng(seed)
    chance = np.sort(rng.random(n) ** 8)[:, np.newaxis] + 1 / np.arange(2, d + 2)
    X = (rng.random((n, d)) < chance) * rng.choice([-1.1, 0.3, 1, 2.7], (n, d))
    X[::17] = 0
    X[1::13] = X[1]
    return X.astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("n", "d"), [(3, 2), (60, 9), (420, 150)])
def test_agrees_with_dense_rows(dtype, metric, n, d):
    X = documents(n, d, dtype)
    condensed = ct.pdist(sparse.csr_array(X), metric=metric)
    assert condensed.dtype == dtype
    expected = ct.pdist(X.astype(float), metric=metric)
    assert_allclose(condensed, expected, rtol=2e-6 if dtype == np.float32 else 1e-13)
    assert_array_equal(ct.cdist(sparse.csr_array(X), metric=metric), distance.squareform(condensed))
