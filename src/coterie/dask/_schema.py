"""Learns the columns' kinds and categories from a few example rows of each block."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._input import BaseMetric, Schema, Sparse
from .._input.frames import is_pandas
from .._input.learning import learn_columns
from .._input.sparse import is_sparse
from .._input.table import Table, open_rows
from ._tasks import Task, compute, fold, task

MAX_CATEGORIES = 100_000


class Examples(NamedTuple):
    """A few rows that show each column's categories, or its least and greatest value."""

    rows: Any  # a table of the blocks' own kind
    lengths: tuple[int, ...]  # of the blocks that it stands for
    uncovered: frozenset[int]  # the columns of which it may lack values


def describe_blocks(
    X: Any, parts: Sequence[Task], lengths: Sequence[float], metric: BaseMetric, missing: str
) -> tuple[Schema, tuple[int, ...]]:
    """The schema without its scaling, and the blocks' lengths. X may be None."""
    if metric.is_precomputed:
        raise ValueError('coterie.dask takes the rows themselves, not metric="precomputed"')
    forced = () if metric.takes_categories else None
    is_plain = type(getattr(X, "_meta", None)) is np.ndarray and X.dtype.kind == "f"
    if forced is None and is_plain and not math.isnan(X.size):  # the type says all
        row = np.zeros((1, *X.shape[1:]), X.dtype)
        return learn_columns(metric, missing, row)[0], tuple(map(int, lengths))

    examples = _examples_of(parts, forced, metric)
    schema = learn_columns(metric, missing, examples.rows)[0]
    if schema.items is not None:
        raise ValueError("coterie.dask takes no column of sets; pass flags or sparse rows")
    listed = schema.coding.categories if schema.coding else ()
    if lacking := [j for j in examples.uncovered if listed and listed[j] is not None]:
        schema = learn_columns(metric, missing, _examples_of(parts, lacking, metric).rows)[0]
    return schema, examples.lengths


def _examples_of(
    parts: Sequence[Task], forced: Collection[int] | None, metric: BaseMetric
) -> Examples:
    options: dict[str, Any] = {"forced": forced, "every_level": not metric.runs_python}
    return compute(fold([task(_examples, p, **options) for p in parts], partial(_join, **options)))


def _examples(block: Any, forced: Collection[int] | None, every_level: bool) -> Examples:
    """The first row and, unless `forced` is None, rows with each column's extremes or categories.

    The columns in `forced` count as categories, whatever their type. Each category is taken twice
    if possible, so that the examples look like ids only if the column does.
    """
    source = open_rows(block, "X")
    n = len(source) if isinstance(source, Sparse) else source.n
    kept, uncovered = [np.arange(min(n, 1))], set()
    columns = source.columns if isinstance(source, Table) and forced is not None and n else []
    for j, column in enumerate(columns):
        if (column.levels is not None and every_level) or j in (forced or ()):
            kept.append(_twice_each(column.factorized[0], column.label))
            continue
        uncovered.add(j)
        if column.values.dtype != object:
            values = np.ma.masked_where(column.values != column.values, column.values)
            kept.append(np.array([values.argmin(), values.argmax()]))
    rows = np.unique(np.concatenate(kept))
    return Examples(
        block.iloc[rows] if is_pandas(block) else block[rows], (n,), frozenset(uncovered)
    )


def _twice_each(codes: Any, label: str) -> Any:
    used, firsts = np.unique(codes, return_index=True)
    if len(used) > MAX_CATEGORIES:
        raise ValueError(
            f"{label} has over {MAX_CATEGORIES:,} categories, like a name or an id, and all would "
            "have to go to every worker. Give it as names=, or drop it"
        )
    return np.append(firsts, len(codes) - 1 - np.unique(codes[::-1], return_index=True)[1])


def _join(a: Examples, b: Examples, **options: Any) -> Examples:
    if is_pandas(a.rows):
        from dask.dataframe.dispatch import concat  # it unites categories, as compute() does

        rows = concat([a.rows, b.rows], uniform=True, ignore_order=False)
    elif is_sparse(a.rows):
        rows = a.rows
    else:
        rows = (np.ma if np.ma.isMA(a.rows) or np.ma.isMA(b.rows) else np).concatenate(
            [a.rows, b.rows]
        )
    return Examples(
        _examples(rows, **options).rows, a.lengths + b.lengths, a.uncovered | b.uncovered
    )
