import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import pdist
from sklearn import metrics
from support import blobs, column, reference_cases

import coterie as ct

MEASURES = ["purity", "f_measure", "rand", "adjusted_rand", "jaccard", "nmi"]


def from_table(table):
    table = np.array(table)
    return np.divmod(np.repeat(np.arange(table.size), table.ravel()), table.shape[1])


@reference_cases("external")
def test_agrees_with_r(case):
    result = ct.compare(*from_table(case["table"]))
    names = "table cluster_entropy entropy cluster_purity purity precision recall f f_measure rand"
    for name in [*names.split(), "jaccard"]:
        np.testing.assert_allclose(getattr(result, name), case[name], atol=1e-13, err_msg=name)
    assert result.adjusted_rand == pytest.approx(case["corrected_rand"], abs=1e-13)
    assert result.pairs == tuple(case["pairs"][name] for name in ("f00", "f01", "f10", "f11"))


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_scikit_learn_and_the_definitions(seed):
    rng = np.random.default_rng(seed)
    a = rng.integers(-1, 3 + 9 * seed, 200)
    b = np.where(rng.random(200) < 0.2 * seed, a // 2, rng.integers(5, size=200))
    result = ct.compare(a, b)
    np.testing.assert_array_equal(result.table, metrics.cluster.contingency_matrix(a, b))
    assert result.rand == pytest.approx(metrics.rand_score(a, b))
    assert result.adjusted_rand == pytest.approx(metrics.adjusted_rand_score(a, b))
    assert result.nmi == pytest.approx(metrics.normalized_mutual_info_score(a, b))
    mutual = metrics.mutual_info_score
    assert result.vi == pytest.approx(mutual(a, a) + mutual(b, b) - 2 * mutual(a, b))
    together = [pdist(column(side)) == 0 for side in (a, b)]
    assert result.gamma == pytest.approx(np.corrcoef(together)[0, 1])
    assert "one group" in repr(result)


@pytest.mark.parametrize(
    ("labels", "groups"),
    [
        ([1, "1", 1, (2, 3)], [1, "1", (2, 3)]),
        ([(0, 1), (0, 2), (0, 1), (1, 0)], [(0, 1), (0, 2), (1, 0)]),
        ([2**70, 2**70 + 1, 2**70, None], [2**70, 2**70 + 1, None]),
        ([0.5, 1.5, 0.5, float("nan")], [0.5, 1.5, None]),
        ([frozenset(), frozenset("a"), frozenset(), None], [frozenset(), frozenset("a"), None]),
        (np.array([-128, 0, -128, 127], np.int8), [-128, 0, 127]),
        (np.array([2**63 - 3, 2**63 - 2, 2**63 - 3, 2**63 - 1]), [2**63 - 3, 2**63 - 2, 2**63 - 1]),
        (np.array([[3], [5], [3], [2**63]], np.uint64), [3, 5, 2**63]),
        (np.ma.array([3, 5, 3, 3], mask=[0, 0, 0, 1]), [3, 5, None]),
        (pd.Series([False, True, False, None], dtype="boolean"), [False, True, None]),
        (pd.Series(["a", "b", "a", None], dtype="category"), ["a", "b", None]),
        (pd.array(["a", "b", "a", None], dtype="string"), ["a", "b", None]),
        (pl.Series([2**60, 2**60 + 1, 2**60, None]), [2**60, 2**60 + 1, None]),
    ],
)
def test_labels_of_any_hashable_type(labels, groups):
    result = ct.compare(labels, [0, 1, 0, 2])
    assert result.clusters.tolist() == groups
    np.testing.assert_array_equal(result.table, np.diag([2, 1, 1]))


@pytest.mark.parametrize("labels", [[0], [0] * 5, [-1] * 5, range(5), [0, 0, 1, 2, 2]])
def test_a_partition_agrees_with_itself(labels):
    result = ct.compare(labels, [str(label) for label in labels])
    assert [getattr(result, name) for name in MEASURES] == [1] * len(MEASURES)
    assert result.entropy == result.vi == 0


def test_one_group_against_singletons():
    result = ct.compare([0] * 4, range(4))
    assert result.rand == result.adjusted_rand == result.jaccard == result.nmi == 0
    assert result.entropy == 2
    assert np.isnan(result.gamma)


def test_a_million_rows_in_very_many_groups():
    rows = np.arange(1_000_000)
    result = ct.compare(rows // 2, rows // 4)
    assert (result.purity, result.jaccard) == (1, 1 / 3)
    assert len(repr(result)) < 1000
    with pytest.raises(MemoryError, match="cells"):
        _ = result.table
    assert ct.compare(rows % 2, rows % 2).gamma == 1


def test_bad_input():
    with pytest.raises(ValueError, match="classes has 2 entries, but labels has 3"):
        ct.compare([0, 1, 1], [0, 1])
    with pytest.raises(ValueError, match="empty"):
        ct.compare([], [])
    with pytest.raises(TypeError, match="cut it first"):
        ct.compare([0, 1], ct.agglomerative(column([0, 1])))


def test_measurements_are_no_labels():
    X = blobs(60, 3, 3)
    a, b = np.random.default_rng(0).random((2, 60))
    for call in [
        lambda: ct.compare(a, b),
        lambda: ct.compare(np.arange(60) % 2, b.tolist()),
        lambda: ct.compare(ct.agglomerative(X), b),
        lambda: ct.silhouette(X, a),
        lambda: ct.evaluate(X, pd.Series(a)),
    ]:
        with pytest.raises(ValueError, match="look like measurements"):
            call()
    assert ct.compare(np.arange(60) % 3 / 2, np.arange(60) % 3).nmi == pytest.approx(1)
    assert ct.compare(np.arange(60.0), np.arange(60)).rand == 1


@pytest.mark.parametrize("linkage", ["single", "ward"])
@pytest.mark.parametrize(("n", "n_classes"), [(1, 1), (2, 2), (150, 3), (150, 60)])
def test_each_class_finds_its_best_node(linkage, n, n_classes):
    X = blobs(n, 2, 3)
    classes = np.argsort(np.argsort(X[:, 0])) * n_classes // n
    tree = ct.agglomerative(X, linkage)
    nodes = list(1 * (classes[:, np.newaxis] == np.arange(n_classes)))
    for left, right in tree.linkage[:, :2].astype(int):
        nodes.append(nodes[left] + nodes[right])
    f = 2 * np.array(nodes) / (np.sum(nodes, axis=1, keepdims=True) + nodes[-1])
    result = ct.compare(tree, classes)
    np.testing.assert_array_equal(result.class_f, f.max(axis=0))
    np.testing.assert_array_equal(result.nodes, f.argmax(axis=0))
    assert result.f_measure == pytest.approx(f.max(axis=0) @ nodes[-1] / n)


def test_rows_that_a_tree_dropped_are_in_no_node():
    tree = ct.agglomerative(column([0, 1, np.nan, 9, np.nan]), missing="drop")
    result = ct.compare(tree, list("aaabc"))
    assert result.class_f.tolist() == [0.8, 1, 0]
    assert result.nodes.tolist() == [3, 2, -1]
