"""A table's columns one at a time, in the user's own units, for profiles, rules and pictures."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.cached import cached_property
from .._core.types import Doubles
from .._input import Schema
from .._input.blocks import blocks
from .._input.columns import Column
from .._input.labels import encode
from .._input.sparse import Sparse, is_sparse
from .._input.table import open_rows, refuse_dask
from .._input.text import column_numbers


class Columns:
    """Of a frame, an array or a sparse matrix. An array's columns take the names of the fit's."""

    def __init__(self, table: Any, schema: Schema | None, argument: str = "X") -> None:
        source = open_rows(table, argument)
        self._source: Any = source
        self.n = len(source) if isinstance(source, Sparse) else source.n
        self.library: str = getattr(self._source, "library", "numpy")
        width = self._source.n_columns
        names = schema.columns if schema else None
        fitting = names if names and len(names) == width else tuple(range(width))
        self.names: tuple[Hashable, ...] = getattr(self._source, "names", None) or fitting
        self.longitude: int | None = None  # its position, after a fit of places on the globe
        if schema and schema.place:
            name = names[schema.place[1]] if names else schema.place[1]
            self.longitude = self.names.index(name) if name in self.names else None

    def number_blocks(self) -> Iterator[tuple[Sequence[int], NDArray[Any]]]:
        """Positions and values of those columns of plain numbers that can be read together."""
        source, every = self._source, range(len(self.names))
        if isinstance(source, Sparse):
            for some in blocks(len(every), self.n):
                yield every[some], self._by_column[some].toarray().T
        elif self.library == "pandas":
            types = source.native.dtypes.tolist()
            plain = [j for j in every if isinstance(types[j], np.dtype) and types[j].kind in "fiu"]
            for some in blocks(len(plain), self.n):
                yield plain[some], source.native.iloc[:, plain[some]].to_numpy(float)
        elif type(source.block) is np.ndarray and source.block.dtype.kind in "fiu":
            for some in blocks(len(every), self.n):
                yield every[some], source.block[:, some]

    def at(self, position: int) -> Column:
        """Flags count as categories. Levels are sorted, unless the user gave them an order."""
        if isinstance(self._source, Sparse):
            return Column("", self._by_column[position : position + 1].toarray()[0].astype(float))
        return _with_levels(self._source.select([position]).columns[0])

    def __iter__(self) -> Iterator[Column]:
        """As `at` gives them, and sooner."""
        if isinstance(self._source, Sparse):
            return map(self.at, range(len(self.names)))
        return map(_with_levels, self._source.columns)

    @cached_property
    def _by_column(self) -> Sparse:
        return self._source.transposed()


def _with_levels(column: Column) -> Column:
    if column.levels is None and column.values.dtype == bool:
        codes, levels = column.factorized
        return Column(column.label, codes, levels, column.type)
    if column.levels is None or column.type.ordered or column.type.name == "category":
        return column
    ranks, in_order = encode(list(column.levels), column.label)
    return replace(column, values=np.append(ranks, -1)[column.values], levels=in_order.tolist())


def as_numbers(column: Column) -> Doubles:
    """NaN where a value is missing. Times are in seconds."""
    return np.array(column_numbers(column).rounded(), float)


def fitted_columns(schema: Schema, X: Any) -> Any:
    """The columns of X that a fit read, matched as by `predict`; None if it lacks them."""
    refuse_dask(X, "X")
    if is_sparse(X) or schema.metric.is_precomputed:
        shape = X.shape if hasattr(X, "shape") else np.shape(X)
        return X if shape[1:] in ((), (schema.n_columns,)) else None
    try:
        source: Any = schema.open(X, "X")
    except ValueError:
        return None
    if schema.place is not None:  # the metric itself picks its two columns
        return X
    return source.native
