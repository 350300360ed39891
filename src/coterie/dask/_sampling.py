"""Samples rows from all the blocks. The sample does not depend on how the rows are chunked."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._core.checks import too_few_rows
from .._core.types import Doubles, Indices
from .._input import Data, Rows
from .._input.sparse import stack
from ._dataset import Block, Dataset
from ._tasks import broadcast

# Each row's nearest candidate, its weight, and its weight times its cost.
Nearest: TypeAlias = Callable[[Block, Rows], tuple[Indices, Doubles | None, Doubles]]

_ROUNDS = 4


class Sample(NamedTuple):
    """A weighted sample: the rows with the least random keys (Efraimidis and Spirakis, 2006)."""

    rows: Rows
    positions: Indices
    weights: Doubles
    keys: Doubles

    def take(self, some: Any) -> Sample:
        return Sample(self.rows[some], *(field[some] for field in self[1:]))

    def plus(self, other: Sample) -> Sample:
        rest = (np.append(a, b) for a, b in zip(self[1:], other[1:], strict=True))
        return Sample(stack([self.rows, other.rows]), *rest)


def draw(dataset: Dataset, size: int, seed: int, by_weight: bool = True) -> Sample:
    """Sample `size` rows without replacement; fewer if fewer have a positive chance."""
    step, merge = _draw_by_weight if by_weight else _draw, partial(_lowest_keys, size=size)
    return dataset.reduce(step, merge=merge, size=size, seed=seed)


def fetch(dataset: Dataset, positions: Indices) -> Sample:
    """The rows at these input positions, in the input's order. Dropped ones are left out."""
    return dataset.reduce(_fetch, wanted=positions, merge=Sample.plus)


def _fetch(block: Block, wanted: Indices) -> Sample:
    rows = np.flatnonzero(np.isin(block.positions, wanted))
    return _sample_of(block, rows, np.zeros(len(rows)))


def _sample_of(block: Block, rows: Indices, keys: Doubles) -> Sample:
    weights = np.ones(len(rows)) if block.weights is None else block.weights[rows]
    return Sample(block.rows[rows], block.positions[rows], weights, keys)


def _draw_by_weight(block: Block, size: int, seed: int) -> Sample:
    return _draw(block, size, seed, block.weights)


def _draw(block: Block, size: int, seed: int, chances: Doubles | None = None) -> Sample:
    """Each row takes the random number at its position in one stream, whatever the chunks."""
    stream = np.random.PCG64(seed)
    stream.advance(block.first)
    uniform = np.random.Generator(stream).random(len(block.dropped))[~block.dropped]
    keys = -np.log1p(-uniform)
    if chances is not None:
        with np.errstate(over="ignore"):
            keys = np.divide(keys, chances, np.full(len(keys), np.nan), where=chances > 0)
    rows = np.argpartition(keys, size)[:size] if size < len(keys) else np.arange(len(keys))
    rows = rows[~np.isnan(keys[rows])]
    rows = rows[np.lexsort((rows, keys[rows]))]
    return _sample_of(block, rows, keys[rows])


def _lowest_keys(a: Sample, b: Sample, size: int) -> Sample:
    both = a.plus(b)
    return both.take(np.argsort(both.keys, kind="stable")[:size])


def scalable_candidates(dataset: Dataset, k: int, nearest: Nearest, seeds: Iterator[int]) -> Sample:
    """The candidates of k-means|| (Bahmani et al., 2012), weighted by the rows nearest to each.

    They are distinct, and there are at least k unless there are fewer distinct rows.
    """
    size = min(max(2 * k, 64), dataset.n)
    candidates = draw(dataset, size, next(seeds))
    for rounds in itertools.count(1):
        dataset.pool.report_progress("seeding", min(rounds, _ROUNDS), _ROUNDS)
        if not len(candidates.keys):
            break
        options = {"nearest": nearest, "size": size, "seed": next(seeds)}
        merge = partial(_merge_rounds, size=size)
        masses, more = dataset.reduce(_round, broadcast(candidates.rows), merge=merge, **options)
        candidates = candidates._replace(weights=masses).take(masses > 0)
        if not len(more.keys) or (rounds >= _ROUNDS and len(candidates.keys) >= k):
            break
        if np.isin(more.positions, candidates.positions).all():  # no new row was drawn
            break
        candidates = candidates.plus(more)
    return candidates


def candidates_to_cluster(dataset: Dataset, k: int, nearest: Nearest, seeds: Iterator[int]) -> Data:
    """The `scalable_candidates` as weighted rows on the client. There must be k."""
    candidates = scalable_candidates(dataset, k, nearest, seeds)
    if len(candidates.weights) < k:
        raise too_few_rows(k, len(candidates.weights))
    return Data.of(dataset.schema, dataset.pool, candidates.rows, candidates.weights)


def _round(
    block: Block, candidates: Rows, nearest: Nearest, size: int, seed: int
) -> tuple[Doubles, Sample]:
    labels, weights, costs = nearest(block, candidates)
    masses = np.bincount(labels, weights, len(candidates)).astype(float)
    return masses, _draw(block, size, seed, costs)


def _merge_rounds(
    a: tuple[Doubles, Sample], b: tuple[Doubles, Sample], size: int
) -> tuple[Doubles, Sample]:
    return a[0] + b[0], _lowest_keys(a[1], b[1], size)
