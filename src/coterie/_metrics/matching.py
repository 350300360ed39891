"""Metrics that count the columns or items in which two rows differ."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.types import Flags
from .._input import BaseMetric, Data, Rows, Schema, Sparse
from .._input.coding import Coding, learn_coding
from .._input.columns import COLLECTIONS
from .._input.floats import Numbers, as_floats, exceeds_float_precision
from .._input.table import Table
from .._input.text import holds_digits
from .offset_columns import sparse_space


class Hamming(BaseMetric, keywords=["hamming"]):
    name = "hamming"
    takes_sparse = takes_categories = True
    takes_scale = False

    def learn_columns(self, schema: Schema, tables: Sequence[Table]) -> Schema:
        """Text is compared as categories, and so are values that floats would confuse."""
        if (array := tables[0].array) is not None and not exceeds_float_precision(array):
            return schema
        kinds = {
            j: "nominal" if exceeds_float_precision(column.values) else "numeric"
            for j, column in enumerate(tables[0].columns)
            if column.levels is None
        }
        coding = learn_coding(tables, kinds, parses_text=False)
        return schema if coding.is_numeric else replace(schema, coding=coding)

    def space(self, data: Data) -> _native.Space:
        if isinstance(data.rows, Sparse):
            return sparse_space(data, data.rows, "hamming")
        return _native.DenseSpace(data.pool, data.rows, "hamming")


class Jaccard(BaseMetric, keywords=["jaccard"]):
    """A row is a set: one that a cell holds, or that of its categories and non-zero columns."""

    name = "jaccard"
    takes_sparse = takes_categories = takes_collections = refuses_scale = True
    takes_scale = False

    def learn_columns(self, schema: Schema, tables: Sequence[Table]) -> Schema:
        first = tables[0]
        if first.array is not None:
            return schema
        if first.n_columns == 1 and first.columns[0].holds_collections:
            sets = (items for table in tables for items in _sets(table) if items is not None)
            return replace(schema, items=tuple(dict.fromkeys(itertools.chain.from_iterable(sets))))
        kinds = {j: "numeric" for j, column in enumerate(first.columns) if column.levels is None}
        codes = {j: "nominal" for j, column in enumerate(first.columns) if holds_digits(column)}
        coding = learn_coding(tables, kinds | codes)
        return schema if coding.is_numeric else replace(schema, coding=coding)

    def read(self, schema: Schema, table: Table) -> Numbers:
        if schema.items is not None:
            return Numbers(_encode_sets(_sets(table), schema.item_columns))
        array = table.array
        if schema.coding is None and type(array) is np.ndarray and array.dtype.kind in "biu":
            return Numbers(self.cast(array))
        return schema.numbers(table)

    def cast(self, array: NDArray[Any]) -> NDArray[Any]:
        """Floats stay floats until they have been checked for missing values."""
        return as_floats(array) if array.dtype.kind == "f" else array.astype(bool, copy=False)

    def encode(self, data: Data) -> Rows:
        if isinstance(data.rows, Sparse):
            return data.rows
        if data.schema.coding is not None:
            return _encode_categories(data.rows, data.schema.coding)
        return data.rows.astype(bool, copy=False)

    def space(self, data: Data) -> _native.Space:
        rows, single = data.rows, data.schema.single
        if isinstance(rows, Sparse):
            ones = np.ones(len(rows.values), "f" if single else "d")
            return sparse_space(data, rows.with_values(ones), "jaccard")
        return _native.BitSpace(data.pool, np.ascontiguousarray(rows, bool), single)

    def could_encode(self, rows: Rows, n_columns: int) -> bool:
        return rows.dtype in (np.float32, np.float64, bool)


def _sets(table: Table) -> list[Any]:
    """None stands for a missing set."""
    sets = table.columns[0].objects().tolist()
    for row, items in enumerate(sets):
        if not isinstance(items, (*COLLECTIONS, tuple, type(None))):
            raise ValueError(f"{table.argument} must hold sets; row {row} is {items!r:.60}")
    return sets


def _encode_sets(sets: Sequence[Any], known: dict[Hashable, int]) -> Sparse:
    """A missing set is one NaN. Items that the fit has not seen take columns past its own."""
    unseen: dict[Hashable, int] = {}

    def column(item: Hashable) -> int:
        return known[item] if item in known else unseen.setdefault(item, len(known) + len(unseen))

    rows = [[0] if items is None else sorted(set(map(column, items))) for items in sets]
    starts = np.cumsum([0, *map(len, rows)])
    values = np.ones(starts[-1])
    values[starts[:-1][np.array([items is None for items in sets], bool)]] = np.nan
    columns = np.fromiter(itertools.chain.from_iterable(rows), np.intp)
    return Sparse(values, columns, starts, max(1, len(known) + len(unseen)))


def _encode_categories(values: NDArray[Any], coding: Coding) -> Rows:
    """Each (column, category) is an item, and so is each column of numbers that is not 0."""
    is_category = coding.are("nominal", "ordinal")
    widths = [1 if listed is None else len(listed) + 1 for listed in coding.categories]
    firsts = np.cumsum([0, *widths])
    items = firsts[:-1] + np.where(is_category, np.maximum(values, -1) + 1, 0).astype(np.intp)
    present: Flags = is_category | (values != 0)
    starts = np.concatenate([[0], np.cumsum(present.sum(axis=1))])
    rows = Sparse(np.ones(starts[-1], bool), items[present], starts, int(firsts[-1]))
    return rows.toarray() if rows.n_columns <= 32 * len(widths) else rows.astype(float)
