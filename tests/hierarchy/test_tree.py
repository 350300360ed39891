import io
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.colors import to_hex
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from support import assert_interruptible, assert_same_on_any_threads, blobs, column, same_partition
from trees import LINKAGES

import coterie as ct
from coterie._plot.style import GREY, color

SMALL = [[0, 2, 1.0, 2], [1, 3, 4.0, 3]]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


@pytest.mark.parametrize("linkage", LINKAGES)
def test_agrees_with_scipy(linkage):
    X = blobs(420, 3, 4)
    Z = hierarchy.linkage(X, linkage)
    tree = ct.Tree(Z)
    correlation, joined = hierarchy.cophenet(Z, pdist(X))
    np.testing.assert_array_equal(np.asarray(tree), Z)
    np.testing.assert_array_equal(tree.order, hierarchy.leaves_list(Z))
    np.testing.assert_array_equal(tree.cophenetic(), joined)
    assert tree.cophenetic_correlation(X) == pytest.approx(correlation, rel=1e-12)
    for height in Z[::9, 2]:
        assert same_partition(tree.cut(height=height), hierarchy.fcluster(Z, height, "distance"))


def test_scipy_takes_a_tree():
    tree = ct.agglomerative(blobs(30, 2, 3))
    assert hierarchy.is_valid_linkage(tree.linkage, throw=True)
    assert hierarchy.dendrogram(tree.linkage, no_plot=True)["leaves"] == tree.order.tolist()
    assert same_partition(hierarchy.fcluster(np.asarray(tree), 3, "maxclust"), tree.cut(k=3))


def test_owns_its_matrix():
    Z = np.array(SMALL)
    tree = ct.Tree(Z)
    Z[:] = -1
    assert tree.linkage.tolist() == SMALL
    with pytest.raises(ValueError, match="read-only"):
        tree.heights[0] = 0
    assert pickle.loads(pickle.dumps(tree)).linkage.tolist() == SMALL


@pytest.mark.parametrize(
    ("Z", "message"),
    [
        ([0, 1, 1, 2], "4 columns"),
        ([["a"] * 4], "real numbers"),
        ([[0, 1, 1j, 2]], "real numbers"),
        ([[0, 3, 1, 2], [1, 2, 2, 3]], "row 0 .* earlier rows"),
        ([[0, -1, 1, 2]], "earlier rows"),
        ([[0, 0.5, 1, 2]], "earlier rows"),
        ([[0, np.nan, 1, 2]], "earlier rows"),
        ([[0, 1, 1, 2], [1, 3, 2, 3]], "only once"),
        ([[0, 0, 1, 2]], "only once"),
        ([[0, 1, -1, 2]], "not negative"),
        ([[0, 1, np.nan, 2]], "finite"),
        ([[0, 1, 1, 2], [2, 3, 2, 4]], "row 1 .* sum"),
        ([[0, 1, 1, np.inf], [2, 3, 2, np.inf]], "sum"),
    ],
)
def test_malformed_matrices(Z, message):
    with pytest.raises(ValueError, match=message):
        ct.Tree(Z)


def test_an_inversion():
    tree = ct.agglomerative([[0, 0], [10, 0], [5, 9]], "centroid")
    assert tree.heights.tolist() == [10, 9]
    assert tree.cut(k=2).labels.tolist() == [0, 0, 1]
    assert tree.cut(height=9.5).labels.tolist() == [0, 1, 2]


def test_tied_heights():
    tree = ct.agglomerative(column([0, 1, 2, 3]), "single")
    assert [tree.cut(k=k).n_clusters for k in range(1, 5)] == [1, 2, 3, 4]
    assert [tree.cut(height=height).n_clusters for height in (0.9, 1, np.inf)] == [4, 1, 1]
    for k in 0, 5:
        with pytest.raises(ValueError, match="k must be 1 to 4"):
            tree.cut(k=k)
    for arguments in {}, {"k": 2, "height": 1}:
        with pytest.raises(ValueError, match="either k or height"):
            tree.cut(**arguments)


def test_a_deep_tree():
    n = 5000
    tree = ct.agglomerative(column(np.arange(n) ** 2), "single")
    assert tree.order.tolist() == [*range(n - 1, 1, -1), 0, 1]
    assert tree.cut(k=3).sizes.tolist() == [n - 2, 1, 1]
    assert tree.to_newick().count("(") == n - 1
    assert len(ticks(tree.plot().xaxis)) == 60


def test_dropped_rows():
    table = pd.DataFrame({"x": [0, np.nan, 10, 1], "y": [0, 0, 0, 1]}, index=list("abcd"))
    tree = ct.agglomerative(table, "single", missing="drop")
    assert tree.cut(k=2).labels.tolist() == [0, -1, 1, 0]
    assert tree.names[tree.order].tolist() == ticks(tree.plot().xaxis) == ["c", "a", "d"]
    complete = ct.agglomerative(table.dropna(), "single")
    assert tree.cophenetic_correlation(table) == complete.cophenetic_correlation(table.dropna())
    assert len(tree.plot_nested(table).patches) == 2


def test_correlation_uses_the_fit_s_metric_and_scale():
    X = blobs(80, 3, 3) * [1, 100, 0.01]
    tree = ct.agglomerative(X, "average", metric="manhattan", scale="zscore")
    expected = np.corrcoef(pdist(ct.standardize(X), "cityblock"), tree.cophenetic())[0, 1]
    assert tree.cophenetic_correlation(X) == pytest.approx(expected, rel=1e-12)
    with pytest.raises(ValueError, match="79 rows, but the tree has 80"):
        tree.cophenetic_correlation(X[1:])


@pytest.mark.parametrize(("unit", "offset"), [(1e200, 0), (1e-200, 0), (1, 2**40)])
def test_correlation_in_any_unit(unit, offset):
    D = (pdist(blobs(60, 2, 3)) * 1000).round()
    moved = D * unit + offset
    expected, found = (
        ct.agglomerative(distances, "single", metric="precomputed").cophenetic_correlation(
            distances
        )
        for distances in (D, moved)
    )
    assert found == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("X", [[[1, 2]], [[0, 1], [2, 5]], np.ones((5, 2)), np.eye(6)])
def test_correlation_without_variation(X):
    assert np.isnan(ct.agglomerative(X, "average").cophenetic_correlation(X))


def test_same_bits_on_any_threads():
    X = blobs(1200, 4, 3)
    tree = ct.agglomerative(X)
    assert_same_on_any_threads(
        lambda t: (tree.cophenetic(threads=t), tree.cophenetic_correlation(X, threads=t))
    )


def test_large_trees_stop_or_refuse():
    X = blobs(400_000, 1, 3).round()
    tree = ct.agglomerative(X)
    assert_interruptible(lambda progress: tree.cophenetic_correlation(X, progress=progress))
    with pytest.raises(MemoryError, match="cophenetic_correlation"):
        tree.cophenetic()
    with pytest.raises(ValueError, match="at most 500 rows"):
        tree.plot_nested(X)


def test_newick():
    assert ct.Tree(SMALL).to_newick() == "(1:4.0,(0:1.0,2:1.0):3.0);"
    tree = ct.Tree(SMALL, names=["it's (a), b:c;", "x_y", "two\nlines"])
    assert tree.to_newick() == "('x_y':4.0,('it''s (a), b:c;':1.0,'two lines':1.0):3.0);"
    assert ct.Tree(np.empty((0, 4)), names=[""]).to_newick() == "'';"
    with pytest.raises(ValueError, match="one entry for each of 3 rows"):
        ct.Tree(SMALL, names=["a"])


def test_a_dendrogram_is_scipy_s():
    tree = ct.agglomerative(blobs(20, 2, 3))
    drawn = hierarchy.dendrogram(tree.linkage, no_plot=True)
    corners = np.column_stack([(np.ravel(drawn["icoord"]) - 5) / 10, np.ravel(drawn["dcoord"])])
    _, ax = plt.subplots()
    assert tree.plot(3, ax=ax) is ax
    lines = ax.collections[0]
    assert ticks(ax.xaxis) == drawn["ivl"]
    assert set(map(tuple, corners)) <= set(map(tuple, np.vstack(lines.get_segments())))
    labels = tree.cut(k=3).labels[tree.order]
    shades = [to_hex(shade).upper() for shade in lines.get_colors()]
    assert GREY in shades
    for ((x, y), *_), shade in zip(lines.get_segments(), shades, strict=True):
        assert y > 0 or shade == color(labels[int(x)])


def test_a_large_dendrogram_shows_sizes():
    tree = ct.agglomerative(blobs(3000, 2, 3))
    shown = ticks(tree.plot(height=50, max_leaves=10, orientation="right").yaxis)
    assert sorted(int(text.strip("()")) for text in shown) == sorted(tree.cut(k=10).sizes)


@pytest.mark.parametrize("X", [[[1, 2]], [[0, 1], [2, 5]], np.ones((4, 2)), blobs(6, 2, 2)])
def test_names_stay_text(X):
    tree = ct.agglomerative(X, names=[r"$\unknown{$"] * len(X))
    for ax in tree.plot(), tree.plot_nested(X):
        ax.figure.savefig(io.BytesIO(), format="svg")  # mathematics would fail to parse
        assert any("unknown" in text.get_text() for text in [*ax.texts, *ax.get_xticklabels()])


def test_each_ring_surrounds_its_parts():
    X = blobs(12, 2, 3)
    tree = ct.agglomerative(X)
    rings = [patch.get_path() for patch in tree.plot_nested(X).patches]
    outlines = [*X[:, np.newaxis], *(ring.vertices for ring in rings)]
    for ring, (left, right, _, _) in zip(rings, tree.linkage.astype(int), strict=True):
        assert ring.contains_points(np.vstack([outlines[left], outlines[right]])).all()


def test_those_who_expect_flat_clusters_are_pointed_to_cut():
    with pytest.raises(ValueError, match=r"agglomerative\(X\)\.cut\(k=4\)"):
        ct.agglomerative([[0], [1]], 4)
    tree = ct.agglomerative([[0], [1]])
    for name in "labels", "labels_":
        with pytest.raises(AttributeError, match=r"\.cut\(k=3\)\.labels$"):
            getattr(tree, name)
    with pytest.raises(AttributeError, match="no attribute 'height'"):
        _ = tree.height
