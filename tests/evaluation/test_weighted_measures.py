"""To every measure, a whole weight is so many copies of the row."""

import numpy as np
import pytest
from support import blobs, column
from test_evaluate import close
from test_silhouette import METRICS_AND_FORMS

import coterie as ct

FIELDS = """sizes sse ssb cluster_sse graph_separation mean_graph_separation min_separation
diameters prototype_cohesion prototype_separation overall_separation silhouette matrix_correlation
dunn calinski_harabasz davies_bouldin"""


def weighted_rows(n=230, k=4):
    rng = np.random.default_rng(k)
    X = (1 + blobs(n, 8, 3)) * (rng.random((n, 8)) < np.linspace(0.2, 1, 8))
    X[::41] = 0
    weights = rng.integers(0, 4, n)
    return X, rng.integers(-1, k, n), weights, np.repeat(np.arange(n), weights)


@pytest.mark.parametrize(("metric", "form"), [*METRICS_AND_FORMS, ("precomputed", ct.pdist)])
def test_silhouette_and_evaluate(isa, metric, form):
    X, labels, weights, copies = weighted_rows()
    given = {"X": form(X), "labels": labels, "metric": metric, "sample_weight": weights}
    repeated = {"X": form(X[copies]), "labels": labels[copies], "metric": metric}
    found, expected = ct.silhouette(**given), ct.silhouette(**repeated)
    close(found.widths[copies], expected.widths)
    close([found.mean, *found.cluster_means], [expected.mean, *expected.cluster_means])
    assert np.isnan(found.widths[weights == 0]).all()
    sample = ct.silhouette(**given, sample_size=20, seed=0).widths
    close(sample[~np.isnan(sample)], found.widths[~np.isnan(sample)])

    found, expected = ct.evaluate(**given), ct.evaluate(**repeated)
    for name in FIELDS.split():
        close(getattr(found, name), getattr(expected, name), 1e-9)


def test_a_scale_is_learnt_by_weight_and_the_result_is_saved(tmp_path):
    X, labels, weights, copies = weighted_rows()
    ct.evaluate(X, labels, scale="zscore", sample_weight=weights).save(tmp_path / "result")
    expected = ct.evaluate(X[copies], labels[copies], scale="zscore")
    close(ct.load(tmp_path / "result").calinski_harabasz, expected.calinski_harabasz)
    ct.evaluate(X, labels, sample_weight=weights / 1000).save(tmp_path / "result")
    close(ct.load(tmp_path / "result").sizes, expected.sizes / 1000)


def test_a_light_row_leaves_out_all_of_itself():
    X, labels, _, _ = weighted_rows()
    shares = np.full(len(X), 1 / len(X))
    close(ct.silhouette(X, labels, sample_weight=shares).widths, ct.silhouette(X, labels).widths)
    light, plain = ct.evaluate(X, labels, sample_weight=shares), ct.evaluate(X, labels)
    for name in "mean_graph_separation", "matrix_correlation", "calinski_harabasz", "silhouette":
        close(getattr(light, name), getattr(plain, name))
    result = ct.silhouette(column([0, 1, 10]), [0, 0, 1], sample_weight=[1.5, 0.5, 0.5])
    close(result.widths, [1 - 0.5 / 10, 1 - 1 / 9, 0])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_choose_k(metric):
    X, _, weights, copies = weighted_rows()

    def slices(rows, k, **options):
        return (np.abs(rows[:, -1]) * 100).astype(int) % k

    found = ct.choose_k(X, [1, 2, 5], method=slices, metric=metric, sample_weight=weights)
    expected = ct.choose_k(X[copies], [1, 2, 5], method=slices, metric=metric)
    close([found.costs, found.silhouettes], [expected.costs, expected.silhouettes])


def test_compare():
    _, labels, weights, copies = weighted_rows()
    classes = np.where(weights == 0, 9, np.arange(len(labels)) % 3)
    found = ct.compare(labels, classes, sample_weight=weights)
    expected = ct.compare(labels[copies], classes[copies])
    assert found.table.tolist() == expected.table.tolist()
    assert (found.classes.tolist(), found.pairs) == ([0, 1, 2], expected.pairs)


def test_billions_of_copies():
    labels, weights = [0, 0, 1, 1], [10**10] * 4
    assert ct.compare(labels, [0, 1, 0, 1], sample_weight=weights).rand == pytest.approx(0.5)
    result = ct.evaluate(column([0, 2, 10, 12]), labels, sample_weight=weights)
    close([*result.mean_graph_cohesion, result.mean_graph_separation[0, 1]], [1, 1, 10], 1e-9)
    close(
        result.matrix_correlation,
        np.corrcoef([0, 2, 0, 2, 8, 10, 10, 12], np.arange(8) > 3)[0, 1],
        1e-9,
    )


def test_weights_that_a_measure_cannot_take():
    X, labels = column([0, 1, 10, 11]), [0, 0, 1, 1]
    with pytest.raises(ValueError, match=r"0\.5 in row 1.*whole number"):
        ct.compare(labels, labels, sample_weight=[1, 0.5, 1, 1])
    with pytest.raises(ValueError, match="1e15"):
        ct.compare(labels, labels, sample_weight=[1e15] * 4)
    with pytest.raises(ValueError, match="rescale"):
        ct.silhouette(X, labels, sample_weight=[1e90] * 4)
    with pytest.raises(ValueError, match="1 cluster"):
        ct.silhouette(X, labels, sample_weight=[1, 1, 0, 0])
    with pytest.raises(TypeError, match="cut it first"):
        ct.compare(ct.agglomerative(X), labels, sample_weight=[1] * 4)
