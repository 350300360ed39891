"""Sparse rows, read from SciPy's arrays without importing SciPy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _native
from .._core.arrays import renumber_kept
from .._core.machine import require_memory
from .._core.sorting import argsort
from .._core.types import Flags, Indices
from .._storage import Record, require


class Sparse(Record, kw_only=False):
    """A matrix in CSR format. The columns within a row are sorted and distinct."""

    values: Annotated[NDArray[Any], "entries"]
    columns: Annotated[Indices, "entries"]
    starts: Annotated[Indices, "*"]  # where each row's entries start, and where the last row's end
    n_columns: int

    def __post_init__(self) -> None:
        _check_layout(len(self.values), self.columns, self.starts, self.n_columns)

    @classmethod
    def from_dense(cls, rows: NDArray[Any]) -> Sparse:
        n, d = rows.shape
        places = np.flatnonzero(rows != 0)
        starts = np.searchsorted(places, np.arange(n + 1) * d)
        values = rows.take(places).astype(rows.dtype if rows.dtype.kind == "f" else float)
        return _unchecked(values, places - places // d * d, starts, d)

    @classmethod
    def from_entries(
        cls, rows: Indices, columns: Indices, values: NDArray[Any], shape: tuple[int, int]
    ) -> Sparse:
        """From entries that are sorted by row and then by column."""
        return cls(values, columns, np.searchsorted(rows, np.arange(shape[0] + 1)), shape[1])

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.n_columns

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype

    @property
    def is_single(self) -> bool:
        return self.dtype == np.float32

    def __getitem__(self, rows: Any) -> Sparse:
        """A copy of some rows: positions, flags or a slice."""
        firsts = self.starts[:-1][rows]
        lengths = self.starts[1:][rows] - firsts
        starts = np.concatenate([[0], np.cumsum(lengths)])
        entries = np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1])
        return Sparse(self.values[entries], self.columns[entries], starts, self.n_columns)

    def astype(self, dtype: DTypeLike, copy: bool = False) -> Sparse:
        values = self.values.astype(dtype, copy=copy)
        return self if values is self.values else self.with_values(values)

    def with_values(self, values: NDArray[Any]) -> Sparse:
        """A matrix with the same pattern of entries and other values."""
        return _unchecked(
            values.reshape(self.values.shape), self.columns, self.starts, self.n_columns
        )

    def where(self, kept: Flags) -> Sparse:
        """The matrix with only the entries that `kept` flags."""
        if kept.all():
            return self
        entries = np.flatnonzero(kept)
        starts = np.searchsorted(entries, self.starts)
        return _unchecked(self.values[entries], self.columns[entries], starts, self.n_columns)

    def of_columns(self, kept: Flags) -> Sparse:
        """The matrix with only the columns that `kept` flags."""
        rows = self.where(kept[self.columns])
        return _unchecked(
            rows.values, renumber_kept(rows.columns, kept), rows.starts, int(kept.sum())
        )

    def entry_rows(self) -> Indices:
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def transposed(self) -> Sparse:
        order = argsort(self.columns)
        entries = self.columns[order], self.entry_rows()[order], self.values[order]
        return Sparse.from_entries(*entries, (self.n_columns, len(self)))

    def is_symmetric(self) -> bool:
        mirrored = self.transposed()
        return (
            np.array_equal(mirrored.starts, self.starts)
            and np.array_equal(mirrored.columns, self.columns)
            and np.allclose(mirrored.values, self.values, atol=0)
        )

    def toarray(self) -> NDArray[Any]:
        """The dense matrix. It is meant for a few rows, such as initial centres."""
        what = f"{len(self):,} dense rows of {self.n_columns:,} columns"
        require_memory(len(self) * self.n_columns * 8, what, "Drop rare columns.")
        dense = np.zeros(self.shape, self.dtype)
        dense[self.entry_rows(), self.columns] = self.values
        return dense

    def _check(self) -> None:
        require(self.values.dtype in (np.float32, np.float64), "its values are not floats")


Rows: TypeAlias = NDArray[Any] | Sparse


def stack(parts: Sequence[Any]) -> Rows:
    """Dense or sparse rows, one part after another."""
    if not isinstance(parts[0], Sparse):
        return np.concatenate(parts)
    lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    values = np.concatenate([part.values for part in parts])
    columns = np.concatenate([part.columns for part in parts])
    return Sparse(values, columns, np.cumsum(lengths), parts[0].n_columns)


def is_sparse(X: Any) -> bool:
    return hasattr(type(X), "tocsr")


def read_sparse(X: Any, argument: str, *, keep_zeros: bool = False) -> Sparse:
    """A checked copy of a SciPy matrix. Its values are shared if they are sorted CSR floats."""
    if X.dtype.kind not in "biuf":
        raise TypeError(f"{argument} must hold real numbers, not {X.dtype}")
    try:
        if (rows := _sorted_rows(X)) is None:
            rows = _sorted_rows(_converted(X))
    except ValueError as error:
        raise ValueError(f"{argument} is a malformed sparse matrix: {error}") from None
    if rows is None:
        raise ValueError(f"{argument} is a malformed sparse matrix: its indices cannot be sorted")
    if rows.n_columns == 0:
        raise ValueError(f"{argument} has no columns")
    return rows if keep_zeros else rows.where(rows.values != 0)


def _unchecked(values: NDArray[Any], columns: Indices, starts: Indices, n_columns: int) -> Sparse:
    """A `Sparse` whose layout is known to be valid, and is not checked again."""
    rows = object.__new__(Sparse)
    vars(rows).update(values=values, columns=columns, starts=starts, n_columns=n_columns)
    return rows


def _sorted_rows(X: Any) -> Sparse | None:
    """None unless X is in CSR format, with sorted columns that are in range."""
    if X.format != "csr" or X.ndim != 2:
        return None
    count, d = _count_entries(X, X.shape[0]), int(X.shape[1])
    columns = np.require(X.indices[:count], np.intp, ["C", "A", "E"])
    starts = np.require(X.indptr, np.intp, ["C", "A", "E"])
    _check_starts(count, starts)
    if not _native.columns_are_sorted(_native.ThreadPool(1), columns, starts, d):
        return None
    values = np.require(X.data[:count], "f" if X.dtype.char == "f" else "d", ["C", "A", "E"])
    return _unchecked(values, columns, starts, d)


def _converted(X: Any) -> Any:
    """X as sorted CSR. The indices are checked first, as SciPy's conversions trust them."""
    if X.format in ("csr", "csc", "bsr"):
        shape = np.array((1, *X.shape)[-2:]) // getattr(X, "blocksize", 1)
        n, d = shape[::-1] if X.format == "csc" else shape
        count = _count_entries(X, n)
        _check_layout(count, X.indices[:count], X.indptr, d)
    if X.ndim > 2:
        raise ValueError(f"it has {X.ndim} dimensions")
    if X.format in ("csr", "csc") and X.ndim == 2 and X.shape[1] <= X.indptr[-1]:
        X = X.tocsc().tocsr()  # counting is faster than sorting, unless most columns are empty
        X.sum_duplicates()
        return X
    X = X.copy().tocoo()  # a new COO array checks its coordinates
    X.has_canonical_format = False
    return (X.reshape(-1, 1) if X.ndim == 1 else X).tocsr()


def _count_entries(X: Any, n: int) -> int:
    if len(X.indptr) != n + 1 or not 0 <= X.indptr[-1] <= len(X.data) == len(X.indices):
        raise ValueError("indptr does not fit its shape and its data")
    return int(X.indptr[-1])


def _check_starts(count: int, starts: Indices) -> None:
    if starts[0] != 0 or starts[-1] != count or (starts[1:] < starts[:-1]).any():
        raise ValueError("indptr must rise from 0 to the number of entries")


def _check_layout(count: int, columns: Indices, starts: Indices, n_columns: int) -> None:
    _check_starts(count, starts)
    if len(columns) != count or (count and not 0 <= columns.min() <= columns.max() < n_columns):
        raise ValueError(f"it needs an index from 0 to {n_columns - 1} for each entry")
