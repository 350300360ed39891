"""Clusterings that keep their rows, and label new rows by the nearest of them."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import numpy as np

from .. import _native
from .._core.cached import cached_property
from .._core.threads import ProgressOption, default_threads, make_pool
from .._core.types import Flags, Floats, Indices
from .._input import Data, Kept, Rows, Sparse, as_metric, prepare
from .._input.sparse import is_sparse
from .._input.stored_distances import prepare_graph, stored_blocks
from .._storage import require
from .clustering import Clustering, check_kept_rows, clustering_fields
from .neighbors import stored_nearest

# Gives labels, from the positions of each row's nearest fitted rows and the distances to them.
Decision = Callable[[_native.ThreadPool, Indices, Floats], Indices]


class NeighborClustering(Clustering):
    """A clustering that predicts by a row's neighbours among the fitted rows."""

    _rows: Annotated[Rows | None, "* *"]  # None for precomputed distances

    @property
    def _n_voters(self) -> int:
        return 1

    def _predict(
        self, X: Any, decide: Decision, threads: int | None, progress: ProgressOption
    ) -> Indices:
        n, k = len(self.labels), self._n_voters
        if self._rows is None:
            if np.shape(X) == (math.comb(n, 2),):  # the fit's own distances, condensed
                return self.labels.copy()
            pool = make_pool(threads, progress)
            lists = (stored_nearest(pool, block, k, False) for block in stored_blocks(X, n, "X"))
            return np.concatenate([decide(pool, *near) for near in lists])
        assert self.schema is not None
        if threads is None and not self._kept.built:
            threads = default_threads()  # for the index, even if X is one row
        data = self.schema.prepare(X, threads=threads, progress=progress)
        if not data.n:
            return np.full(len(data.dropped), -1, np.intp)
        data, index = self._kept.align(data)
        rows, distances = np.empty((data.n, k), np.intp), np.empty((data.n, k))
        index.k_nearest(data.pool, data.space, rows, distances)
        return data.expand(decide(data.pool, rows, distances), -1)

    @cached_property
    def _fitted_labels(self) -> Indices:
        return self.labels[~self.dropped]

    @cached_property
    def _kept(self) -> Kept[_native.NeighborIndex]:
        assert self._rows is not None
        return Kept(self._rows, partial(_index_of, k=self._n_voters))

    def _check(self) -> None:
        super()._check()
        require(self._rows is not None or not self.dropped.any(), "a row without values is dropped")
        if self.schema is not None or self._rows is not None:
            check_kept_rows(self._rows, len(self._fitted_labels), self.schema)


def _index_of(data: Data, k: int) -> _native.NeighborIndex:
    return _native.NeighborIndex(data.pool, data.space, k=k)


def prepare_rows(X: Any, *, metric: Any, **options: Any) -> tuple[Data, Sparse | None]:
    """As `prepare`, for a method that links rows. Also returns X if it is a sparse graph."""
    if is_sparse(X) and as_metric(metric).is_precomputed:
        return prepare_graph(X, **{"sample_weight": None} | options)
    return prepare(X, metric=metric, allows_infinity=True, **options), None


def fields_with_rows(data: Data, labels: Indices, k: int) -> dict[str, Any]:
    """The fields of a `NeighborClustering`."""
    rows = rows_for_predict(data, np.arange(data.n))
    return clustering_fields(data, labels, k) | {"_rows": rows}


def rows_for_predict(data: Data, chosen: Indices | Flags) -> Rows | None:
    """Copy the chosen rows for a result to keep. None for precomputed distances."""
    vars(data).pop("space", None)  # it may hold a copy of its own, such as the unit rows
    return None if data.metric.is_precomputed else data.keep(chosen)


def in_order_of_first_rows(groups: Indices) -> tuple[Indices, Indices]:
    """Renumber groups from 0 by their first rows. Also returns each label's old number.

    The group -1 stays -1.
    """
    firsts = np.full(groups.max() + 2, len(groups))
    np.minimum.at(firsts, groups, np.arange(len(groups)))
    order = np.argsort(firsts[:-1])[: np.count_nonzero(firsts[:-1] < len(groups))]
    labels = np.full(len(firsts), -1, np.intp)
    labels[order] = np.arange(len(order))
    return labels[groups], order
