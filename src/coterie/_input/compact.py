"""Rows of float16 or int8, which searches and k-means read without a copy, as if float64."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _native
from .._core.cached import cached_property
from .._core.threads import ProgressOption, make_pool
from .data import Data, Schema


class CompactData(Data):
    """Rows of float16 or int8, or float64 queries that will be compared with such rows."""

    @cached_property
    def space(self) -> _native.Space:
        return _native.CompactSpace(self.pool, np.asarray(self.rows), self.metric.name)

    def keep(self, rows: Any) -> Any:
        return super().keep(rows).astype(float)


def is_compact(X: Any) -> bool:
    """Whether X is an array that C can read as it is. A memory map is one."""
    return (
        type(X) in (np.ndarray, np.memmap)
        and X.dtype in (np.float16, np.int8)
        and X.ndim == 2
        and X.shape[1] in _native.COMPACT_WIDTHS
        and len(X) > 0
        and X.flags.c_contiguous
        and X.flags.aligned
    )


def compact_data(schema: Schema, pool: _native.ThreadPool, X: Any) -> CompactData | None:
    """The rows without a copy. None if a value is missing, or its square may not fit float64."""
    finite, largest, smallest = _native.survey(pool, X)
    if not (finite and largest < 1e100 and smallest > 1e-100):
        return None
    return CompactData(
        schema, pool, len(X), np.zeros(len(X), bool), np.asarray(X), largest, smallest
    )


def prepare_compact(
    schema: Schema, X: Any, *, threads: int | None, progress: ProgressOption
) -> Data:
    """As `schema.prepare`, but without a copy if the fit neither scaled nor recoded its columns."""
    is_unchanged = schema.is_plain and schema.scaling is None and X.shape[1] == schema.n_columns
    data = compact_data(schema, make_pool(threads, progress), X) if is_unchanged else None
    return data or schema.prepare(X, threads=threads, progress=progress)
