"""How `cluster` reads a table: the options that suit it, and a sample to try methods on."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._core.types import Doubles, Floats, Indices
from .._input import Data, Scaling, prepare
from .._input.sparse import is_sparse
from .._metrics import MixtureCells
from .coordinates import draw_rows

SAMPLE_SIZE = 10_000
_UNLIKE = 10
_EMBEDDING_WIDTH = 100
_DONORS = 1000


class Reading(NamedTuple):
    n: int  # of rows that take part
    sample: Data | None  # as distances see it; None if every column is categorical
    options: dict[str, Any]  # the metric and the scale, if any
    account: str
    categories: Floats | None = None  # the sample's codes
    incomplete: float = 0  # the share of its rows that had a gap filled


def read(X: Any, metric: Any, scale: Any, random: np.random.Generator, **common: Any) -> Reading:
    if metric is None and is_sparse(X):
        reading = read(X, "cosine", scale, random, **common)
        return reading._replace(account="X is sparse, so rows were compared by their angles.")
    if metric is not None:
        options = _given(metric=metric, scale=None if _is_auto(scale) else scale)
        data = prepare(X, **options, **common)
        if not data.metric.is_precomputed:
            sample = data.schema.holding(data.pool, data.keep(draw_rows(data, SAMPLE_SIZE, random)))
            return Reading(data.n, sample, options, "")
        return Reading(data.n, data, options, "")

    data = prepare(X, metric=MixtureCells(), scale="zscore" if _is_auto(scale) else scale, **common)
    assert data.schema.coding is not None
    is_numeric, notes = data.schema.coding.are("numeric"), []
    if _is_auto(scale):
        scale = "zscore" if _has_unlike_units(data) else None
        notes += ["The columns' spreads differ widely, so they were standardised."] * bool(scale)
    if scale is None and is_numeric.all() and not np.isnan(np.asarray(data.rows)).any():
        data = prepare(X, **common)  # which refuses to guess whether X holds distances
    elif scale is None:
        data = prepare(X, metric=MixtureCells(), **common)
    values = np.asarray(data.keep(draw_rows(data, SAMPLE_SIZE, random)))
    numbers, gaps = values[:, is_numeric], np.isnan(values[:, is_numeric])
    categories = None if is_numeric.all() else values[:, ~is_numeric]
    if categories is None and not gaps.any() and scale is None and _are_embeddings(numbers):
        metric = "cosine"
        notes.append("The rows look like embeddings, so they were compared by their angles.")
    reading = Reading(data.n, None, _given(metric=metric, scale=scale), " ".join(notes), categories)
    if not is_numeric.any():
        return reading
    sample = prepare(_filled(numbers, random), metric=metric or "euclidean")
    sample = replace(sample, pool=data.pool)
    if (scaling := data.schema.scaling) is not None:  # which tells how the values were rounded
        parts = (part[is_numeric] for part in (scaling.origin, scaling.center, scaling.spread))
        sample.schema = replace(sample.schema, scaling=Scaling(scaling.method, *parts))
    return reading._replace(sample=sample, incomplete=float(gaps.any(axis=1).mean()))


def _is_auto(scale: Any) -> bool:
    return isinstance(scale, str) and scale == "auto"


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _has_unlike_units(data: Data) -> bool:
    """Whether one column would drown the typical one, or two or more others together.

    Columns in one unit are best left alone: scaling would blow up those that hold only noise.
    """
    schema = data.schema
    assert schema.scaling is not None
    assert schema.coding is not None
    is_numeric = schema.coding.are("numeric")
    if 0 < sum(map(bool, schema.times or ())) < is_numeric.sum():
        return True
    spreads = np.sort(schema.scaling.spread[is_numeric & (schema.scaling.spread > 0)])
    if len(spreads) < 2:
        return False
    others = spreads[:-1] / spreads[-1]
    drowns_all = len(others) > 1 and _UNLIKE * (others @ others) < 1
    return bool(drowns_all or _UNLIKE * others[len(others) // 2] < 1)


def _are_embeddings(numbers: Floats) -> bool:
    """Many columns, with both signs in every row, and no row far shorter than is usual."""
    if numbers.shape[1] < _EMBEDDING_WIDTH:
        return False
    sizes = np.minimum(numbers.max(axis=1), -numbers.min(axis=1))
    return bool(sizes.min() > np.median(sizes) / _UNLIKE > 0)


def _filled(numbers: Floats, random: np.random.Generator) -> Floats:
    """Each gap takes the value of the nearest of some rows that have one.

    A column's mean would pile the incomplete rows up, into a cluster of their own.
    """
    if not (gaps := np.isnan(numbers)).any():
        return numbers
    numbers = np.where(gaps, 0, numbers).astype(float)
    incomplete = np.flatnonzero(gaps.any(axis=1))
    donors: Indices = random.permutation(len(numbers))[:_DONORS]
    offsets = ~gaps * (numbers - numbers.sum(axis=0) / np.maximum((~gaps).sum(axis=0), 1))
    offsets /= np.abs(offsets).max() or 1
    x, y, has_x, has_y = offsets[incomplete], offsets[donors], ~gaps[incomplete], ~gaps[donors]
    shared = has_x @ has_y.T.astype(float)
    squares: Doubles = x**2 @ has_y.T + has_x @ (y**2).T - 2 * x @ y.T
    # Rows with no column in common are far apart, in a random order.
    squares = np.where(shared, squares / np.maximum(shared, 1), 5)
    squares += 1e-9 * random.random(squares.shape)
    for j in np.flatnonzero(gaps.any(axis=0) & has_y.any(axis=0)):
        nearest = np.where(has_y[:, j], squares[~has_x[:, j]], np.inf).argmin(axis=1)
        numbers[gaps[:, j], j] = numbers[donors[nearest], j]
    return numbers
