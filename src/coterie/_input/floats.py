"""Arrays of any NumPy type as the floats that C reads, and times back from them."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.arrays import row_blocks
from .._core.types import Doubles, Floats

MAX_EXACT_INTEGER = 2**53
_SINGLE, _DOUBLE = np.dtype("f"), np.dtype("d")
_MAX_CONVERTED_AT_ONCE = 1 << 20  # values; more would hold up Ctrl-C
_MAX_NARROW_COLUMNS = 32  # up to this many, NumPy is slow to turn a frame's columns into rows


class Numbers(NamedTuple):
    """A column or a table as it was read: unscaled, and NaN where a value is missing."""

    values: Any  # C-ordered floats or a `Sparse`, unless a metric reads its cells otherwise
    low_digits: Doubles | None = None  # what `values` cannot hold of timestamps and 64-bit integers
    names: tuple[Hashable, ...] | None = None
    times: tuple[str, ...] = ()  # of each column: "" or its kind of time. Empty if none has any
    precision: Doubles | float = 0.0  # of each column: the epsilon of its float type, or 0 if exact

    def label(self, position: int) -> str:
        return column_label(self.names, position)

    def take(self, rows: NDArray[Any]) -> Numbers:
        low_digits = None if self.low_digits is None else self.low_digits[rows]
        return self._replace(values=self.values[rows], low_digits=low_digits)

    def rounded(self) -> NDArray[Any]:
        """The values plus their low digits, which rounds timestamps and 64-bit integers."""
        return self.values if self.low_digits is None else self.values + self.low_digits


def column_label(names: Sequence[Hashable] | None, position: int) -> str:
    return f"column {position if names is None else repr(names[position])}"


def side_by_side(columns: Sequence[Numbers], names: tuple[Hashable, ...] | None) -> Numbers:
    low_digits, n = None, len(columns[0].values)
    if any(column.low_digits is not None for column in columns):
        low_digits = _column_stack(
            [np.zeros(n) if c.low_digits is None else c.low_digits for c in columns]
        )
    times = tuple("".join(column.times) for column in columns)
    precision = np.array([column.precision for column in columns])
    values = _column_stack([column.values for column in columns])
    return Numbers(values, low_digits, names, times if any(times) else (), precision)


def _column_stack(columns: list[Floats]) -> Any:
    """As `np.column_stack`, but faster: it fills a block of rows that stays in the cache."""
    dtype = np.result_type(*{column.dtype for column in columns})
    table, step = np.empty((len(columns[0]), len(columns)), dtype), 4096
    for first in range(0, len(table), step):
        table.T[:, first : first + step] = [column[first : first + step] for column in columns]
    return table


def exceeds_float_precision(array: NDArray[Any]) -> bool:
    """Whether it may hold distinct values that float64 cannot tell apart."""
    if array.dtype.kind in "iu" and array.itemsize == 8 and array.size:
        values = np.ma.getdata(array)
        return max(int(values.max()), -int(values.min())) > MAX_EXACT_INTEGER
    return array.dtype.kind in "mM"


def to_numbers(array: NDArray[Any], label: str) -> Numbers:
    """C-ordered floats, in an array of the same shape."""
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray):
        is_missing = np.ma.getmaskarray(array)
        found = to_numbers(np.where(is_missing, np.zeros((), array.dtype), array.data), label)
        found.values[is_missing] = np.nan
        return found

    array, kind = np.asarray(array), array.dtype.kind
    if kind in "iu" and exceeds_float_precision(array):
        low_digits = array % 2**11  # a float64 holds the other 53 bits
        return Numbers((array - low_digits).astype(float, "C"), low_digits.astype(float, "C"))
    if kind in "biu":
        return Numbers(as_floats(array))
    if kind == "f":
        return Numbers(as_floats(array), precision=2.0**-23 if array.itemsize <= 4 else 2.0**-52)
    if kind in "mM":
        return _to_seconds(array)
    if kind == "c":
        raise TypeError(f"{label} is complex; pass its real and imaginary parts as columns")
    raise TypeError(f"{label} has the type {array.dtype}, where numbers are needed")


def as_floats(array: NDArray[Any], double: bool = False) -> Floats:
    """An aligned, C-ordered array of float64. Float32 stays float32, unless `double` is set."""
    given, flags = array.dtype, array.flags
    dtype = _SINGLE if given.char == "f" and not double else _DOUBLE
    if given == dtype and flags.c_contiguous and flags.aligned:
        return array
    is_narrow = array.ndim == 2 and array.shape[1] <= _MAX_NARROW_COLUMNS
    if is_narrow and given == dtype and flags.f_contiguous and flags.aligned:
        rows = np.empty(array.shape, dtype)
        _native.transpose(_native.ThreadPool(1), array.T, rows)
        return rows
    if array.size <= _MAX_CONVERTED_AT_ONCE and given.itemsize <= 8:
        return array.astype(dtype, "C")
    converted = np.empty(array.shape, dtype)
    with np.errstate(over="ignore"):
        for block in row_blocks(len(array), math.prod(array.shape[1:])):
            converted[block] = array[block]
    return converted


def _to_seconds(array: NDArray[Any]) -> Numbers:
    """Dates or durations as whole seconds, with the fractions as their low digits."""
    kind = array.dtype.kind
    whole = array.astype(f"{kind}8[s]", "C")
    seconds = np.where(np.isnat(whole), np.nan, whole.astype(np.int64))
    if np.datetime_data(array.dtype)[0] in "YM":  # too uneven to subtract seconds from
        array = whole
    fractions = np.nan_to_num((array - whole) / np.timedelta64(1, "s"))
    times = ("times" if kind == "M" else "durations",) * math.prod(array.shape[1:])
    return Numbers(seconds, np.ascontiguousarray(fractions), times=times)


def from_seconds(seconds: Doubles, time: str) -> NDArray[Any]:
    """Dates or durations of a NumPy type, rounded to the microsecond or to its coarser unit."""
    dtype = np.dtype(time)
    microseconds = f"{dtype.kind}8[us]"
    unit = np.ones((), np.int64).astype(dtype).astype(microseconds).astype(np.int64)
    return (np.round(seconds * 1e6) + unit // 2).astype(microseconds).astype(dtype)
