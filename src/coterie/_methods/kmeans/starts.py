"""The `init` keyword."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import _native
from ..._core.checks import one_of
from ..._core.types import Doubles
from ..hierarchy.agglomerative import agglomerative
from .problem import Problem
from .splitting import split_repeatedly

METHODS = ("k-means++", "random", "hierarchical", "bisecting")


def read_init(problem: Problem, init: Any, k: int) -> str | Doubles:
    start = one_of("init", init, METHODS) if isinstance(init, str) else problem.read_start(init, k)
    problem.require_distinct(k)
    return start


def begin(
    problem: Problem, model: _native.Model, start: str | Doubles, k: int, seeds: Iterator[int]
) -> None:
    """Gives the model its k centres."""
    if not isinstance(start, str):
        model.place(start)
    elif start == "hierarchical":
        model.place(_agglomerated_sample(problem, k, next(seeds)))
    elif start == "bisecting":
        model.place(split_repeatedly(problem, k, lambda cost, _: cost, 1, seeds)[1].centers())
    else:
        model.seed(k, start == "k-means++", next(seeds))


def _agglomerated_sample(problem: Problem, k: int, bits: int) -> Doubles:
    """Ward's linkage minimises what k-means does; average linkage serves the other cases."""
    data, size = problem.data, max(2000, 4 * k)
    positions = np.arange(data.n) if problem.weights is None else np.flatnonzero(problem.weights)
    if len(positions) > size:
        positions = np.sort(np.random.default_rng(bits).choice(positions, size, replace=False))
    sample = data.schema.holding(data.pool, data.keep(positions))
    linkage: Any = "ward" if problem.metric == "euclidean" and data.sparse is None else "average"
    model = problem.model(k, positions)
    model.adopt(np.array(agglomerative(sample, linkage).cut(k=k).labels, np.intp), k)
    return model.centers()
