"""The stored records: each one's fields, with their types and shapes.

A change here is a change of format. It needs a new number, and a migration in `state`.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import checks
from .checks import require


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
CENTERED = ITERATED | {"scaled_centers": doubles("kd"), "cost": NUMBER}
KMEANS = CENTERED | {
    "cluster_costs": doubles("k"),
    "distances": doubles("n"),
    "masses": doubles("k"),
    "sample_weight": doubles("n", None),
    "trim": NUMBER,
    "trim_distance": NUMBER,
}


class Record(NamedTuple):
    module: str
    fields: dict[str, Choices]
    check: Callable[[Any], None] = lambda _: None  # beyond what its constructor checks


RECORDS = {
    "Scaling": Record(
        "_input.scaling",
        {"method": (str, None)} | dict.fromkeys(["origin", "center", "spread"], doubles("d")),
        checks.check_scaling,
    ),
    "ColumnType": Record(
        "_input.columns",
        {"name": TEXT, "category": FLAG, "ordered": FLAG, "time": TEXT, "zone": (str, None)},
    ),
    "Coding": Record(
        "_input.coding",
        {"kinds": TUPLE, "categories": TUPLE, "types": TUPLE, "library": TEXT},
        checks.check_coding,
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
        checks.check_schema,
    ),
    "Clustering": Record(
        "_core.result", CLUSTERING | {"schema": SOME_SCHEMA}, checks.check_clustering
    ),
    "KMeansResult": Record("_methods.kmeans.result", KMEANS, checks.check_centered),
    "BisectingResult": Record(
        "_methods.kmeans.bisecting",
        KMEANS
        | {
            "refined": FLAG,
            "split_parents": indices("s"),
            "split_centers": doubles("s.d"),
            "split_costs": doubles("s"),
        },
        checks.check_bisecting,
    ),
    "FuzzyResult": Record(
        "_methods.kmeans.fuzzy",
        CENTERED | {"memberships": doubles("nk"), "m": NUMBER},
        checks.check_fuzzy,
    ),
    "KPrototypesResult": Record(
        "_methods.kprototypes",
        ITERATED | {"prototypes": doubles("kd"), "cluster_costs": doubles("k"), "alpha": NUMBER},
        checks.check_prototypes,
    ),
    "KMedoidsResult": Record(
        "_methods.medoids.kmedoids",
        ITERATED
        | {
            "medoids": indices("k"),
            "cost": NUMBER,
            "cluster_costs": doubles("k"),
            "n_swaps": WHOLE,
            "medoid_rows": ROWS,
        },
        checks.check_medoids,
    ),
    "DBSCANResult": Record(
        "_methods.density.dbscan",
        CLUSTERING
        | {
            "schema": ("Schema",),
            "is_core": FLAGS,
            "eps": NUMBER,
            "min_samples": WHOLE,
            "core_rows": ROWS,
        },
        checks.check_density,
    ),
    "KDistance": Record(
        "_methods.density.k_distance",
        {
            "distances": doubles("n"),
            "knee": NUMBER,
            "min_samples": WHOLE,
            "dropped": FLAGS,
            "names": NAMES,
        },
    ),
    "Tree": Record(
        "_methods.hierarchy.tree",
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
        | {"sizes": indices("k", Array("f8", "k"))}  # floats from format 2 on
        | dict.fromkeys(
            ["graph_separation", "min_separation", "_medoid_separation"], doubles("kk", None)
        )
        | dict.fromkeys(
            ["diameters", "prototype_cohesion", "overall_separation", "cluster_sse"],
            doubles("k", None),
        )
        | dict.fromkeys(["ssb", "silhouette", "matrix_correlation", "dunn"], (*NUMBER, None))
        | {"medoids": indices("k", None), "_centers": ROWS},
        checks.check_evaluation,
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
        require(fields.keys() == record.fields.keys(), f"its fields are {sorted(fields)}")
        for field, value in fields.items():
            fits = any(_fits(value, choice, lengths) for choice in record.fields[field])
            fits = fits or any(value is other for other in unchecked)
            require(fits, f"{field} has the wrong type or shape")
        built = record_type(name)(**fields)
        record.check(built)
    except ValueError as error:
        raise ValueError(f"in its {name}, {error}") from error
    return built


def oldest_format(result: Any) -> int:
    """That can hold it, so that as many releases as possible can open it."""
    return 2 if type(result).__name__ == "Evaluation" and result.sizes.dtype == float else 1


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
