"""Trees in which only adjacent clusters merge."""

import itertools

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import ward_tree
from sklearn.feature_extraction.image import grid_to_graph
from support import assert_same_on_any_threads, blobs, column
from trees import GEOMETRIC, LINKAGES, assert_each_merge_is_a_minimum, assert_same_tree

import coterie as ct


def graph_of(pairs, n):
    return sparse.coo_array((np.ones(len(pairs)), np.transpose(pairs)), shape=(n, n))


def chain(n):
    return graph_of(list(itertools.pairwise(range(n))), n)


def random_graph(n, n_edges, seed):
    return graph_of(np.random.default_rng(seed).integers(n, size=(n_edges, 2)), n)


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("form", ["dense", "float32", "sparse", "precomputed"])
@pytest.mark.parametrize("n_edges", [40, 400], ids=["pieces", "connected"])
def test_each_merge_is_the_least_between_adjacent_clusters(linkage, form, n_edges, isa):
    X, graph = blobs(120, 11, 4, dtype=np.float32), random_graph(120, n_edges, 1)
    given = {
        "dense": X.astype(float),
        "float32": X,
        "sparse": sparse.csr_array(X.astype(float)),
        "precomputed": cdist(X, X),
    }[form]
    metric = form if form == "precomputed" else None
    tree = ct.agglomerative(given, linkage, connectivity=graph, metric=metric)
    rtol = 1e-5 if form == "float32" else 1e-9
    assert_each_merge_is_a_minimum(tree, ct.pdist(X.astype(float)), linkage, rtol, graph.toarray())


@pytest.mark.parametrize("linkage", sorted({*LINKAGES} - {*GEOMETRIC}))
@pytest.mark.parametrize("metric", ["manhattan", "cosine", "hamming", "gower"])
def test_other_metrics_with_ties_and_a_hub(linkage, metric):
    X = np.random.default_rng(0).integers(3, size=(90, 4)).astype(float)
    graph = random_graph(90, 60, 2) + graph_of([(7, i) for i in range(0, 90, 2)], 90)
    tree = ct.agglomerative(X, linkage, connectivity=graph, metric=metric)
    assert_each_merge_is_a_minimum(tree, ct.pdist(X, metric=metric), linkage, 1e-9, graph.toarray())


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("fill", [0, 1])
def test_a_full_or_an_empty_graph_changes_nothing(linkage, fill):
    X = blobs(60, 3, 3)
    tree = ct.agglomerative(X, linkage, connectivity=np.full((60, 60), fill))
    assert_same_tree(tree, ct.agglomerative(X, linkage))


def test_ward_on_an_image_is_scikit_learns():
    X, graph = blobs(30 * 40, 3, 5), grid_to_graph(30, 40)
    children, *_, heights = ward_tree(X, connectivity=graph, return_distance=True)
    tree = ct.agglomerative(X, connectivity=graph)
    np.testing.assert_allclose(tree.heights, heights)
    np.testing.assert_array_equal(tree.linkage[:, :2], np.sort(children))


def test_complete_linkage_counts_rows_that_are_not_adjacent():
    tree = ct.agglomerative(column([0, 1, 2.1, 3.3, 4.6, 6]), "complete", connectivity=chain(6))
    assert tree.cut(height=1.5).labels.tolist() == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize("linkage", LINKAGES)
def test_separate_pieces_join_last(linkage):
    graph = graph_of([(0, 1), (2, 3)], 4)
    tree = ct.agglomerative(column([0, 10, 10.5, 20]), linkage, connectivity=graph)
    assert tree.cut(k=2).labels.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
@pytest.mark.parametrize("unit", [2.0**-600, 2.0**600])
def test_units_change_nothing(metric, unit):
    X = blobs(50, 2, 3)
    X = X if metric == "euclidean" else ct.pdist(X)
    plain, scaled = (
        ct.agglomerative(given, connectivity=chain(50), metric=metric) for given in (X, X * unit)
    )
    np.testing.assert_allclose(scaled.heights / unit, plain.heights)


def test_large_clusters_on_any_threads():
    X = blobs(1500, 40, 1) + np.arange(1500)[:, np.newaxis] // 500

    def links(threads):
        return ct.agglomerative(X, "average", connectivity=chain(1500), threads=threads).linkage

    assert_same_on_any_threads(links)
    tree = ct.Tree(links(2))
    first = tree.cut(k=2).labels == 0
    assert tree.heights[-1] == pytest.approx(cdist(X[first], X[~first]).mean())


def test_a_dropped_row_leaves_the_graph():
    X = column([0, 5, np.nan, 5.1, 9])
    tree = ct.agglomerative(X, connectivity=chain(5), missing="drop")
    assert tree.cut(k=2).labels.tolist() == [0, 0, -1, 1, 1]


def test_one_row():
    assert ct.agglomerative([[1.0, 2]], connectivity=[[1]]).n_leaves == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"connectivity": chain(4)}, "has 4 nodes, but X has 3 rows"),
        ({"connectivity": np.ones((3, 2))}, "square"),
        ({"connectivity": -chain(3)}, r"entry \(0, 1\)"),
        ({"connectivity": chain(3), "linkage": ct.LanceWilliams(1, 0, 0, 0)}, "named linkage"),
    ],
)
def test_errors(options, message):
    with pytest.raises(ValueError, match=message):
        ct.agglomerative(column([0, 1, 3]), **options)
