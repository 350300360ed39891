"""The one reader of a user's graph."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.image import grid_to_graph

from coterie._core.threads import make_pool
from coterie._input.graph import read_graph


def read(X, threads=None, **options):
    graph = read_graph(make_pool(threads, None), X, "G", **options)
    count = graph.n_entries
    arrays = np.empty(count), np.empty(count, np.int32), np.empty(graph.n + 1, np.intp)
    graph.copy_to(*arrays)
    return sparse.csr_array(arrays, shape=(graph.n, graph.n))


def undirected(A):
    A = sparse.csr_array(A, dtype=float)
    A = (A + A.T) / 2 / A.max()
    return A - sparse.diags(A.diagonal())


@pytest.mark.parametrize(("n", "entries"), [(1, 1), (7, 12), (60, 3000), (20_000, 200_000)])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i2", "?"])
def test_a_graph_is_the_mean_of_both_directions_without_loops(n, entries, dtype):
    rng = np.random.default_rng(n)
    ends = rng.integers(n, size=(2, entries))
    ends[1, ::5] = 0  # a hub
    A = sparse.coo_array((rng.uniform(1, 9, entries), ends), shape=(n, n)).tocsr().astype(dtype)
    for threads in 1, 3:
        graph = read(A, threads)
        assert graph.has_canonical_format
        assert (graph.data > 0).all()
        assert abs(graph - undirected(A)).max() < 1e-15


def test_every_form_of_a_matrix_gives_the_same_graph():
    grid = grid_to_graph(3, 4)
    for X in grid, grid.tolil(), grid.tocsc(), grid.toarray(), grid.toarray().tolist():
        np.testing.assert_array_equal(read(X).toarray(), grid.toarray() - np.eye(12))


def test_a_stored_zero_is_no_edge_and_the_least_weight_is_one():
    A = sparse.csr_array(([0, 1e308, 1e308, 5e-324], ([0, 1, 2, 2], [1, 2, 1, 3])), shape=(4, 4))
    assert read(A).indices.tolist() == [2, 1, 3, 2]
    assert read(A).data.min() > 0


def test_dropped_nodes_are_left_out():
    A, dropped = grid_to_graph(3, 3).toarray(), np.arange(9) % 4 == 1
    expected = A[~dropped][:, ~dropped] - np.eye(7)
    np.testing.assert_array_equal(read(A, dropped=dropped).toarray(), expected)
    with pytest.raises(ValueError, match="G has 9 nodes, but X has 8 rows"):
        read(A, dropped=dropped[1:])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.coo_matrix])
@pytest.mark.parametrize("weight", [-0.5, np.nan, np.inf])
def test_a_bad_weight_is_named(form, weight):
    with pytest.raises(ValueError, match=rf"entry \(2, 1\) of G is {weight}"):
        read(form([[0, 1, 1], [1, 0, 1], [1, weight, 0]]))


def test_other_things_are_refused():
    with pytest.raises(ValueError, match=r"square.*\(2, 3\)"):
        read(sparse.csr_array(np.ones((2, 3))))
    with pytest.raises(ValueError, match="2-D"):
        read([1, 2, 3])
    with pytest.raises(TypeError, match="dict"):
        read({0: [1]})
