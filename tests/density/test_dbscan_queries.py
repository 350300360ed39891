"""Every query structure against the plain definition, on the bits of `cdist`."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from support import assert_same_on_any_threads, blobs, prepare

import coterie as ct
from coterie._methods.density.passes import SpacePasses


def nearest_labels(D, labels, is_core, eps):
    to_cores = np.where(is_core, D, np.inf)
    return np.where(to_cores.min(axis=1) <= eps, labels[to_cores.argmin(axis=1)], -1)


def plain_dbscan(D, eps, min_samples, weights):
    is_core = ((eps >= D) @ weights >= min_samples) & (weights > 0)
    labels = np.full(len(D), -1)
    if is_core.any():
        links = sparse.csr_array(D[np.ix_(is_core, is_core)] <= eps)
        labels[is_core] = pd.factorize(connected_components(links)[1])[0]
    return np.where(is_core, labels, nearest_labels(D, labels, is_core, eps)), is_core


def check(X, path, metric="euclidean", min_samples=5, shares=(0.15, 0.7), weights=None):
    """At radii that pairs are exactly apart, and at the number just below."""
    assert path in (None, SpacePasses(prepare(X, metric=metric)).index.path)
    D = ct.cdist(X, metric=metric).astype(float)
    options = {"min_samples": min_samples, "metric": metric, "sample_weight": weights}
    if weights is None:
        weights, kth = np.ones(len(D)), np.partition(D, min_samples - 1)[:, min_samples - 1]
    else:
        kth = np.sort(np.repeat(D, weights, axis=1))[:, min_samples - 1]
        kth[weights == 0] = np.inf
    np.testing.assert_array_equal(ct.k_distance(X, **options).distances, kth)

    radii = np.quantile(kth[(kth > 0) & (kth < np.inf)], shares, method="lower")
    for eps in [*radii, np.nextafter(radii[-1], 0)]:
        labels, is_core = plain_dbscan(D, eps, min_samples, weights)
        result = ct.dbscan(X, eps, **options)
        np.testing.assert_array_equal(result.is_core, is_core)
        np.testing.assert_array_equal(result.labels, labels)
    np.testing.assert_array_equal(result.predict(X), labels)


def awkward(kind, n, d, dtype):
    rng = np.random.default_rng(d)
    X = blobs(n, d, 6, seed=d)
    if kind == "lattice":
        X = np.zeros((n, d))
        X[:, -4:] = rng.integers(round(n ** (1 / min(d, 4))), size=(n, min(d, 4))) * 0.1
    elif kind == "offset":
        X += 1.7e9 if dtype == np.float64 else 1e4
    elif kind == "extent":
        X[::3] += 1e13 if dtype == np.float64 else 1e5
        X[:2] = np.finfo(dtype).max ** 0.9 * np.array([[1], [-1]])
    elif kind == "duplicates":
        X = X[rng.integers(n // 4, size=n)]
        X[: n // 3] = X[-1]
    elif kind in ("huge", "tiny"):
        X *= np.finfo(dtype).max ** (0.7 if kind == "huge" else -0.7)
    return X.astype(dtype)


KINDS = ["blobs", "lattice", "offset", "extent", "duplicates", "huge", "tiny"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n", "d"), [(1030, 2), (400, 6), (530, 21)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_awkward_rows(kind, n, d, dtype, isa):
    check(awkward(kind, n, d, dtype), None, shares=[0.5])


@pytest.mark.parametrize(
    ("n", "d", "metric", "path"),
    [
        (1100, 1, "euclidean", "grid"),
        (1100, 2, "chebyshev", "grid"),
        (1100, 3, "manhattan", "grid"),
        (1100, 3, "cosine", "grid"),
        (500, 5, "sqeuclidean", "tree"),
        (500, 7, "correlation", "tree"),
        (300, 300, "manhattan", "tree"),
        (60, 300, "euclidean", "tiles"),
        (600, 70, "sqeuclidean", "components"),
        (600, 300, "cosine", "components"),
        (300, 70, "euclidean", "components and bytes"),
        (300, 131, "cosine", "bytes"),
        (300, 70, "euclidean", "leading bytes"),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_geometric_structures(n, d, metric, path, dtype, isa, force):
    if path not in ("grid", "tree", "tiles"):  # a trial would choose among the others
        force(path)
    check(blobs(n, d, 5, dtype=dtype), path, metric)


def test_rows_that_overflow_the_projection(force):
    force("components")
    X = blobs(600, 20, 4) * 1e-200
    X[::9] = blobs(67, 20, 2) * 1e200
    check(X, "components", shares=[0.5, 0.95])


@pytest.mark.parametrize("d", [4, 40])
def test_rows_without_a_direction(d):
    X = np.random.default_rng(0).normal(size=(600, d))
    X[:3] = 0
    check(X, None, "cosine", shares=[0.5, 1])


@pytest.mark.parametrize(("n", "path"), [(200, "tiles"), (700, "pivots")])
@pytest.mark.parametrize("metric", ["hamming", "jaccard"])
def test_sets(n, path, metric):
    check(blobs(n, 40, 6, spread=2) > 1, path, metric)


@pytest.mark.parametrize(
    ("metric", "path"), [("cosine", "tiles"), ("jaccard", None), ("euclidean", "pivots")]
)
@pytest.mark.parametrize("d", [60, 200])  # the longer rows take long panels
def test_sparse_rows(metric, path, d):
    X = blobs(600, d, 6, spread=2)
    check(sparse.csr_array(np.where(X > 2.5, X, 0)), path, metric)


@pytest.mark.parametrize("gaps", [False, True])
def test_gower(gaps):
    X = blobs(700, 6, 5)
    frame = pd.DataFrame(X[:, :4]).assign(a=X[:, 4] > 0, b=np.where(X[:, 5] > 0, "u", "v"))
    frame.columns = list("pqrsab")
    if gaps:
        frame.loc[::7, "p"] = np.nan
    check(frame, None, "gower")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("spread", [1e-5, 1, 30])
def test_haversine(spread, dtype):
    X = blobs(1100, 2, 5) * spread + [60, 179.9]
    X = np.column_stack([X[:, 0].clip(-90, 90), (X[:, 1] + 180) % 360 - 180])
    check(X.astype(dtype), None, ct.Haversine())
    check(X.astype(dtype), None, ct.Haversine(), 300, [0.5])


def test_function():
    check(blobs(70, 2, 3), "tiles", lambda x, y: abs(x - y).sum() ** 2)


@pytest.mark.parametrize(
    ("n", "d", "metric"), [(1100, 2, None), (600, 30, None), (99, 9, "hamming")]
)
def test_weights(n, d, metric):
    weights = np.random.default_rng(1).integers(4, size=n)
    check(blobs(n, d, 4).round(), None, metric, 9, weights=weights)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("d", "metric"), [(1, "chebyshev"), (2, "euclidean"), (4, "manhattan")])
def test_large_min_samples_count_whole_nodes(kind, d, metric, isa):
    X = awkward(kind, 1100, d, np.float32 if d == 2 else np.float64)
    weights = np.arange(len(X)) % 3 if kind in ("blobs", "lattice") else None
    check(X, None, metric, 600 if kind == "duplicates" else 300, [0.5], weights)


@pytest.mark.parametrize("weighted", [False, True])
def test_rows_without_structure_meet_once(weighted):
    rng = np.random.default_rng(2)
    weights = rng.integers(2, size=2100) if weighted else None
    check(rng.normal(size=(2100, 40)), "bytes", shares=[0.2], weights=weights)


@pytest.mark.parametrize("seed", range(40))
def test_small_random_lattices(seed):
    rng = np.random.default_rng(seed)
    n, d = rng.integers(45, 200), rng.integers(1, 5)
    X = rng.integers(round(3 * n ** (1 / d)), size=(n, d))
    check(X, "tree", rng.choice(["euclidean", "manhattan"]).item(), int(rng.integers(2, 40)))


@pytest.mark.parametrize(("d", "metric"), [(2, None), (12, None), (40, None), (40, "hamming")])
def test_new_rows(d, metric):
    X, Y = np.split(blobs(1600, d, 5).round(), [1200])
    Y[:2] = [[1e200], [1e-200]]
    result = ct.dbscan(X, metric=metric or "euclidean")
    D = ct.cdist(Y, X, metric=metric)
    expected = nearest_labels(D, result.labels, result.is_core, result.eps)
    np.testing.assert_array_equal(result.predict(Y), expected)
    np.testing.assert_array_equal(result.predict(Y[2:]), expected[2:])
    np.testing.assert_array_equal([result.predict([row])[0] for row in Y[:40]], expected[:40])


@pytest.mark.parametrize(("n", "d"), [(40_000, 2), (8000, 6), (3000, 40)])
def test_same_on_any_threads(n, d):
    X, weights = blobs(n, d, 20, spread=2), np.random.default_rng(0).random(n)

    def fit(threads):
        graph = ct.k_distance(X, 3, sample_weight=weights, threads=threads)
        result = ct.dbscan(X, graph.knee * 0.7, 3, sample_weight=weights, threads=threads)
        np.testing.assert_array_equal(result.is_core, graph.distances <= result.eps)
        return graph.distances, result.labels, result.predict(X, threads=threads)

    assert_same_on_any_threads(fit)


def test_core_rows_can_be_settled_elsewhere():
    passes = SpacePasses(prepare(np.arange(8.0)[:, np.newaxis]))
    is_core = np.array([1, 1, 0, 0, 0, 1, 1, 0], bool)
    assert passes.clusters(1, is_core).tolist() == [0, 0, 0, -1, 1, 1, 1, 1]
