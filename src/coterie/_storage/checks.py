"""What must hold among a stored record's fields, before any of them reaches C."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._input import metrics
from .._input.coding import KINDS


def require(condition: Any, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


def _within(values: Any, low: int, end: Any) -> bool:
    return bool(((values >= low) & (values < end)).all())


def check_schema(schema: Any) -> None:
    d, coding, scaling = schema.n_columns, schema.coding, schema.scaling
    known = (*metrics.NAMES, "haversine", "function", "prototypes")
    require(schema.metric in known, f"the metric {schema.metric!r} is unknown")
    require(schema.missing in ("raise", "drop"), "its rule for missing values is unknown")
    parts = (
        schema.columns,
        schema.column_weights,
        coding and coding.kinds,
        scaling and scaling.origin,
    )
    require(all(part is None or len(part) == d for part in parts), f"not all of it has {d} columns")
    require((schema.metric == "function") == (schema.function is not None), "no function")
    require((schema.metric == "haversine") == (schema.place is not None), "no place")
    if schema.place is not None:
        require(len(schema.place) == 2 and {*schema.place} <= {*range(d)}, "no such columns")
        require(0 < schema.radius < np.inf, "the radius is not positive")
    if schema.metric in metrics.MIXED:
        weights = schema.column_weights
        require(coding and weights is not None, "the columns' kinds or weights are absent")
        require(((weights >= 0) & (weights <= 1)).all(), "a column's weight is out of range")


def check_scaling(scaling: Any) -> None:
    require(np.isfinite([scaling.origin, scaling.center, scaling.spread]).all(), "not finite")


def check_coding(coding: Any) -> None:
    require(len(coding.kinds) == len(coding.categories) == len(coding.types), "lengths differ")
    for kind, categories, type_ in zip(coding.kinds, coding.categories, coding.types, strict=True):
        require(kind in KINDS, f"the kind {kind!r} is unknown")
        expected = tuple if kind in ("nominal", "ordinal") else type(None)
        require(isinstance(categories, expected), "categories do not suit a column's kind")
        require(type(type_).__name__ == "ColumnType", "a column has no type")


def check_clustering(result: Any) -> None:
    labels, k = result.labels, len(result.sizes)
    if isinstance(labels, np.ndarray):  # and not lazy
        require(_within(labels, -1, k), f"a label is outside -1 to {k - 1}")
        counts, sizes = np.bincount(labels + 1, None, k + 1)[1:], result.sizes
        agree = (counts > 0) & (sizes > 0) if sizes.dtype == float else counts == sizes
        require(agree.all(), "wrong sizes")


def check_centered(result: Any) -> None:
    check_clustering(result)
    centers = result.scaled_centers
    require(centers.size and np.isfinite(centers).all(), "the centres are absent or not finite")
    require(centers.shape[1] == result.schema.n_columns, "the centres have other columns")
    require(result.schema.coding is None, "centres need numeric columns")


def check_bisecting(result: Any) -> None:
    check_centered(result)
    parents, k = result.split_parents, len(result.sizes)
    require(len(parents) == k - 1 and _within(parents, 0, np.arange(1, k)), "impossible splits")
    halves = result.split_centers
    require(halves.shape[1] == 2 and np.isfinite(halves).all(), "impossible splits")


def check_fuzzy(result: Any) -> None:
    check_centered(result)
    require(1 < result.m < np.inf, "m is not above 1")


def check_prototypes(result: Any) -> None:
    check_clustering(result)
    schema, rows = result.schema, result.prototypes
    require(schema.metric == "prototypes", "its metric is not that of k-prototypes")
    require(len(rows) and rows.shape[1] == schema.n_columns, "the prototypes have other columns")
    for values, categories in zip(rows.T, schema.coding.categories, strict=True):
        require(not np.isinf(values).any(), "a prototype is infinite")
        require(categories is None or not (values >= len(categories)).any(), "no such category")


def _kept_rows(rows: Any, count: int, schema: Any) -> None:
    require(schema and (rows is None) == (schema.metric == "precomputed"), "no rows for its metric")
    if rows is None:
        return
    require(len(rows) == count, f"it does not keep {count} rows")
    if schema.metric not in ("jaccard", "function"):
        width = 3 if schema.metric == "haversine" else schema.n_columns
        values = getattr(rows, "values", rows)
        require(rows.shape[1] == width and values.dtype.kind == "f", "its rows have other columns")
        require(schema.metric in metrics.MIXED or np.isfinite(values).all(), "rows are not finite")
    require(isinstance(rows, np.ndarray) or schema.metric in metrics.TAKE_SPARSE, "sparse rows")


def check_medoids(result: Any) -> None:
    check_clustering(result)
    require(
        len(result.medoids) and _within(result.medoids, 0, result.labels.shape[0]), "no such row"
    )
    _kept_rows(result.medoid_rows, len(result.medoids), result.schema)


def check_density(result: Any) -> None:
    check_clustering(result)
    require(0 < result.eps < np.inf, "eps is not positive")
    if isinstance(result.is_core, np.ndarray):
        require((result.labels[result.is_core] >= 0).all(), "a core row has no cluster")
        _kept_rows(result.core_rows, int(result.is_core.sum()), result.schema)


def check_evaluation(result: Any) -> None:
    check_clustering(result)
    require(result._centers is None or len(result._centers) == len(result.sizes), "wrong centres")
