"""What a fit learns of its input."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _native
from .._checks import one_of, warn
from .._team import ProgressOption
from .._types import Indices, Missing, Scale
from . import metrics, sets
from .coding import Coding, by_position, learn_coding, shared_coding
from .columns import outgrows_floats
from .data import Data, Schema, listed_rows, open_rows, sparse_scaling_error, team_for
from .matrix import read_matrix, refuse_to_guess
from .metrics import Gower, Haversine, Metric, Prototypes
from .missing import Batch
from .rows import check_names, read_weights, split_names
from .scaling import METHODS, Scaling, Statistics, TableStatistics, learn_scaling, warn_if_swamped
from .sparse import Sparse
from .table import Source, Table

_NOTHING_TO_LEARN = (
    "euclidean",
    "sqeuclidean",
    "manhattan",
    "chebyshev",
    "hamming",
    *metrics.ANGULAR,
)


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
    name, team = check_options(metric, scale, missing, threads, progress)
    if scale is None and sample_weight is None and names is None:
        X = listed_rows(X, "X")
        if data := _as_it_is(X, name, missing, team):
            if metric is None and takes_distances and data.n == data.schema.n_columns:
                refuse_to_guess(X, Table(np.asarray(data.rows)), team)
            return data
    if name == "precomputed" and names is None and np.ndim(X) == 1:
        row_names = None  # the index of condensed distances does not name rows
    else:
        X, row_names = split_names(X, names)
    if name == "precomputed":
        data = _prepare_matrix(X, team, sample_weight)
    else:
        source = open_rows(X, "X")
        schema = describe(source, metric, missing)
        schema = replace(schema, min_present=None) if every_row else schema
        batch = schema.batch(team, _used_columns(schema, source), "X")
        if metric is None and takes_distances:
            _refuse_to_guess(X, batch.table, team)
        weights = read_weights(sample_weight, len(batch.dropped))
        weights = None if weights is None else weights[~batch.dropped]
        schema = with_learnt_scaling(schema, [batch], scale, TableStatistics(team, weights))
        data = schema.finish(team, batch)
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
    name, team = check_options(metric, scale, missing, threads, progress)
    if name == "precomputed":
        raise ValueError('Y must be None with metric="precomputed"')
    X, Y = listed_rows(X, "X"), listed_rows(Y, "Y")
    ready = _as_it_is(X, name, missing, team) if scale is None else None
    if ready and (other := ready.schema.as_it_is(team, Y)):
        return (ready, other) if X.dtype == Y.dtype else ready.beside(other.rows)
    x = open_rows(X, "X")
    schema = replace(describe(x, metric, missing), min_present=None)
    y = schema.open(Y, "Y")
    schema = replace(schema, single=schema.single and _is_single(y))
    if isinstance(x, Source) and isinstance(y, Source):
        if schema.items is not None:
            schema = replace(schema, items=sets.learn_items(x, y))
        elif schema.coding is not None and schema.function is None:
            schema = replace(
                schema, coding=shared_coding(schema.coding, x, y, _given_kinds(x, metric))
            )
    batches = schema.batch(team, _used_columns(schema, x), "X"), schema.batch(team, y, "Y")
    schema = with_learnt_scaling(schema, batches, scale, TableStatistics(team))
    return schema.finish(team, batches[0]).beside(schema.finish(team, batches[1]).rows)


def _as_it_is(X: Any, metric: str, missing: str, team: _native.Team) -> Data | None:
    if metric not in _NOTHING_TO_LEARN or type(X) is not np.ndarray or X.ndim != 2 or not X.size:
        return None
    return _plain_schema(metric, X.shape[1], missing).as_it_is(team, X)


@functools.lru_cache
def _plain_schema(metric: str, n_columns: int, missing: str) -> Schema:
    return Schema(metric, None, n_columns, None, missing)


def describe(source: Source | Sparse, metric: Metric | Prototypes, missing: str) -> Schema:
    """All of a schema but its scaling."""
    name = metrics.canonical(metric)
    if isinstance(source, Sparse):
        return Schema(name, None, source.n_columns, None, missing, single=_is_single(source))
    schema = Schema(name, source.names, source.n_columns, None, missing)
    if name == "gower":
        gower = metric if isinstance(metric, Gower) else Gower()
        weights = gower._column_weights(source)
        coding = learn_coding(source, _given_kinds(source, gower))
        return replace(schema, coding=coding, column_weights=weights, min_present=gower.min_present)
    if isinstance(metric, Prototypes):
        coding = learn_coding(source, _given_kinds(source, metric))
        unordered = tuple("nominal" if kind == "ordinal" else kind for kind in coding.kinds)
        coding = replace(coding, kinds=unordered)
        known = None if metric.weights is None else np.array(metric.weights)
        return replace(schema, coding=coding, column_weights=known, min_present=0)
    if isinstance(metric, Haversine):
        place = metric._positions(source)
        single = _is_single(source.select(place))
        return replace(schema, place=place, radius=metric.radius, single=single)
    if name == "jaccard" and sets.holds_sets(source):
        return replace(schema, items=sets.learn_items(source))
    if name in ("jaccard", "hamming"):
        return replace(
            schema, coding=_coding_of_text(source, name == "hamming"), single=_is_single(source)
        )
    if callable(metric):
        return replace(schema, function=metric, coding=_coding_of_objects(source))
    return schema


def _given_kinds(source: Source, metric: Metric | Prototypes) -> dict[int, Any]:
    if isinstance(metric, Prototypes):
        kinds = by_position(source, "kinds", metric.kinds)
        return {j: "nominal" if k in ("ordinal", "asymmetric") else k for j, k in kinds.items()}
    if not isinstance(metric, Gower):
        return {}
    ignored = np.flatnonzero(metric._column_weights(source) == 0).tolist()
    unguarded = {j: "nominal" for j in ignored if source.columns[j].levels is not None}
    return unguarded | by_position(source, "kinds", metric.kinds)


def check_options(
    metric: Any, scale: Scale, missing: Missing, threads: int | None, progress: ProgressOption
) -> tuple[str, _native.Team]:
    name = metrics.canonical(metric)
    one_of("missing", missing, ("raise", "drop"))
    if (
        scale is not None
        and one_of("scale", scale, (None, *METHODS))
        and name in ("precomputed", "jaccard", "haversine")
    ):
        raise ValueError(f"scale does not apply to the {name} metric; leave it out")
    return name, team_for(name, threads, progress)


def _prepare_matrix(X: Any, team: _native.Team, sample_weight: Any) -> Data:
    matrix, space = read_matrix(X, team)
    schema = Schema("precomputed", None, space.n, None, "raise")
    data = Data(schema, team, space.n, np.zeros(space.n, bool), matrix=matrix)
    data.space, data.weights = space, read_weights(sample_weight, space.n)
    return data


def _refuse_to_guess(X: Any, table: Table | Sparse, team: _native.Team) -> None:
    if isinstance(table, Table):
        refuse_to_guess(X, table, team)
    elif table.looks_like_distances():
        raise ValueError(
            "X is square and symmetric with a zero diagonal, like a graph of distances. Pass "
            'metric="precomputed" if it is one, or metric="euclidean" if it holds points'
        )


def _used_columns(schema: Schema, source: Source | Sparse) -> Source | Sparse:
    return source.select(schema.place) if schema.place and isinstance(source, Source) else source


def _is_single(source: Source | Sparse) -> bool:
    if isinstance(source, Sparse):
        return source.dtype == np.float32
    block = source.block()
    arrays = [column.values for column in source.columns] if block is None else [block]
    return all(array.dtype.char == "f" for array in arrays)


def _coding_of_text(source: Source, is_hamming: bool) -> Coding | None:
    """Flags count as numbers. To Hamming, values that floats would confuse are categories too."""
    block = source.block()
    if block is not None and not (is_hamming and outgrows_floats(block)):
        return None
    kinds = {
        j: "nominal" if is_hamming and outgrows_floats(column.values) else "numeric"
        for j, column in enumerate(source.columns)
        if column.levels is None
    }
    all_numeric = list(kinds.values()) == ["numeric"] * source.n_columns
    return None if all_numeric else learn_coding(source, kinds)


def _coding_of_objects(source: Source) -> Coding | None:
    """Says only that a function is to receive the cells as they are."""
    if source.block() is not None:
        return None
    kinds = tuple(
        "numeric" if column.levels is None and column.values.dtype != object else "nominal"
        for column in source.columns
    )
    types = tuple(column.type for column in source.columns)
    return (
        Coding(kinds, (None,) * len(kinds), types, source.library) if "nominal" in kinds else None
    )


def with_learnt_scaling(
    schema: Schema, batches: Sequence[Batch], scale: Scale, statistics: Statistics
) -> Schema:
    tables = [batch.table for batch in batches if isinstance(batch.table, Table)]
    if schema.metric in ("hamming", "jaccard", "haversine"):
        return schema
    if len(tables) < len(batches):
        if scale is not None:
            raise sparse_scaling_error("X" if isinstance(batches[0].table, Sparse) else "Y")
        return schema
    if schema.metric == "function" and schema.coding is not None:
        if scale is not None:
            raise ValueError("scale needs columns of numbers; leave it out, or drop the others")
        return schema
    scale = "range" if schema.metric == "gower" else scale
    is_fine = any(table.fine is not None for table in tables)
    if not (scale or is_fine or schema.columns):
        return schema

    table = functools.reduce(_stacked, tables)
    if scale is None and schema.metric != "function":
        _check_units(schema, table, statistics)
    if scale is None and (not is_fine or schema.metric in (*metrics.ANGULAR, "function")):
        return schema
    return with_scaling(schema, learn_scaling(statistics, table, scale))


def with_scaling(schema: Schema, scaling: Scaling) -> Schema:
    """The codes of categories stay as they are."""
    if schema.coding is not None:
        scaling = scaling.only(schema.coding.are("numeric", "ordinal"))
    return replace(schema, scaling=scaling)


def _check_units(schema: Schema, table: Table, statistics: Statistics) -> None:
    n_numeric = schema.n_columns if schema.coding is None else schema.coding.kinds.count("numeric")
    if 0 < len(table.temporal) < n_numeric:
        raise ValueError(
            f"{table.column_name(table.temporal[0])} holds times, which have no unit in common "
            "with the other columns. Pass scale=, or convert it to a number of days or seconds"
        )
    if schema.coding is None:
        warn_if_swamped(statistics, table)


def _stacked(x: Table, y: Table) -> Table:
    fine = None
    if x.fine is not None or y.fine is not None:
        fine = np.vstack([np.zeros(t.values.shape) if t.fine is None else t.fine for t in (x, y)])
    return x._replace(values=np.vstack([x.values, y.values]), fine=fine)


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
