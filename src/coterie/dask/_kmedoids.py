"""CLARA over blocks: the client searches samples, and the workers assign all the rows."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from .._core.checks import numbering_rows, one_of, too_few_rows, whole_number
from .._core.docs import parameters_as_in
from .._core.seeds import seed_stream
from .._core.types import Doubles, Indices, Missing, ProgressOption, Scale, Seed
from .._input import Data, Metric, Options, Rows
from .._methods.medoids.assign import assign_to_rows
from .._methods.medoids.clara import default_sample_size
from .._methods.medoids.kmedoids import (
    KMedoidsResult,
    kmedoids as local_kmedoids,
    read_init,
    refuse_dropped,
)
from .._methods.medoids.search import Search, SearchResult, eligible_rows, fastest_space
from ._dataset import Block, Dataset
from ._reading import read
from ._results import LazyClustering, lazy_fields, with_predicted_labels
from ._sampling import Sample, draw, fetch, scalable_candidates
from ._tasks import add_each


class LazyKMedoidsResult(LazyClustering, KMedoidsResult):
    """A `KMedoidsResult` whose labels, dropped flags and names are Dask arrays."""

    def _cluster_columns(self) -> dict[str, Any]:
        return {"size": self.sizes, "medoid": self.medoids, "cost": self.cluster_costs}


@parameters_as_in(local_kmedoids)
def kmedoids(
    X: Any,
    k: int,
    *,
    metric: Metric = None,
    method: Literal["clara"] = "clara",
    init: Any = None,
    n_init: int | None = None,
    max_iter: int | None = None,
    sample_size: int | None = None,
    scale: Scale = None,
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> LazyKMedoidsResult:
    """Choose k rows of a Dask array or data frame as medoids, by CLARA.

    Parameters
    ----------
    X : Dask array or data frame
        The rows, in blocks.
    method : {"clara"}
        The only method that works from samples.
    metric
        Precomputed distances are not taken here.
    threads : int, optional
        The threads of each task; by default 1.

    Returns
    -------
    KMedoidsResult
        With lazy labels. Its cost is that of all the rows.

    Notes
    -----
    From Kaufman and Rousseeuw, Finding Groups in Data (1990). Each of the `n_init` samples takes
    one pass to draw and one of nk distances to assign the rows. The best medoids so far
    join each sample.

    Examples
    --------
    >>> import coterie as ct, coterie.dask, dask.array as da
    >>> X = da.from_array([[0], [1], [2], [10], [11], [15]], chunks=4)
    >>> result = ct.dask.kmedoids(X, 2, seed=0)
    >>> result.medoids, result.cost
    (array([1, 4]), 7.0)
    """
    k, seeds = whole_number("k", k, 1), seed_stream(seed)
    one_of("method", method, ("clara",))
    runs = 5 if n_init is None else whole_number("n_init", n_init, 1)
    passes = sys.maxsize if max_iter is None else whole_number("max_iter", max_iter, 0)
    size = default_sample_size(k) if sample_size is None else sample_size
    size = whole_number("sample_size", size, k)
    options = Options(metric, scale, missing, names, threads, progress, sample_weight)
    dataset = read(X, options)
    start = read_init(init, method, k, sum(dataset.lengths))
    clara, extras = Clara(dataset, k, start, passes, seeds), []
    if not isinstance(start, str):
        extras = [fetch(dataset, start)]
        refuse_dropped(start[~np.isin(start, extras[0].positions)])

    best, best_medoids = None, list[Sample]()
    for run in range(runs):
        dataset.pool.report_progress("samples", run, runs)
        found, medoids = clara.search([_sample(dataset, size, next(seeds)), *extras, *best_medoids])
        result = _result_on_all_rows(dataset, found, medoids)
        if best is None or result.cost < best.cost:
            best, best_medoids = result, [medoids]
    return with_predicted_labels(best, dataset)


def _sample(dataset: Dataset, size: int, seed: int) -> Sample:
    """A weighted sample, in which a row's weight is divided by its chance of being drawn."""
    drawn = draw(dataset, min(size, dataset.n) + 1, seed)
    if len(drawn.keys) <= size:
        return drawn
    chances = -np.expm1(-drawn.weights * drawn.keys[size])
    return drawn._replace(weights=drawn.weights / chances).take(slice(size))


@dataclass(frozen=True)
class Clara:
    dataset: Dataset
    k: int
    start: str | Indices  # positions in the input
    max_iter: int
    seeds: Iterator[int]

    def search(self, parts: list[Sample]) -> tuple[SearchResult, Sample]:
        """Search the sample `parts[0]`, together with the extra rows in the other parts."""
        found, medoids = self._attempt(parts)
        if found.n_distinct < self.k:  # the sample has missed rare rows
            rare = scalable_candidates(self.dataset, self.k, _nearest_candidates, self.seeds)
            found, medoids = self._attempt([*parts, rare])
        if found.n_distinct < self.k:
            raise too_few_rows(self.k, found.n_distinct)
        return found, medoids

    def _attempt(self, parts: list[Sample]) -> tuple[SearchResult, Sample]:
        """An extra row counts as little as the lightest sampled one, and no row counts twice."""
        rows, least = parts[0], parts[0].weights.min()
        for extra in parts[1:]:
            rows = rows.plus(extra._replace(weights=np.where(extra.weights > 0, least, 0)))
        rows = rows.take(np.unique(rows.positions, return_index=True)[1])
        data = Data.of(self.dataset.schema, self.dataset.pool, rows.rows)
        with numbering_rows(rows.positions.__getitem__):
            found = self._search(data, rows)
        return found, rows.take(found.medoids if found.n_distinct == self.k else slice(0))

    def _search(self, data: Data, rows: Sample) -> SearchResult:
        search = Search(data.pool, fastest_space(data), self.k, "random", True, self.max_iter)
        search = replace(search, eligible=eligible_rows(data))
        if self.k > data.n:  # only to count the distinct rows
            search = replace(search, k=data.n, max_iter=0)
        elif isinstance(self.start, str):
            search = replace(search, start=self.start)
        else:
            search = replace(search, start=np.searchsorted(rows.positions, self.start))
        return search.weighted(rows.weights).attempt(next(self.seeds))


def _nearest_candidates(block: Block, rows: Rows) -> tuple[Indices, Doubles | None, Doubles]:
    labels, costs = assign_to_rows(block.data(), rows)
    return labels, block.weights, costs


def _assign(block: Block, medoids: Rows) -> tuple[Indices, Doubles]:
    labels, costs = assign_to_rows(block.data(), medoids)
    k = len(medoids)
    return np.bincount(labels, None, k), np.bincount(labels, costs, k).astype(float)


def _result_on_all_rows(
    dataset: Dataset, found: SearchResult, medoids: Sample
) -> LazyKMedoidsResult:
    sizes, costs = dataset.reduce(_assign, medoids=medoids.rows, merge=add_each)
    return LazyKMedoidsResult(
        **lazy_fields(dataset, sizes),
        medoids=medoids.positions,
        cost=float(costs.sum()),
        cluster_costs=costs,
        n_iter=found.n_iter,
        n_swaps=found.n_swaps,
        converged=found.converged,
        medoid_rows=medoids.rows,
    )
