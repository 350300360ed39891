"""k-means with `min_size` and `max_size`."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from support import assert_interruptible, assert_same_on_any_threads, blobs, column, same_partition

import coterie as ct
from coterie.sklearn import KMeans

COSTS = {"euclidean": "sqeuclidean", "manhattan": "cityblock", "cosine": "cosine"}


def cheapest_labels(costs, low, high):
    """Each cluster has `high` seats. Stand-ins fill the spare ones, but not the first `low`."""
    n, k = costs.shape
    seats = np.zeros((k * high, k * high))
    seats[:n] = costs.repeat(high, axis=1)
    seats[n:, np.tile(np.arange(high) < low, k)] = np.inf
    return linear_sum_assignment(seats)[1][:n] // high


def assert_optimal(result, X, low, high, metric="euclidean", weights=1):
    """No cycle of transfers, and no chain that the limits allow, lowers the cost."""
    costs = cdist(X, result.centers, COSTS[metric]) * np.reshape(weights, (-1, 1))
    own, k = costs[np.arange(len(X)), result.labels], result.n_clusters
    assert low <= result.sizes.min() <= result.sizes.max() <= high
    assert result.cost == pytest.approx(own.sum())
    paths = np.zeros((k + 1, k + 1))
    paths[:k, :k] = [(costs - own[:, None])[result.labels == j].min(axis=0) for j in range(k)]
    paths[:k, k][result.sizes == high] = paths[k, :k][result.sizes == low] = np.inf
    paths += 1e-12 * costs.max()
    for via in range(k + 1):
        paths = np.minimum(paths, paths[:, [via]] + paths[via])
    assert paths.diagonal().min() >= 0


@pytest.mark.parametrize(("low", "high"), [(20, 20), (17, 22), (18, None), (None, 21)])
@pytest.mark.parametrize("weighted", [False, True])
def test_each_step_is_the_plain_one(low, high, weighted, isa):
    X = blobs(100, 3, 3)
    weights = np.random.default_rng(0).uniform(1, 9 if weighted else 1, 100)
    options = {"min_size": low, "max_size": high, "sample_weight": weights, "tol": 0}

    def assign(centers):
        costs = cdist(X, centers, "sqeuclidean") * weights[:, None]
        return cheapest_labels(costs, low or 1, high or 28)

    labels = assign(X[:5])
    for max_iter in range(1, 5):
        centers = [np.average(X, 0, weights * (labels == j)) for j in range(5)]
        labels, result = assign(centers), ct.kmeans(X, 5, init=X[:5], max_iter=max_iter, **options)
        assert_allclose(result.centers, centers)
        assert_array_equal(result.labels, labels)


@pytest.mark.parametrize("metric", COSTS)
@pytest.mark.parametrize("form", [np.asarray, np.float32, csr_array])
def test_the_assignment_is_optimal(metric, form):
    rng = np.random.default_rng(0)
    for trial in range(24):
        k = int(rng.choice([1, 2, 7, 45]))
        X = blobs(int(rng.integers(k, 30 * k)), 2, 4, seed=trial, dtype=np.float32).astype(float)
        X = np.floor(X) + 0.5 if trial % 4 == 0 else X
        low, high = int(rng.integers(len(X) // k)) + 1, -(-len(X) // k) + int(rng.integers(3))
        weights = rng.random(len(X)) ** (trial % 3)
        options = {"min_size": low, "max_size": high, "max_iter": trial % 5 + 1, "init": X[:k]}
        result = ct.kmeans(form(X), k, metric=metric, sample_weight=weights, **options)
        assert_optimal(result, X, low, high, metric, weights)


@pytest.mark.parametrize(
    ("k", "low", "high"), [(2, 1200, 1200), (40, 60, 60), (40, 30, 2400), (150, 15, 17)]
)
@pytest.mark.parametrize("ties", [False, True])
def test_the_default_call_on_larger_tables(k, low, high, ties):
    X = blobs(2400, 2, 5).round(0 if ties else 9)
    result = ct.kmeans(X, k, min_size=low, max_size=high, seed=0, tol=0)
    assert result.converged
    assert_optimal(result, X, low, high)
    assert_allclose(result.centers, [X[result.labels == j].mean(axis=0) for j in range(k)])


def test_threads_change_nothing():
    X = blobs(12_000, 8, 5)
    assert_same_on_any_threads(
        lambda threads: ct.kmeans(X, 40, max_size=310, max_iter=3, seed=0, threads=threads).labels
    )


@pytest.mark.parametrize(("k", "low", "high"), [(3, 3, 3), (4, 2, 9), (3, 1, 4)])
@pytest.mark.parametrize("d", [1, 3])
def test_a_small_table_gets_the_global_optimum(k, low, high, d):
    every = np.array([(0, *rest) for rest in itertools.product(range(k), repeat=8)])
    members = every[:, np.newaxis] == np.arange(k)[:, np.newaxis]
    sizes = members.sum(axis=2)
    members = members[((low <= sizes) & (sizes <= high)).all(axis=1)]
    for seed in range(5):
        X = np.random.default_rng(seed).lognormal(size=(9, d))
        explained = (((members @ X) ** 2).sum(axis=2) / members.sum(axis=2)).sum(axis=1)
        result = ct.kmeans(X, k, min_size=low, max_size=high, seed=seed)
        assert result.cost == pytest.approx((X**2).sum() - explained.max())
        assert d > 1 or (np.diff(result.centers[:, 0]) > 0).all()


def test_the_centers_of_one_column_rise_though_the_search_moved_them():
    X = column([9, 1, 16, 0, 169, 484, 36, 64, 676])
    for seed in range(5):
        result = ct.kmeans(X, 4, max_size=3, seed=seed)
        assert result.labels.tolist() == [0, 0, 1, 0, 2, 3, 1, 1, 3]
        assert_allclose(result.centers[:, 0], [10 / 3, 116 / 3, 169, 580])


@pytest.mark.parametrize("unit", [1e-200, 1e-5, 1, 1e6, 1e100])
def test_units_change_nothing(unit):
    result = ct.kmeans(column([0, 1, 2, 3, 4, 50]) * unit, 2, min_size=3, max_size=3)
    assert result.labels.tolist() == [0, 0, 0, 1, 1, 1]


def test_limits_that_do_not_bind_change_nothing():
    X = blobs(3000, 4, 9)
    limited = ct.kmeans(X, 9, min_size=0, max_size=10**12, seed=0)
    assert_array_equal(limited.labels, ct.kmeans(X, 9, seed=0).labels)


def test_a_small_far_group_keeps_its_center():
    X = blobs(9000, 2, 1)
    X[[77, 4001]] += 1e4
    result = ct.kmeans(X, 4, max_size=3100, seed=0)
    assert result.sizes[result.labels[77]] == 2


def test_an_outlier_does_not_blur_the_other_clusters():
    X = blobs(600, 2, 1)
    X[0] = 1e10
    result = ct.kmeans(X, 6, max_size=100, init=X[:6], tol=0)
    rest = X[result.labels > 0]
    expected = cheapest_labels(cdist(rest, result.centers[1:], "sqeuclidean"), 100, 100)
    assert_array_equal(result.labels[result.labels > 0], expected + 1)


def test_copies_may_be_parted():
    X = np.repeat([[0, 0], [0, 5]], [30, 10], axis=0)
    for init in "k-means++", "random", "hierarchical", "bisecting", X[:4]:
        result = ct.kmeans(X, 4, max_size=10, init=init, seed=0)
        assert (result.sizes.tolist(), result.cost) == ([10] * 4, 0)


def test_rows_without_weight_count_towards_the_limits():
    X, weights = blobs(3000, 2, 3), np.arange(3000) % 500 == 7
    result = ct.kmeans(X, 5, min_size=600, sample_weight=weights, seed=0)
    assert_optimal(result, X, 600, 600, weights=weights)
    loose = ct.kmeans(X, 5, max_size=2999, init=X[:5], sample_weight=weights)
    assert_array_equal(loose.labels, loose.predict(X))


def test_empty_documents_fill_the_spare_places():
    X = [[1, 0], [2, 0], [3, 0], [0, 1], [0, 0], [0, 0]]
    result = ct.kmeans(X, 2, metric="cosine", max_size=3, init=[[1, 0], [0, 1]])
    assert (result.labels.tolist(), result.cost) == ([0, 0, 0, 1, 1, 1], 2)


def test_dropped_rows_do_not_count():
    X = column([0, 1, np.nan, 2, 9])
    assert ct.kmeans(X, 2, max_size=2, missing="drop").labels.tolist() == [0, 0, -1, 1, 1]
    with pytest.raises(ValueError, match="X has 4 without missing values"):
        ct.kmeans(X, 1, min_size=5, missing="drop")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_size": 4}, "min_size=4 need 12 rows, but X has 10; lower min_size to 3"),
        ({"max_size": 3}, "max_size=3 hold 9 rows, but X has 10; raise max_size to 4, or k to 4"),
        ({"min_size": 3, "max_size": 2}, "min_size=3 is above max_size=2"),
        ({"min_size": -1}, "min_size must be at least 0"),
        ({"max_size": 0}, "max_size must be at least 1"),
        ({"max_size": 0.5}, "max_size must be an integer"),
        ({"max_size": 5, "trim": 0.1}, "max_size cannot be combined with trim"),
        ({"min_size": 2, "update": "incremental"}, "cannot be combined with .*incremental"),
        ({"k": 11, "max_size": 5}, "k=11 clusters need 11"),
    ],
)
def test_what_cannot_be_met_is_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ct.kmeans(blobs(10, 2, 2), **{"k": 3} | options)


def test_a_prediction_is_the_nearest_center():
    X = column([0, 1, 2, 3, 4, 50])
    assert ct.kmeans(X, 2, max_size=3).predict(X).tolist() == [0, 0, 0, 0, 0, 1]


def test_edits_keep_to_the_limits(tmp_path):
    X = blobs(120, 2, 2)
    ct.kmeans(X, 4, min_size=22, max_size=41, init=X[:4]).save(tmp_path / "fit.npz")
    fit = ct.load(tmp_path / "fit.npz")
    edits = fit.split(X, seed=0), fit.add_center(X), fit.disperse(X), fit.merge(X, max_iter=0)
    for edited in *edits, fit.refine(X, seed=0):
        assert (edited.min_size, edited.max_size) == (22, 41)
        assert_optimal(edited, X, 22, 41)
    rough = ct.kmeans(X, 12, max_size=10, init=X[:12])
    assert rough.refine(X, seed=0).cost < rough.cost
    with pytest.raises(ValueError, match="k=6 clusters of min_size=22"):
        edits[0].split(X)
    with pytest.raises(ValueError, match=r"min_size and max_size.*init=result\.centers"):
        fit.update(X)


def test_choose_k_and_the_estimator_pass_the_limits_on():
    X = blobs(120, 2, 2)
    assert ct.choose_k(X, range(3, 6), max_size=40, seed=0)[3].sizes.tolist() == [40] * 3
    labels = KMeans(3, min_size=40, random_state=0).fit_predict(X)
    assert same_partition(labels, ct.kmeans(X, 3, min_size=40, seed=0).labels)


def test_it_can_be_interrupted():
    X = blobs(200_000, 2, 3)
    assert_interruptible(
        lambda progress: ct.kmeans(X, 500, max_size=400, init=X[:500] / 9, progress=progress)
    )
