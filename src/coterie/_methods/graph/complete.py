"""A graph with every edge, as a kernel gives. BLAS is far quicker on it than lists of edges are."""

from __future__ import annotations

from typing import Any

import numpy as np

from ... import _native
from ..._core.checks import import_extra
from ..._core.types import Doubles, Indices

_SHIFT = 1e-6  # makes the Laplacian definite


class CompleteGraph:
    """Positive weights, read as in `read_graph`. It stands in for a Graph and for its Laplacian."""

    def __init__(self, weights: Doubles) -> None:
        self.n = len(weights)
        matrix = weights + weights.T
        np.fill_diagonal(matrix, 0)
        self.strengths = matrix.sum(axis=1)
        scales = self.strengths**-0.5
        matrix *= scales
        matrix *= -scales[:, np.newaxis]
        np.fill_diagonal(matrix, 1)
        self._laplacian, self._factor = matrix, None

    @staticmethod
    def suits(weights: Any) -> bool:
        """Within these limits, no sum overflows and no strength loses digits."""
        is_square = isinstance(weights, np.ndarray) and 1 < len(weights) == weights.shape[1]
        return bool(is_square and weights.min() > 1e-150 and weights.max() < 1e100)

    def components(self, pool: _native.ThreadPool, pieces: Indices) -> int:
        pieces[:] = 0
        return 1

    def product(self, vectors: Doubles, products: Doubles) -> None:
        np.matmul(self._laplacian, vectors, out=products)

    def precondition(self, shift: float, vectors: Doubles, products: Doubles) -> None:
        """Solves exactly, at one small shift, since each other shift would take n^3 / 3 again."""
        linalg = import_extra("scipy.linalg", "graph")
        if self._factor is None:
            shifted = self._laplacian.copy()
            np.fill_diagonal(shifted, 1 + _SHIFT)
            self._factor = linalg.cho_factor(shifted.T, overwrite_a=True, check_finite=False)
        products[:] = linalg.cho_solve(self._factor, vectors, check_finite=False)
