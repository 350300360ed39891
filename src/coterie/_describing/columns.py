"""A table's columns one at a time, in the user's own units, for profiles, rules and pictures."""

from __future__ import annotations

import contextlib
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.arrays import look_up, row_blocks
from .._core.cached import cached_property
from .._core.types import Doubles
from .._input import Schema
from .._input.columns import Column
from .._input.labels import encode
from .._input.sparse import Sparse, is_sparse
from .._input.table import open_rows, refuse_dask
from .._input.text import column_numbers, holds_measurements, parse_column


class Columns:
    """Of a frame, an array or a sparse matrix. An array's columns take the names of the fit's."""

    def __init__(self, table: Any, schema: Schema | None, argument: str = "X") -> None:
        source = open_rows(table, argument)
        self._source: Any = source
        if isinstance(source, Sparse):
            self.n, self.library, names = len(source), "numpy", None
        else:
            self.n, self.library, names = source.n, source.library, source.names
        has_fit_width = schema is not None and schema.n_columns == source.n_columns
        if names is None and schema and has_fit_width:
            names = schema.columns
        self.names: tuple[Hashable, ...] = names or tuple(range(source.n_columns))

        self._kinds = schema.kinds if schema and (schema.columns or has_fit_width) else {}
        self.fitted = np.array([name in self._kinds for name in self.names])
        self.longitude: int | None = None  # its position, after a fit of places on the globe
        if schema and schema.place:
            name = fitted_names(schema)[schema.place[1]]
            self.longitude = self.names.index(name) if name in self.names else None

    def at(self, position: int) -> Column:
        """One column, with only the categories that its rows have."""
        return next(self.select([position])).without_unused_levels()

    def __iter__(self) -> Iterator[Column]:
        return map(Column.without_unused_levels, self.select(range(len(self.names))))

    def select(self, positions: Sequence[int]) -> Iterator[Column]:
        """The columns at these positions. Each holds numbers, times, categories or collections."""
        if isinstance(self._source, Sparse):
            rows = (self._by_column[j : j + 1].toarray()[0] for j in positions)
            return (Column("", row.astype(float)) for row in rows)
        columns = self._source.select(positions).columns if positions else ()
        return map(self._as_described, columns, (self._kinds.get(self.names[j]) for j in positions))

    def number_blocks(self) -> Iterator[tuple[Sequence[int], NDArray[Any]]]:
        """The columns of plain numbers that can be read in blocks: their positions and values."""
        source = self._source
        plain = [j for j, name in enumerate(self.names) if self._kinds.get(name) != "nominal"]
        if isinstance(source, Sparse):
            for some in row_blocks(len(self.names), self.n):
                yield range(len(self.names))[some], self._by_column[some].toarray().T
        elif self.library == "pandas":
            types = source.native.dtypes.tolist()
            plain = [j for j in plain if isinstance(types[j], np.dtype) and types[j].kind in "fiu"]
            for some in row_blocks(len(plain), self.n):
                yield plain[some], source.native.iloc[:, plain[some]].to_numpy(float)
        elif type(source.array) is np.ndarray and source.array.dtype.kind in "fiu":
            are_all_plain = len(plain) == len(self.names)  # then a slice saves a copy
            for some in row_blocks(len(plain), self.n):
                yield plain[some], source.array[:, some if are_all_plain else plain[some]]

    @cached_property
    def _by_column(self) -> Sparse:
        return self._source.transposed()

    def _as_described(self, column: Column, kind: str | None) -> Column:
        """The column as it should be described, given the `kind` that the fit took it for.

        Flags and codes become categories, and text that spells numbers or times is parsed.
        Categories are sorted, unless the user gave them an order.
        """
        if column.levels is None:
            is_coded = kind == "nominal" and not column.holds_collections
            # Two codes, such as 0 and 1, stay numbers: their mean tells their shares.
            if column.values.dtype == bool or (is_coded and len(column.factorized[1]) > 2):
                return Column(column.label, *column.factorized, column.type)
            return column
        if column.type.ordered or column.type.name == "category":
            return column
        if kind in (None, "numeric") and not column.type.category:
            with contextlib.suppress(ValueError):  # what cannot be read for certain stays text
                if kind or holds_measurements(column, self.library != "numpy"):
                    return parse_column(column)
        ranks, in_order = encode(list(column.levels), column.label)
        return replace(column, values=look_up(ranks, column.values), levels=in_order.tolist())


def as_numbers(column: Column) -> Doubles:
    """NaN where a value is missing. Times are in seconds."""
    return np.array(column_numbers(column).rounded(), float)


def fitted_names(schema: Schema) -> tuple[Hashable, ...]:
    """The names of the fit's columns, or else their positions."""
    return schema.columns or tuple(range(schema.n_columns))


def fitted_columns(schema: Schema, X: Any) -> Any:
    """The columns of X that a fit read, matched as by `predict`; None if it lacks them."""
    refuse_dask(X, "X")
    if is_sparse(X) or schema.metric.is_precomputed:
        shape = X.shape if hasattr(X, "shape") else np.shape(X)
        return X if shape[1:] in ((), (schema.n_columns,)) else None
    try:
        source: Any = schema.open(X, "X")
    except ValueError:
        return None
    if schema.place is not None:  # the metric itself picks its two columns
        return X
    return source.native
