"""What a fit learns of its input: the kinds of its columns, and then their scaling."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._core.types import Scale
from . import metrics, sets
from .coding import Coding, by_position, learn_coding, shared_coding
from .data import Schema, sparse_scaling_error
from .floats import outgrows_floats
from .guards import refuse_unsplit
from .metrics import Gower, Haversine, Metric, Prototypes
from .missing import Batch
from .scaling import Scaling, Statistics, learn_scaling, warn_if_swamped
from .sparse import Sparse
from .table import Source, Table


def describe(source: Source | Sparse, metric: Metric | Prototypes, missing: str) -> Schema:
    """All of a schema but its scaling."""
    name = metrics.canonical(metric)
    if isinstance(source, Sparse):
        return Schema(name, None, source.n_columns, None, missing, single=_is_single(source))
    refuse_unsplit(source)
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


def describe_both(schema: Schema, x: Source | Sparse, y: Source | Sparse, metric: Metric) -> Schema:
    """From the description of x, one that takes in the items and categories of y."""
    schema = replace(schema, single=schema.single and _is_single(y))
    if isinstance(x, Source) and isinstance(y, Source):
        if schema.items is not None:
            schema = replace(schema, items=sets.learn_items(x, y))
        elif schema.coding is not None and schema.function is None:
            schema = replace(
                schema, coding=shared_coding(schema.coding, x, y, _given_kinds(x, metric))
            )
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
