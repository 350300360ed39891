import datetime
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform
from support import assert_same_on_any_threads, case_input, prepare, reference_cases, table

import coterie as ct
from coterie import _native
from coterie._input import prepare_new
from coterie._metrics import Prototypes

KINDS = ["numeric", "nominal", "ordinal", "asymmetric"]
PENGUINS = ["island", "bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g", "sex"]


def gower(X, **options):
    return ct.pdist(X, metric=ct.Gower(**options))


def random_table(n, kinds, holes, seed=0):
    rng = np.random.default_rng(seed)
    tops = {"nominal": 5, "ordinal": 3, "asymmetric": 2}
    X = np.transpose(
        [rng.integers(tops[k], size=n) if k in tops else rng.normal(size=n) for k in kinds]
    )
    return np.where(rng.random(X.shape) < holes, np.nan, X)


def plain_gower(X, kinds, weights):
    total, weight = np.zeros((2, len(X), len(X)))
    for x, kind, w in zip(X.T, kinds, weights, strict=True):
        gaps = np.abs(x - x[:, np.newaxis])
        counts = ~np.isnan(gaps) & ((kind != "asymmetric") | (x + x[:, np.newaxis] > 0))
        terms = gaps > 0 if kind == "nominal" else gaps / (np.nanmax(gaps) or 1)
        total += w * np.where(counts, terms, 0)
        weight += w * counts
    with np.errstate(invalid="ignore"):
        return (total / weight)[np.triu_indices(len(X), 1)]


def to_fitted(schema, kept, X):
    new, old = prepare_new(schema, X).align(kept)
    out = np.empty((new.n, old.n), new.space.dtype)
    _native.cdist(new.pool, new.space, old.space, out)
    return out


@reference_cases("gower")
def test_agrees_with_r(case):
    X, metric = case_input(case)
    condensed = ct.pdist(X, metric=metric)
    assert np.isnan(condensed).sum() == case["n_undefined"]
    assert_allclose(np.nansum(ct.cdist(X, metric=metric), axis=1), case["row_sums"], rtol=1e-12)
    if case["condensed"]:
        assert_allclose(condensed, np.array(case["condensed"], float), rtol=1e-12)


@pytest.mark.parametrize("holes", [0, 0.3])
@pytest.mark.parametrize("kinds", [KINDS[:1], KINDS[:3] * 3, KINDS, KINDS[::-1] * 9])
@pytest.mark.parametrize("n", [26, 215])
def test_agrees_with_the_definition(isa, n, kinds, holes):
    X, weights = random_table(n, kinds, holes), 1 + np.arange(len(kinds)) % 3 / 7
    metric = ct.Gower(kinds=kinds, weights=weights)
    condensed = ct.pdist(X, metric=metric)
    assert_allclose(condensed, plain_gower(X, kinds, weights), rtol=1e-12, atol=1e-15)
    assert_array_equal(ct.cdist(X, metric=metric), squareform(condensed, checks=False))
    assert_array_equal(ct.cdist(X[:7], X[7:], metric=metric), ct.cdist(X, metric=metric)[:7, 7:])


def test_a_hole_elsewhere_changes_no_bit(isa):
    X = random_table(40, KINDS[:3] * 2, 0)
    metric = ct.Gower(kinds=KINDS[:3] * 2, weights=[0.1, 0.7, 1.3, 3, 1, 0.9])
    holed = np.vstack([X, np.full(6, np.nan)])
    assert_array_equal(ct.cdist(holed, metric=metric)[:40, :40], ct.cdist(X, metric=metric))


def test_float32_gives_float32(isa):
    X = random_table(50, KINDS[:1] * 5, 0.1)
    single = gower(X.astype(np.float32))
    assert single.dtype == np.float32
    assert_allclose(single, gower(X), atol=1e-6)


def test_same_on_any_threads():
    X = random_table(900, KINDS * 3, 0.1)
    assert_same_on_any_threads(lambda t: ct.pdist(X, metric=ct.Gower(kinds=KINDS * 3), threads=t))


@pytest.mark.parametrize("text", ["str", "string", object, "category", pd.ArrowDtype(pa.string())])
@pytest.mark.parametrize("number", [int, "Int64", float, "Float64", "int8[pyarrow]", object])
def test_types(number, text):
    frame = pd.DataFrame({"a": [0, 1, 4], "c": list("xyx")}).astype({"a": number, "c": text})
    for X in frame, pl.from_pandas(frame), pa.Table.from_pandas(frame), frame.to_numpy():
        assert gower(X).tolist() == [5 / 8, 1 / 2, 7 / 8]


def test_dates_and_ranges():
    days = [datetime.date(2020, 2, 28) + datetime.timedelta(n) for n in (0, 1, 4)]
    for make in pd.DataFrame, pl.DataFrame, pa.table:
        assert gower(make({"a": [0, 1, 4], "day": days})).tolist() == [1 / 4, 1, 3 / 4]
    assert gower([-4, -1, 0]).tolist() == [3 / 4, 1, 1 / 4]
    for offset in 1.7e9, 2**62:
        assert gower(offset + np.array([0, 10, 40])).tolist() == [1 / 4, 1, 3 / 4]


def test_missing_values():
    for make in pd.DataFrame, pl.DataFrame, pa.table:
        for columns in {"a": [0, None, 4], "b": [0, 1, 2]}, {"a": [0, 1, 2], "c": ["x", None, ""]}:
            assert_array_equal(ct.cdist(make(columns), metric="gower"), squareform([0.5, 1, 0.5]))
    assert ct.pdist([[0, 0], [None, 1], [4, 2]], metric="gower", missing="drop") == 1
    with pytest.raises(ValueError, match="infinite in column 1, row 2"):
        gower([[0, 0], [None, 1], [4, np.inf]])


def test_three_libraries_read_a_file_alike():
    text = table("penguins.csv").to_csv(index=False).encode()
    first, *others = (
        gower(read(io.BytesIO(text))) for read in (pd.read_csv, pl.read_csv, pyarrow.csv.read_csv)
    )
    for other in others:
        assert_array_equal(other, first)


def test_kinds_follow_the_types():
    sizes = ["S", "M", "L", "XL"]
    frame = pd.DataFrame(
        {
            "n": [1, 2, 3],
            "flag": [True, False, True],
            "maybe": [True, None, False],
            "wait": pd.to_timedelta([1, 2, 3], "h"),
            "size": pd.Categorical(["S", "XL", "M"], sizes, ordered=True),
        }
    )
    polars = pl.from_pandas(frame).with_columns(pl.col("size").cast(pl.String).cast(pl.Enum(sizes)))
    for X in frame, polars, pa.Table.from_pandas(frame):
        kinds = prepare(X, metric="gower").schema.kinds
        assert list(kinds.values()) == ["numeric", "nominal", "nominal", "numeric", "ordinal"]
        assert_allclose(gower(X, weights=[0, 0, 0, 0, 1]), [1, 1 / 3, 2 / 3])


def test_ordinal_columns_need_an_order():
    text = pd.DataFrame({"size": ["S", "L", "M"]})
    with pytest.raises(ValueError, match=r"'size'.*no order"):
        gower(text, kinds={"size": "ordinal"})
    with pytest.raises(ValueError, match="'L', which kinds does not list"):
        gower(text, kinds={"size": ["S", "M"]})
    declared = text.astype(pd.CategoricalDtype(["S", "M", "L"]))
    for found in (
        gower(text, kinds={0: ["S", "M", "L"]}),
        gower(declared, kinds="ordinal"),
        gower([1, 100, 2], kinds="ordinal"),
        gower(["1", "100", "2"], kinds="ordinal"),
    ):
        assert found.tolist() == [1, 0.5, 0.5]


def test_asymmetric_columns():
    for flags in [0, 0, 1], [False, False, True], ["no", "No", "yes"]:
        X = pd.DataFrame({"a": [0, 1, 2], "rare": flags})
        assert gower(X, kinds={"rare": "asymmetric"}).tolist() == [0.5, 1, 0.75]
    with pytest.raises(ValueError, match="column 0 is asymmetric, but holds 2"):
        gower([0, 1, 2], kinds="asymmetric")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kinds": {"z": "nominal"}}, "kinds names 'z', which is not a column"),
        ({"kinds": {"a": "binary"}}, "kinds gives 'binary' for column 'a'"),
        ({"kinds": {"c": "numeric"}}, "column 'c' .* 'x' in row 0 cannot be read"),
        ({"weights": {2: 1}}, "weights names 2"),
        ({"weights": [1]}, "one entry for each of 2 columns"),
        ({"weights": {"a": -1}}, "weight of column 'a' must be finite, at least 0"),
        ({"weights": [0, 0]}, "zero for every column"),
        ({"min_present": 1}, "below 1"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        gower(pd.DataFrame({"a": [0, 1], "c": ["x", "y"]}), **options)


def test_a_clustering_drops_nearly_empty_rows():
    X = table("penguins.csv")[PENGUINS]
    with pytest.warns(UserWarning, match=r"dropped 2 rows \(3, 271\)"):
        data = prepare(X, metric="gower")
    assert_array_equal(prepare_new(data.schema, X).dropped, data.dropped)
    assert prepare(X, metric=ct.Gower(min_present=0)).n == 344
    with pytest.raises(ValueError, match="every row of X has values for no more than 50%"):
        prepare([[1, None], [None, 2]], metric="gower")


def test_no_column_in_common():
    X = [[None, None], [1, None], [2, 2], [None, 3]]
    assert np.isnan(gower(X)).tolist() == [True, True, True, False, True, False]
    message = "rows 1 and 3 have no column in common"
    with pytest.warns(UserWarning, match="no value"), pytest.raises(ValueError, match=message):
        ct.agglomerative(X, "average", metric=ct.Gower(min_present=0))


def test_ranges_and_categories_are_frozen_at_fit():
    fitted = pd.DataFrame({"a": [0, 4], "c": ["x", "y"], "size": ["S", "L"]})
    data = prepare(fitted, metric=ct.Gower(kinds={"size": ["S", "M", "L"]}))
    new = pl.DataFrame({"size": ["M", "huge"], "c": ["y", "z"], "a": [8, 0], "other": [1, 2]})
    expected = [[(2 + 1 + 0.5) / 3, (1 + 0 + 0.5) / 3], [2 / 3, 1]]
    with pytest.warns(UserWarning, match="which the fit has not seen"):
        assert_allclose(to_fitted(data.schema, data.copy_rows(np.arange(2)), new), expected)


def test_a_code_matches_as_text_or_as_a_number():
    data = prepare(pd.DataFrame({"zip": ["10115", "80331"]}), metric="gower")
    assert to_fitted(data.schema, data.rows, pd.DataFrame({"zip": [80331]})).tolist() == [[1, 0]]


def test_ids_as_text_are_warned_of():
    X = pd.DataFrame({"who": [f"person {i}" for i in range(20)], "a": np.arange(20)})
    with pytest.warns(UserWarning, match="'who' differs in every row"):
        expected = gower(X)
    assert_array_equal(gower(X, kinds={"who": "nominal"}), expected)
    assert_array_equal(gower(X, weights={"who": 0}), gower(X[["a"]]))
    assert prepare(X, metric="gower", names="who").names[1] == "person 1"


def test_a_file_read_with_the_wrong_separator_is_refused():
    decimal_commas = pd.read_csv(io.StringIO("x;y\n1,5;2,5\n3,5;4,25"))
    for X in decimal_commas, pl.DataFrame({"x\ty": ["1\t2", "3\t4"]}):
        with pytest.raises(ValueError, match=r"single column.* as its separator"):
            gower(X)
    assert gower(pd.DataFrame({"P01;P02": [5, 25]})) == 1
    assert gower(pl.DataFrame({"yes;no": ["yes", "no"]})) == 1


def test_a_row_of_totals_is_warned_of():
    X = pd.DataFrame({"sales": [3.5, 4, None, 5, 6, 2], "where": list("ababab")})
    with pytest.warns(UserWarning, match="sum of the others in column 'sales'"):
        gower(pd.concat([X, pd.DataFrame({"sales": [20.5], "where": ["Total"]})]))
    gower(pd.DataFrame({"flag": np.isin(np.arange(200), [150, 199]).astype(int)}))


@pytest.mark.filterwarnings("ignore:.*the fit has not seen")
@pytest.mark.parametrize(
    "metric", [ct.Gower(kinds={3: ["", "s", "m"], 4: "nominal"}), Prototypes({4: "nominal"})]
)
def test_a_lone_row_is_read_as_in_a_batch(metric):
    fitted = [[1.5, "x", True, "s", 7], [4, "y", False, "m", 8], [2, "1", True, "m", 9]]
    schema = prepare(fitted, metric=metric, scale="zscore").schema
    odd = [None, np.nan, "", "z", "x", "7", 1, 8.0, 2**60 + 1, True]
    rows = fitted + [[*fitted[0][:j], v, *fitted[0][j + 1 :]] for j in (1, 3, 4) for v in odd]
    rows += [[v, *fitted[1][1:]] for v in (None, np.nan, "3", 2**60 + 1, True)]
    for row in rows:
        assert_array_equal(
            prepare_new(schema, [row]).rows, prepare_new(schema, [row, row]).rows[:1]
        )


def test_a_column_that_one_side_lacks_takes_the_kind_of_the_other():
    X = pd.DataFrame({"a": [0, 4], "c": ["x", "y"], "when": pd.date_range("2024", periods=2)})
    query = pd.DataFrame({"a": [1], "c": [None], "when": [None]})
    assert ct.cdist(query, X, metric="gower").tolist() == [[0.25, 0.75]]
    assert ct.cdist(X, query, metric="gower").tolist() == [[0.25], [0.75]]
    for when in 5.0, "5":
        with pytest.raises(ValueError, match="'when' must hold times"):
            ct.cdist(X, query.assign(when=when), metric="gower")
    assert prepare_new(prepare(X, metric="gower").schema, pl.from_pandas(X)[:0]).n == 0
