"""Long rows, which are searched through the 8-bit screen and Yinyang's bounds."""

import numpy as np
import plain_kmeans as plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import blobs

import coterie as ct
from coterie._input import Options
from coterie._methods.kmeans import runs
from coterie._methods.kmeans.problem import make_problem

N, D, K = 2000, 103, 100


def long_rows(rank=10, noise=0.02):
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(N, rank)) / (1 + np.arange(rank) // 10) ** 4
    return latent @ rng.normal(size=(rank, D)) / 4 + noise * rng.normal(size=(N, D))


def every(step):
    return (np.arange(N) % step == 0)[:, np.newaxis]


def lattice():
    """Many rows are equally far from several centres."""
    points = np.indices([2] * 12).reshape(12, -1).T
    return np.tile(np.random.default_rng(0).permutation(points)[:N], 9).astype(float)


ROWS = {
    "float32": lambda: long_rows().astype(np.float32),
    "slow decay": lambda: long_rows(60, 0.1),
    "no structure": lambda: long_rows(noise=10),
    "offset": lambda: long_rows() + 1.7e9,
    "tiny": lambda: long_rows() * 1e-50,
    "near group": lambda: long_rows() + 1e4 * every(10),
    "far group": lambda: long_rows() + 1e12 * every(50),
    "two groups": lambda: long_rows() + 1e4 * every(2),
    "far rows": lambda: long_rows() + 1e30 * every(999),
    "one huge column": lambda: long_rows() * np.r_[1e4, np.ones(D - 1)],
    "one main axis": lambda: long_rows() + 300 * every(2),
    "heavy tails": lambda: np.random.default_rng(0).standard_cauchy((N, D)),
    "ties": lattice,
}


def assert_nearest(X, result, **options):
    distances = ct.cdist(X.astype(float), result.centers, **options)
    kept = result.labels >= 0
    assert kept.mean() > 0.8
    assert np.all(distances[kept, result.labels[kept]] <= distances[kept].min(axis=1) * (1 + 1e-13))


@pytest.mark.parametrize("kind", ROWS)
def test_each_step_gives_the_nearest_center(isa, kind):
    X = ROWS[kind]()
    for steps in 1, 3, 9:
        result = ct.kmeans(X, K, init=X[:K], max_iter=steps, tol=0)
        assert_nearest(X, result)
        assert_array_equal(result.labels, result.predict(X))
        assert_array_equal(result.labels[-3:], result.predict(X[-3:]))


@pytest.mark.parametrize(
    ("kind", "kept"), [("float32", True), ("one main axis", True), ("two groups", False)]
)
def test_the_screen_is_kept_only_where_it_tells_centers_apart(isa, kind, kept):
    X = ROWS[kind]()
    model = make_problem(X, Options()).model(K)
    model.start_at(X[:K].astype(float))
    model.lloyd(9, 0)
    assert model.is_screened == kept


def test_several_panels_to_a_group():
    X, k = blobs(2600, 96, 300, spread=1, dtype=np.float32), 2100
    result = ct.kmeans(X, k, init=X[:k], max_iter=3, tol=0)
    assert_nearest(X, result)
    assert_array_equal(result.labels, result.predict(X))


def test_ties_go_to_the_lowest_index(isa):
    X = lattice()
    first = ct.cdist(X, X[:K]).argmin(axis=1)
    means = [X[first == j].mean(axis=0) for j in range(K)]
    assert_array_equal(ct.kmeans(X, K, init=X[:K], max_iter=1).centers, means)


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(runs, "_LARGE_PASS", 0)
    monkeypatch.setattr(runs, "_MIN_QUICK_ROWS", 0)


@pytest.mark.parametrize(
    "options", [{}, {"metric": "cosine"}, {"trim": 0.1}, {"sample_weight": np.arange(N) % 3}]
)
@pytest.mark.parametrize("level", ["quick", "normal"])
def test_same_bits_on_any_threads(as_if_large, level, options):
    X = long_rows()
    one, three = (ct.kmeans(X, 70, effort=level, seed=0, threads=t, **options) for t in (1, 3))
    assert_nearest(X, one, metric=options.get("metric"))
    assert one.sizes.all()
    assert_array_equal(one.centers, three.centers)


def test_the_screen_makes_no_choice(as_if_large, monkeypatch):
    """Its codes differ between instruction sets, and the clusters do not."""
    X = long_rows(60, 0.1)
    widest = ct.kmeans(X, K, seed=0)
    monkeypatch.setenv("COTERIE_ISA", "baseline")
    assert_array_equal(ct.kmeans(X, K, seed=0).labels, widest.labels)


@pytest.mark.parametrize("spread", [0.7, 30])
def test_finds_every_true_cluster(as_if_large, spread):
    rng = np.random.default_rng(0)
    truth = rng.integers(K, size=N)
    X = rng.normal(0, spread, (K, D))[truth] + rng.normal(size=(N, D))
    best = ct.kmeans(X, K, init=[X[truth == j].mean(axis=0) for j in range(K)]).cost
    for seed in range(4):
        assert ct.kmeans(X, K, seed=seed).cost < best * (1 + 1e-4)  # a lost cluster adds 2e-3


def test_more_effort_gives_a_lower_cost(as_if_large):
    X = long_rows(60, 0.1)
    quick, normal, thorough = (ct.kmeans(X, 40, effort=e, seed=0).cost for e in runs.EFFORTS)
    assert thorough < normal < ct.kmeans(X, 40, refine=False, seed=0).cost < quick < 1.1 * normal


def test_fewer_distinct_rows_in_the_sample_than_clusters(as_if_large):
    X = np.vstack([np.zeros((N, D)), long_rows()[:9]])
    assert ct.kmeans(X, 10, effort="quick", seed=0).cost == 0


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_stream_keeps_its_codes_up_to_date(isa, metric):
    X = long_rows()
    result = ct.kmeans(X[:K], K, metric=metric, init=X[:K])
    totals = plain.unit(X[:K]) if metric == "cosine" else X[:K].copy()
    for batch in np.split(X[K:600], [1, 2, 5, 100]):
        np.add.at(totals, result.predict(batch), plain.unit(batch) if metric == "cosine" else batch)
        result = result.update(batch)
        assert_nearest(batch, result, metric=metric)
    assert_allclose(plain.unit(result.centers), plain.unit(totals), atol=1e-12)


def test_disperse_finds_the_least_useful_cluster():
    X = long_rows()
    result = ct.kmeans(X, 40, init=X[:40], tol=0)
    costs = plain.costs(X, result.centers)
    j = np.argmin([np.delete(costs, j, axis=1).min(axis=1).sum() for j in range(40)])
    assert_array_equal(result.disperse(X, max_iter=0).centers, np.delete(result.centers, j, axis=0))


@pytest.mark.parametrize("offset", [300, 1e5])
def test_principal_axes_serve_where_the_screen_fails(isa, offset):
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(4000, 10)) + offset * (np.arange(4000) % 2)[:, np.newaxis]
    X = latent @ rng.normal(size=(10, 203)) / 4 + 0.02 * rng.normal(size=(4000, 203))
    for steps in 1, 5:
        assert_nearest(X, ct.kmeans(X, 160, init=X[:160], max_iter=steps, tol=0))
