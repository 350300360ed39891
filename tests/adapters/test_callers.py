"""Other libraries take our graphs and trees, and give what they give with their own."""

import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.manifold import TSNE, Isomap
from sklearn.neighbors import KNeighborsTransformer as TheirTransformer
from sklearn.pipeline import make_pipeline
from support import blobs
from threadpoolctl import threadpool_limits

import coterie as ct
from coterie.sklearn import KNeighborsTransformer

X = blobs(60, 4, 2, spread=1, seed=0)


def test_isomap():
    direct = Isomap(n_neighbors=8).fit(X)
    isomap = Isomap(n_neighbors=8, metric="precomputed")
    pipeline = make_pipeline(KNeighborsTransformer(n_neighbors=8), isomap).fit(X)
    np.testing.assert_allclose(pipeline.transform(X + 0.1), direct.transform(X + 0.1))
    for symmetric in False, True:
        isomap.fit(ct.neighbors(X, 8).graph(symmetric=symmetric, include_self=True))
        np.testing.assert_allclose(isomap.embedding_, direct.embedding_)


@threadpool_limits.wrap(1, "openmp")  # on so few rows, threads only wait
def test_tsne():
    tsne = TSNE(perplexity=5, metric="precomputed", init="random", max_iter=250, random_state=0)
    expected = tsne.fit_transform(TheirTransformer(n_neighbors=16).fit_transform(X))
    pipeline = make_pipeline(KNeighborsTransformer(n_neighbors=16), tsne)
    np.testing.assert_allclose(pipeline.fit_transform(X), expected)
    graph = ct.neighbors(X, 16).graph(include_self=True)
    np.testing.assert_allclose(tsne.fit_transform(graph), expected)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning", "ignore::DeprecationWarning")
def test_clustermap_keeps_the_order_of_the_leaves():
    seaborn = pytest.importorskip("seaborn")
    rows, columns = ct.agglomerative(X).ordered(X), ct.agglomerative(X.T).ordered(X.T)
    grid = seaborn.clustermap(X, row_linkage=rows.linkage, col_linkage=columns.linkage)
    pyplot.close(grid.figure)
    np.testing.assert_array_equal(grid.data2d, X[rows.order][:, columns.order])
