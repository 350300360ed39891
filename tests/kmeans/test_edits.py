"""Changing a fit by hand: split, merge, add a centre, disperse and refine."""

import itertools

import numpy as np
import plain_kmeans as plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from plain_kmeans import METRICS
from support import blobs, column

import coterie as ct


@pytest.mark.parametrize("metric", METRICS)
def test_edits_pick_the_best_cluster(metric):
    X = blobs(600, 4, 7, spread=6, seed=2)
    result = ct.kmeans(X, 5, metric=metric, tol=0, seed=0)
    parts = [X[result.labels == j] for j in range(5)]

    splits = [result.split(X, j, seed=0) for j in range(5)]
    assert result.split(X, seed=0).cost == pytest.approx(min(split.cost for split in splits))

    costs = plain.costs(X, result.centers, metric)
    j = np.argmin([np.delete(costs, j, axis=1).min(axis=1).sum() for j in range(5)])
    assert_array_equal(result.disperse(X, max_iter=0).centers, np.delete(result.centers, j, axis=0))

    def rise(pair):
        union = np.vstack([parts[j] for j in pair])
        cost = plain.costs(union, [plain.center(union, metric)], metric).sum()
        return cost - result.cluster_costs[list(pair)].sum()

    a, b = min(itertools.combinations(range(5), 2), key=rise)
    assert_array_equal(result.merge(X).centers, result.merge(X, b, a).centers)
    assert_array_equal(result.merge(X, b).centers, result.merge(X, a, b).centers)
    union = plain.center(np.vstack([parts[a], parts[b]]), metric)
    assert_allclose(result.merge(X, max_iter=0).centers[a], union)

    farthest = plain.center(X[[result.distances.argmax()]], metric)
    assert_allclose(result.add_center(X, max_iter=0).centers[-1], farthest)

    edited = {6: [*splits, result.add_center(X)], 4: [result.disperse(X, 0), result.merge(X)]}
    for k, results in edited.items():
        for new in results:
            plain.assert_whole(new, X, k, metric)


def test_refine_by_hand():
    X = column([0, 1, 10, 11, 20, 21])
    stuck = ct.kmeans(X, 3, init=column([0, 1, 15]))
    assert (stuck.cost, stuck.refine(X, seed=0).cost) == (101, 1.5)


def test_impossible_edits():
    X = column([0, 0, 5, 5])
    result = ct.kmeans(X, 2, seed=0)
    for edit, message in [
        (lambda: result.split(X), "only 2 distinct rows"),
        (lambda: result.add_center(X), "only 2 distinct rows"),
        (lambda: result.split(X, 1), "cluster 1 has only 1 distinct row"),
        (lambda: result.split(X, 2), "j must be 0 to 1"),
        (lambda: result.merge(X, 1, 1), "different clusters"),
        (lambda: result.merge(X).disperse(X), "only 1 cluster"),
    ]:
        with pytest.raises(ValueError, match=message):
            edit()


@pytest.mark.parametrize("edit", ["split", "add_center", "disperse", "merge", "refine"])
def test_edits_keep_the_weights_of_the_fit(edit):
    X = blobs(160, 3, 4)
    weights, options = np.arange(len(X)) % 4, {"seed": 0} if edit in ("split", "refine") else {}
    fit = ct.kmeans(X, 3, sample_weight=weights, seed=0)
    edited = getattr(fit, edit)(X, **options)
    assert edited.cost == pytest.approx(weights @ edited.distances**2)
    plain = getattr(fit, edit)(X, sample_weight=np.ones(len(X)), **options)
    assert plain.cost == pytest.approx((plain.distances**2).sum())


def test_refinement_keeps_the_clusters_numbers():
    X = blobs(60, 4, 1)
    for seed in range(10):
        rough = ct.kmeans(X, 4, refine=False, seed=seed)
        gaps = plain.costs(rough.centers, rough.refine(X, seed=seed).centers)
        for a, b in itertools.combinations(range(4), 2):
            assert gaps[a, a] + gaps[b, b] <= 1e-9 + gaps[a, b] + gaps[b, a]
