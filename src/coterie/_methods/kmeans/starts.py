"""The `init` keyword."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from ... import _native
from ..._core.checks import one_of, too_few_rows
from ..._core.types import Doubles
from ..hierarchy.agglomerative import agglomerative
from .problem import MAX_ITER, Problem

METHODS = ("k-means++", "random", "hierarchical", "bisecting")
Start: TypeAlias = str | Doubles  # a method's name, or centres in the model's units


def read_init(problem: Problem, init: Any, k: int, *, splits_copies: bool = False) -> Start:
    start = one_of("init", init, METHODS) if isinstance(init, str) else problem.read_start(init, k)
    problem.drop_empty_columns(None if isinstance(start, str) else start)
    distinct = problem.require_distinct(k, splits_copies=splits_copies)
    if not isinstance(start, str):
        return problem.to_model(start)
    if distinct < k:  # size limits will split copies, so some centres start at the same row
        model = problem.model(distinct, seeding=True)
        model.seed(distinct, "k-means++", 0)
        return model.centers()[np.arange(k) % distinct]
    return start


def initial_centers(
    problem: Problem, model: _native.Model, start: Start, k: int, seed: int
) -> None:
    if not isinstance(start, str):
        model.start_at(start)
    elif start == "hierarchical":
        model.start_at(_agglomerated_sample(problem, k, seed))
    elif start == "bisecting":
        leaves = problem.model(k, seeding=True)  # a model of its own, without trimming
        splits = leaves.bisect(k, 1, MAX_ITER, None, seed)[0]
        if len(splits) + 1 < k:
            raise too_few_rows(k, len(splits) + 1)
        model.start_at(leaves.centers())
    else:
        model.seed(k, start, seed)


def _agglomerated_sample(problem: Problem, k: int, seed: int) -> Doubles:
    """Ward's linkage minimises what k-means does; average linkage serves the other cases."""
    data, size = problem.data, max(2000, 4 * k)
    positions = np.arange(data.n) if problem.weights is None else np.flatnonzero(problem.weights)
    if len(positions) > size:
        positions = np.sort(np.random.default_rng(seed).choice(positions, size, replace=False))
    sample = data.subset(positions)
    linkage: Any = "ward" if problem.center == "mean" and data.sparse is None else "average"
    model = problem.model(k, positions)
    model.start_with_groups(np.array(agglomerative(sample, linkage).cut(k=k).labels, np.intp), k)
    return model.centers()
