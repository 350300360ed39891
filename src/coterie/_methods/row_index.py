"""Rows that are indexed once, and searched many times."""

from __future__ import annotations

from typing import Annotated, Any, Self

import numpy as np

from .. import _native
from .._core.cached import cached_property
from .._core.threads import default_threads
from .._core.types import Doubles, Indices
from .._input import Data, Kept, Metric, Rows, Schema, prepare
from .._input.data import pool_for
from .._storage import Record
from .clustering import check_kept_rows
from .neighbors import nearest, room_for_neighbors


class RowIndex(Record):
    """Unlike in `neighbors`, a metric learns from these rows alone, and not from the queries."""

    schema: Schema
    rows: Annotated[Rows, "* *"]
    usual_k: int  # for which the kind of index is chosen

    @classmethod
    def of(cls, X: Any, metric: Metric, usual_k: int) -> Self:
        data = prepare(X, metric=metric, allows_infinity=True)
        return cls(schema=data.schema, rows=data.keep(np.arange(data.n)), usual_k=usual_k)

    def nearest(self, query: Any, k: int, threads: int | None) -> tuple[Indices, Doubles]:
        """As in `neighbors`: without a query, each row's nearest among the others."""
        if query is None:
            return nearest(
                self.schema.holding(pool_for(self.schema.metric, threads, None), self.rows), k
            )
        if threads is None and not self._kept.built:
            threads = default_threads()  # for the index, even if the query is one row
        data, index = self._kept.align(self.schema.prepare(query, threads=threads))
        found = room_for_neighbors(data.n, k)
        index.k_nearest(data.pool, data.space, *found)
        return found

    @cached_property
    def _kept(self) -> Kept[_native.NeighborIndex]:
        def build(data: Data) -> _native.NeighborIndex:
            return _native.NeighborIndex(data.pool, data.space, k=self.usual_k)

        return Kept(self.rows, build)

    def _check(self) -> None:
        check_kept_rows(self.rows, len(self.rows), self.schema)
