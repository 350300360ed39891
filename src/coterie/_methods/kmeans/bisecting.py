"""Bisecting k-means."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any, Literal

import numpy as np

from ... import _native
from ..._core.cached import cached_property
from ..._core.checks import one_of, real_number, too_few_rows, whole_number
from ..._core.docs import parameters_as_in
from ..._core.seeds import seed_stream
from ..._core.types import Doubles, Indices, Missing, ProgressOption, Scale, Seed
from ..._input import Data, Options
from ..._storage import require, within
from ..hierarchy.tree import Tree
from .assignment import fitted_fields
from .kmeans import KMeansResult, kmeans
from .problem import MAX_ITER, TOL, Problem, make_problem

Priority = Callable[[float, float], float]


class BisectingResult(KMeansResult):
    """What `bisecting_kmeans` returns.

    Attributes
    ----------
    tree : Tree
        Its leaves are the k clusters before refinement. A height is the cost of what was split.
    refined : bool
        If not, `predict` descends the tree, and `n_iter` and `converged` describe the longest run
        of 2-means.
    split_parents, split_centers, split_costs : ndarray
        Split s divided cluster ``split_parents[s]``, of cost ``split_costs[s]``, into itself and
        cluster s + 1, by the nearer of two scaled centres.
    """

    refined: bool
    split_parents: Annotated[Indices, "splits"]
    split_centers: Annotated[Doubles, "splits 2 d"]
    split_costs: Annotated[Doubles, "splits"]

    @cached_property
    def tree(self) -> Tree:
        k = self.n_clusters
        nodes, sizes, merges = list(range(k)), [1] * k, []
        for s in reversed(range(k - 1)):
            parent, child = self.split_parents[s], s + 1
            sizes[parent] += sizes[child]
            left, right = sorted([nodes[parent], nodes[child]])
            merges.append([left, right, self.split_costs[s], sizes[parent]])
            nodes[parent] = k + len(merges) - 1
        return Tree(np.reshape(merges, (k - 1, 4)))

    def _problem_of(self, data: Data) -> Problem:
        if self.refined or self.n_clusters == 1:
            return super()._problem_of(data)
        return Problem(data, self.split_centers.reshape(-1, self.schema.n_columns))

    def _label(self, problem: Problem) -> Indices:
        if self.refined:
            return super()._label(problem)
        halves = problem.to_model(self.split_centers)
        labels = problem.sample().label_by_splits(self.split_parents, halves)
        if problem.is_zero is not None:
            labels[problem.is_zero] = 0
        return labels

    def _check(self) -> None:
        super()._check()
        parents, k = self.split_parents, self.n_clusters
        require(len(parents) == k - 1 and within(parents, 0, np.arange(1, k)), "impossible splits")
        require(np.isfinite(self.split_centers).all(), "impossible splits")


@parameters_as_in(kmeans)
def bisecting_kmeans(
    X: Any,
    k: int,
    *,
    metric: str | None = None,
    split: Literal["sse", "size"] | Priority = "sse",
    n_trials: int = 3,
    refine: bool = True,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    scale: Scale = None,
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> BisectingResult:
    """Split one cluster in two at a time, until there are k.

    Parameters
    ----------
    split : {"sse", "size"} or function
        Split the costliest cluster, the largest, or the one for which ``split(sse, size)`` is
        greatest. A size is the sum of the rows' weights.
    n_trials : int
        The runs of 2-means for each split. The cheapest is kept.
    refine : bool
        End with Lloyd's iterations from the leaves' centres, and on a small table with the search
        of ``kmeans(refine=True)``.
    max_iter : int
        The most iterations of each run: those of 2-means, and the last.
    tol : float
        The last run stops once an iteration lowers the cost by no more than this share of it.

    Returns
    -------
    BisectingResult

    Notes
    -----
    From Steinbach, Karypis and Kumar, "A comparison of document clustering techniques", 2000.
    Balanced splits take O(nd log k) time for each trial and iteration. Memory is O(n + kd).

    Examples
    --------
    >>> import coterie as ct
    >>> result = ct.bisecting_kmeans([[0], [1], [10], [11], [30], [31]], 3, seed=0)
    >>> result.cost, result.tree.heights.round(1).tolist()
    (1.5, [101.0, 934.8])
    """
    k, n_trials = whole_number("k", k, 1), whole_number("n_trials", n_trials, 1)
    max_iter, tol = whole_number("max_iter", max_iter, 1), real_number("tol", tol, 0)
    refine = bool(one_of("refine", refine, (True, False)))
    seeds = seed_stream(seed)
    options = Options(metric, scale, missing, names, threads, progress, sample_weight)
    problem = make_problem(X, options)
    priority = _priority(split, problem)
    problem.drop_empty_columns()
    problem.require_distinct(k)
    model = problem.model(k + _native.breathing_room(k), seeding=True)
    parents, halves, costs = model.bisect(k, n_trials, max_iter, priority, next(seeds))
    if len(parents) + 1 < k:
        raise too_few_rows(k, len(parents) + 1)
    if refine:
        model.lloyd(max_iter, tol, effort=1 if model.is_small(1) else 0, bits=next(seeds))
    return BisectingResult(
        **fitted_fields(problem, model, 0.0),
        refined=refine,
        split_parents=parents,
        split_centers=problem.from_model(halves),
        split_costs=problem.as_costs(costs),
    )


def _priority(split: str | Priority, problem: Problem) -> Priority | None:
    """A function of a cluster's cost and size, or None for the engine's own rule, the cost."""
    if callable(split):
        return lambda cost, size: real_number(
            "split(sse, size)", split(problem.as_costs(cost), size)
        )
    return None if one_of("split", split, ("sse", "size")) == "sse" else lambda _, size: size
