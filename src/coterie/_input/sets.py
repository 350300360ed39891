"""Rows as sets, for Jaccard's distance."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.types import Flags, Floats
from .coding import Coding
from .columns import COLLECTIONS
from .sparse import Sparse
from .table import Source


def holds_sets(source: Source) -> bool:
    if source.n_columns > 1 or source.block() is not None:
        return False
    return source.columns[0].levels is None and source.columns[0].values.dtype == object


def sets_of(source: Source) -> Sequence[Any]:
    """None stands for a missing set."""
    sets = source.columns[0].objects().tolist()
    for row, items in enumerate(sets):
        if not isinstance(items, (*COLLECTIONS, tuple, type(None))):
            raise ValueError(f"{source.argument} must hold sets; row {row} is {items!r:.60}")
    return sets


def learn_items(*sources: Source) -> tuple[Hashable, ...]:
    sets = (items for source in sources for items in sets_of(source) if items is not None)
    return tuple(dict.fromkeys(itertools.chain.from_iterable(sets)))


def encode_sets(sets: Sequence[Any], known: dict[Hashable, int]) -> Sparse:
    """A missing set is one NaN. Items that the fit has not seen take columns past its own."""
    unseen: dict[Hashable, int] = {}
    rows = [
        [0]
        if items is None
        else sorted(
            {
                known[v] if v in known else unseen.setdefault(v, len(known) + len(unseen))
                for v in items
            }
        )
        for items in sets
    ]
    starts = np.cumsum([0, *map(len, rows)])
    values = np.ones(starts[-1])
    values[starts[:-1][np.array([items is None for items in sets], bool)]] = np.nan
    columns = np.fromiter(itertools.chain.from_iterable(rows), np.intp)
    return Sparse(values, columns, starts, max(1, len(known) + len(unseen)))


def encode_pairs(values: Floats, coding: Coding) -> NDArray[Any] | Sparse:
    """Each (column, category) is an item, and so is each column of numbers that is not 0."""
    is_category = coding.are("nominal", "ordinal")
    widths = [1 if listed is None else len(listed) + 1 for listed in coding.categories]
    firsts = np.cumsum([0, *widths])
    items = firsts[:-1] + np.where(is_category, np.maximum(values, -1) + 1, 0).astype(np.intp)
    present: Flags = is_category | (values != 0)
    starts = np.concatenate([[0], np.cumsum(present.sum(axis=1))])
    rows = Sparse(np.ones(starts[-1], bool), items[present], starts, int(firsts[-1]))
    return rows.toarray() if rows.n_columns <= 32 * len(widths) else rows.astype(float)
