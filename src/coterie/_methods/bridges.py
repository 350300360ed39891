"""Keeps rows with missing values from joining clusters, in the methods that link near rows.

Gower's distance skips a missing column. A row that lacks the one column in which two clusters
differ is therefore near both, and DBSCAN or single linkage would merge them through it.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from .. import _native
from .._core.sorting import factorize, sort
from .._core.types import Doubles, Flags, Floats
from .._input import Data, Sparse, as_metric, prepare
from .._input.blocks import blocks
from .._input.missing import survey
from .._input.sparse import is_sparse
from .._input.stored_distances import prepare_graph
from .neighbors import nearest

_NEIGHBORS = 32  # distinct rows, among which a value for a gap is sought


def prepare_rows(X: Any, *, metric: Any, **options: Any) -> tuple[Data, Sparse | None]:
    """As `prepare`, for a method that links rows. Also returns X if it is a sparse graph."""
    if is_sparse(X) and as_metric(metric).is_precomputed:
        return prepare_graph(X, **{"sample_weight": None} | options)
    return without_bridges(prepare(X, metric=metric, allows_infinity=True, **options)), None


def without_bridges(data: Data) -> Data:
    """The rows, where each gap that makes a bridge has the value of the nearest row with one."""
    schema = data.schema
    if not schema.min_present or survey(data.pool, data.rows)[0]:
        return data
    # Copies would crowd each other's lists, and hide the group on the other side.
    hashes = np.empty(data.n, np.uint64)
    _native.hash_rows(data.pool, np.asarray(data.rows), hashes)
    codes, distinct = factorize(hashes, data.pool)
    examples = np.empty(len(distinct), np.intp)
    examples[codes] = np.arange(data.n)
    lenient = replace(schema, min_present=None)  # an undefined distance is for the fit to report
    return data.with_rows(_filled(lenient.holding(data.pool, data.keep(examples)))[codes])


def _filled(data: Data) -> Floats:
    schema = data.schema
    assert schema.coding is not None
    assert schema.column_weights is not None
    rows, shares = np.asarray(data.rows), schema.column_weights / schema.column_weights.sum()
    is_ordered, gaps = schema.coding.are("numeric", "ordinal"), np.isnan(rows) & (shares > 0)
    incomplete, k, filled = np.flatnonzero(gaps.any(axis=1)), min(_NEIGHBORS, data.n), rows.copy()
    for some in (incomplete[block] for block in blocks(len(incomplete), k)):
        near, distances = nearest(data, k, schema.holding(data.pool, rows[some]))
        for j in np.flatnonzero(gaps[some].any(axis=0)):
            lacks = gaps[some, j]
            values = np.where(near[lacks] < 0, np.nan, rows[near[lacks], j])
            # In the column's own units, so that they compare with differences in it.
            lengths = np.where(np.isnan(values), np.inf, distances[lacks] / shares[j])
            is_bridge = lengths.min(axis=1) < _widest_step(rows[:, j], is_ordered[j])
            if is_ordered[j]:
                is_bridge |= _spans_a_step(values, lengths)
            donors = lengths[is_bridge].argmin(axis=1)
            filled[some[lacks][is_bridge], j] = values[is_bridge, donors]
    return filled


def _widest_step(column: Floats, is_ordered: bool) -> float:
    """The largest distance between consecutive values. A gap lets a row leap over it."""
    step = float(np.diff(sort(column[~np.isnan(column)])).max(initial=0))
    return step if is_ordered else min(step, 1)


def _spans_a_step(values: Floats, lengths: Doubles) -> Flags:
    """Finds the steps that other groups hide in the column as a whole.

    Each row's neighbours are sorted by their `values`. The row is a bridge if a step between two
    of them is wider than its distance to some neighbour on each side of that step.
    """
    order = np.argsort(values, axis=1)
    values, lengths = np.take_along_axis(values, order, 1), np.take_along_axis(lengths, order, 1)
    below = np.minimum.accumulate(lengths, axis=1)[:, :-1]
    above = np.minimum.accumulate(lengths[:, ::-1], axis=1)[:, -2::-1]
    return np.any(np.diff(values) > np.maximum(below, above), axis=1)
