import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from support import assert_same_on_any_threads, blobs
from trees import awkward_rows

import coterie as ct


def path_length(D, order):
    return D[order[:-1], order[1:]].sum()


def every_order(links, node):
    if node <= len(links):
        return [[node]]
    sides = (every_order(links, int(child)) for child in links[node - len(links) - 1, :2])
    return [order for a, b in itertools.product(*sides) for order in (a + b, b + a)]


def least_length(D, links):
    """The dynamic programme, with a table of the costs from each leaf to each for every node."""
    nodes = [([i], np.zeros((1, 1))) for i in range(len(D))]
    for left, right in links[:, :2].astype(int):
        (a, within_a), (b, within_b) = nodes[left], nodes[right]
        crossed = (within_a[:, :, np.newaxis] + D[np.ix_(a, b)]).min(axis=1)
        across = (crossed[:, :, np.newaxis] + within_b).min(axis=1)
        table = np.block([[within_a + np.inf, across], [across.T, within_b + np.inf]])
        nodes.append((a + b, table))
    return nodes[-1][1].min()


@pytest.mark.parametrize("seed", range(20))
def test_the_best_of_all_orders(seed):
    X, unrelated = np.random.default_rng(seed).normal(size=(2, 8, 3))
    tree, D = ct.Tree(ct.agglomerative(unrelated, "average").linkage), cdist(X, X)
    best = min(path_length(D, order) for order in every_order(tree.linkage, 14))
    assert path_length(D, tree.ordered(X).order) == pytest.approx(best)


@pytest.mark.parametrize("kind", ["noise", "lattice", "chain", "outliers"])
@pytest.mark.parametrize("linkage", ["ward", "single"])
def test_larger_trees(kind, linkage, isa):
    X = awkward_rows(kind, 210, 4)
    tree, D = ct.agglomerative(X, linkage), cdist(X, X)
    assert path_length(D, tree.ordered(X).order) == pytest.approx(least_length(D, tree.linkage))


def test_only_the_order_changes():
    X = blobs(50, 3, 4)
    X[3, 0] = np.nan
    tree = ct.agglomerative(X, "average", metric="manhattan", scale="zscore", missing="drop")
    ordered = tree.ordered(X)
    np.testing.assert_array_equal(ordered.cophenetic(), tree.cophenetic())
    np.testing.assert_array_equal(ordered.cut(k=4).labels, tree.cut(k=4).labels)
    scaled = ct.standardize(X[~tree.dropped], "zscore")
    by_hand = ct.Tree(tree.linkage).ordered(
        ct.pdist(scaled, metric="manhattan"), metric="precomputed"
    )
    np.testing.assert_array_equal(ordered.linkage, by_hand.linkage)


def test_any_threads():
    X = blobs(700, 5, 3)
    tree = ct.agglomerative(X)
    assert_same_on_any_threads(lambda threads: tree.ordered(X, threads=threads).order)


@pytest.mark.parametrize("n", [1, 2])
def test_tiny_trees(n):
    X = blobs(n, 3, 1)
    assert ct.agglomerative(X).ordered(X).order.tolist() == list(range(n))
