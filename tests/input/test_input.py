"""Any ordinary input gives the same rows; bad input gets an error that names its cause."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import blobs, prepare, table

import coterie as ct
from coterie._input import prepare_new

X = np.array([[1.0, 0, 7], [4, 4, 7], [1, 12, 2], [0, 3, 5]])
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])
WHOLE = FRAME.astype(int)
LIBRARIES = [pd.DataFrame, pl.DataFrame, pa.table]


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


FORMS = {
    "lists": X.tolist(),
    "tuples": tuple(map(tuple, X.astype(int).tolist())),
    "list of arrays": list(X),
    **{f"{order}{code}": X.astype(order + code) for code in "bBhHiIlLefdg" for order in "<>"},
    "objects": X.astype(object),
    "decimals": [[decimal.Decimal(value) for value in row] for row in X.tolist()],
    "fortran": np.asfortranarray(X),
    "strided": X.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": X[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned(X),
    "matrix": X.view(np.matrix),
    "masked": np.ma.array(X),
    "records": FRAME.to_records(index=False),
    "pandas": FRAME,
    "pandas, mixed": FRAME.astype({"a": "int8", "b": "float32"}),
    "pandas, nullable": FRAME.astype({"a": "Int64", "b": "Float32", "c": "UInt8"}),
    "pandas on arrow": FRAME.convert_dtypes(dtype_backend="pyarrow"),
    "pandas, objects": WHOLE.astype(object),
    "pandas, sparse": FRAME.astype(pd.SparseDtype(float, 0)),
    "odd names": FRAME.set_axis([2, None, ("x", 1)], axis=1),
    "repeated names": FRAME.astype({"a": int}).set_axis(["a", "a", "b"], axis=1),
    "nested names": FRAME.set_axis(pd.MultiIndex.from_product([["x"], list("abc")]), axis=1),
    "polars": pl.from_pandas(FRAME),
    "polars, mixed": pl.from_pandas(WHOLE).cast({"a": pl.Int128, "b": pl.Decimal(9, 2)}),
    "arrow": pa.table(WHOLE),
    "arrow, chunked": pa.concat_tables([pa.table(FRAME[:1]), pa.table(FRAME)[1:]]),
    "arrow batch": pa.record_batch(FRAME),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(form):
    data = prepare(FORMS[form])
    assert_array_equal(data.points, X)
    assert data.points.dtype == (np.float32 if form[1:] == "f" else np.float64)
    assert data.points.flags.c_contiguous
    assert data.points.flags.aligned
    assert_array_equal(prepare_new(data.schema, FORMS[form]).points, X)
    assert_allclose(ct.pdist(FORMS[form], metric="gower"), ct.pdist(X, metric="gower"), rtol=1e-6)
    assert_allclose(ct.pdist(FORMS[form], metric="jaccard"), np.array([1, 1, 2, 0, 1, 1]) / 3, 1e-6)
    assert len(ct.kprototypes(FORMS[form], 2).centers) == 2
    assert_allclose(prepare(ct.standardize(FORMS[form])).points, ct.standardize(X), atol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_c_ordered_floats_are_not_copied(tmp_path, dtype):
    np.save(tmp_path / "rows.npy", X.astype(dtype))
    for rows in X.astype(dtype), np.load(tmp_path / "rows.npy", mmap_mode="r"):
        data = prepare(rows)
        assert np.shares_memory(data.points, rows)
        assert np.shares_memory(prepare_new(data.schema, rows).points, rows)
        assert_array_equal(ct.pdist(rows), ct.pdist(X.astype(dtype)))


@pytest.mark.parametrize("metric", ["cosine", "correlation", "jaccard", "gower", ct.Haversine()])
def test_input_is_never_changed(metric):
    rows, weights = np.ma.array(X.copy(), mask=X == 12), np.ones(4)
    for given in rows, rows.data:
        ct.pdist(given, metric=metric, missing="drop")
        ct.kprototypes(given, 2, sample_weight=weights, names=weights)
        ct.standardize(given)
    assert_array_equal(rows.data, X)
    assert weights.flags.writeable


HOLED = FRAME.mask(X == 12)
HOLES = {
    "nan": HOLED.to_numpy(),
    "none": np.where(X == 12, None, X).tolist(),
    "pd.NA": np.where(X == 12, pd.NA, X),
    "masked": np.ma.masked_equal(X.astype(int), 12),
    "masked objects": np.ma.array(X.astype(object), mask=X == 12),
    "pandas": HOLED,
    "nullable": HOLED.astype("Int64"),
    "objects": HOLED.astype("Int64").astype(object),
    "on arrow": HOLED.convert_dtypes(dtype_backend="pyarrow"),
    "polars, null": pl.from_pandas(HOLED.astype("Int64")),
    "polars, nan": pl.from_pandas(HOLED, nan_to_null=False),
    "arrow": pa.table(HOLED.astype("Int64")),
}


@pytest.mark.parametrize("form", HOLES)
def test_missing_values(form):
    with pytest.raises(ValueError, match=r"""missing value.* column (1|'b'), row 2.*"drop\""""):
        prepare(HOLES[form])
    data = prepare(HOLES[form], missing="drop", sample_weight=[1, 2, 3, 4])
    assert_array_equal(data.points, X[[0, 1, 3]])
    assert data.weights.tolist() == [1, 2, 4]
    assert data.expand(np.arange(3), -1).tolist() == [0, 1, -1, 2]
    assert_array_equal(prepare_new(data.schema, HOLES[form]).dropped, data.dropped)


@pytest.mark.parametrize("make", LIBRARIES)
def test_flags_with_holes_and_empty_columns(make):
    frame = make({"flag": [True, None, False], "n": [1, 2, 3]})
    assert prepare(frame, missing="drop").points.tolist() == [[1, 1], [0, 3]]
    with pytest.raises(ValueError, match="every row of X has a missing value"):
        prepare(make({"none": [None, None], "n": [1, 2]}), missing="drop")


@pytest.mark.parametrize("start", [2**62, -(2**63), 2**64 - 10])
def test_64_bit_integers_keep_their_differences(start):
    values = np.array([start, start + 1, start + 5], np.int64 if start < 2**63 else np.uint64)
    holed = [*values.tolist(), None]
    for form in (
        values,
        values.astype(object),
        holed,
        pd.Series(pd.array(holed, values.dtype.name.title().replace("Ui", "UI"))),
        pl.Series(values),
    ):
        assert ct.pdist(form, metric="euclidean", missing="drop").tolist() == [1, 5, 4]
    assert ct.cdist(values[:1], values[1:]).tolist() == [[1, 5]]


def test_timestamps_are_seconds_to_the_nanosecond():
    times = pd.Series(pd.Timestamp("2024-03-31 00:59:59") + pd.to_timedelta([0, 1, 2 * 10**9]))
    zoned = times.dt.tz_localize("UTC").dt.tz_convert("Europe/Paris")
    for series in times, zoned, times - times[0]:
        on_arrow = series.astype(pd.ArrowDtype(pa.array(series).type))
        for form in (
            series,
            on_arrow,
            pl.from_pandas(series),
            pa.array(series),
            series.astype(object),
        ):
            assert_allclose(ct.pdist(form, metric="euclidean"), [1e-9, 2, 2 - 1e-9], rtol=1e-12)


def test_dates_in_every_form():
    days = [datetime.date(1600, 2, 28), None, datetime.date(1600, 3, 1)]
    numpy = np.array(days, "M8[D]")
    periods = pd.Series(pd.PeriodIndex(["2024-02-28", None, "2024-03-01"], freq="D"))
    forms = days, numpy, numpy.astype(">M8[s]"), pd.Series(days), pl.Series(days), pa.array(days)
    for form in *forms, periods, pd.Series([days[0], pd.NaT, days[2]]):
        assert ct.pdist(form, metric="euclidean", missing="drop") == 2 * 86400
    assert ct.pdist(np.array(["2023-02", "2023-03"], "M8[M]"), metric="euclidean") == 28 * 86400
    clock = [datetime.time(9), datetime.time(9, 30, 1)]
    for form in clock, pl.Series(clock), pa.array(clock):
        assert ct.pdist(form, metric="euclidean") == 1801


def test_times_beside_numbers_need_a_scale():
    frame = pd.DataFrame({"when": pd.date_range("2024", periods=3), "n": [0, 1, 2]})
    for call in ct.pdist, lambda X, scale: ct.kprototypes(X, 2, scale=scale):
        with pytest.raises(ValueError, match=r"'when' holds times.*scale="):
            call(frame, scale=None)
    assert_allclose(prepare(frame, scale="range").points, [[0, 0], [0.5, 0.5], [1, 1]])


@pytest.mark.parametrize("make", LIBRARIES)
def test_predict_matches_columns_by_name(make):
    schema = prepare(FRAME, scale="range").schema
    shuffled = make({"note": list("wxyz"), "c": X[:, 2], "a": X[:, 0], "b": X[:, 1]})
    assert_array_equal(prepare_new(schema, shuffled).points, prepare_new(schema, X).points)
    with pytest.raises(ValueError, match="lacks the column 'b'"):
        prepare_new(schema, make({"a": [1], "c": [1], "d": [1]}))


def test_predict_with_awkward_names():
    numbered = FRAME.set_axis([2, 0, 1], axis=1)
    assert_array_equal(prepare_new(prepare(numbered).schema, numbered[[0, 1, 2]]).points, X)
    with pytest.raises(ValueError, match="a name is repeated"):
        prepare_new(prepare(FRAME).schema, FRAME[["a", "b", "c", "a"]])
    with pytest.raises(ValueError, match=r"1 column where 3 are expected; pass one row as \[row\]"):
        prepare_new(prepare(X).schema, X[0])


def test_names():
    who = ["ann", "bo", "cy", "di"]
    named = FRAME.assign(who=who)
    for given, names in [
        (named, "who"),
        (named, 3),
        (named.to_numpy(), -1),
        (named.to_records(index=False), "who"),
        (pl.from_pandas(named), "who"),
        (pa.table(named), "who"),
        (named.set_index("who"), None),
        (X, who),
        (X, pl.Series(who)),
        (X, pa.array(who)),
    ]:
        data = prepare(given, names=names)
        assert data.names.tolist() == who
        assert_array_equal(data.points, X)
    assert prepare(X).names is None
    with pytest.raises(ValueError, match="names 'name', which is not a column"):
        prepare(named, names="name")
    with pytest.raises(ValueError, match="one entry for each of 4 rows"):
        prepare(X, names=who[:3])


def test_a_call_without_metric_never_guesses():
    square = ct.cdist(X)
    for given in X[:, 0], X[:, 0].tolist(), square, pd.DataFrame(square), square.astype(int):
        with pytest.raises(ValueError, match=r'metric="precomputed".*metric="euclidean"'):
            prepare(given)
        assert prepare(given, metric="euclidean").n == 4
    for series in FRAME["a"], pl.Series(X[:, 0]), pa.array(X[:, 0]):
        assert prepare(series).points.shape == (4, 1)
    assert prepare(pd.Series(ct.pdist(X)), metric="precomputed").n == 4


@pytest.mark.parametrize(
    ("given", "options", "error", "message"),
    [
        (FRAME.assign(town="Ely"), {}, ValueError, "'town' holds text, such as 'Ely'.*gower"),
        (pl.DataFrame({"n": ["1", "n/a"]}), {}, ValueError, "missing value.*column 'n', row 1"),
        (FRAME.astype("category"), {}, ValueError, "'a' holds categories"),
        ([[1, "x"]], {}, ValueError, "column 1 holds text"),
        ([{1}, {2}], {}, ValueError, "holds collections.*jaccard"),
        ([{1}, {2}], {"metric": "gower"}, ValueError, "holds collections"),
        ([[{"a": 1}]], {}, TypeError, "unhashable"),
        ([[1, 2], [3]], {}, ValueError, "rows of one length"),
        ([[10**400, 1]], {}, ValueError, "infinite in column 0, row 0"),
        (X * 1j, {}, TypeError, "complex"),
        (np.ones((2, 2, 2)), {}, ValueError, r"shape \(2, 2, 2\)"),
        ("rows.csv", {}, ValueError, "is a str"),
        (None, {}, ValueError, "is a NoneType"),
        (pl.LazyFrame({"a": [1]}), {}, TypeError, "collect it"),
        (np.ones((0, 3)), {"scale": "robust"}, ValueError, "X is empty"),
        (FRAME[:0], {}, ValueError, "X is empty"),
        (FRAME[:0].assign(c="x"), {"metric": "gower"}, ValueError, "X is empty"),
        ([], {}, ValueError, "X is empty"),
        (FRAME[[]], {}, ValueError, "no columns"),
        (
            FRAME.replace(12, np.inf),
            {"missing": "drop"},
            ValueError,
            "infinite in column 'b', row 2",
        ),
        ([[-1e308], [1e308]], {"scale": "range"}, ValueError, "range of column 0 overflows"),
        (X, {"metric": "l2"}, ValueError, "metric must be one of"),
        (X, {"metric": 2}, TypeError, "metric must be a name"),
        (X, {"metric": ct.Gower}, TypeError, r"pass Gower\(\)"),
        (X, {"scale": True}, ValueError, "scale must be one of"),
        (X, {"missing": "mean"}, ValueError, "missing must be one of"),
        (X, {"sample_weight": [1, 1]}, ValueError, "each of 4 rows"),
        (X, {"sample_weight": [1, -1, 1, 1]}, ValueError, "sample_weight is -1.0 in row 1"),
        (X, {"sample_weight": [1, 1, None, 1]}, ValueError, "sample_weight is nan in row 2"),
        (X, {"sample_weight": [0] * 4, "scale": "robust"}, ValueError, "zero in every row"),
        (X, {"metric": np.dot, "threads": 0}, ValueError, "threads must be at least 1"),
    ],
)
def test_bad_input(given, options, error, message):
    with pytest.raises(error, match=message):
        prepare(given, **options)


def test_a_column_that_swamps_the_others_is_named():
    penguins = table("penguins.csv").dropna().select_dtypes("number")
    with pytest.warns(UserWarning, match=r"'body_mass_g' holds 100.0% .*scale=") as caught:
        ct.pdist(penguins)
    assert caught[0].filename == __file__
    for given, options in [
        (penguins, {"scale": "zscore"}),
        (penguins, {"metric": "gower"}),
        (penguins, {"metric": "hamming"}),
        (penguins.to_numpy(), {}),
        (penguins[["body_mass_g", "year"]], {}),
        (pd.DataFrame(blobs(50, 3, 1)) + np.array([0, 0, 1e9]), {}),
        (FRAME * 0, {}),
    ]:
        prepare(given, **options)  # any warning would be an error


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(2, 2), (31, 3), (4200, 7), (70, 32), (70, 33)])
def test_rows_in_fortran_order(shape, dtype):
    X = np.random.default_rng(0).normal(size=shape).astype(dtype)
    rows = prepare(np.asfortranarray(X)).rows
    assert (rows.dtype, rows.flags.c_contiguous) == (dtype, True)
    np.testing.assert_array_equal(rows, X)


def test_a_large_array_is_converted_whole():
    flags = np.random.default_rng(0).integers(2, size=(2100, 2100), dtype=np.uint8)
    np.testing.assert_array_equal(ct.standardize(flags.T, "range"), flags.T)
