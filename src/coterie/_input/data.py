"""Prepared input, for fit and predict alike."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._checks import one_of
from .._team import ProgressOption, make_team
from .._types import Doubles, Flags, Floats, Missing, Scale
from . import metrics
from .matrix import read_matrix, refuse_to_guess
from .rows import check_names, read_weights, split_names
from .scaling import METHODS, Scaling, learn_scaling, warn_if_swamped
from .sparse import Sparse, is_sparse, read_sparse
from .table import Table, as_frame, read_table

Rows: TypeAlias = NDArray[Any] | Sparse


@dataclass(frozen=True, eq=False)
class Schema:
    """What a fit learnt of its input, so that later rows are read in the same way."""

    metric: str
    columns: tuple[Hashable, ...] | None
    n_columns: int
    scaling: Scaling | None
    missing: str

    def prepare(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Data:
        """New rows. A frame's columns are matched by name, and others are ignored."""
        team = make_team(threads, progress)
        if is_sparse(X):
            rows = read_sparse(X, "X")
            if rows.n_columns != self.n_columns:
                raise ValueError(
                    f"X has {rows.n_columns} columns where {self.n_columns} are expected"
                )
            return self.holding(team, rows)
        table = self.read(X, "X")
        return _finish(self, team, *_complete_rows(table, self.missing, team))

    def holding(self, team: _native.Team, rows: Rows) -> Data:
        """Rows that are already prepared, such as those of `Data.keep`."""
        data = Data(self, team, len(rows), np.zeros(len(rows), bool))
        if isinstance(rows, Sparse):
            data.sparse, values = rows, rows.values[:, np.newaxis]
        else:
            data.points = values = rows
        _, data.largest, data.smallest = _native.survey(team, values)
        return data

    def read(self, X: Any, argument: str) -> Table:
        table = read_table(_select(X, self.columns, argument), argument)
        if table.values.shape[1] != self.n_columns:
            hint = "; pass one row as [row]" if table.values.shape == (self.n_columns, 1) else ""
            raise ValueError(
                f"{argument} has {table.values.shape[1]} columns where {self.n_columns} are "
                f"expected{hint}"
            )
        return table

    def scaled(self, table: Table) -> Floats:
        if self.scaling is not None:
            return self.scaling.apply(table.values, table.fine)
        return table.values if table.fine is None else table.values + table.fine

    def unscaled(self, points: Floats) -> Floats:
        return points if self.scaling is None else self.scaling.undo(points)


@dataclass
class Data:
    """The rows that take part in one call. Lives no longer than that call."""

    schema: Schema
    team: _native.Team
    n: int
    dropped: Flags  # over the input's rows
    points: Floats | None = None  # dense rows, scaled
    largest: float = 0  # magnitude among the points
    smallest: float = math.inf  # other than 0
    weights: Doubles | None = None
    names: NDArray[Any] | None = None  # over the input's rows
    sparse: Sparse | None = None  # in place of the points

    @property
    def rows(self) -> Rows:
        rows = self.points if self.sparse is None else self.sparse
        assert rows is not None, "precomputed distances have no rows"
        return rows

    def keep(self, rows: NDArray[Any]) -> Rows:
        """A copy of some rows, by position or flag, for a result to hold."""
        return self.rows[rows]

    def beside(self, kept: Rows) -> tuple[Data, Data]:
        """These rows and kept ones in one form and float type, so that their spaces can meet."""
        pair = [self.rows, kept]
        if isinstance(kept, Sparse) != (self.sparse is not None):
            pair = [r if isinstance(r, Sparse) else Sparse.from_dense(r) for r in pair]
        dtype = np.promote_types(pair[0].dtype, kept.dtype)
        mine, kept = (rows.astype(dtype, copy=False) for rows in pair)
        if mine is not self.rows:
            self = replace(self.schema.holding(self.team, mine), dropped=self.dropped)
        return self, self.schema.holding(self.team, kept)

    @cached_property
    def space(self) -> _native.Space:
        if self.sparse is not None:
            return metrics.sparse_space(self.team, self.sparse, self.schema.metric)
        assert self.points is not None
        return metrics.dense_space(
            self.team, self.points, self.schema.metric, self.largest, self.smallest
        )

    def expand(self, values: NDArray[Any], fill: float) -> NDArray[Any]:
        """One value a row that took part, to one an input row."""
        if self.n == len(self.dropped):
            return values
        expanded = np.full((len(self.dropped), *values.shape[1:]), fill, values.dtype)
        expanded[~self.dropped] = values
        return expanded


def prepare(
    X: Any,
    *,
    metric: metrics.Metric = None,
    scale: Scale = None,
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
    takes_distances: bool = True,
) -> Data:
    """Read, check and scale the rows of a fit. Prepared rows pass through, to be fitted again."""
    if isinstance(X, Data):
        return X
    team, metric_name = make_team(threads, progress), metrics.canonical(metric)
    _check_options(scale, missing)
    X, row_names = split_names(X, names)
    if metric_name == "precomputed":
        data = _prepare_matrix(X, team, scale, sample_weight)
    elif is_sparse(X):
        rows = read_sparse(X, "X")
        data = Schema(metric_name, None, rows.n_columns, None, missing).holding(team, rows)
        data.weights = read_weights(sample_weight, data.n)
    else:
        table = read_table(X)
        if metric is None and takes_distances:
            refuse_to_guess(X, table, team)
        data = _prepare_table(table, team, metric_name, scale, missing, sample_weight)
    if data.n == 0:
        raise ValueError(
            "every row of X has a missing value" if data.dropped.size else "X is empty"
        )
    if data.weights is not None and not data.weights.any():
        raise ValueError("sample_weight is zero in every row that takes part")
    check_names(row_names, len(data.dropped))
    data.names = row_names
    return data


def prepare_pair(
    X: Any,
    Y: Any,
    *,
    metric: metrics.Metric,
    scale: Scale,
    missing: Missing,
    threads: int | None,
    progress: ProgressOption,
) -> tuple[Data, Data]:
    """Two tables over the same columns, in one float type. Scaling is learnt from both."""
    team, metric_name = make_team(threads, progress), metrics.canonical(metric)
    _check_options(scale, missing)
    if metric_name == "precomputed":
        raise ValueError('Y must be None with metric="precomputed"')
    x = read_table(X)
    schema = Schema(metric_name, x.columns, x.values.shape[1], None, missing)
    y = schema.read(Y, "Y")
    dtype = np.result_type(x.values, y.values)
    x, y = (t._replace(values=t.values.astype(dtype, copy=False)) for t in (x, y))
    sides = _complete_rows(x, missing, team, "X"), _complete_rows(y, missing, team, "Y")
    if scale or x.columns or x.fine is not None or y.fine is not None:
        largest = max(magnitudes[0] for _, _, magnitudes in sides)
        schema = _learn(schema, _stacked(sides[0][0], sides[1][0]), scale, None, largest)
    return _finish(schema, team, *sides[0]), _finish(schema, team, *sides[1])


def _check_options(scale: Scale, missing: Missing) -> None:
    one_of("scale", scale, (None, *METHODS))
    one_of("missing", missing, ("raise", "drop"))


def _prepare_matrix(X: Any, team: _native.Team, scale: Scale, sample_weight: Any) -> Data:
    if scale is not None:
        raise ValueError('scale does not apply to metric="precomputed"; scale the rows beforehand')
    _, space = read_matrix(X, team)
    schema = Schema("precomputed", None, space.n, None, "raise")
    data = Data(schema, team, space.n, np.zeros(space.n, bool))
    data.space, data.weights = space, read_weights(sample_weight, space.n)
    return data


def _prepare_table(
    table: Table, team: _native.Team, metric: str, scale: Scale, missing: str, sample_weight: Any
) -> Data:
    weights = read_weights(sample_weight, len(table.values))
    table, dropped, magnitudes = _complete_rows(table, missing, team)
    if weights is not None:
        weights = weights[~dropped]
    schema = Schema(metric, table.columns, table.values.shape[1], None, missing)
    if len(table.values) and (weights is None or weights.any()):
        schema = _learn(schema, table, scale, weights, magnitudes[0])
    data = _finish(schema, team, table, dropped, magnitudes)
    data.weights = weights
    return data


def _learn(
    schema: Schema, table: Table, scale: Scale, weights: Doubles | None, largest: float
) -> Schema:
    if scale is None and schema.metric != "hamming":
        if 0 < len(table.temporal) < schema.n_columns:
            raise ValueError(
                f"{table.column_name(table.temporal[0])} holds times, which have no unit in common "
                "with the other columns. Pass scale=, or convert it to a number of days or seconds"
            )
        warn_if_swamped(table, largest)
    if scale is None and (table.fine is None or schema.metric in metrics.ANGULAR):
        return schema
    return replace(schema, scaling=learn_scaling(table, scale, weights))


def _complete_rows(
    table: Table, missing: str, team: _native.Team, argument: str = "X"
) -> tuple[Table, Flags, tuple[float, float]]:
    """The rows without missing values, the others' flags, and the extreme magnitudes."""
    finite, largest, smallest = _native.survey(team, table.values)
    if finite:
        return table, np.zeros(len(table.values), bool), (largest, smallest)
    refused = np.isinf(table.values) if missing == "drop" else ~np.isfinite(table.values)
    if refused.any():
        row, column = divmod(int(refused.argmax()), refused.shape[1])
        place = f"in {table.column_name(column)}, row {row}"
        if np.isinf(table.values[row, column]):
            raise ValueError(f"{argument} is infinite {place}; replace the value or drop the row")
        raise ValueError(
            f'{argument} has a missing value (NaN) {place}. Fill it in, pass missing="drop", or '
            'use a method that takes incomplete rows: kprototypes, or metric="gower"'
        )
    dropped = np.asarray(np.isnan(table.values).any(axis=1))
    table = table.take(~dropped)
    return table, dropped, _native.survey(team, table.values)[1:]


def _finish(
    schema: Schema,
    team: _native.Team,
    table: Table,
    dropped: Flags,
    magnitudes: tuple[float, float],
) -> Data:
    points = schema.scaled(table)
    if points is not table.values:
        finite, largest, smallest = _native.survey(team, points)
        if not finite:
            raise ValueError(f"X overflows {points.dtype} when it is scaled")
        magnitudes = largest, smallest
    return Data(schema, team, len(points), dropped, points, *magnitudes)


def _stacked(x: Table, y: Table) -> Table:
    fine = None
    if x.fine is not None or y.fine is not None:
        fine = np.vstack([np.zeros(t.values.shape) if t.fine is None else t.fine for t in (x, y)])
    return x._replace(values=np.vstack([x.values, y.values]), fine=fine)


def _select(X: Any, columns: tuple[Hashable, ...] | None, argument: str) -> Any:
    frame = None if columns is None else as_frame(X, argument)
    if columns is None or frame is None or len(getattr(X, "shape", ())) < 2:
        return X
    present = set(frame.columns)
    if absent := [name for name in columns if name not in present]:
        raise ValueError(f"{argument} lacks the column {absent[0]!r}; it has {frame.columns}")
    return frame.select(list(columns)).to_native() if frame.columns != list(columns) else X
