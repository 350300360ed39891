"""A default call on a small table gives the best partition, whatever the seed."""

import itertools

import numpy as np
import pandas as pd
import plain_kmeans as plain
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from support import blobs, needs_shared, table

import coterie as ct

OPTIMA = {  # of the z-scored numbers, for k = 2 to 8
    "eurostat_2018.csv": [164.3678, 123.8236, 97.8329, 79.8181, 69.0128, 58.4896, 51.0574],
    "usarrests.csv": [102.8624, 78.3233, 56.4032, 48.9442, 42.8330, 38.2576, 33.7774],
}


@needs_shared
@pytest.mark.parametrize("file", OPTIMA)
@pytest.mark.parametrize("method", [ct.kmeans, ct.bisecting_kmeans, ct.kprototypes])
def test_finds_the_known_optima(file, method):
    X = ct.standardize(table(file).select_dtypes("number").to_numpy(float))
    for k, optimum in enumerate(OPTIMA[file], 2):
        costs = np.array([method(X, k, seed=seed).cost for seed in range(10)])
        assert np.count_nonzero(abs(costs - optimum) < 1e-4) >= 9


def partitions(n, k):
    for rest in itertools.product(range(k), repeat=n - 1):
        if len({0, *rest}) == k:
            yield np.array([0, *rest])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_equals_brute_force(metric, form):
    X, repeats = blobs(7, 3, 1, spread=0), np.array([1, 3, 1, 2, 1, 1, 2])

    def cost(labels):
        parts = [X[labels == j].repeat(repeats[labels == j], axis=0) for j in range(3)]
        return sum(plain.costs(p, [plain.center(p, metric)], metric).sum() for p in parts)

    optimum = min(map(cost, partitions(7, 3)))
    for seed in range(10):
        result = ct.kmeans(form(X), 3, metric=metric, sample_weight=repeats, seed=seed)
        assert result.cost == pytest.approx(optimum)


def test_kprototypes_equals_brute_force():
    rng = np.random.default_rng(0)
    x, letters = rng.normal(size=8), rng.integers(3, size=(8, 3))
    x[2] = np.nan
    frame = pd.DataFrame(letters).astype("category").assign(x=x)

    def cost(labels):
        total = 0
        for rows in (labels == j for j in range(3)):
            present = x[rows & ~np.isnan(x)]
            total += len(present) * present.var() if len(present) else 0
            total += sum(len(column) - np.bincount(column).max() for column in letters[rows].T)
        return total / 2

    optimum = min(map(cost, partitions(8, 3)))
    for seed in range(10):
        result = ct.kprototypes(frame, 3, alpha=0.5, scale=None, n_init=1, seed=seed)
        assert result.cost == pytest.approx(optimum)


def test_kmedoids_equals_brute_force():
    X = blobs(24, 5, 1)
    distances = ct.cdist(X)
    optimum = min(distances[list(m)].min(0).sum() for m in itertools.combinations(range(24), 4))
    assert_allclose([ct.kmedoids(X, 4, seed=seed).cost for seed in range(20)], optimum)
    assert max(ct.kmedoids(X, 4, refine=False, seed=s).cost for s in range(20)) > optimum * 1.001


def test_bisecting_solves_the_grid():
    steps = [10 * i + side for i in range(5) for side in (-1, 1)]
    X = np.array([(x, y) for x in steps for y in steps])
    assert {ct.bisecting_kmeans(X, 25, seed=seed).cost for seed in range(20)} == {200}
