import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import (
    SHARED,
    assert_interruptible,
    assert_same_on_any_threads,
    case_table,
    needs_shared,
    reference_cases,
    same_partition,
    table,
)

import coterie as ct
from coterie import _native
from coterie._input import prepare_new
from coterie._methods.kprototypes import Layout


def customers(n, holes=0.0, seed=0):
    rng = np.random.default_rng(seed)
    segment = rng.integers(4, size=n)
    columns = {}
    for j, levels in enumerate([2, 5, 11]):
        columns[f"x{j}"] = rng.normal(size=4)[segment] * 2 + rng.normal(size=n)
        codes = np.where(rng.random(n) < 0.6, segment % levels, rng.integers(levels, size=n))
        columns[f"c{j}"] = pd.Categorical.from_codes(codes, list("abcdefghijk")[:levels])
    return pd.DataFrame(columns).mask(rng.random((n, 6)) < holes)


def plain_costs(X, centers, alpha):
    numbers, categories = (
        X.filter(like=kind).to_numpy(dtype)[:, np.newaxis]
        for kind, dtype in [("x", float), ("c", object)]
    )
    squares = np.nansum((numbers - centers.filter(like="x").to_numpy()) ** 2, axis=2)
    differ = (categories != centers.filter(like="c").to_numpy()) & pd.notna(categories)
    return alpha * squares + (1 - alpha) * differ.sum(axis=2)


def plain_kprototypes(X, centers, alpha):
    labels = None
    while not np.array_equal(labels, labels := plain_costs(X, centers, alpha).argmin(axis=1)):
        centers = X.groupby(labels).agg(
            {name: "mean" if name[0] == "x" else lambda c: c.mode().min() for name in X}
        )
    return labels, centers


@reference_cases("kproto")
def test_agrees_with_r(case):
    X, alpha = case_table(case), 1 / (1 + case["lambda"])
    result = ct.kprototypes(X, len(case["init_rows"]), alpha=alpha, init=X.iloc[case["init_rows"]])
    assert_array_equal(result.labels, case["labels"])
    assert result.n_iter == case["iterations"]
    assert_allclose(result.cluster_costs / alpha, case["within_cost"], rtol=1e-11)
    for found, expected in zip(result.centers.to_numpy(), case["prototypes"], strict=True):
        assert list(found) == pytest.approx(expected, abs=1e-11)
    alpha = ct.kprototypes(X, 1, n_init=1).alpha
    assert (1 - alpha) / alpha == pytest.approx(case["lambda_estimate"], rel=1e-12)


@pytest.mark.parametrize(("n", "k", "holes"), [(50, 1, 0), (200, 9, 0), (2500, 3, 0.1)])
def test_agrees_with_the_definition(isa, n, k, holes):
    X = customers(n, holes).astype({f"c{j}": object for j in range(3)})
    start = X.dropna()[:k]
    result = ct.kprototypes(X, k, alpha=0.3, init=start, scale=None)
    labels, centers = plain_kprototypes(X, start, 0.3)
    assert result.converged
    assert_array_equal(result.labels, labels)
    assert_array_equal(result.predict(X), labels)
    pd.testing.assert_frame_equal(result.centers, centers, check_dtype=False, rtol=1e-12)
    assert result.cost == pytest.approx(plain_costs(X, centers, 0.3).min(axis=1).sum(), rel=1e-12)


def test_same_on_any_threads(isa):
    X = customers(12_000, 0.05)

    def fit(threads):
        result = ct.kprototypes(X, 5, n_init=1, max_iter=5, seed=3, threads=threads)
        return result.labels, result.prototypes, result.cluster_costs

    assert_same_on_any_threads(fit)


def test_weights_are_repeats():
    X, weights = customers(300, 0.1), np.arange(300) % 4
    start = X.dropna()[:4]
    weighted = ct.kprototypes(X, 4, init=start, sample_weight=weights)
    repeated = ct.kprototypes(X.loc[X.index.repeat(weights)], 4, init=start)
    assert_array_equal(weighted.labels.repeat(weights), repeated.labels)
    assert (weighted.alpha, weighted.cost) == pytest.approx((repeated.alpha, repeated.cost))
    assert_array_equal(weighted.predict(X), weighted.labels)


def test_an_outlier_cannot_fail_the_start():
    X = pd.DataFrame({"n": [*range(9), 1000], "c": list("xy" * 5)})
    options = {"alpha": 0.5, "scale": None}
    for seed in range(20):
        init = ("k-means++", "random")[seed % 2]
        assert ct.kprototypes(X, 4, init=init, n_init=1, seed=seed, **options).sizes.all()
    best = ct.kprototypes(X, 4, n_init=50, seed=0, **options)
    assert same_partition(best, [0, 0, 0, 1, 1, 1, 2, 2, 2, 3])
    assert best.cost == 4.5


def test_missing_and_mixed_values():
    X = pd.DataFrame({"n": [0, 1, None, 9, 10], "c": list("uuvvv")})
    assert same_partition(ct.kprototypes(X, 2, seed=0), [0, 0, 1, 1, 1])
    assert ct.kprototypes(X, 2, missing="drop", seed=0).labels[2] == -1
    assert same_partition(
        ct.kprototypes([(1, "u"), (1, "u"), ("z", "v"), ("z", "v")], 2), [0, 0, 1, 1]
    )


def test_empty_rows_and_columns():
    X = pd.DataFrame({"n": [0, 1, None, 9], "c": ["u", "u", None, "v"], "none": np.nan})
    with pytest.warns(UserWarning, match=r"dropped 1 row \(2\) with no value at all"):
        result = ct.kprototypes(X, 2, init=X.iloc[[0, 3]])
    assert result.labels.tolist() == result.predict(X).tolist() == [0, 0, -1, 1]
    assert result.centers["none"].isna().all()
    assert result.predict(X.assign(none=5.0)[3:]) == 1
    assert result.predict(X[:0]).shape == (0,)


@pytest.mark.parametrize("k", [3, 7])
@pytest.mark.parametrize("values", [[0, 5], [0.1, 0.7], ["a", "b"]])
def test_too_few_distinct_rows(values, k):
    for init in "k-means++", "random", (values * 4)[:k]:
        with pytest.raises(ValueError, match="only 2 distinct rows"):
            ct.kprototypes(values * 3, k, init=init)


def test_an_empty_cluster_takes_the_farthest_row():
    for max_iter in 1, 300:
        result = ct.kprototypes([0, 1, 10, 11], 3, init=[0, 1, 100], scale=None, max_iter=max_iter)
        assert result.sizes.all()
        assert result.cost == 0.5


def test_a_run_cut_short():
    X = customers(500)
    result = ct.kprototypes(X, 8, max_iter=1, n_init=1, seed=0)
    assert (result.n_iter, result.converged) == (1, False)
    assert_array_equal(result.predict(X), result.labels)


def test_offsets_and_far_starts_cost_no_accuracy():
    X = 1.7e9 + np.array([0, 1, 2, 10, 11, 12])
    result = ct.kprototypes(X, 2, init=X[[0, 5]], scale=None)
    assert (result.centers[:, 0] - 1.7e9).tolist() == [1, 11]
    assert result.cost == 4
    assert ct.kprototypes([0.25, 0.75], 1, init=[1e30], scale=None).centers == 0.5
    for unit in 1e200, 1e-200:
        assert same_partition(ct.kprototypes((X - 1.7e9) * unit, 2), [0, 0, 0, 1, 1, 1])
        with pytest.raises(ValueError, match=r"too (large|small)"):
            ct.kprototypes((X - 1.7e9) * unit, 2, scale=None)


def test_only_categories_give_k_modes():
    X = customers(300).filter(like="c")
    result = ct.kprototypes(X, 4, seed=0)
    assert result.alpha == 0
    assert result.cost == (X.to_numpy() != result.centers.to_numpy()[result.labels]).sum()
    codes = np.column_stack([X[name].cat.codes for name in X])
    assert_array_equal(ct.kprototypes(codes, 4, kinds="nominal", seed=0), result)
    assert ct.kprototypes(["b", "a"], 1).centers == "a"


@pytest.mark.filterwarnings("ignore:.*the fit has not seen")
def test_an_unseen_category_matches_nothing():
    result = ct.kprototypes([[0, "u"], [10, "v"]], 2, init=[[0, "u"], [10, "v"]], alpha=0.01)
    assert result.predict([[9, "u"], [9, "new"], [1, "new"], [None, "v"]]).tolist() == [0, 1, 0, 1]


def test_centers_have_the_columns_and_types_of_the_input():
    sizes = ["S", "M", "L"]
    X = pd.DataFrame(
        {
            "single": np.float32([1, 2, 8, 9]),
            "text": list("aabb"),
            "category": pd.Categorical(list("yyxx")),
            "ordered": pd.Categorical(list("SSLL"), sizes, ordered=True),
            "flag": [True, True, False, False],
            "code": np.int16([7, 7, 3, 3]),
            "when": pd.date_range("2024-03-01", periods=4, freq="2D", tz="Europe/Paris"),
            "wait": pd.to_timedelta([1, 3, 20, 22], "h").as_unit("us"),
        }
    )
    expected = X.iloc[[0, 2]].reset_index(drop=True)
    expected = expected.assign(
        single=np.float32([1.5, 8.5]),
        when=expected["when"] + pd.Timedelta(days=1),
        wait=expected["wait"] + np.timedelta64(1, "h"),
    )

    def polars(frame):
        ordered = pl.col("ordered").cast(pl.String).cast(pl.Enum(sizes))
        return pl.from_pandas(frame).with_columns(ordered, day=pl.col("when").dt.date())

    def centers(frame):
        return ct.kprototypes(frame, 2, init=frame[::2], kinds={"code": "nominal"}).centers

    pd.testing.assert_frame_equal(centers(X), expected)
    assert centers(polars(X)).schema == polars(X).schema
    assert centers(polars(X)).to_dicts() == polars(expected).to_dicts()
    assert centers(polars(X))["day"][0] == datetime.date(2024, 3, 2)
    arrow = centers(pa.Table.from_pandas(X))
    assert arrow.to_pylist() == pa.Table.from_pandas(expected).to_pylist()
    assert arrow.schema.field("ordered").type.ordered


def test_penguins():
    X = table("penguins.csv")
    result = ct.kprototypes(X.drop(columns=["year", "sex"]), 3, names="species", seed=0)
    assert pd.crosstab(result.labels, result.names).max(axis=1).sum() > 0.9 * len(X)
    assert "3 clusters" in repr(result)
    assert ct.silhouette(X, result).mean > 0.4


@needs_shared
@pytest.mark.parametrize("file", ["credit.csv", "penguins.csv", "votes.csv"])
def test_three_libraries_give_one_result(file):
    first, *others = (
        ct.kprototypes(read(SHARED / "data" / file), 4, n_init=2, seed=0)
        for read in (pd.read_csv, pl.read_csv, pyarrow.csv.read_csv)
    )
    for other in others:
        assert_array_equal(other.labels, first.labels)
        assert other.cost == first.cost


def test_a_fit_can_be_driven_block_by_block():
    X = customers(900, 0.1).astype({"c2": object}).sort_values("c2")
    whole = ct.kprototypes(X, 3, init=X.dropna()[::150][:3])
    blocks = [X[:100], X[100:650], X[650:]]
    schema = whole.schema

    layout = Layout.of(schema)
    prototypes = schema.scaled(schema.read_few(X.dropna()[::150][:3], "init"))
    for _ in range(whole.n_iter):
        tallies = np.array([layout.new_totals(3) for _ in blocks])
        for block, tally in zip(blocks, tallies, strict=True):
            data = prepare_new(schema, block)
            _native.prototype_step(data, layout, prototypes, np.zeros(data.n, np.intp), tally)
        _native.move_prototypes(layout, tallies.sum(axis=0), prototypes)
    assert_allclose(prototypes, whole.prototypes, atol=1e-13)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 1.5}, "alpha must be"),
        ({"init": "huang"}, "init must be one of"),
        ({"init": [[0, "u"]]}, "init must have k=2 rows"),
        ({"init": [[0], [1]]}, "init has 1 column where 2"),
        ({"init": [[np.inf, "u"], [0, "v"]]}, "init holds a value that is infinite"),
        ({"n_init": 0}, "n_init must be at least 1"),
        ({"kinds": {5: "nominal"}}, "kinds names 5"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        ct.kprototypes([[0, "u"], [1, "v"], [2, "v"]], 2, **options)


def test_interruptible():
    X = customers(60_000)
    assert_interruptible(lambda progress: ct.kprototypes(X, 5000, progress=progress))
