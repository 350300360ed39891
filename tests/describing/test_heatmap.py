import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from described import MEASUREMENTS
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from support import blobs

import coterie as ct


def shown(ax):
    """The table as it is drawn, with the names of its rows and columns."""
    rows, columns = ([t.get_text() for t in axis.get_ticklabels()] for axis in (ax.yaxis, ax.xaxis))
    return pd.DataFrame(ax.images[0].get_array().filled(np.nan), rows or None, columns)


@pytest.mark.parametrize("scale", [None, "range"])
def test_each_cell_stands_at_its_row_and_column(scale):
    frame = pd.DataFrame(blobs(12, 5, 3), [f"r{i}" for i in range(12)], list("abcde"))
    tree = ct.agglomerative(frame, scale=scale)
    found = shown(tree.plot_heatmap(frame[::-1].assign(other=1), 3))
    expected = (frame - frame.mean()) / frame.std() if scale else frame
    assert found.index.tolist() == frame.index[tree.order].tolist()
    assert_allclose(found, expected.loc[found.index, found.columns])
    in_place = shown(tree.plot_heatmap(frame, standardize=False, cluster_columns=False))
    assert_allclose(in_place, frame.iloc[tree.order])


def test_the_columns_have_their_own_tree():
    X = blobs(7, 20, 3).T
    lines = np.array(ct.agglomerative(X).plot_heatmap(X).collections[1].get_segments())
    drawn, heights = np.unique(-lines[:, 1, 1]), hierarchy.average(pdist(X.T))[:, 2]
    assert np.corrcoef(drawn, heights)[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_categories_and_gaps(kind):
    frame = kind({"x": [1, None, 3, 9], "hue": list("rgbr"), "paid": [True, True, False, False]})
    tree = ct.agglomerative(frame, "average", metric="gower")
    found = shown(tree.plot_heatmap(frame, standardize=False)).iloc[np.argsort(tree.order)]
    assert sorted(found) == ["hue = b", "hue = g", "hue = r", "paid = True", "x"]
    assert_allclose(found[["x", "hue = r"]].T, [[1, np.nan, 3, 9], [1, 0, 0, 1]])


def test_annotations_follow_the_rows_that_were_not_dropped(penguins):
    frame, _ = penguins
    tree = ct.agglomerative(frame[MEASUREMENTS], scale="zscore", missing="drop")
    ax = tree.plot_heatmap(frame, 3, annotate=["species", "year"])
    keys = {to_hex(key.get_facecolor()): key.get_label() for key in ax.get_legend().get_patches()}
    for name, strip in zip(("species", "year"), ax.images[1:], strict=True):
        found = [keys[to_hex(pixel.tolist())] for pixel in strip.get_array()[:, 0]]
        assert found == [f"{name} = {value}" for value in frame[name].iloc[tree.order]]
    for name, message in ("wings", "names 'wings'"), ("body_mass_g", "up to 20 categories"):
        with pytest.raises(ValueError, match=message):
            tree.plot_heatmap(frame, annotate=name)
    with pytest.raises(ValueError, match="X has 9 rows"):
        tree.plot_heatmap(frame[:9])


def test_many_rows_are_averaged_in_bands():
    X = blobs(3000, 2, 3)
    tree = ct.agglomerative(X)
    found = shown(tree.plot_heatmap(X, cluster_columns=False))
    assert_allclose(found, X[tree.order].reshape(600, 5, 2).mean(axis=1))


@pytest.mark.parametrize("form", [ct.cdist, ct.pdist])
def test_distances_have_one_tree_on_both_sides(form):
    X = blobs(9, 2, 3)
    tree = ct.agglomerative(form(X), "average", metric="precomputed")
    assert_allclose(shown(tree.plot_heatmap(form(X))), ct.cdist(X[tree.order]))


@pytest.mark.parametrize("X", [[[1, 2]], [[0], [2]], np.ones((4, 2))])
def test_names_stay_text_even_in_a_degenerate_table(X):
    odd = r"$\unknown{$"
    frame = pd.DataFrame(X).add_prefix(odd)
    tree = ct.agglomerative(frame, names=[odd] * len(X))
    ax = tree.plot_heatmap(frame.assign(**{odd: odd}), annotate=odd)
    ax.figure.savefig(io.BytesIO(), format="svg")  # mathematics would fail to parse
    assert shown(ax).shape == np.shape(X)
