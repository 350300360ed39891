"""How the time of a tree grows on inputs that are built to be hard."""

from __future__ import annotations

import math
import timeit
from typing import Any, ClassVar

import numpy as np

import coterie as ct


def hard_distances(kind: str, n: int) -> Any:
    i, j = np.triu_indices(n, 1)
    if kind == "hubs":  # all rows are nearest to the last that is left, which merges next
        return 10.0 * (n - j) + (j - i) / n
    if kind == "chain":  # few neighbours are mutual at a time
        return j**2.0 - i**2.0
    return np.ones(len(i))


def hard_rows(kind: str, n: int) -> Any:
    rng = np.random.default_rng(3)
    if kind == "hubs":  # a sphere around a tight core
        rows = rng.standard_normal((n, 3))
        return rows / np.linalg.norm(rows, axis=1, keepdims=True) * rng.choice([1e-6, 1], (n, 1))
    if kind == "chain":
        return np.outer(np.arange(n) ** 2.0, [1, 1, 1])
    if kind == "ties":
        return np.column_stack(np.divmod(np.arange(n), math.isqrt(n))).astype(float)
    return rng.standard_normal((n // 1000, 3))[rng.integers(n // 1000, size=n)]


class _Growth:
    param_names: ClassVar = ["input", "method", "rows"]
    number, repeat, rounds, warmup_time, timeout = 1, 2, 1, 0, 600
    metric: ClassVar[str]
    make: ClassVar[Any]

    def setup(self, kind: str, method: str, n: int) -> None:
        self.X = type(self).make(kind, n)

    def _build(self, X: Any, method: Any) -> None:
        if method == "diana":
            ct.divisive(X, metric=self.metric)
        else:
            ct.agglomerative(X, method, metric=self.metric)

    def time_build(self, kind: str, method: str, n: int) -> None:
        self._build(self.X, method)

    def track_exponent(self, kind: str, method: str, n: int) -> float:
        """Of n in the time, from half as many rows: 2 is quadratic, and 3 cubic."""
        half = type(self).make(kind, n // 2)
        return math.log2(self._seconds(self.X, method) / self._seconds(half, method))

    def _seconds(self, X: Any, method: str) -> float:
        return min(timeit.repeat(lambda: self._build(X, method), number=1, repeat=2))


class Matrices(_Growth):
    params: ClassVar = (
        ["hubs", "chain", "ties"],
        ["complete", "average", "centroid", "diana"],
        [2000, 4000, 8000],
    )
    metric, make = "precomputed", hard_distances


class Rows(_Growth):
    params: ClassVar = (
        ["hubs", "chain", "ties", "duplicates"],
        ["single", "ward", "centroid"],
        [50_000, 200_000],
    )
    metric, make = "euclidean", hard_rows
