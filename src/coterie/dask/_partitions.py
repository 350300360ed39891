"""A Dask collection as blocks of whole rows, as the user gave them."""

from __future__ import annotations

import math
import uuid
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Alias

from .._core.checks import numbering_rows
from .._input.table import as_array, is_dask
from ._tasks import Task, gather, lazy_array, task


def partitions(X: Any) -> tuple[list[Task], list[float]]:
    """The blocks, and their lengths; NaN where Dask does not know one."""
    if not (is_dask(X) and hasattr(X, "ndim") and hasattr(type(X), "to_delayed")):
        raise TypeError(
            f"X must be a Dask array or data frame, not {type(X).__name__}. For rows in memory, "
            "use the functions of coterie itself, or wrap them with dask.array.from_array"
        )
    if not isinstance(X, da.Array):
        parts = _with_named_aliases(X.to_delayed())
        return parts, [math.nan] * len(parts)
    if X.ndim not in (1, 2):
        raise ValueError(f"X must be a table of rows and columns; it has shape {X.shape}")
    if X.ndim == 2 and X.numblocks[1] > 1:
        X = _with_known_columns(X).rechunk({1: -1})
    return X.to_delayed().ravel().tolist(), list(X.chunks[0])


def _with_named_aliases(parts: list[Task]) -> list[Task]:
    """Give the aliases of `from_delayed` their keys, without which an array cannot fuse them."""
    name, listed = f"partitions-{uuid.uuid4().hex}", dict(parts[0].dask).items()
    layer = {
        key: Alias(key, node.target) if isinstance(node, Alias) else node for key, node in listed
    }
    graph = HighLevelGraph.from_collections(name, layer)
    return [Delayed(part.key, graph, layer=name) for part in parts]


def _with_known_columns(X: da.Array) -> da.Array:
    return X.copy().compute_chunk_sizes() if math.isnan(X.shape[1]) else X


def no_rows(X: Any) -> Any:
    """An empty table with the columns of X."""
    if isinstance(X, da.Array):
        return np.empty((0, *_with_known_columns(X).shape[1:]) if X.ndim == 2 else 0, X.dtype)
    return X._meta


def as_lazy_array(values: Any, argument: str) -> da.Array:
    """The values as a Dask array whose chunk sizes are known."""
    if not is_dask(values):
        return da.from_array(as_array(values, argument), chunks=-1, name=False, asarray=False)
    if not isinstance(values, da.Array):
        return _from_frame(values)
    return values.copy().compute_chunk_sizes() if math.isnan(values.size) else values


def aligned(values: Any, lengths: Sequence[int], argument: str) -> da.Array:
    """One value for each row as a Dask array, in chunks of these lengths."""
    values = as_lazy_array(values, argument)
    if values.shape not in ((n := sum(lengths),), (n, 1)):
        raise ValueError(
            f"{argument} must have one value for each of {n} rows; its shape is {values.shape}"
        )
    return (values if values.ndim == 1 else values[:, 0]).rechunk((tuple(lengths),))


def _from_frame(frame: Any) -> da.Array:
    """A Dask frame or series as an array, of objects if NumPy lacks its type."""
    parts, table = partitions(frame)[0], frame._meta
    is_plain = table.ndim == 1 and isinstance(table.dtype, np.dtype)
    dtype, width = table.dtype if is_plain else object, table.shape[1] if table.ndim > 1 else None
    lengths = gather(task(len, part) for part in parts)
    return lazy_array([task(np.asarray, p, dtype=dtype) for p in parts], lengths, dtype, width)


def rows_from(first: float, partition: int | None = None) -> AbstractContextManager[None]:
    """Within this context, errors number a block's rows from `first`, which may be NaN."""
    if math.isnan(first):
        return numbering_rows(lambda row: f"{row} of partition {partition}")
    return numbering_rows(lambda row: int(first) + row)
