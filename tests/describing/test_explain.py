import io
import itertools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from described import MEASUREMENTS, labelled
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support import assert_same_on_any_threads, blobs, column

import coterie as ct


def by_query(explanation, frame):
    """The labels that a reader gets by handing the printed rules to pandas."""
    labels = np.full(len(frame), -1)
    is_taken = np.zeros(len(frame), bool)
    for label, rule in [*enumerate(explanation.rules), (-1, explanation.noise_rule or "no row")]:
        if rule != "no row":
            met = frame if rule == "every row" else frame.query(rule, engine="python")
            rows = frame.index.get_indexer(met.index)
            assert not is_taken[rows].any()
            labels[rows], is_taken[rows] = label, True
    return labels


def mixed_table(rng, n):
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=n) * 10.0 ** rng.integers(-9, 9),
            "single": rng.normal(size=n).astype("f"),
            "count": rng.integers(6, size=n),
            "home town": rng.choice(["Ayr", "O'Hare", 'a "b"', "Cork", "Derry", "Ely"], n),
            "grade": pd.Categorical(rng.choice(list("SML"), n), list("SML"), ordered=True),
            "flag": rng.random(n) < 0.4,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(900, size=n), "D"),
            "at": pd.to_datetime(rng.integers(10**9, 2 * 10**9, n), unit="s", utc=True),
            "wait": pd.to_timedelta(rng.integers(10**5, size=n), "s"),
        }
    )
    for name in "x", "home town", "day", "wait":
        frame[name] = frame[name].mask(rng.random(n) < rng.choice([0, 0.2]))
    return frame


def test_the_penguins(penguins):
    frame, result = penguins
    found = result.explain(frame[MEASUREMENTS])
    assert found.n_leaves <= 4
    assert found.accuracy > 0.95
    gentoo = np.argmax(result.centers[:, 3])
    assert found.distinguishing[gentoo][0] in ("flipper_length_mm", "bill_depth_mm")
    assert all(rule in repr(found) for rule in found.rules)


@pytest.mark.parametrize("seed", range(12))
def test_the_printed_rules_are_the_ones_that_are_scored(seed):
    rng = np.random.default_rng(seed)
    frame, labels = mixed_table(rng, 80), rng.integers(-1, 3, 80)
    found = labelled(labels).explain(frame, max_leaves=[3, 8, 40][seed % 3])
    predicted = found.predict(frame)
    assert_array_equal(predicted, by_query(found, frame))
    assert found.accuracy == pytest.approx(np.mean(predicted == labels))
    assert_allclose(found.recall, [np.mean(predicted[labels == j] == j) for j in range(3)])
    for j in set(predicted) - {-1}:
        assert found.precision[j] == pytest.approx(np.mean(labels[predicted == j] == j))
    assert_array_equal(pickle.loads(pickle.dumps(found)).predict(frame), predicted)


@pytest.mark.parametrize("seed", range(10))
def test_the_first_split_is_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    X, labels = rng.integers(9, size=(40, 3)).astype(float), np.arange(40) % 2
    X[rng.random(X.shape) < 0.1] = np.nan

    def gain(is_left):
        sides = [labels[is_left], labels[~is_left]]
        if not all(map(len, sides)):
            return 0
        purity = sum((np.bincount(side) ** 2).sum() / len(side) for side in sides)
        return (purity - 20) * (1 + is_left.mean() * (1 - is_left.mean()))

    splits = itertools.product(X.T, range(9), (False, True))
    best = max(gain((x <= at) | (np.isnan(x) & gaps)) for x, at, gaps in splits)
    found = labelled(labels).explain(X, max_leaves=2)
    assert gain(found.predict(X) == 0) == pytest.approx(best)


def test_separations_are_those_of_the_best_range_or_list():
    rng = np.random.default_rng(0)
    x, codes, labels = rng.integers(12, size=90), rng.integers(9, size=90), rng.integers(3, size=90)
    found = labelled(labels).explain(pd.DataFrame({"x": x, "kind": pd.Categorical(codes)}))
    ranges = {(a, b): (a <= x) & (x <= b) for a, b in itertools.product(range(12), repeat=2)}
    lists = [np.isin(codes, some) for some in itertools.combinations(range(13), 5)]
    for j, (of_range, of_list) in enumerate(found.separations):
        own = labels == j
        chance = np.sqrt(1 / own.sum() + 1 / (~own).sum()) / 2
        leads = [
            abs(met[own].mean() - met[~own].mean()) - chance * (a > 0 and b < 11)
            for (a, b), met in ranges.items()
        ]
        assert of_range == pytest.approx(max(leads))
        assert of_list == pytest.approx(max(met[own].mean() - met[~own].mean() for met in lists))


def test_a_single_row_is_set_apart_where_it_is_extreme():
    X = np.random.default_rng(0).normal(size=(60, 3))
    X[0] = 0, 0, 9
    assert labelled([1] + [0] * 59).explain(X).distinguishing[1] == (2,)


def test_rules_leave_out_what_changes_nothing():
    animals = pd.DataFrame({"milk": [1, 1, 1, 0, 0, 0, 0], "wings": [0, 0, 0, 1, 1, 0, 0]})
    found = labelled([0, 0, 0, 1, 1, 2, 2]).explain(animals)
    assert found.rules == ("milk > 0", "wings > 0", "milk <= 0 and wings <= 0")
    assert found.predict([[1, 1], [np.nan, 1], [np.nan, 0]]).tolist() == [0, 1, -1]


def test_what_clauses_share_is_said_once():
    grid = pd.DataFrame([*itertools.product(range(3), repeat=3)] * 2, columns=list("abc"))
    rule = "a > 0 and (c > 1 or b > 1)"
    assert labelled(grid.eval(rule) * 1).explain(grid).rules[1] == rule


def test_lists_of_categories_are_joined():
    towns = [*"abcdefghijklmnop"] * 3
    found = labelled([town > "g" for town in towns] * np.array(1)).explain({"town": towns})
    assert found.rules[0] == f"town in {[*'abcdefg']}"


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_gaps_among_categories(dtype):
    frame = pd.DataFrame({"vote": pd.Series(["y", "y", "n", "n", None], dtype=dtype)})
    found = labelled([0, 0, 1, 1, 1]).explain(frame)
    assert found.rules == ("vote == 'y'", "vote != 'y'")
    assert by_query(found, frame).tolist() == [0, 0, 1, 1, 1]


def test_numbers_that_the_fit_took_as_codes_are_categories():
    frame = pd.DataFrame({"region": [1, 3, 1, 3, 2, 2, 2, 2], "x": [0, 0, 0, 0, 1, 1, 1, 1]})
    result = ct.kmedoids(frame, 2, metric=ct.Gower(kinds={"region": "nominal"}), seed=0)
    assert sorted(result.explain(frame[["region"]]).rules) == ["region != 2", "region == 2"]


def test_a_middle_cluster_is_set_apart_and_noise_columns_are_not():
    rng = np.random.default_rng(0)
    labels = np.arange(300) % 3
    frame = pd.DataFrame(rng.random((300, 5)), columns=list("abcde")).assign(c=10 * labels)
    found = labelled(labels).explain(frame)
    assert found.rules == ("c <= 5", "5 < c <= 15", "c > 15")
    assert found.distinguishing == (("c",),) * 3


@pytest.mark.parametrize(
    ("values", "rule"),
    [
        ([0.1, 0.2, 0.71, 0.9], "x <= 0.5"),
        ([1.7e9, 1.7e9, 1.7e9 + 0.5, 1.7e9 + 1], "x <= 1700000000.2"),
        (np.array([0, 0, 1, 1]) + 2**60, "x <= 1152921504606846976"),
        ([-np.inf, -np.inf, np.inf, np.inf], "x <= 0"),
        ([1, 2, np.nan, np.nan], "x.notna()"),
        (["a", "a", "b", "b"], "x == 'a'"),
        ([True, True, False, False], "x == True"),
        (pd.to_datetime(["2024-01-01"] * 2 + ["2024-01-11"] * 2), "x <= '2024-01-06'"),
        (["2024-01-01"] * 2 + ["2024-01-11"] * 2, "x <= '2024-01-06'"),
        (pd.to_timedelta([1, 1, 5, 5], "h"), "x <= '3 hours'"),
    ],
)
def test_rules_are_in_round_numbers_of_the_users_units(values, rule):
    frame = pd.DataFrame({"x": values})
    found = labelled([0, 0, 1, 1]).explain(frame)
    assert found.rules[0] == rule
    assert found.predict(frame).tolist() == [0, 0, 1, 1]


def test_a_small_cluster_gets_a_rule_and_stray_rows_do_not():
    x = np.arange(2005.0)
    labels = np.minimum(x // 1000, 2).astype(int)
    labels[[10, 500]] = 1
    found = labelled(labels).explain(column(x))
    assert found.rules == ("column_0 <= 999", "999 < column_0 <= 1999", "column_0 > 1999")
    assert labelled(labels).explain(column(x), max_leaves=7).accuracy == 1


def test_noise_dropped_rows_and_clusters_that_the_table_cannot_tell():
    X = column([0, 0.1, 0.2, 5, 5.1, 5.2, 20, 30, 40, np.nan])
    result = ct.dbscan(X, 0.5, 3, missing="drop")
    found = result.explain(X)
    assert (found.accuracy, found.noise_rule) == (1, "column_0 > 10")
    assert_array_equal(found.predict(X), result.labels)
    blind = labelled([0, 0, 0, 1]).explain(np.ones((4, 2)))
    assert (blind.rules, blind.distinguishing) == (("every row", "no row"), ((), ()))
    assert labelled([-1, -1]).explain([1, 2]).noise_rule == "every row"
    assert labelled([0, 0]).explain([1, 2]).rules == ("every row",)


@pytest.mark.parametrize("kind", [pl.DataFrame, pa.table, dict])
def test_any_kind_of_table_gives_the_same_rules(kind):
    rng = np.random.default_rng(0)
    frame, result = mixed_table(rng, 60), labelled(rng.integers(3, size=60))
    expected = result.explain(frame, max_leaves=12)
    other = kind(frame)
    found = result.explain(other, max_leaves=12)
    assert_array_equal(found.predict(other), expected.predict(frame))
    assert_array_equal(expected.predict(other), expected.predict(frame))


def test_sparse_rows_and_threads():
    X = np.maximum(blobs(4000, 30, 5), 0)
    result = ct.kmeans(X, 5, seed=0)
    assert result.explain(sparse.csr_array(X)) == result.explain(X)
    assert_same_on_any_threads(lambda n: result.explain(X, max_leaves=20, threads=n).rules)


def test_a_result_on_dask_is_explained_from_local_rows():
    import dask.array as da

    import coterie.dask

    X = blobs(100, 2, 2)
    lazy = coterie.dask.kmeans(da.from_array(X, 50), 2, seed=0)
    assert lazy.explain(X, max_leaves=2) == lazy.compute().explain(X, max_leaves=2)
    with pytest.raises(TypeError, match="Dask collection"):
        lazy.explain(da.from_array(X))


def test_predict_needs_only_the_columns_in_the_rules(penguins):
    frame, result = penguins
    found = result.explain(frame[MEASUREMENTS])
    used = [name for name in MEASUREMENTS[::-1] if name in "".join(found.rules)]
    expected = found.predict(frame)
    assert len(used) < 4
    assert_array_equal(found.predict(frame[used]), expected)
    assert found.predict(frame.iloc[200]) == found.predict(dict(frame.iloc[200])) == expected[200]
    with pytest.raises(ValueError, match=f"lacks the column '{used[0]}'"):
        found.predict(frame.drop(columns=used[0]))
    with pytest.raises(ValueError, match="2 columns where 4"):
        found.predict([[1, 2]])
    with pytest.raises(ValueError, match="must hold numbers"):
        found.predict(frame.assign(**{used[0]: pd.Timestamp("2020")}))


def test_rows_are_matched_by_index_and_ids_are_passed_over(penguins):
    frame, result = penguins
    more = frame.assign(
        bird_id=result.labels * 1000 + frame.index, tag=frame.index.map("n{}".format)
    )
    assert result.explain(more.sort_values("body_mass_g")).rules == result.explain(frame).rules
    with pytest.raises(ValueError, match="only names, ids or collections"):
        result.explain(more[["tag"]])


def test_bad_calls_are_refused(penguins):
    frame, result = penguins
    with pytest.raises(ValueError, match="table has 5 rows"):
        result.explain(frame[:5])
    with pytest.raises(ValueError, match="two columns named 'year'"):
        result.explain(frame[["year", "year"]])
    with pytest.raises(ValueError, match="max_leaves"):
        result.explain(frame, max_leaves=0)
    with pytest.raises(ValueError, match="at most 100 leaves"):
        labelled(range(120)).explain(np.arange(120)).plot()


def test_progress_is_reported_and_can_stop_the_call():
    def stop(report):
        raise InterruptedError(report.stage)

    with pytest.raises(InterruptedError, match="sorting columns"):
        labelled([0, 1]).explain([1, 2], progress=stop)


def test_names_and_categories_stay_text():
    frame = pd.DataFrame({r"<b>$\frac{$": ["$a_$ <i>", "$a_$ <i>", "x\ny", "x\ny"]})
    found = labelled([0, 0, 1, 1]).explain(frame)
    assert found.rules[0] == r"`<b>$\frac{$` == '$a_$ <i>'"
    assert "<b>" not in found._repr_html_()
    assert "<i>" not in found._repr_html_()
    ax = found.plot()
    ax.figure.savefig(io.BytesIO(), format="svg")  # mathematics would fail to parse
    assert [bar.get_width() > 0 for bar in ax.patches] == [True] * 4
