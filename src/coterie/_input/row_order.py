"""Finds the rows of a fit in a table that has since been sorted, shuffled or renumbered."""

from __future__ import annotations

import sys
import zlib
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.arrays import expand
from .._core.pandas_index import FromIndex, defer_index, is_pandas_index
from .._core.types import Flags, Indices
from .._storage import Record
from .floats import Numbers
from .frames import is_pandas
from .sparse import Sparse

Hashes: TypeAlias = NDArray[np.uint64]
_SAME_ORDER = slice(None)
_TREND_ROWS = 64
_HASHED_INDEX: Any = FromIndex(
    lambda index: sys.modules["pandas"].util.hash_pandas_object(index).to_numpy()
)


class RowKeys(Record, kw_only=False):
    """For each row of a table, a hash of its fitted columns and one of its pandas index.

    `trend` is a hash of whether those columns rise or fall from one sampled row to the next. It
    depends on the order of the rows, but does not change when the columns are scaled.
    """

    values: Annotated[Hashes | None, "n"] = None
    trend: int | None = None
    index: Annotated[Hashes | None, "n"] = _HASHED_INDEX

    def __post_init__(self) -> None:
        defer_index(self, "index")

    @property
    def has_index(self) -> bool:
        return "_pandas_index" in vars(self) or self.index is not None


def hash_rows(pool: _native.ThreadPool, rows: Numbers, dropped: Flags) -> RowKeys | None:
    """The keys of unscaled rows; a dropped row's is 0. None unless the rows are dense floats."""
    if isinstance(rows.values, Sparse) or rows.values.dtype.kind != "f":
        return None
    hashes = np.empty(len(rows.values), np.uint64)
    _native.hash_rows(pool, rows.values, hashes)
    hashes = expand(hashes, dropped, 0)
    sample = rows.values[:: len(hashes) // _TREND_ROWS + 1]
    return RowKeys(hashes, zlib.crc32(np.greater(sample[1:], sample[:-1]).tobytes()))


def row_keys(X: Any, of_values: RowKeys | None = None) -> RowKeys | None:
    """Adds X's pandas index, if it has one, to the keys of its values."""
    if not is_pandas_index(index := getattr(X, "index", None)):
        return of_values
    return RowKeys(of_values.values, of_values.trend, index) if of_values else RowKeys(index=index)


def positions_in(source: Any, rows: Any) -> Indices | slice:
    """For each of `rows`, where `source` has it. Each is a result, a table or a series.

    An index may have been reset, so the values come first: they decide if both have the same ones,
    or scaled ones in the same order. Next comes a unique index that both share, and then position.
    """
    theirs, ours = _keys(source, rows), _keys(rows, source)
    if theirs is None or ours is None:
        return _SAME_ORDER
    by_index = _by_index(theirs, ours)
    if theirs.values is None or ours.values is None or len(theirs.values) != len(ours.values):
        return by_index
    for positions in by_index, _SAME_ORDER:  # the index also tells copies of a row apart
        if np.array_equal(theirs.values[positions], ours.values):
            return positions
    if (by_values := _permutation(theirs.values, ours.values)) is not None:
        return by_values
    return _SAME_ORDER if theirs.trend == ours.trend else by_index


def _keys(rows: Any, other: Any) -> RowKeys | None:
    """A result's own keys; or a table's, whose values are read by the schema of `other`."""
    if isinstance(rows, Record):
        return getattr(rows, "_row_keys", None)
    fitted = vars(other).get("_row_keys") if isinstance(other, Record) else None
    has_values = fitted is not None and fitted.values is not None and other.schema is not None
    return row_keys(rows, other.schema.hash_table(rows) if has_values else None)


def _by_index(theirs: RowKeys, ours: RowKeys) -> Indices | slice:
    if not (theirs.has_index and ours.has_index):
        return _SAME_ORDER
    first, second = vars(theirs).get("_pandas_index"), vars(ours).get("_pandas_index")
    if first is not None and second is not None and first.equals(second):
        return _SAME_ORDER
    assert theirs.index is not None
    assert ours.index is not None
    positions = _permutation(theirs.index, ours.index, must_be_unique=True)
    return _SAME_ORDER if positions is None else positions


def _permutation(theirs: Hashes, ours: Hashes, must_be_unique: bool = False) -> Indices | None:
    """Positions such that ``theirs[positions] == ours``, if there are any."""
    their_order, our_order = np.argsort(theirs, kind="stable"), np.argsort(ours, kind="stable")
    ranked = theirs[their_order]
    if not np.array_equal(ranked, ours[our_order]):
        return None
    if must_be_unique and (ranked[1:] == ranked[:-1]).any():
        return None
    positions = np.empty(len(ours), np.intp)
    positions[our_order] = their_order
    return positions


def in_fit_order(result: Any, X: Any) -> Any:
    """X with its rows in the order of the fit. A frame of distances has its columns moved too."""
    if isinstance(positions := positions_in(X, result), slice):
        return X
    is_square = is_pandas(X) and X.ndim == 2 and X.columns.equals(X.index)
    return X.iloc[positions, positions] if is_square else select_rows(X, positions)


def select_rows(X: Any, rows: Indices) -> Any:
    """Some rows of any table or column, as one of the same kind."""
    if isinstance(X, dict):
        return {name: select_rows(column, rows) for name, column in X.items()}
    if isinstance(X, list | tuple):
        return [X[row] for row in rows]
    if type(X).__module__.startswith("pyarrow"):
        return _without_string_views(X).take(rows)
    return X.take(rows) if hasattr(X, "iloc") else X[rows]


def _without_string_views(X: Any) -> Any:
    """Arrow cannot take rows from views of strings, which Polars hands to it."""
    arrow = sys.modules["pyarrow"]
    if not hasattr(X, "schema"):
        return X.cast(arrow.large_string()) if X.type == "string_view" else X
    fields = [f.with_type(arrow.large_string()) if f.type == "string_view" else f for f in X.schema]
    return X.cast(arrow.schema(fields, X.schema.metadata))
