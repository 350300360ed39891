"""The linkages on centres take O(m² log m) distances, also where a heap alone would take O(m³)."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.spatial.distance import pdist
from support import prepare
from trees import assert_each_merge_is_a_minimum

import coterie as ct
from coterie import _native


def receding_hub(m):
    """A pile at the origin is nearest to all the axes, and each merge moves it away from them."""
    axes = np.diag(1 + 1e-9 * np.random.default_rng(0).random(m - 1))
    return np.vstack([axes, np.zeros((2 * m, m - 1))])


def relay_of_hubs(m):
    """A third of the rows are nearest to one hub after another, as each is drawn away by a partner.

    The rows and the hubs are two simplices about the origin, at right angles, so that a row is a
    little nearer to any hub than to another row.
    """
    k = m // 3
    simplex = np.eye(k) - 1 / k
    step = 0.1 / k**2
    squares = (1 - 1 / k) * (1 + step * np.arange(k)[:, None])  # of the hubs' lengths
    hubs = simplex * np.sqrt(squares / (1 - 1 / k))
    gaps = np.sqrt(squares + 1 - 1 / k - step / 2)  # just below a row's distance to the hub
    partners = hubs * (1 + gaps / np.sqrt(squares))
    return block_diag(simplex, np.vstack([hubs, partners]))


def ranked_hubs(m):
    """A simplex, moved a little so that all rows rank the others nearly alike.

    A receding hub far away spends the heap's budget before the simplex starts to merge.
    """
    rng = np.random.default_rng(0)
    noise = rng.random((m // 2, m // 2))
    ranks = np.maximum.outer(*[np.arange(m // 2)] * 2) + noise + noise.T
    np.fill_diagonal(ranks, 0)
    simplex = 2 * np.linalg.cholesky(np.eye(m // 2) + ranks / m**3)
    return block_diag(receding_hub(m // 2), simplex + 9)


worst_cases = pytest.mark.parametrize(
    ("make", "linkage"),
    [
        (make, linkage)
        for make in (receding_hub, ranked_hubs)
        for linkage in ("ward", "average", "centroid")
    ]
    + [(relay_of_hubs, "centroid"), (relay_of_hubs, "median")],
)


def link(X, linkage):
    data, links = prepare(X, metric="euclidean"), np.empty((len(X) - 1, 4))
    n_distances = _native.link_centers(data.pool, data.points, None, linkage, links)
    return ct.Tree(links), n_distances


@worst_cases
def test_each_merge_is_a_minimum(make, linkage):
    X = make(120)
    D = pdist(X, "sqeuclidean" if linkage == "average" else "euclidean")
    assert_each_merge_is_a_minimum(link(X, linkage)[0], D, linkage, rtol=1e-12)


@worst_cases
def test_number_of_distances(make, linkage):
    """With no budget, the heap takes between 4 and 15 times m² log2 m on these."""
    m = 360
    assert m**2 < link(make(m), linkage)[1] < 3 * m**2 * np.log2(m)
