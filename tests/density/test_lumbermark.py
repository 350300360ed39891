import numpy as np
import plain_density as plain
import pytest
from sklearn import datasets
from support import blobs, column, same_partition

import coterie as ct


@pytest.mark.parametrize(
    ("d", "k", "metric"), [(2, 2, "euclidean"), (2, 5, "manhattan"), (20, 4, "cosine")]
)
@pytest.mark.parametrize("seed", range(3))
def test_the_plain_definition(d, k, metric, seed):
    X = blobs(260, d, 5, 4 / d**0.5, seed)
    expected = plain.lumbermark(ct.cdist(X, metric=metric), k)
    np.testing.assert_array_equal(ct.lumbermark(X, k, metric=metric).labels, expected)


def test_outliers_do_not_take_a_cluster():
    X, truth = datasets.make_moons(400, noise=0.05, random_state=0)
    result = ct.lumbermark(np.vstack([X, [[9, 9], [9, 9.1], [-20, 3]]]), 2)
    assert same_partition(result.labels[:400], truth)


@pytest.mark.parametrize("n", [1, 2, 5, 30])
def test_any_k_up_to_the_distinct_rows(n):
    X = column(np.arange(n).repeat(2) ** 2)
    for k in range(1, n + 1):
        result = ct.lumbermark(X, k)
        assert result.n_clusters == k
        np.testing.assert_array_equal(result.labels[::2], result.labels[1::2])
    with pytest.raises(ValueError, match=f"only {n} distinct row"):
        ct.lumbermark(X, n + 1)


@pytest.mark.parametrize("n", [9, 12, 24, 30])
@pytest.mark.parametrize("seed", range(5))
def test_plain_clusters_that_are_too_small_for_the_size_rule(n, seed):
    truth = np.arange(n) % 3
    X = np.random.default_rng(seed).normal(size=(n, 2)) + 15 * np.eye(3, 2)[truth]
    assert same_partition(ct.lumbermark(X, 3).labels, truth)
