"""One column of any library's table, as a NumPy array."""

from __future__ import annotations

import datetime
import decimal
import itertools
import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.arrays import cluster_totals, look_up, renumber_kept
from .._core.cached import cached_property
from .._core.sorting import factorize_present
from .._core.types import Indices
from .._storage import Record

COLLECTIONS = (set, frozenset, list, np.ndarray)
FEW_ROWS = 5  # up to this many can look like ids, a total or an empty column by chance
_MISSING_TYPES = {"NoneType", "NAType", "NaTType", "MaskedConstant"}
_MAY_BE_NAN = (float, np.floating, np.datetime64, np.timedelta64, decimal.Decimal)


class ColumnType(Record, kw_only=False):
    """What is needed of a column's type to return centres and profiles in that type."""

    name: str = "object"  # as pandas prints it, or as narwhals calls it
    category: bool = False
    ordered: bool = False
    time: str = ""  # NumPy's type, for dates and durations
    zone: str | None = None


@dataclass(frozen=True)
class Column:
    label: str  # for messages
    values: NDArray[Any]  # may be masked. If there are levels: codes, with -1 for missing
    levels: Sequence[Any] | None = None
    type: ColumnType = ColumnType()  # noqa: RUF009 (it is frozen)

    @cached_property
    def factorized(self) -> tuple[Indices, Sequence[Any]]:
        """A code for each row and the distinct values, as from ``pandas.factorize``."""
        if self.levels is not None:
            return self.values, self.levels
        kind = self.values.dtype.kind
        if kind == "O":
            raise ValueError(
                f"{self.label} holds collections. Pass a column of vectors alone, and so a column "
                'of sets, with metric="jaccard"'
            )
        codes, distinct = factorize_present(self.values)
        if kind not in "mM":
            return codes, distinct.tolist()
        # Python's own types stop at microseconds, so a finer time stays a NumPy scalar.
        coarse = distinct.astype(f"{kind}8[us]")
        return codes, [a.item() if a == b else b for a, b in zip(coarse, distinct, strict=True)]

    @property
    def is_empty(self) -> bool:
        if self.levels is None and not self.holds_collections:  # factorizing would sort it
            values = np.ma.compressed(self.values)
            return not (values == values).any()
        return not (self.factorized[0] >= 0).any()

    @property
    def holds_collections(self) -> bool:
        return self.levels is None and self.values.dtype == object

    def without_unused_levels(self) -> Column:
        """A category type may declare levels that no row has."""
        if self.levels is None or not self.type.category:
            return self
        is_used = cluster_totals(self.values.astype(np.intp), len(self.levels)) > 0
        levels = list(itertools.compress(self.levels, is_used))
        return replace(self, values=renumber_kept(self.values, is_used), levels=levels)

    def objects(self) -> NDArray[Any]:
        """The cells as Python objects, with None for a missing value."""
        if self.holds_collections:
            return self.values
        codes, levels = self.factorized
        return np.fromiter([*levels, None], object)[codes]


def read_column(values: NDArray[Any], label: str, type_: ColumnType) -> Column:
    if values.dtype.kind in "OUST":
        return _read_objects(values.tolist(), label, type_)
    if values.dtype.kind in "mM":
        type_ = replace(type_, time=values.dtype.name)
    return Column(label, values, None, type_)


def _read_objects(items: list[Any], label: str, type_: ColumnType) -> Column:
    """Objects get a NumPy type if one suits them all, and otherwise become categories."""
    types = set(map(type, items))
    if types == {str} and (column := column_from_items(items, label, type_)).levels:
        return column
    if types == {float} or types == {bool} or (types == {int} and max(map(abs, items)) < 2**63):
        return Column(label, np.array(items), None, type_)

    items = [None if is_missing_value(item) else item for item in items]
    if any(issubclass(t, COLLECTIONS) for t in types if t.__name__ not in _MISSING_TYPES):
        return Column(label, np.fromiter(items, object), None, type_)
    column = column_from_items(items, label, type_)
    codes, levels = column.factorized
    if (typed := _typed(levels)) is None:
        return column
    if any(getattr(level, "tzinfo", None) for level in levels):
        type_ = replace(type_, zone="UTC" if typed.dtype.kind == "M" else None)
    values = look_up(typed, codes, np.zeros(1, typed.dtype))
    return read_column(np.ma.array(values, mask=codes < 0), label, type_)


def column_from_items(items: list[Any], label: str, type_: ColumnType) -> Column:
    """A column of categories, with one level for each distinct item other than None."""
    try:
        levels = [item for item in dict.fromkeys(items) if item is not None]
    except TypeError as error:
        raise TypeError(f"{label} holds an {error}") from None
    positions = {item: position for position, item in enumerate(levels)} | {None: -1}
    return column_from_codes(np.fromiter(map(positions.get, items), int), levels, label, type_)


def column_from_codes(
    codes: Indices, levels: Sequence[Any], label: str, type_: ColumnType
) -> Column:
    """A column of categories. Blank text is missing, as some readers give that for no cell."""
    kept = [
        bool(v.strip()) if isinstance(v, (str, bytes)) else not is_missing_value(v) for v in levels
    ]
    if not all(kept):
        codes = renumber_kept(codes, kept)
        levels = [level for level, keep in zip(levels, kept, strict=True) if keep]
    return Column(label, codes, levels, type_)


def is_missing_value(item: Any) -> bool:
    if isinstance(item, _MAY_BE_NAN):
        return bool(item != item)
    return type(item).__name__ in _MISSING_TYPES


def _typed(items: Sequence[Any]) -> NDArray[Any] | None:
    """The items as an array of numbers or times, or None if no one type suits them all."""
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
