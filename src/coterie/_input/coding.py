"""Encodes mixed columns as one table of floats, in which a category is an integer code."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._core.arrays import look_up
from .._core.cached import cached_property
from .._core.checks import warn
from .._core.sorting import factorize, sort_objects
from .._core.types import Doubles, Flags
from .._storage import Record, require
from . import text
from .columns import Column, ColumnType
from .floats import MAX_EXACT_INTEGER, Numbers, from_seconds, side_by_side
from .frames import make_table
from .table import Table

KINDS = ("numeric", "nominal", "ordinal", "asymmetric")  # in the order of C's ct_kind
Kinds: TypeAlias = str | Mapping[Any, str | Sequence[Any]] | Sequence[Any] | None


class Coding(Record, kw_only=False):
    """The kind of each column and its categories, as learnt by a fit."""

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
        """Which columns are of one of these kinds."""
        return np.array([kind in kinds for kind in self.kinds])

    def encode(self, table: Table) -> Numbers:
        """The table as floats. Each category that the fit has not seen gets a negative code."""
        if self.is_numeric and table.array is not None:
            return table.numbers()
        return side_by_side([self._encode(j, c) for j, c in enumerate(table.columns)], table.names)

    def encode_row(self, cells: list[Any]) -> Doubles | None:
        """A fast `encode` for one row. None if a cell needs parsing, or is missing or unseen."""
        row = []
        for cell, kind, known in zip(cells, self.kinds, self._codes, strict=True):
            is_number = type(cell) in (float, int, bool) and abs(cell) < MAX_EXACT_INTEGER
            if kind == "numeric" and is_number:
                row.append(cell)
            elif (is_number or type(cell) is str) and cell in known and str(cell).strip():
                row.append(known[cell])
            else:
                return None
        return np.array([row], float)

    def _encode(self, j: int, column: Column) -> Numbers:
        if self.kinds[j] == "numeric":
            return text.column_numbers(text.parse_column(column))
        if self.kinds[j] == "asymmetric":
            return text.column_flags(column)
        codes, levels = column.factorized
        found = [self._code(j, level, unseen=-1 - i) for i, level in enumerate(levels)]
        values = look_up(found, codes, np.nan)
        if (unseen := values < 0).any():
            warn(
                f"{column.label} holds {levels[codes[unseen.argmax()]]!r:.60}, which the fit has "
                "not seen, so it matches no category"
            )
        return Numbers(values)

    def _code(self, j: int, level: Any, unseen: int) -> float:
        if (code := self._known_code(j, level)) is not None:
            return code
        if text.is_missing_marker(level):
            return np.nan
        return self._codes_by_spelling[j].get(text.fold_case(level), unseen)

    def _known_code(self, j: int, level: Any) -> int | None:
        known = self._codes[j]
        return known[level] if level in known else known.get(text.tidy(str(level)))

    @cached_property
    def _codes(self) -> list[dict[Any, int]]:
        """Each column's codes, by category and by its text, since 1 may come back as "1"."""
        found = []
        for categories in self.categories:
            listed = list(enumerate(categories or ()))
            by_text = {text.tidy(str(category)): code for code, category in listed}
            found.append(by_text | {category: code for code, category in listed})
        return found

    @cached_property
    def _codes_by_spelling(self) -> list[dict[str, int]]:
        """Each column's codes by caseless text, for words that the fit saw in one spelling."""
        found = []
        for categories in self.categories:
            words = list(map(text.fold_case, categories or ()))
            counts = Counter(words)
            found.append({word: i for i, word in enumerate(words) if counts[word] == 1})
        return found

    def decode(self, rows: Doubles, names: Sequence[Hashable] | None) -> Any:
        """Encoded rows as a table of the user's library, with the original types."""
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

    def _including(self, table: Table, has_markers: bool) -> Coding:
        """A coding that also has the categories of a second table, such as Y in `cdist`."""
        categories = list(self.categories)
        for j, (known, column) in enumerate(zip(self.categories, table.columns, strict=True)):
            if known is None or self.types[j].ordered:
                continue  # new levels have no place in an order that was declared
            levels = _levels(column, has_markers)
            new = [v for v in levels if self._known_code(j, v) is None]
            if not (self.types[j].category or column.type.category):
                new = self._without_respellings(j, new, levels)
            if self.kinds[j] == "nominal":
                categories[j] = sort_objects([*known, *new])
            elif _natural_order(known) == known:
                categories[j] = _natural_order((*known, *new)) or known
        return replace(self, categories=tuple(categories))

    def _without_respellings(self, j: int, new: list[Any], levels: Sequence[Any]) -> list[Any]:
        """Leaves out a known word in another case, unless `levels` spell it in several ways."""
        counts = Counter(map(text.fold_case, levels))
        known = {word for word in self._codes_by_spelling[j] if len(word) > 1 and counts[word] == 1}
        return [level for level in new if text.fold_case(level) not in known]

    def _check(self) -> None:
        require(len(self.kinds) == len(self.categories) == len(self.types), "lengths differ")
        for kind, categories, type_ in zip(self.kinds, self.categories, self.types, strict=True):
            require(kind in KINDS, f"the kind {kind!r} is unknown")
            expected = tuple if kind in ("nominal", "ordinal") else type(None)
            require(isinstance(categories, expected), "categories do not suit a column's kind")
            require(isinstance(type_, ColumnType), "a column has no type")


def learn_coding(
    tables: Sequence[Table],
    kinds: Mapping[int, Any],
    *,
    has_markers: bool = False,
    parses_text: bool = True,
) -> Coding:
    """Learn one coding from the tables. Kinds that are not given are inferred from the cells.

    With `has_markers`, text such as "n/a" is a missing value and not a category.
    """
    found = []
    for j, columns in enumerate(zip(*(table.columns for table in tables), strict=True)):
        column = columns[0]
        if len(columns) > 1:  # an empty column shows no kind
            column = next((other for other in columns if not other.is_empty), column)
        is_text = column.levels is not None and not column.type.category
        if j in kinds:
            kind = kinds[j]
        elif is_text and parses_text:
            is_typed = tables[0].library != "numpy"
            kind = "numeric" if text.holds_measurements(column, is_typed) else "nominal"
        else:
            kind = _kind_of_type(column)
        kind, categories = _kind_and_categories(column, kind, has_markers)
        if is_text and j not in kinds and categories is not None:
            text.check_categories(column, categories)
        type_ = text.parse_column(column).type if kind == "numeric" else column.type
        found.append((kind, categories, type_))
    all_kinds, all_categories, types = zip(*found, strict=True)
    coding = Coding(all_kinds, all_categories, types, tables[0].library)
    for table in tables[1:]:
        coding = coding._including(table, has_markers)
    return coding


def _kind_of_type(column: Column) -> str:
    if column.type.ordered:
        return "ordinal"
    is_numeric = column.levels is None and column.values.dtype.kind not in "bO"
    return "numeric" if is_numeric else "nominal"


def _levels(column: Column, has_markers: bool) -> tuple[Any, ...]:
    """A column's categories. Text is tidied, unless the user gave it a category type."""
    levels = column.factorized[1]
    if column.levels is None or column.type.category:
        return tuple(levels)
    levels = list(dict.fromkeys(map(text.tidy, levels)))
    return tuple(text.without_markers(levels) if has_markers else levels)


def _kind_and_categories(
    column: Column, kind: Any, has_markers: bool
) -> tuple[str, tuple[Any, ...] | None]:
    if isinstance(kind, list | tuple):
        codes, levels = column.factorized
        for level in (levels[code] for code in factorize(codes[codes >= 0])[1]):
            if not (level in kind or text.tidy(level) in kind or text.is_missing_marker(level)):
                raise ValueError(f"{column.label} holds {level!r}, which kinds does not list")
        return "ordinal", tuple(dict.fromkeys(kind))
    if not isinstance(kind, str) or kind not in KINDS:
        raise ValueError(
            f"kinds gives {kind!r} for {column.label}; a kind is one of "
            f"{', '.join(map(repr, KINDS))}, or the list of an ordinal column's levels"
        )
    if kind in ("numeric", "asymmetric"):
        return kind, None
    levels = _levels(column, has_markers)
    if column.type.ordered:
        return kind, levels
    return kind, sort_objects(levels) if kind == "nominal" else _ranked(column, levels)


def _ranked(column: Column, levels: tuple[Any, ...]) -> tuple[Any, ...]:
    """Order the levels of an ordinal column whose type is unordered. Words are refused."""
    if (natural := _natural_order(levels)) is not None:
        return natural
    if column.type.name == "category" and levels != sort_objects(levels):
        return levels
    raise ValueError(
        f"{column.label} is to be ordinal, but its text has no order. Make it an ordered category, "
        f"or give kinds the list of its levels, lowest first: {list(sort_objects(levels))!r:.200}"
    )


def _natural_order(levels: tuple[Any, ...]) -> tuple[Any, ...] | None:
    """The levels in rising order, or None if they are text that does not spell numbers."""
    if not any(isinstance(level, str | bytes) for level in levels):
        return sort_objects(levels)
    try:
        return tuple(sorted(levels, key=float))
    except (TypeError, ValueError):
        return None
