"""The tree of mutual reachability against Kruskal's method on all the pairs."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from support import assert_same_on_any_threads, blobs, prepare
from test_search_paths import DENSE_PATHS, hard_rows, with_gaps

import coterie as ct
from coterie._methods.density.reachability import reachability_tree


def plain_tree(D, min_samples):
    """The core distances, and the finite edges as (weight, distance, a, b), in that order."""
    cores = np.sort(D)[:, min_samples - 1]
    a, b = np.triu_indices(len(D), 1)
    weights = np.maximum(D[a, b], np.maximum(cores[a], cores[b]))
    ranks = np.empty(len(a))
    ranks[np.lexsort((b, a, D[a, b], weights))] = np.arange(1, len(a) + 1)
    tree = minimum_spanning_tree(sparse.coo_matrix((ranks, (a, b)), D.shape))
    taken = np.isin(ranks, tree.data) & (weights < np.inf)
    return cores, sorted(zip(weights[taken], D[a, b][taken], a[taken], b[taken], strict=True))


def assert_is(tree, expected):
    np.testing.assert_array_equal(tree.core_distances, expected[0])
    edges = sorted(
        zip(
            tree.edges["weight"],
            tree.edges["distance"],
            tree.edges["a"],
            tree.edges["b"],
            strict=True,
        )
    )
    assert edges[: len(expected[1])] == expected[1]
    assert np.isinf([edge[0] for edge in edges[len(expected[1]) :]]).all()
    joined = sparse.coo_matrix(
        (np.ones(len(edges)), (tree.edges["a"], tree.edges["b"])), (len(edges) + 1,) * 2
    )
    assert connected_components(joined)[0] == 1


@pytest.mark.parametrize("min_samples", [1, 4, 40])
@pytest.mark.parametrize("kind", ["blobs", "lattice", "copies", "all sizes"])
@pytest.mark.parametrize("d", [2, 24])
def test_every_path(kind, d, min_samples, force):
    X = hard_rows(kind, 330, d, np.float32)
    X = {"blobs": blobs(330, d, 7), "lattice": (X * (4 if d == 2 else 0.4)).round()}.get(kind, X)
    expected = plain_tree(ct.cdist(X).astype(float), min_samples)
    for path in DENSE_PATHS:
        force(path)
        assert_is(reachability_tree(prepare(X), min_samples), expected)


def with_zero_rows():
    X = blobs(600, 3, 4)
    X[::200] = 0
    return X


@pytest.mark.parametrize(
    ("make", "metric"),
    [
        (with_zero_rows, "cosine"),
        (lambda: with_gaps(0.05)[:600], "gower"),
        (lambda: blobs(600, 12, 6, spread=2) > 1, "hamming"),
        (lambda: blobs(600, 2, 5), ct.Haversine()),
    ],
)
def test_other_spaces(make, metric):
    X = make()
    expected = plain_tree(ct.cdist(X, metric=metric), 3)
    tree = reachability_tree(prepare(X, metric=metric), 3, keep_neighbors=True)
    assert_is(tree, expected)
    np.testing.assert_array_equal(tree.neighbors[0], ct.neighbors(X, 2, metric=metric).indices)


@pytest.mark.parametrize("min_samples", [1, 5])
def test_separate_pieces(min_samples):
    D = ct.cdist(blobs(200, 2, 4, spread=30))
    D[D > 1] = np.inf
    expected = plain_tree(D, min_samples)
    data = prepare(D, metric="precomputed", allows_infinity=True)
    assert_is(reachability_tree(data, min_samples), expected)
    data = prepare(sparse.csr_array(D), metric="precomputed", allows_infinity=True)
    assert_is(reachability_tree(data, min_samples), expected)


def test_one_row():
    assert not len(reachability_tree(prepare([[1.0]]), 1).edges)


@pytest.mark.parametrize(("n", "d"), [(20_000, 2), (2000, 60)])
def test_same_on_any_threads(n, d):
    X = blobs(n, d, 9).round(1)
    assert_same_on_any_threads(lambda t: reachability_tree(prepare(X, threads=t), 5)[1:3])
