import numpy as np
import pytest
from scipy import sparse
from support import blobs, column

import coterie as ct


@pytest.mark.parametrize("d", [1, 2, 12])
def test_hopkins(d):
    uniform = np.random.default_rng(0).random((3000, d))
    assert ct.hopkins(uniform, seed=0) == pytest.approx(0.5, abs=0.05)
    assert ct.hopkins(blobs(3000, d, 4, spread=50), seed=0) > 0.9


def test_hopkins_measures_each_row_to_its_nearest_other(isa):
    X = column(np.repeat(np.arange(300), 2))
    assert ct.hopkins(X, seed=0) == 1  # each has a twin
    assert ct.hopkins(X[::2], sample_size=20_000, seed=0) == pytest.approx(0.2, abs=0.003)


def test_hopkins_ignores_offsets_units_and_form():
    X = blobs(5000, 3, 3).round(0)
    expected = ct.hopkins(X, seed=1)
    for same in X + 1e14, X * 1e200, sparse.csr_array(X):
        assert ct.hopkins(same, seed=1) == pytest.approx(expected)
    assert ct.hopkins(np.arange(5000), seed=0) == pytest.approx(0.2, abs=0.02)
    with pytest.raises(ValueError, match="2 distinct rows"):
        ct.hopkins(np.ones((9, 2)))
