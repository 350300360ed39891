import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from plain_graphs import cliques, laplacian, neighbor_graph, planted, rings, undirected
from scipy import sparse
from sklearn.cluster import SpectralClustering
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from support import assert_same_on_any_threads, blobs, column, same_partition
from threadpoolctl import threadpool_info, threadpool_limits

import coterie as ct


def spectral(A, k, **options):
    return ct.spectral(A, k, metric="affinity", seed=0, **options)


def assert_eigenvectors(W, values, embedding):
    """LOBPCG leaves residuals of 2% of the greatest value, and far smaller errors in the values."""
    N, strengths = laplacian(W)
    vectors = embedding * np.sqrt(strengths / strengths.sum())[:, np.newaxis]
    slack = 0.02 * values[-1] * (len(W) > 300)
    np.testing.assert_allclose(values, np.linalg.eigvalsh(N)[: len(values)], atol=slack / 4 + 1e-9)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(len(values)), atol=1e-7)
    assert np.linalg.norm(N @ vectors - vectors * values, axis=0).max() <= slack + 1e-9


GRAPHS = {
    "planted": planted(500, 5, 6, 0.1),
    "small": planted(60, 3, 4, 0.1),
    "path": sparse.eye(600, k=1),
    "ring of cliques": cliques(12, 30),
    "complete": np.ones((310, 310)),
    "star": sparse.coo_array((np.ones(400), (np.zeros(400, int), np.arange(400)))),
    "equal pieces": sparse.block_diag([sparse.eye(120, k=1)] * 3),
    "isolated nodes": sparse.block_diag([[[0]], planted(400, 4, 5, 0.05), [[0]]]),
    "faint links": cliques(5, 70, ring=False) + 1e-12 * cliques(5, 70),
}
GRAPHS["star"].resize(400, 400)


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize("k", [3, 4, 8])
def test_the_embedding_holds_the_lowest_eigenvectors(name, k):
    result = spectral(GRAPHS[name], k)
    assert_eigenvectors(
        undirected(GRAPHS[name]) / sparse.coo_array(GRAPHS[name]).max(),
        result.eigenvalues,
        result.embedding,
    )
    assert result.n_clusters == k
    assert result.sizes.min() > 0
    assert (np.diff(np.unique(result.labels, return_index=True)[1]) > 0).all()


@pytest.mark.parametrize(("n", "copies"), [(100, 0), (100, 500), (500, 0), (500, 4)])
def test_rows_are_clustered_on_their_neighbor_graph(n, copies):
    X = blobs(n, 3, 4, 2)
    X = np.vstack([X, X[np.random.default_rng(0).integers(n, size=copies)]])
    result, (W, nodes) = ct.spectral(X, 5, n_neighbors=8, seed=0), neighbor_graph(X, 8, 2)
    assert_eigenvectors(W, result.eigenvalues, result.embedding[:n])
    np.testing.assert_array_equal(result.embedding, result.embedding[nodes])
    np.testing.assert_array_equal(result.labels, result.labels[nodes])


def test_agrees_with_scikit_learn():
    W = undirected(planted(400, 4, 8, 0.1))
    theirs = SpectralClustering(4, affinity="precomputed", random_state=0).fit_predict(W)
    assert same_partition(spectral(W, 4), theirs)


@pytest.mark.parametrize("unit", [1e-6, 1, 100])
def test_shapes_in_any_unit(unit):
    X, truth = rings([1, 1.5, 2], 200)
    assert same_partition(ct.spectral(X * unit, 3, seed=0), truth)
    two = np.random.default_rng(0).normal(size=(100, 2)) + np.repeat([[0], [6]], 50, axis=0)
    assert ct.spectral(two * unit, 2, seed=0).labels.tolist() == [0] * 50 + [1] * 50


def test_digits():
    X, digits = load_digits(return_X_y=True)
    assert adjusted_rand_score(ct.spectral(X, 10, seed=0).labels, digits) > 0.8


def test_a_far_row_takes_no_cluster():
    X = np.random.default_rng(0).normal(size=(400, 2)) + np.repeat([[0, 0], [5, 0]], 200, axis=0)
    assert ct.spectral(np.vstack([X, [[0, 1e6]]]), 2, seed=0).sizes.min() > 180


def test_of_too_many_pieces_the_nearest_join():
    sizes, centers = [90, 80, 50, 40, 12], [0, 30, 200, 230, 330]
    X = column(np.repeat(centers, sizes) + np.concatenate([np.linspace(0, 1, n) for n in sizes]))
    for given, metric in (X, None), (ct.pdist(X), "precomputed"):
        result = ct.spectral(given, 2, metric=metric, seed=0)
        assert (result.sizes.tolist(), result.eigenvalues.tolist()) == ([170, 102], [0, 0])
    pairs = np.arange(600).repeat(2) + np.tile([0, 0.1], 600) + np.repeat([0, 5000], 600)
    assert ct.spectral(column(pairs), 2, n_neighbors=1).labels.tolist() == [0] * 600 + [1] * 600


def test_of_too_many_pieces_in_a_graph_the_largest_stay_apart():
    A = sparse.block_diag([np.ones((size, size)) for size in (1, 5, 2, 9, 7)])
    assert spectral(A, 3).sizes.tolist() == [8, 9, 7]
    assert spectral(sparse.csr_array((4, 4)), 2).labels.tolist() == [0, 1, 1, 1]


def test_any_k_up_to_the_distinct_rows():
    X = column([0, 0, 1, 3, 7, 7, 20])
    assert [ct.spectral(X, k, seed=0).n_clusters for k in range(1, 6)] == [1, 2, 3, 4, 5]
    with pytest.raises(ValueError, match="only 5 distinct rows"):
        ct.spectral(X, 6)


def test_the_same_bits_on_any_threads():
    X = blobs(6000, 3, 5, 2)

    def call(threads):
        with threadpool_limits(threads):
            result = ct.spectral(X, 6, seed=0, threads=threads)
        return result.labels, result.embedding, result.eigenvalues

    assert_same_on_any_threads(call)


def test_overlapping_calls_leave_blas_as_it_was():
    before = threadpool_info()
    with ThreadPoolExecutor(3) as executor:
        results = list(executor.map(spectral, [GRAPHS["planted"]] * 6, [5] * 6))
    assert all(result == results[0] for result in results)
    assert threadpool_info() == before


def test_without_scipy(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy.sparse.linalg", None)
    with pytest.raises(ImportError, match=r"needs scipy.*coterie\[graph\]"):
        ct.spectral(blobs(20, 2, 2), 2)


@pytest.mark.parametrize("seed", range(8))
def test_weights_of_any_range(seed):
    rng = np.random.default_rng(seed)
    A = planted(330, 3, 1 + seed % 3, 0.05, seed)
    A.data = 10 ** rng.uniform(-[3, 12, 40, 300][seed % 4], 0, A.nnz)
    result = spectral(A + 1e-3 * A.data.min() * sparse.eye(330, k=1), 2 + seed)
    assert result.sizes.min() > 0
    assert np.isfinite(result.embedding).all()
