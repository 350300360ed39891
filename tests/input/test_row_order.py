"""A table that holds the rows of a fit in another order is matched to it, row by row."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from support import blobs

import coterie as ct

FRAME = pd.DataFrame(blobs(60, 3, 3) * [1, 2, 3], columns=list("abc"))


def drawn(result, *arguments):
    ax = result.plot(*arguments, ax=Figure().subplots())
    return ax, np.vstack([line.get_xydata() for line in ax.lines])


def saved_and_loaded(result):
    result.save(file := io.BytesIO())
    return ct.load(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize("keep", [lambda result: result, saved_and_loaded], ids=["new", "loaded"])
@pytest.mark.parametrize("names", [None, range(100, 160)])
@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(60),
        pd.Index([f"row {i}" for i in range(60)]),
        pd.date_range("2020", periods=60, tz="Europe/Paris"),
        pd.MultiIndex.from_product([range(30), ["a", "b"]]),
    ],
    ids=["range", "text", "times", "levels"],
)
def test_rows_in_another_order_are_matched_by_the_index(index, names, keep):
    frame = FRAME.set_axis(index)
    result, order = keep(ct.kmeans(frame, 3, names=names, seed=0)), np.argsort(FRAME.b)
    other, classes = frame.iloc[order], pd.Series(result.labels, index).iloc[order]
    pd.testing.assert_frame_equal(result.profile(other), result.profile(frame))
    assert_allclose(ct.silhouette(other, result).widths, ct.silhouette(frame, result).widths[order])
    assert ct.evaluate(other, result).sse == pytest.approx(result.cost)
    assert ct.compare(result, classes).rand == ct.compare(classes, result).rand == 1
    assert ct.compare(result, ct.kmeans(other, 3, init=result.centers)).rand == 1
    assert_array_equal(drawn(result, other)[1], drawn(result, frame)[1])


def test_a_tree_matches_rows_by_the_index_too():
    tree, other = saved_and_loaded(ct.agglomerative(FRAME)), FRAME.sort_values("b")
    assert tree.cophenetic_correlation(other) == tree.cophenetic_correlation(FRAME)
    assert ct.evaluate(other, tree.cut(3)).sse == pytest.approx(ct.evaluate(FRAME, tree.cut(3)).sse)
    assert ct.compare(tree, pd.Series(tree.cut(3).labels)[other.index]).f_measure == 1
    choices = [ct.choose_k(rows, [2, 3], method=tree) for rows in (FRAME, other)]
    assert_allclose(choices[0].silhouettes, choices[1].silhouettes)


SHUFFLED = FRAME.sample(frac=1, random_state=0)
SORTED = FRAME.sort_values("b")
REORDERED = {
    "reset after the fit": (SHUFFLED, SHUFFLED.reset_index(drop=True)),
    "reset before the fit": (SHUFFLED.reset_index(drop=True), SHUFFLED),
    "the original": (SHUFFLED, FRAME),
    "sorted and reset": (FRAME, SORTED.reset_index(drop=True)),
    "a repeated index": (FRAME.set_axis([0, 1] * 30), SORTED.set_axis([0, 1] * 30)),
    "Polars": (pl.from_pandas(FRAME), pl.from_pandas(SORTED)),
    "Arrow": (FRAME, pa.Table.from_pandas(SORTED, preserve_index=False)),
    "an array": (FRAME, SORTED.to_numpy()),
}


@pytest.mark.parametrize(("fitted", "given"), REORDERED.values(), ids=REORDERED)
def test_the_values_tell_which_row_is_which(fitted, given):
    weights, names = np.arange(1.0, 61), np.arange(100, 160)
    result = saved_and_loaded(ct.kmeans(fitted, 3, sample_weight=weights, names=names, seed=0))
    at = ct.cdist(given, fitted).argmin(axis=1)
    assert_allclose(ct.silhouette(given, result).widths, ct.silhouette(fitted, result).widths[at])
    assert ct.evaluate(given, result).sse == pytest.approx(ct.evaluate(fitted, result).sse)
    assert_allclose(np.array(result.profile(given)["b"]), np.array(result.profile(fitted)["b"]))
    for edited in result.split(given), result.merge(given), result.refine(given).add_center(given):
        assert_array_equal(edited.names, names[at])
        assert_array_equal(edited.sample_weight, weights[at])
        assert ct.evaluate(fitted, edited).sse == pytest.approx(ct.evaluate(given, edited).sse)


def test_a_scaled_table_whose_index_was_reset():
    result = ct.kmeans(ct.standardize(SHUFFLED), 3, seed=0)
    for table in SHUFFLED.reset_index(drop=True), FRAME:
        assert_allclose(result.profile(table)["b"], result.profile(SHUFFLED)["b"])


def test_two_fits_are_matched_by_their_values():
    first = ct.agglomerative(SHUFFLED, scale="zscore").cut(3)
    for rows in SHUFFLED.reset_index(drop=True), SORTED.reset_index(drop=True):
        assert ct.compare(first, ct.agglomerative(rows, scale="zscore").cut(3)).rand == 1


def test_a_table_with_other_values_is_matched_by_its_index_without_a_warning():
    frame = FRAME.assign(c=["u", "v", "w"] * 20)
    result, renamed = ct.kprototypes(frame, 3, seed=0), frame.assign(c=frame.c + "x")
    pd.testing.assert_frame_equal(result.profile(renamed.sort_values("b")), result.profile(renamed))


def test_other_rows_go_by_position():
    shuffled = FRAME.sample(frac=1, random_state=0)
    for fitted, given in [
        (shuffled.to_numpy(), shuffled),
        (FRAME, FRAME.set_axis(range(60, 0, -1))),
        (FRAME.set_axis([0, 1] * 30), FRAME.set_axis([1, 0] * 30)),
    ]:
        result = ct.kmeans(fitted, 3, scale="zscore", seed=0)
        assert ct.evaluate(given, result).sse == pytest.approx(result.cost)
    labels = pd.Series(np.arange(60) % 3)
    assert ct.silhouette(shuffled, labels).mean == ct.silhouette(shuffled, labels.to_numpy()).mean
