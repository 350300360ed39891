"""Trees built from the bottom up."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from ... import _native
from ..._core.checks import one_of
from ..._core.machine import fits_in_memory, require_memory
from ..._core.types import Doubles, Missing, ProgressOption, Scale
from ..._input import Data, Metric, Options, Sparse, prepare
from ..._input.graph import read_graph
from .lance_williams import LanceWilliams
from .tree import Tree, fitted_tree

Linkage: TypeAlias = (
    Literal["single", "complete", "average", "weighted", "ward", "centroid", "median"]
    | LanceWilliams
)
GEOMETRIC = ("ward", "centroid", "median")


def agglomerative(
    X: Any,
    linkage: Linkage = "ward",
    *,
    connectivity: Any = None,
    metric: Metric = None,
    scale: Scale = None,
    missing: Missing = "raise",
    names: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Tree:
    """Merge the two nearest clusters until one is left.

    Parameters
    ----------
    X : array or data frame
        n rows of d columns, or their distances.
    linkage : str or LanceWilliams
        How near two clusters are: by their nearest rows (``"single"``), their farthest
        (``"complete"``), the mean over their pairs (``"average"``), the rise in the sum of squares
        (``"ward"``), or their means (``"centroid"``). ``"weighted"`` and ``"median"`` are average
        and centroid with the two parts of a cluster counting equally, whatever their sizes. Ward,
        centroid and median need Euclidean distances, and take precomputed ones to be such.
    connectivity : sparse matrix or array of shape (n, n), optional
        Which rows are adjacent: those with an entry above 0, in either direction. Only adjacent
        clusters then merge, at the linkage's distance over all their rows, so heights can fall.
        Separate pieces of the graph merge last.

    Returns
    -------
    Tree
        With SciPy's heights. Ward's are the square root of twice the rise in the sum of squares.

    Notes
    -----
    Single linkage is a minimum spanning tree (Borůvka, 1926; Kruskal, 1956), in linear memory.
    Ward, centroid and median on dense rows keep only centres and sizes, and so does average linkage
    by cosine, correlation or squared Euclidean distance. In a few columns these take about
    O(n log n) time, in many about O(n²d), and O(n²d log n) at worst.

    Anything else works on one float64 copy of the condensed distances, 4n² bytes, by mutual
    nearest neighbours and a heap (Müllner, 2011): O(n²) in practice and O(n² log n) at worst.

    With `connectivity`, memory is linear in the edges. A merge costs O(d) for each adjacent cluster
    in Ward, centroid and median linkage of dense rows; otherwise each pair is measured once.

    Examples
    --------
    >>> import coterie as ct
    >>> tree = ct.agglomerative([[0], [1], [10], [12]], "average")
    >>> tree.heights
    array([ 1. ,  2. , 10.5])
    >>> tree.cut(k=2).labels
    array([0, 0, 1, 1])
    """
    if isinstance(linkage, int | np.integer):
        raise ValueError(
            f"linkage must be a name such as 'ward'; it is {linkage}. For that many clusters, cut "
            f"the tree: agglomerative(X).cut(k={linkage})"
        )
    if not isinstance(linkage, LanceWilliams):
        one_of("linkage", linkage, _native.LINKAGES)
    options = Options(metric, scale, missing, names, threads, progress)
    data = prepare(X, options)
    if linkage in GEOMETRIC and not (data.metric.is_euclidean or data.metric.is_precomputed):
        raise ValueError(
            f"linkage={linkage!r} needs Euclidean distances, but metric is {data.metric.name!r}; "
            'use linkage="average", "complete", "weighted" or "single"'
        )
    links = np.empty((data.n - 1, 4))
    if connectivity is not None:
        _link_connected(data, linkage, connectivity, links)
    elif linkage == "single":
        _native.link_single(data.pool, data.space, links)
    elif not _link_by_centers(data, linkage, links):
        _link_by_matrix(data, linkage, links)
    if links[:, 2].max(initial=0) > 1e300:
        raise ValueError(
            "the heights overflow; lower the unit of X or the coefficients of the linkage"
        )
    return fitted_tree(links, data, linkage if isinstance(linkage, str) else "Lance-Williams")


def _matrix_bytes(n: int) -> float:
    return 4.2 * n**2  # the distances, and at worst a heap for each row


def _matrix_is_faster(n: int, d: int, linkage: Linkage) -> bool:
    """More columns favour the matrix, but less so for the linkages that search in batches."""
    return n <= 300 + 12 * (min(d, 200) if linkage in ("ward", "average") else d)


def _link_connected(data: Data, linkage: Linkage, connectivity: Any, links: Doubles) -> None:
    if isinstance(linkage, LanceWilliams):
        raise ValueError(
            "connectivity needs a named linkage: LanceWilliams coefficients give no distance "
            "between clusters that have not been adjacent"
        )
    graph = read_graph(data.pool, connectivity, "connectivity", data.dropped)
    n_pieces = graph.components(data.pool, np.empty(data.n, np.intp))
    require_memory(
        _matrix_bytes(n_pieces),
        f"The distances between the {n_pieces:,} separate pieces of connectivity",
        "Connect more of the rows.",
    )
    points = data.points if data.metric.is_euclidean else None
    _native.link_connected(data.pool, data.space, points, graph, linkage, links)


def _link_by_centers(data: Data, linkage: Linkage, links: Doubles) -> bool:
    """Fills `links` and returns True, unless the matrix is faster or the centres cannot serve."""
    n, d, metric = data.n, data.schema.n_columns, data.metric
    if linkage == "average":
        has_centers = metric.is_squared and metric.has_coordinates
    else:
        has_centers = linkage in GEOMETRIC and metric.is_euclidean
    if not has_centers or data.largest > 1e270 or _matrix_is_faster(n, d, linkage):
        return False
    is_sparse = data.sparse is not None
    if is_sparse and d > 64 and fits_in_memory(_matrix_bytes(n)):
        return False
    require_memory(
        n * (200 + (40 if is_sparse else 32) * d),
        f"The centres of {n:,} rows of {d:,} columns",
        'Use fewer columns, or linkage="single".',
    )
    rows, is_zero = metric.unit_rows(data) if metric.is_angular else (data.rows, None)
    points = rows.toarray() if isinstance(rows, Sparse) else rows
    if _native.link_centers(data.pool, points, is_zero, str(linkage), links) is None:
        return False
    if metric.is_angular:
        links[:, 2] /= 2  # 1 - cosine is half the squared distance between unit rows
    return True


def _link_by_matrix(data: Data, linkage: Linkage, links: Doubles) -> None:
    require_memory(
        _matrix_bytes(data.n),
        f"The distances of {data.n:,} rows, which this linkage needs,",
        'linkage="single" needs no matrix, nor do "ward", "centroid" and "median" on dense rows, '
        'or "average" by cosine.',
    )
    rule = linkage if isinstance(linkage, str) else linkage._rule()
    _native.link_matrix(data.pool, data.space, rule, links)
    heights = links[:, 2]
    if isinstance(linkage, LanceWilliams) and heights.min(initial=0) < 0:
        raise ValueError(
            f"the coefficients of linkage give a negative height, {heights.min():g}; raise beta or "
            "gamma"
        )
