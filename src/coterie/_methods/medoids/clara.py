"""CLARA (Kaufman and Rousseeuw, 1990): search samples, and judge their medoids on all rows."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..._core.types import Doubles, Indices
from ..._input import Data
from .assign import Assignment, assign
from .search import Search, SearchResult


def default_sample_size(k: int) -> int:
    return max(2000, 40 * k)


def clara(
    search: Search, data: Data, size: int, seeds: Iterable[int]
) -> tuple[SearchResult, Assignment]:
    """Search one sample for each seed, and keep the medoids that serve all the rows best."""
    best: tuple[SearchResult, Assignment] | None = None
    for seed in seeds:
        found = _search_sample(search, size, best[0].medoids if best else None, seed)
        assignment = assign(data, found.medoids)
        if best is None or assignment.cost < best[1].cost:
            best = found, assignment
    assert best is not None
    return best


def _search_sample(search: Search, size: int, best: Indices | None, seed: int) -> SearchResult:
    """Run `search` on a random sample, to which the given and the `best` medoids are added."""
    weights = _draw(search, size, np.random.default_rng(seed))
    given = None if isinstance(search.start, str) else search.start
    found = _including(search, weights, given, best).attempt(seed)
    if found.n_distinct == search.k:
        return found
    # The sample has missed rare rows. A start that is drawn from all rows has k distinct ones.
    distinct = replace(search, start="k-medoids++", max_iter=0).run(seed).medoids
    return _including(search, weights, distinct).run(seed)


def _draw(search: Search, size: int, rng: np.random.Generator) -> Doubles:
    """How often each row is in the sample. Weighted rows are drawn as if they were repeated."""
    n = search.space.n
    if search.weights is None:
        drawn = rng.choice(n, size, replace=False)
    else:
        members = n if search.members is None else search.members
        drawn = rng.choice(members, size, p=search.weights / search.weights.sum())
    return np.bincount(drawn, minlength=n).astype(float)


def _including(search: Search, weights: Doubles, *extras: Indices | None) -> Search:
    """The search on the sample that has these `weights`, with the extra rows added to it."""
    for rows in extras:
        if rows is not None:
            rows = rows if search.members is None else rows[np.isin(rows, search.members)]
            weights[rows] = np.maximum(weights[rows], 1)
    return replace(search, members=None).weighted(weights)
