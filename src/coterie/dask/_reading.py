"""Prepares a Dask collection block by block, with one schema that is learnt from all blocks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from .._core.threads import make_pool
from .._core.types import Doubles, Flags, Indices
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
from ._schema import describe_blocks
from ._statistics import BlockStatistics
from ._tasks import Task, compute, fold, has_room, lazy_array, persist, pick, task, task_threads


def read(X: Any, options: Options, columns: Callable[[Any], Any] | None = None) -> Dataset:
    """The counterpart of `prepare` for Dask. `columns`, if given, selects a block's columns."""
    metric, pool = options._replace(threads=task_threads(options.threads)).check()
    names, sample_weight = options.names, options.sample_weight
    whole, known = partitions(X)
    raw, template = whole, no_rows(X)
    weights: Any = [None] * len(raw)
    if is_column_key(names):
        template = split_names(template, names)[0]
        raw = [task(pick, task(split_names, part, names=names), to=0) for part in raw]
    if isinstance(sample_weight, str):
        split_weights(template, sample_weight)  # a wrong name fails at once
        pairs = [task(split_weights, part, sample_weight=sample_weight) for part in raw]
        raw, weights = ([task(pick, pair, to=j) for pair in pairs] for j in (0, 1))
    raw = raw if columns is None else [task(columns, part) for part in raw]
    schema, lengths = describe_blocks(
        X if raw is whole else None, raw, known, metric, options.missing
    )
    if not any(lengths):
        raise ValueError("X is empty")
    whole, raw, weights = (list(compress(parts, lengths)) for parts in (whole, raw, weights))
    lengths = tuple(filter(None, lengths))
    if not isinstance(sample_weight, str | None):
        weights = aligned(sample_weight, lengths, "sample_weight").to_delayed()
    inputs = list(zip(raw, weights, np.cumsum([0, *lengths]).tolist(), strict=False))

    def each(step: Callable[..., Any], schema: Schema, **constants: Any) -> list[Task]:
        return [
            task(step, *pair, reader=Reader(schema, first, pool.size), **constants)
            for *pair, first in inputs
        ]

    def add_up(measure: Callable[[Data], Any]) -> Any:
        return compute(fold(each(_measure, schema, measure=measure), np.add))

    found = compute(fold(each(_inspect, schema), _merge_passes))
    if isinstance(found, Exception):
        raise found
    statistics = BlockStatistics(found.form, each(_unscaled, schema), found.counts, pool.size)
    schema = with_scaling(schema, statistics, options.scale)
    check_rows(schema, sum(lengths), sum(found.counts), found.dropped)
    require_weight(np.array(found.has_weight))
    schema = replace(schema, metric=schema.metric.fit_sums(schema, add_up))
    sources, is_kept = each(_prepare, schema), has_room(found.n_bytes)
    blocks = persist(each(_prepare, schema)) if is_kept else sources
    row_names, is_weighted = _lazy_names(X, whole, lengths, names), sample_weight is not None
    return Dataset(
        schema, pool, raw, sources, blocks, is_kept, lengths, found.counts, row_names, is_weighted
    )


def _lazy_names(X: Any, parts: Sequence[Task], lengths: Sequence[int], names: Any) -> Any:
    if not (names is None or is_column_key(names)):
        return aligned(names, lengths, "names")
    if names is None and not is_pandas(X._meta):
        return None
    dtype = object if names is not None else np.array(X._meta.index).dtype
    return lazy_array([task(_names, p, names=names, dtype=dtype) for p in parts], lengths, dtype)


def _names(block: Any, names: Any, dtype: Any) -> Any:
    return np.asarray(split_names(block, names)[1], dtype)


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
    magnitudes = data.largest, data.smallest
    return Block(data.schema, data.rows, data.dropped, data.weights, magnitudes, *reader[1:])


class FirstPass(NamedTuple):
    """What the first pass over the values finds, before any scaling is known."""

    form: Numbers  # with no rows
    counts: tuple[int, ...]
    dropped: Indices  # the first few
    has_weight: bool
    n_bytes: int


def _inspect(block: Any, weights: Any, reader: Reader) -> FirstPass | Exception:
    """Read one block. An error is returned, so that the client can raise that of the first row."""
    try:
        table, dropped, weights = reader.unscaled(block, weights)
    except (TypeError, ValueError) as error:
        return error
    form, rows = table.take(np.empty(0, np.intp)), table.values
    has_weight = weights is None or bool(weights.any())
    some = reader.first + np.flatnonzero(dropped)[:5]
    return FirstPass(form, (len(rows),), some, has_weight, block_bytes(rows, reader.schema))


def _merge_passes(a: FirstPass | Exception, b: FirstPass | Exception) -> FirstPass | Exception:
    if isinstance(a, Exception) or isinstance(b, Exception):
        return a if isinstance(a, Exception) else b
    has_low_digits = b.form.low_digits is not None
    return FirstPass(
        b.form if has_low_digits else a.form,
        a.counts + b.counts,
        np.append(a.dropped, b.dropped)[:5],
        a.has_weight or b.has_weight,
        a.n_bytes + b.n_bytes,
    )
