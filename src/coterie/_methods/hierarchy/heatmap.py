"""The numbers that a heat map shows, and the tree of its columns."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from ... import _native
from ..._core.machine import require_memory
from ..._core.threads import make_pool
from ..._core.types import Doubles, Flags
from ..._describing.columns import Columns, as_numbers
from ..._input import Data, Options, prepare
from ..._plot.heatmap import Annotation
from ..._plot.trees import Dendrogram
from .links import layout

_MAX_CATEGORIES, _MAX_ANNOTATED = 12, 20  # of a column in the table, and of one beside it
_MAX_ORDERED = 1000  # columns: their best order takes cubic time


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
        elif len(column.levels or ()) <= _MAX_CATEGORIES:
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
    data = prepare(condensed, Options("precomputed"))
    require_memory(40 * data.n**2, f"A heat map of {data.n:,} rows' distances", "Pass the rows.")
    every = np.arange(data.n)
    return data.distances(every, data, every)


def read_annotations(table: Columns, chosen: Any, rows: Flags) -> list[Annotation]:
    """Of the columns that `annotate=` names. Numbers with few values count as categories."""
    found = []
    for name in chosen if isinstance(chosen, list) else [chosen]:
        if name not in table.names:
            raise ValueError(f"annotate names {name!r}, and X has {list(table.names)!r:.200}")
        codes, levels = table.at(table.names.index(name)).factorized
        if len(levels) > _MAX_ANNOTATED:
            raise ValueError(
                f"annotate takes columns of up to {_MAX_ANNOTATED} categories, and {name!r} has "
                f"{len(levels):,} values; cut it into classes first"
            )
        found.append(Annotation(name, codes[rows], levels))
    return found


def column_tree(values: Doubles) -> Dendrogram:
    """Average linkage of the columns, in which a missing value counts as its column's mean."""
    d = values.shape[1]
    require_memory(4.2 * d**2, f"The tree of {d:,} columns", "Pass cluster_columns=False.")
    is_missing = np.isnan(values)
    means = np.nansum(values / np.maximum((~is_missing).sum(axis=0), 1), axis=0)
    data = Data.of_points(make_pool(None, None), np.where(is_missing, means, values).T)
    links = np.empty((d - 1, 4))
    _native.link_matrix(data.pool, data.space, "average", links)
    if d <= _MAX_ORDERED:
        _native.order_leaves(data.pool, data.space, links)
    return layout(links)
