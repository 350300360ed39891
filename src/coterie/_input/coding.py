"""Columns of several kinds, as one table of numbers in which a category is its position."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._core.cached import cached_property
from .._core.sorting import factorize, sort_objects
from .._core.types import Doubles, Flags
from .._storage import Record, require
from .columns import Column, ColumnType, column_numbers
from .floats import EXACT_INTEGERS, Numbers, from_seconds
from .frames import make_table
from .guards import check_text, parse_flags, parse_numbers
from .table import Source, Table, join

KINDS = ("numeric", "nominal", "ordinal", "asymmetric")  # in the order of C's ct_kind
Kinds: TypeAlias = str | Mapping[Any, str | Sequence[Any]] | Sequence[Any] | None


class Coding(Record, kw_only=False):
    kinds: tuple[str, ...]
    categories: tuple[tuple[Any, ...] | None, ...]  # of nominal columns sorted, of ordinal in order
    types: tuple[ColumnType, ...]
    library: str

    @cached_property
    def kind_codes(self) -> NDArray[np.uint8]:
        return np.array([KINDS.index(kind) for kind in self.kinds], np.uint8)

    @cached_property
    def is_numeric(self) -> bool:
        return set(self.kinds) == {"numeric"}

    def are(self, *kinds: str) -> Flags:
        return np.array([kind in kinds for kind in self.kinds])

    def encode(self, source: Source) -> Table:
        """Each category that the fit has not seen takes a negative code of its own."""
        if self.is_numeric and source.block() is not None:
            return source.numbers()
        return join([self._encode(j, c) for j, c in enumerate(source.columns)], source.names)

    def encode_row(self, cells: list[Any]) -> Doubles | None:
        """As `encode`, without making a column of each cell. None if any is unusual."""
        row = []
        for cell, kind, type_, known in zip(
            cells, self.kinds, self.types, self._codes, strict=True
        ):
            if kind == "numeric":
                if type(cell) not in (float, int) or type_.time or not abs(cell) < EXACT_INTEGERS:
                    return None
                row.append(cell)
            elif type(cell) in (str, int, float, bool) and cell in known and str(cell).strip():
                row.append(known[cell])
            else:
                return None
        return np.array([row], float)

    def _encode(self, j: int, column: Column) -> Numbers:
        is_time, was_time = bool(column.type.time), bool(self.types[j].time)
        if self.kinds[j] == "numeric" and is_time != was_time and not column.is_empty:
            raise ValueError(
                f"{column.label} must hold {'times' if was_time else 'numbers'}, as before"
            )
        if self.kinds[j] == "numeric" and column.levels is None:
            return column_numbers(column)
        codes, levels = column.factorized
        if self.kinds[j] == "numeric":
            values = parse_numbers(levels, column.label)
        elif self.kinds[j] == "asymmetric":
            values = parse_flags(levels, column.label)
        else:
            known = self._codes[j]
            values = [known.get(v, known.get(str(v), -1 - i)) for i, v in enumerate(levels)]
        return Numbers(np.array([*values, np.nan])[codes])

    @cached_property
    def _codes(self) -> list[dict[Any, int]]:
        """A category also answers to its text, as a code may be read as a number or as text."""
        listed = [list(enumerate(categories or ())) for categories in self.categories]
        return [{str(v): i for i, v in pairs} | {v: i for i, v in pairs} for pairs in listed]

    def decode(self, rows: Doubles, names: Sequence[Hashable] | None) -> Any:
        """A table like the user's."""
        columns = [self._decode(j, values) for j, values in enumerate(rows.T)]
        return make_table(self.library, names or (), columns)

    def _decode(self, j: int, values: Doubles) -> Column:
        type_, categories = self.types[j], self.categories[j]
        if categories is not None:
            return Column("", np.where(values >= 0, values, -1).astype(int), categories, type_)
        if type_.time:
            return Column("", from_seconds(values, type_.time), None, type_)
        is_single = type_.name.lower() == "float32"
        return Column("", values.astype("f" if is_single else "d"), None, type_)

    def extended(self, source: Source) -> Coding:
        """With the categories of further rows too: the other side of `cdist`, or the next block."""
        return self.including(
            [
                None if mine is None else column.factorized[1]
                for mine, column in zip(self.categories, source.columns, strict=True)
            ]
        )

    def including(self, levels: Sequence[Sequence[Any] | None]) -> Coding:
        categories = list(self.categories)
        for j, mine in enumerate(self.categories):
            known = self._codes[j]
            new = [v for v in levels[j] or () if v not in known and str(v) not in known]
            if mine is None or not new or self.types[j].ordered:
                continue  # new levels have no place in an order that was declared
            if self.kinds[j] == "nominal":
                categories[j] = sort_objects([*mine, *new])
            elif _natural_order(mine) == mine:
                categories[j] = _natural_order((*mine, *new)) or mine
        return replace(self, categories=tuple(categories))

    def _check(self) -> None:
        require(len(self.kinds) == len(self.categories) == len(self.types), "lengths differ")
        for kind, categories, type_ in zip(self.kinds, self.categories, self.types, strict=True):
            require(kind in KINDS, f"the kind {kind!r} is unknown")
            expected = tuple if kind in ("nominal", "ordinal") else type(None)
            require(isinstance(categories, expected), "categories do not suit a column's kind")
            require(isinstance(type_, ColumnType), "a column has no type")


def by_position(source: Source, option: str, given: Any) -> dict[int, Any]:
    """An option for each column: one value for all, a sequence, or a dict by name or position."""
    if given is None:
        return {}
    if isinstance(given, str):
        return dict.fromkeys(range(source.n_columns), given)
    if hasattr(given, "items"):
        return {source.position(key, option): value for key, value in given.items()}
    given = given.tolist() if isinstance(given, np.ndarray) else given
    if not isinstance(given, Sequence) or len(given) != source.n_columns:
        raise ValueError(
            f"{option} must be a dict by column name or position, or have one entry for each of "
            f"{source.n_columns} columns; it is {given!r:.200}"
        )
    return dict(enumerate(given))


def learn_coding(source: Source, kinds: Mapping[int, Any]) -> Coding:
    """The columns that `kinds` leaves out follow their types."""
    _check_columns(source, kinds)
    found = [
        _kind_and_categories(c, kinds.get(j, _usual_kind(c))) for j, c in enumerate(source.columns)
    ]
    return _coding(found, [column.type for column in source.columns], source.library)


def shared_coding(coding: Coding, x: Source, y: Source, kinds: Mapping[int, Any]) -> Coding:
    """From that of x, one for both. Where x has no value, y says what the column is."""
    _check_columns(y, kinds)
    found, types = list(zip(coding.kinds, coding.categories, strict=True)), list(coding.types)
    for j, (mine, theirs) in enumerate(zip(x.columns, y.columns, strict=True)):
        if (mine.levels is None, mine.type.time) != (
            theirs.levels is None,
            theirs.type.time,
        ) and mine.is_empty:
            found[j] = _kind_and_categories(theirs, kinds.get(j, _usual_kind(theirs)))
            types[j] = theirs.type
    return _coding(found, types, x.library).extended(y)


def _coding(found: Sequence[tuple[str, Any]], types: Sequence[ColumnType], library: str) -> Coding:
    kinds, categories = zip(*found, strict=True)
    return Coding(kinds, categories, tuple(types), library)


def _check_columns(source: Source, kinds: Mapping[int, Any]) -> None:
    for j, column in enumerate(source.columns):
        if j not in kinds and column.levels is not None and not column.type.category:
            check_text(column)


def _usual_kind(column: Column) -> str:
    if column.type.ordered:
        return "ordinal"
    return (
        "numeric" if column.levels is None and column.values.dtype.kind not in "bO" else "nominal"
    )


def _kind_and_categories(column: Column, kind: Any) -> tuple[str, tuple[Any, ...] | None]:
    if isinstance(kind, list | tuple):
        if unlisted := [level for level in _used(column) if level not in kind]:
            raise ValueError(f"{column.label} holds {unlisted[0]!r}, which kinds does not list")
        return "ordinal", tuple(dict.fromkeys(kind))
    if not isinstance(kind, str) or kind not in KINDS:
        raise ValueError(
            f"kinds gives {kind!r} for {column.label}; a kind is one of "
            f"{', '.join(map(repr, KINDS))}, or the list of an ordinal column's levels"
        )
    if kind in ("numeric", "asymmetric"):
        return kind, None
    levels = tuple(column.factorized[1])
    if column.type.ordered:
        return kind, levels
    return kind, sort_objects(levels) if kind == "nominal" else _ranked(column, levels)


def _used(column: Column) -> list[Any]:
    codes, levels = column.factorized
    return [levels[code] for code in factorize(codes[codes >= 0])[1]]


def _ranked(column: Column, levels: tuple[Any, ...]) -> tuple[Any, ...]:
    """The order of an ordinal column whose type has none. The alphabet is no evidence of one."""
    if (natural := _natural_order(levels)) is not None:
        return natural
    if column.type.name == "category" and levels != sort_objects(levels):
        return levels
    raise ValueError(
        f"{column.label} is to be ordinal, but its text has no order. Make it an ordered category, "
        f"or give kinds the list of its levels, lowest first: {list(sort_objects(levels))!r:.200}"
    )


def _natural_order(levels: tuple[Any, ...]) -> tuple[Any, ...] | None:
    """Text has none, unless it spells numbers."""
    if not any(isinstance(level, str | bytes) for level in levels):
        return sort_objects(levels)
    try:
        return tuple(sorted(levels, key=float))
    except (TypeError, ValueError):
        return None
