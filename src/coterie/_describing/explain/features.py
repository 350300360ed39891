"""The columns of a table that rules can test."""

from __future__ import annotations

import keyword
from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np

from ..._core.machine import require_memory
from ..._core.types import Doubles, Flags
from ..._input.coding import Coding
from ..._input.columns import FEW_ROWS, Column
from ..._input.floats import Numbers
from ..._input.guards import is_named_like_id
from ..._input.schema import wrong_kind
from ..._input.text import column_numbers
from ..._storage import Record
from ..columns import Columns

_MAX_ROWS = 2**30  # C keeps a row's number in 32 bits
_MIN_ID_SHARE = 0.95  # a column of names or ids has so many distinct values for each row


class Feature(Record):
    """A column that rules can test. Its values are numbers, seconds or positions of categories."""

    name: Hashable
    position: int
    categories: tuple[Any, ...] | None
    times: tuple[str, ...]  # as in `Numbers`

    def read(self, column: Column) -> Numbers:
        """Read this column of a later table, as a fit's `predict` would."""
        kind = "numeric" if self.categories is None else "nominal"
        numbers = Coding((kind,), (self.categories,), (column.type,), "")._encode(0, column)
        if numbers.times != self.times and not np.isnan(numbers.values).all():
            raise wrong_kind(column.label, "".join(self.times), "".join(numbers.times))
        return numbers

    @property
    def identifier(self) -> str:
        """The name as ``pandas.DataFrame.query`` takes it."""
        name = f"column_{self.name}" if isinstance(self.name, int) else str(self.name)
        if name.isidentifier() and not keyword.iskeyword(name):
            return name
        return "`" + (name if name.isprintable() else repr(name)[1:-1]).replace("`", "``") + "`"


def read_features(table: Columns, rows: Flags) -> tuple[list[Feature], list[Numbers]]:
    """All but the columns of collections, and those of names or ids that were not clustered."""
    what = f"The sorted columns of a table of {table.n:,} x {len(table.names):,}"
    require_memory(16 * table.n * len(table.names), what, "Pass fewer columns.")
    if table.n >= _MAX_ROWS:
        raise ValueError(f"table has {table.n:,} rows, and rules take fewer than {_MAX_ROWS:,}")
    if repeated := [name for name, n in Counter(table.names).items() if n > 1]:
        raise ValueError(f"table has two columns named {repeated[0]!r}, so a rule would be unclear")
    features, columns, takes_all = [], [], rows.all()
    for position, (name, column) in enumerate(zip(table.names, table, strict=True)):
        if column.holds_collections:
            continue
        numbers, categories = _numbers_or_codes(column)
        if table.fitted[position] or not _identifies_rows(name, numbers, categories is not None):
            features.append(
                Feature(name=name, position=position, categories=categories, times=numbers.times)
            )
            columns.append(numbers if takes_all else numbers.take(rows))
    if not features:
        raise ValueError("table has only names, ids or collections, of which no rule can be made")
    return features, columns


def _numbers_or_codes(column: Column) -> tuple[Numbers, tuple[object, ...] | None]:
    if column.levels is None:
        return column_numbers(column), None
    return Numbers(np.where(column.values < 0, np.nan, column.values)), tuple(column.levels)


def _identifies_rows(name: Hashable, numbers: Numbers, is_categorical: bool) -> bool:
    n = len(numbers.values)
    if n <= FEW_ROWS or not (is_categorical or is_named_like_id(name)):
        return False
    if is_categorical:
        return bool(np.fmax.reduce(numbers.values) + 1 >= _MIN_ID_SHARE * n)
    return len(np.unique(sort_keys(numbers))) >= _MIN_ID_SHARE * n


def sort_keys(numbers: Numbers) -> Doubles:
    """Times and 64-bit integers are measured from a middle value, to keep their last digits."""
    values = numbers.values.astype(float, copy=False)
    if numbers.low_digits is None or np.isnan(values).all():
        return values
    return values - np.floor(np.nanmedian(values)) + numbers.low_digits
