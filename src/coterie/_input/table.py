"""Arrays, lists and data frames behind one face, and read as numbers."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.cached import cached_property
from .._core.types import Doubles, Floats
from .columns import Column, ColumnType, column_numbers, read_column
from .floats import Numbers, to_numbers
from .frames import (
    is_pandas,
    is_polars_frame,
    narwhals_column,
    pandas_block,
    pandas_column,
    polars_column,
)
from .sparse import is_sparse


class Table(NamedTuple):
    values: Floats  # C-ordered; NaN is missing
    fine: Doubles | None = None  # what `values` lacks of timestamps and 64-bit integers
    columns: tuple[Hashable, ...] | None = None
    temporal: tuple[int, ...] = ()  # the columns of dates and durations, read as seconds

    def column_name(self, position: int) -> str:
        return column_label(self.columns, position)

    def take(self, rows: NDArray[Any]) -> Table:
        fine = None if self.fine is None else self.fine[rows]
        return self._replace(values=self.values[rows], fine=fine)


def column_label(names: Sequence[Hashable] | None, position: int) -> str:
    return f"column {position if names is None else repr(names[position])}"


def is_dask(X: Any) -> bool:
    return hasattr(type(X), "__dask_graph__") and X.__dask_graph__() is not None


def refuse_dask(X: Any, argument: str) -> None:
    if is_dask(X):
        raise TypeError(
            f"{argument} is a Dask collection, and this works on one machine's memory. Use "
            "coterie.dask (kmeans, kprototypes, kmedoids, dbscan, silhouette, predict), or call "
            ".compute() on it if it fits"
        )


def as_frame(X: Any, argument: str = "X") -> Any:
    """A narwhals frame for a data frame or a series, else None. Repeated names become positions."""
    if isinstance(X, (np.ndarray, list, tuple)):
        return None
    refuse_dask(X, argument)
    import narwhals as nw

    if is_pandas(X) and X.ndim == 2 and not X.columns.is_unique:
        X = X.set_axis(range(X.shape[1]), axis=1)
    elif (arrow := sys.modules.get("pyarrow")) and isinstance(X, arrow.RecordBatch | arrow.Array):
        X = arrow.chunked_array([X]) if isinstance(X, arrow.Array) else arrow.table(X)
    frame = nw.from_native(X, allow_series=True, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"{argument} is a lazy frame; collect it first")
    if isinstance(frame, nw.Series):
        return frame.to_frame()
    return frame if isinstance(frame, nw.DataFrame) else None


def as_array(X: Any, argument: str = "X") -> NDArray[Any]:
    try:
        array = np.asanyarray(X)
    except ValueError as error:
        raise ValueError(
            f'{argument} must have rows of one length, or be sets for metric="jaccard"'
        ) from error
    if array.dtype.kind in "US" and not isinstance(X, np.ndarray):
        return np.array(X, object)  # keeps the numbers that stand beside the text
    return array


class Source:
    """A dense table as the user gave it. Its columns are converted only when they are asked for."""

    def __init__(self, X: Any, argument: str = "X") -> None:
        self.argument, self.library, self.is_flat = argument, "numpy", False
        self.names: tuple[Hashable, ...] | None = None
        if is_sparse(X):
            raise TypeError(f"{argument} cannot be sparse here; pass {argument}.toarray()")
        if is_pandas(X):
            self.library, self.is_flat = "pandas", X.ndim == 1
            X = X.to_frame() if self.is_flat else X
            self.names = tuple(X.columns.tolist())
        elif is_polars_frame(X):
            self.library, self.names = "polars", tuple(X.columns)
        elif (frame := as_frame(X, argument)) is not None:
            self.library = frame.implementation.to_native_namespace().__name__
            self.is_flat, self.names = not hasattr(X, "columns"), tuple(frame.columns)
            X = frame.to_native()
        else:
            X = as_array(X, argument)
            X = np.asarray(X) if isinstance(X, np.matrix) else X
            self.names, self.is_flat = X.dtype.names, X.ndim == 1 and not X.dtype.names
            if X.ndim not in ((1,) if self.names else (1, 2)):
                found = f"has shape {X.shape}" if X.ndim else f"is a {type(X.item()).__name__}"
                raise ValueError(f"{argument} must be a table of rows and columns; it {found}")
            if any(X.dtype[name].shape for name in self.names or ()):
                raise ValueError(f"each field of {argument} must hold one value a row")
            X = X[:, np.newaxis] if self.is_flat else X
        self.table, self.n = X, len(X)
        self.n_columns: int = X.shape[1] if self.names is None else len(self.names)
        if self.n_columns == 0:
            raise ValueError(f"{argument} has no columns")

    def select(self, positions: Sequence[int]) -> Source:
        positions, table = list(positions), self.table
        if self.library == "pandas":
            return Source(table.iloc[:, positions], self.argument)
        if self.library != "numpy":
            return Source(as_frame(table)[:, positions].to_native(), self.argument)
        if self.names is None:
            return Source(table[:, positions], self.argument)
        return Source(table[[self.names[j] for j in positions]], self.argument)

    def position(self, key: Any, option: str) -> int:
        """Of a column given by name or, failing that, by position."""
        if self.names is not None and isinstance(key, Hashable) and key in set(self.names):
            if self.names.count(key) > 1:
                raise ValueError(f"{option} names {key!r}, which {self.argument} has twice")
            return self.names.index(key)
        if isinstance(key, int | np.integer) and -self.n_columns <= key < self.n_columns:
            return int(key) % self.n_columns
        has = f"{self.n_columns} unnamed columns" if self.names is None else list(self.names)
        raise ValueError(
            f"{option} names {key!r}, which is not a column of {self.argument}; it has {has}"
        )

    def block(self) -> NDArray[Any] | None:
        """All the columns in one array, if they have one NumPy type that is not for objects."""
        if self.library == "pandas":
            return pandas_block(self.table)
        return self.table if self.names is None and self.table.dtype.kind not in "OUST" else None

    @cached_property
    def columns(self) -> list[Column]:
        labels = (column_label(self.names, j) for j in range(self.n_columns))
        if self.library == "pandas":
            return [pandas_column(series, next(labels)) for _, series in self.table.items()]
        if self.library == "polars":
            return [polars_column(series, next(labels)) for series in self.table.get_columns()]
        if self.library != "numpy":
            return [
                narwhals_column(series, next(labels))
                for series in as_frame(self.table).iter_columns()
            ]
        arrays = self.table.T if self.names is None else [self.table[name] for name in self.names]
        return [read_column(array, next(labels), ColumnType()) for array in arrays]

    def numbers(self) -> Table:
        if (block := self.block()) is None:
            return join([column_numbers(column) for column in self.columns], self.names)
        values, fine, temporal = to_numbers(block, self.argument)
        values = np.ascontiguousarray(values)
        return Table(values, fine, self.names, tuple(range(self.n_columns)) if temporal else ())


def read_table(X: Any, argument: str = "X") -> Table:
    return Source(X, argument).numbers()


def join(columns: Sequence[Numbers], names: tuple[Hashable, ...] | None) -> Table:
    fine, n = None, len(columns[0].values)
    if any(column.fine is not None for column in columns):
        fine = _side_by_side([np.zeros(n) if c.fine is None else c.fine for c in columns])
    temporal = tuple(j for j, column in enumerate(columns) if column.temporal)
    return Table(_side_by_side([column.values for column in columns]), fine, names, temporal)


def _side_by_side(columns: list[Floats]) -> Any:
    """A band of rows at a time, which stays in the cache while its columns are filled."""
    dtype = np.result_type(*{column.dtype for column in columns})
    table, band = np.empty((len(columns[0]), len(columns)), dtype), 4096
    if len(table) <= band:
        table.T[...] = columns
        return table
    for first in range(0, len(table), band):
        table[first : first + band] = np.array([c[first : first + band] for c in columns]).T
    return table
