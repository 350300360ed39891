"""DBSCAN."""

from __future__ import annotations

import math
from typing import Annotated, Any

import numpy as np

from ... import _native
from ..._core.arrays import cluster_totals, look_up
from ..._core.cached import cached_property
from ..._core.checks import real_number
from ..._core.threads import make_pool
from ..._core.types import Axes, Flags, Indices, Missing, ProgressOption, Scale
from ..._input import Data, Metric, Options, Rows, prepare
from ..._input.stored_distances import stored_blocks
from ..._plot.plane import Plane
from ..._storage import require
from ..clustering import Clustering, clustering_fields
from ..row_index import RowIndex, check_fitted_rows, rows_for_predict
from .defaults import DEFAULT_MIN_SAMPLES, default_fit, fit_at_knee
from .passes import MinSamples, passes_over, read_min_samples


class DBSCANResult(Clustering):
    """The result of `dbscan`. Clusters are numbered by their first core rows.

    Attributes
    ----------
    is_core : ndarray of bool
        The rows with at least `min_samples` rows within `eps`.
    eps : float
        The radius that was given, or the knee that was found.
    min_samples : int
    core_rows : array or None
        The core rows as the metric sees them, for `predict`. None for precomputed distances.
    """

    is_core: Annotated[Flags, "n"]
    eps: float
    min_samples: int
    core_rows: Annotated[Rows | None, "* *"]

    @property
    def is_border(self) -> Flags:
        """The rows that are not core, but within `eps` of one that is."""
        return (self.labels >= 0) & ~self.is_core

    def predict(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Indices:
        """The cluster of each row's nearest core row, or -1 if none is within `eps`.

        After a fit with ``metric="precomputed"``, X has a row for each new point, with its
        distances to the fitted rows; it may be sparse. The first call indexes the core rows.
        """
        if self.core_rows is not None:
            data = self._index.read(X, threads, progress)
            return data.expand(self._core_labels[self._index.nearest(data)], -1)
        if np.shape(X) == (math.comb(len(self.labels), 2),):  # the fit's own distances, condensed
            options = Options("precomputed", threads=threads, progress=progress)
            data = prepare(X, options, allows_infinity=True)
            return passes_over(data).clusters(self.eps, self.is_core)
        pool, found = make_pool(threads, progress), []
        for block in stored_blocks(X, len(self.labels), "X"):
            found.append(np.empty(len(block), np.intp))
            _native.graph_nearest_cores(pool, block, self.eps, self.is_core, found[-1])
        return look_up(self.labels, np.concatenate(found))

    def _draw(self, ax: Axes, plane: Plane, **options: Any) -> None:
        super()._draw(ax, plane, is_border=self.is_border, **options)

    @cached_property
    def _core_labels(self) -> Indices:
        """The labels of the core rows. At position -1, for no core row, it has -1."""
        return np.append(self.labels[self.is_core], -1)

    @cached_property
    def _index(self) -> RowIndex:
        assert self.schema is not None
        assert self.core_rows is not None
        return RowIndex(schema=self.schema, rows=self.core_rows, radius=self.eps)

    def _cluster_columns(self) -> dict[str, Any]:
        cores = cluster_totals(self._core_labels, self.n_clusters)
        return {"size": self.sizes, "core": cores, "border": self.sizes - cores}

    def _check(self) -> None:
        super()._check()
        require(0 < self.eps < np.inf, "eps is not positive")
        if isinstance(self.is_core, np.ndarray):
            require((self.labels[self.is_core] >= 0).all(), "a core row has no cluster")
            check_fitted_rows(self.core_rows, int(self.is_core.sum()), self.schema)


def dbscan(
    X: Any,
    eps: float | None = None,
    min_samples: int | None = None,
    *,
    metric: Metric = None,
    scale: Scale = None,
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> DBSCANResult:
    """Find the dense regions of the rows, and call the rest noise.

    The method is that of Ester, Kriegel, Sander and Xu (1996). A row is *core* if `min_samples`
    rows, itself included, are at a distance of at most `eps`. Core rows within `eps` of each other
    share a cluster. Any other row joins its nearest core row within `eps`, or else is noise.

    Time is about n log n in few dimensions, whatever `eps`, and up to n^2 in many. Memory is
    linear: no neighbourhood is stored.

    Parameters
    ----------
    X : array, frame or sparse matrix
        The rows. With ``metric="precomputed"``, their distances: square, condensed, or a sparse
        graph in which a pair that is not stored is farther apart than `eps`.
    eps : float, optional
        The radius, above 0, in scaled units. By default the knee of `k_distance`.
    min_samples : int, optional
        The number of rows, or their total weight, that makes a row core. A row of weight 0 is
        never core. With `eps`, the default is 5. Without, it starts at 5 and is doubled until
        chance no longer breaks small fragments off the clusters.

    Returns
    -------
    DBSCANResult

    Examples
    --------
    >>> import coterie as ct
    >>> result = ct.dbscan([[0], [1], [2], [10], [11], [12], [50]], eps=1, min_samples=3)
    >>> result.labels
    array([ 0,  0,  0,  1,  1,  1, -1])
    >>> result.is_core.nonzero()[0]
    array([1, 4])
    >>> result.predict([[10.5], [5]])
    array([ 1, -1])
    """
    eps = None if eps is None else real_number("eps", eps, 0, strict=True)
    min_samples = None if min_samples is None else read_min_samples(min_samples)
    options = Options(metric, scale, missing, names, threads, progress, sample_weight)
    return fit_dbscan(prepare(X, options, allows_infinity=True), eps, min_samples)


def fit_dbscan(data: Data, eps: float | None, min_samples: int | None) -> DBSCANResult:
    passes = passes_over(data, eps)
    if eps is not None:
        min_samples = min_samples or DEFAULT_MIN_SAMPLES
        is_core, regions = passes.cores(eps, MinSamples.of(min_samples, data.n, data.weights))
        labels = passes.clusters(eps, is_core, regions)
    else:
        fit = fit_at_knee(data, passes, min_samples) if min_samples else default_fit(data, passes)
        eps, min_samples, is_core, labels = fit.eps, fit.min_samples, fit.is_core, fit.labels
    del passes  # free its index before the core rows are copied
    return DBSCANResult(
        **clustering_fields(data, labels, int(labels.max()) + 1),
        is_core=data.expand(is_core, False),
        eps=eps,
        min_samples=min_samples,
        core_rows=rows_for_predict(data, is_core),
    )
