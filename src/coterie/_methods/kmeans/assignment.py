"""Rows at their nearest centres, and the fields of a result that follow from them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ... import _native
from ..._core.arrays import cluster_totals
from ..._core.checks import too_few_rows
from ..._core.types import Doubles, Indices
from ..._input import Data, Sparse
from ..clustering import clustering_fields
from .problem import Problem


class Assignment(NamedTuple):
    """Each row's cluster and cost, and the clusters' totals, in the model's units."""

    labels: Indices
    row_costs: Doubles
    cluster_costs: Doubles
    cluster_weights: Doubles
    is_limited: bool = False

    @classmethod
    def of(cls, model: _native.Model) -> Assignment:
        weights = model.weights().sum(axis=1)
        return cls(
            model.labels(), model.row_costs, model.cluster_costs(), weights, model.is_limited
        )


def has_few_entries(data: Data) -> bool:
    """Whether the rows are sparse, and cost less to measure than one pass over the centres."""
    rows = data.values
    return isinstance(rows, Sparse) and 2 * (len(rows.values) + len(rows)) < rows.n_columns


class KeptCenters:
    """Scaled centres, with what predictions need of them cached: magnitude, norms and codes."""

    def __init__(self, values: Doubles, largest: float = 0) -> None:
        self.values = values
        self.largest = largest or _native.scan_values(_native.ThreadPool(1), values)[1]
        self._codes: _native.CenterCodes | None = None
        self._norms: Doubles | None = None

    def codes(self, problem: Problem) -> _native.CenterCodes | None:
        """The centres' codes for the 8-bit screen, or None if it does not suit these rows."""
        if problem.rescaling != 1 or not problem.sample().suits_screen(len(self.values)):
            return None
        if (codes := self._codes) is None or codes.isa != problem.pool.isa:
            codes = self._codes = _native.CenterCodes(problem.pool, self.values)
        return codes

    def with_moves(self, problem: Problem, moved: Indices, new: Doubles) -> KeptCenters:
        """A copy in which the centres at the positions `moved` are `new`."""
        values = self.values.copy()
        values[moved] = new
        centers = KeptCenters(values, max(self.largest, np.abs(new).max(initial=0)))
        if codes := self.codes(problem):
            centers._codes = _native.CenterCodes(problem.pool, values, codes, moved)
        return centers

    def label(self, problem: Problem) -> Indices:
        if has_few_entries(problem.data) and problem.columns is None and problem.rescaling == 1:
            sample = problem.sample()
            if self._norms is None:
                self._norms = sample.center_norms(self.values)
            return sample.label_directly(self.values, self._norms)
        return problem.sample().label(problem.to_model(self.values), None, self.codes(problem))

    def assign(self, problem: Problem) -> Assignment:
        return assign(problem, problem.to_model(self.values), self.codes(problem))

    def __reduce__(self) -> tuple[Any, ...]:
        return KeptCenters, (self.values, self.largest)


def assign(
    problem: Problem, centers: Doubles, codes: _native.CenterCodes | None = None
) -> Assignment:
    costs, weights, k = np.empty(problem.data.n), problem.weights, len(centers)
    labels = problem.sample().label(centers, costs, codes)
    totals = cluster_totals(labels, k, costs if weights is None else costs * weights)
    return Assignment(labels, costs, totals, cluster_totals(labels, k, weights).astype(float))


def labels_and_distances(
    problem: Problem, assignment: Assignment, trim_distance: float
) -> tuple[Indices, Doubles]:
    """Labels after trimming, and distances in scaled units. It overwrites the assignment."""
    labels, distances = assignment.labels, problem.as_distances(assignment.row_costs)
    if problem.is_zero is not None:  # a zero row is at 1 from all, and a tie goes to the first
        distances[problem.is_zero] = 1
        if not assignment.is_limited:
            labels[problem.is_zero] = 0
    if trim_distance < np.inf:
        labels[distances > trim_distance] = -1
    return labels, distances


def result_fields(
    problem: Problem, centers: Doubles, assignment: Assignment, trim: float, trim_distance: float
) -> dict[str, Any]:
    """The fields of a `KMeansResult`, except `n_iter` and `converged`. `centers` are scaled."""
    data = problem.data
    labels, distances = labels_and_distances(problem, assignment, trim_distance)
    costs, masses = problem.as_costs(assignment.cluster_costs), assignment.cluster_weights
    if problem.center == "direction":  # the sum of the cosines is the length of the rows' sum
        masses = np.maximum(masses - costs, 0)
    if trim or problem.is_zero is not None:  # the model's totals cover other rows
        row_costs = distances**2 if problem.center == "mean" else distances
        row_costs = row_costs if data.weights is None else row_costs * data.weights
        costs = cluster_totals(labels, len(centers), row_costs)
    return clustering_fields(data, labels, len(centers)) | {
        "scaled_centers": centers,
        "cost": float(costs.sum()),
        "cluster_costs": costs,
        "distances": data.expand(distances, np.nan),
        "masses": masses,
        "trim": trim,
        "trim_distance": trim_distance,
        "sample_weight": None if data.weights is None else data.expand(data.weights, 0),
    }


def fitted_fields(problem: Problem, model: _native.Model, trim: float) -> dict[str, Any]:
    """The fields of a `KMeansResult`, from a model at the end of its run."""
    assignment, centers = Assignment.of(model), problem.from_model(model.centers())
    if not assignment.cluster_weights.all():
        raise too_few_rows(len(centers), int(np.count_nonzero(assignment.cluster_weights)))
    trim_distance = float(problem.as_distances(np.array([model.trim_cost]))[0])
    fields = result_fields(problem, centers, assignment, trim, trim_distance)
    return fields | {"n_iter": model.n_iter, "converged": model.converged}
