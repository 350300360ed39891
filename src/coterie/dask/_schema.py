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
from ._tasks import Task, task, tree_reduce

MAX_CATEGORIES = 100_000


class Examples(NamedTuple):
    """A few rows that show each column's categories, or its least and greatest value."""

    rows: Any  # a table of the blocks' own kind
    lengths: tuple[int, ...]  # of the blocks that it stands for
    extremes_only: frozenset[int]  # the columns of which it does not show every value


def learn_block_columns(
    X: Any, parts: Sequence[Task], lengths: Sequence[float], metric: BaseMetric, missing: str
) -> tuple[Schema, tuple[int, ...]]:
    """The unscaled schema, and the blocks' lengths. X is None if columns were removed."""
    if metric.is_precomputed:
        raise ValueError('coterie.dask takes the rows themselves, not metric="precomputed"')
    is_floats = type(getattr(X, "_meta", None)) is np.ndarray and X.dtype.kind == "f"
    if is_floats and not metric.takes_categories and not math.isnan(X.size):  # no pass is needed
        row = np.zeros((1, *X.shape[1:]), X.dtype)
        return learn_columns(metric, missing, row)[0], tuple(map(int, lengths))

    examples = _examples_of(parts, metric)
    schema = learn_columns(metric, missing, examples.rows)[0]
    if schema.items is not None:
        raise ValueError("coterie.dask takes no column of sets; pass flags or sparse rows")
    categories = schema.coding.categories if schema.coding else ()
    if nominal := [j for j in examples.extremes_only if categories and categories[j] is not None]:
        # Some columns of numbers turn out to be categories, so all their values are needed.
        schema = learn_columns(metric, missing, _examples_of(parts, metric, nominal).rows)[0]
    return schema, examples.lengths


def _examples_of(
    parts: Sequence[Task], metric: BaseMetric, nominal: Collection[int] = ()
) -> Examples:
    options: dict[str, Any] = {"metric": metric, "nominal": nominal}
    return tree_reduce([task(_examples, p, **options) for p in parts], partial(_join, **options))


def _examples(block: Any, metric: BaseMetric, nominal: Collection[int]) -> Examples:
    """The first row and, if the metric takes categories, each column's categories or extremes.

    The columns in `nominal` count as categories, whatever their type. Each category is taken twice
    if possible, so that the examples look like ids only if the column does.
    """
    source = open_rows(block, "X")
    n = len(source) if isinstance(source, Sparse) else source.n
    kept, extremes_only = [np.arange(min(n, 1))], set()
    columns = source.columns if isinstance(source, Table) and metric.takes_categories and n else []
    for j, column in enumerate(columns):
        if (column.levels is not None and not metric.runs_python) or j in nominal:
            kept.append(_twice_each(column.factorized[0], column.label))
            continue
        extremes_only.add(j)
        if column.values.dtype != object:
            values = np.ma.masked_where(column.values != column.values, column.values)
            kept.append(np.array([values.argmin(), values.argmax()]))
    rows = np.unique(np.concatenate(kept))
    return Examples(
        block.iloc[rows] if is_pandas(block) else block[rows], (n,), frozenset(extremes_only)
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
        is_masked = np.ma.isMA(a.rows) or np.ma.isMA(b.rows)
        rows = (np.ma if is_masked else np).concatenate([a.rows, b.rows])
    rows = _examples(rows, **options).rows
    return Examples(rows, a.lengths + b.lengths, a.extremes_only | b.extremes_only)
