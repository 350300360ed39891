"""The answer of a search as a SciPy sparse matrix, for other libraries."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.checks import import_extra
from .._core.types import Indices


class Edges(NamedTuple):
    """The entries of a graph of distances, sorted by row."""

    rows: Indices
    columns: Indices
    distances: NDArray[Any]

    def nearest_first(self) -> Edges:
        order = np.lexsort((self.columns, self.distances, self.rows))
        return Edges(self.rows[order], self.columns[order], self.distances[order])

    def both_ways(self) -> Edges:
        rows, columns = np.append(self.rows, self.columns), np.append(self.columns, self.rows)
        once = np.unique(rows << 32 | columns, return_index=True)[1]
        return Edges(rows[once], columns[once], np.tile(self.distances, 2)[once])

    def with_diagonal(self, n: int) -> Edges:
        """Each of the n rows starts with its distance of 0 to itself."""
        diagonal = np.arange(n)
        starts = np.searchsorted(self.rows, diagonal)
        return Edges(
            np.insert(self.rows, starts, diagonal),
            np.insert(self.columns, starts, diagonal),
            np.insert(self.distances, starts, 0),
        )

    def to_csr(self, n_rows: int, n_columns: int) -> Any:
        csr_matrix = import_extra("scipy.sparse", "graph").csr_matrix
        starts = np.searchsorted(self.rows, np.arange(n_rows + 1))
        return csr_matrix((self.distances, self.columns, starts), (n_rows, n_columns))
