"""The schema that a fit learns, and the rows that it prepares."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.cached import cached_property
from .._core.checks import row_number, without_warnings
from .._core.display import count
from .._core.row_order import RowKeys
from .._core.threads import ProgressOption, make_pool
from .._core.types import Doubles, Flags, Floats
from .._storage import Record, require
from .coding import Coding
from .floats import EXACT_INTEGERS, Numbers
from .frames import is_pandas, one_row
from .metric import BaseMetric, metric_class
from .missing import find_gaps, incomplete_rows, share_present, survey
from .scaling import Scaling
from .sparse import Sparse
from .table import Table, as_array, named_cells, open_rows

Rows: TypeAlias = NDArray[Any] | Sparse
Built = TypeVar("Built")
_TREND_ROWS = 64


class Schema(Record, kw_only=False):
    """What a fit learnt about its input, so that later rows are read in the same way.

    Rows pass through `open`, `take_rows`, `scale_rows` and `Data.encoded`, in that order. `prepare`
    runs all four on new rows. A fit runs them one by one, and learns the schema in between.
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

    def prepare(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Data:
        """Read new rows as the fit read its own. Named columns are matched by name."""
        array = X
        if type(X) is not np.ndarray:
            X = listed_rows(X, "X")
            array = X if type(X) is np.ndarray else self._one_named_row(X)
        if (
            threads is None
            and progress is None
            and array is not None
            and array.size == self.n_columns
        ):
            pool = _native.ThreadPool(1)  # counting the CPUs would slow a one-row call by 20%
        else:
            pool = pool_for(self.metric, threads, progress)
        if data := self.fast_path(pool, array):
            return data
        return self.scale_rows(pool, *self.take_rows(pool, self.open(X, "X"), "X")).encoded()

    def fast_path(self, pool: _native.ThreadPool, X: Any) -> Data | None:
        """A short cut for an array of numbers, or for one row, with no missing value.

        Returns None for any other input, which then takes the general path.
        """
        if type(X) is not np.ndarray or X.shape[1:] != (self.n_columns,) or not self.is_plain:
            return None
        kind = X.dtype.kind
        if kind not in "fiub" or (self.coding is not None and not self.coding.is_numeric):
            if len(X) != 1 or kind not in "fiubOU":
                return None
            if (X := self._row_coding.encode_row(X[0].tolist())) is None:
                return None
            kind = "f"
        rows = self.metric.cast(X)
        if kind != "f" and survey(pool, rows)[1] >= EXACT_INTEGERS:
            return None
        if self.scaling is not None:
            rows = self.scaling.apply(pool, rows)
        finite, largest, smallest = (_native.survey if kind == "f" else survey)(pool, rows)
        if not finite:
            return None
        n = len(rows)
        return Data(self, pool, n, np.zeros(n, bool), rows, largest, smallest).encoded()

    def _one_named_row(self, X: Any) -> NDArray[Any] | None:
        """The 1 x d cells of one row with names, in the fit's order, for `fast_path`."""
        if self.columns is None:
            return None
        found = one_row(X) or (self._is_one_row(X) and (X.index.tolist(), X.to_numpy()[None]))
        if not found:
            return None
        names, cells = found
        if tuple(names) != self.columns:
            positions = dict(zip(names, range(len(names)), strict=True))
            wanted = [positions.get(name, -1) for name in self.columns]
            if -1 in wanted or len(positions) < len(names) or len(set(wanted)) < len(wanted):
                return None
            cells = cells[:, wanted]
        if cells.dtype.char == "d" and not max(map(abs, cells.tolist()[0])) < EXACT_INTEGERS:
            return None  # pandas may have made floats of large integers
        return cells

    @cached_property
    def is_plain(self) -> bool:
        """Whether `fast_path` can apply: no times, sets, picked columns or recoded categories."""
        is_coded = self.coding is not None and not self.metric.takes_gaps
        has_times = self.times or (self.coding and any(t.time for t in self.coding.types))
        return not (is_coded or has_times or self.place or self.items is not None)

    @cached_property
    def _row_coding(self) -> Coding:
        return self.coding or Coding(
            ("numeric",) * self.n_columns, (None,) * self.n_columns, (), ""
        )

    def open(self, X: Any, argument: str) -> Table | Sparse:
        """X as a table that has the fit's columns in the fit's order. Others are left out."""
        unpack = not self.metric.takes_collections
        table = open_rows(named_cells(X) if self._is_one_row(X) else X, argument, unpack=unpack)
        if isinstance(table, Table) and table.names and not table.is_flat:
            if self.columns:
                used = self.place or range(self.n_columns)
                return table.select_named(tuple(self.columns[j] for j in used))
            if unpack and table.block is None:
                table = table.column_of_vectors()
        if table.n_columns != self.n_columns:
            is_row = isinstance(table, Table) and table.is_flat and table.n == self.n_columns
            raise ValueError(
                f"{argument} has {count(table.n_columns, 'column')} where {self.n_columns} "
                f"{'is' if self.n_columns == 1 else 'are'} expected"
                + ("; pass one row as [row]" if is_row else "")
            )
        return table.select(self.place) if self.place and isinstance(table, Table) else table

    def _is_one_row(self, X: Any) -> bool:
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
        is_floats = table.block is not None and table.block.dtype.kind == "f"
        if self.coding is None and table.names is None and is_floats:
            return numbers  # seconds, as in the centres of k-means
        plain = ("",) * table.n_columns
        for j, (held, wanted) in enumerate(
            zip(numbers.times or plain, self.times or plain, strict=True)
        ):
            if held != wanted and not np.isnan(numbers.values[:, j]).all():
                raise ValueError(
                    f"{numbers.label(j)} must hold {wanted or 'numbers'}, as before; it holds "
                    f"{held or 'numbers'}"
                )
        return numbers

    def take_rows(
        self, pool: _native.ThreadPool, table: Table | Sparse, argument: str
    ) -> tuple[Numbers | Sparse, Flags]:
        """Read the cells and drop the incomplete rows. Returns unscaled rows and dropped flags."""
        if isinstance(table, Sparse):
            self._check_sparse(argument)
        rows = table if isinstance(table, Sparse) else self.metric.read(self, table)
        dropped = np.zeros(len(rows if isinstance(rows, Sparse) else rows.values), bool)
        drops = self.missing == "drop"
        gaps = find_gaps(pool, rows, argument, allowed=drops or self.metric.takes_gaps)
        if gaps is not None and drops:
            dropped = incomplete_rows(rows, gaps)
        elif gaps is not None and self.min_present is not None:
            dropped = share_present(gaps, self.metric.presence_weights(self)) <= round(
                self.min_present, 14
            )
        if dropped.any():
            rows = rows[~dropped] if isinstance(rows, Sparse) else rows.take(~dropped)
        return rows, dropped

    def _check_sparse(self, argument: str) -> None:
        if not self.metric.takes_sparse or self.coding or self.items is not None:
            raise TypeError(
                f"{argument} is sparse, but {self.metric.name!r} needs dense rows here; "
                f"pass {argument}.toarray()"
            )
        if self.scaling is not None:
            raise sparse_scaling_error(argument)

    def scale_rows(self, pool: _native.ThreadPool, rows: Numbers | Sparse, dropped: Flags) -> Data:
        """Apply the scaling. The rows are not yet encoded by the metric."""
        scaled = rows if isinstance(rows, Sparse) else self.scaled(rows, pool)
        finite, largest, smallest = survey(pool, scaled)
        if self.scaling is not None and isinstance(scaled, np.ndarray):
            if not finite and np.isinf(scaled).any():
                raise ValueError(f"X overflows {scaled.dtype} when it is scaled")
            if self.coding and "ordinal" in self.coding.kinds:
                scaled[self.coding.are("ordinal") & (rows.values < 0)] = np.inf  # unseen levels
        return Data(self, pool, len(scaled), dropped, scaled, largest, smallest)

    def read(self, X: Any, argument: str) -> Numbers:
        """Read a few rows, such as ``init``: dense, unscaled, and with missing values kept."""
        table = self.open(X, argument)
        rows = table if isinstance(table, Sparse) else self.metric.read(self, table)
        return Numbers(rows.toarray()) if isinstance(rows, Sparse) else rows

    def hash_table(self, X: Any) -> RowKeys | None:
        """`hash_rows` of a frame or an array. None if it cannot be read as the fit's was."""
        if len(getattr(X, "shape", ())) != 2:
            return None
        pool = make_pool(None, None)
        try:
            with without_warnings():
                return hash_rows(pool, *self.take_rows(pool, self.open(X, "X"), "X"))
        except (TypeError, ValueError):
            return None

    def scaled(self, numbers: Numbers, pool: _native.ThreadPool | None = None) -> Floats:
        if self.scaling is None:
            return numbers.rounded()
        return self.scaling.apply(pool or _native.ThreadPool(1), numbers.values, numbers.fine)

    def unscaled(self, points: Floats) -> Floats:
        return points if self.scaling is None else self.scaling.undo(points)

    def holding(
        self,
        pool: _native.ThreadPool,
        rows: Rows,
        magnitudes: tuple[float, float] | None = None,
    ) -> Data:
        """Wrap rows that are already scaled and encoded, such as those of `Data.keep`."""
        n = len(rows)
        return Data(self, pool, n, np.zeros(n, bool), rows, *(magnitudes or survey(pool, rows)[1:]))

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


@dataclass
class Data:
    """The prepared rows of one call, without the dropped ones. It lives only for that call."""

    schema: Schema
    pool: _native.ThreadPool
    n: int
    dropped: Flags  # for each of the input's rows
    values: Rows | None = None  # the rows as the metric encodes them; None if it is precomputed
    largest: float = 0  # the largest magnitude among the values
    smallest: float = math.inf  # the smallest magnitude other than 0
    weights: Doubles | None = None
    names: Any = None  # of the input's rows: an array, or a pandas index
    row_keys: RowKeys | None = None  # to recognise a frame's rows in another order
    matrix: Floats | None = None  # precomputed distances

    @property
    def metric(self) -> BaseMetric:
        return self.schema.metric

    @cached_property
    def space(self) -> _native.Space:
        return self.schema.metric.space(self)

    @property
    def rows(self) -> Rows:
        if self.values is None:
            raise ValueError('this needs the rows themselves, not metric="precomputed"')
        return self.values

    @property
    def points(self) -> Floats | None:
        """The rows, if they are dense coordinates."""
        is_dense = isinstance(self.values, np.ndarray) and self.schema.metric.has_coordinates
        return np.asarray(self.values) if is_dense else None

    @property
    def sparse(self) -> Sparse | None:
        return self.values if isinstance(self.values, Sparse) else None

    @cached_property
    def representative(self) -> Flags | None:
        """Flags the rows that may become medoids, or is None if all may.

        A row with missing values looks close to everything, so a medoid must have at least as many
        values as the median row.
        """
        if not self.schema.min_present or survey(self.pool, self.rows)[0]:
            return None
        shares = share_present(
            np.isnan(np.asarray(self.rows)), self.metric.presence_weights(self.schema)
        )
        is_full_enough = shares >= np.median(shares)
        return None if is_full_enough.all() else is_full_enough

    def encoded(self) -> Data:
        rows = self.schema.metric.encode(self)
        return self if rows is self.values else self.with_rows(rows)

    def with_rows(self, rows: Rows) -> Data:
        """A copy whose rows are replaced by another encoding of the same rows."""
        _, largest, smallest = survey(self.pool, rows)
        return replace(self, values=rows, largest=largest, smallest=smallest)

    def keep(self, rows: NDArray[Any]) -> Rows:
        """A copy of some rows, by position or flag, for a result to hold."""
        if isinstance(self.rows, Sparse):
            return self.rows[rows]
        positions = np.asarray(rows)
        return self.rows.take(np.flatnonzero(rows) if positions.dtype == bool else positions, 0)

    def beside(self, kept: Rows) -> tuple[Data, Data]:
        """These rows and a result's `kept` rows, converted so that distances can be taken.

        Both come back dense or both sparse, and in the same float type.
        """
        data = self.suited_to(kept)
        if isinstance(data.rows, Sparse) and not isinstance(kept, Sparse):
            kept = Sparse.from_dense(kept)
        return data, self.schema.holding(self.pool, kept.astype(data.rows.dtype, copy=False))

    def suited_to(self, kept: Rows) -> Data:
        """These rows, made sparse if `kept` is, and in a float type that holds both."""
        rows = self.rows
        if rows.shape[1:] != kept.shape[1:] and self.schema.items is None:
            raise ValueError(f"rows of shape {kept.shape} were not kept by this fit")
        if isinstance(kept, Sparse) and not isinstance(rows, Sparse):
            rows = Sparse.from_dense(rows)
        if rows.dtype != kept.dtype:
            rows = rows.astype(np.promote_types(rows.dtype, kept.dtype), copy=False)
        return self if rows is self.values else self.with_rows(rows)

    def expand(self, values: NDArray[Any], fill: float) -> NDArray[Any]:
        """Spread one value a prepared row over the input's rows, with `fill` for dropped ones."""
        if self.n == len(self.dropped):
            return values
        expanded = np.full((len(self.dropped), *values.shape[1:]), fill, values.dtype)
        expanded[~self.dropped] = values
        return expanded

    def input_row(self, row: int) -> object:
        """A row's position in the input, for a message."""
        return row_number(np.flatnonzero(~self.dropped)[row])


class Kept(Generic[Built]):
    """The rows that a result predicts by, with a cache of their space or search index.

    `build` runs once for each combination of density, float type and instruction set that new rows
    arrive in.
    """

    def __init__(self, rows: Rows, build: Callable[[Data], Built]) -> None:
        self.rows, self.build = rows, build
        self.built: dict[object, Built] = {}

    def align(self, data: Data) -> tuple[Data, Built]:
        """The new rows in a form that matches the kept ones, and the space or index of those."""
        data = data.suited_to(self.rows)
        rows = data.rows
        form = type(rows), rows.dtype, data.pool.isa
        if (found := self.built.get(form)) is None:
            found = self.build(data.beside(self.rows)[1])
            if not data.schema.metric.runs_python:  # its space is bound to this call's pool
                self.built[form] = found
        return data, found

    def __reduce__(self) -> tuple[Any, ...]:
        return Kept, (self.rows, self.build)


def hash_rows(pool: _native.ThreadPool, rows: Numbers | Sparse, dropped: Flags) -> RowKeys | None:
    """The keys of unscaled rows; a dropped row's is 0. None unless the rows are dense floats."""
    if isinstance(rows, Sparse) or rows.values.dtype.kind != "f":
        return None
    hashes = np.empty(len(rows.values), np.uint64)
    _native.hash_rows(pool, rows.values, hashes)
    if len(hashes) < len(dropped):
        kept, hashes = hashes, np.zeros(len(dropped), np.uint64)
        hashes[~dropped] = kept
    sample = rows.values[:: len(hashes) // _TREND_ROWS + 1]
    return RowKeys(hashes, zlib.crc32(np.greater(sample[1:], sample[:-1]).tobytes()))


def pool_for(
    metric: BaseMetric, threads: int | None, progress: ProgressOption
) -> _native.ThreadPool:
    """The thread pool of a call. A metric in Python holds the GIL, so it gets one thread."""
    pool = make_pool(threads, progress)
    return make_pool(1, progress) if metric.runs_python else pool


def listed_rows(X: Any, argument: str) -> Any:
    """A list of plain rows as an array, for the fast path."""
    is_plain = type(X) is list and X and type(X[0]) in (list, tuple, np.ndarray)
    return as_array(X, argument) if is_plain else X


def sparse_scaling_error(argument: str) -> ValueError:
    return ValueError(
        f"{argument} is sparse, and scale would fill in its zeros. Divide its columns by their "
        f"spread beforehand, or pass {argument}.toarray()"
    )
