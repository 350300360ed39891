import numpy as np
import plain_density as plain
import pytest
from matplotlib import pyplot
from scipy import sparse
from sklearn import datasets
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score
from support import blobs, column, same_partition, table

import coterie as ct

INPUTS = {
    "blobs": (blobs(100, 2, 5, 5), "euclidean"),
    "wide": (blobs(100, 40, 4, 1, dtype=np.float32), "cosine"),
    "lattice": (np.unique(blobs(150, 2, 4, 6).round(), axis=0), "manhattan"),
    "mixed": (table("penguins.csv").dropna()[::4], "gower"),
}


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize(("size", "min_samples"), [(2, 1), (5, 5), (12, 3)])
@pytest.mark.parametrize("selection", ["eom", "leaf"])
def test_the_plain_definition(name, size, min_samples, selection):
    X, metric = INPUTS[name]
    D = ct.cdist(X, metric=metric).astype(float)
    result = ct.hdbscan(X, size, min_samples=min_samples, selection=selection, metric=metric)
    labels, probabilities, scores = plain.hdbscan(D, size, min_samples, selection == "leaf")
    np.testing.assert_array_equal(result.core_distances, plain.cores_of(D, min_samples))
    np.testing.assert_array_equal(result.labels, labels)
    np.testing.assert_allclose(result.probabilities, probabilities)
    np.testing.assert_allclose(result.outlier_scores, scores, atol=1e-12)


@pytest.mark.parametrize(
    "options",
    [{}, {"selection": "leaf"}, {"epsilon": 0.6, "selection": "leaf"}, {"max_cluster_size": 90}],
)
@pytest.mark.filterwarnings("ignore:Conversion of an array with ndim")  # in its epsilon
def test_scikit_learns_answer_where_nothing_ties(options):
    X = blobs(500, 2, 6, 5)
    names = {"selection": "cluster_selection_method", "epsilon": "cluster_selection_epsilon"}
    theirs = {names.get(name, name): value for name, value in options.items()}
    try:
        expected = HDBSCAN(8, 2, copy=True, **theirs).fit(X)
    except TypeError:
        if "epsilon" not in options:
            raise
        pytest.skip("this scikit-learn's epsilon fails with this NumPy")
    result = ct.hdbscan(X, 8, min_samples=2, **options)
    assert same_partition(result.labels, expected.labels_)
    np.testing.assert_allclose(result.probabilities, expected.probabilities_)


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_the_rows_changes_nothing(seed):
    X = blobs(300, 2, 4, 5, seed).round()  # ties and copies
    order = np.random.default_rng(seed).permutation(len(X))
    for options in {}, {"min_cluster_size": 6}:
        result, shuffled = ct.hdbscan(X, **options), ct.hdbscan(X[order], **options)
        assert same_partition(result.labels[order], shuffled.labels)
        np.testing.assert_array_equal(result.is_noise[order], shuffled.is_noise)
        np.testing.assert_array_equal(result.outlier_scores[order], shuffled.outlier_scores)


def test_a_row_between_two_clusters_joins_neither():
    values = np.array([0, 1, 2, 5, 8, 9, 10])
    for seed in range(10):
        X = column(np.random.default_rng(seed).permutation(values))
        result = ct.hdbscan(X, 3, min_samples=2)
        assert result.sizes.tolist() == [3, 3]
        assert X[result.is_noise].tolist() == [[5]]


def test_epsilon_keeps_close_clusters_together():
    X = column(np.add.outer([0, 1, 10, 11, 50, 51], [0, 0.01, 0.02]).ravel())
    assert ct.hdbscan(X, 3).n_clusters == 6
    assert ct.hdbscan(X, 3, epsilon=2).sizes.tolist() == [6, 6, 6]


def test_a_single_cluster():
    X = np.vstack([np.indices((8, 8)).reshape(2, -1).T, [[50, 50]]])
    assert ct.hdbscan(X, 10, min_samples=2).n_clusters == 0
    one = ct.hdbscan(X, 10, min_samples=2, allow_single_cluster=True)
    assert one.sizes.tolist() == [65]
    assert one.recut(epsilon=5).labels.tolist() == [0] * 64 + [-1]


def assert_finite(result):
    for scores in result.probabilities, result.outlier_scores, result.persistence:
        assert ((scores >= 0) & (scores <= 1)).all()


def test_piles_of_copies():
    result = ct.hdbscan(column([0] * 20 + [5] * 20 + [5.5]), 5)
    assert result.sizes.tolist() == [20, 21]
    assert_finite(result)
    assert_finite(ct.hdbscan(np.ones((30, 2)), 5, allow_single_cluster=True))


@pytest.mark.parametrize(
    "form", [np.asarray, lambda D: sparse.csr_array(np.where(np.inf > D, D, 0))]
)
def test_separate_pieces(form):
    X = column([*np.sqrt(np.arange(12) + 100), *np.sqrt(np.arange(12) + 900), 70])
    D = ct.cdist(X, metric="euclidean")
    D[D > 5] = np.inf
    result = ct.hdbscan(form(D), 8, min_samples=3, epsilon=1e6, metric="precomputed")
    assert result.labels.tolist() == [0] * 12 + [1] * 12 + [-1]
    assert_finite(result)
    assert result.without_noise(form(D)).labels[-1] == -1
    assert result.plot_condensed().has_data()
    pyplot.close("all")


@pytest.mark.parametrize("n", [45, 600, 20_000])
def test_the_default_finds_the_clusters_at_any_size(n):
    blob_rows = datasets.make_blobs(n, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    moons = datasets.make_moons(max(n, 300), noise=0.06, random_state=0)
    for X, truth in blob_rows, moons:
        result = ct.hdbscan(X)
        assert result.n_clusters == truth.max() + 1
        assert adjusted_rand_score(truth, result.labels) > 0.95


def test_the_result_says_what_was_chosen_and_can_be_recut():
    X = blobs(800, 2, 7, 6)
    result = ct.hdbscan(X)
    ms = result.min_samples
    assert ct.hdbscan(X, result.min_cluster_size, min_samples=ms) == result
    leaves = result.recut(9, selection="leaf")
    assert leaves == ct.hdbscan(X, 9, min_samples=ms, selection="leaf")
    assert leaves.recut(epsilon=0.5) == ct.hdbscan(
        X, 9, min_samples=ms, selection="leaf", epsilon=0.5
    )
    assert leaves.recut(None, selection="eom") == result


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_predict_and_without_noise(metric):
    X, far = blobs(300, 2, 4, 4), np.array([[1e3, 0]])
    D = ct.cdist(X)
    given, far = (X, far) if metric == "euclidean" else (D, ct.cdist(far, X))
    result = ct.hdbscan(given, 10, metric=metric)
    np.testing.assert_array_equal(result.predict(given), result.labels)
    assert result.predict(far).tolist() == [-1]
    assert result.is_noise.any()
    nearest = np.where(result.is_noise, np.inf, D).argmin(axis=1)
    whole = result.without_noise(None if metric == "euclidean" else D)
    np.testing.assert_array_equal(whole.labels, result.labels[nearest])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_cluster_size": 1}, "min_cluster_size must be at least 2, not 1"),
        ({"min_cluster_size": 11}, "min_cluster_size is 11, but X has only 10 rows"),
        ({"min_samples": 11}, "min_samples is 11, but X has only 10 rows"),
        ({"min_cluster_size": 5, "max_cluster_size": 4}, "max_cluster_size"),
        ({"selection": "best"}, "selection"),
        ({"epsilon": -1}, "epsilon"),
    ],
)
def test_errors(options, message):
    with pytest.raises(ValueError, match=message):
        ct.hdbscan(blobs(10, 2, 2), **options)


@pytest.mark.parametrize("seed", range(5))
def test_the_default_size_leaves_out_clumps_in_the_noise(seed):
    moons = datasets.make_moons(1500, noise=0.06, random_state=seed)[0]
    noise = np.random.default_rng(seed).uniform([-1.5, -1], [2.5, 1.5], (150, 2))
    assert ct.hdbscan(np.vstack([moons, noise])).n_clusters == 2


@pytest.mark.parametrize(("d", "size"), [(2, 10), (2, 20), (20, 15)])
def test_the_default_size_keeps_a_small_cluster_that_stands_apart(d, size):
    centers = np.repeat(12 * np.eye(3, d), [1000, 1000, size], axis=0)
    X = centers + np.random.default_rng(0).normal(size=centers.shape)
    assert ct.hdbscan(X).sizes.tolist() == [1000, 1000, size]


@pytest.mark.parametrize(("n", "d", "decimals"), [(600, 1, 0), (6000, 2, 0), (30000, 1, 9)])
def test_the_default_size_looks_past_rounding_and_chance_gaps(n, d, decimals):
    X = np.random.default_rng(0).normal(size=(n, d)) + 10 * (np.arange(n) % 3)[:, np.newaxis]
    assert ct.hdbscan(X.round(decimals)).n_clusters == 3


def test_piles_are_the_clusters_where_nothing_else_is():
    assert ct.hdbscan(np.repeat(np.eye(6), 20, axis=0)).sizes.tolist() == [20] * 6


def test_the_default_size_is_within_max_cluster_size():
    result = ct.hdbscan(
        column([10 * i + j for i in range(8) for j in range(3)]), max_cluster_size=3
    )
    assert result.sizes.tolist() == [3] * 8
    assert result.recut() == result


@pytest.mark.parametrize("fit", [ct.hdbscan, ct.optics, ct.dbscan])
@pytest.mark.parametrize("include_self", [False, True])
def test_a_graph_of_neighbours_is_not_taken_for_rows(fit, include_self):
    graph = ct.neighbors(blobs(60, 2, 3, 5), 7).graph(include_self=include_self)
    with pytest.raises(ValueError, match=r'graph of neighbours. Pass metric="precomputed"'):
        fit(graph)
    assert len(fit(graph, metric="euclidean").labels) == 60
