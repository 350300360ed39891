"""On one column, k-means is solved exactly."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from support import assert_same_on_any_threads, column

import coterie as ct


def least_costs(values, weights, most, number=float):
    """Fisher's recurrence, for each k up to `most`. With fractions nothing is rounded."""
    order = np.argsort(values)
    x, w = (np.array([number(v) for v in a[order]]) for a in (values, weights))
    costs = np.full((len(x) + 1, len(x) + 1), np.inf, x.dtype)
    for i in range(len(x)):
        mass, first, second = (np.cumsum(w[i:] * (x[i:] - x[i]) ** power) for power in range(3))
        costs[i, i + 1 :] = second - first**2 / mass
    best = [costs[0]]
    while len(best) < most:
        best.append((best[-1][:, np.newaxis] + costs).min(axis=0))
    return [float(row[-1]) for row in best]


VALUES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "evenly spaced": lambda rng, n: np.arange(n, dtype=float),
    "copies": lambda rng, n: rng.integers(n // 2, size=n).astype(float),
    "skewed": lambda rng, n: rng.lognormal(0, 6, n),
    "doubling": lambda rng, n: 2.0 ** np.arange(n),
    "offset": lambda rng, n: 1.7e9 + rng.integers(1000, size=n),
    "outliers": lambda rng, n: np.r_[rng.normal(size=n - 3), 9.97e36, 9.97e36, -1e20],
    "far groups": lambda rng, n: rng.integers(1000, size=n) + 1e11 * rng.integers(3, size=n),
}


@pytest.mark.parametrize("kind", VALUES)
@pytest.mark.parametrize("orders", [0, 1, 12])
def test_the_cost_is_the_least_for_every_k(kind, orders):
    rng = np.random.default_rng(orders)
    values, weights = VALUES[kind](rng, 20), 10 ** rng.uniform(0, orders, 20)
    for k, least in enumerate(least_costs(values, weights, len(set(values)), Fraction), 1):
        result = ct.kmeans(column(values), k, sample_weight=weights)
        assert result.cost == pytest.approx(least, rel=1e-7, abs=0)
        assert (np.diff(result.centers[:, 0]) > 0).all()


@pytest.mark.parametrize("kind", ["normal", "evenly spaced", "skewed"])
def test_enough_values_for_a_histogram(kind):
    values = VALUES[kind](np.random.default_rng(0), 1400)
    for k, least in enumerate(least_costs(values, np.ones(1400), 7), 1):
        assert ct.kmeans(column(values), k).cost == pytest.approx(least, rel=1e-10)


@pytest.mark.parametrize(("n", "k"), [(140_000, 3), (20_000, 70), (1000, 401)])
def test_evenly_spaced_values_are_shared_evenly(n, k):
    sizes = ct.kmeans(column(np.random.default_rng(0).permutation(n)), k).sizes
    assert sizes.max() - sizes.min() <= 1


def test_neither_the_seed_nor_the_threads_matter():
    X = np.random.default_rng(0).lognormal(size=(140_000, 1))
    assert_same_on_any_threads(lambda n: ct.kmeans(X, 9, seed=n, threads=n).centers)


def test_every_form_of_a_column_is_exact():
    X = column(np.maximum(np.random.default_rng(0).normal(size=300), 0).astype(np.float32))
    expected = ct.kmeans(X, 12).labels
    for form in X.astype(np.float32), csr_array(X), X[:, 0], X * 1e-200, X * 1e100:
        assert_array_equal(ct.kmeans(form, 12, refine=False).labels, expected)


def test_rows_without_weight_are_only_labelled():
    result = ct.kmeans(column([0, 1, 10, 11, 1e9]), 2, sample_weight=[1, 1, 1, 1, 0])
    assert (result.labels.tolist(), result.cost) == ([0, 0, 1, 1, 1], 1)


@pytest.mark.parametrize("scale", [None, "zscore"])
def test_breaks_part_the_clusters_in_the_users_units(scale):
    values = np.array([31, 1, np.nan, 10, 3, 12, 29])
    result = ct.kmeans(column(values), 3, scale=scale, missing="drop")
    assert_allclose(result.breaks, [6.5, 20.5])
    kept = ~result.dropped
    assert_array_equal(np.digitize(values[kept], result.breaks), result.labels[kept])


def test_only_one_column_has_breaks():
    assert ct.kmeans(column([1, 2]), 1).breaks.shape == (0,)
    assert ct.kmeans(np.eye(3), 2).breaks is None


def test_a_given_start_is_followed():
    result = ct.kmeans(column([0, 1, 10, 11, 20, 21]), 3, init=[[15], [1], [0]])
    assert (result.labels.tolist(), result.breaks.tolist()) == ([2, 1, 0, 0, 0, 0], [0.5, 8.25])
