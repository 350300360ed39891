"""Pictures and reprs."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from described import MEASUREMENTS, drawn, labelled
from scipy import sparse
from sklearn.decomposition import PCA
from support import blobs, column

import coterie as ct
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
