"""What `leiden` and `spectral` share: their input, and the neighbours' vote."""

import functools
import pickle

import numpy as np
import pandas as pd
import pytest
from plain_graphs import cliques
from scipy import sparse
from support import blobs, column, same_partition

import coterie as ct

X = np.random.default_rng(0).normal(size=(90, 3)) + 8 * np.eye(3).repeat(30, axis=0)
TRUTH = np.arange(3).repeat(30)


@pytest.fixture(params=["leiden", "spectral"])
def method(request):
    options = {"k": 3} if request.param == "spectral" else {}
    return functools.partial(getattr(ct, request.param), seed=0, **options)


@pytest.mark.parametrize("metric", ["manhattan", "cosine", "gower", lambda x, y: abs(x - y).max()])
def test_any_metric(method, metric):
    result = method(X, metric=metric)
    assert ct.compare(result, TRUTH).purity == 1
    assert result.n_clusters < 10  # leiden may part a group
    np.testing.assert_array_equal(result.predict(X), result.labels)


def test_sparse_rows(method):
    result = method(sparse.csr_array(X))
    assert same_partition(result, TRUTH)
    np.testing.assert_array_equal(result.predict(X), result.labels)


@pytest.mark.parametrize("copies", [0, 20])
def test_distances_give_what_their_rows_do(method, copies):
    rows, new = np.vstack([X, X[[4] * copies]]), blobs(20, 3, 2)
    expected = method(rows)
    for distances in ct.cdist(rows), ct.pdist(rows):
        result = method(distances, metric="precomputed")
        np.testing.assert_array_equal(result.labels, expected.labels)
        np.testing.assert_array_equal(result.predict(distances), expected.labels)
        np.testing.assert_array_equal(result.predict(ct.cdist(new, rows)), expected.predict(new))


def test_a_sparse_graph_of_distances(method):
    rows = np.vstack([X, X[:2]])
    for graph in ct.neighbors(rows, 15).graph(), ct.pairs_within(rows, 4).graph():
        assert same_partition(method(graph, metric="precomputed"), [*TRUTH, 0, 0])


def test_piles_of_copies(method):
    assert method(column([0, 10, 20]).repeat(50, axis=0)).sizes.tolist() == [50, 50, 50]
    assert same_partition(method(X.repeat(40, axis=0)), TRUTH.repeat(40))


def test_the_fewest_rows():
    for rows in [[1, 2]], [[1, 2]] * 30, [[1, 2], [3, 5]]:
        for result in ct.leiden(rows), ct.spectral(rows, 1):
            assert result.sizes.tolist() == [len(rows)]
            assert result.predict([[0, 0]]).tolist() == [0]


def test_neighbors_vote_by_nearness(method):
    rows, new = blobs(300, 2, 3, 1), blobs(200, 2, 3, 1, seed=1)
    result, distances = method(rows, n_neighbors=9), ct.cdist(new, rows)
    votes = np.where(distances <= np.sort(distances)[:, 8:9], 1 / distances, 0)
    expected = (votes @ np.eye(result.n_clusters)[result.labels]).argmax(axis=1)
    np.testing.assert_array_equal(result.predict(new), expected)


def test_a_fit_on_a_graph(method, tmp_path):
    names = list("abcdefghijkl")
    result = method(pd.DataFrame(cliques(3, 4).toarray(), names, names), metric="affinity")
    result.save(tmp_path / "fit.npz")
    edges = np.zeros((3, 12))
    edges[0, [0, 1, 9]], edges[1, [4, 11]] = [1, 1, 3], 1
    for twin in result, ct.load(tmp_path / "fit.npz"), pickle.loads(pickle.dumps(result)):
        assert (twin.names.tolist(), twin.n_neighbors) == (names, None)
        assert twin.predict(sparse.csr_array(edges)).tolist() == [2, 1, -1]
    assert "12 rows, 3 clusters" in repr(result)
    assert result.plot(X[:12]).has_data()
    with pytest.raises(ValueError, match="each of the 12 fitted nodes; it has 11"):
        result.predict(edges[:, 1:])


def test_a_bad_graph_is_named(method):
    A = cliques(3, 4).tolil()
    with pytest.raises(ValueError, match="scale does not apply"):
        method(A, metric="affinity", scale="zscore")
    with pytest.raises(ValueError, match=r"square.*\(11, 12\)"):
        method(A[1:], metric="affinity")
    A[7, 2] = -1
    with pytest.raises(ValueError, match=r"entry \(7, 2\) of X is -1"):
        method(A, metric="affinity")


def test_a_graph_is_never_taken_for_rows(method):
    A = cliques(3, 4)
    for unclear in A, sparse.triu(A), A.toarray(), A.toarray().tolist(), pd.DataFrame(A.toarray()):
        with pytest.raises(ValueError, match='metric="affinity"'):
            method(unclear)
    assert len(method(blobs(12, 12, 3)).labels) == 12
