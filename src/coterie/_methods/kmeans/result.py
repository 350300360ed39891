"""The result of k-means, and what can be done with it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from ... import _native
from ..._core.cached import cached_property
from ..._core.checks import whole_number
from ..._core.docs import parameters_as_in
from ..._core.seeds import integer_seed, seed_stream
from ..._core.types import Doubles, Floats, Indices, ProgressOption, Seed
from ..._input import Data, Schema, prepare_new
from ..._input.names_and_weights import read_weights, split_names, split_weights
from ..._input.row_order import positions_in, row_keys
from ..._storage import require
from ..clustering import Clustering
from ..distances import between
from . import edits
from .assignment import (
    KeptCenters,
    fitted_fields,
    fold_in,
    has_few_entries,
    labels_and_distances,
    result_fields,
)
from .limits import SizeLimits
from .problem import MAX_ITER, TOL, Problem


class CenteredResult(Clustering):
    """A clustering with a centre for each cluster.

    Attributes
    ----------
    centers : ndarray of shape (k, d)
        In the user's units, as float64.
    scaled_centers : ndarray of shape (k, d)
        In the units of the fit.
    cost : float
        What the fit minimised, in scaled units.
    n_iter : int
        The iterations of the last run, the one in which nothing moved included.
    converged : bool
        False if ``max_iter`` cut that run short.
    """

    schema: Schema
    scaled_centers: Annotated[Doubles, "k d"]
    cost: float
    n_iter: int
    converged: bool

    @cached_property
    def centers(self) -> Floats:
        centers = self.schema.unscaled(self.scaled_centers)
        centers.setflags(write=False)
        return centers

    def transform(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Floats:
        """The distance from each row of X to each centre, in scaled units; NaN for dropped rows."""
        data = prepare_new(self.schema, X, threads, progress)
        # Centres that float32 cannot hold make the distances float64.
        largest = np.abs(self.scaled_centers).max()
        dtype = data.rows.dtype if 1e-30 < largest < 1e30 else np.dtype(float)
        data, centers = data.align(self.scaled_centers.astype(dtype))
        return data.expand(between(data, centers, "Pass fewer rows."), np.nan)

    @cached_property
    def _kept(self) -> KeptCenters:
        return KeptCenters(self.scaled_centers)

    def _problem_of(self, data: Data) -> Problem:
        return Problem(data, self.scaled_centers, self._kept.largest)

    def _facts(self) -> dict[str, object]:
        return {"cost": self.cost, "iterations": self.n_iter, "converged": self.converged}

    def _check(self) -> None:
        super()._check()
        centers = self.scaled_centers
        require(centers.size and np.isfinite(centers).all(), "the centres are absent or not finite")
        require(centers.shape[1] == self.schema.n_columns, "the centres have other columns")
        require(self.schema.coding is None, "centres need numeric columns")


class KMeansResult(CenteredResult):
    """What `kmeans` returns.

    `split`, `add_center`, `disperse`, `merge` and `refine` take the rows again, which keep their
    weights unless ``sample_weight`` gives others. Each changes the centres, runs up to ``max_iter``
    of Lloyd's iterations from there, within the fit's size limits, and returns a new result.

    Attributes
    ----------
    cluster_costs : ndarray of shape (k,)
        Each cluster's sum of squared distances, of 1 - cosine, or of Manhattan distances.
    distances : ndarray of shape (n,)
        From each row to its centre, in scaled units; for a trimmed row, to the nearest one.
    masses : ndarray of shape (k,)
        The weight behind each centre; for cosine, the length of the sum of its unit rows.
    trim, trim_distance : float
        The share that was trimmed, and the greatest distance that is kept.
    sample_weight : ndarray of shape (n,) or None
        The weights of the fit; 0 for a dropped row.
    min_size, max_size : int or None
        The limits of the fit.

    Examples
    --------
    >>> import coterie as ct
    >>> X = [[0], [1], [10], [11], [30], [31]]
    >>> two = ct.kmeans(X, 2, init=[[0], [30]])
    >>> three = two.split(X, seed=0)
    >>> two.cost, three.cost, three.merge(X).cost
    (101.5, 1.5, 101.5)
    >>> two.predict([[4], [25]])
    array([0, 1])
    """

    cluster_costs: Annotated[Doubles, "k"]
    distances: Annotated[Doubles, "n"]
    masses: Annotated[Doubles, "k"]
    trim: float
    trim_distance: float
    sample_weight: Annotated[Doubles | None, "n"] = None
    min_size: int | None = None
    max_size: int | None = None

    @property
    def breaks(self) -> Floats | None:
        """For one column, the k - 1 rising values midway between the centres; otherwise None."""
        if self.centers.shape[1] > 1:
            return None
        centers = np.sort(self.centers[:, 0])
        return centers[:-1] / 2 + centers[1:] / 2

    @property
    def _limits(self) -> SizeLimits:
        return SizeLimits.read(self.min_size, self.max_size)

    @property
    def total_cohesion(self) -> float | None:
        """For cosine, the sum of each row's similarity to its centre; otherwise None."""
        return float(self.masses.sum()) if self.schema.metric.center == "direction" else None

    def predict(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Indices:
        """The cluster of each row of X; -1 where the fit would drop or trim it."""
        keeps_compact = self.schema.metric.center != "direction"
        data = prepare_new(self.schema, X, threads, progress, keeps_compact=keeps_compact)
        return data.expand(self._label(self._problem_of(data)), -1)

    def _problem_of(self, data: Data) -> Problem:
        is_direct = self.trim == 0 and has_few_entries(data)
        return Problem(data, self.scaled_centers, self._kept.largest, keeps_columns=is_direct)

    def _label(self, problem: Problem) -> Indices:
        return self._nearest(problem)

    def _nearest(self, problem: Problem) -> Indices:
        if self.trim == 0 and problem.is_zero is None:
            return self._kept.label(problem)
        return labels_and_distances(problem, self._kept.assign(problem), self.trim_distance)[0]

    def update(
        self,
        X_new: Any,
        *,
        sample_weight: Any = None,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> KMeansResult:
        """Fold a batch into the centres, each the mean of all the rows that it has been given.

        The new result's labels, sizes and costs are the batch's. Time is O(nkd) for n new rows.

        Parameters
        ----------
        X_new : array, data frame or sparse matrix
            The batch, with the columns of the fit.
        """
        if self.schema.metric.center == "median":
            raise ValueError(
                'a median cannot be updated without its earlier rows; with metric="manhattan", '
                "call kmeans on all the rows with init=result.centers"
            )
        if self._limits:
            raise ValueError(
                "min_size and max_size cannot be kept without the earlier rows; "
                "call kmeans on all the rows with init=result.centers"
            )
        problem = self._problem(X_new, sample_weight, threads, progress)
        masses = self.masses.copy()
        moved, centers = fold_in(problem, self._nearest(problem), self.scaled_centers, masses)
        kept = self._kept.with_moves(problem, moved, centers)
        assignment = kept.assign(problem)
        fields = result_fields(problem, kept.values, assignment, self.trim, self.trim_distance)
        result = KMeansResult(**{**fields, "masses": masses, "n_iter": 1, "converged": False})
        vars(result)["_kept"] = kept
        return result

    def refine(self, X: Any, *, seed: Seed = None, **options: Any) -> KMeansResult:
        """Lower the cost at the same k, by the search of ``kmeans(refine=True)``.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            The rows of the fit, matched as in `profile`.
        **options
            `sample_weight`, `max_iter`, `threads` and `progress`, as for `kmeans`.
        """
        return self._edit(X, lambda _, model: model.centers(), integer_seed(seed), **options)

    @parameters_as_in(refine)
    def split(
        self, X: Any, j: int | None = None, *, seed: Seed = None, **options: Any
    ) -> KMeansResult:
        """Split cluster j by 2-means; by default the one whose split lowers the cost most.

        One half keeps the number j, and the other becomes the last cluster.

        Parameters
        ----------
        j : int, optional
            The cluster to split.
        """
        j, seeds = self._cluster("j", j), seed_stream(seed)
        return self._edit(
            X, lambda problem, model: edits.split(problem, model, j, seeds), **options
        )

    @parameters_as_in(refine)
    def add_center(self, X: Any, **options: Any) -> KMeansResult:
        """Start a last cluster at the row that is farthest from its centre."""
        return self._edit(X, edits.add_center, **options)

    @parameters_as_in(refine)
    def disperse(self, X: Any, j: int | None = None, **options: Any) -> KMeansResult:
        """Send cluster j's rows to the others; by default those that raise the cost least.

        Later clusters' numbers fall by one.

        Parameters
        ----------
        j : int, optional
            The cluster to remove.
        """
        j = self._cluster("j", j, least=2)
        return self._edit(X, lambda _, model: edits.disperse(model, j), **options)

    @parameters_as_in(refine)
    def merge(
        self, X: Any, a: int | None = None, b: int | None = None, **options: Any
    ) -> KMeansResult:
        """Join clusters a and b; where one or both are left open, as raises the cost least.

        The union takes the lower number, and the numbers above the higher one fall by one.

        Parameters
        ----------
        a, b : int, optional
            The clusters to join.
        """
        a, b = self._cluster("a", a, least=2), self._cluster("b", b)
        if a is not None and a == b:
            raise ValueError(f"a and b must be different clusters; both are {a}")
        return self._edit(X, lambda problem, model: edits.merge(problem, model, a, b), **options)

    def _cluster(self, name: str, j: int | None, least: int = 1) -> int | None:
        if self.n_clusters < least:
            raise ValueError("there is only 1 cluster, and it must stay")
        return None if j is None else whole_number(name, j, 0, self.n_clusters - 1)

    def _problem(
        self,
        X: Any,
        sample_weight: Any,
        threads: int | None,
        progress: ProgressOption,
        again: bool = False,
    ) -> Problem:
        """Of a batch or, with `again`, of the fit's own rows with their names and weights."""
        X, sample_weight = split_weights(X, sample_weight)
        data = prepare_new(self.schema, X, threads, progress)
        if again and len(data.dropped) == len(self.labels):
            at = positions_in(self, X)
            names = None if self.names is None else self.names[at]
            if sample_weight is None and self.sample_weight is not None:
                sample_weight = self.sample_weight[at]
        else:
            names = split_names(X, None)[1]
        weights = read_weights(sample_weight, len(data.dropped), data.dropped)
        weights = weights if data.n else None
        keys = row_keys(X, self.schema.hash_table(X) if again and self.schema.columns else None)
        data = replace(data, weights=weights, names=names, row_keys=keys)
        return Problem(data, self.scaled_centers, self._kept.largest)

    def _edit(
        self,
        X: Any,
        edit: Callable[[Problem, _native.Model], Doubles],
        refine_seed: int | None = None,
        /,
        *,
        sample_weight: Any = None,
        max_iter: int = MAX_ITER,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> KMeansResult:
        max_iter, k = whole_number("max_iter", max_iter, 0), self.n_clusters
        problem = self._problem(X, sample_weight, threads, progress, again=True)
        data, limits = problem.data, self._limits
        problem.require_distinct(k, parts_copies=bool(limits))
        model = problem.model(k + _native.breathing_room(k), trim=self.trim)
        model.start_at(problem.to_model(self.scaled_centers))
        limits.iterate(data, model, 0, 0)
        model.start_at(edit(problem, model))
        if refine_seed is not None and not limits:
            model.lloyd(max_iter, TOL, effort=1, bits=refine_seed)
        else:
            limits.iterate(data, model, max_iter, TOL)
        if refine_seed is not None and limits:
            other = problem.model(k)
            other.start_at(model.centers())
            limits.iterate(data, other, max_iter, TOL, 1, refine_seed)
            model = other if other.cost < model.cost else model
        return KMeansResult(**fitted_fields(problem, model, self.trim), **limits._asdict())

    def _facts(self) -> dict[str, object]:
        cohesion = {} if self.total_cohesion is None else {"total cohesion": self.total_cohesion}
        return super()._facts() | cohesion

    def _cluster_columns(self) -> dict[str, Any]:
        return {"size": self.sizes, "cost": self.cluster_costs}
