"""What a fit learns about its input."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Annotated, Any

import numpy as np

from .. import _native
from .._core.cached import cached_property
from .._core.checks import without_warnings
from .._core.threads import make_pool
from .._core.types import Doubles, Flags, Floats
from .._storage import Record, require
from .coding import Coding
from .floats import Numbers
from .frames import is_pandas
from .metric import BaseMetric, metric_class
from .missing import find_missing, incomplete_rows, share_present
from .row_order import RowKeys, hash_rows
from .scaling import Scaling
from .sparse import Sparse
from .table import Table, check_width, named_cells, open_rows


class Schema(Record, kw_only=False):
    """What a fit learnt about its input, so that later rows are read in the same way.

    Its methods are the first steps of reading: `open` finds the columns, `read_rows` reads the
    cells and drops incomplete rows, and `scaled` scales them.
    """

    metric: BaseMetric
    columns: tuple[Hashable, ...] | None
    n_columns: int
    scaling: Scaling | None = None
    missing: str = "raise"
    coding: Coding | None = None  # the kinds and categories of mixed columns
    column_weights: Annotated[Doubles | None, "d"] = None
    min_present: float | None = None  # None: no row is dropped, and Gower's distance may be NaN
    items: tuple[Hashable, ...] | None = None  # the distinct items, if the rows are sets
    place: tuple[int, ...] | None = None  # the columns that the metric picks, if not all
    single: bool = False  # the input was float32, even if the encoded rows are not
    times: tuple[str, ...] | None = None  # as in `Numbers`; None if unknown
    allows_infinity: bool = False  # as a distance, from a matrix or a function

    @property
    def kinds(self) -> dict[Hashable, str]:
        """The kind that each column was given, by name or position."""
        kinds = self.coding.kinds if self.coding else ("numeric",) * self.n_columns
        names = self.columns or range(self.n_columns)
        return {names[j]: kinds[j] for j in self.place or range(self.n_columns)}

    @cached_property
    def item_columns(self) -> dict[Hashable, int]:
        return {item: column for column, item in enumerate(self.items or ())}

    @cached_property
    def is_plain(self) -> bool:
        """Whether `fast_path` can apply: no times, sets, picked columns or recoded categories."""
        is_coded = self.coding is not None and not self.metric.takes_missing
        has_times = self.times or (self.coding and any(t.time for t in self.coding.types))
        return not (is_coded or has_times or self.place or self.items is not None)

    @cached_property
    def row_coding(self) -> Coding:
        """The coding, which for a fit of numbers says that every column is numeric."""
        d = self.n_columns
        return self.coding or Coding(("numeric",) * d, (None,) * d, (), "")

    def open(self, X: Any, argument: str) -> Table | Sparse:
        """X as a table that has the fit's columns in the fit's order. Others are left out."""
        unpack = not self.metric.takes_collections
        table = open_rows(named_cells(X) if self.is_one_row(X) else X, argument, unpack=unpack)
        if isinstance(table, Table) and table.names and not table.is_flat:
            if self.columns:
                used = self.place or range(self.n_columns)
                return table.select_named(tuple(self.columns[j] for j in used))
            if unpack and table.array is None:
                table = table.column_of_vectors()
        check_width(table, self.n_columns, argument)
        return table.select(self.place) if self.place and isinstance(table, Table) else table

    def is_one_row(self, X: Any) -> bool:
        """Whether X is a pandas series that is indexed by the fit's columns."""
        if not (self.columns and is_pandas(X) and X.ndim == 1):
            return False
        could_be = len(X) == self.n_columns > 1 or isinstance(self.columns[0], str)
        return could_be and X.index.is_unique and any(name in X.index for name in self.columns)

    def numbers(self, table: Table) -> Numbers:
        """The table as numbers. Refuses a column whose kind of time differs from the fit's."""
        if self.coding is None:
            numbers = table.numbers(trust_text=self.times is not None)
        else:
            numbers = self.coding.encode(table)
        if self.times is None or numbers.times == self.times:
            return numbers
        is_floats = table.array is not None and table.array.dtype.kind == "f"
        if self.coding is None and table.names is None and is_floats:
            return numbers  # seconds, as in the centres of k-means
        no_times = ("",) * table.n_columns
        pairs = zip(numbers.times or no_times, self.times or no_times, strict=True)
        for j, (held, wanted) in enumerate(pairs):
            if held != wanted and not np.isnan(numbers.values[:, j]).all():
                raise wrong_kind(numbers.label(j), wanted, held)
        return numbers

    def read_rows(
        self, pool: _native.ThreadPool, table: Table | Sparse, argument: str
    ) -> tuple[Numbers, Flags]:
        """Read the cells and drop the incomplete rows. Returns unscaled rows and dropped flags."""
        if isinstance(table, Sparse):
            self._check_sparse(argument)
        rows = self._read(table)
        dropped = np.zeros(len(rows.values), bool)
        drops = self.missing == "drop"
        is_missing = find_missing(pool, rows, argument, allowed=drops or self.metric.takes_missing)
        if is_missing is not None and drops:
            dropped = incomplete_rows(rows.values, is_missing)
        elif is_missing is not None and self.min_present is not None:
            shares = share_present(is_missing, self.metric.presence_weights(self))
            dropped = shares <= round(self.min_present, 14)
        if dropped.any():
            rows = rows.take(~dropped)
        return rows, dropped

    def _read(self, table: Table | Sparse) -> Numbers:
        return Numbers(table) if isinstance(table, Sparse) else self.metric.read(self, table)

    def _check_sparse(self, argument: str) -> None:
        if not self.metric.takes_sparse or self.coding or self.items is not None:
            raise TypeError(
                f"{argument} is sparse, but {self.metric.name!r} needs dense rows here; "
                f"pass {argument}.toarray()"
            )
        if self.scaling is not None:
            raise sparse_scaling_error(argument)

    def read_few(self, X: Any, argument: str) -> Numbers:
        """Read a few rows, such as ``init``: dense, unscaled, and with missing values kept."""
        rows = self._read(self.open(X, argument))
        return Numbers(rows.values.toarray()) if isinstance(rows.values, Sparse) else rows

    def hash_table(self, X: Any) -> RowKeys | None:
        """`hash_rows` of a frame or an array. None if it cannot be read as the fit's was."""
        if len(getattr(X, "shape", ())) != 2:
            return None
        pool = make_pool(None, None)
        try:
            with without_warnings():
                return hash_rows(pool, *self.read_rows(pool, self.open(X, "X"), "X"))
        except (TypeError, ValueError):
            return None

    def scaled(self, numbers: Numbers, pool: _native.ThreadPool | None = None) -> Floats:
        if self.scaling is None:
            return numbers.rounded()
        return self.scaling.apply(pool or _native.ThreadPool(1), numbers.values, numbers.low_digits)

    def unscaled(self, points: Floats) -> Floats:
        return points if self.scaling is None else self.scaling.undo(points)

    @classmethod
    def _migrate(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        """Formats 1 and 2 stored the metric as a name, with a radius or a function beside it."""
        metric = metric_class(fields["metric"])._from_old_schema(fields)
        others = {name: v for name, v in fields.items() if name not in ("radius", "function")}
        return others | {"metric": metric}

    def _check(self) -> None:
        d, coding, scaling, weights = self.n_columns, self.coding, self.scaling, self.column_weights
        require(self.missing in ("raise", "drop"), "its rule for missing values is unknown")
        parts: Any = self.columns, weights, coding and coding.kinds, scaling and scaling.origin
        require(all(part is None or len(part) == d for part in parts), f"it has not {d} columns")
        require(all(j in range(d) for j in self.place or ()), "no such columns")
        self.metric._check_schema(self)


def sparse_scaling_error(argument: str) -> ValueError:
    return ValueError(
        f"{argument} is sparse, and scale would fill in its zeros. Divide its columns by their "
        f"spread beforehand, or pass {argument}.toarray()"
    )


def wrong_kind(label: str, wanted: str, held: str) -> ValueError:
    """For a column whose kind of time is not the fit's. An empty kind means numbers."""
    return ValueError(
        f"{label} must hold {wanted or 'numbers'}, as before; it holds {held or 'numbers'}"
    )
