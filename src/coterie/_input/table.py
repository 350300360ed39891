"""Arrays, lists, dicts and data frames behind one interface."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.cached import cached_property
from .._core.display import count
from .columns import Column, ColumnType, read_column
from .floats import Numbers, column_label, side_by_side, to_numbers
from .frames import (
    is_pandas,
    narwhals_column,
    numeric_array,
    pandas_column,
    pandas_names,
    vectors_as_rows,
)
from .sparse import Sparse, is_sparse, read_sparse
from .text import column_numbers, tidy


def is_dask(X: Any) -> bool:
    return hasattr(type(X), "__dask_graph__") and X.__dask_graph__() is not None


def refuse_dask(X: Any, argument: str) -> None:
    if is_dask(X):
        raise TypeError(
            f"{argument} is a Dask collection, and this works on one machine's memory. Use "
            "coterie.dask (kmeans, kprototypes, kmedoids, mixture, dbscan, silhouette, predict), "
            "or call .compute() on it if it fits"
        )


def as_frame(X: Any, argument: str = "X") -> Any:
    """X as a narwhals frame, or None if it is no frame or series. Repeated names become numbers."""
    if isinstance(X, (np.ndarray, list, tuple, dict)):
        return None
    refuse_dask(X, argument)
    import narwhals.stable.v2 as nw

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


def list_to_array(X: Any, argument: str) -> Any:
    """A list of plain rows as an array, for the fast path."""
    is_plain = type(X) is list and X and type(X[0]) in (list, tuple, np.ndarray)
    return as_array(X, argument) if is_plain else X


def named_cells(row: Any) -> Mapping[Hashable, Any] | None:
    """A dict, a named tuple or a pandas series as a mapping from names to cells. Else None."""
    if isinstance(row, Mapping):
        return row
    if is_pandas(row) and row.ndim == 1 and row.index.is_unique:
        return dict(zip(row.index, row.array, strict=True))
    return row._asdict() if hasattr(row, "_asdict") else None


def _named_columns(X: Any, argument: str) -> dict[Hashable, NDArray[Any]] | None:
    """The columns by name, if X is a dict, a record array, or one or more named rows."""
    if isinstance(X, np.ndarray):
        if X.dtype.names and any(X[name].ndim != 1 for name in X.dtype.names):
            raise ValueError(f"each field of {argument} must hold one value a row")
        return {name: X[name] for name in X.dtype.names} if X.dtype.names else None
    if isinstance(X, Mapping):
        lengths = {len(cells) if _is_column(cells) else None for cells in X.values()}
        if None not in lengths:
            if len(lengths) > 1:
                raise ValueError(f"the columns of {argument} must have one length")
            return {name: _as_cells(cells) for name, cells in X.items()}
    rows = [X] if isinstance(X, Mapping) or hasattr(X, "_asdict") else X
    if not (isinstance(rows, list | tuple) and rows and _has_names(rows[0])):
        return None
    records = [cells for cells in map(named_cells, rows) if cells is not None]
    if len(records) < len(rows):
        raise ValueError(f"some rows of {argument} name their cells and others do not")
    names = dict.fromkeys(name for record in records for name in record)
    return {name: _as_cells([record.get(name) for record in records]) for name in names}


def _is_column(cells: Any) -> bool:
    return hasattr(cells, "__len__") and not isinstance(cells, str | bytes | set | frozenset)


def _as_cells(cells: Any) -> NDArray[Any]:
    is_flat_array = isinstance(cells, np.ndarray) and cells.ndim == 1
    return cells if is_flat_array else np.fromiter(cells, object, len(cells))


def _has_names(row: Any) -> bool:
    is_numbered = is_pandas(row) and row.index.tolist() == list(range(len(row)))
    return not is_numbered and named_cells(row) is not None


class Table:
    """A dense table as the user gave it. Its columns are converted only when they are asked for.

    `native` is a frame of the `library`; or, for "numpy", a 2-D array or a dict of columns.
    `is_flat` says that it came in one dimension, and `argument` is what messages call it.
    """

    def __init__(self, X: Any, argument: str = "X") -> None:
        self.argument, self.library, self.is_flat = argument, "numpy", False
        self.names: tuple[Hashable, ...] | None = None
        if is_sparse(X):
            raise TypeError(f"{argument} cannot be sparse here; pass {argument}.toarray()")
        if is_pandas(X):
            self.library, self.is_flat = "pandas", X.ndim == 1
            X = X.to_frame() if self.is_flat else X
            self.names = tuple(pandas_names(X))
        elif (columns := _named_columns(X, argument)) is not None:
            X, self.names = columns, tuple(columns)
        elif (frame := as_frame(X, argument)) is not None:
            self.library = frame.implementation.to_native_namespace().__name__
            self.is_flat, self.names = not hasattr(X, "columns"), tuple(frame.columns)
            X, self._frame = frame.to_native(), frame
        else:
            X = as_array(X, argument)
            if X.ndim not in (1, 2):
                found = f"has shape {X.shape}" if X.ndim else f"is a {type(X.item()).__name__}"
                raise ValueError(f"{argument} must be a table of rows and columns; it {found}")
            self.is_flat = X.ndim == 1
            if self.is_flat:
                X = X[:, np.newaxis]
            elif type(X) is np.matrix:
                X = np.asarray(X)
        self.native = X
        self.n_columns: int = X.shape[1] if self.names is None else len(self.names)
        if self.n_columns == 0:
            raise ValueError(f"{argument} has no columns")
        self.n = len(next(iter(X.values())) if isinstance(X, dict) else X)

    def select(self, positions: Sequence[int]) -> Table:
        positions, native = list(positions), self.native
        if len(positions) == self.n_columns > 1 and positions == list(range(self.n_columns)):
            return self
        if self.library == "pandas":
            return Table(native.iloc[:, positions], self.argument)
        if self.library != "numpy":
            return Table(self._frame[:, positions].to_native(), self.argument)
        if self.names is None:
            return Table(native[:, positions], self.argument)
        return Table({self.names[j]: native[self.names[j]] for j in positions}, self.argument)

    def select_named(self, names: tuple[Hashable, ...]) -> Table:
        if self.names == names:
            return self
        positions = []
        for name in names:
            if not (found := self.positions_named(name)):
                raise ValueError(
                    f"{self.argument} lacks the column {name!r}; "
                    f"it has {list(self.names or ())!r:.300}"
                )
            positions += found
        if not len(positions) == len(set(positions)) == len(names):
            raise ValueError(
                f"the columns of {self.argument} cannot be matched by name, as a name is "
                "repeated; pass exactly the fitted columns, in their order"
            )
        return self.select(positions)

    def positions_named(self, name: Hashable) -> list[int]:
        """The columns with this name. Failing an exact match, outer spaces are ignored."""
        if name in self._positions or not isinstance(name, str):
            return self._positions.get(name, [])
        return [
            j
            for j, own in enumerate(self.names or ())
            if isinstance(own, str) and tidy(own) == tidy(name)
        ]

    @cached_property
    def _positions(self) -> dict[Hashable, list[int]]:
        positions: dict[Hashable, list[int]] = {}
        for position, name in enumerate(self.names or ()):
            positions.setdefault(name, []).append(position)
        return positions

    def position(self, key: Any, option: str) -> int:
        """The position of the column that an option gives by name or by number."""
        if isinstance(key, Hashable) and (found := self.positions_named(key)):
            if len(found) > 1:
                raise ValueError(f"{option} names {key!r}, which {self.argument} has twice")
            return found[0]
        if isinstance(key, int | np.integer) and -self.n_columns <= key < self.n_columns:
            return int(key) % self.n_columns
        has = f"{self.n_columns} unnamed columns" if self.names is None else list(self.names)
        raise ValueError(
            f"{option} names {key!r}, which is not a column of {self.argument}; it has {has}"
        )

    def by_position(self, option: str, given: Any) -> dict[int, Any]:
        """An option's value for each column, from one value, a sequence, or a dict by column."""
        if given is None:
            return {}
        if isinstance(given, str):
            return dict.fromkeys(range(self.n_columns), given)
        if hasattr(given, "items"):
            return {self.position(key, option): value for key, value in given.items()}
        given = given.tolist() if isinstance(given, np.ndarray) else given
        if not isinstance(given, Sequence) or len(given) != self.n_columns:
            raise ValueError(
                f"{option} must be a dict by column name or position, or have one entry for each "
                f"of {self.n_columns} columns; it is {given!r:.200}"
            )
        return dict(enumerate(given))

    @cached_property
    def array(self) -> NDArray[Any] | None:
        """The whole table as one numeric array, or None if it must be read column by column."""
        if self.library != "numpy":
            return numeric_array(self.native if self.library == "pandas" else self._frame)
        return self.native if self.names is None and self.native.dtype.kind not in "OUST" else None

    @cached_property
    def columns(self) -> list[Column]:
        labels = (column_label(self.names, j) for j in range(self.n_columns))
        if self.library == "pandas":
            return [pandas_column(series, next(labels)) for _, series in self.native.items()]
        if self.library != "numpy":
            return [narwhals_column(series, next(labels)) for series in self._frame.iter_columns()]
        arrays = self.native.T if self.names is None else self.native.values()
        return [read_column(array, next(labels), ColumnType()) for array in arrays]

    @property
    def is_single(self) -> bool:
        """Whether every column is float32."""
        arrays = [column.values for column in self.columns] if self.array is None else [self.array]
        return all(array.dtype.char == "f" for array in arrays)

    def numbers(self, *, trust_text: bool = False) -> Numbers:
        """The table as numbers. With `trust_text`, digits in text are numbers and never codes."""
        if self.array is not None:
            return to_numbers(self.array, self.argument)._replace(names=self.names)
        is_typed = self.library != "numpy"
        columns = [column_numbers(column, is_typed, trust_text) for column in self.columns]
        return side_by_side(columns, self.names)

    def column_of_vectors(self) -> Table:
        """If exactly one column holds vectors, a table with those as its rows. Else this table."""
        found = [j for j, column in enumerate(self.columns) if column.holds_collections]
        return self.select(found).unpacked() if len(found) == 1 else self

    def unpacked(self) -> Table:
        """If this is one column of vectors, the table that has them as its rows."""
        if self.n_columns > 1 or self.array is not None:
            return self
        if self.library not in ("numpy", "pandas"):
            rows = vectors_as_rows(self._frame[:, 0])
        elif self.library == "pandas" and hasattr(self.native.dtypes.iloc[0], "pyarrow_dtype"):
            rows = vectors_as_rows(as_frame(self.native.iloc[:, 0].array.__arrow_array__())[:, 0])
        else:
            rows = None
        if rows is None and _may_hold_vectors(self.columns[0]):
            rows = _stack_vectors(self.columns[0])
        return self if rows is None else Table(rows, self.argument)


def _may_hold_vectors(column: Column) -> bool:
    """Also looks among the levels, since `read_column` takes tuples for categories."""
    if column.levels and not column.type.category and isinstance(column.levels[0], tuple):
        return all(isinstance(cell, float | np.floating) for cell in column.levels[0])
    return column.holds_collections


def _stack_vectors(column: Column) -> NDArray[Any] | None:
    """The vectors as rows, masked where one is missing. None if the column holds sets."""
    cells = column.objects()
    present = [row for row, cell in enumerate(cells) if cell is not None]
    vectors = cells[present].tolist()
    if not all(isinstance(vector, list | tuple | np.ndarray) for vector in vectors):
        return None
    for row, vector in zip(present, vectors, strict=True):
        if len(vector) != len(vectors[0]):
            raise ValueError(
                f"{column.label} has {len(vectors[0])} values in row {present[0]} but "
                f"{len(vector)} in row {row}. Vectors must have one length; sets take "
                'metric="jaccard"'
            )
    stacked = as_array(vectors, column.label)
    if len(present) == len(column.values):
        return stacked
    rows = np.ma.array(np.zeros((len(column.values), *stacked.shape[1:]), stacked.dtype), mask=True)
    rows[present] = stacked
    return rows


def open_rows(X: Any, argument: str, *, unpack: bool = False) -> Table | Sparse:
    """X as a dense or a sparse table. With `unpack`, a column of vectors gives the rows."""
    if is_sparse(X):
        return read_sparse(X, argument)
    return Table(X, argument).unpacked() if unpack else Table(X, argument)


def check_width(table: Table | Sparse, n_columns: int, argument: str) -> None:
    if table.n_columns != n_columns:
        is_row = isinstance(table, Table) and table.is_flat and table.n == n_columns
        raise ValueError(
            f"{argument} has {count(table.n_columns, 'column')} where {n_columns} "
            f"{'is' if n_columns == 1 else 'are'} expected"
            + ("; pass one row as [row]" if is_row else "")
        )


def read_numbers(X: Any, argument: str = "X") -> Numbers:
    return Table(X, argument).numbers()
