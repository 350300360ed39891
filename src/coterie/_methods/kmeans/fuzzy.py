"""Fuzzy c-means."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np

from ... import _native
from ..._core.checks import real_number, warn, whole_number
from ..._core.docs import parameters_as_in
from ..._core.machine import require_memory
from ..._core.seeds import integer_seed
from ..._core.types import Doubles, Flags, Floats, Indices, Missing, ProgressOption, Scale, Seed
from ..._input import Options, prepare_new
from ..._storage import require
from ..clustering import clustering_fields
from .centered import CenteredResult
from .kmeans import kmeans
from .problem import MAX_ITER, Problem, make_problem
from .starts import initial_centers, read_init

_MAX_M = 50  # beyond it, membership^m underflows
_DEFAULT_MS = 2.0, 1.5, 1.25, 1.125, 1.0625, 1.03125


class FuzzyResult(CenteredResult):
    """What `fuzzy_cmeans` returns. A label is the cluster of the row's greatest membership.

    Attributes
    ----------
    memberships : ndarray of shape (n, k)
        Each row's sum to 1. A dropped row's are NaN.
    m : float
        The fuzzifier.
    """

    memberships: Annotated[Doubles, "n k"]
    m: float

    def overlapping(self, threshold: float) -> Flags:
        """For each row and cluster, whether the membership is at least `threshold`.

        Parameters
        ----------
        threshold : float
            The least membership that counts, from 0 to 1.
        """
        return self.memberships >= real_number("threshold", threshold, 0, 1)

    def predict_memberships(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Floats:
        """The memberships of new rows."""
        data = prepare_new(self.schema, X, threads, progress)
        problem = self._problem_of(data)
        memberships = _new_memberships(problem, self.n_clusters)
        self._label(problem, memberships)
        return data.expand(memberships, np.nan)

    def predict(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Indices:
        """The cluster of each row's greatest membership; -1 for a dropped row."""
        data = prepare_new(self.schema, X, threads, progress)
        return data.expand(self._label(self._problem_of(data), None), -1)

    def _label(self, problem: Problem, memberships: Doubles | None) -> Indices:
        centers = problem.to_model(self.scaled_centers)
        return problem.sample().fuzzy(centers, self.m, 0, 0, memberships)[0]

    def _facts(self) -> dict[str, object]:
        return {"m": self.m} | super()._facts()

    def _check(self) -> None:
        super()._check()
        require(1 < self.m < np.inf, "m is not above 1")


@parameters_as_in(kmeans)
def fuzzy_cmeans(
    X: Any,
    k: int,
    *,
    m: float | None = None,
    init: Any = "k-means++",
    max_iter: int = MAX_ITER,
    tol: float = 1e-10,
    scale: Scale = None,
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> FuzzyResult:
    """Give each row a degree of membership in each of k clusters.

    Parameters
    ----------
    m : float, optional
        The fuzzifier, above 1 and at most 50. Near 1, the result is that of k-means. By default it
        is 2, or if that draws centres together, as it does in many dimensions, the first of 1.5,
        1.25, 1.125 and so on that keeps them apart.
    tol : float
        Stop once an iteration lowers the cost by no more than this share of it.

    Returns
    -------
    FuzzyResult
        Its cost is the sum of membership^m x squared distance.

    Warns
    -----
    UserWarning
        If centres coincide under the given `m`.

    Notes
    -----
    From Bezdek, "Pattern recognition with fuzzy objective function algorithms", 1981. An
    iteration takes O(nkd) time, for sparse rows too. Memory is that of the n x k memberships.

    Examples
    --------
    >>> import coterie as ct
    >>> result = ct.fuzzy_cmeans([[0], [1], [5], [9], [10]], 2, init=[[0], [10]])
    >>> result.memberships[2].round(2), result.overlapping(0.3).sum(axis=1)
    (array([0.5, 0.5]), array([1, 1, 2, 1, 1]))
    """
    k = whole_number("k", k, 1)
    fuzzifiers = _DEFAULT_MS if m is None else [real_number("m", m, 1, _MAX_M, strict=True)]
    max_iter, tol = whole_number("max_iter", max_iter, 1), real_number("tol", tol, 0)
    seed = integer_seed(seed)
    options = Options(None, scale, missing, names, threads, progress, sample_weight)
    problem = make_problem(X, options)
    start = read_init(problem, init, k)
    memberships = _new_memberships(problem, k)
    if isinstance(start, str):
        model = problem.model(k, seeding=True)
        initial_centers(problem, model, start, k, seed)
        if start != "k-means++":
            model.lloyd(0, 0)  # separates centres that start on equal rows; fuzzy steps never would
        start = model.centers()
    for fuzzifier in fuzzifiers:
        centers = start.copy()
        labels, cost, n_iter, converged = problem.sample().fuzzy(
            centers, fuzzifier, max_iter, tol, memberships
        )
        if not (pair := _coinciding_centers(problem, centers)):
            break
    else:
        warn(
            f"centres {pair[0]} and {pair[1]} coincide, so there are fewer than {k} clusters. "
            f"This is common in many dimensions: try a smaller m, such as "
            f"m={1 + (fuzzifier - 1) / 4:g}"
        )
    return FuzzyResult(
        **clustering_fields(problem.data, labels, k),
        scaled_centers=problem.from_model(centers),
        cost=problem.as_costs(cost),
        n_iter=n_iter,
        converged=converged,
        memberships=problem.data.expand(memberships, np.nan),
        m=fuzzifier,
    )


def _new_memberships(problem: Problem, k: int) -> Doubles:
    n, d = problem.rows.shape
    require_memory(
        8 * n * k + 256 * d * problem.pool.size,  # each thread holds some rows, dense
        "The memberships of {:,} rows of {:,} columns in {:,} clusters",
        "Use kmeans, or lower k.",
        (n, d, k),
    )
    return np.empty((n, k))


def _coinciding_centers(problem: Problem, centers: Doubles) -> tuple[int, ...]:
    """Two centres within a hundredth of the typical distance from a row to its centre, if any."""
    k, n = len(centers), problem.data.n
    squares = np.empty((k, k))
    space = _native.DenseSpace(problem.pool, centers, "sqeuclidean")
    _native.cdist(problem.pool, space, space, squares)
    np.fill_diagonal(squares, np.inf)
    some_rows = np.arange(0, n, max(1, n // 2000))
    costs = np.empty(len(some_rows))
    problem.sample(some_rows).label(centers, costs)
    return divmod(int(squares.argmin()), k) if squares.min() <= 1e-4 * np.median(costs) else ()
