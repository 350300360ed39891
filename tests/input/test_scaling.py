import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import assert_same_on_any_threads, blobs, case_table, prepare, reference_cases

import coterie as ct
from coterie._input import prepare_new

METHODS = ["zscore", "range", "robust"]


def plain(X, method):
    if method == "zscore":
        return (X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0, ddof=1)
    low, center, high = np.nanquantile(X, [0, 0, 1] if method == "range" else [0.25, 0.5, 0.75], 0)
    return (X - center) / (high - low)


@reference_cases("scale")
def test_agrees_with_r(case):
    X = case_table({"input": case["input"] | {"standardize": False}})
    assert_allclose(ct.standardize(X), np.array(case["scaled"], float), rtol=1e-11, atol=1e-13)
    scaling = prepare(X, scale="zscore", missing="drop").schema.scaling
    assert_allclose(scaling.origin + scaling.center, case["center"], rtol=1e-13)
    assert_allclose(scaling.spread, case["scale"], rtol=1e-13)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("n", "d"), [(9, 1), (40, 300), (9001, 3)])
def test_agrees_with_the_definition(method, n, d):
    X = np.sort(blobs(n, d, 3), axis=0)
    X[::7, -1] = X[: n // 2, 0] = np.nan
    assert_allclose(ct.standardize(X, method), plain(X, method), atol=1e-12)
    single = ct.standardize(X.astype(np.float32), method)
    assert single.dtype == np.float32
    assert_allclose(single, plain(X, method), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_offsets_and_units_cost_no_accuracy(method):
    steps = np.array([0, 1, 2, 10, 11, 13] * 900)
    for X in 1e15 + steps, 2**62 + steps, steps * 1e300, steps * 1e-300, steps.astype("M8[ns]"):
        assert_allclose(ct.standardize(X, method), plain(steps, method), atol=1e-13)


@pytest.mark.parametrize("method", METHODS)
def test_constant_and_empty_columns(method):
    X = np.tile([0.1, np.nan], (5000, 1))
    assert_array_equal(ct.standardize(X, method), X * 0)
    assert ct.standardize([[3, 4]], method).tolist() == [[0, 0]]
    schema = prepare([[0.1, 1], [0.1, 2]], scale=method).schema
    assert prepare_new(schema, [[99, 1]]).points[0, 0] == 0
    assert schema.unscaled(np.zeros((1, 2)))[0, 0] == 0.1


def test_robust_falls_back_on_the_deviation():
    X = np.array([0, 0, 0, 0, 0, 0, 0, 0, 6])
    assert_allclose(ct.standardize(X, "robust"), X / 2)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [11, 5000])
def test_weights_are_repeats(method, n):
    X, weights = blobs(n, 3, 2), np.arange(n) % 4
    weighted = prepare(X, scale=method, sample_weight=weights)
    repeated = ct.standardize(X.repeat(weights, axis=0), method)
    assert_allclose(weighted.points.repeat(weights, axis=0), repeated, atol=1e-12)
    assert_allclose(weighted.schema.unscaled(weighted.points), X, atol=1e-12)
    shares = prepare(X, scale=method, sample_weight=np.full(n, 1 / n))
    assert_allclose(shares.points, ct.standardize(X, method), atol=1e-10)


@pytest.mark.parametrize("n", [3, 7, 10, 49, 1001])
@pytest.mark.parametrize("weight", [0.1, 0.3, 0.7, 1e-50])
def test_equal_shares_give_the_plain_quartiles(n, weight):
    X = blobs(n, 2, 2)
    shares = prepare(X, scale="robust", sample_weight=np.full(n, weight))
    assert_allclose(shares.points, plain(X, "robust"), atol=1e-9)


@pytest.mark.parametrize("method", ["zscore", "robust"])
def test_same_on_any_threads(method):
    X = blobs(30_000, 8, 2)
    assert_same_on_any_threads(lambda threads: prepare(X, scale=method, threads=threads).points)


def test_the_result_is_of_the_inputs_kind():
    values, scaled = [1, None, 2, 3], [-1, None, 0, 1]
    series = pd.Series(values, list("wxyz"), name="a")
    pd.testing.assert_series_equal(ct.standardize(series), series - 2)
    frame = pd.concat([series, series], axis=1)
    pd.testing.assert_frame_equal(ct.standardize(frame), frame - 2)
    assert ct.standardize(pl.DataFrame({"a": values})).to_dict(as_series=False) == {"a": scaled}
    assert ct.standardize(pl.Series("a", values)).to_list() == scaled
    assert ct.standardize(pa.table({"a": values})).to_pydict() == {"a": scaled}
    assert ct.standardize(np.ma.masked_equal([1, 9, 2, 3], 9)).tolist() == scaled


def test_a_column_needs_no_name():
    values, scaled = [1, None, 2, 3], [-1, None, 0, 1]
    series = ct.standardize(pl.Series(values))
    assert (series.name, series.to_list()) == ("", scaled)
    assert ct.standardize(pa.array(values)).to_pylist() == scaled
    for names in ["", "column_0"], ["column_1", ""]:
        columns = dict.fromkeys(names, values)
        expected = dict.fromkeys(names, scaled)
        assert ct.standardize(pl.DataFrame(columns)).to_dict(as_series=False) == expected
        assert ct.standardize(pa.table(columns)).to_pydict() == expected
        assert ct.kprototypes(pl.DataFrame(columns).drop_nulls(), 2).centers.columns == names


def test_refusals():
    with pytest.raises(ValueError, match="method must be one of"):
        ct.standardize([1, 2], "minmax")
    with pytest.raises(ValueError, match="infinite in column 0, row 1"):
        ct.standardize([1, np.inf])
    with pytest.raises(ValueError, match="overflows float32 when it is scaled"):
        prepare_new(prepare([[0], [1e-30]], scale="range").schema, np.float32([[1e30]]))
