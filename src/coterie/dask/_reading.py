"""Prepares a Dask collection block by block, with one schema that is learnt from all blocks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from .._core.threads import make_pool
from .._core.types import Doubles, Flags, Indices, Scale
from .._input import Data, Options, Schema
from .._input.floats import Numbers
from .._input.frames import is_pandas
from .._input.learning import check_rows, with_scaling
from .._input.names_and_weights import (
    is_column_key,
    read_weights,
    require_weight,
    split_names,
    split_weights,
)
from ._dataset import Block, Dataset, block_bytes
from ._partitions import aligned, no_rows, partitions, rows_from
from ._schema import learn_block_columns
from ._statistics import BlockStatistics
from ._tasks import Task, can_persist, lazy_array, persist, task, task_threads, tree_reduce, unzip


def read(X: Any, options: Options, columns: Callable[[Any], Any] | None = None) -> Dataset:
    """The counterpart of `prepare` for Dask. `columns`, if given, selects a block's columns."""
    metric, pool = options._replace(threads=task_threads(options.threads)).check()
    whole, known_lengths = partitions(X)
    tables, weights = _split_names_and_weights(X, whole, options)
    if columns is not None:
        tables = [task(columns, table) for table in tables]
    unchanged = X if tables is whole else None
    schema, lengths = learn_block_columns(unchanged, tables, known_lengths, metric, options.missing)
    if not any(lengths):
        raise ValueError("X is empty")

    # Blocks without any row are left out.
    whole, tables, weights = (list(compress(parts, lengths)) for parts in (whole, tables, weights))
    lengths = tuple(length for length in lengths if length)
    if not isinstance(options.sample_weight, str | None):
        weights = aligned(options.sample_weight, lengths, "sample_weight").to_delayed().tolist()
    raw = RawBlocks(tables, weights, lengths, pool.size)

    schema, survey = _learn_from_values(raw, schema, options.scale)
    lazy_blocks, is_persisted = raw.map(_prepare, schema), can_persist(survey.n_bytes)
    return Dataset(
        schema=schema,
        pool=pool,
        raw=tables,
        lazy_blocks=lazy_blocks,
        blocks=persist(raw.map(_prepare, schema)) if is_persisted else lazy_blocks,
        is_persisted=is_persisted,
        lengths=lengths,
        counts=survey.counts,
        names=_lazy_names(X, whole, lengths, options.names),
        is_weighted=options.sample_weight is not None,
    )


def _split_names_and_weights(
    X: Any, tables: list[Task], options: Options
) -> tuple[list[Task], list[Task | None]]:
    """The blocks without any column of names or of weights, and each one's column of weights."""
    template = no_rows(X)  # on which a wrong name fails at once
    if is_column_key(names := options.names):
        template = split_names(template, names)[0]
        tables = unzip([task(split_names, table, names=names) for table in tables])[0]
    if not isinstance(column := options.sample_weight, str):
        return tables, [None] * len(tables)
    split_weights(template, column)
    return unzip([task(split_weights, table, sample_weight=column) for table in tables])


def _learn_from_values(raw: RawBlocks, schema: Schema, scale: Scale) -> tuple[Schema, Survey]:
    """Check the values, and add the scaling and whatever the metric learns to the schema."""
    survey = tree_reduce(raw.map(_survey, schema), _merge_surveys)
    if isinstance(survey, Exception):
        raise survey
    unscaled = raw.map(_unscaled, schema)
    statistics = BlockStatistics(survey.template, unscaled, survey.counts, raw.threads)
    schema = with_scaling(schema, statistics, scale)
    check_rows(schema, sum(raw.lengths), sum(survey.counts), survey.dropped)
    require_weight(np.array(survey.has_weight))

    def add_up(measure: Callable[[Data], Any]) -> Any:
        return tree_reduce(raw.map(_measure, schema, measure=measure), np.add)

    return replace(schema, metric=schema.metric.fit_sums(schema, add_up)), survey


def _lazy_names(X: Any, parts: Sequence[Task], lengths: Sequence[int], names: Any) -> Any:
    if not (names is None or is_column_key(names)):
        return aligned(names, lengths, "names")
    if names is None and not is_pandas(X._meta):
        return None
    dtype = object if names is not None else np.array(X._meta.index).dtype
    return lazy_array([task(_names, p, names=names, dtype=dtype) for p in parts], lengths, dtype)


def _names(block: Any, names: Any, dtype: Any) -> Any:
    return np.asarray(split_names(block, names)[1], dtype)


class RawBlocks(NamedTuple):
    """The blocks and their weights, as the user gave them."""

    tables: list[Task]
    weights: list[Task | None]
    lengths: tuple[int, ...]
    threads: int

    def map(self, step: Callable[..., Any], schema: Schema, **constants: Any) -> list[Task]:
        firsts = np.cumsum([0, *self.lengths[:-1]]).tolist()
        return [
            task(step, table, weights, reader=Reader(schema, first, self.threads), **constants)
            for table, weights, first in zip(self.tables, self.weights, firsts, strict=True)
        ]


class Reader(NamedTuple):
    """How a worker reads one block."""

    schema: Schema
    first: int  # the position of the block's first row in the whole input
    threads: int

    def unscaled(self, block: Any, weights: Any) -> tuple[Numbers, Flags, Doubles | None]:
        pool, schema = make_pool(self.threads, None), self.schema
        with rows_from(self.first):
            rows, dropped = schema.read_rows(pool, schema.open(block, "X"), "X")
            return rows, dropped, read_weights(weights, len(dropped), dropped)

    def scaled(self, block: Any, weights: Any) -> Data:
        rows, dropped, weights = self.unscaled(block, weights)
        data = Data.scaled(self.schema, make_pool(self.threads, None), rows, dropped)
        return replace(data, weights=weights)


def _unscaled(block: Any, weights: Any, reader: Reader) -> Any:
    rows, _, weights = reader.unscaled(block, weights)
    return rows, weights


def _measure(block: Any, weights: Any, reader: Reader, measure: Callable[[Data], Any]) -> Any:
    return measure(reader.scaled(block, weights))


def _prepare(block: Any, weights: Any, reader: Reader) -> Block:
    with rows_from(reader.first):
        data = reader.scaled(block, weights).encoded()
    magnitudes, first, threads = (data.largest, data.smallest), reader.first, reader.threads
    return Block(data.schema, data.rows, data.dropped, data.weights, magnitudes, first, threads)


class Survey(NamedTuple):
    """What the first pass over the values finds, before any scaling is known."""

    template: Numbers  # with no rows
    counts: tuple[int, ...]
    dropped: Indices  # the first few
    has_weight: bool
    n_bytes: int


def _survey(block: Any, weights: Any, reader: Reader) -> Survey | Exception:
    """Read one block. An error is returned, so that the client can raise that of the first row."""
    try:
        table, dropped, weights = reader.unscaled(block, weights)
    except (TypeError, ValueError) as error:
        return error
    template, rows = table.take(np.empty(0, np.intp)), table.values
    has_weight = weights is None or bool(weights.any())
    first_dropped = reader.first + np.flatnonzero(dropped)[:5]
    return Survey(
        template, (len(rows),), first_dropped, has_weight, block_bytes(rows, reader.schema)
    )


def _merge_surveys(a: Survey | Exception, b: Survey | Exception) -> Survey | Exception:
    if isinstance(a, Exception) or isinstance(b, Exception):
        return a if isinstance(a, Exception) else b
    return Survey(
        _merge_templates(a.template, b.template),
        a.counts + b.counts,
        np.append(a.dropped, b.dropped)[:5],
        a.has_weight or b.has_weight,
        a.n_bytes + b.n_bytes,
    )


def _merge_templates(a: Numbers, b: Numbers) -> Numbers:
    """A column of text shows that it holds times only in the blocks where it has a value."""
    if not (a.times and b.times):
        return a if a.times or b.low_digits is None else b
    times = tuple(ours or theirs for ours, theirs in zip(a.times, b.times, strict=True))
    return b._replace(times=times, precision=np.where(np.array(times) == "", b.precision, 0))
