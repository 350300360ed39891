"""One column of any library's table, as a NumPy array."""

from __future__ import annotations

import datetime
import decimal
import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.cached import cached_property
from .._core.sorting import factorize_present
from .._core.types import Indices
from .._storage import Record
from .floats import Numbers, to_numbers

COLLECTIONS = (set, frozenset, list, np.ndarray)
_ABSENT = {"NoneType", "NAType", "NaTType", "MaskedConstant"}
_MAY_BE_NAN = (float, np.floating, np.datetime64, np.timedelta64, decimal.Decimal)


class ColumnType(Record, kw_only=False):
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
    type: ColumnType = ColumnType()  # noqa: RUF009 (it is frozen)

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
        items = [None if is_absent(item) else item for item in items]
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
    kept = [bool(v.strip()) if isinstance(v, (str, bytes)) else not is_absent(v) for v in levels]
    if not all(kept):
        codes = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[codes]
        levels = [level for level, keep in zip(levels, kept, strict=True) if keep]
    return Column(label, codes, levels, type_)


def is_absent(item: Any) -> bool:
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
