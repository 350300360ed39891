"""Pictures and reprs."""

import dataclasses
import itertools

import matplotlib.dates
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from described import MEASUREMENTS, drawn, labelled
from matplotlib.text import Text
from scipy import sparse
from scipy.spatial import ConvexHull
from sklearn.datasets import make_moons
from sklearn.decomposition import PCA
from support import blobs, column

import coterie as ct
from coterie._plot.outlines import convex_hull
from coterie._plot.style import color, marker

AWKWARD = [r"$\frac{$ <b>", "cost in $, or $"]


def test_plot_on_principal_components(penguins):
    frame, result = penguins
    ax = result.plot(frame)
    lines, pca = drawn(ax), PCA(2)
    expected = pca.fit_transform(ct.standardize(frame[MEASUREMENTS].dropna()).to_numpy())
    for j in range(3):
        np.testing.assert_allclose(
            lines[str(j)], expected[result.labels[~result.dropped] == j], atol=1e-9
        )
        np.testing.assert_allclose(lines["centre"][j], lines[str(j)].mean(axis=0), atol=1e-6)
    assert f"{pca.explained_variance_ratio_[0]:.0%}" in ax.get_xlabel()
    assert "noise" not in lines


def test_plot_on_named_columns(penguins):
    frame, result = penguins
    ax = result.plot(frame, columns=("body_mass_g", "bill_depth_mm"))
    np.testing.assert_array_equal(drawn(ax)["centre"], result.centers[:, [3, 1]])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("body_mass_g", "bill_depth_mm")
    ax = result.plot(frame, ("island", "year"))
    assert "centre" not in drawn(ax)
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["Biscoe", "Dream", "Torgersen"]
    for columns, message in (("island", "wings"), "no column 'wings'"), ("ab", "two columns"):
        with pytest.raises(ValueError, match=message):
            result.plot(frame, columns)
    with pytest.raises(ValueError, match="X has 9 rows"):
        result.plot(frame[:9])


@pytest.mark.parametrize("form", [ct.pdist, ct.cdist, sparse.csr_array])
def test_plot_of_distances_and_sparse_rows_keeps_flat_rows_as_they_lie(form):
    X = blobs(300, 2, 3) @ np.array([[0.6, 0, 0.8], [0, 1, 0]])
    metric = None if form is sparse.csr_array else "precomputed"
    result = ct.kmedoids(form(X), 3, metric=metric, seed=0)
    lines = drawn(result.plot(form(X)))
    np.testing.assert_allclose(ct.pdist(lines["1"]), ct.pdist(X[result.labels == 1]), atol=1e-8)
    np.testing.assert_allclose(ct.pdist(lines["centre"]), ct.pdist(X[result.medoids]))


@pytest.mark.parametrize(
    "X", [column([1, 2, 9]), np.ones((3, 4)), np.eye(3) * 1e200, np.eye(3, 2000)]
)
def test_plot_of_degenerate_rows(X):
    lines = drawn(labelled([0, 0, -1]).plot(X))
    assert (len(lines["0"]), len(lines["noise"])) == (2, 1)


def test_a_sparse_graph_cannot_be_drawn():
    X = blobs(30, 2, 2)
    graph = sparse.csr_array(ct.cdist(X))
    result = ct.dbscan(graph, 2, metric="precomputed")
    assert drawn(result.plot(X))
    with pytest.raises(ValueError, match="pass the rows"):
        result.plot(graph)


def test_fifty_clusters_each_have_their_own_look():
    assert len({(color(j), marker(j)) for j in range(-1, 50)}) == 51
    X, labels = blobs(6000, 2, 50), np.arange(6000) % 50
    assert len(labelled(labels).plot(X).texts) == 50
    assert len(ct.silhouette(X, labels).plot().get_yticks()) == 50
    assert ct.evaluate(X, labels).plot_matrix(X).images[0].get_array().shape == (500, 500)


def overlaps(texts):
    boxes = [Text.get_window_extent(text) for text in texts if text.get_visible()]
    return any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_names_keep_apart_also_in_a_figure_of_another_size():
    X = blobs(40, 2, 3)
    result = ct.kmeans(X, 3, names=[f"place {i}" for i in range(40)], seed=0)
    ax = result.plot(X)
    for size, least in ((9, 6.5), 40), ((4, 3), 10):
        ax.figure.set_size_inches(size)
        drawn(ax)
        assert sum(text.get_visible() for text in ax.texts) >= least
        assert not overlaps(ax.texts)
    assert not result.plot(X, show_names=False).texts
    with pytest.raises(ValueError, match="at most 500 rows"):
        labelled([0] * 501).plot(np.arange(501), show_names=True)


def test_layers_hold_every_row_once_and_no_cluster_lies_on_top():
    X, labels = blobs(3000, 2, 1), np.arange(3000) % 2
    lines = labelled(labels).plot(X).lines
    assert [line.get_color() for line in lines] == [color(0), color(1)] * 6
    found = np.concatenate([line.get_xdata() for line in lines[::2]])
    np.testing.assert_array_equal(np.sort(found), np.sort(X[labels == 0, 0]))


@pytest.mark.parametrize("seed", range(6))
def test_hulls_are_scipy_s(seed):
    rng = np.random.default_rng(seed)
    points = rng.integers(30, size=(50, 2)) * 10.0 ** rng.integers(-3, 4, size=2)
    assert sorted(convex_hull(points).tolist()) == sorted(
        points[ConvexHull(points).vertices].tolist()
    )


def test_hulls_are_left_out_where_they_would_cover_other_clusters():
    X, labels = make_moons(200, noise=0.03, random_state=0)
    result = ct.dbscan(X, 0.2)
    assert not result.plot(X).patches
    assert len(result.plot(X, outline="hull").patches) == 2
    X[labels == 1] += 5
    assert len(ct.dbscan(X, 0.2).plot(X).patches) == 2
    assert not ct.dbscan(X, 0.2).plot(X, outline=None).patches
    with pytest.raises(ValueError, match="outline"):
        result.plot(X, outline="box")


def test_an_ellipse_holds_95_percent_of_a_gaussian():
    X = np.random.default_rng(0).normal(size=(4000, 2)) @ [[1, 500], [0, 200]]
    (ellipse,) = labelled([0] * 4000).plot(X, outline="ellipse").patches
    radii = np.linalg.norm(ellipse.get_patch_transform().inverted().transform(X), axis=1)
    assert np.mean(radii < 1) == pytest.approx(0.95, abs=0.01)


def test_shapes_are_kept_where_the_axes_have_one_unit():
    X = blobs(40, 2, 1)
    assert ct.kmeans(X, 2).plot(X).get_aspect() == 1
    assert ct.kmeans(X, 2, scale="zscore").plot(X).get_aspect() == "auto"
    assert ct.kmeans(X, 2).plot(X, ax=plt.subplots()[1]).get_aspect() == "auto"
    places = X + np.array([60 - np.median(X[:, 0]), 0])
    result = ct.kmedoids(places, 2, metric=ct.Haversine())
    assert result.plot(places).get_aspect() == pytest.approx(2)


@pytest.mark.parametrize(("west", "middle"), [(-180, 181), (0, 1), (-180, 1), (0, 181)])
def test_the_date_line(west, middle):
    def wrapped(degrees):
        return (np.asarray(degrees) - west) % 360 + west

    places = pd.DataFrame({"lat": 0.0, "lon": wrapped(middle + np.array([-2, -1, 1, 2, 20, 22]))})
    result = ct.dbscan(places, 300, 2, metric=ct.Haversine(lat="lat", lon="lon"))
    np.testing.assert_allclose(result.profile(places).lon, wrapped(middle + np.array([0, 21, 7])))
    for columns in None, ("lon", "lat"):
        ax = result.plot(places, columns)
        points = np.vstack([*drawn(ax).values()])
        assert np.ptp(points[:, 0]) == pytest.approx(24)
        ticks = ax.xaxis.get_major_formatter().format_ticks(points[:, 0].round())
        assert all(
            west <= float(tick.replace("\N{MINUS SIGN}", "-")) <= west + 360 for tick in ticks
        )


def test_dates_follow_the_epoch_of_matplotlib(monkeypatch):
    monkeypatch.setattr(matplotlib.dates, "_epoch", "0000-12-31T00:00:00")
    frame = pd.DataFrame({"day": pd.date_range("2024", periods=6), "x": np.arange(6.0)})
    points = np.vstack([*drawn(ct.kmeans(frame, 2, scale="zscore", seed=0).plot(frame)).values()])
    assert {moment.year for moment in matplotlib.dates.num2date(points[:, 0])} == {2024}


def test_a_mixture_is_drawn_alike_in_any_units():
    X = blobs(90, 3, 2)
    lines = [drawn(ct.mixture(Y, 1, covariance="full").plot(Y)) for Y in (X, X * [1, 1000, 1])]
    np.testing.assert_allclose(lines[0]["0"], lines[1]["0"], atol=1e-9)


def test_the_branches_of_a_condensed_tree_do_not_meet():
    result = ct.hdbscan(blobs(300, 2, 6, 12), 10, selection="leaf")
    ax = result.plot_condensed()
    boxes = [path.get_extents() for path in ax.collections[0].get_paths()]
    assert len(boxes) > result.n_clusters == len(ax.texts) > 3
    assert not any(a.fully_overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_outliers_do_not_flatten_the_valleys_of_reachability():
    X = np.vstack([blobs(200, 2, 2, 8), 1000 * blobs(40, 2, 1)])
    assert ct.optics(X, 10, max_eps=1e9, min_cluster_size=60).plot_reachability().get_ylim()[1] < 20


def test_the_silhouette_plot_shows_the_widths():
    result = ct.silhouette(column([0, 1, 4, 10, 11, 50]), [0, 0, 0, 1, 1, -1])
    outline = result.plot().collections[0].get_paths()[0].vertices
    np.testing.assert_array_equal(outline[1:7:2, 0], np.sort(result.widths[:3])[::-1])
    assert drawn(ct.silhouette(blobs(99, 2, 9), np.arange(99) % 9, sample_size=2).plot())


def test_the_matrix_is_sorted_by_cluster():
    X = column([10, 0, 7, 2, np.nan])
    image = ct.evaluate(X, [1, 0, 1, 0, -1]).plot_matrix(X).images[0].get_array()
    np.testing.assert_allclose(image, 1 - ct.cdist(column([0, 2, 10, 7])) / 10)


def test_names_stay_text():
    frame, names = pd.DataFrame(blobs(20, 2, 2), columns=AWKWARD), AWKWARD * 10
    judged = [ct.silhouette(frame, names), ct.compare(names, names), ct.evaluate(frame, names)]
    pictures = [judged[0].plot(), judged[1].plot(), judged[2].plot_matrix(frame)]
    pictures += [
        labelled([0, 1] * 10).plot(X) for X in (frame, frame.assign(**{AWKWARD[0]: names}))
    ]
    for ax in pictures:
        drawn(ax)  # would fail to parse them as mathematics
    for result in judged:
        assert AWKWARD[0] in repr(result)
        assert "<b>" not in result._repr_html_()
        assert "&lt;b&gt;" in result._repr_html_()


def test_reprs_are_short_tables():
    result = dataclasses.replace(labelled([0, 1, 1, -1, -1]), dropped=np.arange(5) == 4)
    assert repr(result).splitlines() == [
        "Clustering: 5 rows, 2 clusters, 1 noise, 1 dropped",
        "cluster  size",
        "      0     1",
        "      1     2",
    ]
    assert len(repr(labelled(range(5000))).splitlines()) == 12
    assert "0 clusters, 1 noise" in labelled([-1])._repr_html_()
    assert "purity  purity" in repr(ct.compare([0], ["purity"]))
