"""Inputs in which one detail could make a call many times slower, each beside its plain twin.

A cliff is gone when the input with the trigger takes at most twice as long as the one without.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

import coterie as ct


class Cliff(NamedTuple):
    data: Callable[[bool], Any]  # with the trigger, or without
    run: Callable[[Any], Any]


def _sparse_with_year(triggered: bool) -> Any:
    rows = sparse.random_array((3000, 5000), density=0.01, format="csr", random_state=0)
    rows = sparse.diags_array(1 / np.sqrt(rows.power(2).sum(axis=1))) @ rows
    year = sparse.csr_array(np.full((3000, 1), 2020.0 * triggered))
    return sparse.hstack([rows, year], format="csr")


def _normal_with(shape: tuple[int, int], cells: Any, value: float) -> Callable[[bool], Any]:
    def data(triggered: bool) -> Any:
        rows = np.random.default_rng(0).normal(size=shape)
        if triggered:
            rows[cells] = value
        return rows

    return data


def _sparse_with_empty_columns(triggered: bool) -> Any:
    rows = sparse.random_array((5000, 5000), density=0.01, format="csr", random_state=0)
    rows.resize(5000, 2**20 if triggered else 5000)
    return rows


def _indexed_by(make_index: Callable[[int], Any]) -> Callable[[bool], Any]:
    def data(triggered: bool) -> Any:
        rows = np.random.default_rng(0).normal(size=(500_000, 2))
        return pd.DataFrame(rows, make_index(len(rows)) if triggered else None)

    return data


def _wide_polars(triggered: bool) -> Any:
    """The twin is the same frame, by way of NumPy and back."""
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(200, 20_000)))
    if triggered:
        return lambda: ct.standardize(frame)
    return lambda: pl.DataFrame(ct.standardize(frame.to_numpy()), frame.columns)


def _wide_profile(triggered: bool) -> Any:
    """The twin is pandas's own mean by group."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 10_000)))
    result = ct.kmeans(frame.iloc[:, :2], 5, seed=0)
    return lambda: result.profile(frame) if triggered else frame.groupby(result.labels).mean()


def _kmeans(X: Any) -> Any:
    return ct.kmeans(X, 8, seed=0, threads=1)


CLIFFS = {
    "sparse-cdist-year": Cliff(_sparse_with_year, lambda X: ct.cdist(X, threads=1)),
    "sparse-silhouette-year": Cliff(
        _sparse_with_year, lambda X: ct.silhouette(X, np.arange(3000) % 5, threads=1)
    ),
    "sparse-cosine-year": Cliff(
        _sparse_with_year, lambda X: ct.cdist(X, metric="cosine", threads=1)
    ),
    "gower-dbscan-one-gap": Cliff(
        _normal_with((50_000, 4), (7, 0), np.nan),
        lambda X: ct.dbscan(X, 0.01, metric="gower", threads=1),
    ),
    "cosine-single-zero-row": Cliff(
        _normal_with((60_000, 3), 5, 0),
        lambda X: ct.agglomerative(X, "single", metric="cosine", threads=1),
    ),
    "kmeans-fill-values": Cliff(
        _normal_with((100_000, 2), np.s_[::1000, 0], 9.97e36),
        lambda X: ct.kmeans(X, 50, seed=0, threads=1),
    ),
    "kmeans-empty-columns": Cliff(_sparse_with_empty_columns, _kmeans),
    "zoned-index": Cliff(
        _indexed_by(lambda n: pd.date_range("2024", periods=n, freq="s", tz="UTC")), _kmeans
    ),
    "period-index": Cliff(
        _indexed_by(lambda n: pd.period_range("2024", periods=n, freq="s")), _kmeans
    ),
    "multi-level-index": Cliff(
        _indexed_by(lambda n: pd.MultiIndex.from_product([range(n // 2), range(2)])), _kmeans
    ),
    "profile-wide": Cliff(_wide_profile, lambda call: call()),
    "standardize-wide-polars": Cliff(_wide_polars, lambda call: call()),
}


class Cliffs:
    params: ClassVar = [list(CLIFFS), [False, True]]
    param_names: ClassVar = ["cliff", "triggered"]
    number, repeat, rounds, warmup_time = 1, (2, 7, 5.0), 1, 0

    def setup(self, name: str, triggered: bool) -> None:
        self.data = CLIFFS[name].data(triggered)

    def time_run(self, name: str, triggered: bool) -> None:
        CLIFFS[name].run(self.data)
