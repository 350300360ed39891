"""Keeps rows with missing values from joining clusters, in the methods that chain near rows.

Gower's distance skips a missing column. A row that lacks the one column in which two clusters
differ is therefore near both, and DBSCAN or single linkage would merge them through it.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .._core.types import Doubles, Flags
from .._input import Data
from .._input.blocks import blocks
from .._input.missing import survey
from .neighbors import nearest

_NEIGHBORS = 32


def without_bridges(data: Data) -> Data:
    """The rows, where each gap that makes a bridge has the value of the nearest row with one."""
    schema = data.schema
    if not schema.min_present or survey(data.pool, data.rows)[0]:
        return data
    assert schema.coding is not None
    assert schema.column_weights is not None
    rows, shares = np.asarray(data.rows), schema.column_weights / schema.column_weights.sum()
    is_ordered, gaps = schema.coding.are("numeric", "ordinal"), np.isnan(rows) & (shares > 0)
    incomplete, k = np.flatnonzero(gaps.any(axis=1)), min(_NEIGHBORS, data.n)
    lenient = replace(schema, min_present=None)  # an undefined distance is for the fit to report
    everyone, filled = replace(data, schema=lenient), rows.copy()
    for some in (incomplete[block] for block in blocks(len(incomplete), k)):
        near, distances = nearest(everyone, k, lenient.holding(data.pool, rows[some]))
        for j in np.flatnonzero(gaps[some].any(axis=0)):
            lacks = gaps[some, j]
            values = np.where(near[lacks] < 0, np.nan, rows[near[lacks], j])
            is_bridge = _spans_a_divide(values, distances[lacks] / shares[j], is_ordered[j])
            first = np.isnan(values[is_bridge]).argmin(axis=1)
            filled[some[lacks][is_bridge], j] = values[is_bridge, first]
    return data.with_rows(filled)


def _spans_a_divide(values: Doubles, distances: Doubles, is_ordered: bool) -> Flags:
    """For each row, from its neighbours' values in one column and its distances to them.

    The neighbours are sorted by value. A row is a bridge if some step between them is longer than
    its distance to a neighbour on either side of that step.
    """
    order = np.argsort(values, axis=1)
    values, distances = (np.take_along_axis(part, order, 1) for part in (values, distances))
    distances[np.isnan(values)] = np.inf
    steps = np.diff(values) if is_ordered else np.diff(values) > 0
    below = np.minimum.accumulate(distances, axis=1)[:, :-1]
    above = np.minimum.accumulate(distances[:, ::-1], axis=1)[:, -2::-1]
    return np.any(steps > np.maximum(below, above), axis=1)
