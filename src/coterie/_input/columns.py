"""One column of any library's table, as a NumPy array; and such an array as numbers."""

from __future__ import annotations

import datetime
import decimal
import math
import numbers
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._cached import cached_property
from .._sorting import factorize_present
from .._types import Doubles, Floats, Indices

COLLECTIONS = (set, frozenset, list, np.ndarray)
_ABSENT = {"NoneType", "NAType", "NaTType", "MaskedConstant"}
_MAY_BE_NAN = (float, np.floating, np.datetime64, np.timedelta64, decimal.Decimal)
EXACT_INTEGERS = 2**53
_SINGLE, _DOUBLE = np.dtype("f"), np.dtype("d")
_BAND_VALUES = 1 << 20


@dataclass(frozen=True)
class ColumnType:
    """Enough to make a column like the user's again."""

    name: str = "object"  # as pandas prints it, or as narwhals calls it
    category: bool = False
    ordered: bool = False
    time: str = ""  # NumPy's type, for dates and durations
    zone: str | None = None


@dataclass(frozen=True)
class Column:
    label: str  # for messages
    values: NDArray[Any]  # perhaps masked. With levels, positions among them, and -1 is missing
    levels: Sequence[Any] | None = None
    type: ColumnType = ColumnType()

    @cached_property
    def factorized(self) -> tuple[Indices, Sequence[Any]]:
        """Positions and levels, whatever the type."""
        if self.levels is not None:
            return self.values, self.levels
        values, kind = np.ma.getdata(self.values), self.values.dtype.kind
        if kind == "O":
            raise ValueError(
                f'{self.label} holds collections. A column of sets takes metric="jaccard", alone'
            )
        if len(values) == 1 and values is self.values and kind not in "mM":  # as in `predict`
            (item,) = values.tolist()
            return (np.zeros(1, np.intp), [item]) if item == item else (np.full(1, -1), [])
        codes, distinct = factorize_present(self.values)
        if kind not in "mM":
            return codes, distinct.tolist()
        coarse = distinct.astype(f"{kind}8[us]")  # all that Python's own types hold
        return codes, [a.item() if a == b else b for a, b in zip(coarse, distinct, strict=True)]

    @property
    def is_empty(self) -> bool:
        return not (self.factorized[0] >= 0).any()

    def objects(self) -> NDArray[Any]:
        """With None where a value is missing."""
        if self.levels is None and self.values.dtype == object:
            return self.values
        codes, levels = self.factorized
        return np.fromiter([*levels, None], object)[codes]


def read_column(values: NDArray[Any], label: str, type_: ColumnType) -> Column:
    """Objects take the NumPy type that suits them all; failing that, they are levels."""
    if values.dtype.kind in "OUST":
        items = values.tolist()
        types = set(map(type, items))
        if types == {str} and (column := listed_column(items, label, type_)).levels:
            return column
        if types == {float} or types == {bool} or (types == {int} and max(map(abs, items)) < 2**63):
            return Column(label, np.array(items), None, type_)
        items = [None if _is_absent(item) else item for item in items]
        if any(issubclass(found, COLLECTIONS) for found in types if found.__name__ not in _ABSENT):
            return Column(label, np.fromiter(items, object), None, type_)
        column = listed_column(items, label, type_)
        if (typed := _typed(column.levels or [])) is None:
            return column
        typed = np.append(typed, np.zeros(1, typed.dtype))[column.values]
        values = np.ma.array(typed, mask=column.values < 0)
    if values.dtype.kind in "mM":
        type_ = replace(type_, time=values.dtype.name)
    return Column(label, values, None, type_)


def listed_column(items: list[Any], label: str, type_: ColumnType) -> Column:
    """Each distinct item but None is a level."""
    try:
        levels = [item for item in dict.fromkeys(items) if item is not None]
    except TypeError as error:
        raise TypeError(f"{label} holds an {error}") from None
    positions = {item: position for position, item in enumerate(levels)} | {None: -1}
    return coded_column(np.fromiter(map(positions.get, items), int), levels, label, type_)


def coded_column(codes: Indices, levels: Sequence[Any], label: str, type_: ColumnType) -> Column:
    """Blank text is missing: it is how some readers give an empty cell."""
    kept = [bool(v.strip()) if isinstance(v, (str, bytes)) else not _is_absent(v) for v in levels]
    if not all(kept):
        codes = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[codes]
        levels = [level for level, keep in zip(levels, kept, strict=True) if keep]
    return Column(label, codes, levels, type_)


def _is_absent(item: Any) -> bool:
    if isinstance(item, _MAY_BE_NAN):
        return bool(item != item)
    return type(item).__name__ in _ABSENT


def _typed(items: Sequence[Any]) -> NDArray[Any] | None:
    types = set(map(type, items))

    def all_are(wanted: Any) -> bool:
        return all(issubclass(found, wanted) for found in types)

    if not types:
        return np.empty(0)
    if all(hasattr(found, "asm8") for found in types):  # pandas' times, which have nanoseconds
        return np.array([item.asm8 for item in items]) if len(types) == 1 else None
    if all_are(datetime.timedelta | np.timedelta64):
        return np.array(items, "m8[us]")
    if all_are(datetime.date | np.datetime64):
        return np.array([_in_utc(item) for item in items], "M8[us]")
    if all_are(datetime.time):
        day = datetime.date(1970, 1, 1)
        moments = [_in_utc(datetime.datetime.combine(day, item)) for item in items]
        return np.array(moments, "M8[us]").view("m8[us]")
    if all_are(numbers.Real | decimal.Decimal | np.bool_):
        array = np.array(items)
        return np.array(list(map(_as_float, items))) if array.dtype == object else array
    return None


def _as_float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf


def _in_utc(moment: Any) -> Any:
    if getattr(moment, "tzinfo", None) is None:
        return moment
    return moment.astimezone(datetime.UTC).replace(tzinfo=None)


class Numbers(NamedTuple):
    values: Floats
    fine: Doubles | None = None  # what `values` lacks of timestamps and 64-bit integers
    temporal: bool = False  # dates and durations, in seconds


def column_numbers(column: Column) -> Numbers:
    if column.levels is None and column.values.dtype != object:
        return to_numbers(column.values, column.label)
    if column.levels is not None and column.is_empty:
        return Numbers(np.full(len(column.values), np.nan))
    items = [item for item in column.levels or column.values if item is not None]
    example = min(items[:10_000], key=_reads_as_number)
    held = "text" if isinstance(example, str | bytes) else f"{type(example).__name__} objects"
    raise ValueError(
        f"{column.label} holds {'categories' if column.type.category else held}, such as "
        f"{example!r:.60}, where numbers are needed. Drop it, convert it to numbers, or give it to "
        "a fit as names=; for mixed columns use kprototypes, or kmedoids with "
        'metric="gower"'
    )


def _reads_as_number(item: Any) -> bool:
    try:
        float(item)
    except (TypeError, ValueError):
        return False
    return True


def outgrows_floats(array: NDArray[Any]) -> bool:
    """Whether it may hold distinct values that float64 cannot tell apart."""
    if array.dtype.kind in "iu" and array.itemsize == 8 and array.size:
        values = np.ma.getdata(array)
        return max(int(values.max()), -int(values.min())) > EXACT_INTEGERS
    return array.dtype.kind in "mM"


def to_numbers(array: NDArray[Any], label: str) -> Numbers:
    """C-ordered floats, in an array of the same shape."""
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray):
        absent = np.ma.getmaskarray(array)
        found = to_numbers(np.where(absent, np.zeros((), array.dtype), array.data), label)
        found.values[absent] = np.nan
        return found

    array, kind = np.asarray(array), array.dtype.kind
    if kind in "iu" and outgrows_floats(array):
        fine = array % 2048
        return Numbers((array - fine).astype(float, "C"), fine.astype(float, "C"))
    if kind in "biuf":
        return Numbers(as_floats(array))
    if kind in "mM":
        whole = array.astype(f"{kind}8[s]", "C")
        seconds = np.where(np.isnat(whole), np.nan, whole.astype(np.int64))
        if np.datetime_data(array.dtype)[0] in "YM":  # too uneven to subtract seconds from
            array = whole
        fractions = np.nan_to_num((array - whole) / np.timedelta64(1, "s"))
        return Numbers(seconds, np.ascontiguousarray(fractions), True)
    if kind == "c":
        raise TypeError(f"{label} is complex; pass its real and imaginary parts as columns")
    raise TypeError(f"{label} has the type {array.dtype}, where numbers are needed")


def bands(array: NDArray[Any]) -> Iterator[slice]:
    """Runs of rows, each short enough for Ctrl-C to wait for NumPy."""
    step = _BAND_VALUES // max(1, math.prod(array.shape[1:])) + 1
    return (slice(first, first + step) for first in range(0, len(array), step))


def as_floats(array: NDArray[Any], double: bool = False) -> Floats:
    """As C reads them. Only float32 stays narrow, unless they are to be `double`."""
    given, flags = array.dtype, array.flags
    dtype = _SINGLE if given.char == "f" and not double else _DOUBLE
    if given == dtype and flags.c_contiguous and flags.aligned:
        return array
    if array.size <= _BAND_VALUES and given.itemsize <= 8:
        return array.astype(dtype, "C")
    converted = np.empty(array.shape, dtype)
    with np.errstate(over="ignore"):
        for band in bands(array):
            converted[band] = array[band]
    return converted


def from_seconds(seconds: Doubles, time: str) -> NDArray[Any]:
    """Dates or durations of a NumPy type, rounded to the microsecond or to its coarser unit."""
    dtype = np.dtype(time)
    half = np.ones((), np.int64).astype(dtype).astype(f"{dtype.kind}8[us]").astype(np.int64) // 2
    return (np.round(seconds * 1e6) + half).astype(f"{dtype.kind}8[us]").astype(dtype)
