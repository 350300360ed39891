import numpy as np
import pytest
from numpy.testing import assert_array_equal

from coterie._core import sorting


@pytest.mark.parametrize("n", [0, 1, 50, 3000])
@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u2", ">i4", "i8", "u8", "f2", "f4", ">f8", "g", "M8[ns]", "m8[D]"]
)
def test_sorts_agree_with_numpy(n, dtype, monkeypatch):
    monkeypatch.setattr(sorting, "_BLOCK_VALUES", 64)
    rng = np.random.default_rng(n)
    for drawn in rng.integers(-40, 40, 2 * n) * 3, 2**62 * rng.integers(-1, 2, 2 * n) + n % 7:
        with np.errstate(over="ignore"):
            values = (drawn + rng.integers(2, size=2 * n) * 2).astype(dtype)[::2]
        assert_array_equal(sorting.argsort(values), np.argsort(values, kind="stable"))
        assert_array_equal(sorting.sort(values), np.sort(values))
        codes, distinct = sorting.factorize(values)
        assert_array_equal(distinct, np.unique(values))
        assert_array_equal(distinct[codes], values)
