"""Metrics for columns of several kinds, with missing values."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.checks import real_number, row_number
from .._core.types import Doubles, Flags
from .._input import BaseMetric, Data, Schema
from .._input.coding import Kinds, learn_coding
from .._input.floats import Numbers, as_floats, column_label
from .._input.missing import is_complete
from .._input.table import Table
from .._storage import require
from .norms import Euclidean, check_range


class Mixed(BaseMetric):
    """Base of the metrics for mixed columns. A fit moves their column options into the schema."""

    takes_categories = takes_missing = ignores_origin = learns = True

    def space(self, data: Data) -> _native.Space:
        return _mixed_space(data, self.is_squared)

    def _check_schema(self, schema: Schema) -> None:
        super()._check_schema(schema)
        weights = schema.column_weights
        require(schema.coding, "the columns' kinds are absent")
        in_range = weights is not None and ((weights >= 0) & (weights <= 1)).all()
        require(in_range, "a column's weight is out of range")


def _mixed_space(
    data: Data, is_squared: bool, undefined: Callable[[int, int], Exception] | None = None
) -> _native.MixedSpace:
    """`undefined` gives the error for two rows with no column in common."""
    coding, weights = data.schema.coding, data.schema.column_weights
    assert coding is not None
    assert weights is not None
    rows = data.dense
    complete, largest, _ = _native.scan_values(data.pool, rows)
    if not complete:
        largest = float(np.max(np.abs(rows), where=np.isfinite(rows), initial=0))
    check_range(rows.dtype, rows.shape[1], largest, largest, is_squared)
    return _native.MixedSpace(
        data.pool,
        rows,
        not is_squared,
        coding.kind_codes,
        as_floats(weights, double=True),
        not complete or "asymmetric" in coding.kinds,
        undefined,
    )


def _fitted_columns(schema: Schema) -> tuple[list[Any], list[float] | None]:
    """The kinds and weights of a fit's columns, in the form that the options take."""
    assert schema.coding is not None
    listed = zip(schema.coding.kinds, schema.coding.categories, strict=True)
    kinds = [levels if kind == "ordinal" else kind for kind, levels in listed]
    return kinds, None if schema.column_weights is None else schema.column_weights.tolist()


class Gower(Mixed, keywords=["gower"], kw_only=True):
    """Gower's distance for mixed columns with missing values, as R's ``daisy`` computes it.

    Parameters
    ----------
    kinds : dict, optional
        By column name or position: "numeric", "nominal", "ordinal", "asymmetric", or the list of
        an ordinal column's levels. Other columns follow their types. One kind alone sets them all.
    weights : dict, optional
        By column name or position. Other columns have weight 1.
    min_present : float
        A clustering drops the rows that have no more than this share of the column weight, and
        takes no row for a medoid that has less than the median row. 0 gives R's rules.

    Notes
    -----
    Gower (1971), "A general coefficient of similarity and some of its properties". The distance
    is the weighted mean, over the columns that both rows have, of a term from 0 to 1.

    Examples
    --------
    >>> import coterie as ct
    >>> rows = [[0, "x"], [1, "y"], [4, "x"]]
    >>> ct.pdist(rows, metric="gower")
    array([0.625, 0.5  , 0.875])
    >>> ct.pdist(rows, metric=ct.Gower(weights={1: 3}))
    array([0.8125, 0.25  , 0.9375])
    """

    kinds: Kinds = None
    weights: Mapping[Any, float] | Sequence[float] | None = None
    min_present: float = 0.5

    name = "gower"
    takes_scale = False
    own_scale = "range"

    def __post_init__(self) -> None:
        if real_number("min_present", self.min_present, 0, 1) == 1:
            raise ValueError('min_present must be below 1; missing="drop" keeps only complete rows')

    def _column_weights(self, table: Table) -> Doubles:
        weights = np.ones(table.n_columns)
        for j, weight in table.by_position("weights", self.weights).items():
            weights[j] = real_number(f"the weight of {column_label(table.names, j)}", weight, 0)
        if not weights.any():
            raise ValueError("weights are zero for every column")
        return np.ldexp(weights, -np.frexp(weights.max())[1])  # exact, and no sum overflows

    def learn_columns(self, schema: Schema, tables: Sequence[Table]) -> Schema:
        weights, columns = self._column_weights(tables[0]), tables[0].columns
        ignored = [j for j, column in enumerate(columns) if column.levels and not weights[j]]
        kinds = dict.fromkeys(ignored, "nominal") | tables[0].by_position("kinds", self.kinds)
        return replace(
            schema,
            metric=Gower(),
            coding=learn_coding(tables, kinds, has_markers=True),
            column_weights=weights,
            min_present=self.min_present,
        )

    def presence_weights(self, schema: Schema) -> Doubles | None:
        return schema.column_weights

    def space(self, data: Data) -> _native.Space:
        if data.schema.min_present is None:
            return super().space(data)
        return _mixed_space(data, self.is_squared, partial(_nothing_in_common, data.dropped))

    def for_refit(self, schema: Schema) -> Gower:
        kinds, weights = _fitted_columns(schema)
        return Gower(kinds=kinds, weights=weights, min_present=schema.min_present or 0)


def _nothing_in_common(dropped: Flags, row: int, other: int) -> ValueError:
    pair = "a new row and a fitted one"
    if other >= 0:
        first, second = np.flatnonzero(~dropped)[sorted([row, other])]
        pair = f"rows {row_number(first)} and {row_number(second)}"
    return ValueError(
        f"{pair} have no column in common (two zeros of an asymmetric column do not count), so "
        "their Gower distance is undefined. Drop one, raise min_present, or add a column that all "
        "rows have"
    )


class Prototypes(Mixed, kw_only=False):
    """The cost of k-prototypes: squared differences, and mismatches of unordered categories."""

    kinds: Kinds = None
    weights: Sequence[float] | None = None  # alpha or 1 - alpha for each column, once it is known

    name = "prototypes"
    is_squared = True

    def learn_columns(self, schema: Schema, tables: Sequence[Table]) -> Schema:
        def unordered(kind: Any) -> Any:
            return "nominal" if kind in ("ordinal", "asymmetric") else kind

        given = tables[0].by_position("kinds", self.kinds)
        coding = learn_coding(tables, {j: unordered(k) for j, k in given.items()}, has_markers=True)
        return replace(
            schema,
            metric=type(self)(),
            coding=replace(coding, kinds=tuple(map(unordered, coding.kinds))),
            column_weights=None if self.weights is None else np.array(self.weights),
            min_present=0,
        )

    def read(self, schema: Schema, table: Table) -> Numbers:
        numbers = schema.numbers(table)
        return numbers._replace(values=self.cast(numbers.values))

    def cast(self, array: NDArray[Any]) -> NDArray[Any]:
        return as_floats(array, double=True)

    def for_refit(self, schema: Schema) -> PrototypeDistance:
        return PrototypeDistance(*_fitted_columns(schema))


class PrototypeDistance(Prototypes, kw_only=False):
    """The distance by which a k-prototypes fit is scored: the square root of cost / alpha.

    On numeric columns alone it is the Euclidean distance.
    """

    name = "mixed euclidean"
    is_squared = False

    def space(self, data: Data) -> _native.Space:
        schema = data.schema
        assert schema.coding is not None
        assert schema.column_weights is not None
        alpha = schema.column_weights[schema.coding.are("numeric")].max(initial=0)
        weights = schema.column_weights / (alpha or schema.column_weights.max() or 1)
        space = _mixed_space(data.with_schema(column_weights=weights), is_squared=True)
        space.take_root()
        return space

    def simplified(self, data: Data) -> Data:
        """Switch to the Euclidean metric, which has means, if all cells are numbers and present."""
        coding = data.schema.coding
        if not (coding and coding.is_numeric and is_complete(data.pool, data.dense)):
            return data
        return data.with_schema(
            metric=Euclidean(), coding=None, column_weights=None, min_present=None
        )


class MixtureCells(Prototypes):
    """Reads columns as k-prototypes does, but keeps float32 and drops no empty row."""

    name = "mixture"
    scale_with_times = "zscore"  # only spherical covariances and `init` notice

    def learn_columns(self, schema: Schema, tables: Sequence[Table]) -> Schema:
        schema, weights = super().learn_columns(schema, tables), np.ones(schema.n_columns)
        return replace(schema, column_weights=weights, min_present=None)

    def cast(self, array: NDArray[Any]) -> NDArray[Any]:
        return as_floats(array)
