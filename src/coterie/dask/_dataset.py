"""The prepared rows of a call: a block on a worker, and the client's view of them all."""

from __future__ import annotations

import operator
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import dask.array as da
import numpy as np

from .. import _native
from .._core.threads import make_pool
from .._core.types import Doubles, Flags, Indices
from .._input import Data, Rows, Schema, Sparse
from ._tasks import Task, lazy_array, persist, realigned, task, tree_reduce

_BYTES_PER_ROW = 48  # besides the values: a weight, a flag, and k-means's bounds


# A worker's cached state for each block. It is kept apart, as tasks must not change their inputs.
_CACHES: weakref.WeakKeyDictionary[Block, list[Any]] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Block:
    """Prepared rows on a worker. Unlike a `Data`, it can be pickled and spilled to disk."""

    schema: Schema
    rows: Rows
    dropped: Flags
    weights: Doubles | None
    magnitudes: tuple[float, float]  # the largest, and the smallest other than 0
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
        schema, pool, rows = schema or self.schema, make_pool(self.threads, None), self.rows
        return Data(schema, pool, len(rows), self.dropped, rows, *self.magnitudes, self.weights)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(realigned(state))  # once, and not for each task

    def __sizeof__(self) -> int:
        return block_bytes(self.rows, self.schema)


def block_bytes(rows: Rows, schema: Schema) -> int:
    arrays = (rows.values, rows.columns) if isinstance(rows, Sparse) else (rows,)
    copies = 2 if schema.metric.is_angular else 1  # k-means keeps the unit rows too
    return copies * sum(array.nbytes for array in arrays) + _BYTES_PER_ROW * len(rows)


@dataclass(frozen=True)
class Dataset:
    """The client's view of the rows of one call. Blocks without any input row are left out."""

    schema: Schema
    pool: _native.ThreadPool  # for the client's own work, and for progress
    raw: list[Task]  # each gives a block as the user passed it
    lazy_blocks: list[Task]  # each prepares a Block from `raw` whenever it runs
    blocks: list[Task]  # the same, kept in memory if `is_persisted`
    is_persisted: bool
    lengths: tuple[int, ...]  # of each block, with its dropped rows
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

    def reduce(
        self,
        function: Callable[..., Any],
        *shared: Task,
        merge: Any = operator.add,
        **constants: Any,
    ) -> Any:
        """One pass over the blocks: `map`, and then merge the answers in their order."""
        return tree_reduce(self.map(function, *shared, **constants), merge)

    def persist(self, parts: Iterable[Task]) -> list[Task]:
        """Keep what was made from the blocks in memory, if the blocks themselves are."""
        return persist(parts) if self.is_persisted else list(parts)

    def with_schema(self, **changes: Any) -> Dataset:
        return replace(self, schema=replace(self.schema, **changes))

    def lazy(self, function: Callable[..., Any], dtype: Any, **constants: Any) -> da.Array:
        """A lazy array with a value for each input row, from calling `function` on each block."""
        parts = [task(function, block, **constants) for block in self.lazy_blocks]
        return lazy_array(parts, self.lengths, dtype)
