"""Long rows and many centres, which are searched through their shadows."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import coterie as ct

N, D, K = 4000, 203, 160


def long_rows(rank=10, noise=0.02):
    """Ten dimensions are too many for the triangle inequality, and few enough for shadows."""
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(N, rank)) / (1 + np.arange(rank) // 10) ** 4
    return latent @ rng.normal(size=(rank, D)) / 4 + noise * rng.normal(size=(N, D))


def every(step):
    return (np.arange(N) % step == 0)[:, np.newaxis]


def lattice():
    """Many rows are equally far from several centres, and their shadows are exact."""
    points = np.indices([2] * 12).reshape(12, -1).T
    return np.tile(np.random.default_rng(0).permutation(points)[:N], 16).astype(float)


ROWS = {
    "float32": lambda: long_rows().astype(np.float32),
    "flat": lambda: long_rows(noise=0),
    "slow decay": lambda: long_rows(60, 0.1),
    "no structure": lambda: long_rows(noise=10),
    "offset": lambda: long_rows() + 1.7e9,
    "tiny": lambda: long_rows() * 1e-50,
    "near group": lambda: long_rows() + 1e4 * every(10),
    "far group": lambda: long_rows() + 1e12 * every(50),
    "ties": lattice,
}


def assert_nearest(X, result, **options):
    distances = ct.cdist(X.astype(float), result.centers, **options)
    kept = result.labels >= 0
    assert kept.sum() > 0.8 * N
    assert np.all(distances[kept, result.labels[kept]] <= distances[kept].min(axis=1) * (1 + 1e-13))


@pytest.mark.parametrize("kind", ROWS)
def test_each_step_gives_the_nearest_center(isa, kind):
    X = ROWS[kind]()
    for steps in 1, 3, 7:
        result = ct.kmeans(X, K, init=X[:K], max_iter=steps, tol=0)
        assert_nearest(X, result)
        assert_array_equal(result.labels, result.predict(X))


def test_ties_go_to_the_lowest_index(isa):
    X = lattice()
    first = ct.cdist(X, X[:K]).argmin(axis=1)
    means = [X[first == j].mean(axis=0) for j in range(K)]
    assert_array_equal(ct.kmeans(X, K, init=X[:K], max_iter=1).centers, means)


@pytest.mark.parametrize(
    "options", [{}, {"metric": "cosine"}, {"trim": 0.1}, {"sample_weight": np.arange(N) % 3}]
)
def test_default_call_has_the_same_bits_on_any_threads(options):
    X = long_rows()
    one, three = (ct.kmeans(X, K, seed=0, threads=threads, **options) for threads in (1, 3))
    assert_nearest(X, one, metric=options.get("metric"))
    assert_array_equal(one.centers, three.centers)


def test_seeding_is_not_misled_by_a_far_group():
    X = long_rows()
    apart, far = (
        ct.kmeans(X + offset * every(2), K, seed=0, max_iter=1).cost for offset in (100, 1e11)
    )
    assert far == pytest.approx(apart, rel=0.05)
