"""The rows that a result keeps for `predict`, and the search among them."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Generic, TypeVar

import numpy as np

from .. import _native
from .._core.cached import cached_property
from .._core.result import Result
from .._core.threads import default_threads
from .._core.types import Doubles, Flags, Indices, ProgressOption
from .._input import Data, Rows, Schema, prepare_new
from .._storage import require
from .neighbors import new_neighbor_lists

Built = TypeVar("Built")


class FittedRows(Generic[Built]):
    """Rows of a fit, with a cache of the space or the search index that `build` makes of them.

    It is built once for each density, float type and instruction set that new rows arrive in.
    """

    def __init__(self, rows: Rows, build: Callable[[Data], Built]) -> None:
        self.rows, self.build = rows, build
        self.built: dict[object, Built] = {}

    def align(self, data: Data) -> tuple[Data, Built]:
        """The new rows in a form that matches the fitted ones, and what was built of those."""
        data = data.converted_for(self.rows)
        rows = data.rows
        form = type(rows), rows.dtype, data.pool.isa
        if (found := self.built.get(form)) is None:
            found = self.build(data.align(self.rows)[1])
            if not data.schema.metric.runs_python:  # its space is bound to this call's pool
                self.built[form] = found
        return data, found

    def __reduce__(self) -> tuple[Any, ...]:
        return FittedRows, (self.rows, self.build)


class RowIndex(Result):
    """Rows that are indexed once, and searched many times.

    Unlike in `neighbors`, the schema was learnt from these rows alone, and not from the queries.
    """

    schema: Schema
    rows: Annotated[Rows, "* *"]
    usual_k: int = 1  # the index is chosen to suit it
    radius: float | None = None  # a row beyond it is no neighbour

    def read(self, X: Any, threads: int | None, progress: ProgressOption = None) -> Data:
        if threads is None and not self._fitted.built:
            threads = default_threads()  # for the index, even if X is one row
        return prepare_new(self.schema, X, threads, progress)

    def k_nearest(self, data: Data, k: int) -> tuple[Indices, Doubles]:
        """Each new row's k nearest and their distances. -1, at infinity, stands for none."""
        if not (data.n and len(self.rows)):
            return np.full((data.n, k), -1, np.intp), np.full((data.n, k), np.inf)
        data, index = self._fitted.align(data)
        rows, distances = new_neighbor_lists(data.n, k)
        index.k_nearest(data.pool, data.space, rows, distances, self.radius or math.inf)
        return rows, distances

    def nearest(self, data: Data) -> Indices:
        """Each new row's nearest, or -1. It is faster for not reporting the distance."""
        if not (data.n and len(self.rows)):
            return np.full(data.n, -1, np.intp)
        data, index = self._fitted.align(data)
        rows = np.empty(data.n, np.intp)
        index.k_nearest(data.pool, data.space, rows, None, self.radius or math.inf)
        return rows

    @cached_property
    def _fitted(self) -> FittedRows[_native.NeighborIndex]:
        return FittedRows(self.rows, partial(_index, k=self.usual_k, radius=self.radius or 0))

    def _check(self) -> None:
        check_fitted_rows(self.rows, len(self.rows), self.schema)


def _index(data: Data, k: int, radius: float) -> _native.NeighborIndex:
    return _native.NeighborIndex(data.pool, data.space, k=k, radius=radius)


def rows_for_predict(data: Data, chosen: Indices | Flags) -> Rows | None:
    """Copy the chosen rows for a result to keep. None for precomputed distances."""
    vars(data).pop("space", None)  # it may hold a copy of its own, such as the unit rows
    return None if data.metric.is_precomputed else data.copy_rows(chosen)


def check_fitted_rows(rows: Any, count: int, schema: Any) -> None:
    """Check the rows of a loaded result, which should have kept `count` of them."""
    require(schema and (rows is None) == schema.metric.is_precomputed, "no rows for its metric")
    if rows is None:
        return
    require(len(rows) == count, f"it does not keep {count} rows")
    require(schema.metric.could_encode(rows, schema.n_columns), "its rows do not suit its metric")
    require(isinstance(rows, np.ndarray) or schema.metric.takes_sparse, "sparse rows")
