"""The records of format 1: each one's fields, and what must hold among them.

A change here is a change of format. It needs a new number, and a migration in `state`.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._input import metrics
from .._input.coding import KINDS


class Array(NamedTuple):
    """`types` lists NumPy's kinds and sizes; any will do if it is empty. Each letter of `shape`
    stands for one length throughout a record; "." is any length."""

    types: str
    shape: str


# A field is one of some choices: None, a type, an Array, or the name of a record.
Choices = tuple[Any, ...]


def doubles(shape: str, *others: Any) -> Choices:
    return Array("f8", shape), *others


def indices(shape: str, *others: Any) -> Choices:
    return Array("i8", shape), *others


NUMBER, WHOLE, FLAG, TEXT, TUPLE = (float, int), (int,), (bool,), (str,), (tuple,)
FLAGS, NAMES, SOME_SCHEMA = (Array("b1", "n"),), (Array("", "n"), None), ("Schema", None)
ROWS = Array("f4 f8 b1 O8", ".."), "Sparse", None
KEYS = (Array("", "k"),)

CLUSTERING = {"labels": indices("n"), "sizes": indices("k"), "dropped": FLAGS, "names": NAMES}
ITERATED = CLUSTERING | {"schema": ("Schema",), "n_iter": WHOLE, "converged": FLAG}
CENTRED = ITERATED | {"scaled_centers": doubles("kd"), "cost": NUMBER}
KMEANS = CENTRED | {
    "cluster_costs": doubles("k"),
    "distances": doubles("n"),
    "masses": doubles("k"),
    "sample_weight": doubles("n", None),
    "trim": NUMBER,
    "trim_distance": NUMBER,
}


def _require(condition: Any, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


def _within(values: Any, low: int, end: Any) -> bool:
    return bool(((values >= low) & (values < end)).all())


def _schema(schema: Any) -> None:
    d, coding, scaling = schema.n_columns, schema.coding, schema.scaling
    known = (*metrics.NAMES, "haversine", "function", "prototypes")
    _require(schema.metric in known, f"the metric {schema.metric!r} is unknown")
    _require(schema.missing in ("raise", "drop"), "its rule for missing values is unknown")
    parts = (
        schema.columns,
        schema.column_weights,
        coding and coding.kinds,
        scaling and scaling.origin,
    )
    _require(
        all(part is None or len(part) == d for part in parts), f"not all of it has {d} columns"
    )
    _require((schema.metric == "function") == (schema.function is not None), "no function")
    _require((schema.metric == "haversine") == (schema.place is not None), "no place")
    if schema.place is not None:
        _require(len(schema.place) == 2 and {*schema.place} <= {*range(d)}, "no such columns")
        _require(0 < schema.radius < np.inf, "the radius is not positive")
    if schema.metric in metrics.MIXED:
        weights = schema.column_weights
        _require(coding and weights is not None, "the columns' kinds or weights are absent")
        _require(((weights >= 0) & (weights <= 1)).all(), "a column's weight is out of range")


def _scaling(scaling: Any) -> None:
    _require(np.isfinite([scaling.origin, scaling.center, scaling.spread]).all(), "not finite")


def _coding(coding: Any) -> None:
    _require(len(coding.kinds) == len(coding.categories) == len(coding.types), "lengths differ")
    for kind, categories, type_ in zip(coding.kinds, coding.categories, coding.types, strict=True):
        _require(kind in KINDS, f"the kind {kind!r} is unknown")
        expected = tuple if kind in ("nominal", "ordinal") else type(None)
        _require(isinstance(categories, expected), "categories do not suit a column's kind")
        _require(type(type_).__name__ == "ColumnType", "a column has no type")


def _clustering(result: Any) -> None:
    labels, k = result.labels, len(result.sizes)
    if isinstance(labels, np.ndarray):  # and not lazy
        _require(_within(labels, -1, k), f"a label is outside -1 to {k - 1}")
        counts, sizes = np.bincount(labels + 1, None, k + 1)[1:], result.sizes
        _require(
            (counts <= sizes if sizes.dtype == float else counts == sizes).all(), "wrong sizes"
        )


def _centred(result: Any) -> None:
    _clustering(result)
    centres = result.scaled_centers
    _require(centres.size and np.isfinite(centres).all(), "the centres are absent or not finite")
    _require(centres.shape[1] == result.schema.n_columns, "the centres have other columns")
    _require(result.schema.coding is None, "centres need numeric columns")


def _bisecting(result: Any) -> None:
    _centred(result)
    parents, k = result.split_parents, len(result.sizes)
    _require(len(parents) == k - 1 and _within(parents, 0, np.arange(1, k)), "impossible splits")
    halves = result.split_centers
    _require(halves.shape[1] == 2 and np.isfinite(halves).all(), "impossible splits")


def _fuzzy(result: Any) -> None:
    _centred(result)
    _require(1 < result.m < np.inf, "m is not above 1")


def _prototypes(result: Any) -> None:
    _clustering(result)
    schema, rows = result.schema, result.prototypes
    _require(schema.metric == "prototypes", "its metric is not that of k-prototypes")
    _require(len(rows) and rows.shape[1] == schema.n_columns, "the prototypes have other columns")
    for values, categories in zip(rows.T, schema.coding.categories, strict=True):
        _require(not np.isinf(values).any(), "a prototype is infinite")
        _require(categories is None or not (values >= len(categories)).any(), "no such category")


def _kept_rows(rows: Any, count: int, schema: Any) -> None:
    _require(
        schema and (rows is None) == (schema.metric == "precomputed"), "no rows for its metric"
    )
    if rows is None:
        return
    _require(len(rows) == count, f"it does not keep {count} rows")
    if schema.metric not in ("jaccard", "function"):
        width = 3 if schema.metric == "haversine" else schema.n_columns
        values = getattr(rows, "values", rows)
        _require(rows.shape[1] == width and values.dtype.kind == "f", "its rows have other columns")
        _require(schema.metric in metrics.MIXED or np.isfinite(values).all(), "rows are not finite")
    _require(isinstance(rows, np.ndarray) or schema.metric in metrics.TAKE_SPARSE, "sparse rows")


def _medoids(result: Any) -> None:
    _clustering(result)
    _require(
        len(result.medoids) and _within(result.medoids, 0, result.labels.shape[0]), "no such row"
    )
    _kept_rows(result.medoid_rows, len(result.medoids), result.schema)


def _density(result: Any) -> None:
    _clustering(result)
    _require(0 < result.eps < np.inf, "eps is not positive")
    if isinstance(result.is_core, np.ndarray):
        _require((result.labels[result.is_core] >= 0).all(), "a core row has no cluster")
        _kept_rows(result.core_rows, int(result.is_core.sum()), result.schema)


def _evaluation(result: Any) -> None:
    _clustering(result)
    _require(result._centers is None or len(result._centers) == len(result.sizes), "wrong centres")


class Record(NamedTuple):
    module: str
    fields: dict[str, Choices]
    check: Callable[[Any], None] = lambda _: None  # beyond what its constructor checks


RECORDS = {
    "Scaling": Record(
        "_input.scaling",
        {"method": (str, None)} | dict.fromkeys(["origin", "center", "spread"], doubles("d")),
        _scaling,
    ),
    "ColumnType": Record(
        "_input.columns",
        {"name": TEXT, "category": FLAG, "ordered": FLAG, "time": TEXT, "zone": (str, None)},
    ),
    "Coding": Record(
        "_input.coding",
        {"kinds": TUPLE, "categories": TUPLE, "types": TUPLE, "library": TEXT},
        _coding,
    ),
    "Sparse": Record(
        "_input.sparse",
        {
            "values": (Array("f4 f8", "e"),),
            "columns": indices("e"),
            "starts": indices("."),
            "n_columns": WHOLE,
        },
    ),
    "Schema": Record(
        "_input.data",
        {
            "metric": TEXT,
            "columns": (tuple, None),
            "n_columns": WHOLE,
            "scaling": ("Scaling", None),
            "missing": TEXT,
            "coding": ("Coding", None),
            "column_weights": doubles("d", None),
            "min_present": (*NUMBER, None),
            "items": (tuple, None),
            "place": (tuple, None),
            "radius": NUMBER,
            "function": (Callable, None),
            "single": FLAG,
        },
        _schema,
    ),
    "Clustering": Record("_result", CLUSTERING | {"schema": SOME_SCHEMA}, _clustering),
    "KMeansResult": Record("_kmeans.result", KMEANS, _centred),
    "BisectingResult": Record(
        "_kmeans.bisecting",
        KMEANS
        | {
            "refined": FLAG,
            "split_parents": indices("s"),
            "split_centers": doubles("s.d"),
            "split_costs": doubles("s"),
        },
        _bisecting,
    ),
    "FuzzyResult": Record(
        "_kmeans.fuzzy", CENTRED | {"memberships": doubles("nk"), "m": NUMBER}, _fuzzy
    ),
    "KPrototypesResult": Record(
        "_kprototypes",
        ITERATED | {"prototypes": doubles("kd"), "cluster_costs": doubles("k"), "alpha": NUMBER},
        _prototypes,
    ),
    "KMedoidsResult": Record(
        "_medoids.kmedoids",
        ITERATED
        | {
            "medoids": indices("k"),
            "cost": NUMBER,
            "cluster_costs": doubles("k"),
            "n_swaps": WHOLE,
            "medoid_rows": ROWS,
        },
        _medoids,
    ),
    "DBSCANResult": Record(
        "_density.dbscan",
        CLUSTERING
        | {
            "schema": ("Schema",),
            "is_core": FLAGS,
            "eps": NUMBER,
            "min_samples": WHOLE,
            "core_rows": ROWS,
        },
        _density,
    ),
    "KDistance": Record(
        "_density.k_distance",
        {
            "distances": doubles("n"),
            "knee": NUMBER,
            "min_samples": WHOLE,
            "dropped": FLAGS,
            "names": NAMES,
        },
    ),
    "Tree": Record(
        "_hierarchy.tree",
        {
            "linkage": doubles(".."),
            "names": NAMES,
            "dropped": FLAGS,
            "method": (str, None),
            "schema": SOME_SCHEMA,
        },
    ),
    "Silhouette": Record(
        "_evaluation.silhouette",
        {
            "widths": doubles("n"),
            "neighbors": (Array("", "n"),),
            "mean": NUMBER,
            "clusters": KEYS,
            "sizes": indices("k"),
            "cluster_means": doubles("k"),
            "labels": indices("n"),
        },
    ),
    "Evaluation": Record(
        "_evaluation.evaluate",
        {"clusters": KEYS, "labels": indices("n"), "schema": ("Schema",)}
        | {"sizes": indices("k", Array("f8", "k"))}  # floats are sums of weights
        | dict.fromkeys(
            ["graph_separation", "min_separation", "_medoid_separation"], doubles("kk", None)
        )
        | dict.fromkeys(
            ["diameters", "prototype_cohesion", "overall_separation", "cluster_sse"],
            doubles("k", None),
        )
        | dict.fromkeys(["ssb", "silhouette", "matrix_correlation", "dunn"], (*NUMBER, None))
        | {"medoids": indices("k", None), "_centers": ROWS},
        _evaluation,
    ),
    "Comparison": Record(
        "_evaluation.compare",
        {
            "clusters": KEYS,
            "classes": (Array("", "c"),),
            "sizes": indices("k"),
            "class_sizes": indices("c"),
            "cells": indices(".."),
        },
    ),
    "TreeComparison": Record(
        "_evaluation.compare",
        {
            "classes": KEYS,
            "class_sizes": indices("k"),
            "nodes": indices("k"),
            "class_f": doubles("k"),
        },
    ),
    "Choice": Record(
        "_evaluation.choose_k",
        {"ks": indices("k"), "elbow": (int, None), "clusterings": TUPLE}
        | dict.fromkeys(["costs", "silhouettes", "strengths"], doubles("k")),
    ),
}


def record_type(name: str) -> Any:
    return getattr(importlib.import_module(f"coterie.{RECORDS[name].module}"), name)


def is_record(value: Any) -> bool:
    name = type(value).__name__
    return name in RECORDS and type(value) is record_type(name)


def build(name: str, fields: dict[str, Any], unchecked: list[Any]) -> Any:
    """A checked record. Objects that came through pickle itself are taken as they are."""
    record, lengths = RECORDS[name], dict[str, int]()
    try:
        _require(fields.keys() == record.fields.keys(), f"its fields are {sorted(fields)}")
        for field, value in fields.items():
            fits = any(_fits(value, choice, lengths) for choice in record.fields[field])
            fits = fits or any(value is other for other in unchecked)
            _require(fits, f"{field} has the wrong type or shape")
        built = record_type(name)(**fields)
        record.check(built)
    except ValueError as error:
        raise ValueError(f"in its {name}, {error}") from error
    return built


def _fits(value: Any, choice: Any, lengths: dict[str, int]) -> bool:
    if choice is None:
        return value is None
    if isinstance(choice, str):
        return type(value).__name__ == choice
    if not isinstance(choice, Array):
        return isinstance(value.item() if isinstance(value, np.generic) else value, choice)
    return (
        isinstance(value, np.ndarray)
        and (not choice.types or f"{value.dtype.kind}{value.itemsize}" in choice.types.split())
        and value.ndim == len(choice.shape)
        and all(
            letter == "." or lengths.setdefault(letter, length) == length
            for letter, length in zip(choice.shape, value.shape, strict=True)
        )
    )
