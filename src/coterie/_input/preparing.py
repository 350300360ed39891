"""The ways in: `prepare` for a fit, `prepare_pair` for two tables, `prepare_new` after a fit."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _native
from .._core.types import Flags, ProgressOption, Scale
from .data import Data
from .fast_paths import CompactData, compact_rows, fast_path, is_compact, one_named_row, plain_rows
from .floats import Numbers, as_floats
from .frames import is_pandas
from .guards import warn_if_totalled
from .learning import check_rows, learn_columns, with_scaling
from .matrix import read_matrix, refuse_unannounced_distances
from .metric import BaseMetric
from .missing import is_complete
from .names_and_weights import (
    check_names,
    is_column_key,
    read_weights,
    require_weight,
    split_names,
    split_weights,
)
from .options import Options, pool_for
from .row_order import hash_rows, row_keys
from .scaling import LocalStatistics
from .schema import Schema, sparse_scaling_error
from .sparse import Sparse, is_sparse
from .stored_distances import read_distance_graph
from .table import list_to_array

_DEFAULTS = Options()


def prepare(
    X: Any,
    options: Options = _DEFAULTS,
    *,
    takes_distances: bool = True,
    every_row: bool = False,
    allows_infinity: bool = False,
    keeps_compact: bool = False,
) -> Data:
    """Read, check and scale the rows of a fit. A `Data` passes through unchanged.

    The keywords describe the calling method. `takes_distances`: X could be a distance matrix, so
    refuse one that comes without a metric. `every_row`: Gower's distance drops no row, and is NaN
    where it is undefined. `allows_infinity`: distances may be infinite, or come as a sparse graph.
    `keeps_compact`: float16 and int8 rows need not be widened.
    """
    if isinstance(X, Data):
        return X
    metric, pool = options.check()
    whole = list_to_array(X, "X")
    if metric.is_precomputed and is_pandas(whole) and whole.ndim == 1:
        whole = whole.to_numpy()  # the index of condensed distances does not name rows
    X, names = split_names(whole, options.names)
    X, sample_weight = split_weights(X, options.sample_weight)
    may_be_distances = takes_distances and options.metric is None

    if metric.is_precomputed:
        data = _from_distances(X, metric, pool, allows_infinity)
    elif fast := _from_array(X, metric, options, pool, keeps_compact):
        data = fast
        if may_be_distances and data.n == data.schema.n_columns:
            refuse_unannounced_distances(X, Numbers(as_floats(data.dense)), pool)
    else:
        schema, (table,) = learn_columns(metric, options.missing, X)
        if every_row or allows_infinity:
            min_present = None if every_row else schema.min_present
            schema = replace(schema, min_present=min_present, allows_infinity=allows_infinity)
        rows, dropped = schema.read_rows(pool, table, "X")
        if may_be_distances:
            refuse_unannounced_distances(X, rows, pool)
        data = _from_rows(schema, pool, rows, dropped, options.scale, sample_weight)

    if sample_weight is not None and data.weights is None:  # `_from_rows` reads them to scale
        data.weights = read_weights(sample_weight, data.n)
        require_weight(data.weights)
    if names is not None:
        check_names(names, len(data.dropped))
        data.names, data.row_keys = names, row_keys(whole, data.row_keys)
    return data


def prepare_new(
    schema: Schema,
    X: Any,
    threads: int | None = None,
    progress: ProgressOption = None,
    *,
    keeps_compact: bool = False,
) -> Data:
    """Read new rows as a fit read its own. Named columns are matched by name."""
    array = X
    if type(X) is not np.ndarray:
        X = list_to_array(X, "X")
        array = X if isinstance(X, np.ndarray) else one_named_row(schema, X)
    is_one_row = array is not None and array.size == schema.n_columns
    if is_one_row and threads is None and progress is None:
        pool = _native.ThreadPool(1)  # counting the CPUs would slow the call by 20%
    else:
        pool = pool_for(schema.metric, threads, progress)
    if data := fast_path(schema, pool, array, keeps_compact):
        return data
    rows, dropped = schema.read_rows(pool, schema.open(X, "X"), "X")
    return Data.scaled(schema, pool, rows, dropped).encoded()


def prepare_pair(
    X: Any,
    Y: Any,
    options: Options,
    argument: str = "Y",
    *,
    allows_infinity: bool = False,
    keeps_compact: bool = False,
) -> tuple[Data, Data]:
    """Prepare two tables with the same columns, learning one schema from both.

    The names are those of X's rows, or a column of both. `argument` is what messages call Y.
    """
    metric, pool = options.check()
    if metric.is_precomputed:
        raise ValueError('Y must be None with metric="precomputed"')
    X, names = split_names(list_to_array(X, "X"), options.names)
    Y = list_to_array(Y, argument)
    if names is not None and is_column_key(options.names):
        Y = split_names(Y, options.names)[0]
    pair = None
    if x := _from_array(X, metric, options, pool, keeps_compact):
        pair = _compact_pair(x, Y, argument) if isinstance(x, CompactData) else _plain_pair(x, Y)
    x, y = pair or _pair_of_tables(X, Y, argument, metric, options, pool, allows_infinity)
    check_names(names, len(x.dropped))
    x.names = names
    return x, y


def _from_distances(
    X: Any, metric: BaseMetric, pool: _native.ThreadPool, allows_infinity: bool
) -> Data:
    matrix = graph = None
    if allows_infinity and is_sparse(X):
        graph = read_distance_graph(X)
        n = len(graph)
    else:
        matrix, n = read_matrix(X, pool, allows_infinity)
    if not n:
        raise ValueError("X is empty")
    schema = Schema(metric, None, n, allows_infinity=allows_infinity)
    return Data(schema, pool, n, np.zeros(n, bool), matrix=matrix, graph=graph)


def _from_array(
    X: Any, metric: BaseMetric, options: Options, pool: _native.ThreadPool, keeps_compact: bool
) -> Data | None:
    """The fast path of a fit, which applies where there is nothing to learn from the rows."""
    if metric.learns or options.scale is not None or not isinstance(X, np.ndarray):
        return None
    if X.ndim != 2 or X.dtype.kind not in "fiub" or not X.size:
        return None
    schema = _array_schema(metric, X.shape[1], options.missing, X.dtype.char == "f")
    return fast_path(schema, pool, X, keeps_compact)


@functools.lru_cache
def _array_schema(metric: BaseMetric, n_columns: int, missing: str, single: bool) -> Schema:
    return Schema(metric, None, n_columns, None, missing, single=single, times=())


def _from_rows(
    schema: Schema,
    pool: _native.ThreadPool,
    rows: Numbers,
    dropped: Flags,
    scale: Scale,
    sample_weight: Any,
) -> Data:
    """The rest of the general path, from the rows of `Schema.read_rows`."""
    keys = None
    if schema.columns and not isinstance(rows.values, Sparse):
        warn_if_totalled(rows)
        keys = hash_rows(pool, rows, dropped)
    weights = read_weights(sample_weight, len(dropped), dropped)
    schema = with_scaling(schema, LocalStatistics(pool, rows, weights), scale)
    data = Data.scaled(schema, pool, rows, dropped)
    data.weights, data.row_keys = weights, keys
    check_rows(schema, len(dropped), data.n, np.flatnonzero(dropped))
    require_weight(weights)
    return _fit_and_encode(data)[0]


def _fit_and_encode(*parts: Data) -> list[Data]:
    if (fitted := parts[0].metric.fit(parts)) is not parts[0].metric:
        parts = tuple(part.with_schema(metric=fitted) for part in parts)
    return [part.encoded() for part in parts]


def _plain_pair(x: Data, Y: Any) -> tuple[Data, Data] | None:
    """For an X that took the fast path. None if Y cannot follow it."""
    if (y := plain_rows(x.schema, x.pool, Y)) is None:
        return None
    if x.schema.single == (Y.dtype.char == "f"):
        return x, y
    return x.with_schema(single=False).align(y.rows)


def _compact_pair(x: Data, Y: Any, argument: str) -> tuple[Data, Data] | None:
    """For an X of float16 or int8, which stays so. Y becomes float64, unless it is compact too."""
    schema, pool = x.schema, x.pool
    if is_compact(schema, Y):
        y = compact_rows(schema, pool, Y)
        return (x, y) if y else None
    rows, dropped = schema.read_rows(pool, schema.open(Y, argument), argument)
    values = rows.values.toarray() if isinstance(rows.values, Sparse) else rows.rounded()
    y = compact_rows(schema, pool, as_floats(values, double=True))
    return (x, replace(y, dropped=dropped)) if y else None


def _pair_of_tables(
    X: Any,
    Y: Any,
    argument: str,
    metric: BaseMetric,
    options: Options,
    pool: _native.ThreadPool,
    allows_infinity: bool,
) -> tuple[Data, Data]:
    schema, tables = learn_columns(metric, options.missing, X, Y, other=argument)
    schema = replace(schema, min_present=None, allows_infinity=allows_infinity)
    x_rows, x_dropped = schema.read_rows(pool, tables[0], "X")
    is_dense = not isinstance(x_rows.values, Sparse)
    if is_dense and (x_rows.times or is_complete(pool, x_rows.values)):
        # Y must then have the same times. An empty column of X does not show whether it has any.
        schema = replace(schema, times=x_rows.times)
    y_rows, y_dropped = schema.read_rows(pool, tables[1], argument)
    if options.scale is not None and is_dense and isinstance(y_rows.values, Sparse):
        raise sparse_scaling_error(argument)
    schema = with_scaling(schema, LocalStatistics(pool, _stacked(x_rows, y_rows)), options.scale)
    x, y = _fit_and_encode(
        Data.scaled(schema, pool, x_rows, x_dropped), Data.scaled(schema, pool, y_rows, y_dropped)
    )
    x, y = x.align(y.rows)
    y.dropped = y_dropped
    return x, y


def _stacked(x: Numbers, y: Numbers) -> Numbers:
    """Both tables as one, to learn a scaling from. If one is sparse there is nothing to learn."""
    for table in x, y:
        if isinstance(table.values, Sparse):
            return table
    low_digits = None
    if x.low_digits is not None or y.low_digits is not None:
        low_digits = np.vstack(
            [np.zeros(t.values.shape) if t.low_digits is None else t.low_digits for t in (x, y)]
        )
    values, precision = np.vstack([x.values, y.values]), np.maximum(x.precision, y.precision)
    return Numbers(values, low_digits, x.names, x.times or y.times, precision)
