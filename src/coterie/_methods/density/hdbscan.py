"""HDBSCAN."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np

from ... import _native
from ..._core.arrays import cluster_totals, expand, number_by_first_row
from ..._core.checks import one_of, real_number, whole_number
from ..._core.threads import make_pool
from ..._core.types import Axes, Doubles, Flags, Indices, Missing, ProgressOption, Scale
from ..._input import Metric, Options, prepare
from ..._plot.condensed import draw_condensed_tree
from ..._storage import require
from ..clustering import input_fields
from ..hierarchy.tree import Tree, fitted_tree
from ..row_index import rows_for_predict
from .condensed_tree import Hierarchy, Selection
from .min_cluster_size import choose_min_cluster_size
from .noise import ClusteringWithNoise, cluster_radii
from .reachability import reachability_tree

UNCHANGED: Any = ...


class HDBSCANResult(ClusteringWithNoise):
    """The result of `hdbscan`. Clusters are numbered by their first rows.

    Attributes
    ----------
    min_cluster_size, min_samples : int
        As given, or as chosen from the data.
    core_distances : ndarray of float
        The distance from each row to its `min_samples`-th nearest, itself included.
    probabilities : ndarray of float
        How firmly each row belongs to its cluster: 1 at the centre, less at the edge, 0 for noise.
    outlier_scores : ndarray of float
        GLOSH: from 0 for a row at a peak of density, towards 1 for one far from the nearest peak.
    persistence : ndarray of float
        For each cluster, the mean range of lambda (1 / distance) over which its rows stay in it,
        as a share of its densest row's lambda. Near 1 it stands out clearly; near 0, barely.
    tree : Tree
        Single linkage by mutual reachability. Separate pieces, between which no distance is
        finite, are joined at twice the greatest other height.
    selection, epsilon, max_cluster_size, allow_single_cluster
        The options of `hdbscan`.
    """

    probabilities: Annotated[Doubles, "n"]
    outlier_scores: Annotated[Doubles, "n"]
    persistence: Annotated[Doubles, "k"]
    tree: Tree
    selection: Literal["eom", "leaf"]
    epsilon: float
    max_cluster_size: int | None
    allow_single_cluster: bool
    _n_pieces: int

    def recut(
        self,
        min_cluster_size: int | None = UNCHANGED,
        *,
        selection: Literal["eom", "leaf"] = UNCHANGED,
        epsilon: float = UNCHANGED,
        max_cluster_size: int | None = UNCHANGED,
        allow_single_cluster: bool = UNCHANGED,
    ) -> HDBSCANResult:
        """Select clusters from the same tree with other options, in linear time.

        The result is that of `hdbscan` with those options and this `min_samples`.

        Parameters
        ----------
        min_cluster_size, selection, epsilon, max_cluster_size, allow_single_cluster : optional
            As in `hdbscan`. An option that is not given stays as it is.
        """
        given = min_cluster_size, selection, epsilon, max_cluster_size, allow_single_cluster
        own = self.min_cluster_size, *self._selection
        size, rule = _read_options(
            *(old if new is UNCHANGED else new for old, new in zip(own, given, strict=True))
        )
        fields = _select(self._hierarchy(), self.dropped, size, rule)
        return replace(self, **fields, reason=None)

    def plot_condensed(self, *, ax: Axes | None = None) -> Axes:
        """Draw the condensed tree, with the selected clusters in their colours.

        A branch is as wide as the number of rows that its cluster still has at that distance.
        """
        hierarchy = self._hierarchy()
        clusters, row_clusters, lambdas = hierarchy.condense(self.min_cluster_size)
        selected = hierarchy.select(clusters, self.min_cluster_size, self._selection)
        labels = np.full(len(clusters) + 1, -1)
        in_cluster = self._fitted_labels >= 0
        labels[selected[row_clusters[in_cluster]]] = self._fitted_labels[in_cluster]
        parents = clusters["parent"].astype(np.intp)
        births = hierarchy.heights_of(clusters["birth"])
        return draw_condensed_tree(
            ax, parents, births, labels[selected], row_clusters, hierarchy.heights_of(lambdas)
        )

    @property
    def _selection(self) -> Selection:
        return Selection(
            self.selection, self.epsilon, self.max_cluster_size, self.allow_single_cluster
        )

    def _hierarchy(self) -> Hierarchy:
        return Hierarchy(make_pool(1, None), self.tree.linkage, self._n_pieces)

    def _facts(self) -> dict[str, object]:
        return {"min_cluster_size": self.min_cluster_size, "min_samples": self.min_samples}

    def _cluster_columns(self) -> dict[str, Any]:
        return {"size": self.sizes, "persistence": self.persistence}

    def _check(self) -> None:
        super()._check()
        require(np.array_equal(self.tree.dropped, self.dropped), "its tree has other rows")
        require(0 < self._n_pieces <= self.tree.n_leaves, "its number of pieces is out of range")
        _read_options(self.min_cluster_size, *self._selection)


def hdbscan(
    X: Any,
    min_cluster_size: int | None = None,
    *,
    min_samples: int | None = None,
    selection: Literal["eom", "leaf"] = "eom",
    epsilon: float = 0.0,
    max_cluster_size: int | None = None,
    allow_single_cluster: bool = False,
    metric: Metric = None,
    scale: Scale = None,
    missing: Missing = "raise",
    names: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> HDBSCANResult:
    """Find clusters of any shape and of differing densities, and call the rest noise.

    Parameters
    ----------
    X : array, data frame or sparse matrix
        The rows. With ``metric="precomputed"``, their distances: square, condensed, or a sparse
        graph in which a pair that is not stored is infinitely far apart.
    min_cluster_size : int, optional
        The fewest rows that make a cluster, at least 2. By default, the size whose clusters
        persist over the widest range of sizes, adjusted to keep small clusters that stand clearly
        apart and to leave out chance clumps in the noise.
    min_samples : int, optional
        A row's density is measured by the distance to so many rows, itself included. More gives
        smoother clusters and more noise. It defaults to `min_cluster_size` if that is given, and
        else to log10 of the number of rows, but at least 3.
    selection : {"eom", "leaf"}
        Take the clusters with the greatest excess of mass, or the smallest ones.
    epsilon : float
        Clusters that are closer than this, in scaled units, stay together. All of them become one
        only with `allow_single_cluster`.
    max_cluster_size : int, optional
        A larger cluster gives way to its parts.
    allow_single_cluster : bool
        Whether all the rows may be taken as one cluster. Only those beyond a positive `epsilon`
        are then noise.

    Returns
    -------
    HDBSCANResult

    Notes
    -----
    The method is that of Campello, Moulavi and Sander (2013), with `epsilon` from Malzer and Baum
    (2020) and the outlier scores from Campello, Moulavi, Zimek and Sander (2015). The spanning tree
    is exact, and edges of equal weight are removed together, so the order of the rows changes
    nothing. Time is about n log n in few dimensions and up to n^2 in many. Memory is linear.

    Examples
    --------
    >>> import coterie as ct
    >>> result = ct.hdbscan([[0], [1], [2], [5], [8], [9], [10]], 3, min_samples=2)
    >>> result.labels
    array([ 0,  0,  0, -1,  1,  1,  1])
    >>> result.predict([[9.5], [20]])
    array([ 1, -1])
    """
    size, rule = _read_options(
        min_cluster_size, selection, epsilon, max_cluster_size, allow_single_cluster
    )
    if min_samples is not None:
        min_samples = whole_number("min_samples", min_samples, 1)
    options = Options(metric, scale, missing, names, threads, progress)
    data = prepare(X, options, allows_infinity=True)
    if min_samples is None and size is not None and size > data.n:
        raise ValueError(f"min_cluster_size is {size:,}, but X has only {data.n:,} rows; lower it")
    min_samples = min_samples or size or default_min_samples(data.n)
    spanning = reachability_tree(data, min_samples)
    links = np.empty((data.n - 1, 4))
    _native.link_edges(data.pool, spanning.edges, links)
    heights = links[:, 2]
    joins_pieces = heights == np.inf
    heights[joins_pieces] = 2 * heights.max(initial=0, where=~joins_pieces) or 1
    n_pieces = 1 + int(joins_pieces.sum())
    hierarchy = Hierarchy(data.pool, links, n_pieces)
    return HDBSCANResult(
        **input_fields(data),
        **_select(hierarchy, data.dropped, size, rule),
        _rows=rows_for_predict(data, np.arange(data.n)),
        min_samples=min_samples,
        core_distances=data.expand(spanning.core_distances, np.nan),
        tree=fitted_tree(links, data, "mutual reachability"),
        _n_pieces=n_pieces,
    )


def default_min_samples(n: int) -> int:
    """Little smoothing keeps thin clusters, but an estimate of density needs about log n rows."""
    return min(max(round(math.log10(n)), 3), n)


def _read_options(
    size: Any, selection: Any, epsilon: Any, max_size: Any, allow_single: Any
) -> tuple[int | None, Selection]:
    size = None if size is None else whole_number("min_cluster_size", size, 2, 2**62)
    if max_size is not None:
        max_size = whole_number("max_cluster_size", max_size, size or 2, 2**62)
    one_of("selection", selection, ("eom", "leaf"))
    allow_single = bool(one_of("allow_single_cluster", allow_single, (False, True)))
    return size, Selection(selection, real_number("epsilon", epsilon, 0), max_size, allow_single)


def _select(
    hierarchy: Hierarchy, dropped: Flags, size: int | None, rule: Selection
) -> dict[str, Any]:
    """The fields of a result that depend on the selection."""
    size = size or choose_min_cluster_size(hierarchy, rule)
    clusters, row_clusters, lambdas = hierarchy.condense(size)
    selected: Indices = hierarchy.select(clusters, size, rule)[row_clusters]
    if rule.epsilon:  # if the root is selected, its rows beyond epsilon are noise
        selected[(selected == 0) & (lambdas < hierarchy.lambda_of(rule.epsilon))] = -1
    labels, positions = number_by_first_row(selected)
    chosen = clusters[positions]
    probabilities = np.minimum(_ratio(lambdas, clusters["death"][selected]), 1) * (labels >= 0)
    peaks = clusters["peak"][row_clusters]
    return {
        "labels": expand(labels, dropped, -1),
        "sizes": cluster_totals(labels, 0),
        "probabilities": expand(probabilities, dropped, np.nan),
        "outlier_scores": expand(1 - _ratio(lambdas, peaks), dropped, np.nan),
        "persistence": _ratio(chosen["stability"] / chosen["size"], chosen["peak"]),
        "_radii": cluster_radii(labels, len(chosen), hierarchy.heights_of(lambdas)),
        "min_cluster_size": size,
        "selection": rule.method,
        "epsilon": rule.epsilon,
        "max_cluster_size": rule.max_cluster_size,
        "allow_single_cluster": rule.allow_single_cluster,
    }


def _ratio(part: Doubles, whole: Doubles) -> Doubles:
    """A ratio of lambdas. It is 0 where a row has no finite distance, and so no density."""
    return np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0)
