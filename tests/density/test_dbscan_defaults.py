"""dbscan(X), which chooses both eps and min_samples."""

import numpy as np
import pytest
from sklearn.neighbors import kneighbors_graph

import coterie as ct


def three_gaussians(n, d, seed=0):
    X = np.random.default_rng(seed).normal(size=(n, d))
    X[:, 0] += 15 * (np.arange(n) % 3)
    return X


@pytest.mark.parametrize("d", [1, 2, 5])
@pytest.mark.parametrize(("n", "seeds"), [(300, 20), (3000, 4), (20_000, 1)])
def test_three_gaussians_are_three_clusters_at_any_size(n, d, seeds):
    for seed in range(seeds):
        result = ct.dbscan(three_gaussians(n, d, seed))
        assert result.n_clusters == 3
        assert result.is_noise.mean() < 0.3


@pytest.mark.parametrize("size", [8, 40])
def test_many_small_clusters_are_not_taken_for_fragments(size):
    grid = 30 * np.indices((15, 15)).reshape(2, -1).T
    X = grid.repeat(size, axis=0) + np.random.default_rng(0).normal(size=(225 * size, 2))
    assert 215 <= ct.dbscan(X).n_clusters <= 225


def test_the_result_says_what_was_chosen():
    X = three_gaussians(3000, 1)
    result = ct.dbscan(X)
    assert result.min_samples > 5
    assert result.eps == ct.k_distance(X, result.min_samples).knee
    np.testing.assert_array_equal(ct.dbscan(X, result.eps, result.min_samples), result)
    assert ct.dbscan(X, result.eps).min_samples == 5


def test_min_samples_stays_within_what_a_graph_stores():
    graph = kneighbors_graph(three_gaussians(3000, 1), 12, mode="distance")
    assert ct.dbscan(graph, metric="precomputed").min_samples <= 10
