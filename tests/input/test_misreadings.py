"""Ordinary input that could be misread without a word, or refused."""

import collections
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, squareform
from sklearn.metrics.pairwise import cosine_similarity
from support import blobs, needs_shared, prepare, table

import coterie as ct
from coterie._methods.medoids.search import eligible_rows

X = blobs(40, 3, 2)
FRAME = pd.DataFrame(X, columns=list("abc"))
PEOPLE = pd.DataFrame({"age": [20, 24, 50, 60], "home": ["rent", "rent", "own", "own"]})
SCALES = pytest.mark.parametrize("scale", ["zscore", "range", "robust"])
FRAMES = pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])


@needs_shared
@pytest.mark.parametrize("k", [2, 5, 8])
def test_no_medoid_is_emptier_than_the_median_row(k):
    credit = table("credit.csv").drop(columns="Status")[:1500]
    present = credit.notna().sum(axis=1).to_numpy()
    medoids = ct.kmedoids(credit, k, metric="gower", seed=0).medoids
    assert present[medoids].min() >= np.median(present)


def test_which_rows_may_stand_for_a_cluster():
    rows = [[0, 1, 2], [1, None, 2], [3, 1, 0], [4, 4, 4]]
    assert eligible_rows(prepare(rows, metric="gower")).tolist() == [True, False, True, True]
    assert eligible_rows(prepare(rows, metric=ct.Gower(min_present=0))) is None


@SCALES
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_is_not_scaled_up(scale, dtype):
    third = np.resize([dtype(0.3), np.nextafter(dtype(0.3), dtype(1))], len(X))
    noisy = FRAME.assign(d=third)
    assert not ct.standardize(noisy, scale)["d"].any()
    assert_allclose(ct.pdist(noisy, scale=scale), ct.pdist(FRAME, scale=scale))
    assert_allclose(ct.pdist(noisy, metric="gower"), ct.pdist(FRAME.assign(d=1.0), metric="gower"))
    assert ct.kprototypes(noisy, 2, scale=scale, seed=0).cost == pytest.approx(
        ct.kprototypes(FRAME, 2, scale=scale, seed=0).cost
    )


@SCALES
def test_small_steps_on_a_large_offset_are_not_rounding(scale):
    steps = np.arange(3)
    nanoseconds = (1704067200 * 10**9 + steps).astype("M8[ns]")
    for values in (
        1.7e9 + steps,
        2.0**52 + steps,
        np.float32(2**23) + steps.astype("f"),
        nanoseconds,
    ):
        assert_allclose(ct.standardize(values, scale), ct.standardize(steps, scale), atol=1e-6)


def test_rounding_is_no_interquartile_range():
    values = np.array([0.3, 0.1 * 3] * 10 + [5, 9])
    assert_allclose(ct.standardize(values, "robust")[-1], 8.7 / values.std(ddof=1))


@pytest.mark.parametrize("far", [-3.4e38, 3.4e38])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_far_value_costs_the_others_no_digits(far, sign):
    scaled = ct.standardize([far, *sign * np.arange(1.0, 6)], "robust")
    assert_allclose(np.diff(scaled[1:]), sign * 0.4)


@pytest.mark.parametrize("far", [[0], [0] * 3, [0] * 20, [-(2**62)], [2**62], [0, 2**62]])
def test_a_far_integer_or_time_costs_the_others_no_digits(far):
    values = np.array([*(1704067200 * 10**9 + np.array([0, 40, 80])), *far])
    for column, unit in (values, 1), (values.astype("M8[ns]"), 1e-9):
        found = squareform(ct.pdist(column[:, None]))
        assert_allclose(found[[0, 0, 1], [1, 2, 2]], np.array([40, 80, 40]) * unit)


@pytest.mark.parametrize(
    ("fit", "rows"),
    [
        (lambda rows: ct.kmeans(rows, 3, scale="zscore", seed=0), FRAME),
        (lambda rows: ct.dbscan(rows, 1.5, 3), FRAME),
        (lambda rows: ct.kprototypes(rows, 2, seed=0), PEOPLE),
        (lambda rows: ct.kmedoids(rows, 2, metric="gower", seed=0), PEOPLE),
    ],
)
def test_rows_are_matched_by_name(fit, rows):
    result, flipped = fit(rows), rows[rows.columns[::-1]].assign(other="x")
    series = [row for _, row in flipped.iterrows()]
    dicts, tuples = flipped.to_dict("records"), list(flipped.itertuples())
    for form in series, dicts, tuples, flipped.to_dict("list"):
        assert_array_equal(result.predict(form), result.labels)
    for i in range(4):
        lone = flipped[i : i + 1]
        for row in series[i], dicts[i], tuples[i], lone, pl.from_pandas(lone):
            assert result.predict(row).tolist() == [result.labels[i]]
    for row in series[0], dicts[0]:
        del row[rows.columns[0]]
        with pytest.raises(ValueError, match=f"lacks the column '{rows.columns[0]}'"):
            result.predict(row)


def test_a_fit_takes_rows_by_name():
    Row = collections.namedtuple("Row", "a b")
    for rows in (
        [{"a": 0, "b": 0}, {"b": 4, "a": 3}],
        [Row(0, 0), Row(3, 4)],
        {"a": [0, 3], "b": [0, 4]},
    ):
        assert prepare(rows).schema.columns == ("a", "b")
        assert ct.pdist(rows) == 5


def test_another_spelling_is_the_same_category():
    result = ct.kprototypes(PEOPLE[["home"]], 2, seed=0)
    new = pd.DataFrame({"home": ["Rent", "rent ", " OWN", "own."]})
    assert_array_equal(result.predict(new), result.labels)
    with pytest.warns(UserWarning, match="column 'home' holds 'boat', which the fit has not seen"):
        result.predict({"home": "boat"})


def test_spellings_at_fit():
    for twin in "caf\u00e9 ", "cafe\u0301":
        assert ct.pdist(["caf\u00e9", twin], metric="gower") == 0
    with pytest.warns(UserWarning, match="count as different categories"):
        assert ct.pdist(["caf\u00e9", "Caf\u00e9"], metric="gower") == 1
    assert ct.pdist(["a", "A"], metric="gower") == 1


@pytest.mark.parametrize("metric", ["euclidean", "gower"])
def test_another_kind_of_column_is_refused(metric):
    when = pd.date_range("2024", periods=4, tz="Asia/Tokyo")
    zoned = pd.DataFrame({"when": when, "x": [1.0, 2, 8, 9]})
    result = ct.kmedoids(zoned, 2, metric=metric, scale="zscore", seed=0)
    for same in zoned.assign(when=when.tz_convert("UTC")), pl.from_pandas(zoned):
        assert_array_equal(result.predict(same), result.labels)
    for other in when.astype("int64"), when.tz_localize(None), when - when[0]:
        for rows in slice(None), slice(1):
            with pytest.raises(ValueError, match="column 'when' must hold times with a zone"):
                result.predict(zoned.assign(when=other)[rows])
    with pytest.raises(ValueError, match="column 'when' must hold numbers"):
        ct.kmedoids(zoned.assign(when=1.0), 2, metric=metric).predict(zoned)


@FRAMES
@pytest.mark.parametrize(
    ("text", "meant"),
    [
        (["1", "2", "?", "4"], [1, 2, None, 4]),
        (["1", "2", "NA", "4"], [1, 2, None, 4]),
        ([" 1", " 2", " 3", " 7"], [1, 2, 3, 7]),
        (["1.5", "2", "1e1", ""], [1.5, 2, 10, None]),
        (["2024-01-01", "2024-01-02", "n/a", "2024-01-05"], [1, 2, None, 5]),
        (["own", " own", "NA", "rent"], ["own", "own", None, "rent"]),
        (["EU", "NA", "NA", "SA"], ["a", "b", "b", "c"]),
        (["01", "02", "02", "10"], ["a", "b", "b", "c"]),
        (["10115", "80331", "80331", "80332"], ["a", "b", "b", "c"]),
        (["18-24", "25-34", "25-34", "65+"], ["a", "b", "b", "c"]),
    ],
)
def test_text_is_read_as_it_was_meant(make, text, meant):
    found, expected = (make({"x": [0, 1, 2, 4], "y": y}) for y in (text, meant))
    assert_allclose(ct.pdist(found, metric="gower"), ct.pdist(expected, metric="gower"))


def test_digits_as_text_are_items_and_labels():
    frame = pd.DataFrame({"a": [1, 3], "code": ["1", "22"]})
    assert ct.pdist(frame, metric="jaccard") == pytest.approx(2 / 3)
    assert ct.standardize(frame, "range").to_dict("list") == {"a": [0, 1], "code": ["1", "22"]}


def test_numbers_in_an_array_of_text():
    rows = np.array([[23, "u"], [61, "v"], [42, "v"]])
    assert ct.kprototypes(rows, 2).kinds == {0: "numeric", 1: "nominal"}
    assert ct.pdist(pl.read_csv(io.StringIO("a, b\n0, 0\n3, 4\n"))) == 5


DAYS = pd.date_range("2024", periods=15, freq="9D")


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        (["1", "2", "2", "three"], "three"),
        (["1", "2", "3"], "1"),
        (["0,5", "1,5"], "0,5"),
        (["$1,000.50", "$3"], r"\$1,000.50"),
        ([f"{i}.5 kg" for i in range(12)], "0.5 kg"),
        *[(DAYS.strftime(f), DAYS[0].strftime(f)) for f in ("%d/%m/%Y", "%B %d, %Y", "%d%b%Y")],
    ],
)
def test_ambiguous_text_is_refused_by_column_and_cell(text, cell):
    frame = pd.DataFrame({"price": text})
    for metric in "gower", "euclidean":
        with pytest.raises(ValueError, match=f"column 'price' .*'{cell}'"):
            ct.pdist(frame, metric=metric)
    declared = ct.pdist(frame, metric=ct.Gower(kinds="nominal"))
    assert_array_equal(declared, ct.pdist(frame.astype("category"), metric="gower"))


@pytest.mark.parametrize("options", [{}, {"scale": "zscore"}, {"metric": "gower"}])
@pytest.mark.parametrize(
    ("name", "step"), [("Unnamed: 0", 1), ("n", 1), ("customer_id", 7), ("CustomerID", 3)]
)
def test_a_row_counter_is_named(options, name, step):
    frame = FRAME.assign(**{name: step * np.arange(len(X))})
    with pytest.warns(UserWarning, match=f"'{name}' looks like an id.*names='{name}'"):
        ct.pdist(frame, **options)
    assert_array_equal(ct.pdist(frame, names=name, **options), ct.pdist(FRAME, **options))


@pytest.mark.filterwarnings("error")
def test_measurements_are_not_taken_for_ids():
    prepare(FRAME.assign(paid=np.arange(40) * 3, year=np.arange(1980, 2020)), scale="zscore")


SINGLE = X.astype("f")
FIXED = pa.FixedSizeListArray.from_arrays(pa.array(SINGLE.ravel()), 3)


@pytest.mark.parametrize(
    ("column", "is_shared"),
    [
        (pd.Series(list(SINGLE)), False),
        (pd.DataFrame({"v": list(SINGLE)}), False),
        (pd.Series(map(tuple, SINGLE)), False),
        (pd.Series(pd.arrays.ArrowExtensionArray(FIXED)), True),
        (pl.Series(FIXED), True),
        (pl.Series(FIXED).cast(pl.List(pl.Float32)).to_frame(), False),
        (FIXED, True),
        (pa.table({"v": pa.chunked_array([FIXED[:7], FIXED[7:]])}), False),
    ],
)
def test_a_column_of_vectors_gives_the_rows(column, is_shared):
    rows = prepare(column).rows
    assert rows.dtype == np.float32
    assert_array_equal(rows, SINGLE)
    assert not is_shared or np.shares_memory(rows, SINGLE)


@FRAMES
def test_vectors_beside_names_with_gaps_or_of_other_lengths(make):
    frame = make({"who": ["a", "b", "c"], "v": [[0.0, 0], None, [3.0, 4]]})
    result = ct.kmeans(frame, 2, names="who", missing="drop", init=[[0, 0], [3, 4]])
    assert result.labels.tolist() == result.predict(frame).tolist() == [0, -1, 1]
    with pytest.raises(ValueError, match="2 values in row 0 but 1 in row 1"):
        ct.pdist(make({"v": [[0, 0], [1]]}))


@pytest.mark.parametrize(("rounding", "dtype"), [(2**-52, "d"), (2**-21, "f"), (2**-21, "d")])
def test_rounded_similarities_are_zero(rounding, dtype):
    clean = np.maximum(1 - cosine_similarity(X[[0, *range(20)]]), 0).astype(dtype)
    clean[0, 1] = clean[1, 0] = 0
    rounded = clean.copy()
    rounded[0, 1] = rounded[1, 0] = -rounding
    expected = ct.agglomerative(clean, "average", metric="precomputed").linkage
    for given in rounded, squareform(rounded, checks=False):
        assert_array_equal(
            ct.agglomerative(given, "average", metric="precomputed").linkage, expected
        )
    for result in (
        ct.dbscan(rounded, 0.1, 2, metric="precomputed"),
        ct.kmedoids(rounded, 2, metric="precomputed"),
    ):
        assert_array_equal(result.predict(rounded), result.labels)
    assert rounded[0, 1] == -rounding
    assert ct.pdist([[0], [1]], metric=lambda x, y: -rounding) == 0


def test_infinite_distances_are_never_neighbors():
    points = np.array([[0, 0], [1, 0], [2, 0], [2, 1], [3, 1], [4, 1.0]])

    def walled(x, y):
        return abs(x[0] - y[0]) if x[1] == y[1] else np.inf

    matrix = cdist(points, points, walled)
    for rows, metric in (points, walled), (matrix, "precomputed"):
        result = ct.dbscan(rows, 1e9, 2, metric=metric)
        assert result.labels.tolist() == result.predict(rows).tolist() == [0, 0, 0, 1, 1, 1]
        assert ct.k_distance(rows, 2, metric=metric).distances.tolist() == [1] * 6
        with pytest.raises(ValueError, match="finite"):
            ct.kmedoids(rows, 2, metric=metric)


@FRAMES
def test_weights_in_a_column(make):
    weights = np.arange(len(X)) % 3 + 1
    frame = make({"w": weights, **{name: FRAME[name].to_numpy() for name in FRAME}})
    found = ct.kmeans(frame, 3, sample_weight="w", seed=0)
    expected = ct.kmeans(FRAME, 3, sample_weight=weights, seed=0)
    assert found.cost == expected.cost
    assert_array_equal(found.predict(frame), expected.labels)
    assert (
        found.update(frame, sample_weight="w").cost
        == expected.update(FRAME, sample_weight=weights).cost
    )
    silhouette = ct.silhouette(FRAME, found, sample_weight=weights).mean
    assert ct.silhouette(frame, found, sample_weight="w").mean == silhouette
    assert ct.evaluate(frame, found, sample_weight="w").sse == pytest.approx(expected.cost)
    choice = ct.choose_k(frame, [2, 3], sample_weight="w", seed=0)
    assert_array_equal(
        choice.costs, ct.choose_k(FRAME, [2, 3], sample_weight=weights, seed=0).costs
    )


@FRAMES
def test_standardize_keeps_a_column_of_names(make):
    columns = {"a": [1, 2, 3], "who": ["x", "y", "z"], "id": [7, 8, 9], "b": [5.0, None, 7]}
    scaled = ct.standardize(make(columns), "range", names="id")
    assert type(scaled) is type(make(columns))
    assert pa.table(scaled).to_pydict() == columns | {"a": [0, 0.5, 1], "b": [0, None, 1]}


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2024", periods=40, tz="Asia/Tokyo"),
        pd.period_range("2024", periods=40, freq="D"),
        pd.MultiIndex.from_product([range(8), list("abcde")]),
    ],
)
def test_any_index_names_the_rows(index):
    assert ct.kmeans(FRAME.set_axis(index), 2).names.tolist() == index.tolist()


def test_sparse_cosine_with_a_constant_column(isa):
    rng = np.random.default_rng(0)
    dense = rng.random((300, 200)) * (rng.random((300, 200)) < 0.05)
    dense[:, 7], dense[[3, 4]] = 2020, 0
    dense[1], dense[2] = 2 * dense[0], -dense[0]
    rows = sparse.csr_array(dense)
    assert prepare(rows, metric="cosine").metric.offset_columns == (7,)
    found = ct.cdist(rows, metric="cosine")
    assert_allclose(found, ct.cdist(dense, metric="cosine"), rtol=1e-10)
    assert_array_equal(found, found.T)
    assert_allclose(ct.cdist(dense[:9], rows, metric="cosine"), found[:9], rtol=1e-10)
    assert_array_equal(
        ct.neighbors(rows, 3, metric="cosine").distances, np.sort(found, axis=1)[:, 1:4]
    )


def test_another_spelling_in_a_second_table():
    X = pd.DataFrame({"home": ["rent", "own"], "grade": ["a", "a"]})
    assert ct.cdist(X, X.assign(home=["Rent", "OWN "]), metric="gower").diagonal().max() == 0
    assert ct.cdist(X, X.assign(grade="A"), metric="gower").min() == 0.5


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock"])
def test_sparse_columns_with_an_offset(isa, metric):
    rng = np.random.default_rng(0)
    dense = rng.random((300, 200)) * (rng.random((300, 200)) < 0.05)
    dense[:, 7], dense[:, 90] = 2020, (1e6 + rng.integers(3, size=300)) * (rng.random(300) < 0.7)
    dense[1] = dense[0]
    rows = sparse.csr_array(dense)
    assert prepare(rows, metric=metric).metric.offset_columns == (7, 90)
    found = ct.cdist(rows, metric=metric)
    assert_allclose(found, cdist(dense, dense, metric), rtol=1e-13)
    assert_array_equal(found, found.T)
    assert_allclose(ct.cdist(dense[:9], rows, metric=metric), found[:9], rtol=1e-13)


def with_categories(library, values, levels):
    if library == "polars":
        return pl.DataFrame({"x": [1.0, 2, 3], "c": pl.Series(values, dtype=pl.Enum(levels))})
    return pd.DataFrame({"x": [1.0, 2, 3], "c": pd.Categorical(values, levels)})


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("kind", ["numeric", "asymmetric"])
def test_a_level_that_no_row_has_is_not_parsed(library, kind):
    metric = ct.Gower(kinds={"c": kind})
    X = with_categories(library, ["1", "0", "1"], ["maybe", "0", "1"])
    plain = pd.DataFrame({"x": [1.0, 2, 3], "c": [1, 0, 1]})
    assert ct.pdist(X, metric=metric).tolist() == ct.pdist(plain, metric=metric).tolist()


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_level_that_no_row_has_is_not_blamed(library):
    with pytest.raises(ValueError, match=r"missing value \(NaN\) in column 'c', row 0"):
        ct.kmeans(with_categories(library, [None] * 3, ["a", "b"]), 2)
    with pytest.raises(ValueError, match="holds categories, such as 'b'"):
        ct.kmeans(with_categories(library, ["b"] * 3, ["a", "b"]), 2)
