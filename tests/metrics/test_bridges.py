"""A row that lacks the column in which two clusters differ must not join them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from support import table

import coterie as ct

CHAINING = {
    "dbscan": lambda X, metric: ct.dbscan(X, 0.1, metric=metric),
    "dbscan without eps": lambda X, metric: ct.dbscan(X, metric=metric),
    "hdbscan": lambda X, metric: ct.hdbscan(X, 60, min_samples=5, metric=metric),
    "optics": lambda X, metric: ct.optics(X, 5, metric=metric).cut(X, 0.1),
    "lumbermark": lambda X, metric: ct.lumbermark(X, 2, metric=metric),
    "single": lambda X, metric: ct.agglomerative(X, "single", metric=metric).cut(2),
}
GROUPS = np.repeat([0, 1], [200, 100])


def two_groups(kind):
    rng = np.random.default_rng(0)
    key = GROUPS + rng.normal(0, 0.02, 300) if kind == "number" else np.array(["u", "v"])[GROUPS]
    return pd.DataFrame({"x": rng.random(300), "y": rng.random(300), "key": key})


@pytest.mark.parametrize("step", [300, 7])
@pytest.mark.parametrize("kind", ["number", "category"])
@pytest.mark.parametrize("method", CHAINING.values(), ids=CHAINING)
def test_a_gap_does_not_join_two_clusters(method, kind, step):
    frame = two_groups(kind)
    frame.loc[::step, "key"] = None
    result = method(frame, "gower")
    judged = frame.key.notna().to_numpy() & (result.labels >= 0)
    assert judged.mean() > 0.7
    assert ct.compare(result.labels[judged], GROUPS[judged]).rand == 1
    assert not result.dropped.any()


@pytest.mark.parametrize("name", ["dbscan", "single", "leiden", "spectral"])
def test_a_gap_does_not_join_two_piles_of_copies(name):
    methods = CHAINING | {
        "leiden": lambda X, metric: ct.leiden(X, metric=metric, seed=0),
        "spectral": lambda X, metric: ct.spectral(X, 2, metric=metric, seed=0),
    }
    frame = two_groups("category").assign(x="a", y="b")
    frame.loc[0, "key"] = None
    assert ct.compare(methods[name](frame, "gower").labels[1:], GROUPS[1:]).rand == 1


def test_the_order_of_the_rows_does_not_decide_how_a_gap_is_filled():
    frame = two_groups("category").round(1)
    frame.loc[::7, "key"] = None
    forward, backward = (ct.dbscan(X, 0.1, metric="gower") for X in (frame, frame[::-1]))
    assert forward.n_clusters == 2
    assert ct.compare(forward, backward).rand == 1


def test_penguins_of_unknown_sex_do_not_join_the_males_to_the_females():
    frame = table("penguins.csv").drop(columns=["species", "year"]).dropna(thresh=4)
    labels = ct.dbscan(frame, 0.08, metric="gower").labels
    assert frame.sex[labels >= 0].groupby(labels[labels >= 0]).nunique().tolist() == [1] * 8


def test_a_step_that_a_third_group_hides():
    frame = two_groups("number").assign(group="near")
    frame.loc[::7, "key"] = None
    third = frame[:100].assign(x=frame.x + 3, key=np.linspace(0, 1, 100), group="far")
    labels = ct.dbscan(pd.concat([frame, third]), 0.06, metric="gower").labels[:300]
    judged = frame.key.notna().to_numpy() & (labels >= 0)
    assert ct.compare(labels[judged], GROUPS[judged]).rand == 1


def test_the_plain_rule_is_still_offered():
    frame = two_groups("category")
    frame.loc[0, "key"] = None
    result = ct.dbscan(frame, 0.1, metric=ct.Gower(min_present=0))
    matrix = ct.cdist(frame, metric="gower")
    assert_array_equal(result.labels, ct.dbscan(matrix, 0.1, metric="precomputed").labels)
    assert result.n_clusters == 1


def test_a_column_that_a_whole_cluster_lacks_stays_missing():
    frame = two_groups("number").assign(extra=np.where(GROUPS, np.nan, np.arange(300) % 2))
    tree = ct.agglomerative(frame, "single", metric="gower")
    plain = ct.agglomerative(frame, "single", metric=ct.Gower(min_present=0))
    assert_array_equal(tree.linkage, plain.linkage)
