"""One search for medoids, among all rows or a sample."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ... import _native
from ..._core.checks import too_few_rows
from ..._core.types import Doubles, Flags, Indices
from ..._input import Data
from ..._input.missing import is_complete, share_present
from ..distances import stored_space

MAX_MATRIX_BYTES = 128 << 20
_CHEAP_PAIR, _SLOW_PAIR = 40, 1000  # in multiply-adds


class SearchResult(NamedTuple):
    medoids: Indices  # among the rows that take part
    n_distinct: int  # below k, the search has failed
    n_iter: int
    n_swaps: int
    converged: bool


@dataclass(frozen=True)
class Search:
    """The options of a search by swaps: FasterPAM if it is `eager`, and otherwise PAM."""

    pool: _native.ThreadPool
    space: _native.Space
    k: int
    start: str | Indices
    eager: bool
    max_iter: int
    refine: bool = False
    eligible: Flags | None = None  # the rows that may become medoids; None is all
    members: Indices | None = None  # None is all rows
    weights: Doubles | None = None  # of the members

    def weighted(self, weights: Doubles | None) -> Search:
        if weights is None:
            return self
        # A power of two keeps the sums in range and changes no bit of a decision.
        weights = np.ldexp(weights, -np.frexp(weights.max())[1])
        if weights.all():
            return replace(self, weights=weights)
        members = np.flatnonzero(weights)
        return replace(self, members=members, weights=weights[members])

    def attempt(self, seed: int) -> SearchResult:
        """Search once. If there are fewer than k distinct rows, `n_distinct` says so."""
        given = not isinstance(self.start, str)
        medoids = np.array(self.start) if given else np.zeros(self.k, np.intp)
        outcome = _native.kmedoids(
            self.pool,
            self.space,
            self.members,
            self.eligible,
            self.weights,
            medoids,
            "given" if given else str(self.start),
            self.eager,
            self.refine,
            self.max_iter,
            seed,
        )
        if outcome[0] < self.k and self.eligible is not None:  # too few eligible rows are distinct
            return replace(self, eligible=None).attempt(seed)
        return SearchResult(medoids if given else np.sort(medoids), *outcome)

    def run(self, seed: int) -> SearchResult:
        """As `attempt`, but raises if there are fewer than k distinct rows."""
        found = self.attempt(seed)
        if found.n_distinct < self.k:
            raise too_few_rows(self.k, found.n_distinct)
        return found


def eligible_rows(data: Data) -> Flags | None:
    """Flags of the rows that may become medoids, or None if all may.

    A row with missing values looks close to everything, so a medoid must have at least as many
    values as the median row.
    """
    if not data.schema.min_present or is_complete(data.pool, data.rows):
        return None
    is_missing = np.isnan(np.asarray(data.rows))
    shares = share_present(is_missing, data.metric.presence_weights(data.schema))
    is_full_enough = shares >= np.median(shares)
    return None if is_full_enough.all() else is_full_enough


def fastest_space(data: Data) -> _native.Space:
    """The rows' space, or a matrix of their distances if that is small and faster to read."""
    space, n = data.space, data.n
    if space.pair_work <= _CHEAP_PAIR:
        return space
    square_fits = n * n * np.dtype(space.dtype).itemsize <= MAX_MATRIX_BYTES
    square = square_fits and space.pair_work <= _SLOW_PAIR  # it computes each pair twice
    return stored_space(data, MAX_MATRIX_BYTES, square=square)
