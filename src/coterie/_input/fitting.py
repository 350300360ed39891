"""The input of a fit: its options checked, its rows read, and its schema learnt on the way."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _native
from .._core.checks import one_of, warn
from .._core.row_order import row_keys
from .._core.threads import ProgressOption
from .._core.types import Indices, Missing, Scale
from .compact import compact_data, is_compact
from .data import Data, Schema, hash_rows, listed_rows, pool_for, sparse_scaling_error
from .floats import Numbers, as_floats
from .guards import check_units, refuse_unsplit, warn_if_totalled, warn_of_id
from .matrix import read_matrix, refuse_to_guess
from .metric import BaseMetric, Metric, as_metric
from .missing import survey
from .rows import check_names, read_weights, split_names, split_weights
from .scaling import METHODS, LocalStatistics, Statistics, learn_scaling
from .sparse import Sparse
from .table import Table, open_rows


def prepare(
    X: Any,
    *,
    metric: Metric = None,
    scale: Scale = None,
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
    takes_distances: bool = True,
    every_row: bool = False,
    allows_infinity: bool = False,
    keeps_compact: bool = False,
) -> Data:
    """Read, check and scale the rows of a fit. A `Data` passes through unchanged.

    The last four options describe the calling method. `takes_distances`: X could be a distance
    matrix, so refuse one that comes without `metric`. `every_row`: Gower's distance drops no row,
    and is NaN where it is undefined. `allows_infinity`: a matrix or a function may give infinite
    distances. `keeps_compact`: float16 and int8 rows need not be widened to floats.
    """
    if isinstance(X, Data):
        return X
    record, pool = check_options(metric, scale, missing, threads, progress)
    is_ambiguous = metric is None and takes_distances
    # A square array may hold distances, and the check for that needs floats.
    keeps_compact = keeps_compact and scale is None and is_compact(X) and len(X) != X.shape[1]
    if scale is None and sample_weight is None and names is None and not keeps_compact:
        X = listed_rows(X, "X")
        if data := _fast_path(X, record, missing, pool):
            if is_ambiguous and data.n == data.schema.n_columns:
                refuse_to_guess(X, Numbers(np.asarray(data.rows)), pool)
            return data
    is_condensed = record.is_precomputed and np.ndim(X) == 1  # its index numbers pairs
    indexed, hashes = None if is_condensed else X, None
    X, row_names = (X, None) if is_condensed and names is None else split_names(X, names)
    X, sample_weight = split_weights(X, sample_weight)
    in_place = _in_place(X, record, missing, pool) if keeps_compact else None
    if in_place:
        data = replace(in_place, weights=read_weights(sample_weight, in_place.n))
    elif record.is_precomputed:
        matrix, n = read_matrix(X, pool, allows_infinity)
        schema = Schema(record, None, n, allows_infinity=allows_infinity)
        weights = read_weights(sample_weight, n)
        data = Data(schema, pool, n, np.zeros(n, bool), weights=weights, matrix=matrix)
    else:
        schema, (table,) = describe(record, missing, X)
        if every_row or allows_infinity:
            min_present = None if every_row else schema.min_present
            schema = replace(schema, min_present=min_present, allows_infinity=allows_infinity)
        rows, dropped = schema.take_rows(pool, table, "X")
        if is_ambiguous:
            refuse_to_guess(X, rows, pool)
        if schema.columns and isinstance(rows, Numbers):
            warn_if_totalled(rows)
            hashes = hash_rows(pool, rows, dropped)
        weights = read_weights(sample_weight, len(dropped))
        weights = None if weights is None else weights[~dropped]
        schema = with_scaling(schema, rows, scale, LocalStatistics(pool, weights))
        data = schema.scale_rows(pool, rows, dropped)
        data.weights = weights
    has_weight = data.weights is None or bool(data.weights.any())
    check_rows(data.schema, len(data.dropped), data.n, np.flatnonzero(data.dropped), has_weight)
    check_names(row_names, len(data.dropped))
    data.names, data.row_keys = row_names, row_keys(indexed, hashes)
    return data if record.is_precomputed or in_place else _fit_and_encode(data)[0]


def prepare_pair(
    X: Any,
    Y: Any,
    *,
    metric: Metric,
    scale: Scale,
    missing: Missing,
    threads: int | None,
    progress: ProgressOption,
    names: Any = None,
    argument: str = "Y",
    keeps_compact: bool = False,
) -> tuple[Data, Data]:
    """Prepare two tables with the same columns, learning one schema from both.

    `names` are those of X's rows, or a column of both. `argument` is what messages call Y.
    """
    X, row_names = split_names(X, names)
    if isinstance(names, str | int | np.integer):
        Y = split_names(Y, names)[0]
    record, pool = check_options(metric, scale, missing, threads, progress)
    pair = (
        _pair_in_place(X, Y, argument, record, missing, pool)
        if keeps_compact and scale is None
        else None
    )
    x, y = pair or _read_pair(X, Y, argument, scale, missing, record, pool)
    check_names(row_names, len(x.dropped))
    x.names = row_names
    return x, y


def _read_pair(
    X: Any,
    Y: Any,
    argument: str,
    scale: Scale,
    missing: Missing,
    record: BaseMetric,
    pool: _native.ThreadPool,
) -> tuple[Data, Data]:
    if record.is_precomputed:
        raise ValueError('Y must be None with metric="precomputed"')
    X, Y = listed_rows(X, "X"), listed_rows(Y, argument)
    x = _fast_path(X, record, missing, pool) if scale is None else None
    if x and (y := x.schema.fast_path(pool, Y)):
        if X.dtype == Y.dtype:
            return x, y
        return replace(x, schema=replace(x.schema, single=False)).beside(y.rows)
    schema, tables = describe(record, missing, X, Y, other=argument)
    schema = replace(schema, min_present=None)
    first, x_dropped = schema.take_rows(pool, tables[0], "X")
    if isinstance(first, Numbers) and (first.times or survey(pool, first.values)[0]):
        schema = replace(schema, times=first.times)  # an empty column may be times in Y
    second, y_dropped = schema.take_rows(pool, tables[1], argument)
    if scale is not None and isinstance(second, Sparse) and isinstance(first, Numbers):
        raise sparse_scaling_error(argument)
    schema = with_scaling(schema, _stacked(first, second), scale, LocalStatistics(pool))
    x, y = _fit_and_encode(
        schema.scale_rows(pool, first, x_dropped), schema.scale_rows(pool, second, y_dropped)
    )
    x, y = x.beside(y.rows)
    y.dropped = y_dropped
    return x, y


def _fit_and_encode(*parts: Data) -> list[Data]:
    if (fitted := parts[0].metric.fit(parts)) is not parts[0].metric:
        schema = replace(parts[0].schema, metric=fitted)
        parts = tuple(replace(part, schema=schema) for part in parts)
    return [part.encoded() for part in parts]


def check_options(
    metric: Any, scale: Scale, missing: Missing, threads: int | None, progress: ProgressOption
) -> tuple[BaseMetric, _native.ThreadPool]:
    record = as_metric(metric)
    one_of("missing", missing, ("raise", "drop"))
    if scale is not None and one_of("scale", scale, (None, *METHODS)) and record.refuses_scale:
        raise ValueError(f"scale does not apply to the {record.name} metric; leave it out")
    return record, pool_for(record, threads, progress)


def _fast_path(X: Any, metric: BaseMetric, missing: str, pool: _native.ThreadPool) -> Data | None:
    if metric.learns or type(X) is not np.ndarray or X.ndim != 2 or X.dtype.kind not in "fiub":
        return None
    schema = _plain_schema(metric, X.shape[1], missing, X.dtype.char == "f")
    return schema.fast_path(pool, X) if X.size else None


def _in_place(X: Any, metric: BaseMetric, missing: str, pool: _native.ThreadPool) -> Data | None:
    """Float16 or int8 rows without a copy. None if they must be widened."""
    if not (metric.takes_compact and is_compact(X)):
        return None
    return compact_data(_plain_schema(metric, X.shape[1], missing, False), pool, X)


def _pair_in_place(
    X: Any, Y: Any, argument: str, metric: BaseMetric, missing: str, pool: _native.ThreadPool
) -> tuple[Data, Data] | None:
    """As `_in_place`, for two tables. Y is widened unless it is compact too."""
    if (x := _in_place(X, metric, missing, pool)) is None:
        return None
    if is_compact(Y) and Y.shape[1] == X.shape[1]:
        y = compact_data(x.schema, pool, Y)
        return (x, y) if y else None
    rows, dropped = x.schema.take_rows(pool, x.schema.open(Y, argument), argument)
    values = rows.toarray() if isinstance(rows, Sparse) else rows.rounded()
    y = compact_data(x.schema, pool, as_floats(values, double=True))
    return (x, replace(y, dropped=dropped)) if y else None


@functools.lru_cache
def _plain_schema(metric: BaseMetric, n_columns: int, missing: str, single: bool) -> Schema:
    return Schema(metric, None, n_columns, None, missing, single=single, times=())


def describe(
    metric: BaseMetric, missing: str, *inputs: Any, other: str = "Y"
) -> tuple[Schema, list[Table | Sparse]]:
    """Learn the schema of one or two inputs, without its scaling. Also returns them as tables."""
    first = open_rows(inputs[0], "X", unpack=not metric.takes_collections)
    names = place = None
    if isinstance(first, Table):
        refuse_unsplit(first)
        names, place = first.names, metric.pick_columns(first)
    schema = Schema(metric, names, first.n_columns, None, missing, place=place)
    first = first.select(place) if place and isinstance(first, Table) else first
    tables = [first, *(schema.open(Y, other) for Y in inputs[1:])]
    if all(table.is_single for table in tables):
        schema = replace(schema, single=True)
    if isinstance(first, Table):
        schema = metric.describe(schema, [table for table in tables if isinstance(table, Table)])
    return schema, tables


def with_scaling(
    schema: Schema, rows: Numbers | Sparse, scale: Scale, statistics: Statistics
) -> Schema:
    """Add the scaling to the schema, and check the columns for ids and mismatched units."""
    metric, coding = schema.metric, schema.coding
    method = scale if metric.takes_scale else metric.own_scale
    if isinstance(rows, Sparse):
        if method is not None:
            raise sparse_scaling_error("X")
        return replace(schema, times=())
    if rows.values.dtype == object and method is not None:
        raise ValueError("scale needs columns of numbers; leave it out, or drop the others")
    schema = replace(schema, times=rows.times)
    is_numeric = np.ones(schema.n_columns, bool) if coding is None else coding.are("numeric")
    if method is None and 0 < sum(map(bool, rows.times)) < is_numeric.sum():
        method = metric.scale_with_times
    shifts = rows.fine is not None and metric.ignores_origin
    has_units = method is None and metric.takes_scale and not metric.runs_python
    if not (method or shifts or (has_units and (schema.columns or rows.times))):
        return schema

    summary = statistics.summary(rows)
    has_weight = True if schema.column_weights is None else schema.column_weights > 0
    has_id = warn_of_id(rows, summary, is_numeric & has_weight)
    if has_units:
        check_units(rows, summary, int(is_numeric.sum()), warns=coding is None and not has_id)
    if not (method or shifts):
        return schema
    scaling = learn_scaling(statistics, rows, summary, method)
    if coding is not None:  # the codes of categories stay as they are
        scaling = scaling.only(coding.are("numeric", "ordinal"))
    return replace(schema, scaling=scaling)


def _stacked(x: Numbers | Sparse, y: Numbers | Sparse) -> Numbers | Sparse:
    if isinstance(x, Sparse) or isinstance(y, Sparse):
        return x if isinstance(x, Sparse) else y
    fine = None
    if x.fine is not None or y.fine is not None:
        fine = np.vstack([np.zeros(t.values.shape) if t.fine is None else t.fine for t in (x, y)])
    values, precision = np.vstack([x.values, y.values]), np.maximum(x.precision, y.precision)
    return Numbers(values, fine, x.names, x.times or y.times, precision)


def check_rows(schema: Schema, n_input: int, n: int, dropped: Indices, has_weight: bool) -> None:
    """Raise if no row is left, and warn of the rows that were dropped for being too empty.

    `n` of the `n_input` rows take part. `dropped` needs only the first five positions.
    """
    were_too_empty = schema.metric.takes_gaps and schema.missing != "drop"
    if n_input == 0:
        raise ValueError("X is empty")
    if n == 0 and not were_too_empty:
        raise ValueError("every row of X has a missing value")
    if were_too_empty and n < n_input:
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
