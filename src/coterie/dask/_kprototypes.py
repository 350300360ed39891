"""k-prototypes over blocks."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .. import _native
from .._core.checks import one_of, real_number, whole_number
from .._core.docs import parameters_as_in
from .._core.seeds import seed_stream
from .._core.types import Doubles, Indices, Missing, ProgressOption, Scale, Seed
from .._input import Data, Options, Rows, Schema
from .._input.coding import Kinds
from .._input.floats import Numbers
from .._methods.kmeans.problem import MAX_ITER
from .._methods.kprototypes import (
    COST,
    WEIGHT,
    KPrototypesResult,
    Layout,
    check_totals,
    fit_prototypes,
    given_start,
    kprototypes as local_kprototypes,
    weigh_columns,
)
from .._methods.medoids.assign import assign_to_rows
from .._metrics import Prototypes
from ._dataset import Block, Dataset
from ._reading import read
from ._results import LazyClustering, lazy_fields, with_predicted_labels
from ._sampling import candidates_to_cluster
from ._statistics import BlockStatistics

_TRIALS = 10  # fits of the candidates, for each start


class LazyKPrototypesResult(LazyClustering, KPrototypesResult):
    """A `KPrototypesResult` whose labels, dropped flags and names are Dask arrays."""


@parameters_as_in(local_kprototypes)
def kprototypes(
    X: Any,
    k: int,
    *,
    alpha: float | None = None,
    kinds: Kinds = None,
    init: Any = "k-means++",
    n_init: int = 1,
    max_iter: int = MAX_ITER,
    scale: Scale = "zscore",
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> LazyKPrototypesResult:
    """Cluster a Dask data frame of numbers and categories around means and modes.

    Parameters
    ----------
    X : Dask data frame or array
        Its partitions may have different categories.
    init : "k-means++", "random" or a table of k prototypes
        By name, a start is the best of ten such fits of the weighted candidates of k-means||.
    threads : int, optional
        The threads of each task; by default 1.

    Returns
    -------
    KPrototypesResult
        With lazy labels. From the same prototypes they are those of `coterie.kprototypes`.

    Notes
    -----
    Huang's iterations (1998). Each is a task a block, which returns two sums for each cluster and
    numeric column, and a count for each cluster and category.

    Examples
    --------
    >>> import coterie as ct, coterie.dask, dask.dataframe as dd
    >>> X = dd.from_dict({"age": [20, 24, 50, 60], "home": ["rent", "rent", "own", "own"]}, 2)
    >>> ct.dask.kprototypes(X, 2, init=[[20, "rent"], [60, "own"]]).centers
        age  home
    0  22.0  rent
    1  55.0   own
    """
    k, n_init = whole_number("k", k, 1), whole_number("n_init", n_init, 1)
    max_iter, seeds = whole_number("max_iter", max_iter, 1), seed_stream(seed)
    alpha = None if alpha is None else real_number("alpha", alpha, 0, 1)
    if isinstance(init, str):
        one_of("init", init, ("k-means++", "k-means||", "random"))
    options = Options(Prototypes(kinds), scale, missing, names, threads, progress, sample_weight)
    dataset, alpha, usual = _with_column_weights(read(X, options), alpha)
    if isinstance(init, str):
        starts = [_drawn_start(dataset, k, init != "random", usual, seeds) for _ in range(n_init)]
    else:
        starts = [given_start(dataset.schema, init, k, usual)]
    return min((_fit(dataset, start, max_iter, alpha) for start in starts), key=lambda r: r.cost)


def _with_column_weights(dataset: Dataset, alpha: float | None) -> tuple[Dataset, float, Doubles]:
    """`weigh_columns` over the blocks. Also returns alpha and the whole table's prototype."""
    d, counts = dataset.schema.n_columns, [count for count in dataset.counts if count]
    template = Numbers(np.empty((0, d)))
    summary = BlockStatistics(template, dataset.map(_numbers), counts, dataset.pool.size).summary
    unweighted = dataset.with_schema(column_weights=np.ones(d))
    column_weights, alpha, usual = weigh_columns(
        Layout.of(dataset.schema), summary, lambda row: _assign(unweighted, row).totals, alpha
    )
    return dataset.with_schema(column_weights=column_weights), alpha, usual


def _numbers(block: Block) -> tuple[Numbers, Doubles | None]:
    return Numbers(block.rows), block.weights


def _drawn_start(
    dataset: Dataset, k: int, greedy: bool, usual: Doubles, seeds: Iterator[int]
) -> Doubles:
    nearest = partial(_nearest_candidates, schema=dataset.schema, usual=usual)
    data = candidates_to_cluster(dataset, k, nearest, seeds)
    data = Data.of(data.schema, data.pool, _filled(data.rows, usual), data.weights)
    start = np.empty((k, len(usual)))
    options = {"n_starts": _TRIALS, "greedy": greedy, "refine": True, "max_iter": MAX_ITER}
    fit = fit_prototypes(data, start, 0.0, usual=usual, seed=next(seeds), **options)
    return fit.prototypes.copy()


def _filled(rows: Any, usual: Doubles) -> Doubles:
    """Fill missing values from `usual`, since an incomplete row would look close to everything."""
    return np.where(np.isnan(rows), usual, rows)


def _nearest_candidates(
    block: Block, rows: Rows, schema: Schema, usual: Doubles
) -> tuple[Indices, Doubles | None, Doubles]:
    labels, costs = assign_to_rows(block.data(schema), _filled(rows, usual))
    return labels, block.weights, costs


class Assignment(NamedTuple):
    """What assigning some rows to the prototypes finds. Those of several blocks add up."""

    totals: Doubles
    sizes: Indices
    fingerprint: int  # a hash of the labels, so that blocks need not keep them
    farthest_cost: float
    farthest: Doubles

    def __add__(self, other: Any) -> Assignment:
        far = other if other.farthest_cost > self.farthest_cost else self
        fingerprint = hash((self.fingerprint, other.fingerprint))
        totals, sizes = self.totals + other.totals, self.sizes + other.sizes
        return Assignment(totals, sizes, fingerprint, far.farthest_cost, far.farthest)


def _assign(dataset: Dataset, prototypes: Doubles) -> Assignment:
    return dataset.reduce(_step, schema=dataset.schema, prototypes=prototypes.copy())


def _step(block: Block, schema: Schema, prototypes: Doubles) -> Assignment:
    data, layout, k = block.data(schema), Layout.of(schema), len(prototypes)
    labels, totals = np.zeros(data.n, np.intp), layout.new_totals(k)
    _, row, cost = _native.prototype_step(data, layout, prototypes, labels, totals)
    fingerprint = zlib.crc32((labels if data.weights is None else labels[data.weights > 0]).data)
    sizes = np.bincount(labels, minlength=k)
    return Assignment(totals, sizes, fingerprint, cost, data.dense[row].copy())


def _assign_and_refill(dataset: Dataset, prototypes: Doubles) -> Assignment:
    """Assign the rows, and move each empty cluster to the farthest row until none is empty."""
    found = _assign(dataset, prototypes)
    while not found.totals[:, WEIGHT].all() and found.farthest_cost > 0:
        empty = found.totals[:, WEIGHT].argmin()
        prototypes[empty] = _filled(found.farthest, prototypes[empty])
        found = _assign(dataset, prototypes)
    check_totals(found.totals)
    return found


def _fit(dataset: Dataset, prototypes: Doubles, max_iter: int, alpha: float) -> Any:
    layout, rule = Layout.of(dataset.schema), _native.Stopping(max_iter)
    found = _assign_and_refill(dataset, prototypes)
    while rule.next_iteration():
        dataset.pool.report_progress("k-prototypes", rule.n_iter - 1, max_iter)
        before = found.fingerprint
        if _native.move_prototypes(layout, found.totals, prototypes):
            found = _assign_and_refill(dataset, prototypes)
        rule.record(found.fingerprint != before)
    result = LazyKPrototypesResult(
        **lazy_fields(dataset, found.sizes),
        prototypes=prototypes,
        cluster_costs=found.totals[:, COST].copy(),
        alpha=alpha,
        n_iter=rule.n_iter,
        converged=rule.converged,
    )
    return with_predicted_labels(result, dataset)
