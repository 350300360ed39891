import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial import distance
from support import blobs, prepare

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
def test_agrees_with_dense_rows(isa, dtype, metric, n, d):
    X = documents(n, d, dtype)
    condensed = ct.pdist(sparse.csr_array(X), metric=metric)
    assert condensed.dtype == dtype
    expected = ct.pdist(X.astype(float), metric=metric)
    assert_allclose(condensed, expected, rtol=2e-6 if dtype == np.float32 else 1e-13)
    assert_array_equal(ct.cdist(sparse.csr_array(X), metric=metric), distance.squareform(condensed))


@pytest.mark.parametrize("metric", [*METRICS[:5], "jaccard"])
def test_long_rows_that_overflow_a_hashed_panel(isa, metric):
    X = documents(3500, 60)
    X[:3200, 2:] = 0
    narrow = sparse.csr_array(X)
    wide = sparse.csr_array((narrow.data, narrow.indices * 1000, narrow.indptr), (3500, 60_000))
    found = ct.cdist(wide[-9:], wide, metric=metric)
    assert_allclose(found, ct.cdist(X[-9:], X, metric=metric), rtol=1e-13)
    assert_array_equal(found.T, ct.cdist(wide, wide[-9:], metric=metric))


def test_near_rows_and_extreme_units_cost_no_accuracy():
    X = np.array([[1.7e9, 0, 0], [1.7e9 + 3, 4, 0], [1.7e9, 0, 1e-9]])
    assert_allclose(ct.pdist(sparse.csr_array(X)), [5, 1e-9, 5], rtol=1e-15)
    assert ct.pdist(sparse.csr_array(X), metric="manhattan")[1] == 1e-9
    for unit in 1e200, 1e-200:
        rows = sparse.csr_array([[3 * unit, 0], [0, 4 * unit]])
        assert_allclose(ct.pdist(rows), 5 * unit, rtol=1e-15)
        assert ct.pdist(rows, metric="cosine") == 1
        with pytest.raises(ValueError, match=r"too (large|small)"):
            ct.pdist(rows, metric="sqeuclidean")


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"])
@pytest.mark.parametrize("dtype", [bool, np.int8, np.float64, np.longdouble])
def test_every_format(form, dtype):
    X = documents(20, 8).astype(dtype)
    for make in sparse.csr_array, sparse.csr_matrix:
        assert_allclose(ct.pdist(make(X).asformat(form)), ct.pdist(X), rtol=1e-14)
    assert_allclose(ct.cdist(make(X).asformat(form), X[:3]), ct.cdist(X, X[:3]), rtol=1e-14)


@pytest.mark.parametrize("width", [np.int32, np.int64])
@pytest.mark.parametrize("d", [4, 40])
def test_unsorted_repeated_and_zero_entries(width, d):
    X = sparse.csr_array((2, d))
    X.data = np.array([1.0, 2, 3, 0, 5, -5])
    X.indices, X.indptr = np.array([3, 0, 3, 1, 2, 2], width), np.array([0, 4, 6], width)
    rows = prepare(X).sparse
    assert (rows.values.tolist(), rows.columns.tolist()) == ([2, 4], [0, 3])
    assert rows.starts.tolist() == [0, 2, 2]
    assert (X.data.tolist(), X.indices.tolist()) == ([1, 2, 3, 0, 5, -5], [3, 0, 3, 1, 2, 2])


def test_rows_are_never_made_dense():
    X = sparse.csr_array(([3.0, 4], [7, 2**40 - 1], [0, 1, 2]), shape=(2, 2**40))
    assert ct.pdist(X) == 5
    assert np.shares_memory(prepare(X).sparse.values, X.data)


@pytest.mark.parametrize("form", ["csr", "csc"])
@pytest.mark.parametrize(
    ("part", "values"),
    [
        ("indices", [0, 1, 3]),
        ("indices", [0, -1, 2]),
        ("indices", [0, 1]),
        ("indptr", [0, 2, 1, 3]),
        ("indptr", [1, 1, 2, 3]),
        ("indptr", [0, 1, 2, 9]),
        ("indptr", [0, 3]),
        ("data", [1.0]),
    ],
)
def test_malformed_matrices_are_refused(form, part, values):
    X = sparse.eye_array(3, format=form)
    setattr(X, part, np.array(values))
    with pytest.raises(ValueError, match="malformed sparse matrix"):
        ct.pdist(X)


def test_missing_values_and_refusals():
    X = sparse.csr_array([[3, 0], [0, np.nan], [0, 4]])
    with pytest.raises(ValueError, match=r"missing value.*column 1, row 1"):
        ct.pdist(X)
    assert ct.pdist(X, missing="drop") == 5
    with pytest.raises(ValueError, match="scale would fill in its zeros"):
        ct.pdist(X[::2], scale="zscore")
    for metric in "gower", "correlation", ct.Haversine(), np.dot:
        with pytest.raises(TypeError, match="toarray"):
            ct.pdist(X[::2], metric=metric)


def test_a_graph_is_not_taken_for_points():
    graph = sparse.csr_array([[0, 3, 0], [3, 0, 4], [0, 4, 0]])
    with pytest.raises(ValueError, match='metric="precomputed"'):
        ct.pdist(graph)
    assert ct.pdist(graph, metric="euclidean")[1] == 1
    assert ct.pdist(sparse.triu(graph))[0] == 5


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "jaccard"])
@pytest.mark.parametrize("k", [1, 3, 20, 45])
def test_full_rows_give_the_same_bits_as_when_they_are_spread_out(isa, metric, k):
    X, centers = sparse.csr_array(documents(70, 40)), sparse.csr_array(blobs(k, 40, 1))
    wide = [
        sparse.csr_array((A.data, A.indices * 1000, A.indptr), (A.shape[0], 40_000))
        for A in (X, centers)
    ]
    found = ct.cdist(X, centers, metric=metric)
    assert_array_equal(found, ct.cdist(*wide, metric=metric))
    assert_allclose(found, ct.cdist(X.toarray(), centers.toarray(), metric=metric), rtol=1e-13)


@pytest.mark.parametrize("columns", [[0, -(2**63), 1], [-1, 0, 1], [0, 1, 3], [1, 2**63 - 1, 2]])
def test_an_index_out_of_range_is_found_anywhere_in_a_row(columns):
    X = sparse.csr_array([[1.0, 2, 3], [0, 0, 0]])
    X.indices, X.indptr = np.array(columns), X.indptr.astype(np.int64)
    with pytest.raises(ValueError, match="an index from 0 to 2"):
        ct.pdist(X)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_a_document_gets_the_same_cluster_alone_as_in_a_batch(metric):
    X = sparse.csr_array(documents(120, 400))
    result = ct.kmeans(X, 6, metric=metric, seed=0)
    for step in 1, 7:
        alone = [result.predict(X[i : i + step]) for i in range(0, 120, step)]
        assert_array_equal(np.concatenate(alone), result.labels)
