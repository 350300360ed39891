"""Distances that the user gives: in a matrix, or by a function."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._input import BaseMetric, Data, Rows, Schema
from .._input.coding import Coding
from .._input.floats import Numbers
from .._input.matrix import matrix_space
from .._input.table import Table

_MAX_ROUNDING = 1e-6  # how far below 0 rounding can take 1 - similarity in float32


class Precomputed(BaseMetric, keywords=["precomputed"]):
    name = "precomputed"
    is_precomputed = refuses_scale = learns = True
    takes_scale = False

    def space(self, data: Data) -> _native.Space:
        assert data.matrix is not None
        return matrix_space(data.matrix, data.n)


class Function(BaseMetric):
    """It receives rows of floats if every column is numeric, and else the cells as they are."""

    function: Callable[[Any, Any], float]

    name = "function"
    takes_categories = takes_collections = runs_python = learns = True

    def learn_columns(self, schema: Schema, tables: Sequence[Table]) -> Schema:
        if tables[0].array is not None:
            return schema
        columns = tables[0].columns
        is_numeric = [c.levels is None and not c.holds_collections for c in columns]
        if all(is_numeric):
            return schema
        kinds = tuple("numeric" if numeric else "nominal" for numeric in is_numeric)
        categories = tuple(None if numeric else () for numeric in is_numeric)
        types = tuple(column.type for column in columns)
        return replace(schema, coding=Coding(kinds, categories, types, tables[0].library))

    def read(self, schema: Schema, table: Table) -> Numbers:
        if schema.coding is None:
            return schema.numbers(table)
        return Numbers(np.column_stack([c.objects() for c in table.columns]), None, table.names)

    def space(self, data: Data) -> _native.Space:
        rows = data.dense.view()
        rows.setflags(write=False)
        check = partial(_as_distance, allows_infinity=data.schema.allows_infinity)
        return _native.FunctionSpace(data.pool, rows, self.function, check, rows.dtype == "f")

    def could_encode(self, rows: Rows, n_columns: int) -> bool:
        return rows.dtype in (np.float32, np.float64, object)

    @classmethod
    def _from_old_schema(cls, fields: dict[str, Any]) -> Function:
        return cls._from_stored({"function": fields["function"]})


def _as_distance(distance: Any, x: NDArray[Any], y: NDArray[Any], allows_infinity: bool) -> float:
    """Converts or refuses what a function gave, when that is not plainly a distance."""
    if isinstance(distance, np.ndarray) and distance.size == 1:
        distance = distance.item()
    if not isinstance(distance, (float, numbers.Real, np.bool_)):
        raise TypeError(f"metric gave {distance!r:.60} for the rows {x} and {y}, not a number")
    value, largest = float(distance), 3e38 if x.itemsize == 4 else 1e280
    if -_MAX_ROUNDING <= value <= largest or (allows_infinity and value == math.inf):
        return max(value, 0.0)
    raise ValueError(
        f"metric gave {distance} for the rows {x} and {y}; distances are finite and not negative"
    )
