import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, squareform
from sklearn import metrics
from support import (
    assert_interruptible,
    assert_same_on_any_threads,
    blobs,
    case_input,
    column,
    reference_cases,
    table,
)
from test_silhouette import METRICS_AND_FORMS

import coterie as ct


def close(actual, expected, tolerance=1e-10):
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=1e-12)


def apart(matrix):
    return np.array(matrix, float)[~np.eye(len(matrix), dtype=bool)]


def plain_center(rows, metric):
    if metric == "cosine":
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        return (rows / np.where(lengths > 0, lengths, 1)).mean(axis=0)
    if metric == "manhattan":
        return np.median(rows, axis=0)
    if "euclidean" in metric:
        return rows.mean(axis=0)
    return rows[ct.cdist(rows, metric=metric).sum(axis=1).argmin()]


@reference_cases("cluster_stats")
def test_agrees_with_r(case):
    X, metric = case_input(case)
    for result in (
        ct.evaluate(X, case["labels"], metric=metric),
        ct.evaluate(ct.pdist(X, metric=metric), case["labels"], metric="precomputed"),
    ):
        close(result.sizes, case["sizes"])
        close(result.diameters, np.nan_to_num(np.array(case["diameter"], float)))
        close(result.mean_graph_cohesion, np.nan_to_num(np.array(case["average_distance"], float)))
        close(apart(result.min_separation), apart(case["separation_matrix"]))
        close(apart(result.mean_graph_separation), apart(case["average_between_matrix"]))
        close([result.sse, result.ssb], [case["within_ss"], case["between_ss"]])
        close(result.silhouette, case["mean_silhouette"])
        close(result.matrix_correlation, case["pearson_gamma"])
        close([result.dunn, result.calinski_harabasz], [case["dunn"], case["calinski_harabasz"]])
    agreement = ct.compare(case["labels"], case["classes"])
    close([agreement.adjusted_rand, agreement.vi], [case["corrected_rand"], case["vi"]])


@pytest.mark.parametrize("pairwise", [True, False])
def test_agrees_with_scikit_learn(pairwise):
    X, labels = blobs(700, 5, 4), np.arange(700) % 6
    result = ct.evaluate(X, labels, pairwise=pairwise)
    close(result.calinski_harabasz, metrics.calinski_harabasz_score(X, labels))
    close(result.davies_bouldin, metrics.davies_bouldin_score(X, labels))
    close(result.tss, ((X - X.mean(axis=0)) ** 2).sum())


@pytest.mark.parametrize(("n", "k"), [(430, 4), (300, 70)])
@pytest.mark.parametrize(("metric", "form"), METRICS_AND_FORMS)
def test_every_measure_follows_its_definition(isa, metric, form, n, k):
    rng = np.random.default_rng(k)
    X = (1 + blobs(n, 8, 3)) * (rng.random((n, 8)) < np.linspace(0.1, 1, 8))
    X[::41] = 0
    labels = rng.permutation(n) % (k + 1) - 1
    result = ct.evaluate(form(X), labels, metric=metric)
    close(result.silhouette, ct.silhouette(X, labels, metric=metric).mean)

    kept = labels >= 0
    rows, members = X[kept], labels[kept, np.newaxis] == np.arange(k)
    D = ct.cdist(rows, metric=metric)
    close(result.graph_separation, members.T @ D @ members)
    close(result.graph_cohesion, [D[m][:, m].sum() for m in members.T])
    differs = ~(members @ members.T)
    close(result.dunn, D[differs].min() / D[~differs].max())
    close(result.matrix_correlation, np.corrcoef(squareform(D), squareform(differs))[0, 1], 1e-8)
    squares = D if metric == "sqeuclidean" else D**2
    close(result.cluster_sse, [squares[m][:, m].sum() / 2 / m.sum() for m in members.T])
    close(result.tss, squares.sum() / 2 / len(D))

    centers = np.array([plain_center(rows[m], metric) for m in members.T])
    cohesion = (ct.cdist(rows, centers, metric=metric) * members).sum(axis=0)
    close(result.prototype_cohesion, cohesion)
    if result.medoids is not None:
        assert labels[result.medoids].tolist() == list(range(k))
        centers = X[result.medoids]  # among tied ones, rounding decides
    gaps = ct.cdist(centers, metric=metric)
    close(result.prototype_separation, gaps)
    close(
        result.overall_separation, ct.cdist([plain_center(rows, metric)], centers, metric=metric)[0]
    )
    if apart(gaps).all():
        spreads = cohesion / result.sizes
        ratios = (spreads + spreads[:, np.newaxis]) / (gaps + np.diag([np.inf] * k))
        close(result.davies_bouldin, ratios.max(axis=1).mean())


@pytest.mark.parametrize("k", [3, 500])
def test_a_matrix_gives_what_its_rows_give(isa, k):
    X, shuffled = blobs(1100, 3, 3), np.random.default_rng(0).integers(-1, k, 1100)
    for labels in shuffled, np.sort(shuffled):
        expected = ct.evaluate(X, labels, metric="chebyshev")
        for distances in ct.pdist, ct.cdist:
            found = ct.evaluate(distances(X, metric="chebyshev"), labels, metric="precomputed")
            for name in "graph_separation", "min_separation", "diameters", "prototype_cohesion":
                close(getattr(found, name), getattr(expected, name))
            for name in "cluster_sse", "ssb", "dunn", "matrix_correlation", "silhouette":
                close(getattr(found, name), getattr(expected, name))


def test_without_the_pairs():
    X, labels = blobs(90, 3, 3), np.arange(90) % 3
    for metric in "euclidean", "cosine", "manhattan":
        quick, full = (ct.evaluate(X, labels, metric=metric, pairwise=p) for p in (False, True))
        assert quick.davies_bouldin == full.davies_bouldin
        assert quick.graph_cohesion is quick.dunn is quick.matrix_correlation is None
        assert (quick.sse is None) == (metric != "euclidean")
    bare = ct.evaluate(X, labels, metric="chebyshev", pairwise=False)
    assert bare.prototype_separation is bare.davies_bouldin is bare.calinski_harabasz is None
    assert "size" in repr(bare)
    with pytest.raises(ValueError, match="pairwise=True"):
        bare.validity("graph_cohesion")


def test_very_many_clusters():
    X, labels = column(range(600_000)), np.arange(600_000) // 2
    assert ct.evaluate(X, labels, pairwise=False).sse == 150_000
    with pytest.raises(MemoryError, match="pairwise=False"):
        ct.evaluate(X, labels)
    assert ct.evaluate(X[:4000], labels[:4000], pairwise=False).davies_bouldin == 0.5


def test_validity():
    result = ct.evaluate(column([0, 2, 10, 13, 16]), [0, 0, 1, 1, 1])
    assert result.validity("graph_cohesion") == result.validity("graph_cohesion", 1) == 4 + 24
    assert result.validity("graph_cohesion", "1/size") == 2 + 8
    assert result.validity("prototype_cohesion", "size") == 2 * 2 + 3 * 6
    assert result.validity("graph_separation", [1, 0]) == 72
    assert result.validity("prototype_separation", "size") == pytest.approx(2 * 7.2 + 3 * 4.8)
    assert result.validity("sse") == result.sse
    for arguments, message in [
        (["I1"], "cosine"),
        (["cohesion"], "measure must be one of"),
        (["sse", "rows"], "weights must"),
        (["sse", [1, 2, 3]], "weights must"),
    ]:
        with pytest.raises(ValueError, match=message):
            result.validity(*arguments)


def test_criteria_of_zhao_and_karypis():
    X, labels = np.abs(blobs(80, 6, 3)), np.arange(80) % 3
    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    parts, whole = np.array([unit[labels == j].sum(axis=0) for j in range(3)]), unit.sum(axis=0)
    sizes, lengths = np.bincount(labels), np.linalg.norm(parts, axis=1)
    result = ct.evaluate(X, labels, metric="cosine")
    close(result.validity("I1"), (lengths**2 / sizes).sum())
    close(result.validity("I2"), lengths.sum())
    with pytest.raises(ValueError, match="weights"):
        result.validity("I2", 1)
    close(result.validity("E1"), (sizes * (parts @ whole) / lengths).sum() / np.linalg.norm(whole))
    close(result.validity("G1"), ((parts * (whole - parts)).sum(axis=1) / lengths**2).sum())


def test_large_offsets():
    X, labels = blobs(200, 2, 3).round(), np.arange(200) % 3
    assert ct.evaluate(
        1.7e9 + column([0, 1, 2, 10, 11, 12]), [0, 0, 0, 1, 1, 1]
    ).davies_bouldin == pytest.approx(2 / 15, rel=1e-14)
    near = ct.evaluate(X, labels)
    for far in ct.evaluate(X + 1e14, labels), ct.evaluate(np.float32(X + 1e6), labels):
        for name in "sse", "ssb", "davies_bouldin", "prototype_cohesion":
            close(getattr(far, name), getattr(near, name), 1e-13)
    raised = ct.evaluate(ct.pdist(X) + 1e7, labels, metric="precomputed")
    close(raised.matrix_correlation, near.matrix_correlation, 1e-5)


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_squares_out_of_range_are_refused(metric, unit):
    with pytest.raises(ValueError, match="change its unit"):
        ct.evaluate(unit * column([0, 1, 5, 6]), [0, 0, 1, 1], metric=metric)


@pytest.mark.parametrize("unit", [2.0**800, 2.0**-1000])
def test_medians_take_the_range_of_manhattan_distances(unit):
    X, labels = unit * column([0, 1, 3, 10, 12]), [0, 0, 0, 1, 1]
    found = ct.evaluate(X, labels, metric="manhattan", pairwise=False)
    assert (found.prototype_cohesion / unit).tolist() == [3, 2]
    assert (found.overall_separation / unit).tolist() == [2, 8]


@pytest.mark.parametrize("unit", [2.0**80, 2.0**-80])
def test_sums_of_squares_need_not_fit_float32(unit):
    X = (unit * column([0, 1, 5, 6])).astype(np.float32)
    found = ct.evaluate(X, [0, 0, 1, 1], metric="sqeuclidean", pairwise=False)
    assert (found.sse, found.ssb) == (unit**2, 25 * unit**2)


def test_degenerate_clusterings():
    assert ct.evaluate(column([-1, 1, -5, 5]), [0, 0, 1, 1]).davies_bouldin == np.inf
    tight = ct.evaluate(column([0, 0, 5, 5]), [0, 0, 1, 1])
    assert tight.calinski_harabasz == tight.dunn == np.inf
    singletons = ct.evaluate(column([0, 1, 5]), [0, 1, 2])
    assert np.isnan([singletons.calinski_harabasz, singletons.matrix_correlation]).all()
    assert singletons.sse == singletons.davies_bouldin == singletons.silhouette == 0
    equal = ct.evaluate(column([0.1] * 6), [0, 1] * 3)
    assert (equal.dunn, equal.calinski_harabasz, equal.davies_bouldin) == (0, 0, np.inf)
    assert np.isnan(ct.evaluate(np.eye(30), np.arange(30) % 2).matrix_correlation)
    for labels in [0, 0, 0], [-1, -1, -1], [0, 1]:
        with pytest.raises(ValueError, match="labels has"):
            ct.evaluate(column([0, 1, 5]), labels)


@pytest.mark.parametrize(
    "judge",
    [lambda *a, **o: ct.silhouette(*a, **o).mean, lambda *a, **o: ct.evaluate(*a, **o).dunn],
)
def test_a_result_lends_its_columns_metric_and_scale(judge):
    frame = pd.DataFrame(blobs(60, 2, 3) * [1, 1000], columns=["a", "b"])
    frame.loc[5, "a"] = np.nan
    fit = {"metric": "manhattan", "scale": "zscore", "missing": "drop"}
    result = ct.agglomerative(frame, "average", **fit).cut(3)
    expected = judge(frame, result.labels, **fit)
    assert expected != judge(frame, result.labels)
    for X in (
        frame,
        frame.to_numpy(),
        frame.assign(note="x")[["note", "b", "a"]],
        ct.standardize(frame),
    ):
        close(judge(X, result), expected)
    close(
        judge(frame, result, metric="cosine"),
        judge(frame, result.labels, metric="cosine", scale="zscore"),
    )
    close(judge(frame[["a"]], result, metric="euclidean"), judge(frame[["a"]], result.labels))
    with pytest.raises(ValueError, match="lacks the columns of the fit"):
        judge(frame[["a"]], result)

    D = ct.pdist(frame, **fit)
    close(judge(D, ct.agglomerative(D, "average", metric="precomputed").cut(3)), expected)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (["island", "sex", "body_mass_g"], {"metric": ct.Gower(weights={"sex": 3}, min_present=0)}),
        (["island", "sex", "body_mass_g"], {"metric": "gower", "missing": "drop"}),
        (["island", "species"], {"metric": "jaccard"}),
        (["island", "sex", "year"], {"metric": "hamming", "missing": "drop"}),
        (
            ["island", "bill_depth_mm", "bill_length_mm"],
            {"metric": ct.Haversine(lat=1, lon=2), "missing": "drop"},
        ),
        (["bill_depth_mm"], {"metric": lambda x, y: abs(x - y) ** 0.5, "missing": "drop"}),
    ],
)
def test_a_result_lends_any_metric(columns, options):
    penguins = table("penguins.csv")[3::4]
    tree = ct.agglomerative(penguins[columns], "average", **options)
    result, D = tree.cut(3), ct.pdist(penguins[columns], **options)
    expected = ct.evaluate(D, result.labels[~result.dropped], metric="precomputed")
    found = ct.evaluate(penguins, result)
    close(found.graph_separation, expected.graph_separation)
    close(found.prototype_cohesion, expected.prototype_cohesion)
    close(ct.silhouette(penguins, result).mean, expected.silhouette)
    close(ct.choose_k(penguins, [3], method=tree).silhouettes, expected.silhouette)
    for ax in found.plot_matrix(penguins), result.plot(penguins):
        assert np.isfinite(ax.dataLim.extents).all()
        plt.close(ax.figure)


FRAME = pd.DataFrame(blobs(60, 3, 3) * [1, 2, 3], columns=list("abc"))


@pytest.mark.parametrize("alpha", [None, 0.3])
def test_kprototypes_of_numbers_is_judged_as_kmeans(alpha):
    result = ct.kprototypes(FRAME, 2, alpha=alpha, seed=0)
    found, expected = ct.evaluate(FRAME, result), ct.evaluate(FRAME, result.labels, scale="zscore")
    for name in "silhouette", "sse", "ssb", "dunn", "davies_bouldin", "prototype_cohesion":
        assert_allclose(getattr(found, name), getattr(expected, name))
    assert ct.silhouette(FRAME, result).mean == pytest.approx(expected.silhouette)
    choice = ct.choose_k(FRAME, [2], method=ct.kprototypes, alpha=alpha, seed=0)
    assert choice.silhouettes[0] == pytest.approx(expected.silhouette)


def test_kprototypes_is_judged_by_the_root_of_its_cost():
    frame = FRAME.assign(kind=list("xyz") * 20)
    result, numbers = ct.kprototypes(frame, 3, alpha=0.2, seed=0), ct.standardize(FRAME)
    mismatches = np.not_equal.outer(*[np.arange(60) % 3] * 2)
    distances = np.sqrt(cdist(numbers, numbers, "sqeuclidean") + 4 * mismatches)
    found = ct.evaluate(frame, result)
    expected = ct.evaluate(distances, result.labels, metric="precomputed")
    assert (found.silhouette, found.sse) == pytest.approx((expected.silhouette, expected.sse))
    found.plot_matrix(frame, ax=Figure().subplots())


def test_same_bits_on_any_threads():
    X, labels = blobs(3000, 200, 5), np.arange(3000) % 7

    def measures(threads):
        result = ct.evaluate(X, labels, threads=threads)
        return result.graph_separation, result.matrix_correlation, result.prototype_cohesion

    assert_same_on_any_threads(measures)


def test_interrupt():
    X, labels = blobs(200_000, 8, 5), np.arange(200_000) % 5
    assert_interruptible(
        lambda progress: ct.evaluate(
            X, labels, progress=lambda p: p.stage == "pairs" and progress(p)
        )
    )
