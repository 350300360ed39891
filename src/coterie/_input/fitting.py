"""The input of a fit: its options checked, its rows read, and its schema learnt on the way."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _native
from .._core.checks import one_of, warn
from .._core.threads import ProgressOption
from .._core.types import Indices, Missing, Scale
from . import metrics
from .data import Data, Schema, listed_rows, open_rows, pool_for
from .guards import warn_if_totalled
from .learning import describe, describe_both, with_learnt_scaling
from .matrix import read_matrix, refuse_to_guess
from .metrics import Metric, Prototypes
from .rows import check_names, read_weights, split_names
from .scaling import METHODS, TableStatistics
from .sparse import Sparse
from .table import Source, Table

_NOTHING_TO_LEARN = frozenset(metrics.NAMES) - {"gower", "precomputed"}


def prepare(
    X: Any,
    *,
    metric: Metric | Prototypes = None,
    scale: Scale = None,
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
    takes_distances: bool = True,
    every_row: bool = False,
) -> Data:
    """Read, check and scale the rows of a fit. Prepared rows pass through, to be fitted again.

    With `every_row`, Gower's distance drops no row, and is NaN where it is undefined.
    """
    if isinstance(X, Data):
        return X
    name, pool = check_options(metric, scale, missing, threads, progress)
    if scale is None and sample_weight is None and names is None:
        X = listed_rows(X, "X")
        if data := _as_it_is(X, name, missing, pool):
            if metric is None and takes_distances and data.n == data.schema.n_columns:
                refuse_to_guess(X, Table(np.asarray(data.rows)), pool)
            return data
    if name == "precomputed" and names is None and np.ndim(X) == 1:
        row_names = None  # the index of condensed distances does not name rows
    else:
        X, row_names = split_names(X, names)
    if name == "precomputed":
        data = _prepare_matrix(X, pool, sample_weight)
    else:
        source = open_rows(X, "X")
        schema = describe(source, metric, missing)
        if every_row and schema.min_present is not None:
            schema = replace(schema, min_present=None)
        batch = schema.batch(pool, _used_columns(schema, source), "X")
        if metric is None and takes_distances:
            _refuse_to_guess(X, batch.table, pool)
        if schema.columns and isinstance(batch.table, Table):
            warn_if_totalled(batch.table)
        weights = read_weights(sample_weight, len(batch.dropped))
        weights = None if weights is None else weights[~batch.dropped]
        schema = with_learnt_scaling(schema, [batch], scale, TableStatistics(pool, weights))
        data = schema.finish(pool, batch)
        data.weights = weights
    has_weight = data.weights is None or bool(data.weights.any())
    check_rows(data.schema, len(data.dropped), data.n, np.flatnonzero(data.dropped), has_weight)
    check_names(row_names, len(data.dropped))
    data.names = row_names
    return data


def prepare_pair(
    X: Any,
    Y: Any,
    *,
    metric: Metric,
    scale: Scale,
    missing: Missing,
    threads: int | None,
    progress: ProgressOption,
) -> tuple[Data, Data]:
    """Two tables over the same columns, in one form. Ranges and categories come from both."""
    name, pool = check_options(metric, scale, missing, threads, progress)
    if name == "precomputed":
        raise ValueError('Y must be None with metric="precomputed"')
    X, Y = listed_rows(X, "X"), listed_rows(Y, "Y")
    ready = _as_it_is(X, name, missing, pool) if scale is None else None
    if ready and (other := ready.schema.as_it_is(pool, Y)):
        return (ready, other) if X.dtype == Y.dtype else ready.beside(other.rows)
    x = open_rows(X, "X")
    schema = replace(describe(x, metric, missing), min_present=None)
    y = schema.open(Y, "Y")
    schema = describe_both(schema, x, y, metric)
    batches = schema.batch(pool, _used_columns(schema, x), "X"), schema.batch(pool, y, "Y")
    schema = with_learnt_scaling(schema, batches, scale, TableStatistics(pool))
    return schema.finish(pool, batches[0]).beside(schema.finish(pool, batches[1]).rows)


def _as_it_is(X: Any, metric: str, missing: str, pool: _native.ThreadPool) -> Data | None:
    if metric not in _NOTHING_TO_LEARN or type(X) is not np.ndarray or X.ndim != 2 or not X.size:
        return None
    return _plain_schema(metric, X.shape[1], missing).as_it_is(pool, X)


@functools.lru_cache(typed=True)
def _plain_schema(metric: str, n_columns: int, missing: str) -> Schema:
    return Schema(metric, None, n_columns, None, missing)


def check_options(
    metric: Any, scale: Scale, missing: Missing, threads: int | None, progress: ProgressOption
) -> tuple[str, _native.ThreadPool]:
    name = metrics.canonical(metric)
    one_of("missing", missing, ("raise", "drop"))
    if (
        scale is not None
        and one_of("scale", scale, (None, *METHODS))
        and name in ("precomputed", "jaccard", "haversine")
    ):
        raise ValueError(f"scale does not apply to the {name} metric; leave it out")
    return name, pool_for(name, threads, progress)


def _prepare_matrix(X: Any, pool: _native.ThreadPool, sample_weight: Any) -> Data:
    matrix, space = read_matrix(X, pool)
    schema = Schema("precomputed", None, space.n, None, "raise")
    data = Data(schema, pool, space.n, np.zeros(space.n, bool), matrix=matrix)
    data.space, data.weights = space, read_weights(sample_weight, space.n)
    return data


def _refuse_to_guess(X: Any, table: Table | Sparse, pool: _native.ThreadPool) -> None:
    if isinstance(table, Table):
        refuse_to_guess(X, table, pool)
    elif table.looks_like_distances():
        raise ValueError(
            "X is square and symmetric with a zero diagonal, like a graph of distances. Pass "
            'metric="precomputed" if it is one, or metric="euclidean" if it holds points'
        )


def _used_columns(schema: Schema, source: Source | Sparse) -> Source | Sparse:
    return source.select(schema.place) if schema.place and isinstance(source, Source) else source


def check_rows(schema: Schema, n_input: int, n: int, dropped: Indices, has_weight: bool) -> None:
    """n rows take part. Of the others' positions, the first five are enough."""
    for_want_of_values = schema.metric in metrics.MIXED and schema.missing != "drop"
    if n_input == 0:
        raise ValueError("X is empty")
    if n == 0 and not for_want_of_values:
        raise ValueError("every row of X has a missing value")
    if for_want_of_values and n < n_input:
        _report_dropped(dropped, n_input - n, n, schema.min_present or 0)
    if not has_weight:
        raise ValueError("sample_weight is zero in every row that takes part")


def _report_dropped(rows: Indices, count: int, n_left: int, min_present: float) -> None:
    lack, mend = "no value at all", ""
    if min_present:
        lack = f"values for no more than {min_present:.0%} of the column weight"
        mend = ". To keep such rows, lower min_present in Gower()"
    if not n_left:
        raise ValueError(f"every row of X has {lack}{mend}")
    listed = ", ".join(map(str, rows[:5])) + (", ..." if count > 5 else "")
    warn(
        f"dropped {count} {'row' if count == 1 else 'rows'} ({listed}) with {lack}, which "
        f"would look close to everything{mend}"
    )
