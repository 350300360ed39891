"""Spectral clustering."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from ..._core.arrays import number_by_first_row
from ..._core.checks import import_extra, too_few_rows, whole_number
from ..._core.docs import parameters_as_in
from ..._core.seeds import integer_seed
from ..._core.types import Doubles, Indices, Missing, ProgressOption, Scale, Seed
from ..._input import Data, Metric, Options
from ..kmeans.kmeans import kmeans
from .eigenvectors import TOLERANCE, lowest_eigenvectors
from .leiden import leiden
from .nodes import Nodes, prepare_nodes
from .pieces import group_pieces
from .result import GraphClustering

# Twice Leiden's: a few links between clusters must weigh less than a cut through a thin one.
SHARPNESS = 2.0


class SpectralResult(GraphClustering):
    """The result of `spectral`. Clusters are numbered by their first rows.

    Attributes
    ----------
    eigenvalues : ndarray of float, shape (k,)
        The lowest eigenvalues of the graph's normalised Laplacian, rising from 0. Each connected
        piece gives a 0, and each well separated cluster a value near 0.
    embedding : ndarray of float, shape (n, k)
        The matching eigenvectors of the random walk on the graph, with a mean square of 1 when each
        row counts by the weight of its edges. NaN for a dropped row.
    n_neighbors : int or None
        The number of neighbours that each row was linked to. None for a given graph.
    """

    eigenvalues: Annotated[Doubles, "vectors"]
    embedding: Annotated[Doubles, "n vectors"]

    def _facts(self) -> dict[str, object]:
        return {"greatest eigenvalue": float(self.eigenvalues[-1]), **super()._facts()}


@parameters_as_in(leiden)
def spectral(
    X: Any,
    k: int,
    *,
    n_neighbors: int | None = None,
    metric: Metric = None,
    scale: Scale = None,
    missing: Missing = "raise",
    names: Any = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> SpectralResult:
    """Cut a graph, or that of the rows' nearest neighbours, into k clusters of any shape.

    It needs SciPy, which is the extra ``coterie[graph]``.

    Parameters
    ----------
    n_neighbors : int, optional
        The number of nearest rows that each row is linked to. By default, the logarithm to base 2
        of the number of rows, and at least 5. It does not apply to a given graph.

    Returns
    -------
    SpectralResult

    Notes
    -----
    The method is that of [1]_, on links that are scaled to the local density [2]_: k-means clusters
    the directions of the rows of `embedding`. If the graph is in more than k pieces, the nearest
    are joined; of a given graph, all but the k - 1 largest. After the search of `neighbors`, it
    takes tens of iterations of O(k edges + n k^2) time, and memory for the edges and 14 n k floats.

    References
    ----------
    .. [1] A. Ng, M. Jordan and Y. Weiss, "On spectral clustering: analysis and an algorithm", 2001.
    .. [2] L. Zelnik-Manor and P. Perona, "Self-tuning spectral clustering", 2004.

    Examples
    --------
    One ring inside another:

    >>> import coterie as ct
    >>> import numpy as np
    >>> ring = np.column_stack([np.cos(np.arange(44)), np.sin(np.arange(44))])
    >>> result = ct.spectral(np.vstack([ring, 2 * ring]), 2, seed=0)
    >>> result.sizes, result.predict([[0, 1.1], [0, 1.9]])
    (array([44, 44]), array([0, 1]))
    """
    k, seed = whole_number("k", k, 1), integer_seed(seed)
    import_extra("scipy.sparse.linalg", "graph")  # before the search, and whatever the input
    options = Options(metric, scale, missing, names, threads, progress)
    nodes = prepare_nodes(X, options, n_neighbors, SHARPNESS)
    return fit_spectral(nodes, k, seed)


def fit_spectral(
    nodes: Nodes,
    k: int,
    seed: int,
    assign: Callable[[Doubles], Indices] | None = None,
    tolerance: float = TOLERANCE,
) -> SpectralResult:
    """With k eigenvectors. `assign` is another way to label the nodes from their embedding."""
    pool, graph, rng = nodes.pool, nodes.graph, np.random.default_rng(seed)
    if k > graph.n:
        raise too_few_rows(k, graph.n)
    pieces = np.empty(graph.n, np.intp)
    graph.components(pool, pieces)
    if pieces.max() >= k:
        pieces = group_pieces(nodes, pieces, k)[pieces]
    values, vectors, strengths = lowest_eigenvectors(
        pool, graph, nodes.loops, pieces, k, rng, tolerance
    )
    embedding = vectors * (np.sqrt(strengths.sum()) / np.sqrt(strengths)[:, np.newaxis])
    if assign is None:
        labels = _split_pieces(nodes, pieces, vectors, rng)
    else:
        labels = number_by_first_row(assign(embedding))[0]
    if nodes.data is not None:
        embedding = nodes.data.expand(nodes.by_row(embedding), np.nan)
    return SpectralResult(**nodes.result_fields(labels), eigenvalues=values, embedding=embedding)


def _split_pieces(
    nodes: Nodes, pieces: Indices, vectors: Doubles, rng: np.random.Generator
) -> Indices:
    """k-means within each piece, with a cluster for each of the eigenvectors that lie in it."""
    squares = np.einsum("ij,ij->i", vectors, vectors)
    # Pieces with equal eigenvalues may share vectors, so their counts are rounded as a running sum.
    # Each piece's own constant vector is counted apart, which leaves none without a cluster.
    further = (np.bincount(pieces, squares) - 1).clip(0).cumsum().round().astype(np.intp)
    ends = further + np.arange(1, len(further) + 1)
    starts = np.append(0, ends[:-1])
    labels = starts[pieces]
    for piece in np.flatnonzero(ends - starts > 1):
        members = np.flatnonzero(pieces == piece)
        directions = vectors[members] / np.sqrt(squares[members])[:, np.newaxis]
        weights = None if nodes.counts is None else nodes.counts[members]
        data = Data.of_points(nodes.pool, directions, weights)
        labels[members] += kmeans(data, int(ends[piece] - starts[piece]), seed=rng).labels
    return number_by_first_row(labels)[0]
