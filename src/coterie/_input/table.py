"""Arrays, lists and data frames, read as numbers."""

from __future__ import annotations

import decimal
import numbers
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._types import Doubles, Floats

_EXACT_INTEGERS = 2**53


class Table(NamedTuple):
    values: Floats  # C-ordered; NaN is missing
    fine: Doubles | None = None  # what `values` lacks of timestamps and 64-bit integers
    columns: tuple[Hashable, ...] | None = None
    temporal: tuple[int, ...] = ()  # the columns of dates and durations, read as seconds

    def column_name(self, position: int) -> str:
        return f"column {position if self.columns is None else repr(self.columns[position])}"

    def take(self, rows: NDArray[Any]) -> Table:
        fine = None if self.fine is None else self.fine[rows]
        return self._replace(values=self.values[rows], fine=fine)


def as_frame(X: Any, argument: str = "X") -> Any:
    """A narwhals frame for a data frame or a series, else None."""
    if isinstance(X, np.ndarray | list | tuple):
        return None
    import narwhals as nw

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
        raise ValueError(f"{argument} must have rows of one length") from error
    if array.dtype.kind in "US" and not isinstance(X, np.ndarray):
        return np.array(X, object)  # keeps the numbers that stand beside the text
    return array


def read_table(X: Any, argument: str = "X") -> Table:
    frame = as_frame(X, argument)
    table = _read_array(as_array(X, argument), argument) if frame is None else _read_frame(frame)
    if table.values.shape[1] == 0:
        raise ValueError(f"{argument} has no columns")
    return table


def _read_array(array: NDArray[Any], argument: str) -> Table:
    if array.dtype.names:
        fields = [_to_floats(array[name], f"column {name!r}") for name in array.dtype.names]
        return _join(fields, array.dtype.names, len(array))
    if array.ndim not in (1, 2):
        found = f"has shape {array.shape}" if array.ndim else f"is a {type(array.item()).__name__}"
        raise ValueError(f"{argument} must be a table of rows and columns; it {found}")
    if array.ndim == 1:
        array = array[:, np.newaxis]
    if array.dtype.kind in "OUST":
        columns = [_to_floats(column, f"column {j}") for j, column in enumerate(array.T)]
        return _join(columns, None, len(array))
    values, fine, temporal = _to_floats(array, argument)
    if not (values.flags.c_contiguous and values.flags.aligned):
        values = values.copy()
    return Table(values, fine, None, tuple(range(array.shape[1])) if temporal else ())


def _read_frame(frame: Any) -> Table:
    columns = [_to_floats(_to_numpy(s), f"column {s.name!r}") for s in frame.iter_columns()]
    return _join(columns, tuple(frame.columns), len(frame))


def _to_numpy(series: Any) -> NDArray[Any]:
    import narwhals as nw

    dtype = series.dtype
    if dtype in (nw.Categorical, nw.Enum):
        raise _not_numeric(f"column {series.name!r}", "categories")
    if dtype == nw.Datetime and dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if (dtype.is_integer() or dtype == nw.Boolean) and series.null_count():
        return np.ma.array(series.fill_null(series.max() or 0).to_numpy(), mask=series.is_null())
    array = series.to_numpy()
    return np.ma.array(array, mask=series.is_null()) if array.dtype == object else array


class _Numbers(NamedTuple):
    values: Floats
    fine: Doubles | None = None
    temporal: bool = False


def _to_floats(array: NDArray[Any], what: str) -> _Numbers:
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray):
        present = ~np.ma.getmaskarray(array)
        found = _to_floats(array.data[present], what)
        values = np.full(array.shape, np.nan, found.values.dtype)
        values[present] = found.values
        if found.fine is None:
            return found._replace(values=values)
        fine = np.zeros(array.shape)
        fine[present] = found.fine
        return found._replace(values=values, fine=fine)

    array, kind = np.asarray(array), array.dtype.kind
    if kind == "f":
        return _Numbers(array.astype("f" if array.itemsize == 4 else "d", "C", copy=False))
    if kind in "iu" and array.size and max(int(array.max()), -int(array.min())) > _EXACT_INTEGERS:
        fine = array % 2048
        return _Numbers((array - fine).astype(float, "C"), fine.astype(float))
    if kind in "biu":
        return _Numbers(array.astype(float, "C"))
    if kind in "mM":
        whole = array.astype(f"{kind}8[s]")
        seconds = np.where(np.isnat(whole), np.nan, whole.astype(np.int64))
        return _Numbers(seconds, np.nan_to_num((array - whole) / np.timedelta64(1, "s")), True)
    if kind == "c":
        raise TypeError(f"{what} is complex; pass its real and imaginary parts as columns")
    return _from_objects(array.tolist(), what)


def _from_objects(items: list[Any], what: str) -> _Numbers:
    for kind in dict.fromkeys(map(type, items)):
        if not issubclass(kind, numbers.Real | decimal.Decimal | np.bool_ | None):
            example = next(item for item in items if type(item) is kind)
            held = "text" if issubclass(kind, str | bytes) else f"{kind.__name__} objects"
            raise _not_numeric(what, f"{held}, such as {example!r:.60}")
    return _Numbers(np.array(items, float))


def _not_numeric(what: str, held: str) -> ValueError:
    return ValueError(
        f"{what} holds {held}, where numbers are needed. Drop it, convert it to numbers, or give "
        'it as names=; for mixed columns use kprototypes, or kmedoids with metric="gower"'
    )


def _join(columns: list[_Numbers], names: tuple[Hashable, ...] | None, n: int) -> Table:
    if not columns:
        return Table(np.empty((n, 0)))
    values = np.ascontiguousarray(np.array([column.values for column in columns]).T)
    fine = None
    if any(column.fine is not None for column in columns):
        fine = np.column_stack([np.zeros(n) if c.fine is None else c.fine for c in columns])
    return Table(values, fine, names, tuple(j for j, c in enumerate(columns) if c.temporal))
