"""What `neighbors` and `pairs_within` take and give."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import squareform
from sklearn.cluster import DBSCAN
from sklearn.neighbors import KNeighborsRegressor, kneighbors_graph
from support import blobs

import coterie as ct

LINE = np.array([[0.0], [1], [3], [7]])


def test_a_row_is_left_out_by_position_so_its_copies_stay():
    found = ct.neighbors([[4], [4], [4], [4], [9]], 2)
    assert found.indices.tolist() == [[1, 2], [0, 2], [0, 1], [0, 1], [0, 1]]
    assert ct.pairs_within([[4], [4], [9], [4]], 0).columns.tolist() == [1, 3, 3]


@pytest.mark.parametrize("d", [3, 50])
def test_against_scipy(d):
    X, query = np.split(blobs(6000, d, 5), [5500])
    tree = KDTree(X)
    distances, indices = tree.query(query, 7)
    found = ct.neighbors(X, 7, query=query)
    np.testing.assert_array_equal(found.indices, indices)
    np.testing.assert_allclose(found.distances, distances, rtol=1e-13)
    if d == 3:
        pairs = ct.pairs_within(X, 0.9)
        assert set(zip(pairs.rows, pairs.columns, strict=True)) == tree.query_pairs(0.9)


def test_more_pairs_than_a_sample_suggests():
    X = np.random.default_rng(0).normal(size=(5000, 2)) * 1e3
    X[:600] = 5000
    assert len(ct.pairs_within(X, 0).rows) == 600 * 599 // 2


def test_graphs_are_what_scikit_learn_takes():
    X = blobs(300, 3, 3)
    graph = ct.neighbors(X, 5).graph()
    np.testing.assert_allclose(graph.toarray(), kneighbors_graph(X, 5, mode="distance").toarray())
    model = KNeighborsRegressor(3, metric="precomputed").fit(graph, X[:, 0])
    np.testing.assert_allclose(
        model.predict(ct.neighbors(X, 5, query=X[:9] + 1).graph()),
        KNeighborsRegressor(3).fit(X, X[:, 0]).predict(X[:9] + 1),
    )
    both_ways = ct.neighbors(X, 5).graph(symmetric=True)
    np.testing.assert_array_equal(both_ways.toarray(), graph.maximum(graph.T).toarray())

    X[1] = X[0]
    graph = ct.pairs_within(X, 0.8).graph()
    assert (graph.indices[0], graph.data[0]) == (1, 0)
    labels = ct.dbscan(graph, 0.8, 4, metric="precomputed").labels
    np.testing.assert_array_equal(labels, ct.dbscan(X, 0.8, 4).labels)
    np.testing.assert_array_equal(labels < 0, DBSCAN(0.8, min_samples=4).fit_predict(X) < 0)
    assert ct.pairs_within(X, 0.8, query=X[:2]).graph().shape == (2, 300)


def test_dropped_rows_keep_their_positions():
    X = pd.DataFrame({"x": [0, np.nan, 1, 3], "name": list("abcd")})
    found = ct.neighbors(X, 1, missing="drop", names="name")
    assert found.indices.ravel().tolist() == [2, -1, 0, 2]
    np.testing.assert_array_equal(found.distances.ravel(), [1, np.nan, 1, 2])
    assert found.graph().nnz == 3
    query = pd.DataFrame({"name": ["p", "q"], "x": [np.nan, 2.9]})
    found = ct.neighbors(X, 1, query=query, missing="drop", names="name")
    assert found.indices.ravel().tolist() == [-1, 3]
    assert found.names[3] == "d"
    pairs = ct.pairs_within(X, 2, query=query, missing="drop", names="name")
    assert (pairs.rows.tolist(), pairs.columns.tolist()) == ([1, 1], [2, 3])
    assert not len(ct.pairs_within(X, 2, query=query[:1], missing="drop", names="name").rows)


@pytest.mark.parametrize("form", [np.asarray, squareform, sparse.csr_array, sparse.triu])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_precomputed(form, dtype):
    X, query = np.split(blobs(150, 3, 3, dtype=dtype), [100])
    D = form(ct.cdist(X))
    for given, rows in (None, None), (ct.cdist(query, X), query):
        found = ct.neighbors(D, 4, query=given, metric="precomputed")
        assert found == ct.neighbors(X, 4, query=rows)
        pairs = ct.pairs_within(D, 1.3, query=given, metric="precomputed")
        assert pairs == ct.pairs_within(X, 1.3, query=rows)


def far_beyond_2(x, y):
    return abs(x[0] - y[0]) if abs(x[0] - y[0]) <= 2 else np.inf


@pytest.mark.parametrize("form", ["function", "matrix", "graph"])
def test_an_infinite_distance_is_never_a_neighbour(form):
    D = np.array([[far_beyond_2(x, y) for y in LINE] for x in LINE])
    X = {"function": LINE, "matrix": D, "graph": sparse.csr_array(D)}[form]
    metric = far_beyond_2 if form == "function" else "precomputed"
    found = ct.neighbors(X, 2, metric=metric)
    assert found.indices.tolist() == [[1, -1], [0, 2], [1, -1], [-1, -1]]
    assert np.isinf(found.distances[found.indices < 0]).all()
    assert len(ct.pairs_within(X, 1e308, metric=metric).rows) == 2
    assert ct.k_distance(X, 2, metric=metric).distances.tolist() == [1, 1, 2, np.inf]
    for weights in None, [1, 1, 1, 1]:
        result = ct.dbscan(X, 1e308, 2, metric=metric, sample_weight=weights)
        assert result.labels.tolist() == result.predict(X).tolist() == [0, 0, 0, -1]
    assert ct.dbscan(X, min_samples=2, metric=metric).labels[-1] == -1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ct.neighbors(LINE, 4), "k is 4, but X has only 3 other rows"),
        (lambda: ct.neighbors(LINE, 5, query=LINE), "k is 5, but X has only 4 rows"),
        (lambda: ct.neighbors(LINE, 0), "k must be"),
        (lambda: ct.pairs_within(LINE, -1), "radius must be finite, at least 0"),
        (lambda: ct.pairs_within(LINE, np.nan), "radius must be finite"),
        (lambda: ct.neighbors(LINE, 1, query=[[1, 2]]), "query has 2 columns where 1"),
        (lambda: ct.pairs_within(LINE, 1, query=[[np.nan]]), "query"),
        (lambda: ct.neighbors([1, 2, 1], 1, query=[[1]], metric="precomputed"), "each of the 3"),
        (lambda: ct.neighbors([1], 1, query=[[1, -2]], metric="precomputed"), r"\(0, 1\) of query"),
        (lambda: ct.neighbors(LINE, 1, query=[[1]]).graph(symmetric=True), "not of a query"),
        (lambda: ct.neighbors([[0], [1]], 1, query=[[5], [6]]).graph(symmetric=True), "a query"),
        (lambda: ct.neighbors([[0], [1]], 1, query=[[5], [6]]).graph(include_self=True), "a query"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_answers_that_cannot_fit_are_refused_with_their_size(monkeypatch):
    monkeypatch.setattr("coterie._core.machine.free_memory", lambda: 1e8)
    X = np.random.default_rng(0).random((200_000, 2))
    with pytest.raises(MemoryError, match=r"About (19|20),\d\d\d,\d\d\d,\d\d\d pairs would take"):
        ct.pairs_within(X, 2)
    with pytest.raises(MemoryError, match="1,000 neighbours for each of 200,000 rows"):
        ct.neighbors(X, 1000)


def test_plots():
    assert len(ct.neighbors(LINE, 2).plot().patches) == 2
    assert len(ct.pairs_within(LINE, 0).plot().patches) == 1
