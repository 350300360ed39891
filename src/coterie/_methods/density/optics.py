"""OPTICS."""

from __future__ import annotations

import math
from typing import Annotated, Any

import numpy as np

from ... import _native
from ..._core.arrays import cluster_totals, look_up, renumber_kept
from ..._core.checks import one_of, real_number, whole_number
from ..._core.threads import make_pool
from ..._core.types import Axes, Doubles, Indices, Missing, ProgressOption, Scale
from ..._input import Metric, Options, prepare, prepare_new
from ..._input.row_order import in_fit_order
from ..._plot.distances import draw_reachability
from ..._storage import require, within
from ..neighbor_clustering import fields_with_rows
from .dbscan import DBSCANResult, fit_dbscan
from .noise import ClusteringWithNoise, cluster_radii
from .reachability import reachability_tree


class OPTICSResult(ClusteringWithNoise):
    """The result of `optics`. Clusters are numbered in the order of the reachability plot.

    Attributes
    ----------
    order : ndarray of int
        The rows that took part, in the order in which OPTICS reached them.
    reachability : ndarray of float
        For each input row, its least reachability distance from a row before it in `order`. It is
        infinite where there is none within `max_eps`.
    predecessors : ndarray of int
        The row that this distance is from, or -1.
    core_distances : ndarray of float
        The distance to the `min_samples`-th nearest row, itself included; infinite above `max_eps`.
    min_samples, max_eps, xi, min_cluster_size, predecessor_correction
        The options of `optics`.
    """

    order: Annotated[Indices, "*"]
    reachability: Annotated[Doubles, "n"]
    predecessors: Annotated[Indices, "n"]
    max_eps: float
    xi: float
    predecessor_correction: bool = True

    @property
    def valleys(self) -> Indices:
        """The first and last positions in `order` of every valley, each after those within it."""
        plot = _reachability_plot(
            self.order, self.reachability, self.predecessors, self.predecessor_correction
        )
        arguments = make_pool(1, None), *plot, self.xi, self.min_samples, self.min_cluster_size
        n_valleys = _native.xi_valleys(*arguments, np.empty(0, np.intp))  # only counts them
        ends = np.empty(2 * n_valleys, np.intp)
        _native.xi_valleys(*arguments, ends)
        return ends.reshape(-1, 2)

    def cut(
        self, X: Any, eps: float, *, threads: int | None = None, progress: ProgressOption = None
    ) -> DBSCANResult:
        """The clusters at one radius: exactly those of `dbscan` with this `min_samples`.

        The plot alone cannot say which cluster a border row is nearest to, so this needs the rows.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            The input of the fit, which is read with its metric and scale.
        eps : float
            The radius, above 0, in scaled units.
        """
        assert self.schema is not None
        eps, X = real_number("eps", eps, 0, strict=True), in_fit_order(self, X)
        if self.schema.metric.is_precomputed:
            options = Options("precomputed", threads=threads, progress=progress)
            data = prepare(X, options, allows_infinity=True)
        else:
            data = prepare_new(self.schema, X, threads, progress)
        self._check_length(len(data.dropped), "X")
        data.names, data.row_keys = self.names, self._row_keys
        return fit_dbscan(data, eps, self.min_samples)

    def plot_reachability(self, *, ax: Axes | None = None) -> Axes:
        """Draw the reachability distances in `order`. Each valley is a cluster."""
        return draw_reachability(ax, self.reachability[self.order], self.labels[self.order])

    def _facts(self) -> dict[str, object]:
        return {"min_samples": self.min_samples, "xi": self.xi}

    def _check(self) -> None:
        super()._check()
        is_permutation = np.array_equal(np.sort(self.order), np.flatnonzero(~self.dropped))
        require(is_permutation, "its order is not one of its rows")
        require(within(self.predecessors, -1, len(self.labels)), "a predecessor is not a row")


def optics(
    X: Any,
    min_samples: int = 5,
    *,
    max_eps: float = math.inf,
    xi: float = 0.05,
    min_cluster_size: int | None = None,
    predecessor_correction: bool = True,
    metric: Metric = None,
    scale: Scale = None,
    missing: Missing = "raise",
    names: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> OPTICSResult:
    """Order the rows so that dense regions show as valleys in a plot, at every radius at once.

    Parameters
    ----------
    X : array, data frame or sparse matrix
        The rows. With ``metric="precomputed"``, their distances: square, condensed, or a sparse
        graph in which a pair that is not stored is infinitely far apart.
    min_samples : int
        The number of rows, itself included, that make a row core; at least 2.
    max_eps : float
        Greater distances count as infinite. It is not needed for speed.
    xi : float
        A cluster's edge is where the reachability changes by at least this share, from 0 to 1.
    min_cluster_size : int, optional
        The fewest rows that make a cluster, at least 2; by default `min_samples`.
    predecessor_correction : bool
        Whether a valley gives up its last rows if they were reached from outside it.

    Returns
    -------
    OPTICSResult

    Notes
    -----
    The method is that of Ankerst, Breunig, Kriegel and Sander (1999), with the correction of
    Schubert and Gertz (2018). The labels are those of the innermost valleys. Only each row's
    neighbours and a spanning tree are needed, so time is about n log n in few dimensions and up to
    n^2 in many. Memory is proportional to n times `min_samples`.

    Examples
    --------
    >>> import coterie as ct
    >>> X = [[0], [1], [2], [3], [4], [20]]
    >>> result = ct.optics(X, 3)
    >>> result.reachability
    array([inf,  2.,  1.,  1.,  1., 16.])
    >>> result.cut(X, 1).labels
    array([ 0,  0,  0,  0,  0, -1])
    """
    min_samples = whole_number("min_samples", min_samples, 2)
    size = min_samples if min_cluster_size is None else min_cluster_size
    size = whole_number("min_cluster_size", size, 2, 2**62)
    if not (isinstance(max_eps, float | np.floating) and max_eps == math.inf):
        max_eps = real_number("max_eps", max_eps, 0, strict=True)
    if (xi := real_number("xi", xi, 0)) >= 1:
        raise ValueError(f"xi is a share, from 0 to below 1, not {xi!r}")
    correction = bool(one_of("predecessor_correction", predecessor_correction, (False, True)))
    options = Options(metric, scale, missing, names, threads, progress)
    data = prepare(X, options, allows_infinity=True)
    cores, edges, lists = reachability_tree(data, min_samples, keep_neighbors=True)
    assert lists is not None

    n = data.n
    order, reachability, predecessors = np.empty(n, np.intp), np.empty(n), np.empty(n, np.intp)
    _native.optics(data.pool, cores, lists, edges, max_eps, order, reachability, predecessors)
    plot = _reachability_plot(order, reachability, predecessors, correction)
    in_order, labels = np.empty(n, np.intp), np.empty(n, np.intp)
    _native.extract_xi(data.pool, *plot, xi, min_samples, size, in_order)
    labels[order] = in_order
    labels, k = _with_copies_together(labels, *lists)
    is_reached_within = look_up(labels, predecessors) == labels
    return OPTICSResult(
        **fields_with_rows(data, labels, k),
        order=data.input_rows(order),
        reachability=data.expand(reachability, np.nan),
        predecessors=data.expand(data.input_rows(predecessors), -1),
        core_distances=data.expand(np.where(cores <= max_eps, cores, np.inf), np.nan),
        min_samples=min_samples,
        min_cluster_size=size,
        max_eps=float(max_eps),
        xi=xi,
        predecessor_correction=correction,
        _radii=cluster_radii(labels, k, np.where(is_reached_within, reachability, 0)),
    )


def _reachability_plot(
    order: Indices, reachability: Doubles, predecessors: Indices, correction: bool
) -> tuple[Doubles, Indices]:
    """The reachability in `order`, and the position of each one's predecessor.

    Without the correction, each position counts as its own predecessor.
    """
    own = np.arange(len(order))
    positions = np.full(len(reachability) + 1, -1)  # the last stands for no predecessor
    positions[order] = own
    return reachability[order], positions[predecessors[order]] if correction else own


def _with_copies_together(
    labels: Indices, neighbors: Indices, distances: Doubles
) -> tuple[Indices, int]:
    """Give all copies of a row one label, as a valley can end between them. Also returns k."""
    rows = np.arange(len(labels))
    first_copies = np.where(distances[:, 0] == 0, np.minimum(rows, neighbors[:, 0]), rows)
    shared = np.full(len(labels), -1)
    np.maximum.at(shared, first_copies, labels)
    labels = shared[first_copies]
    is_used = cluster_totals(labels, 0) > 0
    return renumber_kept(labels, is_used), int(is_used.sum())
