"""Every path of the search against a stable sort of `cdist`, on rows made to break its bounds."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support import assert_same_on_any_threads, blobs, prepare

import coterie as ct
from coterie import _native

DENSE_PATHS = ["tiles", "tree", "components", "components and bytes", "bytes", "leading bytes"]


def path_of(X, metric=None, **purpose):
    data = prepare(X, metric=metric)
    return _native.NeighborIndex(data.pool, data.space, **purpose).path


class Plain:
    """The answers by definition, for the rows of X or for a query."""

    def __init__(self, X, metric=None, query=None):
        self.X, self.options = X, {"metric": metric, "query": query}
        self.D = ct.cdist(X, metric=metric) if query is None else ct.cdist(query, X, metric=metric)
        if query is None:
            np.fill_diagonal(self.D, np.inf)
        self.order = np.argsort(self.D, axis=1, kind="stable")

    def check_nearest(self, k):
        found = ct.neighbors(self.X, k, **self.options)
        np.testing.assert_array_equal(found.indices, self.order[:, :k])
        np.testing.assert_array_equal(found.distances, np.take_along_axis(self.D, found.indices, 1))
        assert found.distances.dtype == self.D.dtype
        return found

    def check_pairs(self, radius):
        is_near = self.D.astype(float) <= radius
        rows, columns = np.nonzero(np.triu(is_near) if self.options["query"] is None else is_near)
        found = ct.pairs_within(self.X, radius, **self.options)
        np.testing.assert_array_equal([found.rows, found.columns], [rows, columns])
        np.testing.assert_array_equal(found.distances, self.D[rows, columns])

    def check(self, k=6):
        """Pairs are sought at a radius that one is exactly apart, and at the number below."""
        radius = float(np.sort(self.check_nearest(k).distances[:, -1])[len(self.D) // 3])
        self.check_pairs(radius)
        self.check_pairs(np.nextafter(radius, 0))


def hard_rows(kind, n, d, dtype):
    rng = np.random.default_rng(d)
    X = rng.normal(size=(n, d))
    if kind == "heavy tails":
        X = rng.standard_cauchy((n, d))
    elif kind == "one huge column":
        X[:, d // 2] *= 1e6
    elif kind == "near copies":
        X = X[rng.integers(4, size=n)] + 1e-5 * X
    elif kind == "copies":
        X = X[rng.integers(n // 4, size=n)]
        X[::2] = X[0]
    elif kind == "offset":
        X += 1.7e9 if dtype == np.float64 else 1e4
    elif kind == "signs":  # every code is at its limit, and rows agree over whole runs
        X = np.where(rng.random((n, d)) < 0.03, 1, -1) * rng.choice([-1, 1], (n, 1))
    elif kind == "aligned errors":  # each value is half a step from its code, all the same way
        X = np.zeros((n, d))
        X[: n // 3, 1:] = rng.choice([0.4999, -0.4999, 0.5001, 1.4999], (n // 3, 1))
        X[: n // 3, 0] = rng.choice([90, 127], n // 3)
        X[n // 3 :, 1:] = rng.normal(size=(n - n // 3, d - 1)) / 9
    elif kind == "all sizes":
        X *= np.finfo(dtype).max ** rng.uniform(-0.9, 0.85, (n, 1))
    elif kind in ("huge", "tiny"):
        X *= np.finfo(dtype).max ** (0.7 if kind == "huge" else -0.7)
    return X.astype(dtype)


KINDS = ["noise", "heavy tails", "one huge column", "near copies", "copies", "offset", "signs"]
KINDS += ["aligned errors", "all sizes", "huge", "tiny"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("d", "dtype"), [(133, np.float32), (19, np.float64)])
def test_hard_rows_on_every_path(kind, d, dtype, isa, force):
    X = hard_rows(kind, 230, d, dtype)
    plains = Plain(X), Plain(X[:200], query=X[160:]), Plain(X[:70], query=X)
    for path in DENSE_PATHS:
        force(path)
        assert path_of(X) == path
        for plain in plains:
            plain.check()


@pytest.mark.parametrize("metric", ["sqeuclidean", "cosine", "correlation"])
@pytest.mark.parametrize("d", [3, 301])
def test_squared_metrics_on_every_path(metric, d, force):
    X = blobs(200, d, 3, dtype=np.float32)
    X[5:90:9], X[100:110] = 0, -X[110:120]
    plains = Plain(X, metric), Plain(X[50:], metric, X[:60])
    for path in DENSE_PATHS:
        force(path)
        for plain in plains:
            plain.check()
            plain.check(plain.D.shape[1] - 1)


@pytest.mark.parametrize("path", DENSE_PATHS)
@pytest.mark.parametrize("kind", ["noise", "near copies", "all sizes"])
def test_dbscan_on_every_path(kind, path, force):
    X = hard_rows(kind, 400, 40, np.float32)
    D = ct.cdist(X).astype(float)
    kth = np.sort(D)[:, 3]
    eps = np.sort(kth)[150]
    expected = ct.dbscan(D, eps, 4, metric="precomputed")
    force(path)
    result = ct.dbscan(X, eps, 4)
    np.testing.assert_array_equal(ct.k_distance(X, 4).distances, kth)
    np.testing.assert_array_equal(result.is_core, kth <= eps)
    np.testing.assert_array_equal(result.labels, expected.labels)
    np.testing.assert_array_equal(result.predict(X), expected.labels)


def test_more_columns_than_the_8_bit_screen_takes(force):
    force("bytes")
    X = hard_rows("signs", 40, 8200, np.float32)
    assert path_of(X) == "leading bytes"
    Plain(X).check()
    Plain(X[:, :8192]).check()


@pytest.mark.parametrize("k", [1, 2, 33, 300, 1099])
@pytest.mark.parametrize("kind", ["noise", "copies"])
@pytest.mark.parametrize("d", [1, 2, 30])
def test_any_k(k, kind, d):
    Plain(hard_rows(kind, 1100, d, np.float32)).check_nearest(k)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("n_queries", [1, 5, 100, 1200])
def test_ties_on_a_lattice(metric, n_queries, isa):
    rng = np.random.default_rng(0)
    X, query = rng.integers(3, size=(1100, 2)), rng.integers(6, size=(n_queries, 2)) / 2
    Plain(X, metric, query).check()


def with_gaps(share):
    X = blobs(800, 6, 5)
    frame = pd.DataFrame(X[:, :4], columns=list("pqrs")).assign(a=np.where(X[:, 5] > 0, "u", "v"))
    frame.loc[np.random.default_rng(0).random(800) < share, ["p", "r"]] = np.nan
    return frame


def sparse_rows(d):
    X = blobs(700, d, 6, spread=2)
    return sparse.csr_array(np.where(X > 2.5, X, 0))


@pytest.mark.parametrize(
    ("make", "metric", "path"),
    [
        (lambda: blobs(700, 40, 6, spread=2) > 1, "jaccard", "pivots"),
        (lambda: blobs(700, 9, 6, spread=2) > 1, "hamming", "pivots"),
        (lambda: blobs(700, 300, 6), "manhattan", "tree"),
        (lambda: sparse_rows(60), "euclidean", "pivots"),
        (lambda: sparse_rows(60), "cosine", "tiles"),
        (lambda: sparse_rows(200), "cosine", "tiles"),
        (lambda: with_gaps(0), "gower", "pivots"),
        (lambda: with_gaps(0.05), "gower", "pivots"),
        (lambda: with_gaps(0.95), "gower", "tiles"),
        (lambda: blobs(1100, 2, 5).clip(-9, 9) * [10, 20], ct.Haversine(), "grid"),
        (lambda: blobs(1100, 2, 5, dtype=np.float32) * 1e-4, ct.Haversine(), "grid"),
        (lambda: blobs(70, 2, 3), lambda x, y: float(np.sum((x - y) ** 4)), "tiles"),
    ],
)
def test_other_spaces(make, metric, path):
    X = make()
    assert path_of(X, metric) == path
    Plain(X, metric).check()
    for n_queries in 1, 40, 650:
        Plain(X, metric, X[:n_queries]).check()


def unit_noise(n, d):
    X = np.random.default_rng(0).normal(size=(n, d)).astype(np.float32)
    return X / np.linalg.norm(X, axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("X", "purpose", "paths"),
    [
        (unit_noise(30000, 200), {"k": 15}, ["bytes"]),
        (unit_noise(2000, 200), {"k": 200}, ["tiles", "components"]),
        (unit_noise(2000, 200), {"radius": 0.3}, ["leading bytes"]),
        (hard_rows("near copies", 2000, 200, np.float32), {"k": 15}, ["components"]),
        (hard_rows("one huge column", 2000, 200, np.float32), {"k": 15}, DENSE_PATHS[2:4]),
    ],
)
def test_the_trial_picks_a_path_that_pays(X, purpose, paths):
    assert path_of(X, **purpose) in paths


@pytest.mark.parametrize(
    ("n", "d", "path"), [(30_000, 2, "any"), (2500, 260, "bytes"), (2500, 70, "tiles")]
)
def test_same_on_any_threads(n, d, path, force):
    X = blobs(n, d, 4, dtype=np.float32).round(1)
    radius = float(np.median(ct.neighbors(X, 3, query=X[:50]).distances[:, -1]))
    force(path)

    def search(threads):
        own, few = (ct.neighbors(X, 5, query=query, threads=threads) for query in (None, X[:40]))
        np.testing.assert_array_equal(few.distances[:, 1:], own.distances[:40, :4])
        pairs = ct.pairs_within(X, radius, threads=threads)
        return own.indices, own.distances, few.indices, pairs.rows, pairs.columns

    assert_same_on_any_threads(search)
