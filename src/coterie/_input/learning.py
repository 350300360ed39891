"""How a fit learns its schema: first the columns, and then their scaling."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from .._core.checks import warn
from .._core.types import Indices, Scale
from .guards import check_units, refuse_wrong_separator, warn_of_id
from .metric import BaseMetric
from .scaling import Statistics, learn_scaling
from .schema import Schema, sparse_scaling_error
from .sparse import Sparse
from .table import Table, open_rows


def learn_columns(
    metric: BaseMetric, missing: str, *inputs: Any, other: str = "Y"
) -> tuple[Schema, list[Table | Sparse]]:
    """Learn the schema of one or two inputs, without its scaling. Also returns them as tables."""
    first = open_rows(inputs[0], "X", unpack=not metric.takes_collections)
    if isinstance(first, Sparse):
        schema = Schema(metric, None, first.n_columns, missing=missing)
    else:
        refuse_wrong_separator(first)
        place = metric.pick_columns(first)
        schema = Schema(metric, first.names, first.n_columns, missing=missing, place=place)
        first = first.select(place) if place else first
    tables = [first, *(schema.open(Y, other) for Y in inputs[1:])]
    if all(table.is_single for table in tables):
        schema = replace(schema, single=True)
    if isinstance(first, Table):
        dense = [table for table in tables if isinstance(table, Table)]
        schema = metric.learn_columns(schema, dense)
    return schema, tables


def with_scaling(schema: Schema, statistics: Statistics, scale: Scale) -> Schema:
    """Add the scaling to the schema, and check the columns for ids and mismatched units."""
    metric, coding, rows = schema.metric, schema.coding, statistics.numbers
    method = scale if metric.takes_scale else metric.own_scale
    if isinstance(rows.values, Sparse):
        if method is not None:
            raise sparse_scaling_error("X")
        return replace(schema, times=())
    if rows.values.dtype == object and method is not None:
        raise ValueError("scale needs columns of numbers; leave it out, or drop the others")
    schema = replace(schema, times=rows.times)
    is_numeric = np.ones(schema.n_columns, bool) if coding is None else coding.are("numeric")
    if method is None and 0 < sum(map(bool, rows.times)) < is_numeric.sum():
        method = metric.scale_with_times
    # Timestamps and 64-bit integers are shifted even without a method, to keep their digits.
    needs_scaling = method is not None or (rows.low_digits is not None and metric.ignores_origin)
    units_matter = method is None and metric.takes_scale and not metric.runs_python
    if not (needs_scaling or (units_matter and (schema.columns or rows.times))):
        return schema

    summary = statistics.summary
    has_weight = True if schema.column_weights is None else schema.column_weights > 0
    has_id = warn_of_id(rows, summary, is_numeric & has_weight)
    if units_matter:
        check_units(rows, summary, int(is_numeric.sum()), warns=coding is None and not has_id)
    if not needs_scaling:
        return schema
    scaling = learn_scaling(statistics, method)
    if coding is not None:  # the codes of categories stay as they are
        scaling = scaling.only(coding.are("numeric", "ordinal"))
    return replace(schema, scaling=scaling)


def check_rows(schema: Schema, n_input: int, n: int, dropped: Indices) -> None:
    """Raise if no row is left, and warn of the rows that were dropped for being too empty.

    `n` of the `n_input` rows take part. `dropped` needs only the first five positions.
    """
    if n_input == 0:
        raise ValueError("X is empty")
    if n == 0 and schema.missing == "drop":
        raise ValueError("every row of X has a missing value")
    if n == n_input or schema.missing == "drop":
        return
    lack, remedy = "no value at all", ""
    if schema.min_present:
        lack = f"values for no more than {schema.min_present:.0%} of the column weight"
        remedy = ". To keep such rows, lower min_present in Gower()"
    if n == 0:
        raise ValueError(f"every row of X has {lack}{remedy}")
    count = n_input - n
    listed = ", ".join(map(str, dropped[:5])) + (", ..." if count > 5 else "")
    warn(
        f"dropped {count} {'row' if count == 1 else 'rows'} ({listed}) with {lack}, which "
        f"would look close to everything{remedy}"
    )
