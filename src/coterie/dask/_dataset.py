"""Prepares a Dask collection block by block, with one schema that is learnt from all blocks."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple

import dask.array as da
import numpy as np

from .. import _native
from .._core.checks import whole_number
from .._core.threads import ProgressOption, make_pool
from .._core.types import Doubles, Flags, Indices, Missing, Scale
from .._input import Data, Rows, Schema, Sparse
from .._input.fitting import check_options, check_rows, with_scaling
from .._input.floats import Numbers
from .._input.frames import is_pandas
from .._input.rows import read_weights, split_names, split_weights
from ._describing import describe_blocks
from ._partitions import aligned, no_rows, partitions, rows_from
from ._statistics import BlockStatistics
from ._tasks import Task, compute, fold, has_room, lazy_array, persist, pick, realigned, task

_BYTES_A_ROW = 48  # besides the values: a weight, a flag, and k-means's bounds


# A worker's cached state for each block. It is kept apart, as tasks must not change their inputs.
_CACHES: weakref.WeakKeyDictionary[Block, list[Any]] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Block:
    """Prepared rows on a worker. Unlike a `Data`, it can be pickled and spilled to disk."""

    schema: Schema
    rows: Rows
    dropped: Flags
    weights: Doubles | None
    magnitudes: tuple[float, float]
    first: int  # the position of its first input row
    threads: int

    @property
    def cache(self) -> list[Any]:
        """This worker's cached state for the block. It is lost when the block moves."""
        return _CACHES.setdefault(self, [])

    @property
    def positions(self) -> Indices:
        """The positions in the whole input of the rows that were not dropped."""
        return self.first + np.flatnonzero(~self.dropped)

    def data(self, schema: Schema | None = None) -> Data:
        pool = make_pool(self.threads, None)
        data = (schema or self.schema).holding(pool, self.rows, self.magnitudes)
        data.dropped, data.weights = self.dropped, self.weights
        return data

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(realigned(state))  # once, and not for each task

    def __sizeof__(self) -> int:
        return _n_bytes(self.rows, self.schema)


def _n_bytes(rows: Rows, schema: Schema) -> int:
    arrays = (rows.values, rows.columns) if isinstance(rows, Sparse) else (rows,)
    copies = 2 if schema.metric.is_angular else 1  # k-means keeps the unit rows too
    return copies * sum(array.nbytes for array in arrays) + _BYTES_A_ROW * len(rows)


@dataclass(frozen=True)
class Dataset:
    """The client's view of the rows of one call. Blocks without any input row are left out."""

    schema: Schema
    pool: _native.ThreadPool  # for the client's own work, and for progress
    raw: list[Task]  # each gives a block as the user passed it
    sources: list[Task]  # each prepares a Block from `raw` whenever it runs
    blocks: list[Task]  # the same, kept in memory if `is_kept`
    is_kept: bool
    lengths: tuple[int, ...]
    counts: tuple[int, ...]  # of each block's rows that take part
    names: da.Array | None
    is_weighted: bool

    @property
    def n(self) -> int:
        return sum(self.counts)

    def map(self, function: Callable[..., Any], *shared: Task, **constants: Any) -> list[Task]:
        """A task that calls `function` on each block that has a row left after dropping."""
        listed = zip(self.blocks, self.counts, strict=True)
        return [task(function, block, *shared, **constants) for block, count in listed if count]

    def lazy(self, function: Callable[..., Any], dtype: Any, **constants: Any) -> da.Array:
        """A lazy array with a value for each input row, from calling `function` on each block."""
        parts = [task(function, block, **constants) for block in self.sources]
        return lazy_array(parts, self.lengths, dtype)


def read(
    X: Any,
    *,
    metric: Any,
    scale: Scale,
    missing: Missing,
    sample_weight: Any = None,
    names: Any = None,
    threads: int | None,
    progress: ProgressOption,
    columns: Callable[[Any], Any] | None = None,
) -> Dataset:
    """The counterpart of `prepare` for Dask. `columns`, if given, selects a block's columns."""
    threads = 1 if threads is None else whole_number("threads", threads, 1)
    pool = check_options(metric, scale, missing, threads, progress)[1]
    whole, known = partitions(X)
    raw, template = whole, no_rows(X)
    weights: Any = [None] * len(raw)
    if isinstance(names, str | int | np.integer):
        template = split_names(template, names)[0]
        raw = [task(pick, task(split_names, part, names=names), to=0) for part in raw]
    if isinstance(sample_weight, str):
        split_weights(template, sample_weight)  # a wrong name fails at once
        pairs = [task(split_weights, part, sample_weight=sample_weight) for part in raw]
        raw, weights = ([task(pick, pair, to=j) for pair in pairs] for j in (0, 1))
    raw = raw if columns is None else [task(columns, part) for part in raw]
    schema, lengths = describe_blocks(X if raw is whole else None, raw, known, metric, missing)
    if not any(lengths):
        raise ValueError("X is empty")
    whole, raw, weights = (list(compress(parts, lengths)) for parts in (whole, raw, weights))
    lengths = tuple(filter(None, lengths))
    if not isinstance(sample_weight, str | None):
        weights = aligned(sample_weight, lengths, "sample_weight").to_delayed()
    inputs = list(zip(raw, weights, np.cumsum([0, *lengths]).tolist(), strict=False))

    def each(function: Callable[..., Any], schema: Schema, **constants: Any) -> list[Task]:
        constants |= {"schema": schema, "threads": pool.size}
        return [task(function, *pair, first=first, **constants) for *pair, first in inputs]

    found = compute(fold(each(_inspect, schema), _merge_passes))
    if isinstance(found, Exception):
        raise found
    statistics = BlockStatistics(each(_table, schema), found.counts, pool.size)
    schema = with_scaling(schema, found.form, scale, statistics)
    check_rows(schema, sum(lengths), sum(found.counts), found.dropped, found.has_weight)

    def add_up(measure: Callable[[Data], Any]) -> Any:
        return compute(fold(each(_measure, schema, measure=measure), np.add))

    schema = replace(schema, metric=schema.metric.fit_sums(schema, add_up))
    sources, is_kept = each(_prepare, schema), has_room(found.n_bytes)
    blocks = persist(each(_prepare, schema)) if is_kept else sources
    row_names = _lazy_names(X, whole, lengths, names)
    is_weighted = sample_weight is not None
    return Dataset(
        schema, pool, raw, sources, blocks, is_kept, lengths, found.counts, row_names, is_weighted
    )


def _names(block: Any, names: Any, dtype: Any) -> Any:
    return np.asarray(split_names(block, names)[1], dtype)


def _lazy_names(X: Any, parts: Sequence[Task], lengths: Sequence[int], names: Any) -> Any:
    if not isinstance(names, str | int | np.integer | None):
        return aligned(names, lengths, "names")
    if names is None and not is_pandas(X._meta):
        return None
    dtype = object if names is not None else np.array(X._meta.index).dtype
    return lazy_array([task(_names, p, names=names, dtype=dtype) for p in parts], lengths, dtype)


def _read_block(
    block: Any, weights: Any, schema: Schema, pool: _native.ThreadPool, first: int
) -> tuple[Numbers | Sparse, Flags, Doubles | None]:
    with rows_from(first):
        rows, dropped = schema.take_rows(pool, schema.open(block, "X"), "X")
        weights = read_weights(weights, len(dropped))
    return rows, dropped, None if weights is None else weights[~dropped]


def _table(block: Any, weights: Any, schema: Schema, threads: int, first: int) -> Any:
    rows, _, weights = _read_block(block, weights, schema, make_pool(threads, None), first)
    return rows, weights


def _measure(
    block: Any, weights: Any, schema: Schema, threads: int, first: int, measure: Callable[..., Any]
) -> Any:
    pool = make_pool(threads, None)
    rows, dropped, weights = _read_block(block, weights, schema, pool, first)
    return measure(replace(schema.scale_rows(pool, rows, dropped), weights=weights))


def _prepare(block: Any, weights: Any, schema: Schema, threads: int, first: int) -> Block:
    pool = make_pool(threads, None)
    rows, dropped, weights = _read_block(block, weights, schema, pool, first)
    with rows_from(first):
        data = schema.scale_rows(pool, rows, dropped).encoded()
    magnitudes = data.largest, data.smallest
    return Block(schema, data.rows, data.dropped, weights, magnitudes, first, threads)


class FirstPass(NamedTuple):
    """What the first pass over the values finds, before any scaling is known."""

    form: Numbers | Sparse  # with no rows
    counts: tuple[int, ...]
    dropped: Indices  # the first few
    has_weight: bool
    n_bytes: int


def _inspect(
    block: Any, weights: Any, schema: Schema, threads: int, first: int
) -> FirstPass | Exception:
    """Read one block. An error is returned, so that the client can raise that of the first row."""
    pool = make_pool(threads, None)
    try:
        table, dropped, weights = _read_block(block, weights, schema, pool, first)
    except (TypeError, ValueError) as error:
        return error
    none = np.empty(0, np.intp)
    form = table[none] if isinstance(table, Sparse) else table.take(none)
    rows = table if isinstance(table, Sparse) else table.values
    has_weight = weights is None or bool(weights.any())
    some = first + np.flatnonzero(dropped)[:5]
    return FirstPass(form, (len(rows),), some, has_weight, _n_bytes(rows, schema))


def _merge_passes(a: FirstPass | Exception, b: FirstPass | Exception) -> FirstPass | Exception:
    if isinstance(a, Exception) or isinstance(b, Exception):
        return a if isinstance(a, Exception) else b
    is_fine = isinstance(b.form, Numbers) and b.form.fine is not None
    return FirstPass(
        b.form if is_fine else a.form,
        a.counts + b.counts,
        np.append(a.dropped, b.dropped)[:5],
        a.has_weight or b.has_weight,
        a.n_bytes + b.n_bytes,
    )
