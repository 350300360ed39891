"""The numbers that a heat map shows, and the tree of its columns."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from ... import _native
from ..._core.machine import require_memory
from ..._core.types import Doubles, Flags
from ..._input import prepare
from ..._input.blocks import distances_between
from ..._plot.heatmap import Annotation
from ..._plot.trees import Layout
from ..columns import Columns, as_numbers
from .links import layout

_MOST_CATEGORIES, _MOST_ANNOTATED = 12, 20  # of a column in the table, and of one beside it
_MOST_ORDERED = 1000  # columns: their best order takes cubic time


def heatmap_values(table: Columns, rows: Flags) -> tuple[Doubles, list[Hashable]]:
    """The flagged rows, and the columns' names. Each category but the first of two is a column."""
    what = f"A heat map of {table.n:,} x {len(table.names):,} values"
    require_memory(32 * table.n * len(table.names), what, "Pass fewer columns.")
    names: list[Hashable] = []
    columns: list[Doubles] = []
    for name, column in zip(table.names, table, strict=True):
        if column.levels is None and not column.holds_collections:
            names.append(name)
            columns.append(as_numbers(column)[rows])
        elif len(column.levels or ()) <= _MOST_CATEGORIES:
            codes = column.values[rows]
            levels = [*enumerate(column.levels or ())]
            for code, level in levels[1:] if len(levels) == 2 else levels:
                names.append(f"{name} = {level}")
                columns.append(np.where(codes < 0, np.nan, codes == code))
    if not columns:
        raise ValueError("X has no column of numbers, or of a few categories, to draw")
    values = np.array(columns).T
    values[np.isinf(values)] = np.nan
    return values, names


def as_square(condensed: Any) -> Doubles:
    data = prepare(condensed, metric="precomputed")
    require_memory(40 * data.n**2, f"A heat map of {data.n:,} rows' distances", "Pass the rows.")
    every = np.arange(data.n)
    return distances_between(data, every, data, every)


def read_annotations(table: Columns, chosen: Any, rows: Flags) -> list[Annotation]:
    """Of the columns that `annotate=` names. Numbers with few values count as categories."""
    found = []
    for name in chosen if isinstance(chosen, list) else [chosen]:
        if name not in table.names:
            raise ValueError(f"annotate names {name!r}, and X has {list(table.names)!r:.200}")
        codes, levels = table.at(table.names.index(name)).factorized
        if len(levels) > _MOST_ANNOTATED:
            raise ValueError(
                f"annotate takes columns of up to {_MOST_ANNOTATED} categories, and {name!r} has "
                f"{len(levels):,} values; cut it into classes first"
            )
        found.append(Annotation(name, codes[rows], levels))
    return found


def _centered(values: Doubles) -> tuple[Doubles, Doubles]:
    """Less each column's mean, with 0 for a gap; and those means."""
    gaps = np.isnan(values)
    means = np.nansum(values / np.maximum((~gaps).sum(axis=0), 1), axis=0)
    return np.where(gaps, 0, values - means), means


def z_scores(values: Doubles) -> Doubles:
    """Gaps stay gaps, and a constant column is 0."""
    offsets = _centered(values - np.fmin.reduce(values))[0]
    offsets /= np.maximum(np.abs(offsets).max(axis=0), 1e-300)  # keeps the squares in range
    is_present = ~np.isnan(values)
    deviations = np.sqrt((offsets**2).sum(axis=0) / np.maximum(is_present.sum(axis=0) - 1, 1))
    return np.where(is_present, offsets / np.where(deviations > 0, deviations, 1), np.nan)


def column_tree(values: Doubles) -> Layout:
    """Average linkage of the columns, in which a gap counts as its column's mean."""
    d = values.shape[1]
    require_memory(4.2 * d**2, f"The tree of {d:,} columns", "Pass cluster_columns=False.")
    data = prepare(np.add(*_centered(values)).T, metric="euclidean")
    links = np.empty((d - 1, 4))
    _native.link_matrix(data.pool, data.space, "average", links)
    if d <= _MOST_ORDERED:
        _native.order_leaves(data.pool, data.space, links)
    return layout(links)
