import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import radius_neighbors_graph
from support import (
    assert_interruptible,
    blobs,
    case_input,
    column,
    needs_shared,
    reference_cases,
    same_partition,
    table,
)

import coterie as ct

equal = np.testing.assert_array_equal


@reference_cases("dbscan")
def test_reference(case):
    X, metric = case_input(case)
    result = ct.dbscan(X, case["eps"], case["min_pts"], metric=metric)
    assert result.n_clusters == case["n_clusters"]
    for kind in "core", "border", "noise":
        equal(np.flatnonzero(getattr(result, f"is_{kind}")), case[kind])
    ambiguous = case["ambiguous_border"]
    assert same_partition(np.delete(result.labels, ambiguous), np.delete(case["labels"], ambiguous))
    if case["knn_dist"] is not None:
        graph = ct.k_distance(X, case["min_pts"], metric=metric)
        np.testing.assert_allclose(graph.distances, case["knn_dist"], rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize(("d", "eps"), [(2, 0.15), (3, 0.4), (8, 1.8), (30, 5.5)])
def test_scikit_learn(d, eps):
    X = blobs(4000, d, 8)
    peer, result = DBSCAN(eps, min_samples=8, algorithm="kd_tree").fit(X), ct.dbscan(X, eps, 8)
    equal(np.flatnonzero(result.is_core), peer.core_sample_indices_)
    equal(result.is_noise, peer.labels_ < 0)
    equal(result.labels[result.is_core], peer.labels_[result.is_core])


@pytest.mark.parametrize("seed", range(10))
def test_border_row_joins_its_nearest_core(seed):
    values = np.random.default_rng(seed).permutation([0, 2, 4, 6, 15, 23, 25, 27, 29])
    labels = dict(zip(values, ct.dbscan(column(values), 9, 4).labels, strict=True))
    assert labels[15] == labels[23] != labels[6]


def test_shuffling_keeps_the_partition():
    X, order = blobs(5000, 2, 10), np.random.default_rng(0).permutation(5000)
    assert same_partition(ct.dbscan(X, 0.2, 8).labels[order], ct.dbscan(X[order], 0.2, 8).labels)


def test_huge_radius():
    n = 1_000_000
    assert ct.dbscan(np.column_stack([np.arange(n) / n, np.zeros(n)]), 2).sizes.tolist() == [n]


@pytest.mark.parametrize(("d", "metric"), [(2, "euclidean"), (20, "euclidean"), (3, "hamming")])
def test_piles_of_copies(d, metric):
    X = np.zeros((80_000, d), np.float32)
    X[1::2] = 3
    result = ct.dbscan(X, metric=metric)
    equal(result.labels, np.arange(len(X)) % 2)
    equal(result.predict(X[:20_000] + np.float32(0.1 if d == 2 else 0)), result.labels[:20_000])


def test_few_rows():
    assert ct.dbscan([[1.0]], 1, 1).labels.tolist() == [0]
    assert ct.dbscan([[1.0]], min_samples=1).labels.tolist() == [0]
    nothing = ct.dbscan([[1.0], [1.5]], 1, 10**12)
    assert nothing.n_clusters == 0
    assert nothing.is_noise.all()
    assert nothing.predict([[1.0]]).tolist() == [-1]
    assert "2 noise" in repr(nothing)


@pytest.mark.parametrize("eps", [0.4, None])
def test_weights_are_repeats(eps):
    X, weights = blobs(400, 2, 4), np.random.default_rng(0).integers(4, size=400)
    weighted = ct.dbscan(X, eps, 7, sample_weight=weights)
    repeated = ct.dbscan(np.repeat(X, weights, axis=0), eps, 7)
    assert weighted.eps == repeated.eps
    equal(np.repeat(weighted.labels, weights), repeated.labels)
    equal(weighted.labels, repeated.predict(X))


def test_fractional_and_huge_weights():
    assert ct.dbscan(column([0, 1]), 1, 1, sample_weight=[0.3, 0.7]).is_core.all()
    assert ct.dbscan(column([0, 1]), 1, 1, sample_weight=[0.3, 0.699]).is_noise.all()
    assert ct.dbscan(column([0, 5]), 1, 9, sample_weight=[1e99, 1e-99]).labels.tolist() == [0, -1]


def test_scale_missing_and_names():
    frame = pd.DataFrame(blobs(300, 2, 3) * [1, 50], columns=["x", "y"])
    frame.loc[5, "x"] = np.nan
    result = ct.dbscan(frame, 0.2, scale="zscore", missing="drop")
    complete = frame.dropna()
    equal(np.delete(result.labels, 5), ct.dbscan(ct.standardize(complete), 0.2).labels)
    assert (result.is_core * 1 + result.is_border + result.is_noise + result.dropped == 1).all()
    equal(result.predict(frame[["y", "x"]]), result.labels)
    equal(result.names, frame.index)
    assert np.isnan(ct.k_distance(frame, scale="zscore", missing="drop").distances[5])


def test_predict_takes_other_forms_and_survives_copying():
    X = blobs(300, 3, 3).round().astype(np.float32)
    result = ct.dbscan(X, 1.2)
    for form in X, X.astype(float), sparse.csr_array(X), X:
        equal(result.predict(form), result.labels)
    for twin in pickle.loads(pickle.dumps(result)), copy.deepcopy(result):
        equal(twin.predict(X), result.labels)


def graph_of(D, radius):
    rows, columns = np.nonzero(radius >= D)
    return sparse.csr_array((D[rows, columns], (rows, columns)), shape=D.shape)


@pytest.mark.parametrize("weighted", [False, True])
def test_precomputed(weighted):
    X = blobs(500, 2, 4).round(1)[np.arange(600) % 500]
    weights = np.arange(600) % 3 if weighted else None
    expected, D = ct.dbscan(X, 0.4, sample_weight=weights), ct.cdist(X)
    kth = ct.k_distance(X, sample_weight=weights).distances
    graph = graph_of(D, 0.6)
    options = {"metric": "precomputed", "sample_weight": weights}
    forms = (
        D,
        ct.pdist(X),
        graph,
        sparse.triu(graph, 1),
        radius_neighbors_graph(X, 0.6, mode="distance"),
    )
    for form in forms[:4]:
        result = ct.dbscan(form, 0.4, **options)
        equal(result.labels, expected.labels)
        equal(result.is_core, expected.is_core)
        known = np.where(kth <= 0.6, kth, np.inf) if sparse.issparse(form) else kth
        equal(ct.k_distance(form, **options).distances, known)
    equal(result.predict(D), expected.labels)
    equal(result.predict(graph[:50]), expected.labels[:50])
    equal(ct.dbscan(forms[4], 0.45, **options).is_core, kth <= 0.45)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([[0, -1], [-1, 0]], r"entry \(0, 1\) of X is -1"),
        ([[0, np.nan], [1, 0]], r"entry \(0, 1\) of X is nan"),
        ([[0, 1], [2, 0]], r"entry \(0, 1\) is 1.0 but entry \(1, 0\) is 2.0"),
        ([[1, 1], [1, 0]], "diagonal must be zero"),
        ([[0, 1, 1], [1, 0, 1]], "must be square"),
    ],
)
def test_invalid_graphs(entries, message):
    with pytest.raises(ValueError, match=message):
        ct.dbscan(sparse.csr_array(np.array(entries, float)), 1, metric="precomputed")


def test_invalid_distances_to_predict():
    result = ct.dbscan([1.0, 2, 1], 1, 2, metric="precomputed")
    with pytest.raises(ValueError, match="each of the 3 rows"):
        result.predict([[1, 2]])
    with pytest.raises(ValueError, match=r"entry \(0, 1\) of X is -2"):
        result.predict([[1, -2, 3]])


@pytest.mark.parametrize("eps", [0, -1, np.nan, np.inf])
def test_invalid_eps(eps):
    with pytest.raises(ValueError, match="eps must be finite, above 0"):
        ct.dbscan(column([0, 1]), eps)


def test_invalid_input():
    with pytest.raises(ValueError, match="min_samples must be at least 1"):
        ct.dbscan(column([0, 1]), 1, 0)
    with pytest.raises(TypeError, match="min_samples must be an integer"):
        ct.k_distance(column([0, 1]), 1.5)
    with pytest.raises(ValueError, match="min_samples is 5, but X has only 2 rows"):
        ct.dbscan(column([0, 1]))


@pytest.mark.parametrize("function", [ct.k_distance, ct.dbscan])
def test_no_eps_is_chosen_where_no_row_could_be_core(function):
    X = column([0, 1, 10, 11, 20, 21])
    with pytest.raises(ValueError, match=r"min_samples is 3, but X has only a weight of 1\.5;"):
        function(X, min_samples=3, sample_weight=[0.25] * 6)
    with pytest.raises(ValueError, match="no row of X stores enough distances for min_samples=3"):
        function(graph_of(ct.cdist(X), 1), min_samples=3, metric="precomputed")


@needs_shared
@pytest.mark.parametrize("outliers", [0, 1, 5])
def test_knee_on_chameleon(outliers):
    frame = table("benchmarks/chameleon_t7_10k.csv")
    X = frame.iloc[:, :2].to_numpy()
    far = 10.0 ** np.arange(4, 4 + outliers)[:, np.newaxis] * [1, -1]
    result = ct.dbscan(np.vstack([X, far]), min_samples=10)
    score = adjusted_rand_score(frame.iloc[:, 2], result.labels[: len(frame)])
    assert score >= 0.85


@pytest.mark.parametrize("n", [60, 3000])
def test_knee_ignores_outliers_and_copies(n):
    X = blobs(n, 2, 3, spread=10)
    knee = ct.k_distance(X).knee
    assert ct.dbscan(X, min_samples=5).eps == knee
    for extra in 1e4 * np.random.default_rng(0).normal(size=(4, 2)), np.tile(X[0], (3 * n, 1)):
        assert knee / 2 < ct.k_distance(np.vstack([X, extra])).knee < 2 * knee
    assert ct.k_distance(np.tile(X, (6, 1))).knee == knee
    assert ct.k_distance(X, 1).knee > 0


def test_knee_on_a_lattice():
    X = 0.1 * np.indices((30, 30)).reshape(2, -1).T + 7
    assert ct.dbscan(X).is_core.reshape(30, 30)[1:-1, 1:-1].all()


def test_plots():
    from matplotlib.figure import Figure

    X = blobs(400, 2, 3)
    result = ct.dbscan(X, 0.4)
    ax = result.plot(X, ax=Figure().subplots())
    drawn = {"core": [], "border": [], "noise": []}
    for line in ax.lines:
        role = "border" if line.get_markerfacecolor() == "white" else "core"
        drawn["noise" if line.get_marker() == "x" else role].extend(line.get_xdata())
    for role, values in drawn.items():
        assert sorted(values) == sorted(X[getattr(result, f"is_{role}"), 0]) != []
    assert [text.get_text() for text in ax.get_legend().get_texts()][:3] == list(drawn)

    graph = ct.k_distance(X)
    curve, knee = graph.plot(ax=Figure().subplots()).lines[:2]
    equal(curve.get_ydata(), np.sort(graph.distances))
    assert knee.get_ydata()[0] == graph.knee


@pytest.mark.parametrize("d", [2, 7, 30])
def test_a_stop_at_any_stage(d):
    X, reports = blobs(2100, d, 3), []
    ct.dbscan(X, 1, progress=reports.append)
    assert {report.stage for report in reports} == {"core rows", "clusters", "border rows"}
    for stage in "core rows", "clusters", "border rows":

        def stop(report, stage=stage):
            if report.stage == stage:
                raise InterruptedError

        with pytest.raises(InterruptedError):
            ct.dbscan(X, 1, progress=stop)


@pytest.mark.parametrize("method", [ct.k_distance, lambda X, **options: ct.dbscan(X, 5, **options)])
def test_interrupt(method):
    X = np.random.default_rng(0).normal(size=(100_000, 64)).astype(np.float32)
    assert_interruptible(lambda progress: method(X, progress=progress))
