"""Leiden's communities."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._core.checks import real_number, whole_number
from ..._core.seeds import integer_seed
from ..._core.types import Missing, ProgressOption, Scale, Seed
from ..._input import Metric, Options
from .nodes import Nodes, prepare_nodes
from .result import GraphClustering

SHARPNESS = 1.0  # sharper links would break even regions into more communities

# On a large graph, iterations after the third gain under 0.001 of modularity. A small graph has
# deeper local optima, and gets as many iterations as fit in a budget of edge visits.
_MIN_ITERATIONS, _MAX_ITERATIONS, _EDGE_BUDGET = 3, 50, 1 << 20


class LeidenResult(GraphClustering):
    """The result of `leiden`. Clusters are numbered by their first rows.

    Attributes
    ----------
    modularity : float
        The share of the edges' weight that lies within clusters, less `resolution` times the share
        that chance would put there. It is 0 for a graph without edges.
    resolution : float
    n_neighbors : int or None
        The number of neighbours that each row was linked to. None for a given graph.
    """

    modularity: float
    resolution: float

    def _facts(self) -> dict[str, object]:
        return {"modularity": self.modularity, "resolution": self.resolution, **super()._facts()}


def leiden(
    X: Any,
    *,
    n_neighbors: int = 15,
    resolution: float = 1.0,
    metric: Metric = None,
    max_iter: int | None = None,
    scale: Scale = None,
    missing: Missing = "raise",
    names: Any = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> LeidenResult:
    """Find the communities of a graph, or of the rows' nearest neighbours.

    It needs no number of clusters, and every cluster is connected in the graph.

    Parameters
    ----------
    X : array, data frame or sparse matrix
        The rows, or their distances as in `neighbors`. With ``metric="affinity"``, a graph: a
        square matrix of weights, in which 0 is no edge. It is averaged with its transpose, and its
        diagonal is ignored.
    n_neighbors : int
        The number of nearest rows that each row is linked to, or all if there are fewer. It does
        not apply to a given graph.
    resolution : float
        At least 0. A higher value gives more and smaller clusters, and 0 gives the graph's
        connected pieces.
    metric
        ``"affinity"`` says that X is a graph.
    max_iter : int, optional
        The most iterations; it stops sooner if one changes nothing. By default 3 for a large
        graph, and up to 50 for a small one.

    Returns
    -------
    LeidenResult

    Notes
    -----
    It raises modularity [1]_ by the method of [2]_, with greedy choices in a random order where
    that paper's refinement draws lots. An iteration takes time and memory about linear in the
    edges. From rows, most of the time goes to the exact search of `neighbors`.

    References
    ----------
    .. [1] M. Newman and M. Girvan, "Finding and evaluating community structure in networks", 2004.
    .. [2] V. Traag, L. Waltman and N. J. van Eck, "From Louvain to Leiden", 2019.

    Examples
    --------
    Two triangles that are joined by one edge:

    >>> import coterie as ct
    >>> from scipy import sparse
    >>> ends = [0, 0, 1, 2, 3, 3, 4], [1, 2, 2, 3, 4, 5, 5]
    >>> graph = sparse.coo_array(([1] * 7, ends), shape=(6, 6))
    >>> result = ct.leiden(graph, metric="affinity", seed=0)
    >>> result.labels, round(result.modularity, 3)
    (array([0, 0, 0, 1, 1, 1]), 0.357)
    """
    n_neighbors = whole_number("n_neighbors", n_neighbors, 1)
    resolution, seed = real_number("resolution", resolution, 0, 1e100), integer_seed(seed)
    max_iter = None if max_iter is None else whole_number("max_iter", max_iter, 1)
    options = Options(metric, scale, missing, names, threads, progress)
    nodes = prepare_nodes(X, options, n_neighbors, SHARPNESS)
    return fit_leiden(nodes, resolution, seed, max_iter)


def fit_leiden(
    nodes: Nodes, resolution: float, seed: int, max_iter: int | None = None
) -> LeidenResult:
    graph = nodes.graph
    if max_iter is None:
        affordable = _EDGE_BUDGET // (graph.n_entries + graph.n)
        max_iter = min(max(affordable, _MIN_ITERATIONS), _MAX_ITERATIONS)
    labels = np.arange(graph.n)
    modularity = graph.leiden(nodes.pool, nodes.loops, resolution, max_iter, seed, labels)
    return LeidenResult(**nodes.result_fields(labels), modularity=modularity, resolution=resolution)
