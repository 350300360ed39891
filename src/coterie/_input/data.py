"""Prepared input, for fit and predict alike."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.cached import cached_property
from .._core.threads import ProgressOption, make_pool
from .._core.types import Doubles, Flags, Floats
from .._storage import Record, require
from . import metrics, sets
from .coding import Coding
from .floats import EXACT_INTEGERS, as_floats
from .missing import Batch, complete, complete_objects, present_enough, survey
from .scaling import Scaling
from .spaces import make_space
from .sparse import Sparse, is_sparse, read_sparse
from .table import Source, Table, as_array

Rows: TypeAlias = NDArray[Any] | Sparse


class Schema(Record, kw_only=False):
    """What a fit learnt of its input, so that later rows are read in the same way."""

    metric: str  # one of metrics.NAMES, "haversine", "function" or "prototypes"
    columns: tuple[Hashable, ...] | None
    n_columns: int
    scaling: Scaling | None
    missing: str
    coding: Coding | None = None  # of mixed columns
    column_weights: Annotated[Doubles | None, "d"] = None
    min_present: float | None = None  # None: no row is dropped, and Gower's distance may be NaN
    items: tuple[Hashable, ...] | None = None  # of sets
    place: tuple[int, int] | None = None  # the columns of latitude and longitude
    radius: float = 1.0
    function: Callable[[Any, Any], float] | None = None
    single: bool = False  # distances are float32, though the prepared rows are not

    @property
    def kinds(self) -> dict[Hashable, str]:
        """The kind that each column was given, by name or position."""
        kinds = self.coding.kinds if self.coding else ("numeric",) * self.n_columns
        names = self.columns or range(self.n_columns)
        return {names[j]: kinds[j] for j in self.place or range(self.n_columns)}

    @property
    def metric_option(self) -> metrics.Metric | metrics.Prototypes:
        """The `metric` that asks a new fit for this one's distance."""
        if self.place is not None:
            lat, lon = (self.columns[j] if self.columns else j for j in self.place)
            return metrics.Haversine(lat=lat, lon=lon, unit=metrics.unit_of(self.radius))
        if self.metric not in metrics.MIXED or self.coding is None:
            return self.function or self.metric
        listed = zip(self.coding.kinds, self.coding.categories, strict=True)
        kinds = [levels if kind == "ordinal" else kind for kind, levels in listed]
        weights = None if self.column_weights is None else self.column_weights.tolist()
        if self.metric == "prototypes":
            return metrics.Prototypes(kinds, weights)
        return metrics.Gower(kinds=kinds, weights=weights, min_present=self.min_present or 0)

    def prepare(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Data:
        """New rows. A frame's columns are matched by name, and others are ignored."""
        X = listed_rows(X, "X")
        if (
            threads is None
            and progress is None
            and type(X) is np.ndarray
            and X.size == self.n_columns
        ):
            pool = _native.ThreadPool(1)  # counting the CPUs would be a fifth of a one-row call
        else:
            pool = pool_for(self.metric, threads, progress)
        return self.as_it_is(pool, X) or self.finish(pool, self.batch(pool, self.open(X, "X"), "X"))

    def as_it_is(self, pool: _native.ThreadPool, X: Any) -> Data | None:
        """The usual cases, kept cheap: complete numbers, or one complete mixed row. Else None."""
        if type(X) is not np.ndarray or X.shape[1:] != (self.n_columns,):
            return None
        kind = X.dtype.kind
        if not (self._is_plain and kind in "fiub"):
            if self.coding is None or self.metric not in metrics.MIXED or len(X) != 1:
                return None
            if kind not in "fiubOU" or (X := self.coding.encode_row(X[0].tolist())) is None:
                return None
            kind = "f"
        if self.metric == "jaccard":
            return None if kind == "f" else self.holding(pool, X.astype(bool, copy=False))
        rows = as_floats(X, self.metric == "prototypes")
        if kind != "f" and _native.survey(pool, rows)[1] >= EXACT_INTEGERS:
            return None
        if self.scaling is not None:
            rows = self.scaling.apply(pool, rows)
        finite, largest, smallest = _native.survey(pool, rows)
        if not finite:
            return None
        n = len(rows)
        if self.coding is None:
            return Data(self, pool, n, np.zeros(n, bool), rows, largest, smallest)
        return Data(self, pool, n, np.zeros(n, bool), None, largest, smallest, coded=rows)

    def read(self, X: Any, argument: str) -> Table:
        """A few rows, such as a start: dense, unscaled, and with their missing values."""
        source = self.open(X, argument)
        return Table(source.toarray()) if isinstance(source, Sparse) else self._numbers(source)

    def scaled(self, table: Table, pool: _native.ThreadPool | None = None) -> Floats:
        if self.scaling is not None:
            return self.scaling.apply(pool or _native.ThreadPool(1), table.values, table.fine)
        return table.values if table.fine is None else table.values + table.fine

    def unscaled(self, points: Floats) -> Floats:
        return points if self.scaling is None else self.scaling.undo(points)

    def holding(
        self, pool: _native.ThreadPool, rows: Rows, magnitudes: tuple[float, float] | None = None
    ) -> Data:
        """Rows that are already prepared, such as those of `Data.keep`."""
        return self._data(pool, rows, np.zeros(len(rows), bool), magnitudes)

    # The steps from what a user passes to Data. A fit learns the schema between them.

    def open(self, X: Any, argument: str) -> Source | Sparse:
        """With the fit's columns, in the fit's order."""
        source = open_rows(X, argument)
        if isinstance(source, Source) and source.names and self.columns and not source.is_flat:
            if self.place is not None:
                return _by_name(source, tuple(self.columns[j] for j in self.place))
            source = _by_name(source, self.columns)
        if source.n_columns != self.n_columns:
            is_row = isinstance(source, Source) and source.is_flat and source.n == self.n_columns
            raise ValueError(
                f"{argument} has {source.n_columns} columns where {self.n_columns} are expected"
                + ("; pass one row as [row]" if is_row else "")
            )
        return source.select(self.place) if self.place and isinstance(source, Source) else source

    def batch(self, pool: _native.ThreadPool, source: Source | Sparse, argument: str) -> Batch:
        if isinstance(source, Sparse):
            self._check_sparse(argument)
            return complete(pool, source, self.missing, argument)
        if self.items is not None:
            rows = sets.encode_sets(sets.sets_of(source), self._item_columns)
            return complete(pool, rows, self.missing, argument)
        if self.metric == "jaccard" and self.coding is None:
            block = source.block()
            if type(block) is np.ndarray and block.dtype.kind in "biu":
                return Batch(Table(block.astype(bool, copy=False)), np.zeros(source.n, bool))
        if self.metric == "function" and self.coding is not None:
            return complete_objects(pool, source, self.missing)
        table = self._numbers(source)
        if self.metric not in metrics.MIXED or self.missing == "drop":
            return complete(pool, table, self.missing, argument)
        weights = self.column_weights if self.metric == "gower" else None
        return present_enough(pool, table, weights, self.min_present, argument)

    def finish(self, pool: _native.ThreadPool, batch: Batch) -> Data:
        table, dropped, magnitudes = batch
        if isinstance(table, Sparse):
            return self._data(pool, table, dropped, magnitudes)
        rows: Rows
        if self.metric == "haversine":
            rows = metrics.directions(table, dropped)
        elif self.metric == "jaccard" and self.coding is not None:
            rows = sets.encode_pairs(table.values, self.coding)
        elif self.metric == "jaccard":
            rows = self.scaled(table, pool).astype(bool, copy=False)
        else:
            rows = self.scaled(table, pool)
            if rows is not table.values and not survey(pool, rows)[0] and np.isinf(rows).any():
                raise ValueError(f"X overflows {rows.dtype} when it is scaled")
            if self.metric == "gower" and self.coding and "ordinal" in self.coding.kinds:
                rows[self.coding.are("ordinal") & (table.values < 0)] = np.inf  # unseen levels
        return self._data(pool, rows, dropped, magnitudes if rows is table.values else None)

    def _data(
        self,
        pool: _native.ThreadPool,
        rows: Rows,
        dropped: Flags,
        magnitudes: tuple[float, float] | None = None,
    ) -> Data:
        data = Data(self, pool, len(rows), dropped)
        if isinstance(rows, Sparse):
            data.sparse = rows
        elif self._takes_points:
            data.points = rows
        else:
            data.coded = rows
        if rows.dtype.kind == "f":
            data.largest, data.smallest = magnitudes or survey(pool, rows)[1:]
        return data

    def _numbers(self, source: Source) -> Table:
        table = source.numbers() if self.coding is None else self.coding.encode(source)
        if self.metric == "prototypes":
            return table._replace(values=table.values.astype(float, copy=False))
        return table

    @property
    def _takes_points(self) -> bool:
        return self.coding is None and self.metric not in ("jaccard", "haversine")

    @cached_property
    def _is_plain(self) -> bool:
        """Whether the numbers of a row stand for themselves."""
        if self.coding is None:
            return self.place is None and self.items is None
        return self.metric in metrics.MIXED and self.coding.is_numeric

    @cached_property
    def _item_columns(self) -> dict[Hashable, int]:
        return {item: column for column, item in enumerate(self.items or ())}

    def _check_sparse(self, argument: str) -> None:
        if self.metric not in metrics.TAKE_SPARSE or self.coding or self.items is not None:
            what = "kprototypes" if self.metric == "prototypes" else f"the {self.metric} metric"
            raise TypeError(
                f"{argument} is sparse, which {what} does not take here; pass {argument}.toarray()"
            )
        if self.scaling is not None:
            raise sparse_scaling_error(argument)

    def _check(self) -> None:
        d, coding, scaling, weights = self.n_columns, self.coding, self.scaling, self.column_weights
        known = (*metrics.NAMES, "haversine", "function", "prototypes")
        require(self.metric in known, f"the metric {self.metric!r} is unknown")
        require(self.missing in ("raise", "drop"), "its rule for missing values is unknown")
        parts: Any = self.columns, weights, coding and coding.kinds, scaling and scaling.origin
        require(all(part is None or len(part) == d for part in parts), f"it has not {d} columns")
        require((self.metric == "function") == (self.function is not None), "no function")
        require((self.metric == "haversine") == (self.place is not None), "no place")
        if self.place is not None:
            require(len(self.place) == 2 and {*self.place} <= {*range(d)}, "no such columns")
            require(0 < self.radius < np.inf, "the radius is not positive")
        if self.metric in metrics.MIXED:
            require(coding, "the columns' kinds are absent")
            in_range = weights is not None and ((weights >= 0) & (weights <= 1)).all()
            require(in_range, "a column's weight is out of range")


@dataclass
class Data:
    """The rows that take part in one call. Lives no longer than that call.

    They are in one of four forms: `points`, `sparse`, `coded` or `matrix`.
    """

    schema: Schema
    pool: _native.ThreadPool
    n: int
    dropped: Flags  # over the input's rows
    points: Floats | None = None  # dense rows of numbers, scaled
    largest: float = 0  # magnitude among the points, or the sparse values
    smallest: float = math.inf  # other than 0
    weights: Doubles | None = None
    names: NDArray[Any] | None = None  # over the input's rows
    sparse: Sparse | None = None
    coded: NDArray[Any] | None = None  # mixed columns, flags, directions on the globe, or objects
    matrix: Floats | None = None  # precomputed distances

    @cached_property
    def space(self) -> _native.Space:
        return make_space(self)

    @property
    def rows(self) -> Rows:
        if self.points is not None:
            return self.points
        for rows in self.coded, self.sparse:
            if rows is not None:
                return rows
        raise ValueError('this needs the rows themselves, not metric="precomputed"')

    def keep(self, rows: NDArray[Any]) -> Rows:
        """A copy of some rows, by position or flag, for a result to hold."""
        if isinstance(self.rows, Sparse):
            return self.rows[rows]
        positions = np.asarray(rows)
        return self.rows.take(np.flatnonzero(rows) if positions.dtype == bool else positions, 0)

    def beside(self, kept: Rows) -> tuple[Data, Data]:
        """These rows and kept ones in one form and float type, so that their spaces can meet."""
        data = self.suited_to(kept)
        if isinstance(data.rows, Sparse) and not isinstance(kept, Sparse):
            kept = Sparse.from_dense(kept)
        return data, self.schema.holding(self.pool, kept.astype(data.rows.dtype, copy=False))

    def suited_to(self, kept: Rows) -> Data:
        """Sparse if the kept rows are, and in a float type that holds both."""
        rows = mine = self.rows
        if rows.shape[1:] != kept.shape[1:] and self.schema.items is None:
            raise ValueError(f"rows of shape {kept.shape} were not kept by this fit")
        if isinstance(kept, Sparse) and not isinstance(rows, Sparse):
            rows = Sparse.from_dense(rows)
        if rows.dtype != kept.dtype:
            rows = rows.astype(np.promote_types(rows.dtype, kept.dtype), copy=False)
        if rows is mine:
            return self
        data = self.schema._data(self.pool, rows, self.dropped)
        data.weights, data.names = self.weights, self.names
        return data

    def expand(self, values: NDArray[Any], fill: float) -> NDArray[Any]:
        """One value a row that took part, to one an input row."""
        if self.n == len(self.dropped):
            return values
        expanded = np.full((len(self.dropped), *values.shape[1:]), fill, values.dtype)
        expanded[~self.dropped] = values
        return expanded


def pool_for(metric: str, threads: int | None, progress: ProgressOption) -> _native.ThreadPool:
    """A Python function holds the GIL, so more threads would only wait for it."""
    pool = make_pool(threads, progress)
    return make_pool(1, progress) if metric == "function" else pool


def listed_rows(X: Any, argument: str) -> Any:
    """A list of rows is read as an array."""
    return as_array(X, argument) if type(X) is list else X


def open_rows(X: Any, argument: str) -> Source | Sparse:
    return read_sparse(X, argument) if is_sparse(X) else Source(X, argument)


def sparse_scaling_error(argument: str) -> ValueError:
    return ValueError(
        f"{argument} is sparse, and scale would fill in its zeros. Divide its columns by their "
        f"spread beforehand, or pass {argument}.toarray()"
    )


def _by_name(source: Source, names: tuple[Hashable, ...]) -> Source:
    if source.names == names:
        return source
    positions: dict[Hashable, list[int]] = {name: [] for name in names}
    for position, name in enumerate(source.names or ()):
        positions.get(name, []).append(position)
    for name, found in positions.items():
        if not found:
            raise ValueError(
                f"{source.argument} lacks the column {name!r}; "
                f"it has {list(source.names or ())!r:.300}"
            )
        if len(found) > 1 or len(positions) < len(names):
            raise ValueError(
                f"the columns of {source.argument} cannot be matched by name, as a name is "
                "repeated; pass exactly the fitted columns, in their order"
            )
    return source.select([found[0] for found in positions.values()])
