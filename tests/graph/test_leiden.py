import numpy as np
import pytest
from plain_graphs import cliques, modularity, neighbor_graph, planted, undirected
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from support import assert_interruptible, assert_same_on_any_threads, blobs, same_partition

import coterie as ct


def leiden(A, seed=0, **options):
    return ct.leiden(A, metric="affinity", seed=seed, **options)


def assert_connected(A, labels):
    A = sparse.coo_array(A)
    within = labels[A.row] == labels[A.col]
    inner = sparse.coo_array((A.data[within], (A.row[within], A.col[within])), shape=A.shape)
    assert connected_components(inner, directed=False)[0] == labels.max() + 1


def partitions(n):
    found = [[0]]
    for _ in range(n - 1):
        found = [[*labels, label] for labels in found for label in range(max(labels) + 2)]
    return np.array(found)


def test_two_triangles():
    A = sparse.coo_array(([1] * 7, ([0, 0, 1, 2, 3, 3, 4], [1, 2, 2, 3, 4, 5, 5])), shape=(6, 6))
    for seed in range(20):
        for given in A, A + A.T, A * 1e-300, A * 1e308, A + sparse.eye(6):
            result = leiden(given, seed)
            assert result.labels.tolist() == [0, 0, 0, 1, 1, 1]
            assert result.modularity == pytest.approx(5 / 14)


def test_tiny_graphs_nearly_always_get_the_best_partition():
    every, hits = partitions(7), 0
    same = every[:, :, np.newaxis] == every[:, np.newaxis]
    for seed in range(50):
        W = undirected(planted(7, 1, 2, 1, seed))
        gains = W / W.sum() - np.outer(W.sum(0), W.sum(0)) / W.sum() ** 2
        hits += leiden(W, seed).modularity > (same * gains).sum(axis=(1, 2)).max() - 1e-12
    assert hits >= 45


@pytest.mark.parametrize("resolution", [0.1, 1, 4, 1000])
def test_the_guarantees_of_the_paper(resolution):
    for seed in range(10):
        A = planted(150, 5, 1 + seed % 4, 0.4, seed)
        result, W = leiden(A, seed, resolution=resolution), undirected(A)
        labels = result.labels
        assert result.modularity == pytest.approx(modularity(W, labels, resolution))
        assert (np.diff(np.unique(labels, return_index=True)[1]) > 0).all()
        assert_connected(A, labels)
        # Neither moving a node, also to a new cluster, nor merging two clusters would gain.
        gains = W - resolution * np.outer(W.sum(0), W.sum(0)) / W.sum()
        np.fill_diagonal(gains, 0)
        members = np.eye(result.n_clusters + 1)[labels]
        to_clusters = gains @ members
        assert (to_clusters.max(axis=1) <= to_clusters[np.arange(150), labels] + 1e-7).all()
        assert np.triu(members.T @ to_clusters, 1).max() <= 1e-7


def test_without_resolution_the_clusters_are_the_pieces():
    A = planted(400, 8, 1, 0)
    assert same_partition(leiden(A, resolution=0), connected_components(A, directed=False)[1])


def test_further_iterations_never_lose():
    A = planted(2000, 20, 3, 0.5)
    found = [leiden(A, max_iter=count).modularity for count in (1, 2, 4, 8)]
    assert found == sorted(found)
    assert found[0] < found[-1]


def test_as_good_as_the_planted_partition():
    W = undirected(planted(1000, 10, 4, 0.4))
    assert modularity(W, leiden(W).labels) >= modularity(W, np.arange(1000) % 10)


def test_a_large_graph_with_a_hub_on_any_threads():
    n = 36_000
    hub = sparse.csr_array((np.full(n, 0.01), np.arange(n), np.append(0, np.full(n, n))))
    A = planted(n, 12, 6, 0.1) + hub

    def call(threads):
        result = leiden(A, threads=threads, max_iter=2)
        return result.labels, result.modularity

    assert_same_on_any_threads(call)
    labels = call(None)[0]
    assert adjusted_rand_score(labels, np.arange(n) % 12) > 0.99
    assert_connected(A, labels)


def test_isolated_nodes_are_clusters_of_their_own():
    result = leiden(sparse.block_diag([[[0]], cliques(3, 4), [[5]]]))
    assert result.sizes.tolist() == [1, 4, 4, 4, 1]
    for n in 1, 3:
        empty = leiden(sparse.csr_array((n, n)))
        assert (empty.labels.tolist(), empty.modularity) == (list(range(n)), 0)


@pytest.mark.parametrize("copies", [0, 3, 600])
def test_rows_are_clustered_on_their_neighbor_graph(copies):
    X = blobs(200, 4, 5)
    X = np.vstack([X, X[np.random.default_rng(0).integers(120, size=copies)]])
    result, (W, nodes) = ct.leiden(X, seed=0), neighbor_graph(X, 15, 1)
    labels = np.empty(len(W), int)
    labels[nodes] = result.labels
    np.testing.assert_array_equal(labels[nodes], result.labels)
    assert result.modularity == pytest.approx(modularity(W, labels))
    assert_connected(W, labels)


def test_copies_link_to_each_other_where_rows_are_few():
    result = ct.leiden([[0]] * 50 + [[10]] * 50)
    within, between = 14, np.exp(-1)  # of each row's 15 links, one goes to the other pile
    assert result.modularity == pytest.approx(within / (within + between) - 1 / 2)


def test_digits():
    X, digits = load_digits(return_X_y=True)
    assert adjusted_rand_score(ct.leiden(X, seed=0).labels, digits) > 0.85


def test_ctrl_c():
    A = planted(100_000, 10, 5, 0.9)
    assert_interruptible(lambda progress: leiden(A, max_iter=10**6, progress=progress))


@pytest.mark.parametrize("option", [{"resolution": -1}, {"max_iter": 0}, {"n_neighbors": 0}])
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        ct.leiden(blobs(20, 2, 2), **option)
